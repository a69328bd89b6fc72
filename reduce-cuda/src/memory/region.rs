//! Working memory that only grows: on the GPU, or pinned on the host where kernels can write to it.

use std::ptr::NonNull;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdeviceptr};
use cudarc::driver::{CudaStream, DriverError, result};
use reduce_core::Error;

use crate::driver::fork::{ParentOwned, is_forked};
use crate::driver::{self, SideStream, failed, not_allocated};

/// Each part of a region starts on a multiple of this.
const PART_ALIGNMENT: usize = 256;

/// A region belongs to its context, which must be current for every call.
///
/// The driver need not wait for kernels before it frees their memory. So whoever drops a region has waited
/// for them. Before a queue's region is replaced it waits by itself, and a graph's keeps its old memory.
#[derive(Default)]
pub struct Region {
    memory: Memory,
    user: User,
}

/// Who may still be using a region's memory when it grows.
#[derive(Default)]
enum User {
    #[default]
    Nobody,
    /// Earlier calls on this stream.
    Queue(ParentOwned<Arc<CudaStream>>),
    /// Earlier kernels of a graph, for which this memory is kept.
    Graph(Vec<Memory>),
}

#[derive(Default)]
struct Memory {
    device: CUdeviceptr,
    /// The address on the host, if it is mapped host memory.
    host: Option<NonNull<u8>>,
    bytes: usize,
}

// SAFETY: the memory owns its bytes, and the driver takes calls from any thread.
unsafe impl Send for Memory {}

// SAFETY: a shared reference gives only addresses.
unsafe impl Sync for Memory {}

impl Region {
    /// An empty region for calls that are queued on `stream` and not waited for.
    pub fn queued_on(stream: &Arc<CudaStream>) -> Self {
        Self { memory: Memory::default(), user: User::Queue(ParentOwned::new(stream.clone())) }
    }

    /// An empty region for a call that is being captured.
    pub fn of_graph() -> Self {
        Self { memory: Memory::default(), user: User::Graph(Vec::new()) }
    }

    /// The stream of a queue's region.
    pub fn queue(&self) -> Option<&CudaStream> {
        if let User::Queue(stream) = &self.user { Some(stream) } else { None }
    }

    /// Gives up the memory. It is freed once no kernel of a queue or a graph uses it.
    pub fn clear(&mut self) -> Result<(), Error> {
        if let Some(stream) = self.queue().filter(|_| self.bytes() > 0) {
            driver::synchronize(stream).map_err(failed("running a kernel"))?;
        }
        let memory = std::mem::take(&mut self.memory);
        if let User::Graph(kept) = &mut self.user {
            kept.push(memory);
        }
        Ok(())
    }

    /// Returns the address of at least so many bytes on the GPU, which may hold anything.
    pub fn reserve(&mut self, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, Memory::on_device)
    }

    /// Reserves parts with these sizes as [`Self::reserve`] does, and returns their addresses.
    pub fn reserve_parts(
        &mut self,
        sizes: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<CUdeviceptr>, Error> {
        in_parts(sizes, |bytes| self.reserve(bytes))
    }

    /// Reserves parts with these sizes as [`Self::reserve_zeros`] does, and returns their addresses.
    pub fn reserve_zeroed_parts(
        &mut self,
        sizes: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<CUdeviceptr>, Error> {
        in_parts(sizes, |bytes| self.reserve_zeros(bytes))
    }

    /// Returns the address of at least so many bytes on the GPU, which are zero if they are new. Clearing
    /// them neither waits for the call's stream nor adds to a graph.
    pub fn reserve_zeros(&mut self, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, |bytes| {
            let (region, stream) = (Memory::on_device(bytes)?, SideStream::new()?);
            // SAFETY: the region has this many bytes.
            unsafe { result::memset_d8_async(region.device, 0, bytes, stream.handle()) }?;
            stream.wait().map(|()| region)
        })
    }

    /// Returns the GPU's address of at least so many bytes of mapped host memory.
    pub fn reserve_on_host(&mut self, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, Memory::on_host).map_err(|error| match error {
            Error::DeviceOutOfMemory { .. } => Error::HostOutOfMemory { bytes },
            error => error,
        })
    }

    fn grow(
        &mut self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<Memory, DriverError>,
    ) -> Result<CUdeviceptr, Error> {
        if bytes > isize::MAX as usize {
            return Err(Error::DeviceOutOfMemory { bytes: Some(bytes) });
        } else if bytes > self.bytes() {
            // This adds up to a sixteenth, so that slowly growing calls seldom allocate.
            let bytes = bytes.next_multiple_of((1 << bytes.ilog2() >> 4).max(4096));
            self.clear()?;
            self.memory = allocate(bytes).map_err(not_allocated(bytes))?;
        }
        Ok(self.address())
    }

    pub fn address(&self) -> CUdeviceptr {
        self.memory.device
    }

    pub fn bytes(&self) -> usize {
        self.memory.bytes
    }

    /// The host's address of one of its bytes.
    pub fn on_host_at(&self, offset: usize) -> *mut u8 {
        assert!(offset <= self.memory.bytes);
        self.memory.host.expect("it lies in host memory").as_ptr().wrapping_add(offset)
    }
}

/// The addresses of parts with these sizes, in the memory that `reserve` gives for the bytes of all.
fn in_parts(
    sizes: impl IntoIterator<Item = usize>,
    reserve: impl FnOnce(usize) -> Result<CUdeviceptr, Error>,
) -> Result<Vec<CUdeviceptr>, Error> {
    let mut end = 0_usize;
    let place = |bytes: usize| {
        let start = end;
        end = end.saturating_add(bytes.checked_next_multiple_of(PART_ALIGNMENT).unwrap_or(bytes));
        start as CUdeviceptr
    };
    let starts: Vec<_> = sizes.into_iter().map(place).collect();
    let address = reserve(end)?;
    Ok(starts.into_iter().map(|start| address + start).collect())
}

impl Memory {
    fn on_device(bytes: usize) -> Result<Self, DriverError> {
        // SAFETY: a context is current.
        Ok(Self { device: unsafe { result::malloc_sync(bytes) }?, host: None, bytes })
    }

    /// Allocates so many zeros in mapped host memory.
    fn on_host(bytes: usize) -> Result<Self, DriverError> {
        // SAFETY: a context is current, and the new memory has this many bytes.
        unsafe {
            let host = result::malloc_host(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            host.cast::<u8>().write_bytes(0, bytes);
            let mut memory = Self { device: 0, host: NonNull::new(host.cast()), bytes };
            sys::cuMemHostGetDevicePointer_v2(&mut memory.device, host, 0).result()?;
            Ok(memory)
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if is_forked() {
            return;
        }
        // SAFETY: the memory owns its bytes, and no kernel uses them, as `Region` says. Freeing fails only in a
        // context that is already lost.
        let _ = unsafe {
            match self.host {
                Some(host) => result::free_host(host.as_ptr().cast()),
                None if self.bytes > 0 => result::free_sync(self.device),
                None => Ok(()),
            }
        };
    }
}
