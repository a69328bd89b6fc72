//! The ways in which an input falls into groups, each of which is reduced as if it were alone.

mod axes;
mod integers;
pub mod table;
mod view;

pub use axes::Axes;
pub use integers::{HostIntegers, Key, check_offsets, for_each_in, for_each_key};
pub use view::{Dimension, MAX_DIMENSIONS, MAX_ITEMS, View};

use crate::Reducer;
use crate::Reducible;
use crate::algebra::adaptors::decoded;
use crate::algebra::decode::{Left, Right};
use crate::reducers::BitOr;
use crate::shape::table::{Rows, Table};

/// The groups of an input. `I` is an array of integers, which a backend has to check.
///
/// Runs of equal keys are segments, once a backend has found their offsets.
#[derive(Clone, Copy)]
pub enum Groups<'a, I> {
    /// Equally long ones.
    Axes(&'a Axes),
    /// The rows between each offset and the next. There is at least one offset.
    Segments(I),
    /// The rows with each key below this count. `push` gets a row's index in the whole input. A
    /// masked row with any other key is in no group.
    Keys(I, usize),
}

impl<'a, I> Groups<'a, I> {
    /// The same, with its integers in another form.
    pub fn with<J>(&self, integers: J) -> Groups<'a, J> {
        match *self {
            Self::Axes(axes) => Groups::Axes(axes),
            Self::Segments(_) => Groups::Segments(integers),
            Self::Keys(_, count) => Groups::Keys(integers, count),
        }
    }

    /// The offsets or the keys.
    pub fn integers(&self) -> Option<&I> {
        match self {
            Self::Axes(_) => None,
            Self::Segments(integers) | Self::Keys(integers, _) => Some(integers),
        }
    }

    /// The number of groups, given that of the integers.
    pub fn count(&self, integers: impl FnOnce(&I) -> usize) -> usize {
        match self {
            Self::Axes(axes) => axes.groups().count(),
            Self::Segments(offsets) => integers(offsets) - 1,
            Self::Keys(_, count) => *count,
        }
    }
}

/// Whether a mask skips the row with this index.
pub fn is_masked<L: Table, R: Reducer<L::Row>>(reducer: &R, rows: &Rows<L>, index: usize) -> bool {
    R::__MASKS && rows.between(index, index + 1).all(|(_, row)| reducer.__is_masked(row, index))
}

/// Whether a group with this state lacks items, given whether it `has_rows`. An overflow comes first.
#[inline(always)]
pub fn is_empty<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    state: &R::State,
    has_rows: bool,
) -> bool {
    R::NEEDS_ITEMS && (!has_rows || reducer.__lacks_items(state)) && !reducer.__overflows(state)
}

/// A reducer of rows beside equal keys, which gives the key beside `reducer`'s output.
pub fn labelled<T: Reducible, K: Key, R: Reducer<T>>(
    reducer: R,
) -> impl Reducer<(T, K), Output = (K, R::Output)> {
    (decoded(Right::NEW, BitOr), decoded(Left::NEW, reducer))
}
