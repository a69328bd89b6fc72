//! Twins for the methods and operators of `core`, `half`, `num_complex` and `num_traits`.
//!
//! Every twin imports this module. Its traits are bounded like the methods that they stand for,
//! so rustc picks one exactly where it picked the original.

use std::ops::{Add, Div, Mul, Neg, Sub};

use half::{bf16, f16};
use num_complex::Complex;
use num_traits::{Float, Num, One, PrimInt, Zero};
use reduce_derive::mirror;

pub use super::overload::{OfBuiltIns as _, OfComposite as _, OfOverloaded as _, OfScalars as _};
use super::{Builder, Call, Callee, Emit};
use crate::Reducible;
use crate::data::Value;
use crate::ir::Primitive;

// Only the traits' methods are imported, so that no name here hides one of the user's.
pub use self::extensions::{
    Bits as _, ComplexMethods as _, FloatMethods as _, HalfMethods as _, IntegerMethods as _,
    OneMethods as _, OptionMethods as _, OrdMethods as _, ZeroMethods as _,
};

/// Declares twins that stand for a primitive each.
macro_rules! primitives {
    ($(fn $twin:ident($($this:ident)? $(,)? $(_: $ty:ty),*) -> $result:ty = $primitive:ident;)+) => {$(
        fn $twin($($this,)? $(_: $ty),*) -> Call<$result, impl Emit + use<Self>> {
            Call::new(|_: &mut Builder| {
                let parameters = [$(primitives!(@receiver $this),)? $(<$ty>::TYPE),*];
                Ok(Callee::primitive(Primitive::$primitive, &parameters, <$result>::TYPE))
            })
        }
    )+};
    (@receiver $this:ident) => { Self::TYPE };
}

mod extensions {
    use super::*;

    pub trait FloatMethods: Reducible {
        primitives! {
            fn abs_on_device(self) -> Self = Abs;
            fn sqrt_on_device(self) -> Self = Sqrt;
            fn floor_on_device(self) -> Self = Floor;
            fn ceil_on_device(self) -> Self = Ceil;
            fn round_on_device(self) -> Self = Round;
            fn trunc_on_device(self) -> Self = Trunc;
            fn mul_add_on_device(self, _: Self, _: Self) -> Self = MulAdd;
            fn copysign_on_device(self, _: Self) -> Self = Copysign;
            fn min_on_device(self, _: Self) -> Self = Min;
            fn max_on_device(self, _: Self) -> Self = Max;
            fn is_nan_on_device(self) -> bool = IsNan;
            fn is_finite_on_device(self) -> bool = IsFinite;
            fn is_infinite_on_device(self) -> bool = IsInfinite;
            fn is_sign_negative_on_device(self) -> bool = IsSignNegative;
            fn ieee_minimum_on_device(self, _: Self) -> Self = Minimum;
            fn ieee_maximum_on_device(self, _: Self) -> Self = Maximum;
        }
    }

    impl<T: Reducible + Float> FloatMethods for T {}

    pub trait Bits: Reducible {
        type Word: Reducible;

        primitives! {
            fn to_bits_on_device(self) -> Self::Word = Transmute;
            fn from_bits_on_device(_: Self::Word) -> Self = Transmute;
        }
    }

    macro_rules! bits {
        ($($float:ty: $word:ty),+) => {$(impl Bits for $float { type Word = $word; })+};
    }

    bits!(f16: u16, bf16: u16, f32: u32, f64: u64);

    pub trait HalfMethods: Reducible {
        primitives! {
            fn to_f32_on_device(self) -> f32 = Cast;
            fn from_f32_on_device(_: f32) -> Self = Cast;
            fn to_f32_in_lanes_on_device(self) -> f32 = Cast;
        }
    }

    impl HalfMethods for f16 {}
    impl HalfMethods for bf16 {}

    pub trait IntegerMethods: Reducible {
        primitives! {
            fn abs_on_device(self) -> Self = Abs;
            fn wrapping_add_on_device(self, _: Self) -> Self = Add;
            fn wrapping_sub_on_device(self, _: Self) -> Self = Sub;
            fn wrapping_mul_on_device(self, _: Self) -> Self = Mul;
            fn wrapping_neg_on_device(self) -> Self = Neg;
        }
    }

    impl<T: Reducible + PrimInt> IntegerMethods for T {}

    pub trait OrdMethods: Value + Sized {
        primitives! {
            fn min_on_device(self, _: Self) -> Self = Min;
            fn max_on_device(self, _: Self) -> Self = Max;
        }
    }

    impl<T: Value + Ord> OrdMethods for T {}

    pub trait ZeroMethods: Reducible + Zero {
        fn zero_on_device() -> Call<Self, impl Emit + use<Self>> {
            Call::new(|_: &mut Builder| Ok(Callee::constant(Self::zero())))
        }
    }

    impl<T: Reducible + Zero> ZeroMethods for T {}

    pub trait OneMethods: Reducible + One {
        fn one_on_device() -> Call<Self, impl Emit + use<Self>> {
            Call::new(|_: &mut Builder| Ok(Callee::constant(Self::one())))
        }
    }

    impl<T: Reducible + One> OneMethods for T {}

    #[mirror(OptionMethods)]
    impl<T: Reducible> Option<T> {
        fn is_some(&self) -> bool {
            if let Some(_) = self { true } else { false }
        }

        fn is_none(&self) -> bool {
            !self.is_some()
        }

        fn or(self, other: Self) -> Self {
            if self.is_some() { self } else { other }
        }

        fn unwrap_or(self, default: T) -> T {
            if let Some(value) = self { value } else { default }
        }
    }

    #[mirror(ComplexMethods)]
    impl<T: Reducible + Num + Neg<Output = T>> Complex<T> {
        fn new(re: T, im: T) -> Self {
            Complex { re, im }
        }

        fn conj(&self) -> Self {
            Complex { re: self.re, im: -self.im }
        }

        fn norm_sqr(&self) -> T {
            self.re * self.re + self.im * self.im
        }
    }
}

// The formulas below are those of `num_complex`, operation for operation.

#[mirror]
impl<T: Num + Neg<Output = T>> Neg for Complex<T> {
    fn neg(self) -> Self {
        Complex { re: -self.re, im: -self.im }
    }
}

#[mirror]
impl<T: Num> Add for Complex<T> {
    fn add(self, other: Self) -> Self {
        Complex { re: self.re + other.re, im: self.im + other.im }
    }
}

#[mirror]
impl<T: Num> Sub for Complex<T> {
    fn sub(self, other: Self) -> Self {
        Complex { re: self.re - other.re, im: self.im - other.im }
    }
}

#[mirror]
impl<T: Num> Mul for Complex<T> {
    fn mul(self, other: Self) -> Self {
        Complex {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

#[mirror]
impl<T: Num> Mul<T> for Complex<T> {
    fn mul(self, factor: T) -> Self {
        Complex { re: self.re * factor, im: self.im * factor }
    }
}

#[mirror]
impl<T: Num> Div for Complex<T> {
    fn div(self, other: Self) -> Self {
        let norm = other.re * other.re + other.im * other.im;
        Complex {
            re: (self.re * other.re + self.im * other.im) / norm,
            im: (self.im * other.re - self.re * other.im) / norm,
        }
    }
}

#[mirror]
impl<T: Num> AddAssign for Complex<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[mirror]
impl<T: Num> SubAssign for Complex<T> {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[mirror]
impl<T: Num> MulAssign for Complex<T> {
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}
