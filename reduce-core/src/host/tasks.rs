//! Runs numbered tasks on the caller's rayon pool, or else with the help of the library's own.
//!
//! rayon puts a caller from outside the pool to sleep, so that a call waits for two threads to wake, one
//! after the other. Here that caller starts on the tasks at once, and the pool's threads join it.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::{in_default_mode, pool};
use crate::algebra::order::LEAF;

/// Below this many bytes, waking other threads costs more than they save.
const SHARED_FROM_BYTES: usize = 512 << 10;

/// A task is long enough to hide the cost of handing it out.
const MIN_TASK_BYTES: usize = 64 << 10;

/// There are enough tasks that a slow thread delays the end by little.
const TASKS_PER_THREAD: usize = 64;

/// The caller polls for the helpers' last tasks for about as long as it would take to wake it.
const POLLING: Duration = Duration::from_micros(50);

/// The helpers that wait in the pool's queue.
static QUEUED: AtomicUsize = AtomicUsize::new(0);

/// A pool that is busy with other work would else collect helpers without end.
const MAX_QUEUED: usize = 1024;

type Task<'a> = dyn Fn(usize) + Sync + 'a;

/// Calls `task` with each number below `count`.
///
/// It is not generic, so rayon is compiled once, and no state lies in the frames that it nests.
pub fn run_tasks(count: usize, task: &Task<'_>) {
    // A thread of the pool may have a floating-point mode of its own.
    let task = &|number| in_default_mode(|| task(number));
    if count == 1 {
        task(0);
    } else if rayon::current_thread_index().is_some() {
        (0..count).into_par_iter().with_max_len(1).for_each(task);
    } else if let Some(pool) = pool::helpers() {
        from_outside(pool, count, task);
    } else {
        (0..count).for_each(task);
    }
}

/// Whether `len` rows that each cost `row_bytes` are too few to be shared among threads.
#[inline]
pub fn is_short(len: usize, row_bytes: usize) -> bool {
    len.saturating_mul(row_bytes) < SHARED_FROM_BYTES
}

/// The rows of each task, out of `len` rows that each cost `row_bytes`. It is a power of two of leaves, so
/// that a task is a node of the tree.
#[inline]
pub fn task_len(len: usize, row_bytes: usize) -> usize {
    let shared = || match pool::thread_count() {
        1 => len,
        threads => (len / (threads * TASKS_PER_THREAD)).max(MIN_TASK_BYTES / row_bytes),
    };
    if is_short(len, row_bytes) { len } else { shared() }.max(LEAF).next_power_of_two()
}

/// What `task` gives for each range of `step` numbers below `len`.
pub fn map_tasks<O: Send>(
    len: usize,
    step: usize,
    task: &(dyn Fn(Range<usize>) -> O + Sync),
) -> Vec<O> {
    let outputs: Vec<_> = (0..len.div_ceil(step)).map(|_| Mutex::new(None)).collect();
    run_tasks(outputs.len(), &|number| {
        let output = task(number * step..len.min((number + 1) * step));
        *outputs[number].lock().expect("only this task locks it") = Some(output);
    });
    let taken = outputs.into_iter().map(|output| output.into_inner().ok().flatten());
    taken.map(|output| output.expect("every task has run")).collect()
}

struct SharedTasks {
    pool: &'static ThreadPool,
    /// A helper holds a read lock while it works. The caller empties this before it returns.
    task: RwLock<Option<&'static Task<'static>>>,
    next: AtomicUsize,
    count: usize,
    panics: Mutex<Vec<Box<dyn Any + Send>>>,
}

fn from_outside(pool: &'static ThreadPool, count: usize, task: &Task) {
    let helpers = pool.current_num_threads().min(count).saturating_sub(1);
    // SAFETY: the task is used only under a read lock, and taken out below. Nothing in between unwinds.
    let lasting = unsafe { std::mem::transmute::<&Task, &'static Task<'static>>(task) };
    let (next, panics) = Default::default();
    let tasks =
        Arc::new(SharedTasks { pool, task: RwLock::new(Some(lasting)), next, count, panics });
    tasks.recruit(helpers);
    tasks.work(task);

    let start = Instant::now();
    while tasks.task.try_write().is_err() && start.elapsed() < POLLING {
        std::hint::spin_loop();
    }
    *tasks.task.write().expect("no writer panics") = None;
    let panics = std::mem::take(&mut *tasks.panics.lock().expect("no holder panics"));
    if let Some(panic) = panics.into_iter().next() {
        resume_unwind(panic);
    }
}

impl SharedTasks {
    /// Asks for so many helpers. Waking one takes microseconds, so each wakes the next ones.
    fn recruit(self: &Arc<Self>, helpers: usize) {
        if helpers == 0
            || self.next.load(Relaxed) >= self.count
            || QUEUED.load(Relaxed) >= MAX_QUEUED
        {
            return;
        }
        QUEUED.fetch_add(1, Relaxed);
        let tasks = self.clone();
        self.pool.spawn(move || {
            QUEUED.fetch_sub(1, Relaxed);
            tasks.recruit(helpers / 2);
            tasks.recruit((helpers - 1) / 2);
            if let Ok(Some(task)) = tasks.task.try_read().as_deref() {
                tasks.work(task);
            }
        });
    }

    /// Runs tasks until none is left. After a panic, none is.
    fn work(&self, task: &Task) {
        let numbers = std::iter::repeat_with(|| self.next.fetch_add(1, Relaxed));
        let work = || numbers.take_while(|&number| number < self.count).for_each(task);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
            self.next.store(self.count, Relaxed);
            self.panics.lock().expect("no holder panics").push(panic);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// How often each of so many tasks, which take some time, has ended when the call returns.
    fn runs(count: usize) -> Vec<usize> {
        let runs: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
        run_tasks(count, &|number| {
            std::thread::sleep(Duration::from_micros(number as u64 % 3 * 100));
            runs[number].fetch_add(1, Relaxed);
        });
        runs.into_iter().map(AtomicUsize::into_inner).collect()
    }

    #[test]
    fn each_task_runs_once_for_many_callers_and_within_tasks() {
        let check = |count| assert_eq!(runs(count), vec![1; count]);
        std::thread::scope(|scope| {
            (0..8).for_each(|_| drop(scope.spawn(|| (0..20).for_each(check))))
        });
        run_tasks(20, &check);
    }

    #[test]
    fn a_panic_in_any_task_reaches_the_caller() {
        for bad in 0..20 {
            let task = |number| match number == bad {
                true => resume_unwind(Box::new(bad)),
                false => std::thread::sleep(Duration::from_micros(100)),
            };
            let panic = catch_unwind(|| run_tasks(20, &task)).unwrap_err();
            assert_eq!((panic.downcast_ref(), runs(3)), (Some(&bad), vec![1; 3]));
        }
    }

    #[test]
    fn a_busy_pool_neither_delays_a_caller_nor_collects_helpers() {
        let barrier = Arc::new(Barrier::new(pool::thread_count() + 1));
        let theirs = barrier.clone();
        pool::helpers().unwrap().spawn_broadcast(move |_| (0..2).for_each(|_| _ = theirs.wait()));
        barrier.wait();
        (0..3 * MAX_QUEUED).for_each(|_| run_tasks(2, &|_| ()));
        let (queued, runs) = (QUEUED.load(Relaxed), runs(3));
        barrier.wait();
        assert!(queued < 2 * MAX_QUEUED && runs == [1; 3], "{queued}");
    }
}
