//! The threads that help a caller from outside any rayon pool.
//!
//! They are a pool of the library's own. rayon's global pool belongs to the program: its first use fixes its
//! settings, so that a later `build_global` fails, and panics if no thread can be made. rayon cannot
//! tell whether that pool exists without starting it.

use std::cell::Cell;
use std::process;
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The pool and the process that started it, unless the system has refused its threads.
static POOL: LazyLock<Option<(ThreadPool, u32)>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().thread_name(|number| format!("reducible-{number}"));
    builder.build().ok().map(|pool| (pool, process::id()))
});

thread_local!(static IS_ALONE: Cell<bool> = const { Cell::new(false) });

/// The pool that helps this thread. A forked child has none, because threads are not inherited.
pub fn helpers() -> Option<&'static ThreadPool> {
    if IS_ALONE.get() {
        return None;
    }
    POOL.as_ref().filter(|(_, owner)| *owner == process::id()).map(|(pool, _)| pool)
}

/// The number of threads for which a call from this thread cuts its tasks.
pub fn thread_count() -> usize {
    match rayon::current_thread_index() {
        Some(_) => rayon::current_num_threads(),
        None if IS_ALONE.get() => 1,
        None => POOL.as_ref().map_or(1, |(pool, _)| pool.current_num_threads()),
    }
}

/// Calls `work`, whose reductions neither start nor use the library's own threads.
pub fn without_helpers<O>(work: impl FnOnce() -> O) -> O {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_ALONE.set(self.0);
        }
    }

    let _restore = Restore(IS_ALONE.replace(true));
    work()
}
