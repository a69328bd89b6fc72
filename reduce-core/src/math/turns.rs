//! The angle of a huge argument, by Payne and Hanek's method and with no branch.
//!
//! A float is an integer times a power of two. Of that power over `2 pi`, the bits before the point
//! make only whole turns, so the integer is multiplied by the three words after the point. No `f32`
//! is within 2^-30 of a quadrant's end, and no `f64` within 2^-62, so two words of the product do.

use reduce_derive::device;

use super::constants::{TURN_WINDOWS, TURN_WORDS};
use super::format::Format;

/// The reduction of a huge argument, with words that have the size of the float.
#[device]
pub trait Turns: crate::Reducible {
    /// Splits a finite `x >= 2` into the nearest number of quadrants modulo 4, as a shifted float,
    /// and the remaining fraction of a quadrant, as a sum of three floats. Any other `x` gives some
    /// normal floats or zeros.
    fn quadrants(x: Self) -> (Self, Self, Self, Self);
}

/// Returns the word that starts `shift` bits into `first`.
#[device]
fn funnel(first: u32, second: u32, shift: u32) -> u32 {
    first << shift | second >> 1 >> (31 - shift)
}

#[device]
fn pick(condition: bool, then: u32, otherwise: u32) -> u32 {
    if condition { then } else { otherwise }
}

#[device]
impl Turns for f32 {
    /// An `f32` needs so few words that vector lanes choose among them faster than they read a
    /// table.
    fn quadrants(x: f32) -> (f32, f32, f32, f32) {
        let exponent = x.to_bits() >> 23;
        let (by_two, by_one, shift) = (exponent & 64 != 0, exponent & 32 != 0, exponent & 31);
        let [a, b, c, d, e, f, g] = TURN_WORDS;
        let (a, b, c) = (pick(by_two, c, a), pick(by_two, d, b), pick(by_two, e, c));
        let (d, e) = (pick(by_two, f, d), pick(by_two, g, e));
        let (a, b) = (pick(by_one, b, a), pick(by_one, c, b));
        let (c, d) = (pick(by_one, d, c), pick(by_one, e, d));

        let m = x.to_bits() & 0x7f_ffff | 0x80_0000;
        let lowest = u64::from(m) * u64::from(funnel(c, d, shift));
        let middle = u64::from(m) * u64::from(funnel(b, c, shift)) + (lowest >> 32);
        let hi = m.wrapping_mul(funnel(a, b, shift)).wrapping_add((middle >> 32) as u32);
        // Adding an eighth of a turn makes the top two bits the nearest quadrant.
        let (hi, lo) = (hi.wrapping_add(1 << 29), middle as u32);

        const SECOND: f32 = f32::EPSILON;
        const THIRD: f32 = f32::EPSILON / 65536.0;
        (
            f32::from_bits(f32::SHIFTER.to_bits() | hi >> 30),
            f32::from_bits(1_f32.to_bits() | hi >> 7 & 0x7f_ffff) - 1.5,
            f32::from_bits(SECOND.to_bits() | (hi & 0x7f) << 16 | lo >> 16) - SECOND,
            f32::from_bits(THIRD.to_bits() | lo & 0xffff) - THIRD,
        )
    }
}

#[device]
impl Turns for f64 {
    /// The products are of 32-bit halves, which every instruction set multiplies in vector lanes.
    fn quadrants(x: f64) -> (f64, f64, f64, f64) {
        const HALF: u64 = 0xffff_ffff;
        const FRACTION: u64 = (1 << 52) - 1;
        const SECOND: f64 = f64::EPSILON;
        const THIRD: f64 = f64::EPSILON / 4_194_304.0;

        // The table moves by bytes, so the integer takes the exponent's last three bits.
        let byte = (x.to_bits() >> 55 & 127) as usize;
        let m = (x.to_bits() & FRACTION | 1 << 52) << (x.to_bits() >> 52 & 7);
        let (a, b, c) = (TURN_WINDOWS[byte], TURN_WINDOWS[byte + 8], TURN_WINDOWS[byte + 16]);

        let (m1, m0) = (m >> 32, m & HALF);
        let by_c = m1 * (c >> 32) + ((m0 * (c >> 32)) >> 32) + ((m1 * (c & HALF)) >> 32);
        let (low, cross) = (m0 * (b & HALF), m0 * (b >> 32));
        let first = by_c + (low & HALF);
        let second = (first >> 32) + (low >> 32) + (cross & HALF) + m1 * (b & HALF);
        let hi = m.wrapping_mul(a).wrapping_add((second >> 32) + (cross >> 32) + m1 * (b >> 32));
        // Adding an eighth of a turn makes the top two bits the nearest quadrant.
        let (hi, lo) = (hi.wrapping_add(1 << 61), second << 32 | first & HALF);

        (
            f64::from_bits(f64::SHIFTER.to_bits() | hi >> 62),
            f64::from_bits(1_f64.to_bits() | hi >> 10 & FRACTION) - 1.5,
            f64::from_bits(SECOND.to_bits() | (hi & 0x3ff) << 42 | lo >> 22) - SECOND,
            f64::from_bits(THIRD.to_bits() | lo & 0x3f_ffff) - THIRD,
        )
    }
}
