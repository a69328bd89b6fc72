//! Runs a function on a backend, one input at a time.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use reduce_core::Backend;
use reduce_core::algebra::order::Oracle;
use reduce_core::shape::table::Array;
use reduce_cuda::Tuning;
use reducible::__private::fuse;
use reducible::prelude::*;
use reducible::{Error, Function};

use crate::suite::{Arrays, QUICK, Runner, Target, compare};

/// Every ordered pair of `values`.
pub fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

/// A few edge values, and then seeded ones.
pub fn inputs() -> Vec<(f32, u64)> {
    let mut rng = fastrand::Rng::with_seed(3);
    let edges = [(0.1, 0), (-0.0, 1), (f32::NAN, 40), (300.0, u64::MAX)];
    edges.into_iter().chain((0..200).map(|_| (rng.f32() * 8.0 - 4.0, rng.u64(..)))).collect()
}

/// Checks that `function` gives on each input what it gives when Rust calls it. Where Rust
/// panics, the generated code must report a fault.
pub fn same_function<T: Reducible + Debug, F: Function<T>>(
    target: Target,
    inputs: &[T],
    function: F,
) {
    let query = over(inputs).map(function);
    let reducer = fuse(&query, Optional(Last));
    let Some(runner) = runner_of(target, &reducer) else { return };
    let is_thinned = *QUICK && target != Target::Cxx;
    for input in inputs.iter().step_by(if is_thinned { inputs.len() / 24 * 2 + 1 } else { 1 }) {
        let alone = vec![*input];
        match catch_unwind(AssertUnwindSafe(|| Oracle.reduce(&alone.rows(0, 1), &reducer))) {
            Ok(expected) => {
                let found = runner.outputs(&alone, 0, 1, &reducer);
                compare(&expected.unwrap(), found, &format_args!("{input:?}"));
            }
            Err(_) => {
                for (backend, output) in runner.outputs(&alone, 0, 1, &reducer) {
                    let is_fault = matches!(
                        output,
                        Err(Error::BadIndex | Error::BadDivision | Error::Panicked)
                    );
                    assert!(is_fault, "{input:?} on {backend}: Rust panics, and this does not");
                }
            }
        }
    }
}

fn runner_of<T: Reducible, R: Reducer<T>>(target: Target, _: &R) -> Option<Runner> {
    Runner::new::<Array<T>, R>(target, &[Tuning::DEFAULT], &[false])
}
