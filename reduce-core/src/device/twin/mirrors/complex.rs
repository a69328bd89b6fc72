//! Mirrors of `Complex`. The formulas are those of `num_complex`, operation for operation.

use std::ops::Neg;

use num_complex::{Complex, Complex32, Complex64};
use num_traits::{Float, Num};
use reduce_derive::{forwarders, mirror};

use super::Intrinsic;
use crate::data::{Kind, Type};
use crate::device::twin::Overloads;
use crate::{Reducible, overloads_of};

/// Returns the operators of `Complex<T>`, given the type of `T`.
pub const fn complex_overloads(part: Type) -> Overloads {
    match part.scalar() {
        Some(Kind::Float(4)) => const { overloads_of!(Complex32) },
        Some(Kind::Float(8)) => const { overloads_of!(Complex64) },
        _ => Overloads::NONE,
    }
}

#[forwarders(of_complex)]
#[mirror(ComplexMethods)]
#[originals(Self)]
impl<T: Reducible> Complex<T> {
    fn new(re: T, im: T) -> Self {
        Complex { re, im }
    }

    fn conj(&self) -> Self
    where
        T: Num + Neg<Output = T>,
    {
        Complex { re: self.re, im: Intrinsic::neg(self.im) }
    }

    fn norm_sqr(&self) -> T
    where
        T: Num,
    {
        Intrinsic::add(Intrinsic::mul(self.re, self.re), Intrinsic::mul(self.im, self.im))
    }

    fn scale(&self, factor: T) -> Self
    where
        T: Num,
    {
        Complex { re: Intrinsic::mul(self.re, factor), im: Intrinsic::mul(self.im, factor) }
    }

    fn unscale(&self, divisor: T) -> Self
    where
        T: Num,
    {
        *self / divisor
    }
}

#[forwarders(of_complex_floats)]
#[mirror(ComplexOfFloats)]
impl<T: Reducible + Float> Complex<T> {
    fn inv(&self) -> Self {
        self.conj() / self.norm_sqr()
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn norm(self) -> T {
        portable!()
    }

    fn arg(self) -> T {
        portable!()
    }

    fn cis(phase: T) -> Self {
        portable!()
    }

    fn from_polar(radius: T, phase: T) -> Self {
        portable!()
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }
}

#[mirror]
impl<T: Reducible + Num> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Complex { re, im: T::zero() }
    }
}

#[mirror]
impl<T: Reducible + Num + Neg<Output = T>> Neg for Complex<T> {
    fn neg(self) -> Self {
        Complex { re: -self.re, im: -self.im }
    }
}

/// Declares an operator and its compound form, from the parts of the result.
macro_rules! operators {
    ($($name:ident $assigning:ident $symbol:tt $right:ty: |$a:ident, $b:ident| $parts:expr;)+) => {$(
        #[mirror]
        impl<T: Reducible + Num> $name<$right> for Complex<T> {
            fn operate(self, $b: $right) -> Self {
                let $a = self;
                let (re, im) = $parts;
                Complex { re, im }
            }
        }

        #[mirror]
        impl<T: Reducible + Num> $assigning<$right> for Complex<T> {
            fn operate(&mut self, other: $right) {
                *self = *self $symbol other;
            }
        }
    )+};
}

operators! {
    Add AddAssign + Complex<T>: |a, b| (a.re + b.re, a.im + b.im);
    Sub SubAssign - Complex<T>: |a, b| (a.re - b.re, a.im - b.im);
    Mul MulAssign * Complex<T>: |a, b| (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    Div DivAssign / Complex<T>: |a, b| (
        (a.re * b.re + a.im * b.im) / b.norm_sqr(),
        (a.im * b.re - a.re * b.im) / b.norm_sqr(),
    );
    Add AddAssign + T: |a, b| (a.re + b, a.im);
    Sub SubAssign - T: |a, b| (a.re - b, a.im);
    Mul MulAssign * T: |a, b| (a.re * b, a.im * b);
    Div DivAssign / T: |a, b| (a.re / b, a.im / b);
}

/// Declares an operator with a float on its left.
macro_rules! after_floats {
    ($($name:ident: |$a:ident, $b:ident| $parts:expr;)+) => {
        $(after_floats!(f32, $name, $a, $b, $parts);)+
        $(after_floats!(f64, $name, $a, $b, $parts);)+
    };
    ($float:ty, $name:ident, $a:ident, $b:ident, $parts:expr) => {
        #[mirror]
        impl $name<Complex<$float>> for $float {
            fn operate(self, $b: Complex<$float>) -> Complex<$float> {
                let $a = self;
                let (re, im) = $parts;
                Complex { re, im }
            }
        }
    };
}

after_floats! {
    Add: |a, b| (a + b.re, b.im);
    Sub: |a, b| (a - b.re, 0.0 - b.im);
    Mul: |a, b| (a * b.re, a * b.im);
    Div: |a, b| (a * b.re / b.norm_sqr(), 0.0 - a * b.im / b.norm_sqr());
}
