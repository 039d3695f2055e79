use std::ops::{Add, Mul, Sub};

/// One number, or a SIMD vector with a number for each of several faces.
pub trait Scalar: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Scalar for T {}

#[inline(always)]
pub fn cross<T: Scalar>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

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
    pub a: [T; 3],
    pub b: [T; 3],
    pub c: [T; 3],
}

impl<T: Scalar> PlaneVectors<T> {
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
