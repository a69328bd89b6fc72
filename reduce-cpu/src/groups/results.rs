//! Memory that many tasks write to, each in places of its own.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use reduce_core::shape::is_empty;
use reduce_core::{Error, Reducer, Reducible};

pub struct Places<'a, T>(*mut [MaybeUninit<T>], PhantomData<&'a mut [T]>);

// SAFETY: it only moves values to other threads, and no two of them set one place.
unsafe impl<T: Send> Sync for Places<'_, T> {}

impl<'a, T> Places<'a, T> {
    pub fn new(places: &'a mut [MaybeUninit<T>]) -> Self {
        Self(places, PhantomData)
    }

    /// # Safety
    ///
    /// No other thread sets this place.
    #[inline(always)]
    pub unsafe fn set(&self, place: usize, value: T) {
        assert!(place < self.0.len());
        // SAFETY: it is in bounds, and the caller's alone.
        unsafe { self.0.cast::<T>().add(place).write(value) }
    }
}

/// The outputs of all groups.
pub struct Results<'a, O> {
    outputs: Places<'a, O>,
    first_empty: AtomicUsize,
    overflows: AtomicBool,
}

impl<'a, O> Results<'a, O> {
    pub fn new(outputs: &'a mut [MaybeUninit<O>]) -> Self {
        Self {
            outputs: Places::new(outputs),
            first_empty: usize::MAX.into(),
            overflows: false.into(),
        }
    }

    /// # Safety
    ///
    /// No other thread finishes this group.
    #[inline(always)]
    pub unsafe fn finish<T: Reducible, R: Reducer<T, Output = O>>(
        &self,
        reducer: &R,
        group: usize,
        state: R::State,
        has_rows: bool,
    ) {
        if reducer.__overflows(&state) {
            self.overflows.store(true, Relaxed);
        } else if !is_empty(reducer, &state, has_rows) {
            // SAFETY: passed on from the caller.
            unsafe { self.outputs.set(group, reducer.finish(state)) }
        } else if group < self.first_empty.load(Relaxed) {
            self.first_empty.fetch_min(group, Relaxed);
        }
    }

    pub fn check(self) -> Result<(), Error> {
        match self.first_empty.into_inner() {
            _ if self.overflows.into_inner() => Err(Error::Overflow),
            usize::MAX => Ok(()),
            group => Err(Error::Empty { group: Some(group) }),
        }
    }
}
