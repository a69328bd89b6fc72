//! Runs a function on a backend, one input at a time.

use std::fmt::Debug;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use reduce_core::backend::{Backend, ErasedReducer, Groups, Job, Oracle, Output, RawArray, Stage};
use reduce_core::data::bits;
use reduce_core::shape::table::Array;
use reduce_cuda::Tuning;
use reducible::__private::fuse;
use reducible::prelude::*;
use reducible::{Error, Function};

use crate::suite::{Cxx, GPU, Outcome, QUICK, Target, compare, compile_whole, in_words};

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
    same_outcomes(target, erase(&reducer), inputs.len(), &|at| &inputs[at], &|backend, job, at| {
        let (arrays, mut output) = (
            &[RawArray::on_host(&inputs[at..=at])],
            MaybeUninit::<[Option<F::Output>; 1]>::uninit(),
        );
        // SAFETY: the job has one row of the reducer's, and its one result is written unless it fails.
        unsafe {
            backend.run(
                &Job { arrays, ..*job },
                Output::Array(RawArray::on_host(output.as_mut_ptr())),
            )?;
            Ok(bits(output.assume_init_ref()))
        }
    });
}

/// The CPU's loops are left out, because only the oracle and generated code run the reducer.
fn erase<T: Reducible, R: Reducer<T>>(reducer: &R) -> ErasedReducer<'_> {
    ErasedReducer::new::<Array<T>, R>(reducer, &())
}

/// `reduce` gives the outcome of a job for the input at a place, once it has added that.
fn same_outcomes<'a>(
    target: Target,
    reducer: ErasedReducer,
    count: usize,
    input: &dyn Fn(usize) -> &'a dyn Debug,
    reduce: &dyn Fn(&dyn Backend, &Job, usize) -> Outcome,
) {
    fn boxed(backends: impl IntoIterator<Item = impl Backend>) -> Vec<Box<dyn Backend>> {
        backends.into_iter().map(|backend| Box::new(backend) as _).collect()
    }

    let backends = match target {
        Target::Gpu => {
            let tunings = [Tuning::DEFAULT].into_iter().chain(in_words(reducer.ty));
            boxed(tunings.map(|tuning| GPU.clone().with_tuning(tuning)))
        }
        Target::Cxx => boxed(Cxx::build(reducer.ty)),
        Target::Nvrtc => return compile_whole(reducer.ty, &[false]),
        Target::Cpu => unreachable!("the CPU runs no generated code"),
    };
    let (groups, stage) = (Groups::Whole, Stage::Finished);
    let job = &Job {
        chains: &[],
        reducer,
        arrays: &[],
        len: 1,
        captured: &[],
        groups,
        may_lack_keys: false,
        stage,
        is_automatic: false,
    };
    let is_thinned = *QUICK && target != Target::Cxx;
    for at in (0..count).step_by(if is_thinned { count / 24 * 2 + 1 } else { 1 }) {
        let expected = catch_unwind(AssertUnwindSafe(|| reduce(&Oracle, job, at).unwrap()));
        for (form, backend) in backends.iter().enumerate() {
            let case = format_args!("{:?} on {backend}, in the form {form}", input(at));
            match (&expected, reduce(&**backend, job, at)) {
                (Ok(expected), found) => compare(&Ok(expected.clone()), &found, &case),
                (Err(_), Err(Error::BadIndex | Error::BadDivision | Error::Panicked)) => {}
                (Err(_), _) => panic!("{case}: Rust panics, and this does not"),
            }
        }
    }
}
