//! The order that `min`, `max` and the related reducers use.

use half::{bf16, f16};
use reduce_derive::device;

use crate::Reducible;

/// A scalar in the order of `min` and `max`: NaN wins either contest, and -0 is below +0.
///
/// It is the bound that generic code needs for the extremes and the selections of integers and floats alike. This trait is sealed.
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no built-in order",
    note = "numbers and `bool` have one: use `min_by_key` or `max_by_key` with such a key"
)]
pub trait Ordered: Reducible + PartialOrd {
    /// An integer that is ordered as `greater` orders `Self`.
    #[doc(hidden)]
    type Rank: Reducible + Ord;

    /// An unsigned integer of at least 32 bits, whose lowest bits can hold a rank.
    #[doc(hidden)]
    type Key: SortKey;

    /// The identity of `greater`.
    #[doc(hidden)]
    const LEAST: Self;

    /// The identity of `lesser`.
    #[doc(hidden)]
    const GREATEST: Self;

    /// Returns the lesser value, as `min` chooses it.
    #[doc(hidden)]
    fn lesser(self, other: Self) -> Self;

    /// Returns the greater value, as `max` chooses it.
    #[doc(hidden)]
    fn greater(self, other: Self) -> Self;

    /// Returns whether `self` has strictly lost to another value, given the `winner` that `lesser`
    /// or `greater` chose between the two. A tie is no loss.
    #[doc(hidden)]
    fn lost_to(self, winner: Self) -> bool;

    /// Returns the value in the opposite place of the order. A NaN stays a NaN.
    #[doc(hidden)]
    fn mirrored(self) -> Self;

    /// Returns the value's place in the order. Every NaN has the highest.
    #[doc(hidden)]
    fn rank(self) -> Self::Rank;

    /// Returns the value whose place in the order is `rank`.
    #[doc(hidden)]
    fn from_rank(rank: Self::Rank) -> Self;

    /// Returns the rank, counted from the least that its type has.
    #[doc(hidden)]
    fn key(self) -> Self::Key;

    /// Returns the value whose key is `key`.
    #[doc(hidden)]
    fn from_key(key: Self::Key) -> Self;
}

/// The type of the keys by which items are selected.
pub trait SortKey: Reducible + num_traits::PrimInt + Default + Into<u128> + 'static {}

impl SortKey for u32 {}
impl SortKey for u64 {}
impl SortKey for u128 {}

macro_rules! totally_ordered {
    ($least:expr, $greatest:expr, |$key:ident| $value:expr; $($ty:ty: $unsigned:ty, $wide:ty);+) => {$(
        #[device]
        #[allow(clippy::unnecessary_cast)]
        impl Ordered for $ty {
            type Rank = Self;
            type Key = $wide;
            const LEAST: Self = $least;
            const GREATEST: Self = $greatest;

            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            fn greater(self, other: Self) -> Self {
                self.max(other)
            }

            fn lost_to(self, winner: Self) -> bool {
                self != winner
            }

            fn mirrored(self) -> Self {
                !self
            }

            fn rank(self) -> Self {
                self
            }

            fn from_rank(rank: Self) -> Self {
                rank
            }

            fn key(self) -> $wide {
                (self ^ Self::LEAST) as $unsigned as $wide
            }

            fn from_key($key: $wide) -> Self {
                $value ^ Self::LEAST
            }
        }
    )+};
}

totally_ordered!(false, true, |key| (key != 0); bool: u8, u32);
totally_ordered!(Self::MIN, Self::MAX, |key| (key as Self);
    u8: u8, u32; u16: u16, u32; u32: u32, u32; u64: u64, u64; u128: u128, u128; usize: usize, u64;
    i8: u8, u32; i16: u16, u32; i32: u32, u32; i64: u64, u64; i128: u128, u128; isize: usize, u64
);

macro_rules! ordered_floats {
    ($($ty:ty: $rank:ty),+) => {$(
        #[device]
        impl Ordered for $ty {
            type Rank = $rank;
            type Key = <$rank as Ordered>::Key;
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            fn lesser(self, other: Self) -> Self {
                self.__ieee_minimum(other)
            }

            fn greater(self, other: Self) -> Self {
                self.__ieee_maximum(other)
            }

            fn lost_to(self, winner: Self) -> bool {
                !self.is_nan() & (self.to_bits() != winner.to_bits())
            }

            fn mirrored(self) -> Self {
                -self
            }

            /// With the magnitude of a negative number inverted, the bits rank as the floats do.
            fn rank(self) -> $rank {
                let bits = self.to_bits().cast_signed();
                if self.is_nan() { <$rank>::MAX } else { Self::from_rank(bits).to_bits().cast_signed() }
            }

            fn from_rank(rank: $rank) -> Self {
                Self::from_bits((rank ^ ((rank >> (<$rank>::BITS - 1)) & <$rank>::MAX)).cast_unsigned())
            }

            fn key(self) -> Self::Key {
                self.rank().key()
            }

            fn from_key(key: Self::Key) -> Self {
                Self::from_rank(<$rank>::from_key(key))
            }
        }
    )+};
}

ordered_floats!(f16: i16, bf16: i16, f32: i32, f64: i64);

/// The CPU's side of the primitives for the extremes of floats, free of branches.
pub trait Extremes: Reducible {
    fn __ieee_minimum(self, other: Self) -> Self;

    fn __ieee_maximum(self, other: Self) -> Self;

    /// Returns the lesser operand as `__ieee_minimum` does, but ignores a NaN.
    fn __minimum_number(self, other: Self) -> Self;

    /// Returns the greater operand as `__ieee_maximum` does, but ignores a NaN.
    fn __maximum_number(self, other: Self) -> Self;
}

macro_rules! native_extremes {
    ($($ty:ty),+) => {$(
        impl Extremes for $ty {
            /// The two selections agree unless the operands tie or one is NaN. Then each gives
            /// one operand, and their bits together are -0 or a NaN.
            #[inline(always)]
            fn __ieee_minimum(self, other: Self) -> Self {
                let a = if self < other { self } else { other };
                let b = if other < self { other } else { self };
                Self::from_bits(a.to_bits() | b.to_bits())
            }

            /// The selection gives `self` if either operand is NaN. The bits of a tie are combined
            /// by OR, which gives -0 for zeros of both signs.
            #[inline(always)]
            fn __minimum_number(self, other: Self) -> Self {
                let lesser = if other < self { other } else { self };
                let tied = if self == other { other.to_bits() } else { 0 };
                if self.is_nan() { other } else { Self::from_bits(lesser.to_bits() | tied) }
            }

            #[inline(always)]
            fn __maximum_number(self, other: Self) -> Self {
                let greater = if other > self { other } else { self };
                let tied = if self == other { other.to_bits() } else { !0 };
                if self.is_nan() { other } else { Self::from_bits(greater.to_bits() & tied) }
            }

            /// In a chain of maxima, the negations of the running result cancel, so only the items
            /// are negated.
            #[inline(always)]
            fn __ieee_maximum(self, other: Self) -> Self {
                -(-self).__ieee_minimum(-other)
            }
        }
    )+};
}

native_extremes!(f32, f64);

macro_rules! half_extremes {
    ($($ty:ty),+) => {$(
        impl Extremes for $ty {
            #[inline(always)]
            fn __ieee_minimum(self, other: Self) -> Self {
                let negate = |x: Self| Self::from_bits(x.to_bits() ^ 0x8000);
                negate(negate(self).__ieee_maximum(negate(other)))
            }

            #[inline(always)]
            fn __ieee_maximum(self, other: Self) -> Self {
                Self::from_rank(self.rank().max(other.rank()))
            }

            /// A NaN has the highest rank, so the lesser rank ignores it.
            #[inline(always)]
            fn __minimum_number(self, other: Self) -> Self {
                Self::from_rank(self.rank().min(other.rank()))
            }

            #[inline(always)]
            fn __maximum_number(self, other: Self) -> Self {
                -(-self).__minimum_number(-other)
            }
        }
    )+};
}

half_extremes!(f16, bf16);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::bits;

    #[test]
    fn extremes_follow_ieee_754() {
        let rising = [f32::NEG_INFINITY, -2.5, -1.0, -0.0, 0.0, 0.5, 3.0, f32::INFINITY];
        let values = || rising.into_iter().chain([f32::NAN, -f32::NAN]);
        for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
            let expected = match a.total_cmp(&b) {
                _ if a.is_nan() || b.is_nan() => [f32::NAN; 2],
                std::cmp::Ordering::Less => [a, b],
                _ => [b, a],
            };
            fn check<T: Ordered>(from: fn(f32) -> T, a: f32, b: f32, expected: [f32; 2]) {
                let found = [from(a).lesser(from(b)), from(a).greater(from(b))];
                assert_eq!(bits(&found), bits(&expected.map(from)), "{a} and {b}");
            }
            check(f16::from_f32, a, b, expected);
            check(bf16::from_f32, a, b, expected);
            check(f32::from, a, b, expected);
            check(f64::from, a, b, expected);
        }
    }
}
