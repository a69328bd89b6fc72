//! Whole functions in the device subset, against Rust's own results.

use std::ops::{Add, AddAssign, Mul, Neg};

use num_traits::Float;
use reducible::prelude::*;

use self::elsewhere::scramble as renamed;
use crate::harness::{inputs, same_function};

mod elsewhere {
    const MODULUS: u64 = (1 << 61) - 1;

    #[reducible::device]
    pub fn scramble(z: u64) -> u64 {
        ((z as u128 * 0x1234_5678_9abc_def1 + 5) % MODULUS as u128) as u64
    }
}

/// Each literal has the type that rustc infers for it, and not that of its C++ spelling.
#[device]
fn literals(x: f32, h: u64) -> (bool, u64, u64, f32, u32, i8) {
    let mut sum = 0;
    sum += 5_000_000_000_u64;
    let x = {
        let x = x * 2.0;
        x * 0.5
    };
    #[allow(clippy::unnecessary_cast)]
    let big = 3_000_000_000 as u64;
    (x > 0.1, h | (1 << (h % 64)), sum + big, (1.0 - x).abs() + f32::MIN, !5, -128)
}

#[derive(Clone, Copy, Reducible)]
struct Vector<T> {
    x: T,
    y: T,
}

#[device]
impl<T: Float> Vector<T> {
    const AXES: usize = 2;

    fn length(&self) -> T {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    /// It has the name of a float method, and must not be taken for one.
    fn abs(self) -> Self {
        Self { x: T::one(), ..self }
    }

    fn y_mut(&mut self) -> &mut T {
        &mut self.y
    }
}

#[device]
impl<T: Float> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self::Output { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
impl AddAssign<f32> for Vector<f32> {
    fn add_assign(&mut self, shift: f32) {
        self.x += shift;
    }
}

#[device]
impl Neg for Vector<f32> {
    type Output = Self;

    fn neg(self) -> Self {
        Vector { x: -self.y, y: -self.x }
    }
}

#[device]
impl Mul<Vector<f32>> for f32 {
    type Output = Vector<f32>;

    fn mul(self, v: Vector<f32>) -> Vector<f32> {
        Vector { x: self * v.x, y: self * v.y }
    }
}

#[device]
fn methods(x: f32, h: u64) -> (Vector<f32>, f32, usize, u64) {
    let mut v = Vector { x, y: 0.3 } + x * Vector { x: 2.0, y: x }.abs();
    v += 0.7;
    *v.y_mut() *= 3.0;
    (-v, v.length(), Vector::<f32>::AXES, renamed(h) ^ elsewhere::scramble(!h))
}

#[device]
fn bump(counter: &mut u64) -> u64 {
    *counter += 1;
    *counter
}

/// Operands are read left to right, and a copy is no alias.
#[device]
fn evaluation_order(h: u64) -> ([u64; 6], [u64; 3]) {
    let mut n = h % 100;
    let sum = n + bump(&mut n) * 10 + n * 100;
    let pair = (n, bump(&mut n));
    let outer = &&n;
    let inner: &u64 = outer;
    let mut copy = *inner;
    copy += bump(&mut { n });
    let mut slots = [0; 3];
    slots[bump(&mut n) as usize % 3] = n;
    slots[bump(&mut n) as usize % 3] += n;
    let skipped = n > 1000 && bump(&mut n) > 0 || bump(&mut n) == 0;
    ([sum, pair.0, pair.1, copy, n, skipped as u64], slots)
}

/// Between primitives, `+=` evaluates its right side first. In generic code it is a call, which
/// does not.
#[device]
fn compound_order<T: Copy + AddAssign>(x: T) -> [T; 2] {
    let (mut slots, mut at) = ([x; 2], 0);
    slots[at] += {
        at += 1;
        x
    };
    [slots[0], slots[at]]
}

#[device]
#[allow(overflowing_literals)]
fn 全部() -> i32 {
    0xffff_ffff
}

#[device]
#[allow(clippy::mut_range_bound)]
fn loops(h: u64) -> [u64; 5] {
    let (mut turns, mut bound) = (0, 4);
    for _ in 0..bound {
        bound -= 1;
        turns += 1;
    }
    let mut top = 0;
    for byte in h as u8..=u8::MAX {
        if byte % 3 == 0 {
            continue;
        }
        top += byte as u64;
    }
    let mut found = 0;
    'rows: for row in 0..8 {
        let mut column = 0;
        loop {
            column += 1;
            if column > row {
                continue 'rows;
            }
            if h >> (row * 8 + column) & 7 == 5 {
                break 'rows;
            }
            found += 1;
        }
    }
    let (mut rest, mut digits) = (h, 0);
    while rest > 0 {
        if rest % 10 == 7 {
            return [digits; 5];
        }
        rest /= 10;
        digits += 1;
    }
    [turns, bound, top, found, digits]
}

#[derive(Clone, Copy, Reducible)]
struct Tagged(i8, Option<f32>);

#[device]
fn patterns(x: f32, h: u64) -> (f32, Option<(u64, f32)>, f32) {
    let tagged = Tagged((h % 4) as i8 - 1, if x > 0.0 { Some(x) } else { None });
    let chosen = match tagged {
        Tagged(-1, Some(value)) if value > 2.0 => value,
        Tagged(-1, _) => -1.0,
        Tagged(0, None) => 10.0,
        Tagged(tag, value) => value.unwrap_or(0.5) + tag as f32,
    };
    let mut best = if h & 8 == 8 { Some((h, x)) } else { None };
    if let Some((count, value)) = &mut best
        && *value < 1.0
    {
        *count /= 2;
    }
    let Tagged(_, Some(value)) = tagged else { return (chosen, best, 0.0) };
    let Vector { y: [first, ..], .. } = Vector { x: [x; 2], y: [value, chosen] };
    (chosen, best.or(Some((1, value))), first)
}

#[device]
trait Shape: Reducible {
    fn side(&self) -> f32;

    fn area(&self) -> f32 {
        self.side() * self.side()
    }
}

#[device]
impl Shape for Tagged {
    fn side(&self) -> f32 {
        self.0 as f32 + 0.1
    }
}

#[device]
fn total_area<S: Shape, const N: usize>(shapes: &[S; N]) -> f32 {
    let mut total = 0.0;
    #[allow(clippy::needless_range_loop)]
    for i in 0..N {
        total += shapes[i].area();
    }
    total
}

/// The macro's `x` is not the caller's.
macro_rules! hygienic {
    ($x:ident) => {
        device_fn!(|($x, _): (f32, u64)| {
            let x = 2.0;
            x - $x
        })
    };
}

cases! {
    fn literal_types(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| literals(x, h)));
    }

    fn methods_and_operators(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| methods(x, h)));
    }

    fn control_flow(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| {
            (evaluation_order(h), compound_order(x), 全部(), loops(h), patterns(x, h))
        }));
    }

    fn traits_and_generics(target) {
        same_function(target, &inputs(), device_fn!(|(_, h): (f32, u64)| {
            total_area(&[Tagged(h as i8, None), Tagged(3, None)])
        }));
    }

    fn captures(target) {
        let (table, offset, flag) = ([1.5_f32, -2.0, 0.25], Some(Vector { x: 1.0_f64, y: 2.0 }), true);
        same_function(target, &inputs(), device_fn!([flag, table, offset] |(x, h): (f32, u64)| -> f64 {
            if let (Some(v), true) = (offset, flag) {
                return (table[h as usize % 3] * x) as f64 + v.y;
            }
            0.0
        }));
    }

    fn macro_hygiene(target) {
        same_function(target, &inputs(), hygienic!(x));
    }
}
