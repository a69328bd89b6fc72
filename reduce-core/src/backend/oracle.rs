//! The plainest backend, which states the order. Every other is tested against it by bits.

use std::fmt;

use super::{Backend, Finished, Groups, Job, Output, Stage, Values};
use crate::Error;
use crate::algebra::order::LEAF;
use crate::shape::Integers;

/// Pushes each row by itself, on the calling thread.
#[derive(Clone, Copy, Debug)]
pub struct Oracle;

/// The index that `push` gets with a row, and the row's position in the source.
type Member = (usize, usize);

impl Backend for Oracle {
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error> {
        // SAFETY: the job is valid, so it has such integers on the host.
        let integers = job.integers().map(|array| unsafe { Integers::new(array) });
        let offsets = match (job.groups, integers) {
            (Groups::Runs, Some(keys)) => keys.offsets_of_runs()?,
            _ => Vec::new(),
        };
        let results = output.reserve(job.result_count().unwrap_or_else(|| offsets.len() - 1))?;
        let state_bytes = job.reducer.host.state_type().size();

        let mut outcome = Ok(results.len);
        let mut finish = |group: usize, members: &mut dyn ExactSizeIterator<Item = Member>| {
            let has_rows = members.len() > 0;
            // SAFETY: the members are rows of the valid job, and the group has a place in the results.
            unsafe {
                let root = root(job, members)?;
                let finished = match job.stage {
                    Stage::Finished => {
                        job.reducer.host.finish(root.at(0), has_rows, results.at(group))
                    }
                    Stage::States { .. } => {
                        results.at(group).copy_from(root.at(0), state_bytes);
                        Finished::Done
                    }
                };
                let checked =
                    finished.check((!matches!(job.groups, Groups::Whole)).then_some(group));
                // A later group's overflow still outranks an empty group.
                match finished {
                    Finished::Empty if outcome.is_ok() => outcome = checked.map(|()| 0),
                    Finished::Overflow => return checked,
                    _ => {}
                }
            }
            Ok(())
        };

        match (job.stage, job.groups, integers) {
            (Stage::States { first_index, nodes }, ..) => {
                for (number, node) in nodes.iter().enumerate() {
                    finish(number, &mut node.clone().map(|index| (index, index - first_index)))?;
                }
            }
            (_, Groups::Axes(axes), _) => {
                let mut groups = crate::host::filled(0, results.len)?;
                (0..results.len).for_each(|group| groups[axes.results().position(group)] = group);
                for (result, group) in groups.into_iter().enumerate() {
                    let (first, items) = (axes.groups().position(group), axes.items());
                    let positions =
                        (0..items.count()).map(|i| first.wrapping_add(items.position(i)));
                    finish(result, &mut positions.enumerate())?;
                }
            }
            (_, Groups::Segments(_), Some(offsets)) => {
                offsets.check_offsets(0..offsets.count(), job.len)?;
                let offset = |number| offsets.value(number) as usize;
                for group in 0..results.len {
                    finish(group, &mut (offset(group)..offset(group + 1)).enumerate())?;
                }
            }
            (_, Groups::Runs, _) => {
                for (group, run) in offsets.windows(2).enumerate() {
                    finish(group, &mut (run[0]..run[1]).enumerate())?;
                }
            }
            (_, Groups::Keys(_, count), Some(keys)) => {
                // SAFETY: the job is valid, and its arrays lie on the host.
                let is_masked =
                    |row| unsafe { job.reducer.host.is_masked(&job.host_rows(0..job.len, 0), row) };
                keys.for_each_key(0..job.len, count, &is_masked, |_, _| {})?;
                let mut members = crate::host::filled(Vec::new(), count)?;
                keys.for_each_key(0..job.len, count, &is_masked, |row, key| {
                    members[key].push(row)
                })?;
                for (key, rows) in members.into_iter().enumerate() {
                    finish(key, &mut rows.into_iter().map(|row| (row, row)))?;
                }
            }
            _ => finish(0, &mut (0..job.len).enumerate())?,
        }
        outcome
    }
}

/// Reduces the members of one group. The root is the first of the states that are returned.
///
/// # Safety
///
/// The job is valid, and the members are rows of it on the host.
unsafe fn root(
    job: &Job,
    members: &mut dyn ExactSizeIterator<Item = Member>,
) -> Result<Values, Error> {
    let (reducer, mut count) = (job.reducer.host, members.len().div_ceil(LEAF).max(1));
    let nodes = Values::new(reducer.state_type(), count)?;
    // SAFETY: each state is set first, and the rest is passed on from the caller.
    unsafe {
        (0..count).for_each(|leaf| reducer.identity(nodes.at(leaf)));
        for (place, (index, position)) in members.enumerate() {
            reducer.push(
                nodes.at(place / LEAF),
                &job.host_rows(position..position + 1, index),
                0..1,
            );
        }
        // Each level merges neighbours in pairs, and an odd last node moves up unchanged.
        while count > 1 {
            for left in (0..count).step_by(2) {
                if left + 1 < count {
                    reducer.merge(nodes.at(left), nodes.at(left + 1));
                }
                nodes.at(left / 2).copy_from(nodes.at(left), reducer.state_type().size());
            }
            count = count.div_ceil(2);
        }
    }
    Ok(nodes)
}

impl fmt::Display for Oracle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("the order")
    }
}
