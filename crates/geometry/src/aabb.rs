use glam::{DAffine3, DVec3};

/// An axis-aligned box. [`Aabb::EMPTY`] holds no point and is the identity of [`Aabb::union`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The low corner.
    pub min: DVec3,
    /// The high corner.
    pub max: DVec3,
}

impl Aabb {
    /// The box that holds nothing.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The smallest box that holds the points.
    #[inline]
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().map(|point| Self { min: point, max: point }).collect()
    }

    /// The box that reaches `half_size` each way from `centre`.
    #[inline]
    pub fn from_centre(centre: DVec3, half_size: DVec3) -> Self {
        Self { min: centre - half_size, max: centre + half_size }
    }

    /// True too for a box that is not finite, which nothing can be done with.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !(self.min.cmple(self.max).all() && self.size().is_finite())
    }

    /// None if it [is empty](Self::is_empty).
    #[inline]
    pub fn non_empty(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    /// The smallest box that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether they share more than a face, an edge or a corner, by at least `depth` on every axis.
    #[inline]
    pub fn overlaps(&self, other: &Self, depth: f64) -> bool {
        (self.max.min(other.max) - self.min.max(other.min)).min_element() >= depth
    }

    /// Halfway between its corners.
    #[inline]
    pub fn centre(&self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    /// Its width, height and depth.
    #[inline]
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// The radius of the sphere through the corners.
    #[inline]
    pub fn radius(&self) -> f64 {
        self.size().length() * 0.5
    }

    /// Bits 0, 1 and 2 of a corner's index choose the high side in x, y and z.
    #[inline]
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select(glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }

    /// Its twelve edges.
    pub fn edges(&self) -> impl Iterator<Item = [DVec3; 2]> + use<> {
        Self::edges_between(self.corners())
    }

    /// The twelve edges of any shape whose corners are in the order of [`Self::corners`].
    pub fn edges_between(corners: [DVec3; 8]) -> impl Iterator<Item = [DVec3; 2]> {
        let pairs = (0..8).flat_map(|corner| [1, 2, 4].map(|bit| (corner, corner | bit)));
        pairs.filter(|(from, to)| from != to).map(move |(from, to)| [corners[from], corners[to]])
    }

    /// The smallest box that holds this one after `matrix`.
    #[inline]
    pub fn transformed(&self, matrix: &DAffine3) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        Self::from_centre(matrix.transform_point3(self.centre()), matrix.matrix3.abs() * (self.size() * 0.5))
    }
}

impl FromIterator<Aabb> for Aabb {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Aabb>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
