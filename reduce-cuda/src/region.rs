//! Working memory that only grows: on the GPU, or pinned on the host where kernels can write to it.

use std::ptr::NonNull;

use cudarc::driver::sys::{self, CUdeviceptr};
use cudarc::driver::{DriverError, result};
use reduce_core::Error;

use crate::driver::{SideStream, not_allocated};

/// It belongs to its context, which must be current for every call.
#[derive(Default)]
pub struct Region {
    device: CUdeviceptr,
    /// The address on the host, if it is mapped host memory.
    host: Option<NonNull<u8>>,
    bytes: usize,
}

// SAFETY: a region owns its memory, and the driver takes calls from any thread.
unsafe impl Send for Region {}

// SAFETY: a shared region gives only addresses.
unsafe impl Sync for Region {}

impl Region {
    /// The address of at least so many bytes on the GPU, which hold anything.
    pub fn reserve(&mut self, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, Self::on_device)
    }

    /// The same, with zeros in place of new bytes. It neither waits for the call's stream nor adds to
    /// a graph.
    pub fn reserve_zeros(&mut self, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, |bytes| {
            let (region, stream) = (Self::on_device(bytes)?, SideStream::new()?);
            // SAFETY: the region has this many bytes.
            unsafe { result::memset_d8_async(region.device, 0, bytes, stream.handle()) }?;
            stream.wait().map(|()| region)
        })
    }

    /// The same in host memory. The address is that for kernels.
    pub fn reserve_on_host(&mut self, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, Self::on_host)
    }

    fn grow(
        &mut self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<Self, DriverError>,
    ) -> Result<CUdeviceptr, Error> {
        if bytes > isize::MAX as usize {
            return Err(Error::DeviceOutOfMemory { bytes: Some(bytes) });
        } else if bytes > self.bytes {
            // Up to a sixteenth more, so that slowly growing calls seldom allocate.
            let bytes = bytes.next_multiple_of((1 << bytes.ilog2() >> 4).max(4096));
            *self = Self::default();
            *self = allocate(bytes).map_err(not_allocated(bytes))?;
        }
        Ok(self.device)
    }

    fn on_device(bytes: usize) -> Result<Self, DriverError> {
        // SAFETY: a context is current.
        Ok(Self { device: unsafe { result::malloc_sync(bytes) }?, host: None, bytes })
    }

    /// So many zeros in host memory.
    pub fn on_host(bytes: usize) -> Result<Self, DriverError> {
        // SAFETY: a context is current, and the new memory has this many bytes.
        unsafe {
            let host = result::malloc_host(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            host.cast::<u8>().write_bytes(0, bytes);
            let mut region = Self { device: 0, host: NonNull::new(host.cast()), bytes };
            sys::cuMemHostGetDevicePointer_v2(&mut region.device, host, 0).result()?;
            Ok(region)
        }
    }

    pub fn address(&self) -> CUdeviceptr {
        self.device
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The host's address of one of its bytes.
    pub fn on_host_at(&self, offset: usize) -> *mut u8 {
        assert!(offset <= self.bytes);
        self.host.expect("it lies in host memory").as_ptr().wrapping_add(offset)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: the region owns its memory, and the driver lets running work end first. Freeing
        // fails only in a context that is already lost.
        let _ = unsafe {
            match self.host {
                Some(host) => result::free_host(host.as_ptr().cast()),
                None if self.bytes > 0 => result::free_sync(self.device),
                None => Ok(()),
            }
        };
    }
}
