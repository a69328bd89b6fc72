//! The working memory of one call. It only grows, and is reused, so a warm call allocates nothing.

use cudarc::driver::sys::{self, CUdeviceptr};
use cudarc::driver::{CudaStream, DriverError, result};
use reduce_core::Error;

use crate::driver::not_allocated;

/// Where the output starts in the mailbox, after the two words of a `Status`. This keeps any type
/// aligned.
const OUTPUT_OFFSET: usize = 256;

const WORD: usize = size_of::<u32>();

/// It belongs to its context, which must be current for every call. A region may be replaced only
/// while no kernel that uses it is queued.
#[derive(Default)]
pub struct Scratch {
    nodes: Region,
    /// The totals of the tallies, and then the tickets. All zero between launches.
    counters: Region,
    /// Host memory that kernels write to, which saves a copy.
    mailbox: Region,
    /// The `Firsts` of `status.cuh`. All zero unless the mailbox says otherwise.
    firsts: Region,
    /// The outputs of groups, on their way to the host.
    pub outputs: Region,
    /// Where each block's segments start.
    pub starts: Region,
    pub partition: Region,
}

#[derive(Default)]
pub struct Region {
    device: CUdeviceptr,
    /// The address on the host, if it is mapped host memory.
    host: Option<std::ptr::NonNull<u8>>,
    bytes: usize,
}

// SAFETY: a region owns its memory, and the driver takes calls from any thread.
unsafe impl Send for Region {}

/// What threads need in order to hand nodes to each other.
#[derive(Clone, Copy)]
pub struct Needs {
    pub nodes: usize,
    pub node_bytes: usize,
    pub tickets: usize,
    /// The room for the sums of all blocks' tallies.
    pub total_bytes: usize,
}

impl Needs {
    /// Those of `climb.cuh`.
    pub fn climbing(nodes: usize, node_bytes: usize) -> Self {
        Self { nodes, node_bytes, tickets: nodes, total_bytes: 0 }
    }

    pub fn times(self, count: usize) -> Self {
        let [nodes, tickets, total_bytes] =
            [self.nodes, self.tickets, self.total_bytes].map(|n| n * count);
        Self { nodes, tickets, total_bytes, ..self }
    }
}

/// The `Meeting` of `grid.cuh`.
#[repr(C)]
pub struct Meeting {
    nodes: CUdeviceptr,
    tickets: CUdeviceptr,
    totals: CUdeviceptr,
}

/// The `Status` of `status.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Status {
    firsts: CUdeviceptr,
    fault: CUdeviceptr,
    has_firsts: CUdeviceptr,
}

/// What the kernels have written to the host.
pub struct Mail<'a> {
    pub fault: u32,
    /// The address of the `Firsts`, if any is set.
    pub firsts: Option<CUdeviceptr>,
    pub output: &'a [u8],
}

impl Scratch {
    pub fn device_bytes(&self) -> usize {
        let Self { nodes, counters, mailbox: _, firsts, outputs, starts, partition } = self;
        [nodes, counters, firsts, outputs, starts, partition]
            .iter()
            .map(|region| region.bytes)
            .sum()
    }

    pub fn meeting(&mut self, stream: &CudaStream, needs: Needs) -> Result<Meeting, Error> {
        let nodes = self.nodes.reserve(needs.nodes * needs.node_bytes)?;
        let totals =
            self.counters.reserve_zeros(stream, needs.total_bytes + needs.tickets * WORD)?;
        Ok(Meeting { nodes, tickets: totals + needs.total_bytes as CUdeviceptr, totals })
    }

    /// Empties the mailbox, and returns the addresses of its fault word and its output.
    pub fn mailbox(&mut self, output_bytes: usize) -> Result<(CUdeviceptr, CUdeviceptr), Error> {
        if self.mailbox.bytes > 0 && self.mail().firsts.is_some() {
            self.firsts = Region::default();
        }
        let address = self.mailbox.grow(OUTPUT_OFFSET + output_bytes, Region::on_host)?;
        self.mailbox.bytes_mut()[..2 * WORD].fill(0);
        Ok((address, address + OUTPUT_OFFSET as CUdeviceptr))
    }

    /// A status with no error in it.
    pub fn status(&mut self, stream: &CudaStream) -> Result<Status, Error> {
        let (fault, _) = self.mailbox(0)?;
        let firsts = self.firsts.reserve_zeros(stream, size_of::<[u64; 3]>())?;
        Ok(Status { firsts, fault, has_firsts: fault + WORD as CUdeviceptr })
    }

    /// The mailbox must have been made, and the kernels must have ended.
    pub fn mail(&mut self) -> Mail<'_> {
        let bytes = &*self.mailbox.bytes_mut();
        let [fault, has_firsts] = [0, 1].map(|n| u32::from_le_bytes(bytes.as_chunks().0[n]));
        let firsts = (has_firsts != 0).then_some(self.firsts.device);
        Mail { fault, firsts, output: &bytes[OUTPUT_OFFSET..] }
    }
}

impl Region {
    /// The address of at least so many bytes, which hold anything.
    pub fn reserve(&mut self, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, Self::on_device)
    }

    /// The same, with zeros in place of new bytes.
    fn reserve_zeros(&mut self, stream: &CudaStream, bytes: usize) -> Result<CUdeviceptr, Error> {
        self.grow(bytes, |bytes| {
            let region = Self::on_device(bytes)?;
            // SAFETY: the region has this many bytes.
            unsafe { result::memset_d8_async(region.device, 0, bytes, stream.cu_stream()) }?;
            stream.synchronize().map(|()| region)
        })
    }

    fn grow(
        &mut self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<Self, DriverError>,
    ) -> Result<CUdeviceptr, Error> {
        if bytes > isize::MAX as usize {
            return Err(Error::OutOfMemory(bytes));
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
