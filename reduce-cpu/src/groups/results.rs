//! The outputs of all groups, which many tasks write, each in places of its own.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use reduce_core::backend::{Finished, HostReducer, RawArray, finish};
use reduce_core::{Error, Reducer, Reducible};

pub struct Results<'a> {
    outputs: RawArray<'a>,
    first_empty: AtomicUsize,
    overflows: AtomicBool,
}

impl<'a> Results<'a> {
    pub fn new(outputs: RawArray<'a>) -> Self {
        Self { outputs, first_empty: usize::MAX.into(), overflows: false.into() }
    }

    /// Finishes a group within a loop that is compiled for `R`.
    ///
    /// # Safety
    ///
    /// The outputs are those of `R`, and no other thread finishes this group.
    #[inline(always)]
    pub unsafe fn finish<T: Reducible, R: Reducer<T>>(
        &self,
        reducer: &R,
        group: usize,
        state: &R::State,
        has_rows: bool,
    ) {
        // SAFETY: the group is in bounds, and the rest is passed on from the caller.
        unsafe {
            self.finish_at(reducer, self.first_of::<R::Output>(group + 1), group, state, has_rows)
        }
    }

    /// The first output, given that there are at least `count`.
    #[inline(always)]
    pub fn first_of<O>(&self, count: usize) -> *mut O {
        assert!(count <= self.outputs.len);
        self.outputs.address.cast()
    }

    /// Finishes a group as [`Self::finish`] does, but with no check of its bounds, so that a loop vectorises.
    ///
    /// # Safety
    ///
    /// As for that. `first` comes from [`Self::first_of`], for a count above the group.
    #[inline(always)]
    pub unsafe fn finish_at<T: Reducible, R: Reducer<T>>(
        &self,
        reducer: &R,
        first: *mut R::Output,
        group: usize,
        state: &R::State,
        has_rows: bool,
    ) {
        // SAFETY: passed on from the caller.
        let finished = unsafe { finish(reducer, state, has_rows, first.add(group)) };
        if !matches!(finished, Finished::Done) {
            self.record(group, finished);
        }
    }

    /// Finishes a group of a reducer whose type is hidden.
    ///
    /// # Safety
    ///
    /// As for [`Self::finish`], and `state` is a state of the reducer.
    #[inline]
    pub unsafe fn finish_erased(
        &self,
        reducer: HostReducer,
        group: usize,
        state: *const u8,
        has_rows: bool,
    ) {
        assert!(group < self.outputs.len);
        // SAFETY: the group is in bounds, and the rest is passed on from the caller.
        self.record(group, unsafe { reducer.finish(state, has_rows, self.outputs.at(group)) });
    }

    fn record(&self, group: usize, finished: Finished) {
        match finished {
            Finished::Overflow => self.overflows.store(true, Relaxed),
            Finished::Empty if group < self.first_empty.load(Relaxed) => {
                self.first_empty.fetch_min(group, Relaxed);
            }
            _ => {}
        }
    }

    /// The error of the groups, if any has one.
    pub fn check(&self) -> Result<(), Error> {
        match self.first_empty.load(Relaxed) {
            _ if self.overflows.load(Relaxed) => Err(Error::Overflow),
            usize::MAX => Ok(()),
            group => Err(Error::Empty { group: Some(group) }),
        }
    }
}
