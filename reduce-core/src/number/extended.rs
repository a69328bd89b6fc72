//! Floats with an exponent of their own, which neither overflow nor underflow.
//!
//! Moving a power of two is exact, so within a float's normal range they give the float's bits.

use num_complex::Complex;
use reduce_derive::{Reducible, device};

use super::Real;
use crate::Reducible;
use crate::monoid::Merge;
use crate::reducers::{Product, Sum};

/// Two to a power from -1022 to 1023. The power below gives 0.
#[device]
pub const fn two_to(power: i64) -> f64 {
    f64::from_bits(((power + 1023) as u64) << 52)
}

/// The number `fraction * 2^exponent`. A fraction that is zero, infinite or NaN is the number itself.
#[derive(Clone, Copy, Reducible)]
pub struct Extended<F> {
    fraction: F,
    exponent: i64,
}

#[device]
impl<F: Real> Extended<F> {
    /// `x`, with a fraction from 1 up to 2.
    pub fn of(x: F) -> Self {
        let (fraction, exponent) = x.split();
        Self { fraction, exponent: exponent.into() }
    }

    /// The nearest float, for a fraction within 2^±10.
    pub fn rounded(self) -> F {
        // Each third is a normal power, and only the last product can round.
        let exponent = self.exponent.clamp(-1400, 1400);
        let third = two_to(exponent / 3);
        F::from_double(
            self.fraction.to_double() * third * third * two_to(exponent - exponent / 3 * 2),
        )
    }
}

#[device]
impl Extended<f64> {
    /// The product, whose fraction may reach 4.
    pub fn times(self, other: Self) -> Self {
        Self { fraction: self.fraction * other.fraction, exponent: self.exponent + other.exponent }
    }

    pub fn over(self, divisor: Self) -> f64 {
        let (above, below) = (Self::of(self.fraction), Self::of(divisor.fraction));
        let exponent = above.exponent + self.exponent - below.exponent - divisor.exponent;
        Self { fraction: above.fraction / below.fraction, exponent }.rounded()
    }

    /// Adds to a sum of numbers that need no exponent, which therefore stays 0.
    pub fn add_unscaled(&mut self, x: f64) {
        self.fraction += x;
    }

    /// The value of such a sum.
    pub fn unscaled(self) -> f64 {
        self.fraction
    }

    /// The fraction that it has beside a number with this exponent, which is not below its own.
    fn aligned(self, exponent: i64) -> f64 {
        self.fraction * two_to((self.exponent - exponent).clamp(-1023, 0))
    }

    /// Its exponent, but a zero has none that could push another number's digits out.
    fn magnitude(self) -> i64 {
        if self.fraction == 0.0 { -1 << 16 } else { self.exponent }
    }
}

/// A sum takes the exponent of its greatest term.
#[device]
impl Merge<Sum> for Extended<f64> {
    const ANY_ORDER: bool = false;

    fn neutral() -> Self {
        Self { fraction: 0.0, exponent: 0 }
    }

    fn absorb(&mut self, next: &Self) {
        let exponent = self.magnitude().max(next.magnitude());
        // An infinity must not be scaled by zero.
        let aligned =
            |x: Self| if x.fraction.is_finite() { x.aligned(exponent) } else { x.fraction };
        *self = Self { fraction: aligned(*self) + aligned(*next), exponent };
    }
}

#[device]
impl<F: Real> Merge<Product> for Extended<F> {
    const ANY_ORDER: bool = false;

    fn neutral() -> Self {
        Self { fraction: F::one(), exponent: 0 }
    }

    fn absorb(&mut self, next: &Self) {
        let (fraction, two) = (self.fraction * next.fraction, F::one() + F::one());
        let carries = fraction.abs() >= two;
        self.fraction = if carries { fraction / two } else { fraction };
        self.exponent = self.exponent.wrapping_add(next.exponent).wrapping_add(carries.into());
    }
}

/// A number in the type that products are given in.
#[device]
pub trait Factor: Reducible {
    /// A product so far.
    type Running: Merge<Product>;

    fn to_running(self) -> Self::Running;

    fn from_running(product: Self::Running) -> Self;
}

#[device]
impl<T: Real> Factor for T {
    type Running = Extended<T>;

    fn to_running(self) -> Extended<T> {
        Extended::of(self)
    }

    fn from_running(product: Extended<T>) -> T {
        product.rounded()
    }
}

#[device]
impl<T: Factor, const N: usize> Factor for [T; N] {
    type Running = [T::Running; N];

    fn to_running(self) -> Self::Running {
        self.map(|factor| factor.to_running())
    }

    fn from_running(products: Self::Running) -> Self {
        products.map(T::from_running)
    }
}

macro_rules! as_they_are {
    ($($ty:ty),+) => {$(
        #[device]
        impl Factor for $ty {
            type Running = Self;

            fn to_running(self) -> Self {
                self
            }

            fn from_running(product: Self) -> Self {
                product
            }
        }
    )+};
}

as_they_are!(u64, i64, u128, i128, Complex<f32>, Complex<f64>);
