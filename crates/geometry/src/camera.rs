use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4};

/// Where a camera stands, and its perpendicular unit axes: `u` right, `v` up and `n` backward.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraFrame {
    /// Where the camera is.
    pub eye: DVec3,
    /// To its right.
    pub u: DVec3,
    /// Up, in its picture.
    pub v: DVec3,
    /// Backward: the camera looks along −n.
    pub n: DVec3,
}

impl Default for CameraFrame {
    fn default() -> Self {
        Self { eye: DVec3::ZERO, u: DVec3::X, v: DVec3::Y, n: DVec3::Z }
    }
}

impl CameraFrame {
    /// A level camera: Y is up, or −Z when looking straight up or down.
    pub fn looking_along(eye: DVec3, forward: DVec3) -> Self {
        Self::orthonormal(eye, -forward, DVec3::Y)
    }

    /// The frame of an entity, without the scale and shear of its world matrix.
    pub fn of_matrix(world: &DAffine3) -> Self {
        Self::orthonormal(world.translation, world.matrix3.z_axis, world.matrix3.y_axis)
    }

    fn orthonormal(eye: DVec3, backward: DVec3, up: DVec3) -> Self {
        let n = backward.normalize_or(DVec3::Z);
        let sideways = [up.normalize_or_zero(), DVec3::NEG_Z, DVec3::Y].map(|hint| hint.cross(n));
        let u = sideways.into_iter().find(|u| u.length_squared() > 1e-12).map_or(DVec3::X, DVec3::normalize);
        Self { eye, u, v: n.cross(u), n }
    }

    /// A camera that is level instead of looking up or down, and the slope of the ray that then belongs in the
    /// middle of its picture. A slid picture stretches, so past 50° the camera begins to tilt after all.
    pub fn levelled(self) -> (Self, f64) {
        const STEEPEST_SLIDE: f64 = 50.0;
        let pitch = libm::atan2(-self.n.y, self.v.y).to_degrees();
        if self.u.y.abs() > 1e-9 || pitch.abs() >= 90.0 {
            return (self, 0.0);
        }
        let most = STEEPEST_SLIDE.min(STEEPEST_SLIDE * (90.0 - pitch.abs()) / (90.0 - STEEPEST_SLIDE));
        let slide = pitch.clamp(-most, most);
        let ((sin, cos), u) = (libm::sincos((pitch - slide).to_radians()), self.u.with_y(0.0));
        let n = u.cross(DVec3::Y) * cos - DVec3::Y * sin;
        (Self { eye: self.eye, u, v: n.cross(u), n }, libm::tan(slide.to_radians()))
    }

    /// Takes camera directions to world directions.
    #[inline]
    pub fn basis(&self) -> DMat3 {
        DMat3::from_cols(self.u, self.v, self.n)
    }

    /// The basis is orthonormal, so its transpose is its inverse.
    #[inline]
    pub fn world_to_camera(&self) -> DAffine3 {
        let rotation = self.basis().transpose();
        DAffine3::from_mat3_translation(rotation, -(rotation * self.eye))
    }
}

/// How camera space is flattened. `far` may be infinite for a perspective lens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Far things look smaller.
    Perspective {
        /// The vertical field of view.
        fov_degrees: f64,
        /// The distance to the near plane.
        near: f64,
        /// The distance to the far plane.
        far: f64,
    },
    /// Distance leaves sizes as they are.
    Orthographic {
        /// Of all that is seen, in metres.
        height: f64,
        /// The distance to the near plane.
        near: f64,
        /// The distance to the far plane.
        far: f64,
    },
}

impl Lens {
    /// Camera space to clip space, where x, y and z are all in view from −w to w.
    pub fn projection(self, aspect: f64) -> DMat4 {
        let (zoom, z_row, w_row) = match self {
            Self::Perspective { fov_degrees, near, far } => {
                let stretch = 1.0 / (1.0 - near / far);
                let zoom = 1.0 / libm::tan(fov_degrees.to_radians() / 2.0);
                (zoom, DVec4::new(0.0, 0.0, 1.0 - 2.0 * stretch, -2.0 * near * stretch), DVec4::NEG_Z)
            }
            Self::Orthographic { height, near, far } => {
                (2.0 / height, DVec4::new(0.0, 0.0, 2.0, far + near) / (near - far), DVec4::W)
            }
        };
        DMat4::from_cols(DVec4::X * (zoom / aspect), DVec4::Y * zoom, z_row, w_row).transpose()
    }
}

/// A half-line with a unit direction.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Where it starts.
    pub origin: DVec3,
    /// The way that it goes.
    pub direction: DVec3,
}

impl Ray {
    /// The point that is `distance` times the direction from the origin.
    #[inline]
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// Where the ray meets the plane through `point`, if that is ahead of it.
    pub fn meet_plane(&self, point: DVec3, normal: DVec3) -> Option<DVec3> {
        let distance = (point - self.origin).dot(normal) / self.direction.dot(normal);
        (distance.is_finite() && distance >= 0.0).then(|| self.at(distance))
    }

    /// How far along the line through `point` the ray passes closest to it. `axis` is a unit vector.
    pub fn closest_along(&self, point: DVec3, axis: DVec3) -> Option<f64> {
        let (offset, cos) = (self.origin - point, axis.dot(self.direction));
        let along = DVec2::new(offset.dot(axis), offset.dot(self.direction));
        (cos.abs() < 0.999_999).then(|| (along.x - cos * along.y) / (1.0 - cos * cos))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{seeded, vector};

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn the_transposed_matrix_is_the_cameras_inverse(x in vector(3.0), y in vector(3.0), z in vector(3.0), eye in vector(1e3)) {
            let frame = CameraFrame::of_matrix(&DAffine3::from_cols(x, y, z, eye));
            let inverse = DAffine3::from_mat3_translation(frame.basis(), eye).inverse();
            prop_assert!(frame.world_to_camera().abs_diff_eq(inverse, 1e-9));
            prop_assert!((frame.basis().determinant() - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn looking_straight_down_has_minus_z_up() {
        assert_eq!(CameraFrame::looking_along(DVec3::ZERO, DVec3::NEG_Y).v, DVec3::NEG_Z);
    }

    #[test]
    fn a_projection_takes_the_frustums_corners_to_those_of_clip_space() {
        let corner = |projection: DMat4, point: [f64; 3]| projection.project_point3(point.into());
        let perspective = Lens::Perspective { fov_degrees: 90.0, near: 1.0, far: 5.0 }.projection(2.0);
        assert!(corner(perspective, [2.0, -1.0, -1.0]).abs_diff_eq(DVec3::new(1.0, -1.0, -1.0), 1e-12));
        assert!(corner(perspective, [-10.0, 5.0, -5.0]).abs_diff_eq(DVec3::new(-1.0, 1.0, 1.0), 1e-12));
        assert_eq!(perspective.row(3), DVec4::NEG_Z);
        let flat = Lens::Orthographic { height: 4.0, near: 1.0, far: 5.0 }.projection(2.0);
        assert!(corner(flat, [4.0, 2.0, -5.0]).abs_diff_eq(DVec3::ONE, 1e-12));
    }
}
