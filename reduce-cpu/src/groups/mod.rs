//! Many groups.
//!
//! `axes` cuts equally long groups into tasks. Each goes `across` them, with a group in each vector
//! lane, or `along` one after the other. `segments` goes along, and `keys` makes segments.

mod across;
mod along;
mod axes;
mod keys;
mod results;
mod segments;

use std::mem::MaybeUninit;

use reduce_core::groups::{Groups, HostIntegers};
use reduce_core::input::{Rows, Table};
use reduce_core::{Error, Reducer};
pub use segments::offsets_of_runs;

use self::results::Results;
use crate::Level;

/// What every task of one call works with.
struct Job<'a, L, R, O> {
    level: Level,
    reducer: &'a R,
    rows: &'a Rows<'a, L>,
    results: &'a Results<'a, O>,
}

pub fn reduce<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    groups: Groups<&dyn HostIntegers>,
    outputs: &mut [MaybeUninit<R::Output>],
) -> Result<(), Error> {
    assert_eq!(groups.count(|integers| integers.count()), outputs.len());
    let results = Results::new(outputs);
    let job = Job { level, reducer, rows, results: &results };
    match groups {
        Groups::Axes(axes) => axes::reduce(&job, axes),
        Groups::Segments(offsets) => segments::reduce(&job, offsets)?,
        Groups::Keys(keys, count) => keys::reduce(&job, keys, count)?,
    }
    results.check()
}
