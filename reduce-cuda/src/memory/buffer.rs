//! Items in GPU memory of their own.

use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DriverError};
use reduce_core::Error;
use reduce_core::backend::{Allocation, Device, ItemType, RawArray};

use super::transfer;
use crate::driver::fork::ParentOwned;
use crate::driver::{self, keeping_deferred_error, not_allocated};

/// An array that is freed after the work on the stream that allocated it.
pub struct Buffer {
    /// The items are held as bytes, because cudarc allocates only the types that it knows.
    _bytes: ParentOwned<CudaSlice<u8>>,
    pub address: CUdeviceptr,
    len: usize,
    item: &'static ItemType,
}

impl Buffer {
    /// Allocates `len` items whose bytes are zero. A kernel may write a byte for each, even if they have none.
    fn zeros(stream: &Arc<CudaStream>, item: &'static ItemType, len: usize) -> Result<Self, Error> {
        let bytes = len.max(1) * item.size().max(1);
        Self::new(stream, (item, len), bytes, &|| stream.alloc_zeros(bytes))
    }

    /// Allocates `len` items, and leaves them unset.
    pub fn allocate(
        stream: &Arc<CudaStream>,
        item: &'static ItemType,
        len: usize,
    ) -> Result<Self, Error> {
        match len * item.size() {
            // A bad index into an empty slice falls back to its first item.
            0 => Self::zeros(stream, item, len),
            // SAFETY: the bytes are reached only through their address, whose use is unsafe.
            bytes => Self::new(stream, (item, len), bytes, &|| unsafe { stream.alloc(bytes) }),
        }
    }

    fn new(
        stream: &Arc<CudaStream>,
        (item, len): (&'static ItemType, usize),
        bytes: usize,
        allocate: &dyn Fn() -> Result<CudaSlice<u8>, DriverError>,
    ) -> Result<Self, Error> {
        driver::make_current(stream)?;
        let allocate = || {
            let bytes = allocate()?;
            let (address, _) = bytes.device_ptr(stream);
            Ok(Self { _bytes: ParentOwned::new(bytes), address, len, item })
        };
        keeping_deferred_error(stream.context(), allocate).map_err(not_allocated(bytes))
    }

    /// Copies `items` to the GPU, and waits until they are there.
    ///
    /// # Safety
    ///
    /// The items are valid and lie on the host, unless there are none.
    pub unsafe fn upload(stream: &Arc<CudaStream>, items: RawArray) -> Result<Self, Error> {
        let buffer = Self::allocate(stream, items.item, items.len)?;
        // SAFETY: the new buffer has room, and the rest is passed on from the caller.
        unsafe { transfer::upload(stream, items, buffer.address) }.map(|()| buffer)
    }

    /// Describes the items as an array of `device`, whose stream has allocated them.
    pub fn array<'a>(&self, device: &'a dyn Device) -> RawArray<'a> {
        let address = Allocation::address(self);
        RawArray { address, len: self.len, item: self.item, device: Some(device) }
    }
}

impl Allocation for Buffer {
    fn address(&self) -> *mut u8 {
        std::ptr::without_provenance_mut(self.address as usize)
    }
}
