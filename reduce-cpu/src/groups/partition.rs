//! A stable counting sort of rows by their keys.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use reduce_core::Error;
use reduce_core::backend::{Job, RawArray};
use reduce_core::host::{filled, map_tasks, reserve, task_len, thread_count};
use reduce_core::shape::table::{Positions, Table};
use reduce_core::shape::{INTEGER_BLOCK, Integers, MAX_ITEMS};

use super::Context;
use crate::simd::batch::{prefetch, prefetch_rows};
use crate::tuning::{CACHED_TABLE_BYTES, KEYS_AHEAD, KEYS_TOGETHER};

/// The rows take this many times the bytes of all tasks' tables, unless there is only one table.
const ROWS_TO_TABLES: usize = 2;

/// They take this many times those bytes, unless a thread would then have no task.
const ROWS_TO_SMALL_TABLES: usize = 256;

/// A job's rows beside their keys, which have to be below `count`.
pub struct Keyed<'a> {
    pub context: &'a Context<'a>,
    pub keys: Integers<'a>,
    pub count: usize,
    job: &'a Job<'a>,
}

/// Where the rows go in the order of their keys.
pub struct Places {
    rows: usize,
    task: usize,
    /// Where each task's rows of each key start, and then where those of the last end.
    pub starts: Vec<Vec<usize>>,
    /// Where the rows of each key start, and where the last end.
    pub offsets: Vec<usize>,
}

/// Moves some rows, each to the next place of its key.
type Scatter<'a> = dyn Fn(Range<usize>, &mut [usize]) -> Result<(), Error> + Sync + 'a;

impl<'a> Keyed<'a> {
    /// # Safety
    ///
    /// The job is the context's, and is one for these keys.
    pub unsafe fn new(context: &'a Context<'a>, job: &'a Job<'a>, keys: Integers<'a>) -> Self {
        assert!(keys.count() == context.rows.count() && keys.count() <= MAX_ITEMS);
        Self { context, keys, count: job.group_count(), job }
    }

    fn is_masked(&self, row: usize) -> bool {
        // SAFETY: the context's rows are those of the job.
        unsafe { self.job.may_lack_key(self.context.rows, row) }
    }

    /// Gives the outcome of `work`. A bad key is that even if an item panics, as on a GPU. Else the tasks' order would
    /// decide.
    pub fn guarded<O>(&self, work: impl FnOnce() -> Result<O, Error>) -> Result<O, Error> {
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|panic| self.check().and_then(|()| resume_unwind(panic)))
    }

    /// Whether the keys are few enough for [`for_each_entry`](Self::for_each_entry).
    pub fn has_entries(&self) -> bool {
        self.count <= i32::MAX as usize
    }

    /// Calls `each` with the keys of `rows` in blocks, and with the number of each block's first row, up to the first bad key.
    /// A row that is in no group gets the key `count`, and pushing it changes no state.
    fn for_each_block(
        &self,
        rows: Range<usize>,
        each: &mut dyn FnMut(usize, &[u32]),
    ) -> Result<(), Error> {
        assert!(self.has_entries());
        let (count, mut room, mut clamped) =
            (self.count as u32, [0; INTEGER_BLOCK], [0; INTEGER_BLOCK]);
        let greatest = count.wrapping_sub(u32::from(!self.job.may_lack_keys));
        for first in rows.clone().step_by(INTEGER_BLOCK) {
            let block = first..rows.end.min(first + INTEGER_BLOCK);
            let keys = self.keys.narrow(block.clone(), &mut room);
            // The top bit of a difference compares two keys in vectors of any width.
            if keys
                .iter()
                .fold(0, |all, &key| all | key | greatest.wrapping_sub(key))
                .leading_zeros()
                > 0
            {
                each(first, keys);
                continue;
            }
            self.for_each(block, |_, _| {})?;
            clamped.iter_mut().zip(keys).for_each(|(place, &key)| *place = key.min(count));
            each(first, &clamped[..keys.len()]);
        }
        Ok(())
    }

    /// Calls `each` with the number and the key of each of `rows` that is in a group, up to the first bad key.
    #[inline(always)]
    pub fn for_each(
        &self,
        rows: Range<usize>,
        each: impl FnMut(usize, usize),
    ) -> Result<(), Error> {
        self.keys.for_each_key(rows, self.count, &|row| self.is_masked(row), each)
    }

    /// Calls `each` with the number of each of `numbers`, its row, and what `locate` has made of its key's entry in a table. That
    /// has one more for the rows that are in no group.
    ///
    /// # Safety
    ///
    /// The context's rows are those of `L`. The entries are set, and nothing else uses them.
    #[inline(always)]
    pub unsafe fn for_each_entry<L: Table, E, X>(
        &self,
        numbers: Range<usize>,
        entries: *mut E,
        locate: impl Fn(*mut E) -> X,
        mut each: impl FnMut(usize, L::Row, X),
    ) -> Result<(), Error> {
        let is_large = self.count * size_of::<E>() > CACHED_TABLE_BYTES;
        // SAFETY: passed on from the caller. No key is above the count, and each number is a row's.
        self.for_each_block(numbers, &mut move |first, keys| unsafe {
            // In a copy of its own, the compiler sees that no entry changes an address.
            let (rows, entries) =
                (self.context.rows.typed::<L>().part(0..self.keys.count(), 0), entries);
            let (later_keys, key_bytes) =
                (self.keys.address_of(first + KEYS_AHEAD), self.keys.size());
            if is_large {
                keys.iter().for_each(|&key| prefetch(entries.add(key as usize).cast()));
            }
            // A chip that does not guess the addresses of stores makes each later read wait for them, so several keys are read first.
            let (batches, rest) = keys.as_chunks::<KEYS_TOGETHER>();
            let (mut number, mut places) =
                (first, [const { MaybeUninit::uninit() }; KEYS_TOGETHER]);
            for &batch in batches {
                // Requests in a burst would leave the core waiting for the first of them, with no work to do.
                prefetch(later_keys.wrapping_add((number - first) * key_bytes));
                prefetch_rows(&rows, number + KEYS_AHEAD, KEYS_TOGETHER);
                // An array's `map` would not be inlined.
                for (place, key) in places.iter_mut().zip(batch) {
                    place.write(locate(entries.add(key as usize)));
                }
                for place in &places {
                    each(number, rows.get(number), place.assume_init_read());
                    number += 1;
                }
            }
            for (number, &key) in (number..).zip(rest) {
                each(number, rows.get(number), locate(entries.add(key as usize)));
            }
        })
    }

    pub fn check(&self) -> Result<(), Error> {
        self.for_each(0..self.keys.count(), |_, _| {})
    }

    /// The rows of a task that has so many bytes for each key.
    pub fn task_len(&self, bytes: usize) -> usize {
        let (len, row_bytes) = (self.keys.count(), self.context.walker.reducer.row_bytes());
        let least = self.count.saturating_mul(bytes * ROWS_TO_TABLES) / row_bytes;
        let ample = least
            .saturating_mul(ROWS_TO_SMALL_TABLES / ROWS_TO_TABLES)
            .min(len.div_ceil(thread_count()));
        task_len(len, row_bytes).max(ample).max(least)
    }

    /// The position of each row in the order of the keys, and the offsets of the keys.
    pub fn order(&self) -> Result<(Vec<usize>, Vec<usize>), Error> {
        let places = self.places(size_of::<usize>(), 1, &[])?;
        let len = places.offsets[self.count];
        let mut order = reserve::<usize>(len)?;
        let room = RawArray::on_host(std::ptr::slice_from_raw_parts_mut(order.as_mut_ptr(), len));
        let offsets = places.fill(&|rows, next| {
            self.for_each(rows, |number, key| {
                next[key] += 1;
                // SAFETY: the counts gave this task this place.
                unsafe {
                    room.part(next[key] - 1..next[key]).address.cast::<usize>().write(number)
                };
            })
        })?;
        // SAFETY: each row of a group has set a place of its own.
        unsafe { order.set_len(len) };
        Ok((order, offsets))
    }

    /// Counts the rows of each key, for tasks that have so many `bytes` for each. The places of a key start on a multiple
    /// of `align`, but for the rest that any rows `before` them leave.
    pub fn places(&self, bytes: usize, align: usize, before: &[usize]) -> Result<Places, Error> {
        let (rows, task) = (self.keys.count(), self.task_len(bytes));
        // A bad key should not have to wait for the tables of many.
        if self.count > rows {
            self.check()?;
        }
        let tables = map_tasks(rows, task, &|rows| {
            let mut counts = filled(0_usize, self.count.saturating_add(1))?;
            match self.has_entries() {
                // SAFETY: a range has no arrays, so any rows are its own. There is a count for each key, and one more.
                true => unsafe {
                    self.for_each_entry::<Positions, _, _>(
                        rows,
                        counts.as_mut_ptr(),
                        |count| *count += 1,
                        |_, _, ()| {},
                    )
                },
                false => self.for_each(rows, |_, key| counts[key] += 1),
            }?;
            counts.pop();
            Ok(counts)
        });
        let mut tables = tables.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut offsets = filled(0, self.count.saturating_add(1))?;
        tables.iter().for_each(|counts| {
            offsets[1..].iter_mut().zip(counts).for_each(|(len, count)| *len += count)
        });
        let mut next = reserve(self.count)?;
        for key in 0..self.count {
            let (start, len) = (offsets[key], offsets[key + 1]);
            next.push(start + before.get(key).map_or(0, |before| before % align));
            offsets[key + 1] =
                if len == 0 { start } else { (next[key] + len).next_multiple_of(align) };
        }
        for table in &mut tables {
            next.iter_mut()
                .zip(table)
                .for_each(|(next, count)| *next += std::mem::replace(count, *next));
        }
        tables.push(next);
        Ok(Places { rows, task, starts: tables, offsets })
    }
}

impl Places {
    /// What `work` gives for the rows of each task, and for that task's number.
    pub fn map_tasks<O: Send>(
        &self,
        work: &(dyn Fn(Range<usize>, usize) -> Result<O, Error> + Sync),
    ) -> Result<Vec<O>, Error> {
        map_tasks(self.rows, self.task, &|rows| work(rows.clone(), rows.start / self.task))
            .into_iter()
            .collect()
    }

    /// Has tasks `scatter` all rows, and returns the offsets.
    pub fn fill(mut self, scatter: &Scatter) -> Result<Vec<usize>, Error> {
        let starts = Vec::from_iter(std::mem::take(&mut self.starts).into_iter().map(Mutex::new));
        self.map_tasks(&|rows, task| {
            scatter(rows, &mut starts[task].lock().expect("only this task locks it"))
        })?;
        Ok(self.offsets)
    }
}
