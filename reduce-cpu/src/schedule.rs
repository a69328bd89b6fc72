//! Shares the rows of one node among threads, cut only at nodes of the tree.

use reduce_core::Error;
use reduce_core::backend::Values;
use reduce_core::host::{run_tasks, task_len};
use reduce_core::shape::table::RawRows;

use crate::strategy::Walker;

/// Sets `state` to that of `rows`, which make up one node of the tree.
///
/// # Safety
///
/// The rows are those of the walker's table, and `state` has room for a state.
#[inline]
pub unsafe fn node(walker: Walker, rows: &RawRows, state: *mut u8) -> Result<(), Error> {
    let task = task_len(rows.count(), walker.reducer.row_bytes());
    // SAFETY: passed on from the caller.
    unsafe {
        if task >= rows.count() {
            walker.node(rows, 0..rows.count(), state);
            return Ok(());
        }
        in_tasks(walker, rows, task, state)
    }
}

/// # Safety
///
/// As for [`node`].
unsafe fn in_tasks(
    walker: Walker,
    rows: &RawRows,
    task: usize,
    state: *mut u8,
) -> Result<(), Error> {
    let (len, ty) = (rows.count(), walker.reducer.state_type());
    let nodes = Values::new(ty, len.div_ceil(task))?;
    run_tasks(len.div_ceil(task), &|number| {
        // The node is built on the stack, because the neighbouring ones share its cache line.
        crate::strategy::with_state(walker.reducer, |own| {
            // SAFETY: passed on from the caller. No other task has this node.
            unsafe {
                walker.node(rows, number * task..len.min((number + 1) * task), own);
                nodes.at(number).copy_from_nonoverlapping(own, ty.size());
            }
        });
    });
    // SAFETY: every task has set its node.
    unsafe {
        walker.reducer.merge_nodes(nodes.array());
        state.copy_from_nonoverlapping(nodes.at(0), ty.size());
    }
    Ok(())
}
