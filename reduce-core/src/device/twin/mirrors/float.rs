//! The methods of floats, and conversions between numbers.

use std::cmp::Ordering;

use half::{bf16, f16};
use num_traits::{AsPrimitive, Float, FromPrimitive, Signed, ToPrimitive, Zero};
use reduce_derive::{forwarders, mirror};

use super::Intrinsic;
use crate::data::Kind;
use crate::device::ir::Primitive;
use crate::device::twin::Target;
use crate::number::Extremes;
use crate::{Error, Reducible};

/// Declares the mirror of `Float` from three kinds of methods: portable functions, single
/// primitives, and methods that are restated.
macro_rules! floats {
    ([$($unary:ident)+] [$($portable:ident($($argument:ty),*) -> $output:ty;)+]
     [$($name:ident($($parameter:ty),*) -> $result:ty = $primitive:ident;)+] {$($restated:tt)+}) => {
        #[forwarders(of_floats, Float)]
        #[mirror(FloatMethods, numbers, FloatsFirst)]
        #[originals(Self, f32, f64)]
        impl<T: Reducible + Float> T {
            $(fn $unary(self) -> Self {
                portable!()
            })+

            $(fn $portable(self $(, _: $argument)*) -> $output {
                portable!()
            })+

            $(fn $name(self $(, _: $parameter)*) -> $result {
                target!(Target::Primitive(Primitive::$primitive))
            })+

            $($restated)+
        }
    };
}

floats! {
    [exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh]
    [
        sin_cos() -> (Self, Self);
        powi(i32) -> Self;
        powf(Self) -> Self;
        hypot(Self) -> Self;
        atan2(Self) -> Self;
        min(Self) -> Self;
        max(Self) -> Self;
        clamp(Self, Self) -> Self;
        copysign(Self) -> Self;
        is_sign_negative() -> bool;
        is_sign_positive() -> bool;
    ]
    [
        abs() -> Self = Abs;
        sqrt() -> Self = Sqrt;
        floor() -> Self = Floor;
        ceil() -> Self = Ceil;
        round() -> Self = Round;
        trunc() -> Self = Trunc;
        mul_add(Self, Self) -> Self = MulAdd;
        is_nan() -> bool = IsNan;
        is_finite() -> bool = IsFinite;
        is_infinite() -> bool = IsInfinite;
    ]
    {
        fn is_normal(self) -> bool {
            self.is_finite() & (self.abs() >= Self::min_positive_value())
        }

        fn is_subnormal(self) -> bool {
            !self.is_zero() & (self.abs() < Self::min_positive_value())
        }

        fn signum(self) -> Self {
            if self.is_nan() { self } else { Self::one().copysign(self) }
        }

        fn recip(self) -> Self {
            Self::one() / self
        }

        fn fract(self) -> Self {
            self - self.trunc()
        }

        fn to_degrees(self) -> Self {
            self.scaled(const { 1_f32.to_degrees() }, const { 1_f64.to_degrees() })
        }

        fn to_radians(self) -> Self {
            self.scaled(const { 1_f32.to_radians() }, const { 1_f64.to_radians() })
        }
    }
}

/// The floats that have std's methods beside those of `Float`.
pub trait StdFloat: Reducible + Float {}

impl StdFloat for f32 {}
impl StdFloat for f64 {}

#[forwarders(of_std_floats)]
#[mirror(StdFloatMethods)]
#[originals(f32, f64)]
impl<T: StdFloat> T {
    fn round_ties_even(self) -> Self {
        target!(Target::Primitive(Primitive::RoundTiesEven))
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = (self / divisor).trunc();
        match self % divisor < Self::zero() {
            true if divisor > Self::zero() => quotient - Self::one(),
            true => quotient + Self::one(),
            false => quotient,
        }
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let rest = self % divisor;
        if rest < Self::zero() { rest + divisor.abs() } else { rest }
    }
}

#[forwarders(of_hidden)]
#[mirror(HiddenOfFloats)]
impl<T: Extremes> T {
    fn __ieee_minimum(self, other: Self) -> Self {
        target!(Target::Primitive(Primitive::Minimum))
    }

    fn __ieee_maximum(self, other: Self) -> Self {
        target!(Target::Primitive(Primitive::Maximum))
    }

    fn __minimum_number(self, other: Self) -> Self {
        target!(Target::Primitive(Primitive::Min))
    }

    fn __maximum_number(self, other: Self) -> Self {
        target!(Target::Primitive(Primitive::Max))
    }
}

#[mirror(Scaled)]
impl<T: Reducible + Float> T {
    /// Multiplies by a constant, in the type that `Self` computes in.
    fn scaled(self, single: f32, double: f64) -> Self {
        match size_of::<Self>() {
            8 => Intrinsic::cast(Intrinsic::cast::<f64, _>(self) * double),
            _ => Intrinsic::cast(Intrinsic::cast::<f32, _>(self) * single),
        }
    }
}

/// A float, with the integer of its size.
pub trait Words: Reducible {
    type Unsigned: Reducible;
}

macro_rules! words {
    ($($float:ty: $unsigned:ty),+) => {$(
        impl Words for $float {
            type Unsigned = $unsigned;
        }
    )+};
}

words!(f16: u16, bf16: u16, f32: u32, f64: u64);

#[forwarders(of_float_bits)]
#[mirror(Bits)]
#[originals(f32, f64, f16, bf16)]
impl<T: Words> T {
    fn to_bits(self) -> T::Unsigned {
        target!(Target::Primitive(Primitive::Transmute))
    }

    fn from_bits(bits: T::Unsigned) -> Self {
        target!(Target::Primitive(Primitive::Transmute))
    }

    fn total_cmp(&self, other: &Self) -> Ordering {
        portable!()
    }
}

pub trait Half: Reducible {}

impl Half for f16 {}
impl Half for bf16 {}

#[forwarders(of_halves)]
#[mirror(HalfMethods)]
impl<T: Half> T {
    fn from_f32(value: f32) -> Self {
        target!(Target::Convert)
    }

    fn to_f32(self) -> f32 {
        target!(Target::Convert)
    }

    fn __to_f32_in_lanes(self) -> f32 {
        target!(Target::Convert)
    }

    fn to_f64(self) -> f64 {
        target!(Target::Convert)
    }
}

/// Declares the mirrors of `ToPrimitive`. They take `&mut self` so that they rank below the half
/// floats' own methods, as the originals do.
macro_rules! to_primitive {
    ($($name:ident: $ty:ty),+) => {
        #[mirror(ToPrimitiveMethods, numbers)]
        #[originals(Self)]
        impl<T: Reducible + ToPrimitive> T {
            $(fn $name(&mut self) -> Option<$ty> {
                target!(Target::Convert)
            })+
        }
    };
}

to_primitive! {
    to_f32: f32, to_f64: f64, to_usize: usize, to_isize: isize, to_u8: u8, to_u16: u16, to_u32: u32,
    to_u64: u64, to_i8: i8, to_i16: i16, to_i32: i32, to_i64: i64
}

macro_rules! from_primitive {
    ($($name:ident: $ty:ty),+) => {
        #[mirror(FromPrimitiveMethods, numbers)]
        #[originals(Self)]
        impl<T: Reducible + FromPrimitive> T {
            $(fn $name(value: $ty) -> Option<Self> {
                target!(refuse_double_to_half::<$ty, T>().map(|()| Target::Convert)?)
            })+
        }
    };
}

from_primitive! {
    from_f32: f32, from_f64: f64, from_usize: usize, from_u8: u8, from_u32: u32, from_u64: u64,
    from_i32: i32, from_i64: i64
}

/// Refuses the conversion of an `f64` to a half float, which `half` rounds in a way that depends on
/// the chip.
fn refuse_double_to_half<From: Reducible, To: Reducible>() -> Result<(), Error> {
    match (From::TYPE.scalar(), To::TYPE.scalar()) {
        (Some(Kind::Float(8)), Some(to)) if to.is_half() => {
            Err(Error::HostOnly("convert an `f64` to a half float through `f32`".into()))
        }
        _ => Ok(()),
    }
}

#[forwarders(of_zero)]
#[mirror(ZeroMethods, numbers)]
#[originals(Self)]
impl<T: Reducible + Zero + PartialEq> T {
    fn is_zero(&self) -> bool {
        *self == Self::zero()
    }
}

/// This `abs` serves generic code that knows only that `T` is `Signed`. It is implemented on
/// `&mut T` so that it ranks below every other `abs`.
#[mirror(SignedByBound)]
impl<T: Reducible + Signed> &mut T {
    fn abs(self) -> T {
        if Intrinsic::is_less(*self, T::zero()) {
            Intrinsic::neg(*self)
        } else {
            Intrinsic::abs(*self)
        }
    }
}

#[forwarders(of_as)]
#[mirror(AsMethods, numbers)]
#[originals(Self)]
impl<T: Reducible + AsPrimitive<U>, U: Reducible + Copy + 'static> T {
    fn as_(self) -> U {
        target!(refuse_double_to_half::<T, U>().map(|()| Target::Primitive(Primitive::Cast))?)
    }
}
