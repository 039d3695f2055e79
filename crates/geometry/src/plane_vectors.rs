use std::ops::{Add, Mul, Sub};

/// One number, or a SIMD vector with a number for each of several faces.
pub trait Scalar: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Scalar for T {}

/// The cross product, of numbers or of SIMD lanes.
#[inline(always)]
pub fn cross<T: Scalar>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The dot product, of numbers or of SIMD lanes.
#[inline(always)]
pub fn dot<T: Scalar>(a: [T; 3], b: [T; 3]) -> T {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Maps a texture whose point (u, v) lies at P + u·M + v·N. Along the ray S,
/// u = S·A / S·C and v = S·B / S·C, and the plane is at P·C / S·C times S.
///
/// It works in camera space, and equally on the projected (x, y, w) of P, M and N with S = (x, y, 1).
#[derive(Clone, Copy, Debug)]
pub struct PlaneVectors<T> {
    /// A: S·A over S·C is the weight of M where the ray S meets the plane.
    pub a: [T; 3],
    /// B: S·B over S·C is the weight of N there.
    pub b: [T; 3],
    /// C: the normal of the plane.
    pub c: [T; 3],
}

impl<T: Scalar> PlaneVectors<T> {
    /// For the plane through P with edges M and N, in camera space.
    #[inline(always)]
    pub fn new(p: [T; 3], m: [T; 3], n: [T; 3]) -> Self {
        Self { a: cross(p, n), b: cross(m, p), c: cross(n, m) }
    }

    /// The vector whose dot product with S, over S·C, is `at_p + u·along_m + v·along_n`.
    #[inline(always)]
    pub fn numerator(&self, [at_p, along_m, along_n]: [T; 3]) -> [T; 3] {
        let Self { a, b, c } = *self;
        [
            at_p * c[0] + along_m * a[0] + along_n * b[0],
            at_p * c[1] + along_m * a[1] + along_n * b[1],
            at_p * c[2] + along_m * a[2] + along_n * b[2],
        ]
    }
}

#[cfg(test)]
mod tests {
    use glam::{DMat3, DVec3};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{seeded, vector};

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn plane_vectors_match_a_ray_cast(p in vector(10.0), m in vector(3.0), n in vector(3.0), x in -1.0..1.0, y in -1.0..1.0) {
            let ray = DVec3::new(x, y, -1.0);
            let system = DMat3::from_cols(m, n, -ray);
            prop_assume!(system.determinant().abs() > 0.05);
            let cast = system.inverse() * -p;
            let vectors = PlaneVectors::new(p.to_array(), m.to_array(), n.to_array());
            let over_c = |numerator: f64| numerator / dot(ray.to_array(), vectors.c);
            let found = [dot(ray.to_array(), vectors.a), dot(ray.to_array(), vectors.b), dot(p.to_array(), vectors.c)].map(over_c);
            prop_assert!(DVec3::from(found).abs_diff_eq(cast, 1e-7));
            let attribute = over_c(dot(ray.to_array(), vectors.numerator([5.0, 2.0, -3.0])));
            prop_assert!((attribute - (5.0 + 2.0 * cast.x - 3.0 * cast.y)).abs() < 1e-6);
        }
    }
}
