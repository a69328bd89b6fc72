//! One group of axes at a time. Items that lie apart are brought together first.

use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{HostReducer, ItemType, RawArray, Values};
use reduce_core::shape::table::{Array, RawRows, Table};
use reduce_core::shape::{Axes, Dimension};
use reduce_core::{Error, Reducer, Reducible};

use super::Context;
use super::placed::Gatherer;
use crate::Level;
use crate::strategy::tree::middle;
use crate::strategy::{NodeFn, Walker, node_fn, with_state};
use crate::tuning::GATHERED_BYTES;

/// [`part`] with its types erased.
type PartFn = unsafe fn(&RawRows, Range<usize>, usize, &mut dyn FnMut(&RawRows));

/// The loops for going along groups, of one reducer.
pub struct AlongLoops {
    row: &'static ItemType,
    part: PartFn,
    gather: unsafe fn(&RawRows, usize, Dimension, *mut u8),
    /// The strategy for rows that were gathered into one array.
    node: NodeFn,
}

impl AlongLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        let row = ItemType::of::<L::Row>();
        Self { row, part: part::<L>, gather: gather::<L>, node: gathered_node::<L::Row, R> }
    }
}

/// Goes along the groups of one task.
pub struct Along<'a> {
    context: &'a Context<'a>,
    loops: &'a AlongLoops,
    axes: &'a Axes,
    /// Room for the rows that are brought together, once any are.
    gathered: Option<Values>,
    /// What reads the rows, if the view is mixed.
    gatherer: Option<Gatherer<'a>>,
}

impl<'a> Along<'a> {
    /// # Safety
    ///
    /// The loops were made for the context's reducer, and the axes lie in its rows, whose arrays these are.
    pub unsafe fn new(
        context: &'a Context<'a>,
        loops: &'a AlongLoops,
        arrays: &'a [RawArray<'a>],
        axes: &'a Axes,
    ) -> Self {
        let gatherer = (!axes.placements().is_empty()).then(|| Gatherer::new(arrays, axes));
        Self { context, loops, axes, gathered: None, gatherer }
    }

    /// Sets `state` to that of `indices`, which make up a node of the group that begins at `start`.
    ///
    /// # Safety
    ///
    /// A group begins there, and `state` has room for a state.
    pub unsafe fn node(
        &mut self,
        start: usize,
        indices: Range<usize>,
        state: *mut u8,
    ) -> Result<(), Error> {
        let (&Context { walker, rows, .. }, loops, axes) = (self.context, self.loops, self.axes);
        let (items, len) = (axes.items(), indices.len());
        let (step, position) = (items.inner(), |index| start.wrapping_add(items.position(index)));
        let most = LEAF.max(GATHERED_BYTES / loops.row.size());
        // SAFETY: passed on from the caller. Each position is that of an item of the group.
        unsafe {
            if len == 0 {
                walker.reducer.identity(state);
            } else if let Some(gatherer) = &mut self.gatherer
                && (len <= most || gatherer.are_in_place(&indices))
                && gatherer.go_together(walker.reducer, &indices)
            {
                walker.node(&gatherer.rows(start, indices), 0..len, state);
            } else if self.gatherer.is_none() && step.stride == 1 && items.is_strip(&indices) {
                let first = position(indices.start);
                (loops.part)(rows, first..first + len, indices.start, &mut |part| {
                    walker.node(part, 0..len, state)
                });
            } else if len > most {
                let middle = middle(&indices);
                self.node(start, indices.start..middle, state)?;
                with_state(walker.reducer, |right| {
                    self.node(start, middle..indices.end, right)
                        .map(|()| walker.reducer.merge(state, right))
                })?;
            } else {
                let gathered = match &self.gathered {
                    Some(gathered) => gathered,
                    None => self.gathered.insert(Values::new(loops.row, most.min(items.count()))?),
                };
                if let Some(gatherer) = &mut self.gatherer {
                    for (number, index) in indices.clone().enumerate() {
                        (loops.gather)(
                            &gatherer.rows(start, index..index + 1),
                            0,
                            Dimension { len: 1, ..step },
                            gathered.at(number),
                        );
                    }
                } else {
                    for strip in items.strips(indices.clone()) {
                        let to = gathered.at(strip.start - indices.start);
                        (loops.gather)(
                            rows,
                            position(strip.start),
                            Dimension { len: strip.len(), ..step },
                            to,
                        );
                    }
                }
                let gathered = RawRows::new([gathered.at(0).cast_const()], len, 0, indices.start);
                Walker { node: loops.node, ..walker }.node(&gathered, 0..len, state);
            }
        }
        Ok(())
    }
}

/// Calls `work` with the rows in `range`, as those of a group from `index` on.
///
/// # Safety
///
/// The rows are those of `L`.
unsafe fn part<L: Table>(
    rows: &RawRows,
    range: Range<usize>,
    index: usize,
    work: &mut dyn FnMut(&RawRows),
) {
    // SAFETY: passed on from the caller.
    work(unsafe { rows.typed::<L>() }.part(range, index).raw());
}

/// Copies the rows of a strip from the position `first` on.
///
/// # Safety
///
/// The rows are those of `L`, and `to` has room for those of the strip.
unsafe fn gather<L: Table>(rows: &RawRows, first: usize, strip: Dimension, to: *mut u8) {
    assert!(first.max(strip.advance(first, strip.len - 1)) < rows.count());
    for n in 0..strip.len {
        // SAFETY: the position lies between the strip's ends, and the rest is passed on from the caller.
        unsafe { to.cast::<L::Row>().add(n).write(rows.typed::<L>().get(strip.advance(first, n))) };
    }
}

/// The [`NodeFn`] for rows in one array. For a table of one array, its loops are those of a whole input.
///
/// # Safety
///
/// As that type describes, except that the reducer may have been erased for any table with these rows.
unsafe fn gathered_node<T: Reducible, R: Reducer<T>>(
    level: Level,
    reducer: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    state: *mut u8,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let reducer = HostReducer::new::<Array<T>, R>(reducer.typed());
        (const { node_fn::<Array<T>, R>() })(level, reducer, rows, range, state);
    }
}
