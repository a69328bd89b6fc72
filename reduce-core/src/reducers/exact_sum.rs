//! `ExactSum`.

use reduce_derive::{Reducible, device};

use super::Sum;
use crate::algebra::monoid::Merge;
use crate::number::Widen;
use crate::{Reducer, Reducible};

/// The exact sum of floats, rounded once to the nearest, with ties to even. No items give +0.
///
/// It is an `f32` for floats of up to 32 bits, and else an `f64`. It is infinite only if an item is
/// or the exact sum is too large, and NaN if an item is or both infinities occur. Its bits do not
/// depend on the order of the items.
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over(&[1e30_f32, 1.0, -1e30]).reduce((Sum, ExactSum))?, (0.0, 1.0));
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct ExactSum;

/// A float, as an integer number of its least step.
///
/// Bin `b` counts multiples of `2^(b * WIDTH)` steps. An item adds to one bin, which has room for
/// 2^59 items, so no carry is needed until the end. The last three bins count the items that are
/// plus infinity, minus infinity and NaN.
#[device]
pub trait Binned: Reducible {
    type Bins: Merge<Sum>;

    fn add_to_bins(self, bins: &mut Self::Bins);

    fn rounded(bins: Self::Bins) -> Self;
}

const SPECIAL_BINS: usize = 3;

/// The leading digits of the absolute sum, the bin that they end at, and whether it is negative.
///
/// If any digit is cut off, there are more than 64 bits, and the last is set if a cut one is. So
/// they round as the whole sum does.
#[device]
fn leading_digits<const N: usize>(bins: &mut [i128; N], width: u32) -> (u128, usize, bool) {
    let (mut end, mut carry) = (N - SPECIAL_BINS, 0);
    for &bin in &bins[..end] {
        carry = (carry + bin) >> width;
    }
    let is_negative = carry < 0;

    carry = 0;
    for bin in &mut bins[..end] {
        carry += if is_negative { -*bin } else { *bin };
        *bin = carry & ((1 << width) - 1);
        carry >>= width;
    }
    while end > 0 && carry >> 64 == 0 {
        end -= 1;
        carry = carry << width | bins[end];
    }
    let is_cut = bins[..end].iter().any(|&digit| digit != 0);
    (carry as u128 | is_cut as u128, end, is_negative)
}

macro_rules! binned {
    ($($ty:ident: $signed:ty, $shifted:ty, $width:literal;)+) => {$(
        const _: () = {
            const FRACTION: u32 = $ty::MANTISSA_DIGITS - 1;
            const EXPONENTS: u32 = 2 * $ty::MAX_EXP as u32;
            const FINITE_BINS: usize = (EXPONENTS / $width) as usize;

            #[device]
            impl Binned for $ty {
                type Bins = [i128; FINITE_BINS + SPECIAL_BINS];

                fn add_to_bins(self, bins: &mut Self::Bins) {
                    if self.is_finite() {
                        let bits = self.abs().to_bits();
                        // Taking this from the exponent leaves a normal number its leading one.
                        let shift = ((bits >> FRACTION) as u32).max(1) - 1;
                        let digits = bits as $signed - ((shift as $signed) << FRACTION);
                        let signed = if self.to_bits().cast_signed() < 0 { -digits } else { digits };
                        // The remainder changes nothing, but saves the check of the index.
                        bins[(shift % EXPONENTS / $width) as usize] += ((signed as $shifted) << (shift % $width)) as i128;
                    } else {
                        bins[FINITE_BINS + if self.is_nan() { 2 } else { usize::from(self < 0.0) }] += 1;
                    }
                }

                fn rounded(mut bins: Self::Bins) -> $ty {
                    let (plus, minus, nan) = (bins[FINITE_BINS], bins[FINITE_BINS + 1], bins[FINITE_BINS + 2]);
                    match (plus > 0, minus > 0, nan > 0) {
                        (false, false, false) => {}
                        (true, false, false) => return $ty::INFINITY,
                        (false, true, false) => return $ty::NEG_INFINITY,
                        _ => return $ty::NAN,
                    }
                    let (digits, end, is_negative) = leading_digits(&mut bins, $width);
                    // The cast is the one rounding: a sum that is subnormal has no digit to lose.
                    let step = (0..end).fold($ty::from_bits(1), |step, _| step * (1_u64 << $width) as $ty);
                    digits as $ty * if is_negative { -step } else { step }
                }
            }
        };
    )+};
}

binned! {
    f32: i32, i64, 32;
    f64: i64, i128, 16;
}

#[device]
impl<T: Widen<Wide: Binned>> Reducer<T> for ExactSum {
    type State = <T::Wide as Binned>::Bins;
    type Output = T::Wide;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> Self::State {
        Self::State::neutral()
    }

    fn push(&self, state: &mut Self::State, item: T, _index: usize) {
        item.to_wide().add_to_bins(state);
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        state.absorb(next);
    }

    fn finish(&self, state: Self::State) -> T::Wide {
        T::Wide::rounded(state)
    }
}
