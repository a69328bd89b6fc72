//! Ordinary programs that could give one answer on the CPU and another on a GPU, as a user runs them.
//!
//! Tests that need a GPU have `gpu` in their name and are ignored unless asked for. What tells the
//! backends apart stands late in each input, where no look at the first items would find it.

#[macro_use]
#[path = "../api/each_engine.rs"]
mod each_engine;

mod automatic;
mod float_mode;
mod floats;
mod macros;
mod namesakes;
mod outranking;
mod overflow;
mod paths;
mod standard_traits;

use std::fmt::Debug;

use reducible::prelude::*;
use reducible::{Error, Function, check};

/// `last`, after many harmless items.
fn late<T: Copy>(harmless: T, last: &[T]) -> Vec<T> {
    [&[harmless; 5000], last].concat()
}

fn is_gpu(engine: &Engine) -> bool {
    engine.to_string().starts_with("CUDA")
}

/// Checks that a GPU can run `function`, and that the engine makes `expected` of `item` with it.
#[track_caller]
fn gives<T: Reducible, F>(engine: &Engine, item: T, function: F, expected: F::Output)
where
    F: Function<T, Output: Debug> + Copy,
{
    let items = [item];
    let query = || over(&items).on(engine).map(function);
    assert_eq!(check::cuda_source(query(), Last).err(), None);
    // As texts, zeros show their signs and NaNs are equal.
    assert_eq!(format!("{:?}", query().reduce(Last).unwrap()), format!("{expected:?}"));
}

/// Checks that a GPU refuses `function` with the `fix`, and that the CPU makes `expected` of `item`.
#[track_caller]
fn only_the_cpu_gives<T: Reducible, F>(
    engine: &Engine,
    item: T,
    function: F,
    expected: F::Output,
    fix: &str,
) where
    F: Function<T, Output: Debug + PartialEq> + Copy,
{
    let items = [item];
    let query = || over(&items).on(engine).map(function);
    let refusal = check::cuda_source(query(), Last).expect_err("a GPU would run it");
    assert!(matches!(&refusal, Error::HostOnly(text) if text.contains(fix)), "{refusal}");
    assert_eq!(query().reduce(Last), if is_gpu(engine) { Err(refusal) } else { Ok(expected) });
}
