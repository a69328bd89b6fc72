//! Columns of a reducer that takes any order and no vector lanes. Each row goes straight to the state of its column, in the order of memory.

use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::backend::Values;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{Axes, Dimension, View};

use super::Context;
use crate::simd::batch::{CACHE_LINE, LANES, prefetch_rows};
use crate::simd::level::on_level;
use crate::tuning::{SWEPT_AHEAD_BYTES, SWEPT_STATE_BYTES};

/// The loop for sweeping columns, of one reducer.
#[derive(Clone, Copy)]
pub struct SweptLoops {
    /// With fewer columns, the reducer's own strategy gains more than gathering their rows costs.
    least: usize,
    sweep: unsafe fn(&Context, &Slab, *mut u8),
}

/// The rows with some `indices` of neighbouring `groups`, of which the first begins at `start`.
pub struct Slab<'a> {
    pub start: usize,
    pub groups: Dimension,
    pub items: &'a View,
    pub indices: Range<usize>,
}

impl SweptLoops {
    /// The loop for `R`, which does not go across, if it suits.
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Option<Self> {
        if !R::ANY_ORDER || R::__DESCRIPTOR.counts || L::BYTES >= CACHE_LINE {
            return None;
        }
        Some(Self { least: if R::SELECTS { LANES } else { 2 }, sweep: sweep_on_level::<L, R> })
    }

    /// How many groups are taken together, if the axes suit.
    pub fn width(self, axes: &Axes, state_bytes: usize) -> Option<usize> {
        let suits = axes.are_columns()
            && axes.placements().is_empty()
            && axes.groups().inner().len >= self.least;
        suits.then(|| {
            (SWEPT_STATE_BYTES / state_bytes.max(1))
                .max(LANES)
                .next_power_of_two()
                .min(axes.groups().inner().len)
        })
    }

    /// Sets the first of `states` to that of each column.
    ///
    /// # Safety
    ///
    /// The loop was made for the context's reducer, the columns lie in its rows, and each has room for its state.
    pub unsafe fn run(self, context: &Context, slab: &Slab, states: &Values) {
        // SAFETY: passed on from the caller.
        unsafe {
            (0..slab.groups.len)
                .for_each(|number| context.walker.reducer.identity(states.at(number)));
            (self.sweep)(context, slab, states.at(0));
        }
    }
}

/// # Safety
///
/// The context is that of `L` and `R`, the columns lie in its rows, and each has a state.
unsafe fn sweep_on_level<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    slab: &Slab,
    states: *mut u8,
) {
    // SAFETY: passed on from the caller.
    let (reducer, rows, states) = unsafe {
        (
            context.walker.reducer.typed::<R>(),
            context.rows.typed::<L>(),
            std::slice::from_raw_parts_mut(states.cast(), slab.groups.len),
        )
    };
    // SAFETY: passed on from the caller.
    on_level!(narrow context.walker.level, sweep::<L: Table, R: Reducer<L::Row>>(
        reducer: &R, rows: &Rows<L>, slab: &Slab, states: &mut [R::State]
    ));
}

/// # Safety
///
/// The columns lie in the rows.
#[inline(always)]
unsafe fn sweep<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    slab: &Slab,
    states: &mut [R::State],
) {
    let &Slab { start, groups, items, ref indices } = slab;
    let (step, ahead) = (items.inner(), SWEPT_AHEAD_BYTES.div_ceil(groups.len * L::COST));
    for strip in items.strips(indices.clone()) {
        let mut first = start.wrapping_add(items.position(strip.start));
        for index in strip {
            prefetch_rows(
                rows,
                step.advance(first, ahead),
                groups.len.min(SWEPT_AHEAD_BYTES / L::COST),
            );
            for (number, state) in states.iter_mut().enumerate() {
                // SAFETY: passed on from the caller.
                reducer.push(state, unsafe { rows.get(groups.advance(first, number)) }, index);
            }
            first = step.advance(first, 1);
        }
    }
}
