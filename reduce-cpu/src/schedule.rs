//! Shares the rows of one node among threads, cut only at nodes of the tree.

use std::cell::LazyCell;
use std::ops::Range;

use reduce_core::Error;
use reduce_core::backend::{Job, Values};
use reduce_core::host::{is_short, map_tasks, task_len};
use reduce_core::shape::table::RawRows;

use crate::chains;
use crate::strategy::{Walker, with_state};
use crate::tuning::FIRST_SEARCHED_ROWS;

/// Sets a state to that of a range of rows, which make up one node of the tree.
type Reduce<'a> = dyn Fn(Range<usize>, *mut u8) -> Result<(), Error> + Sync + 'a;

/// Sets `state` to that of `rows`, which make up one node of the tree.
///
/// # Safety
///
/// The rows are those of the walker's table, and `state` has room for a state.
pub unsafe fn node(walker: Walker, rows: &RawRows, state: *mut u8) -> Result<(), Error> {
    // SAFETY: passed on from the caller. Each task is a node within the rows.
    unsafe {
        share(walker, rows.count(), state, &|task, state| {
            walker.node(rows, task, state);
            Ok(())
        })
    }
}

/// Sets `state` to that of some `rows` of a whole input, which make up one node of the tree and start at `index`.
///
/// # Safety
///
/// The job is a valid one on the host, the walker is that of its reducer, and `state` has room for a state.
pub unsafe fn node_of_job(
    walker: Walker,
    job: &Job,
    rows: Range<usize>,
    index: usize,
    state: *mut u8,
) -> Result<(), Error> {
    // SAFETY: passed on from the caller. Each part, and each of its tasks, is a node within the rows.
    let reduce = |part: Range<usize>, state: *mut u8| unsafe {
        let (own, index) = (rows.start + part.start..rows.start + part.end, index + part.start);
        if job.chains.is_empty() {
            return node(walker, &job.host_rows(own, index), state);
        }
        share(walker, own.len(), state, &|task, state| {
            chains::node(
                walker,
                job,
                own.start + task.start..own.start + task.end,
                index + task.start,
                state,
            )
        })
    };
    if !job.reducer.ty.descriptor.settles {
        return reduce(0..rows.len(), state);
    }

    // The rows so far are the left child of a node with twice as many. A search stops if no later row could matter.
    let mut done = rows.len().min(FIRST_SEARCHED_ROWS);
    let may_stop = LazyCell::new(|| {
        job.reducer.ty.program_without_tallies().is_ok_and(|program| program.may_stop())
    });
    reduce(0..done, state)?;
    while done < rows.len() {
        let is_long = !is_short(rows.len() - done, walker.reducer.row_bytes());
        // SAFETY: the state is set.
        if is_long && unsafe { walker.reducer.is_settled(state) } && *may_stop {
            break;
        }
        let next = done..rows.len().min(2 * done);
        done = next.end;
        with_state(walker.reducer, |right| {
            // SAFETY: both states are set.
            reduce(next, right).map(|()| unsafe { walker.reducer.merge(state, right) })
        })?;
    }
    Ok(())
}

/// Sets `state` to that of a node of `len` rows.
///
/// # Safety
///
/// `reduce` sets states of the walker's reducer, and `state` has room for one.
unsafe fn share(walker: Walker, len: usize, state: *mut u8, reduce: &Reduce) -> Result<(), Error> {
    let ty = walker.reducer.state_type();
    let task = task_len(len, walker.reducer.row_bytes());
    if task >= len {
        return reduce(0..len, state);
    }
    let nodes = Values::new(ty, len.div_ceil(task))?;
    let outcomes = map_tasks(len, task, &|own| {
        // The node is built on the stack, because the neighbouring ones share its cache line.
        with_state(walker.reducer, |state| {
            // SAFETY: the state is set, and no other task has this node.
            reduce(own.clone(), state).map(|()| unsafe {
                nodes.at(own.start / task).copy_from_nonoverlapping(state, ty.size())
            })
        })
    });
    outcomes.into_iter().collect::<Result<(), _>>()?;
    // SAFETY: every task has set its node.
    unsafe {
        walker.reducer.merge_nodes(nodes.array());
        state.copy_from_nonoverlapping(nodes.at(0), ty.size());
    }
    Ok(())
}
