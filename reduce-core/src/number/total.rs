//! The states of sums. An integer sum counts how often it wraps, and so stays exact.

use num_complex::Complex;
use reduce_derive::{Reducible, device};

use super::Real;
use crate::Reducible;
use crate::algebra::fieldwise::Fieldwise;
use crate::algebra::monoid::Merge;
use crate::math::target::on_gpu;
use crate::reducers::Sum;

/// A running sum.
#[device]
pub trait Total: Merge<Sum> {
    /// The type that the sum is given in.
    type Value: Reducible;

    /// Whether any sum does not fit `Self::Value`.
    const CAN_OVERFLOW: bool = false;

    /// Returns whether the sum does not fit `Self::Value`.
    fn overflows(&self) -> bool {
        false
    }

    /// Returns the sum, which is valid only if it does not overflow.
    fn value(self) -> Self::Value;
}

#[device]
impl<T: Real> Total for T {
    type Value = T;

    fn value(self) -> T {
        self
    }
}

#[device]
impl<T: Real> Total for Complex<T> {
    type Value = Self;

    fn value(self) -> Self {
        self
    }
}

#[device]
impl<T: Total, const N: usize> Total for [T; N] {
    type Value = [T::Value; N];
    const CAN_OVERFLOW: bool = T::CAN_OVERFLOW;

    fn overflows(&self) -> bool {
        // Unlike `any`, this test has no early exit, so a GPU can split it among the strands of the elements.
        self.iter().fold(false, |any, total| any | total.overflows())
    }

    fn value(self) -> Self::Value {
        self.map(|total| total.value())
    }
}

/// The sum `low + wraps * 2^BITS`. No other pair stands for that number, so any order gives these bits.
#[derive(Clone, Copy, Reducible)]
pub struct CarrySum<I> {
    pub(super) low: I,
    pub(super) wraps: i64,
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        #[device]
        #[allow(clippy::unnecessary_cast)]
        impl CarrySum<$ty> {
            /// Adds `term` with a test for wrapping. In a leaf, the compiler sees that a few narrow
            /// terms cannot wrap, and drops the test.
            fn add_by_test(&mut self, term: $ty) {
                let (low, has_wrapped) = self.low.overflowing_add(term);
                let direction = if <$ty>::MIN != 0 && term <= 0 { -1 } else { 1 };
                self.low = low;
                // A state in a table of keys is then written only once.
                if has_wrapped {
                    self.wraps = self.wraps.wrapping_add(direction);
                }
            }

            pub(super) fn add(&mut self, term: $ty) {
                if const { <$ty>::BITS > 64 } {
                    self.add_by_test(term);
                } else if on_gpu() {
                    // A GPU adds with a carry. The low half of that addition is unsigned, so a
                    // signed `low` is biased first.
                    let raised = i128::from(self.wraps) << 64 | i128::from((self.low ^ <$ty>::MIN) as u64);
                    let sum = raised.wrapping_add(term as i128);
                    *self = Self { low: sum as $ty ^ <$ty>::MIN, wraps: (sum >> 64) as i64 };
                } else {
                    self.add_by_test(term);
                }
            }
        }

        #[device]
        impl Merge<Sum> for CarrySum<$ty> {
            const ANY_ORDER: bool = true;
            const FIELDWISE: Fieldwise = Fieldwise::SumWithCarry;

            fn neutral() -> Self {
                Self { low: 0, wraps: 0 }
            }

            fn absorb(&mut self, next: &Self) {
                if on_gpu() {
                    self.add(next.low);
                } else {
                    // Unlike the test for wrapping, these comparisons vectorise.
                    let low = self.low.wrapping_add(next.low);
                    let carry = i64::from(low < self.low) - i64::from(<$ty>::MIN != 0 && next.low.leading_zeros() == 0);
                    *self = Self { low, wraps: self.wraps.wrapping_add(carry) };
                }
                self.wraps = self.wraps.wrapping_add(next.wraps);
            }
        }

        #[device]
        impl Total for CarrySum<$ty> {
            type Value = $ty;
            const CAN_OVERFLOW: bool = true;

            fn overflows(&self) -> bool {
                self.wraps != 0
            }

            fn value(self) -> $ty {
                self.low
            }
        }
    )+};
}

integers!(u64, i64, u128, i128);

/// Implements [`Total`] for the 128-bit integers. They hold the sum of 2^63 items of 64 bits, which
/// is as many as a sequence can have.
macro_rules! wide_totals {
    ($($ty:ty),+) => {$(
        #[device]
        impl Total for $ty {
            type Value = $ty;

            fn value(self) -> $ty {
                self
            }
        }
    )+};
}

wide_totals!(u128, i128);
