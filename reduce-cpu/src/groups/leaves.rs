//! Reduces the rows of each key in their order, with no partition.
//!
//! A count of the keys gives each row its *place* in its group. Each task keeps an open leaf for each key, and sets
//! it aside when it is full. A leaf belongs to the task in which it starts, so a task only notes the few rows that go
//! on with a leaf of an earlier one. Those are pushed afterwards, and then each key's leaves are merged.

use std::alloc::Layout;
use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{ItemType, RawArray, Values};
use reduce_core::data::Value;
use reduce_core::host::{map_tasks, reserve, task_len, thread_count};
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer};

use super::partition::Keyed;
use crate::strategy::with_state;

/// Marks the place of a row whose leaf started in an earlier task.
const IS_LATE: usize = 1 << (usize::BITS - 1);

/// The leaf and the number of each row that goes on with a leaf of an earlier task, in their order.
type Late = Vec<[usize; 2]>;

/// A task's open leaf for a key, and the place of that key's next row.
#[repr(C)]
struct Open<State>(State, usize);

/// [`fill`] with its types erased.
type FillFn =
    unsafe fn(&Keyed, Range<usize>, &[usize], [RawArray; 2], &mut Late) -> Result<(), Error>;

/// The loop for open leaves, of one reducer.
pub struct LeafLoop {
    /// The type of an [`Open`].
    open: &'static ItemType,
    fill: FillFn,
}

impl LeafLoop {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        let open = const {
            &ItemType { ty: <(R::State, usize)>::TYPE, layout: Layout::new::<Open<R::State>>() }
        };
        Self { open, fill: fill::<L, R> }
    }

    /// Whether the leaves and one task's open ones take no more memory than so many bytes.
    pub fn fits(&self, keyed: &Keyed, bytes: usize) -> bool {
        keyed.count.saturating_add(keyed.keys.count() / LEAF).saturating_mul(self.open.size())
            <= bytes
    }

    /// Finishes the group of each key.
    ///
    /// # Safety
    ///
    /// The loop was made for the context's reducer, and the context has a result for each key.
    pub unsafe fn reduce(&self, keyed: &Keyed) -> Result<(), Error> {
        let (reducer, rows, results) =
            (keyed.context.walker.reducer, keyed.context.rows, keyed.context.results);
        let places = keyed.places(self.open.size() + size_of::<usize>(), LEAF)?;
        let leaves = Values::new(reducer.state_type(), places.offsets[keyed.count] / LEAF)?;
        let leaves = leaves.array();
        // SAFETY: passed on from the caller. The counts gave each task its leaves, and then each is one part's.
        unsafe {
            let (late, offsets) = places.fill(&|rows, starts| {
                let open = Values::new(self.open, keyed.count)?;
                let mut late = reserve(
                    starts
                        .iter()
                        .map(|start| start.wrapping_neg() % LEAF)
                        .sum::<usize>()
                        .min(rows.len()),
                )?;
                (self.fill)(keyed, rows, starts, [open.array(), leaves], &mut late).map(|()| late)
            })?;
            let tasks =
                leaves.len.div_ceil(task_len(leaves.len, LEAF * reducer.row_bytes())).max(1);
            map_tasks(leaves.len, leaves.len.div_ceil(tasks.min(thread_count())).max(1), &|own| {
                for &[leaf, number] in late.iter().flatten().filter(|[leaf, _]| own.contains(leaf))
                {
                    reducer.push(leaves.at(leaf), rows, number..number + 1);
                }
            });
            let finish =
                |key: usize| match leaves.part(offsets[key] / LEAF..offsets[key + 1] / LEAF) {
                    RawArray { len: 0, .. } => with_state(reducer, |state| {
                        reducer.identity(state);
                        results.finish_erased(reducer, key, state, false);
                    }),
                    own => {
                        reducer.merge_nodes(own);
                        results.finish_erased(reducer, key, own.address, true);
                    }
                };
            map_tasks(keyed.count, keyed.count.div_ceil(tasks).max(1), &|keys| {
                keys.for_each(finish)
            });
        }
        Ok(())
    }
}

/// Sets the leaves that start in the rows with these `numbers`, given the place of each key's first row among them.
///
/// # Safety
///
/// The context is that of `L` and `R`. There is room for an [`Open`] for each key, and no other thread has the leaves.
unsafe fn fill<L: Table, R: Reducer<L::Row>>(
    keyed: &Keyed,
    numbers: Range<usize>,
    starts: &[usize],
    [open, leaves]: [RawArray; 2],
    late: &mut Late,
) -> Result<(), Error> {
    // SAFETY: passed on from the caller. Each key is below the count, and each number is a row's.
    unsafe {
        let (reducer, rows) =
            (keyed.context.walker.reducer.typed::<R>(), keyed.context.rows.typed::<L>());
        let open = open.address.cast::<Open<R::State>>();
        let set_aside = move |place: usize, state: &R::State| {
            assert!(place / LEAF < leaves.len);
            leaves.address.cast::<R::State>().add(place / LEAF).write(*state);
        };
        for (key, &start) in starts.iter().enumerate() {
            open.add(key).write(Open(
                reducer.identity(),
                if start.is_multiple_of(LEAF) { start } else { start | IS_LATE },
            ));
        }
        // In the closure's own copy, the compiler sees that no leaf changes an address.
        let rows = rows.part(0..rows.count(), 0);
        keyed.for_each(numbers, move |number, key| {
            let Open(state, next) = &mut *open.add(key);
            let place = *next;
            *next = place + 1;
            if place & IS_LATE != 0 {
                late.push([(place ^ IS_LATE) / LEAF, number]);
                *next ^= if next.is_multiple_of(LEAF) { IS_LATE } else { 0 };
                return;
            }
            reducer.push(state, rows.get(number), number);
            if (place + 1).is_multiple_of(LEAF) {
                set_aside(place, state);
                *state = reducer.identity();
            }
        })?;
        for Open(state, next) in std::slice::from_raw_parts(open, starts.len()) {
            if next & IS_LATE == 0 && !next.is_multiple_of(LEAF) {
                set_aside(*next, state);
            }
        }
    }
    Ok(())
}
