//! Keeps a forked child from the driver that its parent has loaded.
//!
//! The child inherits the driver's handles and locks, but neither its threads nor its mapped memory. Any
//! call of the driver there may crash or hang, so each use is refused and nothing is freed.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

use reduce_core::Error;

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Marks each child that is forked from now on.
pub fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            IS_FORKED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, which a child of any process may do.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// Whether this process is a forked child of one that had started CUDA, and so can use no GPU.
#[inline]
pub fn is_forked() -> bool {
    IS_FORKED.load(Ordering::Relaxed)
}

/// Fails in a forked child of a process that had started CUDA.
///
/// This check comes before any lock, which a thread of the parent may have held.
#[inline]
pub fn check() -> Result<(), Error> {
    #[cold]
    fn refusal() -> Error {
        Error::Unavailable(
            "this process was forked after CUDA had started: fork before the first use of a GPU, or \
             start a new program"
                .into(),
        )
    }
    if is_forked() { Err(refusal()) } else { Ok(()) }
}

/// A value whose drop calls the driver. A forked child leaks it instead.
#[derive(Clone)]
#[repr(transparent)]
pub struct ParentOwned<T>(ManuallyDrop<T>);

impl<T> ParentOwned<T> {
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> Deref for ParentOwned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for ParentOwned<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Drop for ParentOwned<T> {
    fn drop(&mut self) {
        if !is_forked() {
            // SAFETY: the value is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        }
    }
}
