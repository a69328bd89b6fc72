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

use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{Groups, HostIntegers};
use reduce_core::{Error, Reducer};
pub use segments::offsets_of_runs;

use self::results::Results;
use crate::{Cpu, Level};

/// What every task of one call works with.
struct Job<'a, L, R, O> {
    level: Level,
    reducer: &'a R,
    rows: &'a Rows<'a, L>,
    results: &'a Results<'a, O>,
}

/// The kinds of [`Groups`], as bits.
pub mod kinds {
    /// `Groups::Axes`.
    pub const AXES: u8 = 1;
    /// `Groups::Segments`.
    pub const SEGMENTS: u8 = 2;
    /// `Groups::Keys`.
    pub const KEYS: u8 = 4;
}

impl Cpu {
    /// `Backend::reduce_groups` for groups of these [`kinds`]. The code for others is not compiled.
    ///
    /// # Panics
    ///
    /// Also if the groups are of another kind.
    pub fn reduce_only<const KINDS: u8, L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &Rows<L>,
        groups: Groups<&dyn HostIntegers>,
        reducer: &R,
        outputs: &mut [MaybeUninit<R::Output>],
    ) -> Result<(), Error> {
        assert_eq!(groups.count(|integers| integers.count()), outputs.len());
        let results = Results::new(outputs);
        let job = Job { level: self.0, reducer, rows, results: &results };
        match groups {
            Groups::Axes(axes) if const { KINDS & kinds::AXES != 0 } => axes::reduce(&job, axes)?,
            Groups::Segments(offsets) if const { KINDS & kinds::SEGMENTS != 0 } => {
                segments::reduce(&job, offsets)?
            }
            Groups::Keys(keys, count) if const { KINDS & kinds::KEYS != 0 } => {
                keys::reduce(&job, keys, count)?
            }
            _ => panic!("the groups are of another kind"),
        }
        results.check()
    }
}
