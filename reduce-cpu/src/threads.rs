//! Shares the input among rayon's threads, cut only at nodes of the tree.

use std::sync::OnceLock;

use rayon::prelude::*;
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

#[inline]
pub fn reduce<T: Reducible, R: Reducer<T>>(level: Level, reducer: &R, items: &[T]) -> R::State {
    if size_of_val(items) < SHARED_FROM_BYTES {
        walk::node(level, reducer, items, 0)
    } else {
        in_tasks(level, reducer, items)
    }
}

fn in_tasks<T: Reducible, R: Reducer<T>>(level: Level, reducer: &R, items: &[T]) -> R::State {
    let threads = rayon::current_num_threads();
    if threads == 1 {
        return walk::node(level, reducer, items, 0);
    }
    let task_len = (items.len() / (threads * TASKS_PER_THREAD))
        .max(LEAST_TASK_BYTES / size_of::<T>())
        .max(LEAF)
        .next_power_of_two();
    let nodes: Vec<_> = items.chunks(task_len).map(|_| OnceLock::new()).collect();
    run_tasks(nodes.len(), &|task| {
        let (start, rest) = (task * task_len, &items[task * task_len..]);
        let items = &rest[..task_len.min(rest.len())];
        nodes[task].get_or_init(|| walk::node(level, reducer, items, start));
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
        _ => join(reducer, nodes, |half, _| join_tasks(reducer, half)),
    }
}
