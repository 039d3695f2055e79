use bevy_reflect::Reflect;
use glam::{DMat3, DVec3};

/// The order in which the axis rotations are multiplied: `Yxz` is Ry·Rx·Rz.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
pub enum RotationOrder {
    Xyz,
    Xzy,
    #[default]
    Yxz,
    Yzx,
    Zxy,
    Zyx,
}

impl RotationOrder {
    /// The axes from left to right in the product, with X as 0.
    pub fn axes(self) -> [usize; 3] {
        match self {
            Self::Xyz => [0, 1, 2],
            Self::Xzy => [0, 2, 1],
            Self::Yxz => [1, 0, 2],
            Self::Yzx => [1, 2, 0],
            Self::Zxy => [2, 0, 1],
            Self::Zyx => [2, 1, 0],
        }
    }

    /// The rotation by `degrees` about X, Y and Z.
    pub fn matrix(self, degrees: DVec3) -> DMat3 {
        let mut columns = DVec3::AXES;
        for axis in self.axes() {
            if degrees[axis] != 0.0 {
                let (sin, cos) = sin_cos_degrees(degrees[axis]);
                let (a, b) = ((axis + 1) % 3, (axis + 2) % 3);
                (columns[a], columns[b]) = (columns[a] * cos + columns[b] * sin, columns[b] * cos - columns[a] * sin);
            }
        }
        DMat3::from_cols(columns[0], columns[1], columns[2])
    }

    /// Of all the angles that give `rotation`, those closest to `near`, so that fields do not jump.
    pub fn angles_near(self, rotation: DMat3, near: DVec3) -> DVec3 {
        let [first, middle, last] = self.axes();
        let sign = if (first + 1) % 3 == middle { 1.0 } else { -1.0 };
        let at = |matrix: DMat3, row: usize, column: usize| matrix.col(column)[row];
        let angle = |sin: f64, cos: f64| libm::atan2(sin, cos).to_degrees();

        let mut angles = DVec3::ZERO;
        let cos_middle = libm::hypot(at(rotation, first, first), at(rotation, first, middle));
        angles[middle] = angle(sign * at(rotation, first, last), cos_middle);
        // In gimbal lock the outer two angles are interchangeable, so the last keeps its value.
        let locked = cos_middle < 1e-7;
        angles[last] =
            if locked { near[last] } else { angle(-sign * at(rotation, first, middle), at(rotation, first, first)) };
        let rest = rotation * self.matrix(angles).transpose();
        angles[first] = angle(sign * at(rest, last, middle), at(rest, middle, middle));

        let mut flipped = angles + 180.0;
        flipped[middle] = 180.0 - angles[middle];
        let [one, other] = [angles, flipped].map(|angles| angles + ((near - angles) / 360.0).round() * 360.0);
        if one.distance_squared(near) <= other.distance_squared(near) { one } else { other }
    }
}

/// Exact at right angles, so that walls turned by 90° meet without a gap.
fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let degrees = if degrees.abs() < 1e9 { degrees } else { degrees % 360.0 };
    let quarters = (degrees / 90.0 + 0.5_f64.copysign(degrees)) as i64;
    let (sin, cos) = libm::sincos((degrees - quarters as f64 * 90.0).to_radians());
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][(quarters & 3) as usize]
}

/// Transforms cross products. It is the inverse transpose times the determinant, and survives a scale of 0.
pub fn cofactors(matrix: &DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *matrix;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}
