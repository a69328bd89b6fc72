//! The CPU backend of `reducible`: rayon over nodes of the tree, and vector lanes over leaves.
//!
//! `threads` cuts the input into tasks, which `share` hands out. `walk` cuts a task into tiles.
//! `lanes` reduces a tile `batch` by `batch`, with one leaf in each vector lane, which `transpose`
//! arranges, and keeps the states in `columns`. `sieve` stands in for `walk` where a reducer selects
//! a few items, `counters` where it only counts, and `apart` where a histogram or its like is fused
//! with ordered reducers. `groups` has the reductions with many results.

mod apart;
mod batch;
mod columns;
mod counters;
mod groups;
mod lanes;
mod level;
mod sieve;
mod threads;
mod transpose;
mod tuning;
mod walk;

pub use groups::{kinds, offsets_of_runs};
pub use level::Level;
pub use threads::row_bytes;

use std::mem::MaybeUninit;

use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{Groups, HostIntegers};
use reduce_core::{Backend, Error, Reducer};

/// Reduces host arrays in the caller's rayon pool, or else beside the library's own.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(pub Level);

impl Cpu {
    /// The state of `rows`, which make up one node of the tree.
    pub fn node<L: Table, R: Reducer<L::Row>>(&self, rows: &Rows<L>, reducer: &R) -> R::State {
        threads::reduce(self.0, reducer, rows)
    }
}

impl Backend for Cpu {
    type Input<'a, L> = Rows<'a, L>;
    type Integers<'a> = &'a dyn HostIntegers;
    type Results<'a, O: 'a> = &'a mut [MaybeUninit<O>];

    #[inline]
    fn reduce<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &Rows<L>,
        reducer: &R,
    ) -> Result<R::Output, Error> {
        reduce_core::output(reducer, threads::reduce(self.0, reducer, rows))
    }

    fn reduce_groups<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &Rows<L>,
        groups: Groups<&dyn HostIntegers>,
        reducer: &R,
        results: &mut [MaybeUninit<R::Output>],
    ) -> Result<(), Error> {
        self.reduce_only::<{ u8::MAX }, L, R>(rows, groups, reducer, results)
    }
}

impl std::fmt::Display for Cpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CPU ({})", self.0.name())
    }
}
