//! Runs reducers that have a long `TopK` or `BottomK`, which is far too large a state for each thread.
//!
//! A selection finds such a ranking instead. If the reducer has more members, they run one after the other, and the
//! host puts their states together and finishes them.

use std::ops::Range;

use reduce_core::Error;
use reduce_core::algebra::members::LongRanking;
use reduce_core::backend::{Groups, Job, Member, MemberKind, RawArray, Stage, Values, Wanted};
use reduce_core::host::{filled, map_tasks, task_len};

use super::cuda::Cuda;
use super::groups::{self, Origin};
use super::local_memory::Limit;
use super::members::for_each_member;
use super::{nodes, whole};
use crate::memory::buffer::Buffer;

/// Rows on the host are selected from in parts of so many chunks.
const CHUNKS_TO_PART: usize = 16;

/// Whether `job` is for this module. The host cannot start or finish a member that borrows an array on the GPU.
#[inline]
pub fn has_any(job: &Job) -> bool {
    let descriptor = &job.reducer.ty.descriptor;
    descriptor.has_long_ranking
        && (job.captured.is_empty() || !descriptor.members_borrow)
        && matches!(job.stage, Stage::Finished | Stage::States { .. })
}

/// Whether one selection gives the results of such a job, with no help from the host.
pub fn is_direct(job: &Job) -> bool {
    job.reducer.ty.descriptor.is_long_ranking && matches!(job.stage, Stage::Finished)
}

/// Calls `work` with the selection that stands for a job which [`is_direct`]. The job's output takes its results.
pub fn with_selection(
    job: &Job,
    work: &mut dyn FnMut(&Job) -> Result<(), Error>,
) -> Result<(), Error> {
    for_each_member(job, Wanted::Padded, &mut |member, job| match member.kind {
        MemberKind::Ranking(_) => work(job),
        // The selection knows by itself whether a filter has kept any item.
        _ => Ok(()),
    })
}

/// Writes the output of each group of a job.
///
/// # Safety
///
/// The job is valid. It lies on the GPU unless it is whole. `output` lies on the host, and has an
/// item for each group.
pub unsafe fn finish(cuda: &Cuda, job: &Job, limit: Limit, output: RawArray) -> Result<(), Error> {
    let (host, is_whole) = (job.reducer.host, matches!(job.groups, Groups::Whole));
    let states = Values::new(host.state_type(), output.len)?;
    let all = 0..job.len;
    // SAFETY: passed on from the caller. Each task has its own groups.
    unsafe {
        let has_rows = match is_whole {
            true => {
                of_nodes(cuda, job, limit, (0, &[all][..usize::from(job.len > 0)]), states.array())
                    .map(|()| vec![job.len > 0])?
            }
            false => of_groups(cuda, job, limit, states.array())?,
        };
        let states = states.array();
        let outcomes =
            map_tasks(output.len, task_len(output.len, states.item.size()), &|mut groups| {
                groups.try_for_each(|group| {
                    host.finish(states.at(group), has_rows[group], output.at(group))
                        .check((!is_whole).then_some(group))
                })
            });
        outcomes.into_iter().collect()
    }
}

/// Sets the state of each group of a job, and returns whether each has rows.
///
/// # Safety
///
/// As for [`finish`], with `states` in place of the output. The job is not whole.
unsafe fn of_groups(
    cuda: &Cuda,
    job: &Job,
    limit: Limit,
    states: RawArray,
) -> Result<Vec<bool>, Error> {
    let mut has_rows = filled(false, states.len)?;
    // SAFETY: passed on from the caller. Each member's job has its results on the host.
    unsafe {
        (0..states.len).for_each(|group| job.reducer.host.identity(states.at(group)));
        for_each_member(job, Wanted::Counted, &mut |member, job| {
            let results =
                Values::new(job.result_type(), job.result_count().expect("it has no windows"))?;
            groups::run(cuda, job, limit, results.array())?;
            let mut rest = results.array();
            (0..states.len)
                .for_each(|group| has_rows[group] |= take(member, &mut rest, states.at(group)));
            Ok(())
        })?;
    }
    Ok(has_rows)
}

/// Sets the state of each of `nodes`, as `nodes::states` does. Any further state is that of no rows.
///
/// # Safety
///
/// The arguments are as that function asks.
pub unsafe fn of_nodes(
    cuda: &Cuda,
    job: &Job,
    limit: Limit,
    (first_index, nodes): (usize, &[Range<usize>]),
    states: RawArray,
) -> Result<(), Error> {
    let host_bytes: usize = job
        .arrays
        .iter()
        .filter(|array| array.device.is_none())
        .map(|array| array.item.size())
        .sum();
    let part_len = (CHUNKS_TO_PART * cuda.tuning.chunk_bytes)
        .checked_div(host_bytes)
        .unwrap_or(usize::MAX)
        .max(1);
    // SAFETY: passed on from the caller. Each part lies in its node, and on the GPU while it is selected from.
    unsafe {
        (0..states.len).for_each(|node| job.reducer.host.identity(states.at(node)));
        for_each_member(job, Wanted::Counted, &mut |member, job| {
            if !matches!(member.kind, MemberKind::Ranking(_)) {
                let results = Values::new(job.result_type(), nodes.len())?;
                match job.stage {
                    Stage::Finished if host_bytes == 0 && job.len > 0 => {
                        whole::run(cuda, job, limit, results.array())
                    }
                    _ => nodes::states(cuda, job, limit, first_index, nodes, results.array()),
                }?;
                let mut rest = results.array();
                (0..nodes.len()).for_each(|node| _ = take(member, &mut rest, states.at(node)));
                return Ok(());
            }
            for (number, node) in nodes.iter().enumerate() {
                for index in node.clone().step_by(part_len) {
                    let (position, len, mut uploads) =
                        (index - first_index, part_len.min(node.end - index), Vec::new());
                    let mut arrays = Vec::from_iter(
                        job.arrays.iter().map(|array| array.part(position..position + len)),
                    );
                    for array in arrays.iter_mut().filter(|array| array.device.is_none()) {
                        uploads.push(Buffer::upload(&cuda.stream, *array)?);
                        *array = uploads[uploads.len() - 1].array(cuda);
                    }
                    let part = &Job { arrays: &arrays, len, ..*job };
                    let results =
                        Values::new(part.result_type(), part.result_count().expect("it is whole"))?;
                    groups::run_from(
                        cuda,
                        part,
                        limit,
                        Origin { position, index },
                        results.array(),
                    )?;
                    take(member, &mut results.array(), states.at(number));
                }
            }
            Ok(())
        })
    }
}

/// Moves the results of one group from the start of `results` into a member's part of a whole `state`, and returns
/// whether they show that the group has rows.
///
/// # Safety
///
/// The results are those of the member's job, and the state is one of its whole reducer.
unsafe fn take(member: &Member, results: &mut RawArray, state: *mut u8) -> bool {
    let mut next = || std::mem::replace(results, results.part(1..results.len)).address;
    // SAFETY: passed on from the caller. `MemberKind` and `Wanted::Counted` say how the results lie.
    unsafe {
        match member.kind {
            MemberKind::Other(bytes) => {
                let result = next();
                state.add(member.offset).copy_from_nonoverlapping(result, bytes);
                result.add(bytes).cast::<bool>().read()
            }
            MemberKind::Table(bytes) => {
                state.add(member.offset).copy_from_nonoverlapping(next(), bytes);
                false
            }
            MemberKind::Ranking(LongRanking { index_of, offer, first_index, .. }) => {
                let count = std::iter::repeat_with(|| index_of(next()))
                    .find(|&header| header > 0)
                    .unwrap_or(1)
                    - 1;
                (0..count).for_each(|_| offer(state.add(member.offset), next(), first_index));
                count > 0
            }
        }
    }
}
