//! Whole programs, written as a user would write them. Each is held to the oracle, to the laws,
//! and to a plain loop that does the same job.

mod detection;
mod examples;
mod hash;
mod hyperloglog;
mod image;
mod quantisation;
mod softmax;

use fastrand::Rng;
use reducible::prelude::*;
use reducible::{Pipeline, Query, Source, check};

use crate::suite::Target;

fn draw<T>(len: usize, mut sample: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(5);
    (0..len).map(|_| sample(&mut rng)).collect()
}

fn engine(target: Target) -> Option<Engine> {
    match target {
        Target::Cpu => Some(Engine::cpu()),
        Target::Gpu => Some(Engine::cuda(0).unwrap()),
        Target::Nvrtc | Target::Cxx => None,
    }
}

/// The output on the target's engine, if it has one, after the checks that a user would make.
fn checked<S: Source + Clone, P: Pipeline<S::Item> + Clone, R: Reducer<P::Item>>(
    target: Target,
    query: Query<S, P>,
    reducer: R,
    tolerance: f64,
) -> Option<R::Output> {
    let query = query.on(&engine(target)?);
    check::laws(query.clone(), reducer, tolerance).unwrap();
    let compared = check::backends_agree(query.clone(), reducer).unwrap();
    assert!(target == Target::Cpu || compared.last().unwrap().starts_with("CUDA"));
    Some(query.reduce(reducer).unwrap())
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} is not {expected}");
}
