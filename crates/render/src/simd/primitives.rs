//! The few operations that have a body for each instruction set. Each also has a portable body that gives the
//! same bits. This is the only unsafe code.
//!
//! A "quarter" is 128 bits of a vector: one row of a block.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use fearless_simd::u32x8;
use fearless_simd::{i16x32, u32x4};

use super::lanes::*;

pub type Shorts<S> = i16x32<S>;

#[inline(always)]
fn quarters<S: Simd>(vector: Words<S>) -> [u32x4<S>; 4] {
    let (low, high) = vector.split();
    [low.split().0, low.split().1, high.split().0, high.split().1]
}

#[inline(always)]
fn join<S: Simd>([a, b, c, d]: [u32x4<S>; 4]) -> Words<S> {
    a.combine(b).combine(c.combine(d))
}

/// Defines a function of two vectors by its x86 intrinsic at each width, and its body for one quarter elsewhere.
macro_rules! binary {
    ($(#[$doc:meta])* $name:ident($a:ident, $b:ident) -> $out:ident: $x512:ident, $x256:ident, $x128:ident, $portable:expr) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<S: Simd>(s: S, a: impl Bytes<Bytes = fearless_simd::u8x64<S>>, b: impl Bytes<Bytes = fearless_simd::u8x64<S>>) -> $out<S> {
            let (a, b): (Words<S>, Words<S>) = (a.bitcast(), b.bitcast());
            #[cfg(target_arch = "x86_64")]
            // SAFETY: each branch is taken only with the token of a level that has its instruction.
            unsafe {
                if s.level().as_avx512().is_some() {
                    return $x512(a.into(), b.into()).simd_into(s);
                }
                if s.level().as_avx2().is_some() {
                    let low: u32x8<S> = $x256(a.split().0.into(), b.split().0.into()).simd_into(s);
                    return low.combine(u32x8::simd_from(s, $x256(a.split().1.into(), b.split().1.into()))).bitcast();
                }
                if s.level().as_sse4_2().is_some() {
                    let (a, b) = (quarters(a), quarters(b));
                    return join(each!(i in 4 => $x128(a[i].into(), b[i].into()).simd_into(s))).bitcast();
                }
            }
            let _ = s;
            let (a, b) = (quarters(a), quarters(b));
            join(each!(i in 4 => {
                let ($a, $b) = (a[i], b[i]);
                $portable.bitcast()
            }))
            .bitcast()
        }
    };
}

binary! {
    /// `a·b / 2¹⁵`, rounded, in each short.
    times_fraction(a, b) -> Shorts: _mm512_mulhrs_epi16, _mm256_mulhrs_epi16, _mm_mulhrs_epi16, {
        let (low, high) = a.bitcast::<fearless_simd::i16x8<S>>().widening_mul(b.bitcast::<fearless_simd::i16x8<S>>());
        ((low + 0x4000) >> 15).narrow((high + 0x4000) >> 15)
    }
}

binary! {
    /// In each short, its two unsigned bytes of `a` times its two signed bytes of `b`, summed. The sum must fit.
    weighted_pairs(a, b) -> Shorts: _mm512_maddubs_epi16, _mm256_maddubs_epi16, _mm_maddubs_epi16, {
        let (a, b): (fearless_simd::i16x8<S>, fearless_simd::i16x8<S>) = (a.bitcast(), b.bitcast());
        (a & 0xff) * ((b << 8) >> 8) + ((a >> 8) & 0xff) * (b >> 8)
    }
}

binary! {
    /// In each quarter, the shorts of `a` and then those of `b`, as bytes that stop at 0 and 255.
    narrow_to_bytes(a, b) -> Words: _mm512_packus_epi16, _mm256_packus_epi16, _mm_packus_epi16, {
        let [a, b] = each!(i in 2 => [a, b][i].bitcast::<fearless_simd::i16x8<S>>().max(0).cast_unsigned());
        a.saturating_narrow(b)
    }
}

/// Defines the two functions that interleave the low halves, and the high halves, of each quarter.
macro_rules! interleave {
    ($low:ident, $high:ident, $element:ident: [$($low_x86:ident),*], [$($high_x86:ident),*]) => {
        binary!($low(a, b) -> Words: $($low_x86),*, a.bitcast::<fearless_simd::$element<S>>().zip_low(b.bitcast::<fearless_simd::$element<S>>()));
        binary!($high(a, b) -> Words: $($high_x86),*, a.bitcast::<fearless_simd::$element<S>>().zip_high(b.bitcast::<fearless_simd::$element<S>>()));
    };
}

interleave!(low_bytes, high_bytes, u8x16:
    [_mm512_unpacklo_epi8, _mm256_unpacklo_epi8, _mm_unpacklo_epi8],
    [_mm512_unpackhi_epi8, _mm256_unpackhi_epi8, _mm_unpackhi_epi8]);
interleave!(low_words, high_words, u32x4:
    [_mm512_unpacklo_epi32, _mm256_unpacklo_epi32, _mm_unpacklo_epi32],
    [_mm512_unpackhi_epi32, _mm256_unpackhi_epi32, _mm_unpackhi_epi32]);
interleave!(low_pairs, high_pairs, u64x2:
    [_mm512_unpacklo_epi64, _mm256_unpacklo_epi64, _mm_unpacklo_epi64],
    [_mm512_unpackhi_epi64, _mm256_unpackhi_epi64, _mm_unpackhi_epi64]);

/// In each quarter, word `j` of result `i` is word `i` of vector `j`.
#[inline(always)]
pub fn transpose_quarters<S: Simd>(s: S, [a, b, c, d]: [Words<S>; 4]) -> [Words<S>; 4] {
    let (low, high) = ([low_words(s, a, b), low_words(s, c, d)], [high_words(s, a, b), high_words(s, c, d)]);
    [
        low_pairs(s, low[0], low[1]),
        high_pairs(s, low[0], low[1]),
        low_pairs(s, high[0], high[1]),
        high_pairs(s, high[0], high[1]),
    ]
}

/// Each pixel of a block changes places with the one beside it.
#[inline(always)]
pub fn swap_columns<S: Simd>(block: Floats<S>) -> Floats<S> {
    let pairs: fearless_simd::u64x8<S> = block.bitcast();
    ((pairs << 32) | (pairs >> 32)).bitcast()
}

/// Each pixel of a block changes places with the one above or below it.
#[inline(always)]
pub fn swap_rows<S: Simd>(block: Floats<S>) -> Floats<S> {
    let [a, b, c, d] = quarters::<S>(block.bitcast());
    join([b, a, d, c]).bitcast()
}

/// Indices into some words, for several vectors, that are known to have `RUN` words from each on.
pub struct Gather<'a, const RUN: usize> {
    words: &'a [u32],
    indices: &'a [Lanes<u32>],
}

impl<'a, const RUN: usize> Gather<'a, RUN> {
    /// # Panics
    /// If any index is out of range. Checking many at once costs far less than checking each read.
    #[inline(always)]
    pub fn new<S: Simd>(s: S, words: &'a [u32], indices: &'a [Lanes<u32>]) -> Self {
        let mut greatest = Words::splat(s, 0);
        for vector in indices {
            greatest = greatest.max(vector.load(s));
        }
        let starts = (words.len() + 1).saturating_sub(RUN).min(u32::MAX as usize) as u32;
        assert!(greatest.simd_lt(starts).all_true(), "a fetch is out of range");
        // Hidden from the optimiser, the indices are read by plain loads, which beat extracting them from a vector.
        Self { words, indices: std::hint::black_box(indices) }
    }

    #[inline(always)]
    fn run(&self, vector: usize, lane: usize) -> [u32; RUN] {
        // SAFETY: `new` showed that this many words follow every index.
        unsafe { self.words.as_ptr().add(self.indices[vector][lane] as usize).cast::<[u32; RUN]>().read() }
    }
}

impl Gather<'_, 4> {
    /// Quarter `q` of result `i` has the four words of lane `4q + i`.
    #[inline(always)]
    pub fn quarters<S: Simd>(&self, s: S, vector: usize) -> [Words<S>; 4] {
        each!(i in 4 => join(each!(quarter in 4 => u32x4::load_array(s, self.run(vector, quarter * 4 + i)))))
    }

    /// Result `i` has, for each lane, the word that is `i` after its index.
    #[inline(always)]
    pub fn words<S: Simd>(&self, s: S, vector: usize) -> [Words<S>; 4] {
        transpose_quarters(s, self.quarters(s, vector))
    }
}

impl Gather<'_, 1> {
    /// For each lane, the word at its index.
    #[inline(always)]
    pub fn word<S: Simd>(&self, s: S, vector: usize) -> Words<S> {
        join(each!(quarter in 4 => u32x4::load_array(s, each!(i in 4 => self.run(vector, quarter * 4 + i)[0]))))
    }
}

/// Asks for the cache line of `items[index]`, which need not exist.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_at(items.as_ptr().wrapping_add(index).cast());
}

#[inline(always)]
fn prefetch_at(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Asks for every cache line of a value.
#[inline(always)]
pub fn prefetch_whole<T>(value: &T) {
    let (bytes, size) = (std::ptr::from_ref(value).cast::<u8>(), size_of::<T>());
    (0..size).step_by(64).chain([size.saturating_sub(1)]).for_each(|offset| prefetch_at(bytes.wrapping_add(offset)));
}
