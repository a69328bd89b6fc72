//! The copy in host memory of a buffer that [`Engine::auto`](crate::Engine::auto) has put on a GPU.
//!
//! It is made when the CPU first needs the items, and kept until they change. A closure that captures
//! the buffer is made before that is known, so the copy's address is fixed first.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};

use reduce_cuda::{Cuda, DeviceBuffer};

use crate::{Error, Reducible};

/// So many bytes can be read from the start of any copy. Those beyond its items are zero.
pub(crate) const READABLE_BYTES: usize = 4;

/// A vector that stays empty, and the start of its room. Untouched, that takes only addresses.
type Room<T> = (Vec<T>, AtomicPtr<T>);

pub struct HostCopy<T> {
    len: usize,
    room: OnceLock<Result<Room<T>, Error>>,
    is_filled: Mutex<bool>,
}

impl<T: Reducible> HostCopy<T> {
    pub(crate) fn new(len: usize) -> Self {
        Self { len, room: OnceLock::new(), is_filled: Mutex::new(false) }
    }

    /// Where the items lie once [`fill`](Self::fill) has succeeded.
    pub(crate) fn address(&self) -> Result<*mut [T], Error> {
        let reserve = || {
            let mut room = reduce_core::host::reserve::<T>(self.len.max(READABLE_BYTES))?;
            let start = room.as_mut_ptr();
            // SAFETY: it has room for that many items.
            unsafe { start.write_bytes(0, READABLE_BYTES) };
            Ok((room, AtomicPtr::new(start)))
        };
        let (_, start) = self.room.get_or_init(reserve).as_ref().map_err(Error::clone)?;
        Ok(std::ptr::slice_from_raw_parts_mut(start.load(Relaxed), self.len))
    }

    /// The items, if they have been copied.
    pub(crate) fn get(&self) -> Option<&[T]> {
        let is_filled = *self.is_filled.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: once it is filled, only `&mut self` changes it.
        is_filled.then(|| self.address().ok().map(|items| unsafe { &*items })).flatten()
    }

    /// The items, which are copied from `original` unless they have been.
    pub(crate) fn fill(&self, original: &DeviceBuffer, gpu: &Cuda) -> Result<&[T], Error> {
        let items = self.address()?;
        let mut is_filled = self.is_filled.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_filled {
            // SAFETY: nothing reads the room until it is filled, and the lock keeps other writers out.
            gpu.download_into(original, unsafe { &mut *(items as *mut [MaybeUninit<T>]) })?;
            *is_filled = true;
        }
        // SAFETY: it is filled, and only `&mut self` changes it.
        Ok(unsafe { &*items })
    }

    /// Lets `work` change the items on the host, and then copies them to `original`.
    pub(crate) fn change<O>(
        &mut self,
        original: &mut DeviceBuffer,
        gpu: &Cuda,
        work: impl FnOnce(&mut [T]) -> Result<O, Error>,
    ) -> Result<O, Error> {
        self.fill(original, gpu)?;
        self.invalidate();
        // SAFETY: it was just filled, and `&mut self` keeps all others out.
        let items = unsafe { &mut *self.address()? };
        let output = work(items)?;
        gpu.overwrite(original, items).map(|()| output)
    }

    /// Notes that the original may change.
    pub(crate) fn invalidate(&mut self) {
        self.is_filled = Mutex::new(false);
    }
}
