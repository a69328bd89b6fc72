//! Groups of the rows with equal keys. A stable partition makes segments of them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use reduce_core::algebra::adaptors::reindexed;
use reduce_core::algebra::decode::Index;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{HostIntegers, MAX_ITEMS, for_each_key, is_masked};
use reduce_core::{Error, Reducer};

use super::results::Places;
use super::{Job, segments};
use crate::threads::{map_tasks, row_bytes, task_len};
use crate::walk::merge;
use reduce_core::host::thread_count;
use reduce_core::host::{filled, reserve};

/// The rows take this many times the bytes of all tasks' tables, unless there is only one table.
const ROWS_TO_TABLES: usize = 8;

/// A bad key is the outcome even if an item panics, as on a GPU. Else the tasks' order would decide.
pub fn reduce<L: Table, R: Reducer<L::Row>>(
    job: &Job<L, R, R::Output>,
    keys: &dyn HostIntegers,
    count: usize,
) -> Result<(), Error> {
    assert!(keys.count() == job.rows.count() && keys.count() <= MAX_ITEMS);
    catch_unwind(AssertUnwindSafe(|| reduce_valid(job, keys, count))).unwrap_or_else(|panic| {
        let is_masked = |index| is_masked(job.reducer, job.rows, index);
        for_each_key(keys, 0..job.rows.count(), count, is_masked, |_, _| {})?;
        resume_unwind(panic)
    })
}

/// It stops at a bad key.
fn reduce_valid<L: Table, R: Reducer<L::Row>>(
    job: &Job<L, R, R::Output>,
    keys: &dyn HostIntegers,
    count: usize,
) -> Result<(), Error> {
    let len = job.rows.count();
    let is_masked = &|index| is_masked(job.reducer, job.rows, index);
    // A bad key should not have to wait for the tables of many.
    if count > len {
        for_each_key(keys, 0..len, count, is_masked, |_, _| {})?;
    }
    // The rows of a task that has so many bytes for each key.
    let task = |bytes: usize| {
        let least = count.saturating_mul(bytes * ROWS_TO_TABLES) / row_bytes::<L>();
        task_len::<L>(len).max(len.div_ceil(4 * thread_count())).max(least)
    };
    let state_bytes = size_of::<(R::State, bool)>();
    if const { R::ANY_ORDER } && count.saturating_mul(state_bytes) <= len * row_bytes::<L>() {
        return in_tables(job, keys, count, task(state_bytes));
    }

    let (rows, indices, offsets) =
        partition(job.rows, keys, count, is_masked, task(size_of::<usize>()))?;
    let (rows, reducer) = (Rows::of(&rows).zip(Rows::of(&indices)), reindexed(*job.reducer));
    let job = Job { level: job.level, reducer: &reducer, rows: &rows, results: job.results };
    segments::reduce(&job, &&offsets[..])
}

/// Each task keeps a state for each key, and whether it has seen the key.
fn in_tables<L: Table, R: Reducer<L::Row>>(
    job: &Job<L, R, R::Output>,
    keys: &dyn HostIntegers,
    count: usize,
    task: usize,
) -> Result<(), Error> {
    let Job { reducer, rows, results, .. } = *job;
    let tables = map_tasks(rows.count(), task, |indices| {
        let mut table = filled((reducer.identity(), false), count)?;
        let is_masked = |index| is_masked(reducer, rows, index);
        for_each_key(keys, indices, count, is_masked, |index, key| {
            // SAFETY: the index is a row's.
            reducer.push(&mut table[key].0, unsafe { rows.get(index) }, index);
            table[key].1 |= R::NEEDS_ITEMS;
        })?;
        Ok(table)
    });
    let tables = tables.into_iter().collect::<Result<Vec<_>, Error>>()?;
    map_tasks(count, task_len::<L>(count), |keys| {
        for key in keys {
            let (mut state, mut has_rows) = (reducer.identity(), false);
            for (part, is_seen) in tables.iter().map(|table| &table[key]) {
                merge(reducer, &mut state, part);
                has_rows |= is_seen;
            }
            // SAFETY: no other task has this key.
            unsafe { results.finish(reducer, key, state, has_rows) };
        }
    });
    Ok(())
}

/// Whether a mask skips the row with an index.
type IsMasked<'a> = dyn Fn(usize) -> bool + Sync + 'a;

/// The rows in the order of their keys, the index of each, and the offsets of the keys.
type Partition<Row> = (Vec<Row>, Vec<Index>, Vec<usize>);

fn partition<L: Table>(
    rows: &Rows<L>,
    keys: &dyn HostIntegers,
    count: usize,
    is_masked: &IsMasked,
    task: usize,
) -> Result<Partition<L::Row>, Error> {
    let len = rows.count();
    let (starts, offsets) = starts(keys, count, is_masked, task)?;
    let grouped = offsets[count];
    let (mut sorted, mut indices) = (reserve(grouped)?, reserve(grouped)?);
    let places =
        (Places::new(sorted.spare_capacity_mut()), Places::new(indices.spare_capacity_mut()));
    let moves = map_tasks(len, task, |numbers| {
        let next = &mut *starts[numbers.start / task].lock().expect("only this task locks it");
        for_each_key(keys, numbers, count, is_masked, |index, key| {
            // SAFETY: the index is a row's, and the counts gave this task these places.
            unsafe {
                places.0.set(next[key], rows.get(index));
                places.1.set(next[key], Index::new(index));
            }
            next[key] += 1;
        })
    });
    moves.into_iter().collect::<Result<(), _>>()?;
    // SAFETY: each row of a group has gone to a place of its own.
    unsafe {
        sorted.set_len(grouped);
        indices.set_len(grouped);
    }
    Ok((sorted, indices, offsets))
}

/// Where each task's rows of each key go, and the offsets of the keys.
type Starts = (Vec<Mutex<Vec<usize>>>, Vec<usize>);

fn starts(
    keys: &dyn HostIntegers,
    count: usize,
    is_masked: &IsMasked,
    task: usize,
) -> Result<Starts, Error> {
    let zeros = |len| filled(0_usize, len);
    let tables = map_tasks(keys.count(), task, |indices| {
        let mut counts = zeros(count)?;
        for_each_key(keys, indices, count, is_masked, |_, key| counts[key] += 1).map(|()| counts)
    });
    let mut tables = tables.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (mut offsets, mut total) = (zeros(count.saturating_add(1))?, 0);
    for (key, end) in offsets[1..].iter_mut().enumerate() {
        for table in &mut tables {
            total += std::mem::replace(&mut table[key], total);
        }
        *end = total;
    }
    Ok((tables.into_iter().map(Mutex::new).collect(), offsets))
}
