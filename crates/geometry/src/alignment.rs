use glam::{DAffine3, DQuat, DVec2, DVec3, Vec2};

use crate::Plane;

/// Where a texture lies: its corner P, and the edges M and N of one repeat. It is projected along M × N.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// P: the texture's top left corner.
    pub corner: DVec3,
    /// M: the top edge of one repeat.
    pub across: DVec3,
    /// N: the left edge of one repeat.
    pub down: DVec3,
}

impl Alignment {
    /// A face is level if the y of its normal is beyond this, either way.
    pub const LEVEL: f64 = 1.0 - 1e-9;
    /// Settles which axis is nearest to a normal that is halfway between two.
    pub const AXIS_BIAS: DVec3 = DVec3::new(1e-6, 2e-6, 0.0);

    /// Upright and unstretched, with a corner at the origin, so that all faces in one plane line up.
    pub fn upright(normal: DVec3, size: DVec2) -> Self {
        let is_level = normal.y.abs() > Self::LEVEL;
        let down = if is_level {
            DVec3::Z * normal.y.signum()
        } else {
            DVec3::NEG_Y.reject_from_normalized(normal).normalize()
        };
        Self { corner: DVec3::ZERO, across: normal.cross(down) * size.x, down: down * size.y }
    }

    /// Like [`Self::upright`], along the axis that is nearest to the normal. The facets of a curve share these
    /// projections, so that the lines of a grid run on round it.
    pub fn upright_on_curve(normal: DVec3, size: DVec2) -> Self {
        let axis = (normal.abs() + Self::AXIS_BIAS).max_position();
        Self::upright(DVec3::AXES[axis] * normal[axis].signum(), size)
    }

    /// The texture coordinates of a point.
    pub fn coordinates(&self, point: DVec3) -> DVec2 {
        let (normal, offset) = (self.across.cross(self.down), point - self.corner);
        let found = DVec2::new(offset.cross(self.down).dot(normal), self.across.cross(offset).dot(normal))
            / normal.length_squared();
        if found.is_finite() { found } else { DVec2::ZERO }
    }

    /// The texture coordinates of points, less the whole repeats at the first, so that an f32 holds them well.
    pub fn coordinates_near_zero(&self, points: &[DVec3]) -> Vec<Vec2> {
        let repeats = points.first().map_or(DVec2::ZERO, |&first| self.coordinates(first).floor());
        points.iter().map(|&point| (self.coordinates(point) - repeats).as_vec2()).collect()
    }

    /// The same texture on geometry that `matrix` has moved.
    pub fn transformed(&self, matrix: &DAffine3) -> Self {
        Self {
            corner: matrix.transform_point3(self.corner),
            across: matrix.matrix3 * self.across,
            down: matrix.matrix3 * self.down,
        }
    }

    /// The same texture on a plane, with P, M and N in that plane and P at the repeat that holds `near`.
    pub fn laid_on(&self, plane: Plane, near: DVec3) -> Self {
        let (repeats, along) = (self.coordinates(near).floor(), self.across.cross(self.down));
        let (corner, slide) =
            (self.corner + self.across * repeats.x + self.down * repeats.y, along / along.dot(plane.normal));
        let flatten = |edge: DVec3| edge - slide * plane.normal.dot(edge);
        Self {
            corner: corner - slide * plane.height_of(corner),
            across: flatten(self.across),
            down: flatten(self.down),
        }
    }

    /// Folds a texture that lies on one plane onto another, about the line where they meet.
    pub fn folded(&self, from: Plane, onto: Plane) -> Self {
        let hinge = from.normal.cross(onto.normal);
        if hinge.length_squared() < 1e-10 {
            let across = self.across * from.normal.dot(onto.normal).signum();
            return Self { corner: self.corner - onto.normal * onto.height_of(self.corner), across, down: self.down };
        }
        let on_hinge =
            (onto.normal.cross(hinge) * from.offset + hinge.cross(from.normal) * onto.offset) / hinge.length_squared();
        let turn = DQuat::from_rotation_arc(from.normal, onto.normal);
        self.transformed(&DAffine3::from_rotation_translation(turn, on_hinge - turn * on_hinge))
    }

    /// Stretched and slid so that one repeat just holds the points.
    pub fn fitted_to(&self, points: &[DVec3]) -> Self {
        let places = points.iter().map(|&point| self.coordinates(point));
        let [low, high] = places.fold([DVec2::MAX, DVec2::MIN], |[low, high], place| [low.min(place), high.max(place)]);
        let corner = self.corner + self.across * low.x + self.down * low.y;
        Self { corner, across: self.across * (high.x - low.x), down: self.down * (high.y - low.y) }
    }
}
