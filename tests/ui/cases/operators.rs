use std::ops::{Add, Deref, Index};

use reducible::prelude::*;

#[derive(Clone, Copy, Reducible)]
struct Pair([f32; 2]);

impl Add for Pair {
    type Output = Pair;

    fn add(self, other: Pair) -> Pair {
        Pair([self[0] + other[0], self[1] + other[1]])
    }
}

impl Index<usize> for Pair {
    type Output = f32;

    fn index(&self, at: usize) -> &f32 {
        &self.0[at]
    }
}

#[device]
impl Deref for Pair {
    type Target = [f32; 2];

    fn deref(&self) -> &[f32; 2] {
        &self.0
    }
}

#[device]
fn adds(pair: Pair) -> Pair {
    pair + pair
}

#[device]
fn indexes(pair: Pair) -> f32 {
    pair[0]
}

fn main() {}
