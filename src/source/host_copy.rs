//! The copy in host memory of a buffer that [`Engine::auto`](crate::Engine::auto) has put on a GPU.
//!
//! It is made when the CPU first needs the items, and kept until they change. A closure that captures
//! the buffer is made before that is known, so the copy's address is fixed first.

use std::sync::{Mutex, OnceLock, PoisonError};

use reduce_core::backend::{ItemType, RawArray, Values};

use crate::Error;

/// The number of bytes that can be read from the start of any copy. Those beyond its items are zero.
pub(super) const READABLE_BYTES: usize = 4;

pub struct HostCopy {
    item: &'static ItemType,
    len: usize,
    /// Until it is filled, the room takes only addresses.
    room: OnceLock<Result<Values, Error>>,
    is_filled: Mutex<bool>,
}

impl HostCopy {
    pub(super) fn new(item: &'static ItemType, len: usize) -> Self {
        Self { item, len, room: OnceLock::new(), is_filled: Mutex::new(false) }
    }

    /// Where the items lie once [`fill`](Self::fill) has succeeded.
    pub(super) fn array(&self) -> Result<RawArray<'static>, Error> {
        let reserve = || {
            let room = Values::new(self.item, self.len.max(READABLE_BYTES))?;
            // SAFETY: the copy has room for so many items, none of which is without bytes.
            unsafe { room.at(0).write_bytes(0, READABLE_BYTES) };
            Ok(room)
        };
        let room = self.room.get_or_init(reserve).as_ref().map_err(Error::clone)?;
        Ok(room.array().part(0..self.len))
    }

    /// Whether the items have been copied. From then on, only the buffer's `&mut self` changes them.
    pub(super) fn is_filled(&self) -> bool {
        *self.is_filled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The items, which are copied from the buffer's `original` ones unless they have been.
    pub(super) fn fill(&self, original: RawArray) -> Result<RawArray<'static>, Error> {
        let items = self.array()?;
        let mut is_filled = self.is_filled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(device) = original.device.filter(|_| !*is_filled) {
            // SAFETY: nothing reads the room until it is filled, and the lock keeps other writers out.
            unsafe { device.copy(original, items) }?;
            *is_filled = true;
        }
        Ok(items)
    }

    /// Notes that the original may change.
    pub(super) fn invalidate(&mut self) {
        self.is_filled = Mutex::new(false);
    }
}
