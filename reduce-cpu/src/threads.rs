//! Shares the input among rayon's threads, cut only at nodes of the tree.

use std::ops::Range;
use std::sync::Mutex;

use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::{Reducer, Reducible};

use crate::Level;
use crate::tuning::{MIN_TASK_BYTES, SHARED_FROM_BYTES, TASKS_PER_THREAD};
use crate::walk::{self, join};
use reduce_core::host::run_tasks;
use reduce_core::host::thread_count;

/// What a row costs to read. One that is computed, as a range's is, counts as the bytes of its position.
pub const fn row_bytes<L: Table>() -> usize {
    if L::BYTES == 0 { size_of::<usize>() } else { L::BYTES }
}

#[inline]
fn is_short<L: Table>(len: usize) -> bool {
    len < SHARED_FROM_BYTES.div_ceil(row_bytes::<L>())
}

#[inline]
pub fn reduce<L: Table, R: Reducer<L::Row>>(level: Level, reducer: &R, rows: &Rows<L>) -> R::State {
    if is_short::<L>(rows.count()) {
        walk::node(level, reducer, rows, 0..rows.count())
    } else {
        in_tasks(level, reducer, rows)
    }
}

fn in_tasks<L: Table, R: Reducer<L::Row>>(level: Level, reducer: &R, rows: &Rows<L>) -> R::State {
    let len = rows.count();
    let nodes = map_tasks(len, task_len::<L>(len), |range| walk::node(level, reducer, rows, range));
    join_nodes(reducer, &nodes)
}

/// The rows of each task, out of `len`: a power of two of leaves.
pub fn task_len<L: Table>(len: usize) -> usize {
    let shared = || match thread_count() {
        1 => len,
        threads => (len / (threads * TASKS_PER_THREAD)).max(MIN_TASK_BYTES / row_bytes::<L>()),
    };
    if is_short::<L>(len) { len } else { shared() }.max(LEAF).next_power_of_two()
}

/// What `task` gives for each range of `step` numbers below `len`.
pub fn map_tasks<O: Send>(
    len: usize,
    step: usize,
    task: impl Fn(Range<usize>) -> O + Sync,
) -> Vec<O> {
    let outputs: Vec<_> = (0..len.div_ceil(step)).map(|_| Mutex::new(None)).collect();
    run_tasks(outputs.len(), &|number| {
        let output = task(number * step..len.min((number + 1) * step));
        *outputs[number].lock().expect("only this task locks it") = Some(output);
    });
    let taken = outputs.into_iter().map(|output| output.into_inner().ok().flatten());
    taken.map(|output| output.expect("every task has run")).collect()
}

/// The root of neighbouring nodes, all but the last of one size.
pub fn join_nodes<T: Reducible, R: Reducer<T>>(reducer: &R, nodes: &[R::State]) -> R::State {
    match nodes {
        [node] => *node,
        _ => join(reducer, 0..nodes.len(), |half| join_nodes(reducer, &nodes[half])),
    }
}
