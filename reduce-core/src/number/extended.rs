//! Floats with an exponent of their own, which neither overflow nor underflow.
//!
//! Moving a power of two is exact, so within a float's normal range they give the float's bits.

use num_complex::Complex;
use reduce_derive::{Reducible, device};

use super::{Measure, Real};
use crate::Reducible;
use crate::algebra::monoid::Merge;
use crate::reducers::{Product, Sum};

/// Returns two to a power from -1022 to 1023. The power -1023 gives 0.
#[device]
pub const fn two_to(power: i64) -> f64 {
    f64::from_bits(((power + 1023) as u64) << 52)
}

/// The number `fraction * 2^exponent`. A fraction that is zero, infinite or NaN is the number itself.
#[derive(Clone, Copy, Reducible)]
pub struct Extended {
    fraction: f64,
    exponent: i64,
}

#[device]
impl Extended {
    /// Splits `x` into an exponent and a fraction from 1 up to 2. Zeros, infinities and NaNs stay
    /// as they are.
    pub fn of(x: f64) -> Self {
        const EXPONENT: u64 = f64::INFINITY.to_bits();

        let is_tiny = x.abs() < f64::MIN_POSITIVE;
        let bits = (x * if is_tiny { const { two_to(52) } } else { 1.0 }).to_bits();
        let fraction = f64::from_bits(bits & !EXPONENT | const { 1_f64.to_bits() });
        Self {
            fraction: if x.is_finite() & (x != 0.0) { fraction } else { x },
            exponent: ((bits & EXPONENT) >> 52) as i64 - if is_tiny { 1023 + 52 } else { 1023 },
        }
    }

    /// Rounds to the nearest `f64`. The fraction must be within 2^±10.
    pub fn rounded(self) -> f64 {
        // Each third is a normal power, and only the last product can round.
        let exponent = self.exponent.clamp(-1400, 1400);
        let third = two_to(exponent / 3);
        self.fraction * third * third * two_to(exponent - exponent / 3 * 2)
    }

    /// Multiplies two numbers. The fraction of the product may reach 4.
    pub fn times(self, other: Self) -> Self {
        Self {
            fraction: self.fraction * other.fraction,
            exponent: self.exponent.wrapping_add(other.exponent),
        }
    }

    pub fn over(self, divisor: Self) -> f64 {
        let (above, below) = (Self::of(self.fraction), Self::of(divisor.fraction));
        let exponent = above.exponent + self.exponent - below.exponent - divisor.exponent;
        Self { fraction: above.fraction / below.fraction, exponent }.rounded()
    }

    /// Adds `x` to a sum of numbers that need no exponent, whose exponent therefore stays 0.
    pub fn add_unscaled(&mut self, x: f64) {
        self.fraction += x;
    }

    /// Returns the value of a sum that `add_unscaled` has built.
    pub fn unscaled(self) -> f64 {
        self.fraction
    }

    /// Returns the fraction that this number has at `exponent`, which must not be below its own
    /// exponent.
    fn aligned(self, exponent: i64) -> f64 {
        self.fraction * two_to((self.exponent - exponent).clamp(-1023, 0))
    }

    /// Returns the exponent, or a very low one for a zero, so that a zero cannot push another
    /// number's digits out.
    fn magnitude(self) -> i64 {
        if self.fraction == 0.0 { -1 << 16 } else { self.exponent }
    }
}

/// A sum takes the exponent of its greatest term.
#[device]
impl Merge<Sum> for Extended {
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

/// A product of floats. Its fraction has room for several more of them before it is split again.
#[derive(Clone, Copy, Reducible)]
pub struct Factors {
    fraction: f64,
    /// Eight times the exponent, plus the number of factors since the last split.
    exponent_and_count: i64,
}

/// The most `f32`s whose product with a fraction is always a normal `f64`.
const MAX_UNSPLIT: i64 = 6;

#[device]
impl Factors {
    fn split(self) -> Extended {
        let Extended { fraction, exponent } = Extended::of(self.fraction);
        Extended { fraction, exponent: exponent.wrapping_add(self.exponent_and_count >> 3) }
    }

    fn of(number: Extended) -> Self {
        Self { fraction: number.fraction, exponent_and_count: number.exponent << 3 }
    }

    /// Multiplies by `factor`. Within a leaf, the compiler knows the count of factors.
    fn multiply(&mut self, factor: Extended) {
        if self.exponent_and_count & 7 == MAX_UNSPLIT {
            *self = Self::of(self.split());
        }
        self.fraction *= factor.fraction;
        self.exponent_and_count = self.exponent_and_count.wrapping_add((factor.exponent << 3) + 1);
    }
}

#[device]
impl Merge<Product> for Factors {
    const ANY_ORDER: bool = false;

    fn neutral() -> Self {
        Self { fraction: 1.0, exponent_and_count: 0 }
    }

    fn absorb(&mut self, next: &Self) {
        *self = Self::of(self.split().times(next.split()));
    }
}

/// A number in the type that products are given in.
#[device]
pub trait Factor: Reducible {
    /// The type of a running product.
    type Running: Merge<Product>;

    fn multiply_into(self, product: &mut Self::Running);

    fn from_running(product: Self::Running) -> Self;
}

#[device]
impl<T: Real> Factor for T {
    type Running = Factors;

    fn multiply_into(self, product: &mut Factors) {
        let x = self.to_double();
        product.multiply(if T::IS_DOUBLE {
            Extended::of(x)
        } else {
            Extended { fraction: x, exponent: 0 }
        });
    }

    fn from_running(product: Factors) -> T {
        T::from_double(product.split().rounded())
    }
}

#[device]
impl<T: Factor, const N: usize> Factor for [T; N] {
    type Running = [T::Running; N];

    fn multiply_into(self, products: &mut Self::Running) {
        for i in 0..N {
            self[i].multiply_into(&mut products[i]);
        }
    }

    fn from_running(products: Self::Running) -> Self {
        products.map(T::from_running)
    }
}

macro_rules! plain_products {
    ($($ty:ty),+) => {$(
        #[device]
        impl Factor for $ty {
            type Running = Self;

            fn multiply_into(self, product: &mut Self) {
                <Self as Merge<Product>>::absorb(product, &self);
            }

            fn from_running(product: Self) -> Self {
                product
            }
        }
    )+};
}

plain_products!(u64, i64, u128, i128, Complex<f32>, Complex<f64>);
