use glam::{DMat4, DVec2, DVec3, DVec4, UVec2};

use super::MAX_PICTURE_SIDE;
use crate::geometry::{CameraFrame, Frustum, Lens, Ray};

/// A camera and the size of its picture.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    frame: CameraFrame,
    projection: DMat4,
    size: UVec2,
    /// Takes a point relative to the eye to (x, y, nearness, 1) times w. Pixel centres are at whole x and y;
    /// nearness is 1 at the near plane and 0 at the far one, where floats are most precise.
    pub(super) to_screen: DMat4,
    pub(super) from_screen: DMat4,
}

impl Default for View {
    fn default() -> Self {
        let lens = Lens::Perspective { fov_degrees: 60.0, near: 0.1, far: f64::INFINITY };
        Self::through(CameraFrame::default(), lens, UVec2::ONE)
    }
}

impl View {
    /// `projection` is any invertible matrix to clip space whose z and w depend on depth alone.
    /// Each side is brought between 1 and [`MAX_PICTURE_SIDE`].
    pub fn new(frame: CameraFrame, projection: DMat4, size: UVec2) -> Self {
        let size = size.clamp(UVec2::ONE, UVec2::splat(MAX_PICTURE_SIDE));
        let half = size.as_dvec2() * 0.5;
        let clip_to_screen = DMat4::from_cols(
            DVec4::X * half.x,
            DVec4::Y * -half.y,
            DVec4::Z * -0.5,
            DVec4::new(half.x - 0.5, half.y - 0.5, 0.5, 1.0),
        );
        let camera_to_screen = clip_to_screen * projection;
        let to_screen = camera_to_screen * DMat4::from_mat3(frame.world_to_camera().matrix3);
        let from_screen = DMat4::from_mat3(frame.basis()) * camera_to_screen.inverse();
        Self { frame, projection, size, to_screen, from_screen }
    }

    pub fn through(frame: CameraFrame, lens: Lens, size: UVec2) -> Self {
        let sides = size.max(UVec2::ONE).as_dvec2();
        Self::new(frame, lens.projection(sides.x / sides.y), size)
    }

    pub fn frame(&self) -> &CameraFrame {
        &self.frame
    }

    pub fn projection(&self) -> &DMat4 {
        &self.projection
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn frustum(&self) -> Frustum {
        Frustum::new(self.frame.eye, &(self.projection * DMat4::from_mat3(self.frame.world_to_camera().matrix3)))
    }

    /// Where a point is in the picture, with pixel centres at halves. None if it is nearer than the near plane.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let screen = self.to_screen * (point - self.frame.eye).extend(1.0);
        (screen.z <= screen.w).then(|| DVec2::new(screen.x, screen.y) / screen.w + 0.5)
    }

    /// The ray that a place in the picture looks along, from the near plane.
    pub fn ray(&self, place: DVec2) -> Ray {
        let [near, beyond] = [1.0, 0.5].map(|nearness| self.relative_point(place, nearness));
        Ray { origin: near + self.frame.eye, direction: (beyond - near).normalize() }
    }

    /// How much of the world one pixel spans at the depth of `point`.
    pub fn pixel_size_at(&self, point: DVec3) -> f64 {
        self.to_screen.row(3).dot((point - self.frame.eye).extend(1.0)).abs() * self.pixel_size_per_w()
    }

    pub(super) fn pixel_size_per_w(&self) -> f64 {
        self.from_screen.y_axis.truncate().length()
    }

    pub(super) fn relative_point(&self, place: DVec2, nearness: f64) -> DVec3 {
        self.from_screen.project_point3((place - 0.5).extend(nearness))
    }
}
