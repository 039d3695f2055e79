//! Maps with a border of one texel, in which each texel is stored with the one below it. So the four taps of a sample
//! are adjacent.

use crate::simd::{lanes::*, primitives::Gather};

/// Adds a row to a map. Both rows include their borders.
pub fn push_row(words: &mut Vec<u32>, row: &[u32], below: &[u32]) {
    words.extend(row.iter().zip(below).flat_map(|(&above, &below)| [above, below]));
}

/// The texels round sixteen places.
pub struct Taps<S: Simd> {
    /// Top left, bottom left, top right and bottom right.
    pub texels: [Words<S>; 4],
    /// How far each place is across and down from the top left one.
    pub fractions: [Floats<S>; 2],
}

impl<S: Simd> Taps<S> {
    /// The map begins at `start` and has this `size` without its border. A `place` runs from 0 to 1 each way, and is clamped.
    #[inline(always)]
    pub fn fetch(s: S, words: &[u32], start: Floats<S>, size: [Floats<S>; 2], place: [Floats<S>; 2]) -> Self {
        // From the middle of the border's texel.
        let place = each!(axis in 2 => clamp(place[axis], 0.0, 1.0) * size[axis] + 0.5);
        let corner = each!(axis in 2 => round_to_int(place[axis] - 0.5));
        let index = round_to_int(start) + ((corner[1] * (round_to_int(size[0]) + 2) + corner[0]) << 1);
        let indices = [index.cast_unsigned().into()];
        Self {
            texels: Gather::<4>::new(s, words, &indices).words(s, 0),
            fractions: each!(axis in 2 => place[axis] - corner[axis].to_float::<Floats<S>>()),
        }
    }
}
