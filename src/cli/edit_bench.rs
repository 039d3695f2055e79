//! Times edits through the whole editor, with no display: what each adds to a frame that only redraws the view.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, vec2};
use glam::UVec2;
use serde_json::{Value, json};

use super::{Context, bench::milliseconds};
use crate::{
    assets::SceneSource,
    editor::{Editor, Startup},
    window::Application,
};

const ROUNDS: usize = 41;

struct Rehearsal {
    egui: egui::Context,
    editor: Editor,
    window: Rect,
}

impl Rehearsal {
    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let (started, input) =
            (Instant::now(), egui::RawInput { screen_rect: Some(self.window), events, ..Default::default() });
        self.egui.run_ui(input, |ui| self.editor.update(ui)).textures_delta.clear();
        self.editor.draw();
        started.elapsed()
    }

    fn button(&mut self, pos: Pos2, pressed: bool) -> Duration {
        self.frame(vec![
            Event::PointerMoved(pos),
            Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE },
        ])
    }

    /// The slower of the key's frame and the next, in which the panels catch up.
    fn press(&mut self, modifiers: Modifiers, key: Key) -> Duration {
        let events =
            [true, false].map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers });
        self.frame(events.into()).max(self.frame(Vec::new()))
    }

    /// The times of a redraw and of each edit, or None if there is nothing at `spot`.
    fn round(&mut self, spot: Pos2) -> Option<[Duration; 8]> {
        self.press(Modifiers::NONE, Key::Escape);
        self.frame(vec![Event::PointerMoved(spot)]);
        let redraw = self.frame(vec![Event::Zoom(1.000_001)]);
        self.button(spot, true);
        let pick = self.button(spot, false).max(self.frame(Vec::new()));

        let (session, (view, rect)) = (self.editor.session(), self.editor.active_view());
        let (origin, steps) = (
            view.project(session.world_matrix(Some(session.selection().active()?)).translation)?.as_vec2(),
            session.history().done(),
        );
        let handle = rect.min + vec2(origin.x, origin.y);
        self.frame(vec![Event::PointerMoved(handle)]);
        self.button(handle, true);
        let drag = self.frame(vec![Event::PointerMoved(handle + vec2(15.0, 5.0))]);
        let release = self.button(handle + vec2(30.0, 10.0), false);
        (self.editor.session().history().done() > steps).then_some(())?;
        let save = self.press(Modifiers::COMMAND, Key::S);
        let undo = self.press(Modifiers::COMMAND, Key::Z);
        let delete = self.press(Modifiers::NONE, Key::Delete);
        Some([redraw, pick, drag, release, undo, delete, self.press(Modifiers::COMMAND, Key::Z), save])
    }
}

/// It saves to a temporary file, never to the scene's own.
pub fn time(context: &Context, source: SceneSource, size: UVec2) -> Result<Value> {
    let file = std::env::temp_dir().join(format!("softbox-{:016x}.toml", fastrand::u64(..)));
    let source = SceneSource { file: Some(file.clone()), ..source };
    let (egui, window) =
        (egui::Context::default(), Rect::from_min_size(Pos2::ZERO, vec2(size.x as f32, size.y as f32)));
    let editor = Editor::new(
        &egui,
        Startup { source, registry: context.registry.clone(), simd: context.simd, user: None, flight: None },
    );
    let mut rehearsal = Rehearsal { egui, editor, window };
    while rehearsal.editor.is_loading() {
        std::thread::sleep(Duration::from_millis(20));
        rehearsal.frame(Vec::new());
    }

    let (view, mut random) = (rehearsal.editor.active_view().1, fastrand::Rng::with_seed(1));
    let spots =
        (0..ROUNDS * 20).map(|_| view.center() + view.size() * vec2(random.f32() - 0.5, random.f32() - 0.5) * 0.5);
    let rounds: Vec<_> = spots.filter_map(|spot| rehearsal.round(spot)).take(ROUNDS).collect();
    ensure!(!rounds.is_empty(), "nothing in the middle of the view could be picked and dragged");
    std::fs::remove_file(file)?;

    let median = |time: &dyn Fn(&[Duration; 8]) -> Duration| {
        let mut times: Vec<_> = rounds.iter().map(time).collect();
        times.sort();
        milliseconds(times[times.len() / 2])
    };
    let edits = ["pick", "drag_step", "drag_release", "undo_of_a_move", "delete", "undo_of_a_delete", "save"]
        .into_iter()
        .zip(1..);
    let added: Value =
        edits.map(|(name, index)| (name, median(&|round| round[index].saturating_sub(round[0])))).collect();
    let mut report = super::bench::frame_times(&rounds.iter().map(|round| round[0]).collect::<Vec<_>>());
    (report["size"], report["added_ms"]) = (json!(rehearsal.editor.active_view().0.size()), added);
    Ok(report)
}
