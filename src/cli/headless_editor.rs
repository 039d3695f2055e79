//! The whole editor with no display, for timing.

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Rect, vec2};
use glam::UVec2;
use softbox_assets::SceneSource;
use softbox_editor::{Editor, Startup};
use softbox_scene::Viewport;
use softbox_window::Application;

use super::Context;

/// In egui's time, these are longer than the views wait before they sharpen.
const MAX_FRAMES_TO_SHARPEN: usize = 10;

pub struct HeadlessEditor {
    egui: egui::Context,
    pub editor: Editor,
    window: Rect,
    pub clipboard: String,
}

impl HeadlessEditor {
    /// It has finished loading.
    pub fn new(context: &Context, source: SceneSource, size: UVec2) -> Self {
        let (egui, window) =
            (egui::Context::default(), Rect::from_min_size(Pos2::ZERO, vec2(size.x as f32, size.y as f32)));
        let startup = Startup {
            source,
            registry: context.registry.clone(),
            simd: context.simd,
            texture_folders: context.texture_folders.clone(),
            user: None,
            flight: None,
        };
        let editor = Editor::with_extensions(&egui, startup, context.extensions.clone());
        let mut headless = Self { editor, egui, window, clipboard: String::new() };
        headless.settle();
        headless
    }

    pub fn frame(&mut self, events: Vec<Event>) -> Duration {
        let (started, input) =
            (Instant::now(), egui::RawInput { screen_rect: Some(self.window), events, ..Default::default() });
        let mut output = self.egui.run_ui(input, |ui| self.editor.update(ui));
        output.textures_delta.clear();
        if let Some(OutputCommand::CopyText(text)) = output.platform_output.commands.pop() {
            self.clipboard = text;
        }
        self.editor.draw();
        started.elapsed()
    }

    /// Runs frames until the panels have caught up, the views are sharp and nothing is under way in the background.
    /// Returns the longest.
    pub fn settle(&mut self) -> Duration {
        let mut longest = self.frame(Vec::new());
        while self.editor.is_loading() {
            std::thread::sleep(Duration::from_millis(15));
            longest = longest.max(self.frame(Vec::new()));
        }
        while self.editor.is_prompt_guarded() {
            longest = longest.max(self.frame(Vec::new()));
        }
        // A picture that was drawn coarsely is still to be paid for. A game or a drag may keep it coarse.
        for _ in 0..MAX_FRAMES_TO_SHARPEN {
            longest = longest.max(self.frame(Vec::new()));
            if self.resolution_divisor() == 1 {
                break;
            }
        }
        longest
    }

    /// The largest among the pictures that the views show.
    pub fn resolution_divisor(&self) -> u32 {
        let world = &self.editor.session().document.world;
        let Some(mut viewports) = world.try_query::<&Viewport>() else { return 1 };
        viewports.iter(world).map(Viewport::shown_divisor).max().unwrap_or(1)
    }

    pub fn button(&mut self, pos: Pos2, pressed: bool) -> Duration {
        let button = Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        self.frame(vec![Event::PointerMoved(pos), button])
    }

    /// The slower of the key's frame and the next, in which the panels catch up.
    pub fn press(&mut self, modifiers: Modifiers, key: Key) -> Duration {
        let events =
            [true, false].map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers });
        self.frame(events.into()).max(self.frame(Vec::new()))
    }
}
