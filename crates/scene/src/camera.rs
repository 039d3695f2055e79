use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{DAffine3, DVec3};
use softbox_geometry::{Aabb, CameraFrame, Lens};

use crate::{Limits, Transform, Unit, WhenSet};

/// How a camera maps depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Projection {
    /// Far things look smaller.
    #[default]
    Perspective,
    /// Size does not change with distance.
    Orthographic,
}

/// A point of view that looks along the entity's −Z.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Camera {
    /// An orthographic camera keeps things the same size at any distance.
    pub projection: Projection,
    /// The vertical field of view of a perspective camera.
    #[reflect(@Unit::Degrees, @Self::FOV_LIMITS)]
    pub fov: f64,
    /// How much an orthographic camera sees from top to bottom.
    #[reflect(@Unit::Metres, @Self::LENGTH_LIMITS)]
    pub height: f64,
    /// Nothing nearer than this is drawn.
    #[reflect(@Unit::Metres, @Self::LENGTH_LIMITS)]
    pub near: f64,
    /// Nothing farther than this is drawn.
    #[reflect(@Unit::Metres, @Self::FAR_LIMITS, @WhenSet(1000.0_f64))]
    pub far: Option<f64>,
    /// Whether play is seen through it, in place of the player's own view.
    pub active: bool,
    /// Seconds that the view takes to move to it in play, and back.
    #[reflect(@Limits(0.0, 1e4))]
    pub blend: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            projection: Projection::Perspective,
            fov: 60.0,
            height: 10.0,
            near: 0.1,
            far: None,
            active: false,
            blend: 0.5,
        }
    }
}

impl Camera {
    /// In degrees.
    pub const FOV_LIMITS: Limits = Limits(0.01, 179.0);
    const LENGTH_LIMITS: Limits = Limits(1e-6, 1e9);
    const FAR_LIMITS: Limits = Limits(1e-6, 1e12);

    /// Its frame and lens when its entity has this world matrix. `scene` holds all that there is to see.
    pub fn optics(&self, world: &DAffine3, scene: &Aabb) -> (CameraFrame, Lens) {
        let frame = CameraFrame::of_matrix(world);
        (frame, self.lens(frame.eye, scene))
    }

    /// The camera that has this lens.
    pub fn of_lens(lens: Lens) -> Self {
        let (Lens::Perspective { near, far, .. } | Lens::Orthographic { near, far, .. }) = lens;
        let camera = Self {
            near: near.clamp(1e-6, 1e9),
            far: Some(far).filter(|far| (1e-6..1e12).contains(far)),
            ..Self::default()
        };
        match lens {
            Lens::Perspective { fov_degrees, .. } => {
                Self { fov: fov_degrees.clamp(Self::FOV_LIMITS.0, Self::FOV_LIMITS.1), ..camera }
            }
            Lens::Orthographic { height, .. } => {
                Self { projection: Projection::Orthographic, height: height.clamp(1e-6, 1e9), ..camera }
            }
        }
    }

    /// The camera that sees the same once the scene is `factor` times as large. A transform's scale does not do that.
    pub fn scaled(&self, factor: f64) -> Self {
        let scale = |length: f64, Limits(least, most): Limits| scaled_length(length, factor).clamp(least, most);
        let mut camera = self.clone();
        camera.near = scale(self.near, Self::LENGTH_LIMITS);
        camera.far = self.far.map(|far| scale(far, Self::FAR_LIMITS));
        if self.projection == Projection::Orthographic {
            camera.height = scale(self.height, Self::LENGTH_LIMITS);
        }
        camera
    }

    fn lens(&self, eye: DVec3, scene: &Aabb) -> Lens {
        let near = self.near;
        let far = self.far.map(|far| far.max(near * 1.001));
        match self.projection {
            Projection::Perspective => {
                Lens::Perspective { fov_degrees: self.fov, near, far: far.unwrap_or(f64::INFINITY) }
            }
            Projection::Orthographic => {
                let reach = scene.non_empty().map_or(1.0, |scene| scene.centre().distance(eye) + scene.radius());
                Lens::Orthographic { height: self.height, near, far: far.unwrap_or(near + 1e-3 + reach * 1.01) }
            }
        }
    }
}

/// The product to twelve digits, so that 0.1 × 0.1 is written as 0.01.
pub fn scaled_length(length: f64, factor: f64) -> f64 {
    let product = length * factor;
    format!("{product:.11e}").parse().unwrap_or(product)
}

/// A perspective lens with no far plane, whose near plane comes closer for a tiny scene.
pub fn default_lens(fov_degrees: f64, scene: &Aabb) -> Lens {
    let (usual, radius) = (Camera::default().near, scene.non_empty().map_or(0.0, |scene| scene.radius()));
    let near = if radius > 0.0 && radius < 0.5 { usual * radius } else { usual };
    Lens::Perspective { fov_degrees, near, far: f64::INFINITY }
}

/// The way a camera looks at a scene that has none of its own.
pub const FRAMING_DIRECTION: DVec3 = DVec3::new(-1.0, -0.6, -1.0);

/// A camera that looks along `forward` at the middle of `bounds`, from just far enough to see it all.
pub fn framing(bounds: &Aabb, forward: DVec3, fov_degrees: f64, aspect: f64) -> CameraFrame {
    let has_size = bounds.non_empty().filter(|bounds| bounds.radius() > 0.0);
    let centre = bounds.non_empty().map_or(DVec3::ZERO, |bounds| bounds.centre());
    let bounds = has_size.unwrap_or(Aabb::from_centre(centre, DVec3::ONE));
    let frame = CameraFrame::looking_along(centre, forward);
    let slope = libm::tan(fov_degrees.to_radians() / 2.0) / 1.1;
    let distances = bounds.corners().map(|corner| {
        let corner = frame.world_to_camera().transform_point3(corner);
        corner.z + (corner.y.abs().max(corner.x.abs() / aspect) / slope).max(bounds.radius() * 0.25)
    });
    CameraFrame { eye: centre + frame.n * distances.into_iter().fold(0.0, f64::max), ..frame }
}
