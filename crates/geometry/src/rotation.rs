use bevy_reflect::Reflect;
use glam::{DMat3, DVec3};

/// The order in which the axis rotations are multiplied: `Yxz` is Ry·Rx·Rz.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
pub enum RotationOrder {
    /// Rx·Ry·Rz.
    Xyz,
    /// Rx·Rz·Ry.
    Xzy,
    /// Ry·Rx·Rz.
    #[default]
    Yxz,
    /// Ry·Rz·Rx.
    Yzx,
    /// Rz·Rx·Ry.
    Zxy,
    /// Rz·Ry·Rx.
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
    #[inline(always)]
    pub fn matrix(self, degrees: DVec3) -> DMat3 {
        if degrees == DVec3::ZERO {
            return DMat3::IDENTITY;
        }
        let (sin, cos) = sin_cos_degrees(degrees);
        let [mut x, mut y, mut z] = DVec3::AXES;
        for axis in self.axes() {
            match axis {
                0 => (y, z) = (y * cos.x + z * sin.x, z * cos.x - y * sin.x),
                1 => (z, x) = (z * cos.y + x * sin.y, x * cos.y - z * sin.y),
                _ => (x, y) = (x * cos.z + y * sin.z, y * cos.z - x * sin.z),
            }
        }
        DMat3::from_cols(x, y, z)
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
#[inline(always)]
fn sin_cos_degrees(degrees: DVec3) -> (DVec3, DVec3) {
    /// Adding this rounds a number, and leaves the integer in the low bits.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    /// 1/n!. Within 45°, this much of each Taylor series is exact to the last bit or two, and far quicker than libm.
    const TERMS: [f64; 18] = {
        let (mut terms, mut n) = ([1.0; 18], 1);
        while n < terms.len() {
            terms[n] = terms[n - 1] / n as f64;
            n += 1;
        }
        terms
    };
    let quarters = degrees * (1.0 / 90.0) + SHIFT;
    let angle = (degrees - (quarters - SHIFT) * 90.0) * 1_f64.to_radians();
    // In pairs of terms, which do not have to wait for each other.
    let (square, fourth) = (angle * angle, (angle * angle) * (angle * angle));
    let series = |first: usize| {
        let pair = |n: usize| TERMS[first + n] - square * TERMS[first + n + 2];
        let high = pair(8) + fourth * (pair(12) + fourth * TERMS[first + 16]);
        (pair(0) + fourth * pair(4)) + (fourth * fourth) * high
    };
    let (sin, cos) = (angle * series(1), series(0));
    let turned = |axis: usize, more: u64| {
        let quarter = quarters[axis].to_bits().wrapping_add(more);
        let size = std::hint::select_unpredictable(quarter & 1 == 0, sin[axis].to_bits(), cos[axis].to_bits());
        f64::from_bits(size ^ (quarter & 2) << 62)
    };
    (DVec3::new(turned(0, 0), turned(1, 0), turned(2, 0)), DVec3::new(turned(0, 1), turned(1, 1), turned(2, 1)))
}

/// Transforms cross products. It is the inverse transpose times the determinant, and survives a scale of 0.
#[inline]
pub fn cofactors(matrix: &DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *matrix;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

#[cfg(test)]
mod tests {
    use glam::EulerRot;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{seeded, vector};

    const ORDERS: [(RotationOrder, EulerRot); 6] = [
        (RotationOrder::Xyz, EulerRot::XYZ),
        (RotationOrder::Xzy, EulerRot::XZY),
        (RotationOrder::Yxz, EulerRot::YXZ),
        (RotationOrder::Yzx, EulerRot::YZX),
        (RotationOrder::Zxy, EulerRot::ZXY),
        (RotationOrder::Zyx, EulerRot::ZYX),
    ];

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn rotations_agree_with_glam_and_can_be_read_back(degrees in vector(700.0), index in 0..6_usize) {
            let (order, euler) = ORDERS[index];
            let [a, b, c] = order.axes().map(|axis| degrees[axis].to_radians());
            prop_assert!(order.matrix(degrees).abs_diff_eq(DMat3::from_euler(euler, a, b, c), 1e-12));
            prop_assert!(order.angles_near(order.matrix(degrees), degrees + 3.0).abs_diff_eq(degrees, 1e-6));
        }
    }

    #[test]
    fn right_angles_are_exact_and_gimbal_lock_keeps_its_angles() {
        assert_eq!(RotationOrder::Yxz.matrix(DVec3::new(0.0, 450.0, 0.0)) * DVec3::X, DVec3::NEG_Z);
        let locked = DVec3::new(90.0, 30.0, 20.0);
        assert!(RotationOrder::Yxz.angles_near(RotationOrder::Yxz.matrix(locked), locked).abs_diff_eq(locked, 1e-6));
    }
}
