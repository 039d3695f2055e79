/// A digital differential analyser: a fixed-point value and a constant increment.
///
/// It yields `(start + i·step) / divisor` rounded down, for i = 0, 1, 2 and so on, by one addition each.
#[derive(Clone, Copy, Debug)]
pub struct Dda {
    value: i64,
    increment: i64,
}

const FRACTION_BITS: u32 = 32;

impl Dda {
    /// It is exact for 256 values, if `divisor` is from 1 to 2²⁴ and the numerators fit an `i32`.
    #[inline]
    pub fn new(start: i32, step: i32, divisor: i32) -> Self {
        // Rounding up errs by less than 1 / divisor in all, which never reaches the next whole number.
        let fixed = |value: i32| -(-i64::from(value) << FRACTION_BITS).div_euclid(divisor.into());
        Self { value: fixed(start), increment: fixed(step) }
    }
}

impl Iterator for Dda {
    type Item = i32;

    #[inline(always)]
    fn next(&mut self) -> Option<i32> {
        let whole = (self.value >> FRACTION_BITS) as i32;
        self.value = self.value.wrapping_add(self.increment);
        Some(whole)
    }
}
