//! The bins of integers. An item's is `(x - low) * BINS / (high - low)`, rounded down, exactly.

use num_traits::Float;
use reduce_derive::{Reducible, device};

use super::bytes::ByteEdges;
use super::{Binnable, Histogram, Place};
use crate::number::{Measure, two_to};

/// An end takes at most so many bits in fixed point, which leaves room for a factor of `BINS`.
const END_BITS: i32 = 104;

/// No item lies this far from zero.
const BEYOND: i128 = 1 << 65;

/// Below this width in fixed point, a product in `f64` cannot carry an item over an edge.
const NARROW: i128 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
pub struct IntegerEdges<const BINS: usize> {
    /// The least and the greatest integer of the range.
    least: i128,
    greatest: i128,
    /// The low end and the width in fixed point, with `point` bits after the point.
    start: i128,
    width: i128,
    point: i32,
    /// Whether the width is below [`NARROW`].
    is_narrow: bool,
    /// The nearest `f64` to the low end.
    low: f64,
    /// The distance of the least integer from the low end.
    offset: f64,
    /// Bins per unit, rounded up, so that an item on an edge never falls short of it.
    scale: f64,
    /// The nearest `f64`s to the least and the greatest integer.
    bounds: [f64; 2],
}

impl<const BINS: usize> IntegerEdges<BINS> {
    pub(super) fn between_integers(low: i128, high: i128) -> Self {
        Self::new([low, high], [low, high], 0)
    }

    pub(super) fn between_floats(low: f64, high: f64) -> Self {
        // Each end as an odd number and a power of two.
        let parts = [low, high].map(|end| {
            let (digits, power, sign) = end.integer_decode();
            let zeros = digits.trailing_zeros() % 64;
            let power = if digits == 0 { 0 } else { i32::from(power) + zeros as i32 };
            (i128::from(digits >> zeros) * i128::from(sign), power)
        });
        let bits = |&(digits, power): &(i128, i32)| {
            Some(digits.unsigned_abs().checked_ilog2()? as i32 + 1 + power)
        };
        let top = parts.iter().filter_map(bits).max().expect("the ends differ");
        let point = (-parts[0].1).max(-parts[1].1).max(0).min(END_BITS - top);
        // An end far below the other's last place only breaks ties, so its last bit stands for all of it.
        let ends = parts.map(|(digits, power)| match power + point {
            _ if digits == 0 => 0,
            shift @ 0.. => digits << shift,
            shift => digits >> (-shift).min(127) | 1,
        });
        Self::new([low.ceil(), high.floor()].map(|end| end as i128), ends, point)
    }

    fn new([least, greatest]: [i128; 2], [start, end]: [i128; 2], point: i32) -> Self {
        let [least, greatest] = [least, greatest].map(|end| end.clamp(-BEYOND, BEYOND));
        let (width, bins) = (end - start, BINS as f64);
        let is_narrow =
            width < NARROW && (0..END_BITS).contains(&point) && start.abs() >> point < BEYOND;
        // Either end of a range of floats may be as great as 2^1024, or as small as 2^-1074.
        let float = |fixed: i128| {
            fixed as f64 * two_to(-i64::from(point / 2)) * two_to(i64::from(point / 2 - point))
        };
        let low = float(start);
        let offset = match point {
            0..END_BITS if start.abs() >> point < BEYOND => float((least << point) - start),
            _ => least as f64 - low,
        };
        let mut scale = bins / float(width);
        if scale.mul_add(float(width), -bins) < 0.0 {
            scale = scale.next_up();
        }
        let bounds = [least as f64, greatest as f64];
        Self { least, greatest, start, width, point, is_narrow, low, offset, scale, bounds }
    }

    pub(super) fn of_bytes(&self) -> ByteEdges {
        ByteEdges::new([self.least, self.greatest], self.scale, |x| self.place_short(x.into()).bin)
    }

    fn edge(&self, number: usize) -> i128 {
        if number == BINS {
            return self.greatest;
        }
        // The least integer of the range whose bin is not below this one, or else the one after it.
        let (mut low, mut high) = (self.least, self.greatest + 1);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if self.stretched(middle).max(0) < self.width * number as i128 {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        low
    }
}

#[device]
impl<const BINS: usize> IntegerEdges<BINS> {
    /// `(x - low) * BINS` in fixed point, rounded down, for an integer of the range.
    fn stretched(&self, x: i128) -> i128 {
        let stretched = x.wrapping_mul(BINS as i128);
        let fixed = match self.point {
            0.. => stretched.wrapping_shl(self.point as u32),
            _ => stretched >> (-self.point).min(127),
        };
        fixed.wrapping_sub(self.start * BINS as i128)
    }

    /// The bin of an integer of the range. `bins` is how far it lies from the low end, nearly.
    fn wide_bin(&self, x: i128, bins: f64) -> u32 {
        let nearest = (bins + const { 1.5 * two_to(52) }).to_bits() as u32;
        let is_short = self.stretched(x) < self.width.wrapping_mul(nearest.into());
        nearest.saturating_sub(is_short.into())
    }

    /// The bin of an integer of a narrow range, where `bins` is so near that it can be rounded down.
    fn narrow_bin(bins: f64) -> u32 {
        // A cast would saturate, which a CPU does one item at a time.
        ((bins + 2048.0).to_bits() >> 41) as u32 & 2047
    }

    fn place_short(&self, x: f64) -> Place {
        let [least, greatest] = self.bounds;
        let bins = (x - self.low) * self.scale;
        let bin = if self.is_narrow {
            Self::narrow_bin(bins)
        } else {
            self.wide_bin((x as i64).into(), bins)
        };
        Place { bin, is_below: x < least, is_above: x > greatest, is_nan: false }
    }

    /// No item lies below `floor`, or 2^64 above it.
    fn place_long(&self, x: i128, floor: i128) -> Place {
        let least = self.least.max(floor);
        let offset = (least - self.least) as f64 + self.offset;
        let bins = ((x - least) as u64 as f64 + offset) * self.scale;
        let bin = if self.is_narrow { Self::narrow_bin(bins) } else { self.wide_bin(x, bins) };
        Place { bin, is_below: x < self.least, is_above: x > self.greatest, is_nan: false }
    }
}

macro_rules! integers {
    ($($ty:ty),+; |$histogram:ident, $x:ident| $place:expr) => {$(
        #[device]
        impl Binnable for $ty {
            type Edge = i128;

            #[__host]
            fn integer(self) -> Option<i128> {
                Some(self as i128)
            }

            #[__host]
            fn edge<const BINS: usize>(histogram: &Histogram<BINS>, number: usize) -> i128 {
                histogram.integers.edge(number)
            }

            fn place<const BINS: usize>(self, histogram: &Histogram<BINS>) -> Place {
                let ($histogram, $x) = (histogram, self);
                $place
            }
        }
    )+};
}

integers!(bool, u8, i8; |own, x| own.bytes.place(x as i32));
integers!(u16, u32, i16, i32; |own, x| own.integers.place_short(x.double()));
integers!(u64, usize, i64, isize; |own, x| own.integers.place_long(x as i128, Self::MIN as i128));
