//! Closures within device code, and the references that they share.

use std::cmp::{self, max};

use reducible::prelude::*;

use crate::harness::{inputs, same_function};

#[device]
fn twice(mut step: impl FnMut(u64) -> u64, start: u64) -> u64 {
    let first = step(start);
    step(first)
}

#[device]
fn both<T, F>(function: &F, pair: [T; 2]) -> [T; 2]
where
    F: Fn(T) -> T,
{
    pair.map(function)
}

#[device]
fn larger<'a>(a: &'a mut u64, b: &'a mut u64) -> &'a mut u64 {
    if *a > *b { a } else { b }
}

#[device]
fn shares(x: f32, h: u64) -> ([u64; 6], [f32; 2]) {
    const STEP: u64 = 3;
    let mut calls = 0;
    let stepped = twice(
        |n| {
            calls += 1;
            if n % 2 == 0 {
                return n / 2;
            }
            n ^ (calls * STEP)
        },
        h,
    );
    // `move` gives the closure a counter of its own.
    let moved = twice(
        move |n| {
            calls += 10;
            n / calls
        },
        h,
    );
    let scale = |y: f32| -> f32 { y * x };
    let x = 7.0;
    let (mut a, mut b) = (h % 10, h / 10 % 10);
    *larger(&mut a, &mut b) += 100;
    let mut bump = |by: u64| a += by;
    bump(1);
    bump(2);
    ([stepped, moved, calls, a, max(a, b), cmp::min(a, b)], both(&scale, [x, scale(0.5)]))
}

#[device]
#[allow(non_snake_case)]
fn lent(T: f32, h: u64) -> (f32, u64) {
    let (Δ, mut total) = (T - 1.0, 0);
    let shift = |y: f32| y + Δ;
    let mut count = |n: u64| {
        total += 1;
        n / 2
    };
    _ = twice(&mut count, h);
    let halved = twice(&mut count, h);
    ([T, 2.0].into_iter().map(&shift).map(&shift).sum(), halved + total)
}

cases! {
    fn can_be_lent(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| lent(x, h)));
    }

    fn share_what_they_capture(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| shares(x, h)));
    }
}
