//! One attribute of the pixels of a cell.

use crate::{simd::lanes::*, tile::CellMask};

#[derive(Clone, Copy, PartialEq)]
enum Content<const N: usize> {
    Nothing,
    /// Every face so far has had this value. That is usual, and costs a comparison for each.
    Even([f32; N]),
    Varying,
}

/// `N` numbers for each pixel. A pixel that no face has written may hold anything.
pub struct Channel<const N: usize> {
    content: Content<N>,
    blocks: [[Lanes<f32>; N]; LANES],
}

impl<const N: usize> Default for Channel<N> {
    fn default() -> Self {
        Self { content: Content::Nothing, blocks: [[Lanes::default(); N]; LANES] }
    }
}

impl<const N: usize> Channel<N> {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.content = Content::Nothing;
    }

    /// The value that all of its pixels have, if they have one.
    #[inline(always)]
    pub fn even(&self) -> Option<[f32; N]> {
        if let Content::Even(value) = self.content { Some(value) } else { None }
    }

    /// Gives a face's `pixels` one value.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, s: S, value: [f32; N], pixels: &CellMask, blocks: u16) {
        match self.content {
            Content::Nothing => self.content = Content::Even(value),
            Content::Even(known) if known == value => {}
            _ => {
                self.let_vary(s);
                for block in ones(blocks) {
                    self.set::<S, false>(s, block, pixels[block], splat_each(s, value));
                }
            }
        }
    }

    /// It must come before [`Self::set`].
    #[inline(always)]
    pub fn let_vary<S: Simd>(&mut self, s: S) {
        if let Content::Even(value) = self.content {
            for block in 0..LANES {
                self.set::<S, true>(s, block, u16::MAX, splat_each(s, value));
            }
        }
        self.content = Content::Varying;
    }

    /// Writes the `pixels` of a block, which are all of them if `WHOLE`.
    #[inline(always)]
    pub fn set<S: Simd, const WHOLE: bool>(&mut self, s: S, block: usize, pixels: u16, values: [Floats<S>; N]) {
        for (lanes, value) in self.blocks[block].iter_mut().zip(values) {
            *lanes = if WHOLE { value } else { mask(s, pixels).select(value, lanes.load(s)) }.into();
        }
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, s: S, block: usize) -> [Floats<S>; N] {
        if let Content::Even(value) = self.content {
            return splat_each(s, value);
        }
        let mut values = [Floats::splat(s, 0.0); N];
        for (value, lanes) in values.iter_mut().zip(&self.blocks[block]) {
            *value = lanes.load(s);
        }
        values
    }
}

#[inline(always)]
fn splat_each<S: Simd, const N: usize>(s: S, values: [f32; N]) -> [Floats<S>; N] {
    let mut vectors = [Floats::splat(s, 0.0); N];
    for (vector, value) in vectors.iter_mut().zip(values) {
        *vector = Floats::splat(s, value);
    }
    vectors
}
