//! Times edits through the whole editor, with no display: what each adds to a frame that only redraws the view.

use std::time::Duration;

use anyhow::{Result, ensure};
use egui::{Event, Key, Modifiers, Pos2, vec2};
use glam::{DVec3, UVec2};
use serde_json::{Value, json};
use softbox_assets::SceneSource;
use softbox_document::Key as EntityKey;
use softbox_scene::Solid;

use super::{Context, bench::milliseconds, headless_editor::HeadlessEditor};

const ROUNDS: usize = 41;

impl HeadlessEditor {
    /// What the median step of a drag adds to a redraw. It goes from a point of the world, back and forth along `way`,
    /// and is then cancelled.
    fn drag_step(&mut self, from: DVec3, way: DVec3) -> Option<Duration> {
        let redraw = (0..4).map(|_| self.frame(vec![Event::Zoom(1.000_001)])).min()?;
        let (view, rect) = self.editor.active_view();
        let places = (0..6).map(|step| {
            view.project(from + way * f64::from(step % 2 + step.min(1)))
                .map(|at| rect.min + vec2(at.x as f32, at.y as f32))
        });
        let (places, before) = (places.collect::<Option<Vec<_>>>()?, self.editor.session().selection_bounds());
        self.button(places[0], true);
        let mut steps: Vec<_> = places[1..].iter().map(|&place| self.frame(vec![Event::PointerMoved(place)])).collect();
        let has_moved = self.editor.session().selection_bounds() != before;
        self.press(Modifiers::NONE, Key::Escape);
        self.button(places[0], false);
        steps.sort();
        has_moved.then(|| steps[steps.len() / 2].saturating_sub(redraw))
    }

    /// After a 0, what a step of dragging a cutter adds, and one of dragging the top of the solid that it carves.
    fn solid_round(&mut self, cutter: EntityKey, solid: EntityKey) -> Option<[Duration; 3]> {
        self.editor.focus(cutter);
        self.frame(vec![Event::PointerMoved(self.editor.active_view().1.center())]);
        self.frame(vec![Event::Zoom(0.15)]);
        self.press(Modifiers::NONE, Key::W);
        let origin = self.editor.session().world_matrix(Some(cutter)).translation;
        let moved = self
            .drag_step(origin + DVec3::X * self.editor.active_view().0.pixel_size_at(origin) * 75.0, DVec3::X * 0.4)?;

        self.editor.focus(solid);
        self.frame(vec![Event::Zoom(0.3)]);
        self.press(Modifiers::NONE, Key::X);
        let top = self
            .editor
            .session()
            .world_matrix(Some(solid))
            .transform_point3(DVec3::Y * self.editor.session().document.get::<Solid>(solid)?.size.y);
        Some([Duration::ZERO, moved, self.drag_step(top, DVec3::Y)?])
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

/// The median of what each edit adds to the redraw that comes first in a round.
fn added_times<'a, const N: usize>(
    edits: &'a [&'a str],
    rounds: &'a [[Duration; N]],
) -> impl Iterator<Item = (&'a str, f64)> {
    edits.iter().zip(1..).filter_map(|(&name, index)| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[index].saturating_sub(round[0])).collect();
        times.sort();
        Some((name, milliseconds(*times.get(times.len() / 2)?)))
    })
}

/// It saves to a temporary file, never to the scene's own.
pub fn time(context: &Context, source: SceneSource, size: UVec2) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let mut headless =
        HeadlessEditor::new(context, SceneSource { file: Some(folder.path().join("scene.toml")), ..source }, size);
    let (view, mut random) = (headless.editor.active_view().1, fastrand::Rng::with_seed(1));
    let spots =
        (0..ROUNDS * 20).map(|_| view.center() + view.size() * vec2(random.f32() - 0.5, random.f32() - 0.5) * 0.5);
    let rounds: Vec<_> = spots.filter_map(|spot| headless.round(spot)).take(ROUNDS).collect();
    ensure!(!rounds.is_empty(), "nothing in the middle of the view could be picked and dragged");

    let document = &headless.editor.session().document;
    let is_solid = |key: EntityKey, cut: bool| document.get::<Solid>(key).is_some_and(|solid| solid.cut == cut);
    let pairs = document
        .entities()
        .filter(|&(key, _)| is_solid(key, true))
        .filter_map(|(key, _)| Some((key, document.parent(key)?)));
    let pairs = random.choose_multiple(pairs.filter(|&(_, parent)| is_solid(parent, false)), ROUNDS);
    let with_solids: Vec<_> =
        pairs.into_iter().filter_map(|(cutter, solid)| headless.solid_round(cutter, solid)).collect();

    let edits = ["pick", "drag_step", "drag_release", "undo_of_a_move", "delete", "undo_of_a_delete", "save"];
    let added: Value = added_times(&edits, &rounds)
        .chain(added_times(&["cutter_drag_step", "face_drag_step"], &with_solids))
        .collect();
    let mut report = super::bench::frame_times(&rounds.iter().map(|round| round[0]).collect::<Vec<_>>());
    (report["size"], report["added_ms"]) = (json!(headless.editor.active_view().0.size()), added);
    Ok(report)
}
