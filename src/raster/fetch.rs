//! Loads from a different place for each lane. The only code with a body for each instruction set.
#![allow(unsafe_code)]

use fearless_simd::u32x4;

use super::lanes::*;

/// For each lane, the four words that start at its index.
#[inline(always)]
pub fn fetch_four<S: Simd>(s: S, words: &[u32], index: &Lanes<u32>) -> [Words<S>; 4] {
    check(s, words, index, 4);
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;
        // Seen through the reference, the indices are read by plain loads, which beat extracting them.
        let index = std::hint::black_box(index);
        // SAFETY: `check` showed that four words follow every index, and each branch has its level's token.
        unsafe {
            let at = |lane: usize| words.as_ptr().add(index[lane] as usize).cast::<__m128i>();
            if s.level().as_avx512().is_some() {
                let [a, b, c, d] = each!(i in 4 => {
                    let row = _mm512_castsi128_si512(_mm_loadu_si128(at(i)));
                    let row = _mm512_mask_broadcast_i32x4(row, 0x00f0, _mm_loadu_si128(at(i + 4)));
                    let row = _mm512_mask_broadcast_i32x4(row, 0x0f00, _mm_loadu_si128(at(i + 8)));
                    _mm512_mask_broadcast_i32x4(row, 0xf000, _mm_loadu_si128(at(i + 12)))
                });
                let low = [_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d)];
                let high = [_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d)];
                return [
                    _mm512_unpacklo_epi64(low[0], low[1]).simd_into(s),
                    _mm512_unpackhi_epi64(low[0], low[1]).simd_into(s),
                    _mm512_unpacklo_epi64(high[0], high[1]).simd_into(s),
                    _mm512_unpackhi_epi64(high[0], high[1]).simd_into(s),
                ];
            }
            if s.level().as_avx2().is_some() {
                let halves: [[fearless_simd::u32x8<S>; 4]; 2] = each!(half in [0, 8] => {
                    let [a, b, c, d] = each!(i in 4 => _mm256_loadu2_m128i(at(half + i + 4), at(half + i)));
                    let low = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)];
                    let high = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)];
                    [
                        _mm256_unpacklo_epi64(low[0], low[1]).simd_into(s),
                        _mm256_unpackhi_epi64(low[0], low[1]).simd_into(s),
                        _mm256_unpacklo_epi64(high[0], high[1]).simd_into(s),
                        _mm256_unpackhi_epi64(high[0], high[1]).simd_into(s),
                    ]
                });
                return each!(i in 4 => halves[0][i].combine(halves[1][i]));
            }
        }
    }
    let quarters = each!(quarter in 4 => {
        let [a, b, c, d] = each!(i in 4 => u32x4::from_slice(s, &words[index[quarter * 4 + i] as usize..][..4]));
        let (ac, bd) = (a.interleave(c), b.interleave(d));
        let (low, high) = (ac.0.interleave(bd.0), ac.1.interleave(bd.1));
        [low.0, low.1, high.0, high.1]
    });
    each!(i in 4 => quarters[0][i].combine(quarters[1][i]).combine(quarters[2][i].combine(quarters[3][i])))
}

/// For each lane, the word at its index.
#[inline(always)]
pub fn fetch_one<S: Simd>(s: S, words: &[u32], index: &Lanes<u32>) -> Words<S> {
    check(s, words, index, 1);
    let index = std::hint::black_box(index);
    let mut found = Lanes([0; LANES]);
    for lane in 0..LANES {
        // SAFETY: `check` showed that every index is inside `words`.
        found[lane] = unsafe { *words.get_unchecked(index[lane] as usize) };
    }
    found.load(s)
}

/// Asks for the cache line of `words[index]`, which need not exist.
#[inline(always)]
pub fn prefetch(words: &[u32], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(words.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (words, index);
}

#[inline(always)]
fn check<S: Simd>(s: S, words: &[u32], index: &Lanes<u32>, count: usize) {
    let starts = (words.len() + 1).saturating_sub(count).min(u32::MAX as usize) as u32;
    assert!(index.load(s).simd_lt(starts).all_true(), "a fetch is out of range");
}
