//! Points on a line, between which distances are measured.

use reduce_derive::{Reducible, device};

use crate::Reducible;
use crate::math::target::on_gpu;

/// A point on a line: an `f64`, with or without a unit of its own, or an integer that is too long
/// for an `f64`.
#[device]
pub trait Position: Reducible {
    const ZERO: Self;

    /// Whether the position's unit can be other than 1.
    const HAS_UNIT: bool = false;

    /// Returns the distance from `origin` in the origin's unit, rounded once.
    fn since(self, origin: Self) -> f64;

    /// Returns the position nearest to the point that lies `step` units further on.
    fn after(self, step: f64) -> Self;

    /// Returns the distance from zero, in this position's own unit.
    fn in_units(self) -> f64 {
        self.since(Self::ZERO)
    }

    /// Returns the length of this position's unit, which is a power of four.
    fn unit(self) -> f64 {
        1.0
    }

    /// Changes to a unit that suits `other` too, and returns the factor that converts distances
    /// from the old unit.
    fn make_room(&mut self, _other: Self) -> f64 {
        1.0
    }
}

/// A plain `f64` is the position of any narrower number, whose fourth power fits an `f64`.
#[device]
impl Position for f64 {
    const ZERO: Self = 0.0;

    fn since(self, origin: Self) -> f64 {
        self - origin
    }

    fn after(self, step: f64) -> Self {
        self + step
    }
}

/// An `f64` with one of eight units, in which the greatest number so far is within 2^±128.
///
/// Any other number is either equal to that one or at least its last place away. So the greatest
/// deviation is above 2^-182, and the sums of fourth powers have room at both ends.
#[derive(Clone, Copy, Reducible)]
pub struct ScaledPosition {
    value: f64,
    /// The inverse of the unit.
    scale: f64,
}

const ONE: u64 = 1_f64.to_bits();

/// The scale of the least numbers, 2^896. Each band above has 2^-256 of the one before.
const FINEST: u64 = (1023 + 896) << 52;

/// The top three bits of the exponent.
const BAND: u64 = 7 << 60;

#[device]
impl ScaledPosition {
    pub fn of(value: f64) -> Self {
        Self { value, scale: f64::from_bits(FINEST ^ value.to_bits() & BAND) }
    }
}

#[device]
impl Position for ScaledPosition {
    const ZERO: Self = Self { value: 0.0, scale: f64::from_bits(FINEST) };
    const HAS_UNIT: bool = true;

    fn since(self, origin: Self) -> f64 {
        self.value * origin.scale - origin.in_units()
    }

    fn after(self, step: f64) -> Self {
        // Rounding may have carried the mean of the greatest floats past them.
        let value = ((self.in_units() + step) * self.unit()).clamp(f64::MIN, f64::MAX);
        Self { value, ..self }
    }

    fn in_units(self) -> f64 {
        self.value * self.scale
    }

    fn unit(self) -> f64 {
        f64::from_bits(2 * ONE - self.scale.to_bits())
    }

    fn make_room(&mut self, other: Self) -> f64 {
        if on_gpu() {
            // A GPU compares the high words of powers of two faster than it compares `f64`s.
            let high = |scale: f64| (scale.to_bits() >> 32) as i32;
            let (before, other) = (high(self.scale), high(other.scale));
            let double = |high: i32| f64::from_bits((high as u64) << 32);
            self.scale = double(before.min(other));
            double((before.min(other) - before + const { (ONE >> 32) as i32 }).max(0))
        } else {
            let before = self.scale;
            self.scale = if other.scale < before { other.scale } else { before };
            // A ratio that is too small for the exponent field borrows from the sign bit, and so
            // reads as negative.
            let ratio = self.scale.to_bits().wrapping_sub(before.to_bits()).wrapping_add(ONE);
            if f64::from_bits(ratio) > 0.0 { f64::from_bits(ratio) } else { 0.0 }
        }
    }
}

macro_rules! positions {
    ($($ty:ty),+) => {$(
        #[device]
        impl Position for $ty {
            const ZERO: Self = 0;

            fn since(self, origin: Self) -> f64 {
                let distance = self.abs_diff(origin) as f64;
                if self < origin { -distance } else { distance }
            }

            fn after(self, step: f64) -> Self {
                let exact = self as i128 + step.round() as i128;
                exact.clamp(Self::MIN as i128, Self::MAX as i128) as Self
            }
        }
    )+};
}

positions!(u64, usize, i64, isize);
