//! Wall time on the host.

use std::time::Instant;

use crate::median;

const ROUNDS: usize = 7;

/// The median milliseconds of each of the `calls`, which take turns.
pub fn race<const N: usize>(mut calls: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut round = |_| {
        calls.each_mut().map(|call| {
            let start = Instant::now();
            call();
            start.elapsed().as_secs_f64() * 1e3
        })
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(&mut round));
    std::array::from_fn(|call| median(rounds.iter().map(|round| round[call]).collect()))
}
