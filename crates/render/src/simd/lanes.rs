//! Sixteen-lane vectors: one lane for each pixel of a 4×4 block, each face of a packet or each box of a node.

use std::ops::{Deref, DerefMut};

pub use fearless_simd::prelude::*;
pub use fearless_simd_macros::simd;
use glam::Vec4;

pub const LANES: usize = 16;

pub type Floats<S> = fearless_simd::f32x16<S>;
pub type Ints<S> = fearless_simd::i32x16<S>;
pub type Words<S> = fearless_simd::u32x16<S>;
pub type Mask<S> = fearless_simd::mask32x16<S>;

/// Builds an array like `array::from_fn`. A closure might not be inlined, and would lose the SIMD level.
macro_rules! each {
    ($i:ident in 2 => $value:expr) => { each!($i in [0, 1] => $value) };
    ($i:ident in 3 => $value:expr) => { each!($i in [0, 1, 2] => $value) };
    ($i:ident in 4 => $value:expr) => { each!($i in [0, 1, 2, 3] => $value) };
    ($i:ident in [$($index:expr),*] => $value:expr) => { [$({ let $i: usize = $index; $value }),*] };
}

/// A vector at rest, in one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Lanes<T>(pub [T; LANES]);

impl<T> Deref for Lanes<T> {
    type Target = [T; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Lanes<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

macro_rules! lanes_of {
    ($($element:ty => $vector:ident),*) => {$(
        impl Lanes<$element> {
            #[inline(always)]
            pub fn load<S: Simd>(&self, s: S) -> $vector<S> {
                $vector::load_array_ref(s, &self.0)
            }
        }

        impl<S: Simd> From<$vector<S>> for Lanes<$element> {
            #[inline(always)]
            fn from(vector: $vector<S>) -> Self {
                Self(vector.to_array())
            }
        }
    )*};
}
lanes_of!(f32 => Floats, i32 => Ints, u32 => Words);

/// Lanes read as a 4×4 grid, row by row.
pub const GRID_X: Lanes<i32> = Lanes([0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3]);
pub const GRID_Y: Lanes<i32> = Lanes([0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3]);

#[inline(always)]
pub fn grid<S: Simd>(s: S) -> [Floats<S>; 2] {
    [GRID_X.load(s).to_float(), GRID_Y.load(s).to_float()]
}

#[inline(always)]
pub fn bits<S: Simd>(mask: Mask<S>) -> u16 {
    mask.to_bitmask() as u16
}

#[inline(always)]
pub fn mask<S: Simd>(s: S, bits: u16) -> Mask<S> {
    Mask::from_bitmask(s, bits.into())
}

/// The places of the set bits, lowest first.
#[derive(Clone, Copy)]
pub struct Ones(u64);

#[inline(always)]
pub fn ones(bits: impl Into<u64>) -> Ones {
    Ones(bits.into())
}

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let place = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(place as usize)
    }
}

/// A mask of the first `count` lanes.
pub fn first_lanes(count: usize) -> u16 {
    ((1u32 << count) - 1) as u16
}

#[inline(always)]
pub fn load3<S: Simd>(s: S, vector: &[Lanes<f32>; 3]) -> [Floats<S>; 3] {
    each!(axis in 3 => vector[axis].load(s))
}

#[inline(always)]
pub fn store3<S: Simd>(vectors: [Floats<S>; 3]) -> [Lanes<f32>; 3] {
    each!(i in 3 => vectors[i].into())
}

/// A vector of no length stays so.
#[inline(always)]
pub fn normalize<S: Simd>(vector: [Floats<S>; 3]) -> [Floats<S>; 3] {
    let per_length = (softbox_geometry::dot(vector, vector) + 1e-36).sqrt().recip();
    each!(axis in 3 => vector[axis] * per_length)
}

/// One row of a matrix times a direction.
#[inline(always)]
pub fn row_times_direction<S: Simd>(row: Vec4, [x, y, z]: [Floats<S>; 3]) -> Floats<S> {
    x * row.x + y * row.y + z * row.z
}

/// One row of a matrix times a point.
#[inline(always)]
pub fn row_times_point<S: Simd>(row: Vec4, point: [Floats<S>; 3]) -> Floats<S> {
    row_times_direction(row, point) + row.w
}

/// Clamps alike on every level: NaN becomes `low`.
#[inline(always)]
pub fn clamp<S: Simd>(value: Floats<S>, low: f32, high: f32) -> Floats<S> {
    // An x86 maximum already gives its second operand for NaN.
    if cfg!(target_arch = "x86_64") { value.max(low).min(high) } else { value.max_precise(low).min(high) }
}

/// Rounds values below 2²² to the nearest integer, by adding a number whose last bit is worth 1.
#[inline(always)]
pub fn round_to_int<S: Simd>(value: Floats<S>) -> Ints<S> {
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT).bitcast::<Ints<S>>() - SHIFT.to_bits() as i32
}

/// Lane `i` is the least value in `vectors[i]`.
#[inline(always)]
pub fn least_of_each<S: Simd>(s: S, vectors: &[Lanes<f32>; LANES]) -> Floats<S> {
    #[inline(always)]
    fn halve<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
        a.unzip_low(b).min(a.unzip_high(b))
    }
    let eight = each!(i in [0, 2, 4, 6, 8, 10, 12, 14] => halve(vectors[i].load(s), vectors[i + 1].load(s)));
    let four = each!(i in 4 => halve(eight[2 * i], eight[2 * i + 1]));
    halve(halve(four[0], four[1]), halve(four[2], four[3]))
}

/// Writes one lane of each of several vectors.
#[inline(always)]
pub fn scatter<T: Copy, const N: usize>(vectors: &mut [Lanes<T>; N], lane: usize, values: [T; N]) {
    for (vector, value) in vectors.iter_mut().zip(values) {
        vector[lane] = value;
    }
}
