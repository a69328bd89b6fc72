//! Where the rows of a sequence lie, and where its results go.

use std::ops::Range;

use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{Axes, View};

/// The position of each row of a sequence, or the place of each of its results.
#[derive(Clone, Copy)]
pub enum Track<'a> {
    /// Each lies `step` after the one before. Positions wrap, so a step can go backwards.
    Line {
        first: usize,
        step: usize,
    },
    /// Each lies where a view says, from `first`.
    View {
        first: usize,
        view: &'a View,
        is_reversed: bool,
    },
    List {
        positions: &'a [usize],
        is_reversed: bool,
    },
}

/// A stretch of a track, in a form that an inner loop reads quickly.
#[derive(Clone, Copy)]
pub struct Strip<'a> {
    pub first: usize,
    pub step: usize,
    /// Each position, unless they lie on a line.
    pub list: Option<&'a [usize]>,
}

/// The rows of one group in the order in which they are pushed, and the places of its results.
#[derive(Clone, Copy)]
pub struct Sequence<'a> {
    pub rows: Track<'a>,
    pub results: Track<'a>,
    pub len: usize,
    /// Whether each row's index is its position, and not its number.
    pub is_keyed: bool,
}

impl<'a> Sequence<'a> {
    /// The consecutive rows in `range`, whose results start at `first_result`.
    pub fn consecutive(range: Range<usize>, first_result: usize) -> Self {
        Self {
            rows: Track::from(range.start),
            results: Track::from(first_result),
            len: range.len(),
            is_keyed: false,
        }
    }

    /// The rows in `range`, or those whose positions an `order` has there. Each result lies where its row does.
    pub fn segment(range: Range<usize>, order: Option<&'a [usize]>) -> Self {
        order.map_or(Self::consecutive(range.clone(), range.start), |order| {
            let rows = Track::List { positions: &order[range.clone()], is_reversed: false };
            Self { rows, results: rows, len: range.len(), is_keyed: true }
        })
    }

    /// The rows of the group of `axes` with this number.
    pub fn of_axes(axes: &'a Axes, group: usize) -> Self {
        let rows = Track::along(axes.groups().position(group), axes.items());
        let results = Track::along(axes.results().position(group), axes.result_items());
        Self { rows, results, len: axes.items().count(), is_keyed: false }
    }

    /// The sequence from its last row to its first if it `is_reversed`, and else as it is.
    #[inline]
    pub fn turned(self, is_reversed: bool) -> Self {
        match is_reversed {
            true => Self {
                rows: self.rows.reversed(self.len),
                results: self.results.reversed(self.len),
                ..self
            },
            false => self,
        }
    }
}

impl<'a> Track<'a> {
    /// Consecutive positions from `first` on.
    pub fn from(first: usize) -> Self {
        Self::Line { first, step: 1 }
    }

    /// The positions of `view`, from `first`.
    pub fn along(first: usize, view: &'a View) -> Self {
        match view.dimensions() {
            [only] => Self::Line { first, step: only.stride.cast_unsigned() },
            _ => Self::View { first, view, is_reversed: false },
        }
    }

    /// The same `len` positions from the last to the first.
    fn reversed(self, len: usize) -> Self {
        match self {
            Self::Line { step, .. } => {
                Self::Line { first: self.at(len.saturating_sub(1)), step: step.wrapping_neg() }
            }
            Self::View { first, view, is_reversed } => {
                Self::View { first, view, is_reversed: !is_reversed }
            }
            Self::List { positions, is_reversed } => {
                Self::List { positions, is_reversed: !is_reversed }
            }
        }
    }

    /// The position with this number.
    #[inline]
    pub fn at(self, number: usize) -> usize {
        let turned = |is_reversed, len: usize| if is_reversed { len - 1 - number } else { number };
        match self {
            Self::Line { first, step } => first.wrapping_add(number.wrapping_mul(step)),
            Self::View { first, view, is_reversed } => {
                first.wrapping_add(view.position(turned(is_reversed, view.count())))
            }
            Self::List { positions, is_reversed } => {
                positions[turned(is_reversed, positions.len())]
            }
        }
    }

    /// The positions with these `numbers`. Unless they lie on a line, they are listed in `room`.
    #[inline]
    pub fn strip(self, numbers: Range<usize>, room: &mut Vec<usize>) -> Strip<'_> {
        match self {
            Self::Line { step, .. } => Strip { first: self.at(numbers.start), step, list: None },
            _ => {
                room.clear();
                room.extend(numbers.map(|number| self.at(number)));
                Strip { first: 0, step: 0, list: Some(room) }
            }
        }
    }
}

impl Strip<'_> {
    /// The position with this number.
    #[inline(always)]
    pub fn at(&self, number: usize) -> usize {
        match self.list {
            Some(list) => list[number],
            None => self.first.wrapping_add(number.wrapping_mul(self.step)),
        }
    }
}

/// Consecutive rows of a sequence.
pub struct Items<'a> {
    pub positions: Strip<'a>,
    /// The index of the first, unless each row's index is its position.
    pub first_index: Option<usize>,
    /// The number of those that are pushed.
    pub len: usize,
}

impl Items<'_> {
    /// The row with this number, and its index.
    ///
    /// # Safety
    ///
    /// Its position lies in the rows.
    #[inline(always)]
    pub unsafe fn get<L: Table>(&self, rows: &Rows<L>, number: usize) -> (L::Row, usize) {
        let position = self.positions.at(number);
        // SAFETY: passed on from the caller.
        (unsafe { rows.get(position) }, self.first_index.map_or(position, |first| first + number))
    }
}
