//! The built-in reducers. Each is ordinary `#[device]` code, as a user would write it.

/// `impl Reducer` for one that makes a term of each item, and merges the terms under an operator of
/// `#[monoid(..)]`.
macro_rules! of_terms {
    ([$($generics:tt)*] $name:ty: |$item:tt: $ty:ty| -> $term:ty { $value:expr } by $operator:ty
     $(; $($rest:tt)+)?) => {
        #[reduce_derive::device]
        impl<$($generics)*> crate::Reducer<$ty> for $name {
            type State = $term;
            type Output = $term;
            const ANY_ORDER: bool = <$term as crate::algebra::monoid::Merge<$operator>>::ANY_ORDER;
            const __FIELDWISE: crate::algebra::fieldwise::Fieldwise =
                <$term as crate::algebra::monoid::Merge<$operator>>::FIELDWISE;
            $($($rest)+)?

            fn identity(&self) -> $term {
                <$term as crate::algebra::monoid::Merge<$operator>>::neutral()
            }

            fn push(&self, state: &mut $term, $item: $ty, _index: usize) {
                <$term as crate::algebra::monoid::Merge<$operator>>::absorb(state, &$value);
            }

            fn merge(&self, state: &mut $term, next: &$term) {
                <$term as crate::algebra::monoid::Merge<$operator>>::absorb(state, next);
            }

            fn finish(&self, state: $term) -> $term {
                state
            }
        }
    };
}

/// `impl Reducer` for one that makes an `Addend` of each item, and sums those.
macro_rules! of_addends {
    ([$($generics:tt)*] $name:ty: |$item:tt: $ty:ty| -> $term:ty { $value:expr } $($rest:tt)*) => {
        #[reduce_derive::device]
        impl<$($generics)*> crate::Reducer<$ty> for $name {
            type State = <$term as crate::number::Addend>::Total;
            type Output = <$term as crate::number::Addend>::Sum;
            const ANY_ORDER: bool = <Self::State as crate::algebra::monoid::Merge<Sum>>::ANY_ORDER;
            const __FIELDWISE: crate::algebra::fieldwise::Fieldwise = <$term as crate::number::Addend>::TOTAL_FIELDWISE;
            $($rest)*

            fn identity(&self) -> Self::State {
                <Self::State as crate::algebra::monoid::Merge<Sum>>::neutral()
            }

            fn push(&self, state: &mut Self::State, $item: $ty, _index: usize) {
                <$term as crate::number::Addend>::add_to_total($value, state);
            }

            fn merge(&self, state: &mut Self::State, next: &Self::State) {
                <Self::State as crate::algebra::monoid::Merge<Sum>>::absorb(state, next);
            }

            /// Only a wrapper of the user's own gets here after an overflow.
            fn finish(&self, state: Self::State) -> Self::Output {
                if <Self::State as crate::number::Total>::CAN_OVERFLOW {
                    let overflows = <Self::State as crate::number::Total>::overflows(&state);
                    assert!(!overflows, "an integer sum does not fit its type");
                }
                <Self::State as crate::number::Total>::value(state)
            }

            fn __overflows(&self, state: &Self::State) -> bool {
                <Self::State as crate::number::Total>::overflows(state)
            }
        }
    };
}

mod abs_max;
mod arithmetic;
mod best;
mod bin_count;
mod bitwise;
mod combine;
mod count;
mod covariance;
mod dot;
mod ends;
mod exact_sum;
mod extreme;
mod histogram;
mod log_sum_exp;
mod mean;
mod min_max;
mod moments;
mod non_finite;
mod norms;
mod option;
mod optional;
mod picked;
mod power_sums;
mod top_k;
mod tuple;
mod variance;
mod weighted_mean;

pub use abs_max::AbsMax;
pub use arithmetic::{Product, Sum, WrappingSum};
pub use best::{ArgMax, ArgMin, ByKey};
pub use bin_count::{BinCount, Bins};
pub use bitwise::{All, Any, BitAnd, BitOr, BitXor};
pub use combine::Combine;
pub use count::Count;
pub use covariance::{Correlation, Covariance};
pub use dot::{Dot, SumOfSquares};
pub use ends::{First, Last};
pub(crate) use exact_sum::Binned;
pub use exact_sum::ExactSum;
pub use extreme::{Max, Min};
pub use histogram::Histogram;
pub use log_sum_exp::LogSumExp;
pub use mean::Mean;
pub use min_max::MinMax;
pub use moments::{Moments, Summary};
pub use non_finite::CountNonFinite;
pub use norms::{NormL1, NormL2};
pub use optional::{Flagged, Optional, Required};
pub use picked::{Interpolate, Interpolating, Leading, Picked};
pub use top_k::{BottomK, Ranking, TopK};
pub use variance::{StdDev, Variance};
pub use weighted_mean::WeightedMean;

pub use crate::number::{Ordered, SortKey};
