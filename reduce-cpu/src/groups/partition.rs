//! A stable counting sort of rows by their keys.

use std::ops::Range;
use std::sync::Mutex;

use reduce_core::Error;
use reduce_core::backend::RawArray;
use reduce_core::host::{filled, map_tasks, reserve, task_len, thread_count};
use reduce_core::shape::Integers;

use super::Context;

/// The rows take this many times the bytes of all tasks' tables, unless there is only one table.
const ROWS_TO_TABLES: usize = 8;

/// A job's rows beside their keys, which have to be below `count`.
pub struct Keyed<'a> {
    pub context: &'a Context<'a>,
    pub keys: Integers<'a>,
    pub count: usize,
}

/// Where the rows go in the order of their keys.
pub struct Places {
    rows: usize,
    task: usize,
    /// Where each task's rows of each key start.
    starts: Vec<Mutex<Vec<usize>>>,
    /// Where the rows of each key start, and where the last end.
    pub offsets: Vec<usize>,
}

/// Moves some rows, each to the next place of its key.
type Scatter<'a, O> = dyn Fn(Range<usize>, &mut [usize]) -> Result<O, Error> + Sync + 'a;

impl Keyed<'_> {
    fn is_masked(&self, row: usize) -> bool {
        // SAFETY: the context's rows are those of its reducer.
        unsafe { self.context.walker.reducer.is_masked(self.context.rows, row) }
    }

    /// Calls `each` with the number and the key of each of `rows`, up to the first bad key.
    #[inline(always)]
    pub fn for_each(
        &self,
        rows: Range<usize>,
        each: impl FnMut(usize, usize),
    ) -> Result<(), Error> {
        self.keys.for_each_key(rows, self.count, &|row| self.is_masked(row), each)
    }

    pub fn check(&self) -> Result<(), Error> {
        self.for_each(0..self.keys.count(), |_, _| {})
    }

    /// The rows of a task that has so many bytes for each key.
    pub fn task_len(&self, bytes: usize) -> usize {
        let (len, row_bytes) = (self.keys.count(), self.context.walker.reducer.row_bytes());
        let least = self.count.saturating_mul(bytes * ROWS_TO_TABLES) / row_bytes;
        task_len(len, row_bytes).max(len.div_ceil(4 * thread_count())).max(least)
    }

    /// The position of each row in the order of the keys, and the offsets of the keys.
    pub fn order(&self) -> Result<(Vec<usize>, Vec<usize>), Error> {
        let places = self.places(size_of::<usize>(), 1)?;
        let len = places.offsets[self.count];
        let mut order = reserve::<usize>(len)?;
        let room = RawArray::on_host(std::ptr::slice_from_raw_parts_mut(order.as_mut_ptr(), len));
        let (_, offsets) = places.fill(&|rows, next| {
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
    /// of `align`.
    pub fn places(&self, bytes: usize, align: usize) -> Result<Places, Error> {
        let (rows, task) = (self.keys.count(), self.task_len(bytes));
        // A bad key should not have to wait for the tables of many.
        if self.count > rows {
            self.check()?;
        }
        let tables = map_tasks(rows, task, &|rows| {
            let mut counts = filled(0_usize, self.count)?;
            self.for_each(rows, |_, key| counts[key] += 1).map(|()| counts)
        });
        let mut tables = tables.into_iter().collect::<Result<Vec<_>, _>>()?;
        let (mut offsets, mut total) = (filled(0, self.count.saturating_add(1))?, 0_usize);
        for (key, end) in offsets[1..].iter_mut().enumerate() {
            for table in &mut tables {
                total += std::mem::replace(&mut table[key], total);
            }
            total = total.next_multiple_of(align);
            *end = total;
        }
        Ok(Places { rows, task, starts: tables.into_iter().map(Mutex::new).collect(), offsets })
    }
}

impl Places {
    /// Has tasks `scatter` all rows, and returns what each has given and the offsets.
    pub fn fill<O: Send>(self, scatter: &Scatter<O>) -> Result<(Vec<O>, Vec<usize>), Error> {
        let moves = map_tasks(self.rows, self.task, &|rows| {
            let next =
                &mut self.starts[rows.start / self.task].lock().expect("only this task locks it");
            scatter(rows, next)
        });
        moves.into_iter().collect::<Result<_, _>>().map(|outputs| (outputs, self.offsets))
    }
}
