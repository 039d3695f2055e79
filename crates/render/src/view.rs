use glam::{DMat4, DVec2, DVec3, DVec4, UVec2, Vec2, Vec4Swizzles};
use softbox_geometry::{Aabb, CameraFrame, Frustum, Lens, PlaneVectors, Ray};

use crate::MAX_PICTURE_SIDE;

/// A point of the world in each space on its way to the picture.
#[derive(Clone, Copy, Debug)]
pub struct Trace {
    /// In camera space.
    pub camera: DVec3,
    /// In clip space, before the division by w.
    pub clip: DVec4,
    /// With pixel centres at halves. None if the point is nearer than the near plane.
    pub screen: Option<DVec2>,
}

/// A camera and the size of its picture.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    frame: CameraFrame,
    projection: DMat4,
    size: UVec2,
    /// Takes a point relative to the eye to (x, y, reversed depth, 1) times w. Pixel centres are at whole x and y;
    /// reversed depth is 1 at the near plane and 0 at the far one, where floats are most precise.
    pub(crate) to_screen: DMat4,
    pub(crate) from_screen: DMat4,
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

    /// The view through a lens, whose aspect ratio is the picture's.
    pub fn through(frame: CameraFrame, lens: Lens, size: UVec2) -> Self {
        let sides = size.max(UVec2::ONE).as_dvec2();
        Self::new(frame, lens.projection(sides.x / sides.y), size)
    }

    /// The same view with its horizon slid instead of its camera tilted, which keeps walls upright in the picture.
    pub fn with_slid_horizon(self) -> Self {
        if self.is_orthographic() {
            return self;
        }
        let ((frame, slope), mut projection) = (self.frame.levelled(), self.projection);
        projection.z_axis.y += slope * projection.y_axis.y;
        Self::new(frame, projection, self.size)
    }

    /// The same camera with a picture of another size, whose pixels look this far to the right of and below their centres.
    pub fn resampled(&self, size: UVec2, offset: DVec2) -> Self {
        let shift = offset * DVec2::new(-2.0, 2.0) / size.as_dvec2();
        Self::new(self.frame, DMat4::from_translation(shift.extend(0.0)) * self.projection, size)
    }

    /// Whether distance leaves sizes as they are.
    pub fn is_orthographic(&self) -> bool {
        self.projection.w_axis.w != 0.0
    }

    /// Where the camera is, and its axes.
    pub fn frame(&self) -> &CameraFrame {
        &self.frame
    }

    /// From camera space to clip space.
    pub fn projection(&self) -> &DMat4 {
        &self.projection
    }

    /// In pixels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// All that the camera can see.
    pub fn frustum(&self) -> Frustum {
        Frustum::new(self.frame.eye, &(self.projection * DMat4::from_mat3(self.frame.world_to_camera().matrix3)))
    }

    /// Where a point is in the picture, with pixel centres at halves. None if it is nearer than the near plane.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let screen = self.to_screen * (point - self.frame.eye).extend(1.0);
        (screen.z <= screen.w).then(|| DVec2::new(screen.x, screen.y) / screen.w + 0.5)
    }

    /// Follows a point of the world to the picture.
    pub fn trace(&self, point: DVec3) -> Trace {
        let camera = self.frame.world_to_camera().matrix3 * (point - self.frame.eye);
        Trace { camera, clip: self.projection * camera.extend(1.0), screen: self.project(point) }
    }

    /// The corners of a part of the picture that holds all of a box.
    pub(crate) fn area_of(&self, bounds: &Aabb) -> [Vec2; 2] {
        let mut places = bounds.corners().into_iter().map(|corner| self.project(corner).map(|place| place.as_vec2()));
        let widen = |[low, high]: [Vec2; 2], place: Option<Vec2>| Some([low.min(place? - 1.0), high.max(place? + 1.0)]);
        places.try_fold([Vec2::MAX, Vec2::MIN], widen).unwrap_or([Vec2::MIN, Vec2::MAX])
    }

    /// How many the picture has across and down.
    pub(crate) fn tiles(&self) -> UVec2 {
        self.size.map(|side| side.div_ceil(crate::tile::TILE))
    }

    /// The indices, row by row, of the tiles that a part of the picture reaches.
    pub(crate) fn tiles_in(&self, area: [Vec2; 2]) -> impl Iterator<Item = usize> {
        let tiles = self.tiles();
        let [low, high] = area.map(|place| (place.as_uvec2() / crate::tile::TILE).min(tiles - 1));
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| (y * tiles.x + x) as usize))
    }

    /// Inside these, a point as (x, y, reversed depth, 1) times w is in the picture or within a pixel of it.
    pub(crate) fn screen_planes(&self) -> [DVec4; 6] {
        let size = self.size.as_dvec2();
        [
            DVec4::W - DVec4::Z,
            DVec4::Z,
            DVec4::W + DVec4::X,
            DVec4::W * size.x - DVec4::X,
            DVec4::W + DVec4::Y,
            DVec4::W * size.y - DVec4::Y,
        ]
    }

    /// How far along the view axis a value of the depth buffer is.
    #[inline]
    pub(crate) fn depth_at(&self, reversed_depth: f64) -> f64 {
        let point = self.from_screen.w_axis + self.from_screen.z_axis * reversed_depth;
        -self.frame.n.dot(point.truncate()) / point.w
    }

    /// The S of a place in the picture: in camera space, the point at depth 1 that it looks at.
    pub(crate) fn camera_ray(&self, place: DVec2) -> DVec3 {
        let device = (place / self.size.as_dvec2() * 2.0 - 1.0) * DVec2::new(1.0, -1.0);
        let DMat4 { x_axis, y_axis, z_axis, w_axis } = self.projection;
        ((device + z_axis.xy() - w_axis.xy()) / DVec2::new(x_axis.x, y_axis.y)).extend(-1.0)
    }

    /// The plane vectors, for [`Self::camera_ray`], of a P, M and N in camera space.
    pub(crate) fn plane_vectors(&self, vectors: [DVec3; 3]) -> PlaneVectors<f64> {
        let [p, m, n] = self.flattened(vectors).map(Into::into);
        PlaneVectors::new(p, m, n)
    }

    /// An orthographic view ignores depth, as if P, M and N were all at depth 1.
    pub(crate) fn flattened(&self, [p, m, n]: [DVec3; 3]) -> [DVec3; 3] {
        if self.is_orthographic() { [p.with_z(-1.0), m.with_z(0.0), n.with_z(0.0)] } else { [p, m, n] }
    }

    /// The ray that a place in the picture looks along, from the near plane.
    pub fn ray(&self, place: DVec2) -> Ray {
        let [near, beyond] = [1.0, 0.5].map(|reversed_depth| self.relative_point(place, reversed_depth));
        Ray { origin: near + self.frame.eye, direction: (beyond - near).normalize() }
    }

    /// How much of the world one pixel spans at the depth of `point`.
    pub fn pixel_size_at(&self, point: DVec3) -> f64 {
        self.to_screen.row(3).dot((point - self.frame.eye).extend(1.0)).abs() * self.pixel_size_per_w()
    }

    pub(crate) fn pixel_size_per_w(&self) -> f64 {
        self.from_screen.y_axis.truncate().length()
    }

    pub(crate) fn relative_point(&self, place: DVec2, reversed_depth: f64) -> DVec3 {
        self.from_screen.project_point3((place - 0.5).extend(reversed_depth))
    }
}
