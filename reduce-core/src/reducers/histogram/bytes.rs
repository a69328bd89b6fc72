//! The bins of bytes. They are so few that a line in a fixed point of 32 bits passes through the exact bin of each.

use reduce_derive::{Reducible, device};

use super::Place;

/// The bits after the point. The slopes that suit `n` items span at least `1 / n^2`, and bins take the other bits.
const POINT: u32 = 21;

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
pub struct ByteEdges {
    /// The least and the greatest integer of the range, or the nearest that lie just past the bytes.
    least: i32,
    greatest: i32,
    slope: u32,
    offset: u32,
}

impl ByteEdges {
    /// Fits the line to a range of integers. `bin_of` gives the exact bin of each, and `scale` is about the bins per unit.
    pub(super) fn new(ends: [i128; 2], scale: f64, bin_of: impl Fn(i32) -> u32) -> Self {
        const COUNT: usize = (u8::MAX as i32 - i8::MIN as i32 + 1) as usize;
        let [least, greatest] =
            ends.map(|end| end.clamp(i128::from(i8::MIN) - 1, i128::from(u8::MAX) + 1) as i32);
        let items = least.max(i8::MIN.into())..=greatest.min(u8::MAX.into());
        let (first, mut bins) = (*items.start(), [0; COUNT]);
        let count =
            bins.iter_mut().zip(items).map(|(bin, x)| *bin = i64::from(bin_of(x)) << POINT).count();

        // Each item needs some offset at least, and allows one that is less than a bin more. If those of two items lie too far
        // apart, their order says whether the line is too steep.
        let mut slope = (scale * f64::from(1 << POINT)).min(1e15).round() as i64;
        let (mut low, mut high) = (slope - (1 << POINT), slope + (1 << POINT));
        loop {
            let needs = || (0..).zip(&bins[..count]).map(|(step, bin)| (bin - step * slope, step));
            let [most, fewest] = [needs().max(), needs().min()].map(Option::unwrap_or_default);
            if most.0 - fewest.0 < 1 << POINT || low >= high {
                let offset = (most.0 - i64::from(first) * slope) as u32;
                return Self { least, greatest, slope: slope as u32, offset };
            }
            (low, high) = if most.1 > fewest.1 { (slope + 1, high) } else { (low, slope - 1) };
            slope = low.midpoint(high);
        }
    }
}

#[device]
impl ByteEdges {
    pub(super) fn place(&self, x: i32) -> Place {
        let bin = (x as u32).wrapping_mul(self.slope).wrapping_add(self.offset) >> POINT;
        Place { bin, is_below: x < self.least, is_above: x > self.greatest, is_nan: false }
    }
}
