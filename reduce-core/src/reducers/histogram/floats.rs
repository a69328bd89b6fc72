//! The bins of floats. Edge `j` is `j * step + low` in `f64`, rounded to the items' type.
//!
//! A guess finds the edge that is nearest to an item, and one comparison with it settles the bin.

use half::{bf16, f16};
use reduce_derive::{Reducible, device};

use super::{Binnable, Histogram, Place};
use crate::math::target::on_gpu;
use crate::number::{Measure, Real, Widen, two_to};

/// A sum with one of these is rounded to an integer, which then stands in its low bits.
const SHIFTER: f64 = 1.5 * two_to(52);
const SINGLE_SHIFTER: f32 = 1.5 * two_to(23) as f32;

/// A type of floats that is narrower than `f64`.
#[derive(Clone, Copy, Reducible)]
struct Format {
    /// The type's place in `FloatEdges::ends`.
    number: usize,
    digits: u32,
    /// The step between its subnormal numbers.
    least: f64,
    greatest: f64,
}

macro_rules! format_of {
    ($number:literal, $ty:ty) => {
        Format {
            number: $number,
            digits: <$ty>::MANTISSA_DIGITS,
            least: two_to(<$ty>::MIN_EXP as i64 - <$ty>::MANTISSA_DIGITS as i64),
            greatest: (1.0 - two_to(-(<$ty>::MANTISSA_DIGITS as i64)))
                * two_to(<$ty>::MAX_EXP as i64),
        }
    };
}

const SINGLE: Format = format_of!(0, f32);
const HALF: Format = format_of!(1, f16);
const BRAIN: Format = format_of!(2, bf16);

impl Format {
    /// The nearest number of this type, with one rounding.
    fn round(self, x: f64) -> f32 {
        let binade = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
        let step = (binade * two_to(1 - i64::from(self.digits))).max(self.least);
        let rounded = (x / step).round_ties_even() * step;
        (if rounded.abs() > self.greatest { rounded * f64::INFINITY } else { rounded }) as f32
    }
}

#[device]
impl Format {
    /// The greatest `f64` that rounds to `x`, which is of this type.
    fn reach(self, x: f64) -> f64 {
        let half_step = 1 << (52 - self.digits);
        let bits = x.to_bits();
        let of_normal =
            f64::from_bits(if x < 0.0 { bits - half_step } else { bits.wrapping_add(half_step) });
        let of_subnormal = x + 0.5 * self.least;
        let middle = if of_normal > of_subnormal { of_normal } else { of_subnormal };
        // A tie goes to the even neighbour. The last place of `x` is twice the way to the middle.
        let shifter = (middle - x) * const { 3.0 * two_to(53) };
        let is_even = x + shifter - shifter == x;
        if is_even { middle } else { next(middle, false) }
    }
}

/// The neighbour of an `x` that is not -0.
#[device]
fn next(x: f64, is_up: bool) -> f64 {
    let away = (x >= 0.0) == is_up;
    f64::from_bits(if away { x.to_bits().wrapping_add(1) } else { x.to_bits().wrapping_sub(1) })
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
pub struct FloatEdges<const BINS: usize> {
    low: f64,
    high: f64,
    step: f64,
    /// The inverse of the step.
    scale: f64,
    /// The ends in each narrower type. An infinity always lies outside them.
    ends: [[f32; 2]; 3],
    /// Whether a bin is so many `f32`s wide that plain arithmetic in that type finds the nearest edge.
    is_wide: bool,
    /// Whether a bin is wide enough for plain arithmetic in `f64` to find the nearest edge.
    is_wide_for_doubles: bool,
}

impl<const BINS: usize> FloatEdges<BINS> {
    pub(super) fn between(low: f64, high: f64) -> Self {
        let ends = [SINGLE, HALF, BRAIN].map(|format| {
            let greatest = format.greatest as f32;
            [format.round(low).max(-greatest), format.round(high).min(greatest)]
        });
        let (step, size) = ((high - low) / BINS as f64, low.abs().max(high.abs()));
        let is_wide = size < two_to(100) && step > (size * two_to(-19)).max(two_to(-100));
        let is_wide_for_doubles = step > size * two_to(-48);
        Self { low, high, step, scale: 1.0 / step, ends, is_wide, is_wide_for_doubles }
    }

    fn edge(&self, number: usize, format: Option<Format>) -> f64 {
        let double = if number == BINS { self.high } else { self.at(number as f64) };
        format.map_or(double, |format| format.round(double).into())
    }
}

#[device]
impl<const BINS: usize> FloatEdges<BINS> {
    const LAST: f64 = (BINS - 1) as f64;

    fn at(&self, number: f64) -> f64 {
        number * self.step + self.low
    }

    /// The last bin whose lower edge, as an `f64`, is at most `x`.
    fn bin(&self, x: f64) -> u32 {
        // Where bins are narrower than the step between floats, many edges round to `x`.
        let guess = (x - self.low + 0.5 * (next(x + 0.0, true) - x)) * self.scale;
        let guess = if guess < Self::LAST { guess } else { Self::LAST };
        let shifted = SHIFTER + if guess > 0.0 { guess } else { 0.0 };
        (shifted.to_bits() as u32).saturating_sub((x < self.at(shifted - SHIFTER)).into())
    }

    /// The bin of an `x` in the range, if the bins are wide. For `high` it may give `BINS`.
    fn wide_bin(&self, x: f64) -> u32 {
        let shifted = (x - self.low) * self.scale + SHIFTER;
        (shifted.to_bits() as u32).wrapping_sub((x < self.at(shifted - SHIFTER)).into())
    }

    /// The bin of an `x` in the range, if the bins are wide and their edges are `f32`s.
    fn wide_single_bin(&self, x: f32) -> u32 {
        let nearest =
            ((x - self.low as f32) * self.scale as f32 + SINGLE_SHIFTER).to_bits() & 0xf_ffff;
        // A GPU converts slowly.
        let number = if on_gpu() {
            f64::from_bits(const { SHIFTER.to_bits() } | u64::from(nearest)) - SHIFTER
        } else {
            f64::from(nearest as i32)
        };
        nearest.wrapping_sub((x < self.at(number) as f32).into())
    }

    fn place_double(&self, x: f64) -> Place {
        let bin = if self.is_wide_for_doubles { self.wide_bin(x) } else { self.bin(x) };
        Place { bin, is_below: x < self.low, is_above: x > self.high, is_nan: x.is_nan() }
    }

    fn place_narrow(&self, x: f32, format: Format) -> Place {
        let is_wide_single = format.number == SINGLE.number && self.is_wide;
        let bin =
            if is_wide_single { self.wide_single_bin(x) } else { self.bin(format.reach(x.into())) };
        let [low, high] = self.ends[format.number];
        Place { bin, is_below: x < low, is_above: x > high, is_nan: x.is_nan() }
    }
}

#[device]
impl<T: Real> Binnable for T {
    type Edge = T;

    #[__host]
    fn integer(self) -> Option<i128> {
        None
    }

    #[__host]
    fn edge<const BINS: usize>(histogram: &Histogram<BINS>, number: usize) -> T {
        T::from_double(histogram.floats.edge(number, (!T::IS_DOUBLE).then_some(SINGLE)))
    }

    fn place<const BINS: usize>(self, histogram: &Histogram<BINS>) -> Place {
        if T::IS_DOUBLE {
            histogram.floats.place_double(self.to_double())
        } else {
            histogram.floats.place_narrow(self.to_double() as f32, SINGLE)
        }
    }
}

macro_rules! halves {
    ($($ty:ty: $format:ident),+) => {$(
        #[device]
        impl Binnable for $ty {
            type Edge = Self;

            #[__host]
            fn integer(self) -> Option<i128> {
                None
            }

            #[__host]
            fn edge<const BINS: usize>(histogram: &Histogram<BINS>, number: usize) -> Self {
                Self::from_f32(histogram.floats.edge(number, Some($format)) as f32)
            }

            fn place<const BINS: usize>(self, histogram: &Histogram<BINS>) -> Place {
                histogram.floats.place_narrow(self.to_wide(), $format)
            }
        }
    )+};
}

halves!(f16: HALF, bf16: BRAIN);
