//! The methods of integers. The operators of a mirror wrap, so they serve for `wrapping_*`.

use num_traits::{PrimInt, Signed, Unsigned};
use reduce_derive::{forwarders, mirror};

use super::Intrinsic;
use crate::Reducible;
use crate::device::ir::Primitive;
use crate::device::twin::Target;

#[mirror(Widths)]
impl<T: Reducible + PrimInt> T {
    fn width() -> u32 {
        8 * size_of::<Self>() as u32
    }

    fn is_below_zero(self) -> bool {
        self < Self::zero()
    }

    fn sign(self) -> Self {
        Intrinsic::cast((self > Self::zero()) as i8 - self.is_below_zero() as i8)
    }

    /// Shifts right logically, filling with zeros, and masks the count.
    fn shifted_down(self, count: u32) -> Self {
        let high_ones = if self.is_below_zero() {
            !Self::zero() << (!count as usize) << 1
        } else {
            Self::zero()
        };
        self >> count as usize ^ high_ones
    }

    fn sum_overflows(self, other: Self) -> bool {
        (self + other < self) != other.is_below_zero()
    }

    fn difference_overflows(self, other: Self) -> bool {
        (self - other > self) != other.is_below_zero()
    }

    /// Returns whether dividing by `divisor` would panic.
    fn cannot_divide(self, divisor: Self) -> bool {
        divisor.is_zero()
            | self.is_below_zero() & (self == Self::min_value()) & (divisor == !Self::zero())
    }
}

#[forwarders(of_integers)]
#[mirror(IntegerMethods, numbers, IntegersFirst)]
#[originals(Self, signed, unsigned)]
impl<T: Reducible + PrimInt> T {
    fn count_ones(self) -> u32 {
        target!(Target::Primitive(Primitive::CountOnes))
    }

    fn leading_zeros(self) -> u32 {
        target!(Target::Primitive(Primitive::LeadingZeros))
    }

    fn reverse_bits(self) -> Self {
        target!(Target::Primitive(Primitive::ReverseBits))
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn trailing_zeros(self) -> u32 {
        self.reverse_bits().leading_zeros()
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, count: u32) -> Self {
        self << count as usize | self.shifted_down(count.wrapping_neg())
    }

    fn rotate_right(self, count: u32) -> Self {
        self.rotate_left(count.wrapping_neg())
    }

    fn swap_bytes(self) -> Self {
        let mut swapped = Self::zero();
        for byte in 0..size_of::<Self>() {
            let low: u8 = Intrinsic::cast(self >> (8 * byte));
            swapped = swapped << 4 << 4 | Intrinsic::cast(low);
        }
        swapped
    }

    fn saturating_add(self, other: Self) -> Self {
        let limit = if other.is_below_zero() { Self::min_value() } else { Self::max_value() };
        if self.sum_overflows(other) { limit } else { self + other }
    }

    fn saturating_sub(self, other: Self) -> Self {
        let limit = if other.is_below_zero() { Self::max_value() } else { Self::min_value() };
        if self.difference_overflows(other) { limit } else { self - other }
    }

    fn pow(self, exponent: u32) -> Self {
        let (mut power, mut square, mut rest) = (Self::one(), self, exponent);
        while rest > 0 {
            if rest & 1 == 1 {
                power = Intrinsic::mul(power, square);
            }
            rest >>= 1;
            // The square after the last one that is needed may overflow.
            if rest > 0 {
                square = Intrinsic::mul(square, square);
            }
        }
        power
    }
}

/// These are the methods that `PrimInt` lacks. Under a `PrimInt` bound, such a name would be a
/// method of the user's, so they have a bound of their own.
#[forwarders(of_std_integers)]
#[mirror(StdIntegerMethods, numbers, StdIntegersFirst)]
#[originals(signed, unsigned)]
impl<T: Pair> T {
    fn ilog2(self) -> u32 {
        assert!(self > Self::zero());
        Self::width() - 1 - self.leading_zeros()
    }

    fn isqrt(self) -> Self {
        assert!(!self.is_below_zero());
        let mut root = Self::zero();
        for bit in (0..Self::width() / 2).rev() {
            let guess = root | Self::one() << bit as usize;
            if guess <= self / guess {
                root = guess;
            }
        }
        root
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = self / divisor;
        if (self % divisor).is_below_zero() { quotient - divisor.sign() } else { quotient }
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let rest = self % divisor;
        if rest.is_below_zero() { rest + Intrinsic::abs(divisor) } else { rest }
    }

    /// Rounds toward zero.
    fn midpoint(self, other: Self) -> Self {
        let floor = ((self ^ other) >> 1) + (self & other);
        if floor.is_below_zero() { floor + ((self ^ other) & Self::one()) } else { floor }
    }

    fn wrapping_add(self, other: Self) -> Self {
        target!(Target::Primitive(Primitive::Add))
    }

    fn wrapping_sub(self, other: Self) -> Self {
        target!(Target::Primitive(Primitive::Sub))
    }

    fn wrapping_mul(self, other: Self) -> Self {
        target!(Target::Primitive(Primitive::Mul))
    }

    fn wrapping_neg(self) -> Self {
        target!(Target::Primitive(Primitive::Neg))
    }

    fn wrapping_shl(self, count: u32) -> Self {
        target!(Target::Primitive(Primitive::Shl))
    }

    fn wrapping_shr(self, count: u32) -> Self {
        target!(Target::Primitive(Primitive::Shr))
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        let (mut power, mut square) = (Self::one(), self);
        for bit in 0..32 - exponent.leading_zeros() {
            if exponent >> bit & 1 == 1 {
                power = power * square;
            }
            square = square * square;
        }
        power
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        (self + other, self.sum_overflows(other))
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        (self - other, self.difference_overflows(other))
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self * other;
        let is_exact = other.is_zero() || !product.cannot_divide(other) && product / other == self;
        (product, !is_exact)
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        let (sum, overflows) = self.overflowing_add(other);
        (!overflows).then_some(sum)
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        let (difference, overflows) = self.overflowing_sub(other);
        (!overflows).then_some(difference)
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        let (product, overflows) = self.overflowing_mul(other);
        (!overflows).then_some(product)
    }

    fn checked_div(self, divisor: Self) -> Option<Self> {
        (!self.cannot_divide(divisor)).then(|| self / divisor)
    }

    fn checked_rem(self, divisor: Self) -> Option<Self> {
        (!self.cannot_divide(divisor)).then(|| self % divisor)
    }

    fn saturating_mul(self, other: Self) -> Self {
        let limit =
            if (self ^ other).is_below_zero() { Self::min_value() } else { Self::max_value() };
        self.checked_mul(other).unwrap_or(limit)
    }
}

// The remaining mirrors apply only to the integers that have their methods. A twin for a method
// that a type lacks could outrank a device method of the user's.

#[forwarders(of_signed, SignedByValue)]
#[mirror(SignedMethods, numbers, SignedFirst)]
#[originals(signed)]
impl<T: Reducible + PrimInt + Signed> T {
    fn abs(self) -> Self {
        if self < Self::zero() { Intrinsic::neg(self) } else { self }
    }

    fn is_negative(self) -> bool {
        self < Self::zero()
    }

    fn is_positive(self) -> bool {
        self > Self::zero()
    }

    fn signum(self) -> Self {
        self.sign()
    }
}

/// The methods of signed integers, by value, for the host copy. Under a bound, `Signed` has them on
/// `&self`, where a plain trait could outrank them.
#[allow(clippy::wrong_self_convention)]
trait SignedByValue: PrimInt + Signed {
    #[inline(always)]
    fn abs(self) -> Self {
        if Signed::is_negative(&self) { -self } else { self }
    }

    #[inline(always)]
    fn is_negative(self) -> bool {
        Signed::is_negative(&self)
    }

    #[inline(always)]
    fn is_positive(self) -> bool {
        Signed::is_positive(&self)
    }

    #[inline(always)]
    fn signum(self) -> Self {
        Signed::signum(&self)
    }
}

impl<T: PrimInt + Signed> SignedByValue for T {}

#[forwarders(of_signed_pairs)]
#[mirror(SignedPairs)]
#[originals(signed)]
impl<T: Pair + Signed> T {
    fn wrapping_abs(self) -> Self {
        Intrinsic::abs(self)
    }

    fn cast_unsigned(self) -> T::Unsigned {
        Intrinsic::cast(self)
    }

    fn unsigned_abs(self) -> T::Unsigned {
        Intrinsic::cast(Intrinsic::abs(self))
    }
}

#[forwarders(of_unsigned)]
#[mirror(UnsignedMethods, numbers)]
#[originals(unsigned)]
impl<T: Pair + Unsigned> T {
    fn cast_signed(self) -> T::Signed {
        Intrinsic::cast(self)
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn next_power_of_two(self) -> Self {
        if self <= Self::one() {
            return Self::one();
        }
        Intrinsic::add(!Self::zero() >> (self - Self::one()).leading_zeros() as usize, Self::one())
    }

    fn div_ceil(self, divisor: Self) -> Self {
        self / divisor + Intrinsic::cast(!(self % divisor).is_zero())
    }

    fn is_multiple_of(self, divisor: Self) -> bool {
        if divisor.is_zero() { self.is_zero() } else { (self % divisor).is_zero() }
    }

    fn next_multiple_of(self, divisor: Self) -> Self {
        Intrinsic::mul(self.div_ceil(divisor), divisor)
    }
}

/// An integer, with the signed and the unsigned integer of its size.
pub trait Pair: Reducible + PrimInt {
    type Unsigned: Reducible;
    type Signed: Reducible;
}

#[forwarders(of_signs)]
#[mirror(Signs)]
#[originals(signed, unsigned)]
impl<T: Pair> T {
    fn abs_diff(self, other: Self) -> T::Unsigned {
        Intrinsic::cast(if self < other { other - self } else { self - other })
    }
}

/// A number of `N` bytes.
pub trait OfSize<const N: usize>: Reducible {}

#[forwarders(of_bytes)]
#[mirror(Bytes)]
#[originals(signed, unsigned, f32, f64)]
impl<T: OfSize<N>, const N: usize> T {
    fn to_le_bytes(self) -> [u8; N] {
        target!(Target::Primitive(Primitive::Transmute))
    }

    fn from_le_bytes(bytes: [u8; N]) -> Self {
        target!(Target::Primitive(Primitive::Transmute))
    }

    fn to_be_bytes(self) -> [u8; N] {
        let mut bytes = self.to_le_bytes();
        bytes.reverse();
        bytes
    }

    fn from_be_bytes(mut bytes: [u8; N]) -> Self {
        bytes.reverse();
        Self::from_le_bytes(bytes)
    }
}

macro_rules! pairs {
    ($($unsigned:ty, $signed:ty;)+) => {$(
        pairs!($unsigned: $unsigned, $signed);
        pairs!($signed: $unsigned, $signed);
    )+};
    ($ty:ty: $unsigned:ty, $signed:ty) => {
        impl Pair for $ty {
            type Unsigned = $unsigned;
            type Signed = $signed;
        }

        impl OfSize<{ size_of::<$ty>() }> for $ty {}
    };
}

pairs! {
    u8, i8;
    u16, i16;
    u32, i32;
    u64, i64;
    u128, i128;
    usize, isize;
}

impl OfSize<4> for f32 {}
impl OfSize<8> for f64 {}
