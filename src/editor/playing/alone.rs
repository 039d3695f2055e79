//! The window of `softbox play`.

use std::time::Duration;

use bevy_ecs::prelude::Entity;
use egui::{Align2, Color32, TextureId, vec2};

use super::seat::Seat;
use crate::{
    assets::Loader,
    edit::Document,
    editor::{Action, Settings, files::file_name, keyboard::pressed_shortcuts, theme, view::badge},
    play::Start,
    raster::Picture,
    scene::{self, Viewport},
    window::Application,
};

/// How many seconds the keys are shown for.
const HINT_TIME: f64 = 6.0;

pub struct PlayWindow<'a> {
    /// As it was opened, for starting again.
    scene: &'a Document,
    loader: Loader,
    settings: Settings,
    round: Round,
}

struct Round {
    document: Document,
    seat: Seat,
    viewport: Entity,
    lines_printed: usize,
}

impl Round {
    fn new(scene: &Document) -> Self {
        let mut document = scene.copy_for_play();
        let seat = Seat::new(&mut document, Start::in_scene(scene));
        let viewport =
            document.world.spawn(Viewport::new(scene::Eye::Through(Entity::PLACEHOLDER), glam::UVec2::ONE)).id();
        Self { document, seat, viewport, lines_printed: 0 }
    }
}

impl<'a> PlayWindow<'a> {
    pub fn new(egui: &egui::Context, scene: &'a Document, loader: Loader, settings: Settings) -> Self {
        theme::apply(egui);
        egui.send_viewport_cmd(egui::ViewportCommand::Title(file_name(&scene.source.label)));
        Self { scene, loader, settings, round: Round::new(scene) }
    }
}

impl Application for PlayWindow<'_> {
    fn update(&mut self, ui: &mut egui::Ui) {
        for (shortcut, _) in pressed_shortcuts(ui.ctx()).into_iter().filter(|(_, is_repeat)| !is_repeat) {
            match self.settings.action_for(shortcut) {
                Some(Action::Play) => self.round = Round::new(self.scene),
                Some(Action::Quit) => ui.send_viewport_cmd(egui::ViewportCommand::Close),
                _ => {}
            }
        }
        let (Round { document, seat, viewport, lines_printed }, rect) = (&mut self.round, ui.max_rect());
        seat.has_mouse |= ui.input(|input| input.pointer.primary_released());
        seat.is_paused = !seat.has_mouse;
        seat.update(ui.ctx(), document, &self.settings);
        document.load_assets(&self.loader);
        seat.play.game().take_news(lines_printed).for_each(|line| eprintln!("{line}"));

        let eye = seat.play.eye(document, seat.turned(), self.settings.fov());
        let mut viewport = Viewport::of_mut(&mut document.world, *viewport);
        let size = glam::Vec2::new(rect.width(), rect.height()) * ui.pixels_per_point();
        (viewport.eye, viewport.size) = (eye, size.round().as_uvec2().max(glam::UVec2::ONE));
        ui.painter().image(TextureId::User(0), rect, theme::WHOLE_TEXTURE, Color32::WHITE);
        seat.paint(ui.painter(), rect, &self.settings);

        let [again, quit] = [Action::Play, Action::Quit].map(|action| self.settings.shortcut_text(action));
        let (game, choices) = (seat.play.game(), format!("{again}: start again    {quit}: quit"));
        let hint = match game.console.iter().rfind(|line| line.is_error) {
            _ if !seat.has_mouse => Some(format!("Paused. Click to go on    {choices}")),
            _ if game.ending.is_some() => Some(choices),
            Some(error) => Some(error.to_string()),
            None => (game.time() < HINT_TIME).then(|| format!("{}    Escape: pause", Seat::hint(&self.settings))),
        };
        hint.iter()
            .for_each(|hint| badge(ui.painter(), rect.center_bottom() - vec2(0.0, 12.0), Align2::CENTER_BOTTOM, hint));
        if seat.has_mouse {
            ui.set_cursor_icon(egui::CursorIcon::None);
        }
    }

    fn draw(&mut self) {
        scene::run_frame(&mut self.round.document.world);
    }

    fn picture(&self, _: u64) -> Option<(&Picture, u64)> {
        let viewport = Viewport::of(&self.round.document.world, self.round.viewport);
        Some((viewport.picture(), viewport.serial()))
    }

    fn holds_pointer(&self) -> bool {
        self.round.seat.has_mouse
    }

    fn is_timing(&self) -> bool {
        false
    }

    fn presented(&mut self, _: Duration) {}
}
