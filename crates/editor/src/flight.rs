//! Flies the editor along a path with its panels open, to time whole frames.

use std::time::Duration;

use glam::UVec2;
use softbox_geometry::Aabb;
use softbox_scene::{Pose, TimedPose};

/// A path for the camera, and the time of each frame along it.
pub struct Flight {
    /// None for an orbit.
    poses: Option<Vec<TimedPose>>,
    /// One untimed pass, and then one that counts.
    frames: Vec<Duration>,
    is_under_way: bool,
    /// Of the view that was flown, in pixels.
    pub viewport_size: UVec2,
}

impl Flight {
    /// With no poses, it orbits the scene.
    pub fn new(poses: Option<Vec<TimedPose>>) -> Self {
        Self { poses, frames: Vec::new(), is_under_way: false, viewport_size: UVec2::ZERO }
    }

    /// A time for each pose, or None if the window was closed early.
    pub fn frames(&self) -> Option<&[Duration]> {
        let count = self.poses.as_ref()?.len();
        self.frames.get(count..2 * count)
    }

    /// Where the next frame is drawn from.
    pub(crate) fn next_pose(&mut self, scene: &Aabb, viewport_size: UVec2) -> &TimedPose {
        self.viewport_size = viewport_size;
        self.is_under_way = true;
        let poses =
            self.poses.get_or_insert_with(|| Pose::orbit(scene, viewport_size).into_iter().map(Into::into).collect());
        &poses[self.frames.len() % poses.len()]
    }

    pub(crate) fn record(&mut self, took: Duration) {
        if self.is_under_way {
            self.frames.push(took);
        }
    }
}
