//! Groups of the rows with equal keys. A stable partition makes segments of them, unless tables or open leaves will do.

use std::alloc::Layout;
use std::ops::Range;

use reduce_core::algebra::adaptors::reindexed;
use reduce_core::algebra::decode::Index;
use reduce_core::backend::{
    Backend, Continued, Covered, HostReducer, ItemType, Job, Oracle, RawArray, Values,
};
use reduce_core::data::Value;
use reduce_core::host::{map_tasks, task_len};
use reduce_core::shape::Integers;
use reduce_core::shape::table::{Array, RawRows, Table};
use reduce_core::{Error, Reducer, Reducible};

use super::leaves::LeafLoops;
use super::partition::Keyed;
use super::results::Results;
use super::segments::{self, segments_loop};
use super::{Context, GroupLoops};
use crate::strategy::{Walker, node_fn, with_state};

/// [`fill_table`] with its types erased.
type FillTableFn = unsafe fn(&Keyed, Range<usize>, &Values) -> Result<(), Error>;

/// [`scatter`] with its types erased.
type ScatterFn = unsafe fn(&Keyed, Range<usize>, &mut [usize], &Partition) -> Result<(), Error>;

/// The loops for keys, of one reducer.
pub struct KeyLoops {
    row: &'static ItemType,
    /// Only a reducer that may be regrouped has tables.
    fill_table: Option<FillTableFn>,
    /// Any that has an order has open leaves.
    leaves: Option<LeafLoops>,
    /// The type of an [`Entry`].
    entry: &'static ItemType,
    scatter: ScatterFn,
    /// Reduces the partition's rows as the segments between these offsets.
    reduce_sorted: unsafe fn(&Context, &RawRows, Integers) -> Result<(), Error>,
}

impl KeyLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        Self {
            row: ItemType::of::<L::Row>(),
            fill_table: if R::__DESCRIPTOR.regroups {
                Some(if R::NEEDS_ITEMS { fill_table::<L, R, 1> } else { fill_table::<L, R, 0> })
            } else {
                None
            },
            leaves: if R::ANY_ORDER { None } else { Some(LeafLoops::of::<L, R>()) },
            entry: match R::NEEDS_ITEMS {
                true => {
                    const {
                        &ItemType {
                            ty: <(R::State, bool)>::TYPE,
                            layout: Layout::new::<Entry<R::State, 1>>(),
                        }
                    }
                }
                false => ItemType::of::<R::State>(),
            },
            scatter: scatter::<L>,
            reduce_sorted: reduce_sorted::<L::Row, R>,
        }
    }
}

/// A task's state for a key, and a flag for whether it has seen the key if the reducer needs items.
#[repr(C)]
struct Entry<State, const FLAGS: usize>(State, [bool; FLAGS]);

/// The rows in the order of their keys, and the index of each.
struct Partition {
    rows: Values,
    indices: Values,
}

/// # Safety
///
/// The loops were made for the context's reducer, and the context has a result for each key.
pub unsafe fn reduce(keyed: &Keyed, loops: &KeyLoops) -> Result<(), Error> {
    // SAFETY: passed on from the caller.
    keyed.guarded(|| unsafe { keyed.reduce(loops) })
}

/// # Safety
///
/// As for `Backend::cover`. The walker and the loops were made for the job's reducer.
pub unsafe fn cover(
    walker: Walker,
    loops: &GroupLoops,
    job: &Job,
    continued: Continued,
) -> Result<Covered, Error> {
    let (GroupLoops::Keys(loops), Some(keys)) = (loops, job.integers()) else {
        panic!("the job has the loops for another kind of groups")
    };
    // SAFETY: passed on from the caller. The results of a cover have a room of their own.
    unsafe {
        let (rows, results) =
            (&job.host_rows(0..job.len, 0), &Results::new(RawArray::on_host::<u8>(&[])));
        let context = Context { walker, rows, results };
        let keyed = Keyed::new(&context, job, Integers::new(keys));
        match &loops.leaves {
            Some(leaves) if leaves.suits_cover() && keyed.has_entries() => {
                keyed.guarded(|| leaves.cover(&keyed, job, continued))
            }
            _ => Oracle.cover(job, continued),
        }
    }
}

impl Keyed<'_> {
    /// # Safety
    ///
    /// As for [`reduce`].
    unsafe fn reduce(&self, loops: &KeyLoops) -> Result<(), Error> {
        let (len, reducer) = (self.keys.count(), self.context.walker.reducer);
        let entry_bytes = loops.entry.size();
        if let Some(fill) = loops.fill_table
            && self.has_entries()
            && self.count.saturating_mul(entry_bytes) <= len * reducer.row_bytes()
        {
            let tables = map_tasks(len, self.task_len(entry_bytes), &|rows| {
                let table = Values::new(loops.entry, self.count + 1)?;
                // SAFETY: passed on from the caller. The table has an entry for each key, and one more.
                unsafe { fill(self, rows, &table) }.map(|()| table)
            });
            self.finish_tables(&tables.into_iter().collect::<Result<Vec<_>, _>>()?, entry_bytes);
            return Ok(());
        }

        if let Some(leaves) = &loops.leaves
            && self.has_entries()
            && leaves.fits(self, len * (loops.row.size() + size_of::<Index>()))
        {
            // SAFETY: passed on from the caller.
            return unsafe { leaves.reduce(self) };
        }

        let places = self.places(size_of::<usize>(), 1, &[])?;
        let grouped = places.offsets[self.count];
        let partition = Partition {
            rows: Values::new(loops.row, grouped)?,
            indices: Values::new(ItemType::of::<Index>(), grouped)?,
        };
        // SAFETY: the counts gave this task these places.
        let offsets =
            places.fill(&|rows, next| unsafe { (loops.scatter)(self, rows, next, &partition) })?;
        let arrays = [&partition.rows, &partition.indices].map(|array| array.at(0).cast_const());
        // SAFETY: each row of a group has gone to a place of its own.
        unsafe {
            let sorted = RawRows::new(arrays, grouped, 0, 0);
            (loops.reduce_sorted)(self.context, &sorted, Integers::of(&offsets))
        }
    }

    /// Merges the states of each key, and finishes them.
    fn finish_tables(&self, tables: &[Values], entry_bytes: usize) {
        let Context { walker: Walker { reducer, .. }, results, .. } = *self.context;
        map_tasks(self.count, task_len(self.count, reducer.row_bytes()), &|keys| {
            with_state(reducer, |state| {
                for key in keys {
                    let (flag, mut has_rows) = (reducer.state_type().size(), false);
                    // SAFETY: each entry is a state of the reducer and then any flag. No other task has this key.
                    unsafe {
                        reducer.identity(state);
                        for entry in tables.iter().map(|table| table.at(key)) {
                            reducer.merge(state, entry);
                            has_rows |= entry_bytes == flag || *entry.add(flag).cast::<bool>();
                        }
                        results.finish_erased(reducer, key, state, has_rows);
                    }
                }
            });
        });
    }
}

/// Sets each entry of `table` to the state of those of `numbers` that have its key.
///
/// # Safety
///
/// The context is that of `L` and `R`, and the table has room for an [`Entry`] for each key, and for one more.
unsafe fn fill_table<L: Table, R: Reducer<L::Row>, const FLAGS: usize>(
    keyed: &Keyed,
    numbers: Range<usize>,
    table: &Values,
) -> Result<(), Error> {
    // SAFETY: passed on from the caller. Each entry is set first.
    unsafe {
        let (reducer, entries) = (
            *keyed.context.walker.reducer.typed::<R>(),
            table.at(0).cast::<Entry<R::State, FLAGS>>(),
        );
        (0..=keyed.count)
            .for_each(|key| entries.add(key).write(Entry(reducer.identity(), [false; FLAGS])));
        keyed.for_each_entry::<L, _, _>(
            numbers,
            entries,
            |entry| entry,
            move |number, row, entry| {
                let Entry(state, is_seen) = &mut *entry;
                reducer.push(state, row, number);
                *is_seen = [true; FLAGS];
            },
        )
    }
}

/// Moves each of `numbers` to the `next` place of its key.
///
/// # Safety
///
/// The context's rows and the partition's are those of `L`. No other thread has these places.
unsafe fn scatter<L: Table>(
    keyed: &Keyed,
    numbers: Range<usize>,
    next: &mut [usize],
    partition: &Partition,
) -> Result<(), Error> {
    let (sorted, indices) = (partition.rows.array(), partition.indices.array());
    keyed.for_each(numbers, move |number, key| {
        let place = next[key];
        assert!(place < sorted.len);
        // SAFETY: passed on from the caller. The number is a row's.
        unsafe {
            let row = keyed.context.rows.typed::<L>().get(number);
            sorted.address.cast::<L::Row>().add(place).write(row);
            indices.address.cast::<Index>().add(place).write(Index::new(number));
        }
        next[key] = place + 1;
    })
}

/// # Safety
///
/// The context's reducer is an `R`. The rows are an array of `T` beside one of [`Index`].
unsafe fn reduce_sorted<T: Reducible, R: Reducer<T>>(
    context: &Context,
    rows: &RawRows,
    offsets: Integers,
) -> Result<(), Error> {
    #[inline(always)]
    unsafe fn with<L: Table, R: Reducer<L::Row>>(
        reducer: &R,
        context: &Context,
        rows: &RawRows,
        offsets: Integers,
    ) -> Result<(), Error> {
        let (reducer, node) = (HostReducer::new::<L, R>(reducer), const { node_fn::<L, R>() });
        let walker = Walker { level: context.walker.level, reducer, node };
        // SAFETY: passed on from the caller. Both reducers have the same output.
        unsafe {
            segments::reduce(&Context { walker, rows, ..*context }, segments_loop::<L, R>, offsets)
        }
    }

    // SAFETY: passed on from the caller.
    unsafe {
        let reducer = reindexed(*context.walker.reducer.typed::<R>());
        with::<(Array<T>, Array<Index>), _>(&reducer, context, rows, offsets)
    }
}
