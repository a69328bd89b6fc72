//! Many groups at a time, with one in each vector lane. The loops are shaped as those of `lanes`.

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{Axes, Dimension};
use reduce_core::{Reducer, Reducible};

use super::Job;
use crate::batch::{Batches, CHUNK_LEAVES, LANES, prefetch_rows};
use crate::columns::Columns;
use crate::lanes::for_each_position;
use crate::level::on_level;
use crate::transpose::{Transposed, Vector};
use crate::tuning::{ACROSS_BYTES, MAX_ACROSS, MAX_DENSE_BYTES, SHORT_COLUMNS};

type Nodes<S> = Columns<S, MAX_ACROSS>;

/// Room for the nodes that wait for their right neighbours.
pub struct Across<S>(Vec<Nodes<S>>);

impl<S> Default for Across<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// The same leaf of `groups.len` groups.
struct Leaves<'a, L> {
    rows: &'a Rows<'a, L>,
    groups: Dimension,
    /// Where the first group's items lie.
    positions: [usize; LEAF],
    indices: Range<usize>,
    /// Whether they lie one after the other.
    is_contiguous: bool,
    /// Whether the groups do so too, and are short and read whole.
    is_dense: bool,
}

impl<S: Reducible> Across<S> {
    /// Gives `take` the state of `indices`, which make up a node, in each of `count` groups.
    ///
    /// # Safety
    ///
    /// Those are a strip of the groups of `axes` that begins at `start`, and they lie in the rows.
    #[inline(always)]
    pub unsafe fn nodes<L: Table, R: Reducer<L::Row, State = S>>(
        &mut self,
        job: &Job<L, R, R::Output>,
        axes: &Axes,
        start: usize,
        count: usize,
        indices: Range<usize>,
        take: impl Fn(usize, S),
    ) {
        let step = axes.groups().inner();
        let width = match axes.are_columns() {
            true => MAX_ACROSS,
            false => (ACROSS_BYTES / (indices.len() * L::BYTES.max(1))).next_multiple_of(LANES),
        }
        .clamp(LANES, MAX_ACROSS);
        for first in (0..count).step_by(width) {
            let groups = Dimension { len: width.min(count - first), ..step };
            let start = step.advance(start, first);
            // SAFETY: passed on from the caller. A row is set for each group.
            unsafe {
                let roots = self.roots(job, axes, start, groups, indices.clone());
                (0..groups.len).for_each(|lane| take(first + lane, roots.get(lane)));
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::nodes`], with at most `MAX_ACROSS` groups.
    unsafe fn roots<L: Table, R: Reducer<L::Row, State = S>>(
        &mut self,
        job: &Job<L, R, R::Output>,
        axes: &Axes,
        start: usize,
        groups: Dimension,
        indices: Range<usize>,
    ) -> &Nodes<S> {
        let (&Job { level, reducer, rows, .. }, items) = (job, axes.items());
        let count = indices.len().div_ceil(LEAF);
        let levels = count.ilog2() as usize + 1;
        self.0.reserve(levels.saturating_sub(self.0.len()));
        // SAFETY: there is room, and columns may hold any bytes.
        unsafe { self.0.set_len(levels) };

        let is_contiguous = axes.are_rows();
        let is_dense = indices == (0..groups.stride.cast_unsigned())
            && indices.len() * L::BYTES <= MAX_DENSE_BYTES;
        let mut waiting = 0;
        for leaf in 0..count {
            let first = indices.start + leaf * LEAF;
            let indices = first..indices.end.min(first + LEAF);
            let mut positions = [0; LEAF];
            for (position, index) in positions.iter_mut().zip(indices.clone()) {
                *position = start.wrapping_add(items.position(index));
            }
            let leaves = Leaves { rows, groups, positions, indices, is_contiguous, is_dense };
            let nodes = &mut self.0[waiting];
            // SAFETY: passed on from the caller.
            on_level!(unsafe level, push(reducer: &R, leaves: Leaves<L>, nodes: &mut Nodes<R::State>));

            // Each trailing one of a leaf's number stands for a node that it completes.
            let merges = if leaf + 1 == count { waiting } else { leaf.trailing_ones() as usize };
            for right in (waiting + 1 - merges..=waiting).rev() {
                let [.., left, right] = &mut self.0[..=right] else { unreachable!("one waits") };
                let width = groups.len;
                // SAFETY: both have these rows set.
                on_level!(unsafe level, merge(
                    reducer: &R, left: &mut Nodes<R::State>, right: &Nodes<R::State>, width: usize
                ));
            }
            waiting = waiting + 1 - merges;
        }
        &self.0[0]
    }
}

/// Sets a row of `nodes` for each of the leaves.
///
/// # Safety
///
/// The chip has the instruction set of `V`. The leaves lie in the rows, and are at most `MAX_ACROSS`.
#[inline(always)]
unsafe fn push<V: Vector, L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    leaves: Leaves<L>,
    nodes: &mut Nodes<R::State>,
) {
    let Leaves { rows, groups, positions, indices, is_contiguous, is_dense } = leaves;
    // The bound shows the compiler that no column runs into the next.
    let (width, first) = (groups.len.min(MAX_ACROSS), indices.start & !(LEAF - 1));
    let mut done = 0;
    // SAFETY: each row that is read is an item of a leaf, and each lane's row is set before it is read.
    unsafe {
        if indices.len() == LEAF && groups.stride == 1 {
            for lane in 0..width {
                let mut state = reducer.identity();
                for_each_position!(POSITION => {
                    reducer.push(&mut state, rows.get(positions[POSITION] + lane), first | POSITION);
                });
                nodes.set(lane, &state);
            }
            return;
        }

        let step = groups.stride.cast_unsigned();
        while indices.len() == LEAF && is_contiguous && done + LANES <= width {
            let start = positions[0] + done * step;
            if is_dense {
                // As much of the next groups as is read of these, in the order that memory serves best.
                let next = positions[0] - first + width * step;
                prefetch_rows(rows, next + first * width + done * LEAF, LANES * LEAF);
            } else {
                (0..LANES)
                    .for_each(|lane| prefetch_rows(rows, start + (width + lane) * step, LEAF));
            }
            let stride = CHUNK_LEAVES * step;
            let batches = Batches { arrays: rows.addresses(), start, stride, step, ahead: 0 };
            let (mut room, mut states) = (MaybeUninit::uninit(), Columns::<R::State, LANES>::EMPTY);
            let turned = Transposed::<L>::new::<V>(batches, &mut room);
            for lane in 0..LANES {
                let (mut state, position) =
                    (reducer.identity(), rows.position(start + lane * step));
                for_each_position!(POSITION => {
                    reducer.push(&mut state, turned.row::<POSITION>(lane, position), first | POSITION);
                });
                states.set(lane, &state);
            }
            nodes.set_all(done, &states);
            done += LANES;
        }

        for start in (done..width).step_by(SHORT_COLUMNS) {
            let lanes = start..width.min(start + SHORT_COLUMNS);
            lanes.clone().for_each(|lane| nodes.set(lane, &reducer.identity()));
            for (index, position) in indices.clone().zip(positions) {
                // A constant step makes whole vectors of the reads.
                if step == 1 {
                    prefetch_rows(rows, position + start + 2 * SHORT_COLUMNS, SHORT_COLUMNS);
                    push_one(reducer, rows, (position, 1), index, lanes.clone(), nodes);
                } else {
                    push_one(reducer, rows, (position, step), index, lanes.clone(), nodes);
                }
            }
        }
    }
}

/// Pushes the item `index` of each of `lanes`. That of lane `l` lies at `position + l * step`.
///
/// # Safety
///
/// Those lie in the rows, and the lanes' rows of `nodes` are set.
#[inline(always)]
unsafe fn push_one<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    (position, step): (usize, usize),
    index: usize,
    lanes: Range<usize>,
    nodes: &mut Nodes<R::State>,
) {
    for lane in lanes {
        // SAFETY: passed on from the caller.
        unsafe {
            let mut state = nodes.get(lane);
            reducer.push(&mut state, rows.get(position + lane * step), index);
            nodes.set(lane, &state);
        }
    }
}

/// # Safety
///
/// Both have `width` rows set.
#[inline(always)]
unsafe fn merge<V: Vector, L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    left: &mut Nodes<R::State>,
    right: &Nodes<R::State>,
    width: usize,
) {
    for lane in 0..width.min(MAX_ACROSS) {
        // SAFETY: passed on from the caller.
        unsafe {
            let mut state = left.get(lane);
            reducer.merge(&mut state, &right.get(lane));
            left.set(lane, &state);
        }
    }
}
