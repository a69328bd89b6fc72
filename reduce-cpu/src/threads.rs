//! Shares the input among rayon's threads, cut only at nodes of the tree.

use std::sync::OnceLock;

use rayon::prelude::*;
use reduce_core::input::{Rows, Table};
use reduce_core::order::LEAF;
use reduce_core::{Reducer, Reducible};

use crate::Level;
use crate::walk::{self, join};

/// Below this many bytes, waking other threads costs more than they save.
const SHARED_FROM_BYTES: usize = 512 << 10;

/// A task is long enough to hide the cost of handing it out.
const LEAST_TASK_BYTES: usize = 64 << 10;

/// Enough tasks that a slow thread delays the end by little.
const TASKS_PER_THREAD: usize = 64;

/// A row that is computed, as a range's is, counts as this many bytes.
const COMPUTED_BYTES: usize = 8;

const fn row_bytes<L: Table>() -> usize {
    if L::BYTES == 0 { COMPUTED_BYTES } else { L::BYTES }
}

#[inline]
pub fn reduce<L: Table, R: Reducer<L::Row>>(level: Level, reducer: &R, rows: &Rows<L>) -> R::State {
    if rows.count() < SHARED_FROM_BYTES.div_ceil(row_bytes::<L>()) {
        walk::node(level, reducer, rows, 0..rows.count())
    } else {
        in_tasks(level, reducer, rows)
    }
}

fn in_tasks<L: Table, R: Reducer<L::Row>>(level: Level, reducer: &R, rows: &Rows<L>) -> R::State {
    let (threads, len) = (rayon::current_num_threads(), rows.count());
    if threads == 1 {
        return walk::node(level, reducer, rows, 0..len);
    }
    let task_len = (len / (threads * TASKS_PER_THREAD))
        .max(LEAST_TASK_BYTES / row_bytes::<L>())
        .max(LEAF)
        .next_power_of_two();
    let nodes: Vec<_> = (0..len.div_ceil(task_len)).map(|_| OnceLock::new()).collect();
    run_tasks(nodes.len(), &|task| {
        let range = task * task_len..len.min((task + 1) * task_len);
        nodes[task].get_or_init(|| walk::node(level, reducer, rows, range));
    });
    join_tasks(reducer, &nodes)
}

/// Not generic, so rayon is compiled once, and no state lies in the frames that it nests.
fn run_tasks(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}

fn join_tasks<T: Reducible, R: Reducer<T>>(reducer: &R, nodes: &[OnceLock<R::State>]) -> R::State {
    match nodes {
        [node] => *node.get().expect("every task has run"),
        _ => join(reducer, 0..nodes.len(), |half| join_tasks(reducer, &nodes[half])),
    }
}
