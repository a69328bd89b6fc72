//! The monoids that `kernels.cu` uses, and its whole source.

use bytemuck::{Pod, Zeroable};
use reducible::half::f16;
use reducible::kernel;
use reducible::num_complex::Complex32;
use reducible::prelude::*;

/// Its hash tells every tree from every other, and its floats show a fused multiply and add.
#[derive(Clone, Copy, Debug, Reducible, Pod, Zeroable)]
#[repr(C)]
pub struct Trace {
    pub wide: f64,
    pub narrow: f32,
    pub hash: u16,
    /// An index into `FACTORS`.
    pub factor: u16,
}

const FACTORS: [f32; 3] = [0.7, -0.9, 1.1];

#[device]
impl Monoid for Trace {
    fn identity() -> Self {
        Trace { wide: 0.0, narrow: 0.0, hash: 1, factor: 0 }
    }

    fn combine(self, next: Self) -> Self {
        let factor = FACTORS[self.factor as usize] * FACTORS[next.factor as usize];
        Trace {
            wide: self.wide * factor as f64 - next.wide,
            narrow: self.narrow * factor + next.narrow,
            hash: self.hash.wrapping_mul(40_503).rotate_left(5).wrapping_add(next.hash),
            factor: next.factor,
        }
    }
}

/// Too large for registers, with a division of 128 bits.
#[derive(Clone, Copy, Debug, Reducible, Pod, Zeroable)]
#[repr(C)]
pub struct Large(pub [u64; 96]);

#[device]
impl Monoid for Large {
    fn identity() -> Self {
        Large([1; 96])
    }

    fn combine(mut self, next: Self) -> Self {
        for i in 0..96 {
            self.0[i] = self.0[i].wrapping_mul(3) ^ next.0[95 - i];
        }
        self.0[0] = (self.0[0] as u128 * next.0[0] as u128 % (self.0[1] as u128 + 1)) as u64;
        self
    }
}

/// The first of those with the highest score.
#[derive(Clone, Copy, Debug, PartialEq, Reducible, Pod, Zeroable)]
#[repr(C)]
pub struct Best {
    pub score: f32,
    pub id: u32,
    pub corners: [f32; 4],
}

#[device]
impl Monoid for Best {
    fn identity() -> Self {
        Best { score: f32::NEG_INFINITY, id: 0, corners: [0.0; 4] }
    }

    fn combine(self, next: Self) -> Self {
        if next.score > self.score { next } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible, Monoid, Pod, Zeroable)]
#[repr(C)]
pub struct Total(#[monoid(sum)] pub Complex32);

#[derive(Clone, Copy, Reducible, Monoid)]
struct Counts(#[monoid(sum)] [u8; 2]);

#[derive(Clone, Copy, Reducible, Monoid)]
struct Nothing {}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Odd {
    #[monoid(sum)]
    new: u16,
    #[monoid(sum)]
    new_: u32,
    #[monoid(max)]
    u32: u32,
    pair: (Counts, Counts),
    #[monoid(first)]
    first: Option<u32>,
    #[monoid(sum)]
    half: f16,
    z: Total,
    none: Nothing,
}

/// Every monoid and every kernel, in one file.
pub fn source() -> String {
    let monoids = [
        kernel::source::<Trace>("trace"),
        kernel::source::<Large>("large"),
        kernel::source::<Best>("best"),
        kernel::source::<Total>("total"),
        kernel::source::<Odd>("odd"),
        kernel::source::<Nothing>("nothing"),
    ];
    let monoids = monoids.map(Result::unwrap).concat();
    let kernels = include_str!("kernels.cu");
    format!("#define N 3\n#define F 2\n#define WARP 64\n#define DEVICE 7\n{monoids}{kernels}")
}
