//! Flies the editor along a path with its panels open, to time whole frames.

use std::time::Duration;

use glam::UVec2;
use softbox_scene::{ExtractedScene, Pose};

use crate::Editor;

pub struct Flight {
    /// None for an orbit.
    poses: Option<Vec<Pose>>,
    /// One untimed pass, and then one that counts.
    frames: Vec<Duration>,
    is_under_way: bool,
    pub viewport_size: UVec2,
}

impl Flight {
    pub fn new(poses: Option<Vec<Pose>>) -> Self {
        Self { poses, frames: Vec::new(), is_under_way: false, viewport_size: UVec2::ZERO }
    }

    /// A time for each pose, or None if the window was closed early.
    pub fn frames(&self) -> Option<&[Duration]> {
        let count = self.poses.as_ref()?.len();
        self.frames.get(count..2 * count)
    }

    pub(crate) fn record(&mut self, took: Duration) {
        self.frames.extend(self.is_under_way.then_some(took));
    }
}

impl Editor {
    pub(crate) fn step_flight(&mut self) {
        let Some(flight) = self.flight.as_mut().filter(|_| !self.background.is_busy()) else { return };
        if flight.frames().is_some() {
            return self.egui.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        flight.viewport_size = self.views.active().view.size();
        let bounds = self.session.document.world.resource::<ExtractedScene>().0.bounds();
        let poses = flight.poses.get_or_insert_with(|| Pose::orbit(&bounds, flight.viewport_size));
        self.views.show_pose(&poses[flight.frames.len() % poses.len()], &mut self.session.document.world);
        flight.is_under_way = true;
        self.egui.request_repaint();
    }
}
