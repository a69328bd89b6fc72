//! Reduces the rows of each key in their order, with no partition.
//!
//! A count of the keys gives each row its *place* in its group, and so its leaf. Each task pushes its rows to open leaves of its
//! own, which it then copies to where the leaves of each key follow each other. A leaf belongs to the task in which it starts,
//! so a task only notes the few *late* rows that go on with a leaf of an earlier one. Then each *band* of keys gets its late
//! rows, and its leaves are merged.

use std::ops::Range;

use reduce_core::algebra::forest::Cover;
use reduce_core::algebra::order::{LEAF, merge_in_pairs};
use reduce_core::backend::{Continued, Covered, HostReducer, Job, RawArray, Values};
use reduce_core::host::{copied, map_tasks, reserve, task_len};
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer, Reducible};

use super::partition::{Keyed, Places};
use crate::strategy::with_state;

/// Marks the place of a late row.
const IS_LATE: usize = 1 << (usize::BITS - 1);

/// The key and the number of each late row of one task and one band, in their order.
type Late = Vec<[usize; 2]>;

/// [`fill`] with its types erased.
type FillFn = unsafe fn(
    &Keyed,
    Range<usize>,
    &mut [usize],
    RawArray,
    &mut dyn FnMut(usize, usize),
) -> Result<(), Error>;

/// The loops for open leaves, of one reducer.
pub struct LeafLoops {
    state_bytes: usize,
    fill: FillFn,
    merge: unsafe fn(HostReducer, RawArray),
}

/// The leaves of all keys, but for their late rows.
struct Leaves {
    states: Values,
    places: Places,
    /// The keys of a band, which are a power of two.
    band: usize,
    /// For each task, the late rows of each band.
    late: Vec<Vec<Late>>,
}

impl LeafLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        Self { state_bytes: size_of::<R::State>(), fill: fill::<L, R>, merge: merge::<L::Row, R> }
    }

    /// Whether the leaves and the tables take no more memory than so many bytes.
    pub fn fits(&self, keyed: &Keyed, bytes: usize) -> bool {
        let leaves = keyed.count.saturating_add(keyed.keys.count() / LEAF);
        leaves.saturating_mul(2 * self.state_bytes + size_of::<usize>()) <= bytes
    }

    /// Whether the leaves take about as much memory as a list of the rows would, or less.
    pub fn suits_cover(&self) -> bool {
        self.state_bytes <= 2 * LEAF * size_of::<usize>()
    }

    /// Finishes the group of each key.
    ///
    /// # Safety
    ///
    /// The loops were made for the context's reducer, and the context has a result for each key.
    pub unsafe fn reduce(&self, keyed: &Keyed) -> Result<(), Error> {
        let (reducer, rows, results) =
            (keyed.context.walker.reducer, keyed.context.rows, keyed.context.results);
        // SAFETY: passed on from the caller. No two bands have the same key.
        unsafe {
            let leaves = self.fill(keyed, &[])?;
            map_tasks(keyed.count, leaves.band, &|keys| {
                leaves.for_each_late(&keys, |_, leaf, number| {
                    reducer.push(leaves.states.at(leaf), rows, number..number + 1)
                });
                keys.for_each(|key| match leaves.of(key) {
                    RawArray { len: 0, .. } => with_state(reducer, |state| {
                        reducer.identity(state);
                        results.finish_erased(reducer, key, state, false);
                    }),
                    own => {
                        (self.merge)(reducer, own);
                        results.finish_erased(reducer, key, own.address, true);
                    }
                });
            });
        }
        Ok(())
    }

    /// Covers the rows of each key. Those of a head are late for a leaf that no task has.
    ///
    /// # Safety
    ///
    /// As for `Backend::cover`. The loops were made for the job's reducer.
    pub unsafe fn cover(
        &self,
        keyed: &Keyed,
        job: &Job,
        continued: Continued,
    ) -> Result<Covered, Error> {
        let (reducer, items, rows, before) =
            (job.reducer.host, continued.items.host, keyed.context.rows, continued.before);
        // SAFETY: passed on from the caller. The room was made for each head and node, and no two bands have the same key.
        unsafe {
            let leaves = self.fill(keyed, before)?;
            let (starts, mut lens) = (&leaves.places.starts, reserve(keyed.count)?);
            lens.extend(
                starts[starts.len() - 1].iter().zip(&starts[0]).map(|(end, start)| end - start),
            );
            let covered = continued.reserve(job, lens)?;
            let (mut first_heads, mut first_nodes, mut next) =
                (reserve(keyed.count)?, reserve(keyed.count)?, [0; 2]);
            for cover in continued.covers(&covered.lens) {
                first_heads.push(next[0]);
                first_nodes.push(next[1]);
                next = [next[0] + cover.head.len(), next[1] + cover.nodes().count()];
            }
            let band = |keys: Range<usize>| {
                let mut heads = copied(&first_heads[keys.clone()])?;
                with_state(items, |item| {
                    leaves.for_each_late(&keys, |key, leaf, number| {
                        if before[key].is_multiple_of(LEAF)
                            || leaf > leaves.places.offsets[key] / LEAF
                        {
                            return reducer.push(leaves.states.at(leaf), rows, number..number + 1);
                        }
                        items.identity(item);
                        items.push(item, rows, number..number + 1);
                        _ = items.finish(item, true, covered.heads.at(heads[key - keys.start]));
                        heads[key - keys.start] += 1;
                    });
                });
                for key in keys {
                    let (cover, skipped) = (
                        Cover::of(before[key]..before[key] + covered.lens[key]),
                        before[key] / LEAF,
                    );
                    for (place, node) in (first_nodes[key]..).zip(cover.nodes()) {
                        let own = leaves
                            .of(key)
                            .part(node.start / LEAF - skipped..node.end.div_ceil(LEAF) - skipped);
                        (self.merge)(reducer, own);
                        _ = reducer.finish(own.address, true, covered.nodes.at(place));
                    }
                }
                Ok(())
            };
            map_tasks(keyed.count, leaves.band, &band)
                .into_iter()
                .collect::<Result<(), Error>>()
                .map(|()| covered)
        }
    }

    /// Pushes each row to its leaf, unless it is late.
    ///
    /// # Safety
    ///
    /// The loops were made for the context's reducer.
    unsafe fn fill(&self, keyed: &Keyed, before: &[usize]) -> Result<Leaves, Error> {
        let reducer = keyed.context.walker.reducer;
        let places = keyed.places(self.state_bytes + size_of::<usize>(), LEAF, before)?;
        let (len, states) = (
            keyed.keys.count(),
            Values::new(reducer.state_type(), places.offsets[keyed.count] / LEAF)?,
        );
        let band = keyed
            .count
            .div_ceil(len.div_ceil(task_len(len, reducer.row_bytes())).max(1))
            .next_power_of_two();
        let late = places.map_tasks(&|rows, task| {
            let spans = || {
                places.starts[task]
                    .iter()
                    .zip(&places.starts[task + 1])
                    .map(|(&start, &end)| start..end)
            };
            let owned = |span: &Range<usize>| span.start.div_ceil(LEAF)..span.end.div_ceil(LEAF);
            let (mut next, mut count, mut late) =
                (reserve(keyed.count + 1)?, 0, vec![0; keyed.count.div_ceil(band)]);
            for (key, span) in spans().enumerate() {
                next.push(
                    count * LEAF
                        + if span.start.is_multiple_of(LEAF) {
                            0
                        } else {
                            IS_LATE | (span.start % LEAF)
                        },
                );
                count += owned(&span).len();
                late[key >> band.trailing_zeros()] +=
                    span.len().min(span.start.wrapping_neg() % LEAF);
            }
            // The rows that are in no group have places past all leaves.
            next.push(count * LEAF);
            let (own, mut late) = (
                Values::new(states.array().item, count)?,
                late.into_iter().map(reserve).collect::<Result<Vec<Late>, _>>()?,
            );
            // SAFETY: passed on from the caller. The counts gave each task its leaves.
            unsafe {
                (self.fill)(keyed, rows, &mut next, own.array(), &mut |key, number| {
                    late[key >> band.trailing_zeros()].push([key, number])
                })?;
                spans().map(|span| owned(&span)).filter(|leaves| !leaves.is_empty()).fold(
                    0,
                    |first, leaves| {
                        states.at(leaves.start).copy_from_nonoverlapping(
                            own.at(first),
                            leaves.len() * self.state_bytes,
                        );
                        first + leaves.len()
                    },
                );
            }
            Ok(late)
        })?;
        Ok(Leaves { states, places, band, late })
    }
}

impl Leaves {
    fn of(&self, key: usize) -> RawArray<'_> {
        self.states
            .array()
            .part(self.places.offsets[key] / LEAF..self.places.offsets[key + 1] / LEAF)
    }

    /// Calls `each` with the key, the leaf and the number of each late row of a band, in their order.
    #[inline(always)]
    fn for_each_late(&self, band: &Range<usize>, mut each: impl FnMut(usize, usize, usize)) {
        for (late, starts) in self.late.iter().zip(&self.places.starts) {
            late[band.start / self.band]
                .iter()
                .for_each(|&[key, number]| each(key, starts[key] / LEAF, number));
        }
    }
}

/// Sets a task's `leaves` from the rows with these `numbers`, and calls `late` with the key and the number of each late one.
///
/// # Safety
///
/// The context is that of `L` and `R`. `next` has the place in those leaves of each key's first row, and one more. That of a late
/// row is a leaf too far on.
unsafe fn fill<L: Table, R: Reducer<L::Row>>(
    keyed: &Keyed,
    numbers: Range<usize>,
    next: &mut [usize],
    leaves: RawArray,
    late: &mut dyn FnMut(usize, usize),
) -> Result<(), Error> {
    // SAFETY: passed on from the caller. Each leaf is set first.
    unsafe {
        let (reducer, table) = (*keyed.context.walker.reducer.typed::<R>(), next.as_mut_ptr());
        let (states, count) = (leaves.address.cast::<R::State>(), leaves.len);
        (0..count).for_each(|leaf| states.add(leaf).write(reducer.identity()));
        let locate = move |next: *mut usize| {
            let place = next.replace(*next + 1);
            if place & IS_LATE == 0 {
                return place;
            }
            cold_path();
            *next = if (*next).is_multiple_of(LEAF) { *next - IS_LATE - LEAF } else { *next };
            IS_LATE | next.offset_from_unsigned(table)
        };
        keyed.for_each_entry::<L, _, _>(numbers, table, locate, move |number, row, place| {
            if place / LEAF < count {
                reducer.push(&mut *states.add(place / LEAF), row, number);
            } else if place & IS_LATE != 0 {
                cold_path();
                late(place ^ IS_LATE, number);
            }
        })
    }
}

/// Does what `HostReducer::merge_nodes` does, with no call for each merge.
///
/// # Safety
///
/// As for that. The reducer is an `R`.
unsafe fn merge<T: Reducible, R: Reducer<T>>(reducer: HostReducer, nodes: RawArray) {
    let states = nodes.address.cast::<R::State>();
    // SAFETY: passed on from the caller.
    merge_in_pairs(nodes.len, |left, right| unsafe {
        reducer.typed::<R>().merge(&mut *states.add(left), &*states.add(right))
    });
}

/// Marks a branch as seldom taken, as `std::hint::cold_path` does from Rust 1.95 on.
#[cold]
#[inline(always)]
fn cold_path() {}
