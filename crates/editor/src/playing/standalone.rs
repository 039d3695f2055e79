//! The window of `softbox play`.

use std::time::{Duration, SystemTime};

use bevy_ecs::prelude::{Entity, World};
use egui::{Align2, Color32, TextureId, vec2};
use softbox_assets::{
    Loader, SceneSource, Watcher,
    entities::{NamedAssets, load_assets},
};
use softbox_document::Document;
use softbox_play::{Game, Start};
use softbox_render::Picture;
use softbox_scene::{self as scene, Viewport};
use softbox_window::Application;

use super::session::PlaySession;
use crate::{action::Action, files::file_name, keyboard::pressed_shortcuts, settings::Settings, theme, view::badge};

/// How many seconds the keys are shown for.
const HINT_TIME: f64 = 6.0;

/// A window that only plays. It is an [`Application`].
pub struct PlayWindow {
    /// As it was last opened, for starting again.
    scene: Document,
    loader: Loader,
    watcher: Watcher,
    /// A file that is not watched yet was read after this.
    last_watched: SystemTime,
    settings: Settings,
    round: Round,
}

struct Round {
    world: World,
    play_session: PlaySession,
    viewport: Entity,
    lines_printed: usize,
    /// How many assets there were when their files were last given to the watcher.
    assets_watched: usize,
}

impl Round {
    fn new(scene: &Document) -> Self {
        let mut world = scene.world_for_play();
        let play_session = PlaySession::new(&mut world, Start::in_scene(&scene.world));
        let viewport = world.spawn(Viewport::new(scene::Eye::Through(Entity::PLACEHOLDER), glam::UVec2::ONE)).id();
        Self { world, play_session, viewport, lines_printed: 0, assets_watched: 0 }
    }
}

impl PlayWindow {
    /// Starts the game. Files that have changed since `read_after` are read again.
    pub fn new(
        egui: &egui::Context,
        scene: Document,
        read_after: SystemTime,
        loader: Loader,
        settings: Settings,
    ) -> Self {
        theme::apply(egui);
        egui.send_viewport_cmd(egui::ViewportCommand::Title(file_name(&scene.source.label)));
        let egui = egui.clone();
        let watcher = Watcher::new(move || egui.request_repaint());
        let mut window = Self { round: Round::new(&scene), scene, loader, watcher, last_watched: read_after, settings };
        window.reload_changed_assets();
        window
    }

    /// Starts from the files as they are now. If the scene cannot be read, its last good text is played.
    fn start_again(&mut self) {
        let load = |source| {
            let simd = self.scene.world.resource::<scene::Rendering>().0.simd;
            Document::load(source, self.scene.registry().clone(), simd, &self.loader)
        };
        let mut opened = None;
        match self.scene.source.opened_file().map(|file| SceneSource::open_with(&file, &self.loader)) {
            Some(Ok(source)) => {
                let document = load(source);
                let problems = document.problems();
                for found in &problems {
                    eprintln!("error: {}", found.problem);
                }
                if !problems.iter().any(|found| found.problem.is_fatal) {
                    opened = Some(document);
                }
            }
            Some(Err(problem)) => eprintln!("error: {problem}"),
            None => {}
        }
        self.scene = opened.unwrap_or_else(|| load(self.scene.source.clone()));
        self.round = Round::new(&self.scene);
    }

    fn reload_changed_assets(&mut self) {
        let read_after = std::mem::replace(&mut self.last_watched, SystemTime::now());
        let world = &mut self.round.world;
        let changed = self.watcher.take_changed();
        for file in &changed {
            world.resource_mut::<NamedAssets>().file_changed(file);
        }
        if !changed.is_empty() {
            load_assets(world, &self.loader);
        }
        let assets = world.resource::<NamedAssets>();
        if !changed.is_empty() || self.round.assets_watched != assets.paths().len() {
            self.round.assets_watched = assets.paths().len();
            self.watcher.watch_since(assets.files().cloned(), read_after);
        }
    }
}

impl Application for PlayWindow {
    fn update(&mut self, ui: &mut egui::Ui) {
        for (shortcut, _) in pressed_shortcuts(ui.ctx()).into_iter().filter(|(_, is_repeat)| !is_repeat) {
            match self.settings.action_for(shortcut) {
                Some(Action::Play) => self.start_again(),
                Some(Action::Quit) => ui.send_viewport_cmd(egui::ViewportCommand::Close),
                _ => {}
            }
        }
        let (Round { world, play_session, viewport, lines_printed, .. }, rect) = (&mut self.round, ui.max_rect());
        play_session.has_mouse |= ui.input(|input| input.pointer.primary_released());
        play_session.is_paused = !play_session.has_mouse;
        play_session.update(ui.ctx(), world, &self.settings);
        Game::of(world).console.take_news(lines_printed).for_each(|line| eprintln!("{line}"));

        let eye = play_session.play.eye(world, play_session.turned(), self.settings.fov());
        let mut viewport = Viewport::of_mut(world, *viewport);
        let size = glam::Vec2::new(rect.width(), rect.height()) * ui.pixels_per_point();
        (viewport.eye, viewport.size) = (eye, size.round().as_uvec2().max(glam::UVec2::ONE));
        ui.painter().image(TextureId::User(0), rect, theme::WHOLE_TEXTURE, Color32::WHITE);
        play_session.paint(ui.painter(), rect, &self.settings);

        let [again, quit] = [Action::Play, Action::Quit].map(|action| self.settings.shortcut_text(action));
        let (game, choices) = (Game::of(world), format!("{again}: start again    {quit}: quit"));
        let hint = match game.console.iter().rfind(|line| line.is_error) {
            _ if !play_session.has_mouse => Some(format!("Paused. Click to go on    {choices}")),
            _ if game.ending.is_some() => Some(choices),
            Some(error) => Some(error.to_string()),
            None => {
                (game.time() < HINT_TIME).then(|| format!("{}    Escape: pause", PlaySession::hint(&self.settings)))
            }
        };
        hint.iter()
            .for_each(|hint| badge(ui.painter(), rect.center_bottom() - vec2(0.0, 12.0), Align2::CENTER_BOTTOM, hint));
        if play_session.has_mouse {
            ui.set_cursor_icon(egui::CursorIcon::None);
        }
        // After the steps, so that a file which a script has just named is watched at once.
        self.reload_changed_assets();
    }

    fn draw(&mut self) {
        scene::run_frame(&mut self.round.world);
    }

    fn picture(&self, _: u64) -> Option<(&Picture, u64)> {
        let viewport = Viewport::of(&self.round.world, self.round.viewport);
        Some((viewport.picture(), viewport.serial()))
    }

    fn holds_pointer(&self) -> bool {
        self.round.play_session.has_mouse
    }

    fn is_timing(&self) -> bool {
        false
    }

    fn presented(&mut self, _: Duration) {}
}
