//! Groups of consecutive rows, of any lengths.

use std::mem::MaybeUninit;

use reduce_core::algebra::order::LEAF;
use reduce_core::host::{map_tasks, task_len};
use reduce_core::shape::Integers;
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer};

use super::Context;
use crate::schedule;
use crate::strategy::node_fn;
use crate::tuning::SEGMENT_WEIGHT;

/// Consecutive segments, which lie in the rows.
pub struct Segments<'a> {
    /// The number of the first.
    pub first: usize,
    /// The offset of the first.
    pub start: usize,
    pub ends: &'a [usize],
    /// A segment with more rows is shared among threads.
    pub longest: usize,
}

/// Reduces and finishes segments that no other thread has, for the reducer that the function was made for.
pub type SegmentsFn = unsafe fn(&Context, &Segments) -> Result<(), Error>;

/// # Safety
///
/// `each` was made for the context's reducer, and the context has a result for each segment.
pub unsafe fn reduce(context: &Context, each: SegmentsFn, offsets: Integers) -> Result<(), Error> {
    offsets.check_all_offsets(context.rows.count())?;
    // SAFETY: the offsets were checked, and no other task has these segments.
    share(offsets, context.walker.reducer.row_bytes(), &|segments| unsafe {
        each(context, segments)
    })
}

/// Shares the segments between valid `offsets` among tasks, which call `each` with a few at a time.
pub fn share(
    offsets: Integers,
    row_bytes: usize,
    each: &(dyn Fn(&Segments) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let count = offsets.count();
    // A task has the segments that start in an equal share of the work.
    let offset = |segment| offsets.value(segment) as usize;
    let work_before = |segment| offset(segment) - offset(0) + SEGMENT_WEIGHT * segment;
    let task = task_len(work_before(count - 1), row_bytes);
    let first_from = |work: usize| {
        let (mut low, mut high) = (0, count - 1);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) =
                if work_before(middle) < work { (middle + 1, high) } else { (low, middle) };
        }
        low
    };
    let outcomes = map_tasks(work_before(count - 1), task, &|work| {
        let (first, last) = (first_from(work.start), first_from(work.end));
        let mut start = offset(first);
        offsets.for_each_block(first + 1..last + 1, &mut |next, ends| {
            let segments = Segments { first: next - 1, start, ends, longest: 2 * task };
            start = ends[ends.len() - 1];
            each(&segments)
        })
    });
    outcomes.into_iter().collect()
}

/// The [`SegmentsFn`] for `R`.
///
/// # Safety
///
/// As that type describes.
pub unsafe fn segments_loop<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    segments: &Segments,
) -> Result<(), Error> {
    let (&Segments { first, mut start, ends, longest }, walker) = (segments, context.walker);
    // SAFETY: passed on from the caller. Either branch sets the state.
    unsafe {
        let (reducer, rows) = (walker.reducer.typed::<R>(), context.rows.typed::<L>());
        let mut number = 0;
        while let Some(&end) = ends.get(number) {
            let state = if end - start <= LEAF {
                let (mut state, mut index) = (reducer.identity(), 0);
                while index < end - start {
                    reducer.push(&mut state, rows.get(start + index), index);
                    index += 1;
                }
                state
            } else {
                let mut state = MaybeUninit::<R::State>::uninit();
                let (part, room) = (rows.part(start..end, 0), state.as_mut_ptr().cast());
                if end - start > longest {
                    schedule::node(walker, part.raw(), room)?;
                } else {
                    (const { node_fn::<L, R>() })(
                        walker.level,
                        walker.reducer,
                        part.raw(),
                        0..end - start,
                        room,
                    );
                }
                state.assume_init()
            };
            context.results.finish(reducer, first + number, &state, end > start);
            (start, number) = (end, number + 1);
        }
    }
    Ok(())
}
