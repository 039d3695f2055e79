//! A value for each pixel, with a margin that lets vectors be read past the edges.

use glam::{IVec2, UVec2};

use crate::simd::lanes::*;

const CACHE_LINE: usize = 64;

/// Rows of values. The margin all round them holds the default value.
#[derive(Default)]
pub struct Plane<T> {
    values: Vec<T>,
    size: UVec2,
    margin: UVec2,
    stride: usize,
    /// The index of the top left value.
    first: usize,
}

impl<T: Copy + Default> Plane<T> {
    /// It keeps its values only if nothing changes.
    pub fn resize(&mut self, size: UVec2, margin: UVec2) {
        if size == self.size && margin == self.margin {
            return;
        }
        self.size = size;
        self.margin = margin;
        // One row's right margin is the next one's left.
        self.stride = ((size.x + margin.x) as usize).next_multiple_of(CACHE_LINE / size_of::<T>());
        let above = (margin.y as usize + 1) * self.stride;
        self.values.clear();
        self.values.resize(above * 2 + size.y as usize * self.stride + CACHE_LINE, T::default());
        self.first = above + self.values.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// From one row to the next.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The values from this place on. It may be in the margin.
    #[inline(always)]
    pub fn at(&self, place: IVec2) -> &[T] {
        &self.values[self.first.wrapping_add_signed(place.y as isize * self.stride as isize + place.x as isize)..]
    }

    /// All of the rows, each with its right margin, which must be left as it is.
    pub fn rows_mut(&mut self) -> &mut [T] {
        &mut self.values[self.first..][..self.size.y as usize * self.stride]
    }
}

impl Plane<f32> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, s: S, place: IVec2) -> Floats<S> {
        Floats::from_slice(s, &self.at(place)[..LANES])
    }
}

/// The first sixteen pixels of `row`, which may have fewer.
#[inline(always)]
pub fn load_pixels<S: Simd>(s: S, row: &[u32]) -> Words<S> {
    if let Some(whole) = row.first_chunk() {
        return Words::load_array_ref(s, whole);
    }
    let mut padded = [0; LANES];
    padded[..row.len()].copy_from_slice(row);
    Words::load_array(s, padded)
}
