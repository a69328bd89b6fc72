//! Groups of consecutive rows, of any lengths.

use std::convert::Infallible;

use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Array, Table};
use reduce_core::shape::{HostIntegers, check_offsets, for_each_in};
use reduce_core::{Error, Reducer};

use super::Job;
use super::results::Places;
use crate::threads::{self, map_tasks, task_len};
use crate::tuning::SEGMENT_WEIGHT;
use crate::walk;
use reduce_core::host::reserve;
use reduce_core::host::run_tasks;

pub fn reduce<L: Table, R: Reducer<L::Row>>(
    job: &Job<L, R, R::Output>,
    offsets: &dyn HostIntegers,
) -> Result<(), Error> {
    let Job { level, reducer, rows, results } = *job;
    let (count, task) = (offsets.count(), task_len::<Array<u32>>(offsets.count()));
    let checks = map_tasks(count, task, |indices| check_offsets(offsets, indices, rows.count()));
    checks.into_iter().collect::<Result<(), _>>()?;

    // A task has the segments that start in an equal share of the work.
    let offset = |segment| offsets.value(segment) as usize;
    let work_before = |segment| offset(segment) - offset(0) + SEGMENT_WEIGHT * segment;
    let task = task_len::<L>(work_before(count - 1));
    let first_of = |number: usize| {
        let (mut low, mut high) = (0, count - 1);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if work_before(middle) < number * task {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        low
    };
    run_tasks(work_before(count - 1).div_ceil(task), &|number| {
        let (first, last) = (first_of(number), first_of(number + 1));
        let mut start = offset(first);
        let Ok(()) = for_each_in::<Infallible>(offsets, first + 1..last + 1, |next, end| {
            let (len, rows) = (end - start, rows.part(start..end, 0));
            let state = match len {
                ..=LEAF => walk::in_sequence(reducer, &rows, 0..len),
                _ if len <= 2 * task => walk::node(level, reducer, &rows, 0..len),
                _ => threads::reduce(level, reducer, &rows),
            };
            start = end;
            // SAFETY: no other task has this segment.
            unsafe { results.finish(reducer, next - 1, state, len > 0) };
            Ok(())
        });
    });
    Ok(())
}

/// The offsets of the runs of equal neighbours.
pub fn offsets_of_runs(keys: &dyn HostIntegers) -> Result<Vec<usize>, Error> {
    let (len, task) = (keys.count(), task_len::<Array<u32>>(keys.count()));
    let mut firsts = map_tasks(len, task, |indices| keys.count_runs(indices));
    let count = firsts.iter_mut().fold(0, |before, runs| before + std::mem::replace(runs, before));
    let mut offsets = reserve(count + 1)?;
    let places = Places::new(offsets.spare_capacity_mut());
    map_tasks(len, task, |indices| {
        let mut place = firsts[indices.start / task];
        keys.for_each_run(indices, &mut |start| {
            // SAFETY: the counts gave this task these places.
            unsafe { places.set(place, start) };
            place += 1;
        });
    });
    // SAFETY: each run has set its place.
    unsafe { offsets.set_len(count) };
    offsets.push(len);
    Ok(offsets)
}
