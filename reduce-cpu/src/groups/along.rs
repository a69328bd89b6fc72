//! One group of axes at a time. Items that lie apart are brought together first.

use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{HostReducer, ItemType, RawArray, Values};
use reduce_core::shape::table::{Array, RawRows, Table};
use reduce_core::shape::{Axes, Dimension};
use reduce_core::{Error, Reducer, Reducible};

use super::Context;
use super::gather::{GatherFn, Strips, gather};
use super::placed::Gatherer;
use crate::Level;
use crate::simd::batch::CACHE_LINE;
use crate::strategy::tree::middle;
use crate::strategy::{NodeFn, Walker, node_fn, with_state};
use crate::tuning::{GATHERED_BYTES, GATHERED_GROUPS_BYTES, GATHERED_STRIPS_BYTES};

/// [`part`] with its types erased.
type PartFn = unsafe fn(&RawRows, Range<usize>, usize, &mut dyn FnMut(&RawRows));

/// The loops for going along groups, of one reducer.
pub struct AlongLoops {
    row: &'static ItemType,
    part: PartFn,
    gather: GatherFn,
    /// The strategy for rows that were gathered into one array.
    node: NodeFn,
}

impl AlongLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        let row = ItemType::of::<L::Row>();
        Self { row, part: part::<L>, gather: gather::<L>, node: gathered_node::<L::Row, R> }
    }

    /// The most rows of a group that are brought together at once. Those of a transposed view are enough to use whole cache lines.
    pub fn most(&self, axes: &Axes) -> usize {
        let size = self.row.size();
        let strips = match (axes.items().dimensions(), axes.placements()) {
            ([.., outer, inner], [])
                if outer.stride.unsigned_abs() < inner.stride.unsigned_abs() =>
            {
                let sharing =
                    (CACHE_LINE / size / outer.stride.unsigned_abs().max(1)).min(outer.len);
                let rows =
                    (sharing * inner.len).next_power_of_two().min(GATHERED_STRIPS_BYTES / size);
                if rows >= 2 * inner.len { rows } else { 0 }
            }
            _ => 0,
        };
        strips.max(LEAF).max(GATHERED_BYTES / size)
    }
}

/// Goes along the groups of one task.
pub struct Along<'a> {
    context: &'a Context<'a>,
    loops: &'a AlongLoops,
    axes: &'a Axes,
    most: usize,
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
        Self { context, loops, axes, most: loops.most(axes), gathered: None, gatherer }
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
        let most = self.most;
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
                let gathered = self.room(len)?;
                if let Some(gatherer) = &mut self.gatherer {
                    for (number, index) in indices.clone().enumerate() {
                        let (row, strip) = (
                            &gatherer.rows(start, index..index + 1),
                            &Strips::one(0, Dimension { len: 1, ..step }),
                        );
                        (loops.gather)(walker.level, row, strip, gathered.at(number));
                    }
                } else {
                    self.gather(start, indices.clone(), gathered);
                }
                self.of_gathered(gathered, indices, state);
            }
        }
        Ok(())
    }

    /// Calls `each` with the number and the state of each of some neighbouring `groups`, of which the first begins at `start`.
    /// The state is that of `indices`, which make up a node.
    ///
    /// # Safety
    ///
    /// Those groups are a strip of the axes'.
    pub unsafe fn nodes(
        &mut self,
        start: usize,
        groups: Dimension,
        indices: Range<usize>,
        each: &mut dyn FnMut(usize, *mut u8),
    ) -> Result<(), Error> {
        let (&Context { walker, rows, .. }, loops, items, len) =
            (self.context, self.loops, self.axes.items(), indices.len());
        let sharing = match self.axes.are_columns() && self.gatherer.is_none() && len > 0 {
            true => (CACHE_LINE / loops.row.size()).min(groups.len),
            false => 0,
        };
        if sharing > 1 && sharing * len * loops.row.size() > GATHERED_GROUPS_BYTES {
            // SAFETY: passed on from the caller.
            return unsafe { self.in_halves(start, groups, indices, each) };
        }
        // SAFETY: passed on from the caller. The room has the rows of all groups that are taken together.
        with_state(walker.reducer, |state| unsafe {
            for first in (0..groups.len).step_by(sharing.max(1)) {
                let (start, across) = (
                    groups.advance(start, first),
                    Dimension { len: sharing.min(groups.len - first), ..groups },
                );
                if across.len < 2 {
                    self.node(start, indices.clone(), state)?;
                    each(first, state);
                    continue;
                }
                // The gap keeps the groups out of each other's sets of the cache.
                let pitch = len + CACHE_LINE / loops.row.size();
                let gathered = self.room(across.len * pitch)?;
                for strip in items.strips(indices.clone()) {
                    let (first, along) = (
                        start.wrapping_add(items.position(strip.start)),
                        Dimension { len: strip.len(), ..items.inner() },
                    );
                    (loops.gather)(
                        walker.level,
                        rows,
                        &Strips { first, along, across, pitch },
                        gathered.at(strip.start - indices.start),
                    );
                }
                for number in 0..across.len {
                    self.of_gathered(
                        gathered.part(number * pitch..number * pitch + len),
                        indices.clone(),
                        state,
                    );
                    each(first + number, state);
                }
            }
            Ok(())
        })
    }

    /// Does what [`Self::nodes`] does, for each child of the node in turn.
    ///
    /// # Safety
    ///
    /// As for that, and the node has more than a leaf.
    unsafe fn in_halves(
        &mut self,
        start: usize,
        groups: Dimension,
        indices: Range<usize>,
        each: &mut dyn FnMut(usize, *mut u8),
    ) -> Result<(), Error> {
        let (reducer, middle) = (self.context.walker.reducer, middle(&indices));
        let (lefts, size) =
            (Values::new(reducer.state_type(), groups.len)?, reducer.state_type().size());
        // SAFETY: passed on from the caller. The first call sets the state of each group.
        unsafe {
            self.nodes(start, groups, indices.start..middle, &mut |number, left| {
                lefts.at(number).copy_from(left, size)
            })?;
            self.nodes(start, groups, middle..indices.end, &mut |number, right| {
                reducer.merge(lefts.at(number), right);
                each(number, lefts.at(number));
            })
        }
    }

    /// Room for so many rows, until it is next asked for.
    fn room(&mut self, len: usize) -> Result<RawArray<'static>, Error> {
        let room = match self.gathered.take().filter(|room| room.array().len >= len) {
            Some(room) => room,
            None => Values::new(self.loops.row, len)?,
        };
        Ok(self.gathered.insert(room).array().part(0..len))
    }

    /// Brings together the rows with these `indices`, of the group that begins at `start`.
    ///
    /// # Safety
    ///
    /// The group has those rows, and `to` has room for them.
    unsafe fn gather(&self, start: usize, indices: Range<usize>, to: RawArray) {
        let (&Context { walker, rows, .. }, items) = (self.context, self.axes.items());
        let outer = items
            .dimensions()
            .iter()
            .nth_back(1)
            .filter(|outer| outer.stride.unsigned_abs() < items.inner().stride.unsigned_abs());
        let mut all = items
            .strips(indices.clone())
            .map(|strip| (start.wrapping_add(items.position(strip.start)), strip))
            .peekable();
        while let Some((first, strip)) = all.next() {
            let mut strips = Strips {
                pitch: strip.len(),
                ..Strips::one(first, Dimension { len: strip.len(), ..items.inner() })
            };
            while let Some(&outer) = outer
                && strips.across.len * to.item.size() < CACHE_LINE
                && all
                    .next_if(|(next, own)| {
                        own.len() == strip.len() && *next == outer.advance(first, strips.across.len)
                    })
                    .is_some()
            {
                strips.across = Dimension { len: strips.across.len + 1, ..outer };
            }
            // SAFETY: passed on from the caller.
            unsafe {
                (self.loops.gather)(walker.level, rows, &strips, to.at(strip.start - indices.start))
            };
        }
    }

    /// Sets `state` to that of the rows with these `indices`, which have been `gathered`.
    ///
    /// # Safety
    ///
    /// Those rows are set and make up a node, and `state` has room for a state.
    unsafe fn of_gathered(&self, gathered: RawArray, indices: Range<usize>, state: *mut u8) {
        // SAFETY: passed on from the caller.
        unsafe {
            let rows =
                RawRows::new([gathered.address.cast_const()], indices.len(), 0, indices.start);
            Walker { node: self.loops.node, ..self.context.walker }.node(
                &rows,
                0..indices.len(),
                state,
            );
        }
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
