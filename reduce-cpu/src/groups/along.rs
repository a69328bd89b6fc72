//! One group at a time. Items that lie apart are brought together first.

use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::algebra::order::LEAF;
use reduce_core::shape::Axes;
use reduce_core::shape::table::{Rows, Table};

use super::Job;
use crate::tuning::GATHERED_BYTES;
use crate::walk::{self, middle};

/// Room for those rows.
pub struct Along<Row>(Vec<Row>);

impl<Row> Default for Along<Row> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Row: reduce_core::Reducible> Along<Row> {
    /// The state of `indices`, which make up a node of the group that begins at `start`.
    pub fn node<L: Table<Row = Row>, R: Reducer<Row>>(
        &mut self,
        job: &Job<L, R, R::Output>,
        axes: &Axes,
        start: usize,
        indices: Range<usize>,
    ) -> R::State {
        let (&Job { level, reducer, rows, .. }, items) = (job, axes.items());
        let (step, len) = (items.inner(), indices.len());
        if len == 0 {
            return reducer.identity();
        }
        let position = |index| start.wrapping_add(items.position(index));
        if step.stride == 1 && (axes.are_rows() || indices.start % step.len + len <= step.len) {
            let first = position(indices.start);
            return walk::node(
                level,
                reducer,
                &rows.part(first..first + len, indices.start),
                0..len,
            );
        }
        if len > LEAF.max(GATHERED_BYTES / size_of::<Row>()) {
            let middle = middle(&indices);
            let mut state = self.node(job, axes, start, indices.start..middle);
            walk::merge(reducer, &mut state, &self.node(job, axes, start, middle..indices.end));
            return state;
        }

        self.0.clear();
        for strip in items.strips(indices.clone()) {
            let first = position(strip.start);
            assert!(first.max(step.advance(first, strip.len() - 1)) < rows.count());
            // SAFETY: it lies between the strip's ends.
            self.0.extend((0..strip.len()).map(|n| unsafe { rows.get(step.advance(first, n)) }));
        }
        walk::node(level, reducer, &Rows::of(&self.0).part(0..len, indices.start), 0..len)
    }
}
