//! The bounds, centroid and covariance of a point cloud, in one pass that skips NaNs.
//!
//! It shows a type of your own, with methods and operators, in device code.

// The tests use the items that are `pub`.
#![allow(missing_docs)]

use std::ops::{Add, Mul, Sub};

use reducible::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Reducible)]
pub struct V3 {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

#[device]
impl V3 {
    const fn splat(value: f64) -> Self {
        V3 { x: value, y: value, z: value }
    }

    fn with(self, other: V3, operator: impl Fn(f64, f64) -> f64) -> V3 {
        V3 {
            x: operator(self.x, other.x),
            y: operator(self.y, other.y),
            z: operator(self.z, other.z),
        }
    }

    pub fn to_array(self) -> [f64; 3] {
        [self.x, self.y, self.z]
    }
}

#[device]
impl From<[f32; 3]> for V3 {
    fn from([x, y, z]: [f32; 3]) -> Self {
        V3 { x: x.into(), y: y.into(), z: z.into() }
    }
}

#[device]
impl Add for V3 {
    type Output = V3;

    fn add(self, other: V3) -> V3 {
        self.with(other, |a, b| a + b)
    }
}

#[device]
impl Sub for V3 {
    type Output = V3;

    fn sub(self, other: V3) -> V3 {
        self.with(other, |a, b| a - b)
    }
}

#[device]
impl Mul<f64> for V3 {
    type Output = V3;

    fn mul(self, factor: f64) -> V3 {
        self.with(V3::splat(factor), |a, b| a * b)
    }
}

#[derive(Clone, Copy, Debug, Default, Reducible)]
pub struct Cloud {
    pub count: u64,
    pub low: V3,
    pub high: V3,
    pub centroid: V3,
    /// The sums of the products of the deviations from the centroid.
    scatter: [[f64; 3]; 3],
}

#[device]
impl Cloud {
    pub fn of(point: V3) -> Self {
        Cloud { count: 1, low: point, high: point, centroid: point, ..Default::default() }
    }

    pub fn covariance(&self) -> [[f64; 3]; 3] {
        self.scatter.map(|row| row.map(|sum| sum / self.count as f64))
    }
}

#[device]
impl Monoid for Cloud {
    fn identity() -> Self {
        Cloud {
            low: V3::splat(f64::INFINITY),
            high: V3::splat(f64::NEG_INFINITY),
            ..Default::default()
        }
    }

    fn combine(mut self, next: Self) -> Self {
        if next.count == 0 {
            return self;
        }
        let share = next.count as f64 / (self.count + next.count) as f64;
        let step = next.centroid - self.centroid;
        let (deviation, weight) = (step.to_array(), self.count as f64 * share);
        for row in 0..3 {
            for column in 0..3 {
                self.scatter[row][column] +=
                    next.scatter[row][column] + deviation[row] * deviation[column] * weight;
            }
        }
        Cloud {
            count: self.count + next.count,
            low: self.low.with(next.low, |a, b| a.min(b)),
            high: self.high.with(next.high, |a, b| a.max(b)),
            centroid: self.centroid + step * share,
            ..self
        }
    }
}

/// A point of a tilted slab, or now and then one that the scanner lost.
pub fn scan(rng: &mut fastrand::Rng) -> [f32; 3] {
    let (x, y) = (1000.0 + 10.0 * rng.f32(), 4.0 * rng.f32() + 1.0);
    [x, y, if rng.u32(..50) == 0 { f32::NAN } else { 0.5 * x + rng.f32() }]
}

fn main() -> Result<(), reducible::Error> {
    let mut rng = fastrand::Rng::with_seed(1);
    let points: Vec<_> = (0..1_000_000).map(|_| scan(&mut rng)).collect();
    let points = Engine::auto().upload(&points)?;

    let cloud =
        over(&points).skip_nan().map(device_fn!(|p: [f32; 3]| Cloud::of(p.into()))).combine()?;
    println!("{} points of {points:?}", cloud.count);
    println!("from       {:.3?}\nto         {:.3?}", cloud.low, cloud.high);
    println!("centroid   {:.3?}\ncovariance {:.3?}", cloud.centroid, cloud.covariance());
    Ok(())
}
