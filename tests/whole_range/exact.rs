//! Rational arithmetic without rounding, as the reference.

use std::iter::{Product, Sum};
use std::ops::{Add, Div, Mul, Sub};

use num_bigint::BigInt;
use num_traits::{Float, Signed, ToPrimitive, Zero};

/// The number `above / below * 2^power`, where `below` is positive.
#[derive(Clone, Debug)]
pub struct Exact {
    above: BigInt,
    below: BigInt,
    power: i64,
}

impl Exact {
    pub fn of(x: f64) -> Self {
        assert!(x.is_finite());
        let (digits, power, sign) = x.integer_decode();
        Self { above: BigInt::from(digits) * sign, below: 1.into(), power: power.into() }
    }

    pub fn integer(n: i128) -> Self {
        Self { above: n.into(), below: 1.into(), power: 0 }
    }

    pub fn two_to(power: i64) -> Self {
        Self { power, ..Self::integer(1) }
    }

    pub fn abs(&self) -> Self {
        Self { above: self.above.abs(), ..self.clone() }
    }

    pub fn is_zero(&self) -> bool {
        self.above.is_zero()
    }

    pub fn is_below(&self, other: &Self) -> bool {
        (self - other).above.is_negative()
    }

    /// The square root of its absolute value, to 100 bits.
    pub fn root(&self) -> Self {
        let shift = 200 + self.power.rem_euclid(2);
        let above = ((self.above.abs() * &self.below) << shift).sqrt();
        Self { above, below: self.below.clone(), power: (self.power - shift) / 2 }
    }

    /// The greatest integer that is not above it, if it is not negative.
    pub fn floor(&self) -> usize {
        let (up, down) = (self.power.max(0), (-self.power).max(0));
        ((&self.above << up) / (&self.below << down)).to_usize().unwrap()
    }
}

impl Add for &Exact {
    type Output = Exact;

    fn add(self, other: Self) -> Exact {
        let power = self.power.min(other.power);
        let [a, b] = [self, other].map(|x| &x.above << (x.power - power));
        match self.below == other.below {
            true => Exact { above: a + b, below: self.below.clone(), power },
            false => {
                let below = &self.below * &other.below;
                Exact { above: a * &other.below + b * &self.below, below, power }
            }
        }
    }
}

impl Sub for &Exact {
    type Output = Exact;

    fn sub(self, other: Self) -> Exact {
        self + &Exact { above: -&other.above, ..other.clone() }
    }
}

impl Mul for &Exact {
    type Output = Exact;

    #[allow(clippy::suspicious_arithmetic_impl)]
    fn mul(self, other: Self) -> Exact {
        let (above, below) = (&self.above * &other.above, &self.below * &other.below);
        Exact { above, below, power: self.power + other.power }
    }
}

impl Div for &Exact {
    type Output = Exact;

    #[allow(clippy::suspicious_arithmetic_impl)]
    fn div(self, other: Self) -> Exact {
        assert!(!other.is_zero());
        let above = &other.below * other.above.signum();
        self * &Exact { above, below: other.above.abs(), power: -other.power }
    }
}

impl Sum for Exact {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(|a, b| &a + &b).unwrap()
    }
}

impl Product for Exact {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.reduce(|a, b| &a * &b).unwrap()
    }
}
