//! Times a drag of many solids through the whole editor, with no display. The frames are whole, and are drawn as they
//! are for a user, so a slow one makes the editor give up pixels. The report says when that happened.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use egui::{Event, Key, Modifiers, Pos2, vec2};
use glam::{DVec3, UVec2};
use serde_json::{Value, json};
use softbox_assets::SceneSource;
use softbox_document::{Document, Key as EntityKey};
use softbox_editor::Action;
use softbox_scene::{ExtractedScene, Solids};

use super::{
    Context,
    bench::{frame_times, milliseconds},
    headless_editor::HeadlessEditor,
};

/// The moves of the pointer, which goes once round a circle of this radius in points.
const STEPS: u16 = 40;
const RADIUS: f32 = 60.0;

/// In egui's time these are half a second.
const FRAMES_TO_REST: usize = 30;

/// What is dragged.
#[derive(Clone, Copy)]
pub enum Dragged {
    Everything,
    /// This many, from round the middle of the scene.
    Solids(usize),
}

/// The views that the editor shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    OneView,
    FourViews,
}

impl Dragged {
    pub fn parse(text: &str) -> Result<Self> {
        if text == "all" {
            return Ok(Self::Everything);
        }
        text.parse().ok().filter(|&count| count > 0).map(Self::Solids).context("it must be `all` or a number of solids")
    }

    fn keys(self, document: &Document) -> Result<Vec<EntityKey>> {
        let Self::Solids(count) = self else { return Ok(document.entities().map(|(key, _)| key).collect()) };
        let built = document.world.resource::<Solids>();
        let mut solids = Vec::new();
        for (key, entity) in document.entities() {
            if let Some(solid) = built.get(entity).filter(|solid| !solid.is_cutter && !solid.bounds.is_empty()) {
                solids.push((key, solid.bounds.centre()));
            }
        }
        ensure!(solids.len() >= count, "the scene has only {} solids", solids.len());
        let middle = solids.iter().map(|(_, centre)| centre).sum::<DVec3>() / solids.len() as f64;
        solids.sort_by(|(_, a), (_, b)| a.distance_squared(middle).total_cmp(&b.distance_squared(middle)));
        Ok(solids[..count].iter().map(|&(key, _)| key).collect())
    }
}

impl HeadlessEditor {
    fn perform(&mut self, action: Action) {
        self.editor.request(action);
        self.settle();
    }

    /// Grows whenever something that is drawn changes.
    fn scene_revision(&self) -> u64 {
        self.editor.session().document.world.resource::<ExtractedScene>().0.revision()
    }

    /// Waits as a user would, while the views sharpen. Returns the longest frame.
    fn come_to_rest(&mut self) -> Duration {
        (0..FRAMES_TO_REST).map(|_| self.frame(Vec::new())).max().unwrap_or_default()
    }

    /// Where the gizmo stands in the active view.
    fn gizmo_position(&mut self) -> Option<Pos2> {
        let pivot = self.editor.pivot()?;
        let (view, rect) = self.editor.active_view();
        let pixel = view.project(pivot)?.as_vec2();
        Some(rect.min + vec2(pixel.x, pixel.y))
    }
}

/// Frames the selection, and drags it by the middle of its gizmo in the perspective view.
pub fn time(context: &Context, source: SceneSource, size: UVec2, dragged: Dragged, layout: Layout) -> Result<Value> {
    let mut headless = HeadlessEditor::new(context, source, size);
    let keys = dragged.keys(&headless.editor.session().document)?;
    headless.editor.select(keys.iter().copied());
    headless.perform(Action::Frame);
    if layout == Layout::FourViews {
        headless.perform(Action::FourViews);
        headless.perform(Action::Frame);
    }
    let start = headless.gizmo_position().context("the selection has no gizmo to drag")?;
    headless.frame(vec![Event::PointerMoved(start)]);
    headless.come_to_rest();

    let press = headless.button(start, true);
    let mut frames: Vec<Duration> = Vec::new();
    let mut divisors = Vec::new();
    for step in 1..STEPS {
        let angle = f32::from(step) / f32::from(STEPS) * std::f32::consts::TAU;
        let pointer = start + (egui::Vec2::angled(angle) - egui::Vec2::X) * RADIUS;
        let revision = headless.scene_revision();
        let frame = headless.frame(vec![Event::PointerMoved(pointer)]);
        // A move that snaps to where the last one did draws nothing.
        if headless.scene_revision() != revision {
            frames.push(frame);
            divisors.push(headless.resolution_divisor());
        }
    }
    let pointer = start + vec2(-RADIUS, RADIUS);
    headless.frame(vec![Event::PointerMoved(pointer)]);
    let release = headless.button(pointer, false).max(headless.frame(Vec::new()));
    ensure!(!frames.is_empty() && headless.editor.session().history().done() == 1, "the drag moved nothing");
    let sharpening = headless.come_to_rest();
    let undo = headless.press(Modifiers::COMMAND, Key::Z);

    let mut report = frame_times(&frames);
    report["size"] = json!(headless.editor.active_view().0.size());
    report["drag"] = json!({
        "selected": keys.len(),
        "views": if layout == Layout::FourViews { 4 } else { 1 },
        "least_divisor": divisors.iter().min(),
        "greatest_divisor": divisors.iter().max(),
    });
    report["around_ms"] = json!({
        "press": milliseconds(press),
        "release": milliseconds(release),
        "sharpening": milliseconds(sharpening),
        "undo": milliseconds(undo),
    });
    Ok(report)
}
