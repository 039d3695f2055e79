use glam::{DVec3, UVec2};
use serde::Deserialize;
use softbox_geometry::{Aabb, CameraFrame, RotationOrder};

use crate::{Camera, Eye, FRAMING_DIRECTION, Limits, default_lens, framing};

/// A level camera, given by where it is and what it looks at.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Pose {
    /// Where the camera is.
    pub eye: DVec3,
    /// What it looks at.
    pub target: DVec3,
    /// Vertical, in degrees.
    #[serde(default = "default_fov")]
    pub fov: f64,
}

/// A camera, and the moment that it sees.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct TimedPose {
    /// The camera.
    #[serde(flatten)]
    pub pose: Pose,
    /// The [`SceneTime`](crate::SceneTime).
    #[serde(default)]
    pub time: f64,
}

impl From<Pose> for TimedPose {
    fn from(pose: Pose) -> Self {
        Self { pose, time: 0.0 }
    }
}

fn default_fov() -> f64 {
    Camera::default().fov
}

impl Pose {
    /// Why no camera can have this pose.
    pub fn fault(&self) -> Option<String> {
        let Limits(least, most) = Camera::FOV_LIMITS;
        let bad_fov = (!(least..=most).contains(&self.fov)).then(|| format!("`fov` must be from {least} to {most}"));
        bad_fov.or_else(|| (self.eye == self.target).then(|| "`eye` and `target` are the same point".into()))
    }

    /// The camera, with planes that suit a scene of these bounds.
    pub fn eye(&self, scene: &Aabb) -> Eye {
        Eye::Free(CameraFrame::looking_along(self.eye, self.target - self.eye), default_lens(self.fov, scene))
    }

    /// A circle round the scene, with all of it in a picture of this size.
    pub fn orbit(scene: &Aabb, size: UVec2) -> Vec<Self> {
        const STEPS: u32 = 60;
        let (fov, aspect) = (default_fov(), f64::from(size.x) / f64::from(size.y));
        let turns = (0..STEPS).map(|step| RotationOrder::Yxz.matrix(DVec3::Y * f64::from(step * 360 / STEPS)));
        let frames = turns.map(|turn| framing(scene, turn * FRAMING_DIRECTION, fov, aspect));
        frames.map(|frame| Self { eye: frame.eye, target: frame.eye - frame.n, fov }).collect()
    }
}
