//! The user types that both benchmarks reduce, written as a user would write them.

use bytemuck::{Pod, Zeroable};
use reducible::prelude::*;

/// A detection box of 24 bytes.
#[derive(Clone, Copy, Reducible, Pod, Zeroable)]
#[repr(C)]
pub struct Detection {
    pub rectangle: [f32; 4],
    pub score: f32,
    pub class: u32,
}

#[derive(Clone, Copy, Reducible, Monoid)]
pub struct Bounds {
    #[monoid(min)]
    pub lo: [f32; 3],
    #[monoid(max)]
    pub hi: [f32; 3],
    #[monoid(sum)]
    pub n: u64,
}

#[device]
impl Bounds {
    pub fn of(point: [f32; 3]) -> Self {
        Bounds { lo: point, hi: point, n: 1 }
    }
}

#[derive(Clone, Copy, Reducible, Monoid)]
pub struct Stats {
    #[monoid(min)]
    pub lo: f32,
    #[monoid(max)]
    pub hi: f32,
    #[monoid(sum)]
    pub sum: f32,
    #[monoid(sum)]
    pub squares: f32,
}

#[device]
impl Stats {
    pub fn of(x: f32) -> Self {
        Stats { lo: x, hi: x, sum: x, squares: x * x }
    }
}

/// The map `x -> a * x + b`. Order matters.
#[derive(Clone, Copy, Reducible, Pod, Zeroable)]
#[repr(C)]
pub struct Affine {
    pub a: f32,
    pub b: f32,
}

#[device]
impl Monoid for Affine {
    fn identity() -> Self {
        Affine { a: 1.0, b: 0.0 }
    }

    fn combine(self, next: Self) -> Self {
        Affine { a: self.a * next.a, b: self.b * next.a + next.b }
    }
}

/// A 2 by 2 matrix modulo 2^32. Order matters.
#[derive(Clone, Copy, Reducible, Pod, Zeroable)]
#[repr(C)]
pub struct Matrix([u32; 4]);

#[device]
fn dot(a: u32, b: u32, c: u32, d: u32) -> u32 {
    a.wrapping_mul(b).wrapping_add(c.wrapping_mul(d))
}

#[device]
impl Monoid for Matrix {
    fn identity() -> Self {
        Matrix([1, 0, 0, 1])
    }

    fn combine(self, next: Self) -> Self {
        let (Matrix([a, b, c, d]), Matrix([e, f, g, h])) = (self, next);
        Matrix([dot(a, e, b, g), dot(a, f, b, h), dot(c, e, d, g), dot(c, f, d, h)])
    }
}

/// The greatest fall from an earlier price to a later one. Order matters.
#[derive(Clone, Copy, Reducible)]
pub struct Drawdown {
    high: f32,
    low: f32,
    fall: f32,
}

#[device]
impl Drawdown {
    pub fn of(price: f32) -> Self {
        Drawdown { high: price, low: price, fall: 0.0 }
    }
}

#[device]
impl Monoid for Drawdown {
    fn identity() -> Self {
        Drawdown { high: f32::NEG_INFINITY, low: f32::INFINITY, fall: 0.0 }
    }

    fn combine(self, next: Self) -> Self {
        let fall = self.fall.max(next.fall).max(self.high - next.low);
        Drawdown { high: self.high.max(next.high), low: self.low.min(next.low), fall }
    }
}

/// Seeded words that are finite and varied when read as `f16`, `f32` or `f64`: each is an `f32`
/// between -1 and 1, with the bit cleared that could make its low half an infinity.
pub fn noise(bytes: usize) -> Vec<u64> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = move || u64::from((2.0 * rng.f32() - 1.0).to_bits() & !0x4000);
    (0..bytes / size_of::<u64>()).map(|_| word() << 32 | word()).collect()
}

/// As many whole items as the first `bytes` of `noise` hold.
pub fn items<T: Pod>(noise: &[u64], bytes: usize) -> &[T] {
    bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(noise)[..bytes - bytes % size_of::<T>()])
}
