//! Host memory for values whose type is known only at run time.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::without_provenance_mut;

use super::{ItemType, RawArray};
use crate::Error;
use crate::host::advise_huge_pages;

/// Aligned room for a fixed number of values. They start unset, and are never dropped.
pub struct Values {
    array: RawArray<'static>,
    layout: Layout,
}

impl Values {
    /// Room for `len` values of the type `item`.
    pub fn new(item: &'static ItemType, len: usize) -> Result<Self, Error> {
        let bytes = len.saturating_mul(item.size());
        let no_room = || Error::HostOutOfMemory { bytes };
        let layout = Layout::from_size_align(bytes, item.layout.align()).map_err(|_| no_room())?;
        let address = match bytes {
            0 => without_provenance_mut(layout.align()),
            // SAFETY: the size is not zero.
            _ => unsafe { alloc(layout) },
        };
        if address.is_null() {
            return Err(no_room());
        }
        // SAFETY: the advised bytes were just allocated.
        unsafe { advise_huge_pages(address, bytes) };
        Ok(Self { array: RawArray { address, len, item, device: None }, layout })
    }

    /// The values, to read or to write. The array must not be used after `self` is dropped.
    #[inline]
    pub fn array(&self) -> RawArray<'static> {
        self.array
    }

    /// The address of the value `index`.
    #[inline]
    pub fn at(&self, index: usize) -> *mut u8 {
        self.array.at(index)
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        if self.layout.size() > 0 {
            // SAFETY: `new` has allocated it with this layout.
            unsafe { dealloc(self.array.address, self.layout) };
        }
    }
}
