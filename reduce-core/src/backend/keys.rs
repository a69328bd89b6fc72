//! What a backend does with keys beside reducing by them: it finds groups, and it covers those that go on from earlier rows.

use super::{ErasedReducer, ItemType, Job, RawArray, Values};
use crate::Error;
use crate::algebra::forest::Cover;

/// An array that a backend has made, and that lies where it runs.
pub trait Stored {
    /// The items, which are valid.
    fn array(&self) -> RawArray<'_>;
}

impl Stored for Values {
    fn array(&self) -> RawArray<'_> {
        self.array()
    }
}

/// The groups that [`Backend::find`](super::Backend::find) looks for.
///
/// The job's reducer is a *picker*. Its output for a single row is a `Flagged` key, which is unset if the row is skipped.
#[derive(Clone, Copy)]
pub struct Grouped {
    /// The type of a key.
    pub key: &'static ItemType,
    /// Whether only neighbours with equal keys are a group. No row is skipped then.
    pub in_runs: bool,
}

/// The groups of some rows.
pub struct Found {
    /// The offsets of runs, or else a *label* for each row. That is the number of the row's group, or the count of the
    /// groups if it is skipped.
    pub integers: Box<dyn Stored>,
    /// The key of each group. Unless they are runs, these ascend.
    pub keys: Box<dyn Stored>,
}

/// The groups of a job's keys, as parts of longer sequences.
#[derive(Clone, Copy)]
pub struct Continued<'a> {
    /// For each key, the number of its earlier rows.
    pub before: &'a [usize],
    /// A reducer of the job's rows whose output for a single row is that row's item. It borrows the first of the job's
    /// captured arrays, and never fails to finish.
    pub items: ErasedReducer<'a>,
}

/// The [`Cover`] of each key's rows, key after key.
pub struct Covered {
    /// The number of each key's rows.
    pub lens: Vec<usize>,
    /// The item of each row in a head.
    pub heads: Values,
    /// The output of each node.
    pub nodes: Values,
}

impl Continued<'_> {
    /// The cover of each key that has so many rows.
    pub fn covers(&self, lens: &[usize]) -> impl Iterator<Item = Cover> {
        self.before.iter().zip(lens).map(|(&before, &len)| Cover::of(before..before + len))
    }

    /// Makes room for the heads and nodes of `job`, whose keys have so many rows.
    pub fn reserve(&self, job: &Job, lens: Vec<usize>) -> Result<Covered, Error> {
        let [heads, nodes] = Cover::sizes(self.before, &lens);
        Ok(Covered {
            heads: Values::new(self.items.host.output_type(), heads)?,
            nodes: Values::new(job.result_type(), nodes)?,
            lens,
        })
    }
}
