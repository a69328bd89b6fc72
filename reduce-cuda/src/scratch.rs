//! The working memory of one launch. It only grows, and is reused, so a warm call allocates nothing.

use cudarc::driver::sys::{self, CUdeviceptr};
use cudarc::driver::{CudaStream, DriverError, result};
use reduce_core::Error;

use crate::driver::not_allocated;
use crate::plan::Grid;

/// Where the output starts, after the fault word. This keeps any type aligned.
const OUTPUT_OFFSET: usize = 256;

/// It belongs to its context, which must be current for every call.
#[derive(Default)]
pub struct Scratch {
    nodes: Region,
    /// The totals of the tallies, and then the tickets. All zero between launches.
    counters: Region,
    /// Host memory that the kernel writes to, which saves a copy: the fault word and the output.
    results: Region,
}

#[derive(Default)]
struct Region {
    device: CUdeviceptr,
    /// The address on the host, if it is mapped host memory.
    host: Option<std::ptr::NonNull<u8>>,
    bytes: usize,
}

// SAFETY: a region owns its memory, and the driver takes calls from any thread.
unsafe impl Send for Region {}

/// The kernel's arguments.
pub struct Addresses {
    pub nodes: CUdeviceptr,
    pub tickets: CUdeviceptr,
    pub totals: CUdeviceptr,
    pub output: CUdeviceptr,
    pub fault: CUdeviceptr,
}

impl Scratch {
    /// Makes room for a launch on `stream`. No earlier launch may still be using the scratch.
    pub fn prepare(
        &mut self,
        stream: &CudaStream,
        grid: &Grid,
        output_bytes: usize,
    ) -> Result<Addresses, Error> {
        self.nodes.reserve(grid.node_bytes, Region::on_device)?;
        self.counters.reserve(grid.total_bytes + grid.tickets * size_of::<u32>(), |bytes| {
            let region = Region::on_device(bytes)?;
            // SAFETY: the region has this many bytes.
            unsafe { result::memset_d8_async(region.device, 0, bytes, stream.cu_stream()) }?;
            stream.synchronize().map(|()| region)
        })?;
        self.results.reserve(OUTPUT_OFFSET + output_bytes, Region::on_host)?;
        self.results.bytes_mut()[..size_of::<u32>()].fill(0);
        let fault = self.results.device;
        let output = fault + OUTPUT_OFFSET as CUdeviceptr;
        let totals = self.counters.device;
        let tickets = totals + grid.total_bytes as CUdeviceptr;
        Ok(Addresses { nodes: self.nodes.device, tickets, totals, output, fault })
    }

    /// The fault word and the output's bytes. The launch must have finished.
    pub fn results(&mut self) -> (u32, &[u8]) {
        let bytes = &*self.results.bytes_mut();
        let fault = bytes.first_chunk().expect("the scratch was prepared");
        (u32::from_le_bytes(*fault), &bytes[OUTPUT_OFFSET..])
    }
}

impl Region {
    fn reserve(
        &mut self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<Self, DriverError>,
    ) -> Result<(), Error> {
        if bytes > self.bytes {
            let bytes = bytes.next_power_of_two().max(4096);
            *self = allocate(bytes).map_err(not_allocated(bytes))?;
        }
        Ok(())
    }

    fn on_device(bytes: usize) -> Result<Self, DriverError> {
        // SAFETY: a context is current.
        Ok(Self { device: unsafe { result::malloc_sync(bytes) }?, host: None, bytes })
    }

    fn on_host(bytes: usize) -> Result<Self, DriverError> {
        // SAFETY: a context is current, and the new memory has this many bytes.
        unsafe {
            let host = result::malloc_host(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            host.cast::<u8>().write_bytes(0, bytes);
            let mut region = Self { device: 0, host: std::ptr::NonNull::new(host.cast()), bytes };
            sys::cuMemHostGetDevicePointer_v2(&mut region.device, host, 0).result()?;
            Ok(region)
        }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the memory is initialised, and `Scratch` is only used between launches.
        self.host.map_or(&mut [], |host| unsafe {
            std::slice::from_raw_parts_mut(host.as_ptr(), self.bytes)
        })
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
