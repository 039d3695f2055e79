//! The editor's own camera.

use bevy_ecs::world::World;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use softbox_geometry::{Aabb, CameraFrame, Lens, RotationOrder};
use softbox_scene::{FRAMING_DIRECTION, close_framing, default_lens, framing};

/// Which way a camera looks, in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Direction {
    yaw: f64,
    pitch: f64,
}

impl Direction {
    pub const TOP: Self = Self { yaw: 0.0, pitch: -90.0 };
    pub const FRONT: Self = Self { yaw: 0.0, pitch: 0.0 };
    pub const SIDE: Self = Self { yaw: 90.0, pitch: 0.0 };

    pub fn along(forward: DVec3) -> Self {
        let level = libm::hypot(forward.x, forward.z);
        let yaw = if level > 0.0 { libm::atan2(-forward.x, -forward.z).to_degrees() } else { 0.0 };
        Self { yaw, pitch: libm::atan2(forward.y, level).to_degrees() }
    }

    fn frame(self, eye: DVec3) -> CameraFrame {
        let basis = RotationOrder::Yxz.matrix(DVec3::new(self.pitch, self.yaw, 0.0));
        CameraFrame { eye, u: basis.x_axis, v: basis.y_axis, n: basis.z_axis }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Navigator {
    pub eye: DVec3,
    direction: Direction,
    /// To the pivot, which is straight ahead. An orthographic view shows as much as a perspective one does there.
    pub distance: f64,
    pub is_orthographic: bool,
    /// Where it looked before it was made orthographic.
    perspective: Direction,
    /// Overrides the setting.
    pub fov: Option<f64>,
}

impl Navigator {
    /// With a direction, it is orthographic.
    pub fn new(flat: Option<Direction>) -> Self {
        let perspective = Direction::along(FRAMING_DIRECTION);
        let distance = 12.0;
        let direction = flat.unwrap_or(perspective);
        Self {
            eye: direction.frame(DVec3::ZERO).n * distance,
            direction,
            distance,
            is_orthographic: flat.is_some(),
            perspective,
            fov: None,
        }
    }

    pub fn frame(&self) -> CameraFrame {
        self.direction.frame(self.eye)
    }

    pub fn pivot(&self) -> DVec3 {
        self.eye - self.frame().n * self.distance
    }

    pub fn set_pivot(&mut self, pivot: DVec3, distance: f64) {
        self.distance = distance.clamp(1e-4, 1e9);
        self.eye = pivot + self.frame().n * self.distance;
    }

    pub fn take_place_of(&mut self, frame: &CameraFrame) {
        self.eye = frame.eye;
        self.direction = Direction::along(-frame.n);
        self.is_orthographic = false;
    }

    pub fn camera(&self, fov: f64, scene: &Aabb) -> (CameraFrame, Lens) {
        let frame = self.frame();
        let fov = self.fov.unwrap_or(fov);
        if !self.is_orthographic {
            return (frame, default_lens(fov, scene));
        }
        // It sees the whole depth of the scene. Whole powers of two keep that from changing with every edit.
        let reach = scene.non_empty().map_or(0.0, |scene| scene.centre().distance(self.eye) + scene.radius());
        let reach = (reach + self.distance * 8.0).log2().ceil().exp2();
        (
            frame,
            Lens::Orthographic {
                height: 2.0 * self.distance * libm::tan(fov.to_radians() / 2.0),
                near: -reach,
                far: reach,
            },
        )
    }

    /// Turns on the spot, right and down, in degrees.
    pub fn turn(&mut self, right: f64, down: f64) {
        let Direction { yaw, pitch } = self.direction;
        self.direction = Direction { yaw: (yaw - right) % 360.0, pitch: (pitch - down).clamp(-90.0, 90.0) };
        self.is_orthographic = false;
    }

    /// Turns as `turn` does, while `centre` stays where it is in the picture.
    pub fn orbit(&mut self, centre: DVec3, right: f64, down: f64) {
        let offset = self.frame().basis().transpose() * (self.eye - centre);
        self.turn(right, down);
        self.eye = centre + self.frame().basis() * offset;
    }

    /// Scales the distance to `point`, which stays where it is in the picture.
    pub fn zoom(&mut self, point: DVec3, factor: f64) {
        let factor = (self.distance * factor).clamp(1e-4, 1e9) / self.distance;
        self.eye = point + (self.eye - point) * factor;
        self.distance *= factor;
    }

    /// Looks at the same pivot along an axis, without perspective, or with None goes back to perspective.
    pub fn look(&mut self, flat: Option<Direction>) {
        let pivot = self.pivot();
        if !self.is_orthographic {
            self.perspective = self.direction;
        }
        self.direction = flat.unwrap_or(self.perspective);
        self.is_orthographic = flat.is_some();
        self.set_pivot(pivot, self.distance);
    }

    pub fn fit(&mut self, bounds: &Aabb, fov: f64, aspect: f64) {
        let eye = framing(bounds, -self.frame().n, self.fov.unwrap_or(fov), aspect).eye;
        self.set_pivot(bounds.centre(), eye.distance(bounds.centre()));
    }

    /// After [`Self::fit`], moves in until the scene's own outline fills the view.
    pub fn fit_closely(&mut self, world: &mut World, fov: f64, aspect: f64) {
        let frame = close_framing(world, -self.frame().n, self.fov.unwrap_or(fov), aspect);
        let distance = (frame.eye - self.pivot()).dot(frame.n);
        self.set_pivot(frame.eye - frame.n * distance, distance);
    }

    pub fn name(&self) -> &'static str {
        let back = self.frame().n;
        let axis = back.abs().max_position();
        let names = [["Side", "Left side"], ["Top", "Bottom"], ["Front", "Back"]];
        if self.is_orthographic { names[axis][usize::from(back[axis] < 0.0)] } else { "Perspective" }
    }
}
