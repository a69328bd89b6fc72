//! The working memory of one call. It only grows, and is reused, so a warm call allocates nothing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};

use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUdeviceptr;
use reduce_core::Error;

use super::region::Region;
use super::ring::Ring;
use crate::compile::parameters::{GridScratch, Status};
use crate::compile::plan::scratch_size::ScratchSize;

/// Where the output starts in the mailbox, after the two words of a `Status`. This keeps any type
/// aligned.
const OUTPUT_OFFSET: usize = 256;

const WORD: usize = size_of::<u32>();

/// A scratch belongs to its context, which must be current for every call.
#[derive(Default)]
pub struct Scratch {
    nodes: Region,
    /// The totals of the tallies, and then the tickets. All are zero between launches.
    counters: Region,
    /// Whether a failure has left some of `counters` set.
    pub has_stale_counters: bool,
    /// Host memory that kernels write to, which saves a copy.
    mailbox: Region,
    /// The `FirstErrors` of `status.cuh`. All are zero unless the mailbox says otherwise.
    first_errors: Region,
    /// The outputs of groups, on their way to the host or to other GPU memory.
    pub outputs: Region,
    /// Where each block's segments start, or the directory of segments.
    pub starts: Region,
    /// The tables of a partition and the arrays that it moves, or the tables and leaves of keys that need none.
    pub partition: Region,
    /// The lists of a selection or of a sort, or the positions of a cover.
    pub spilled: Region,
    /// The states of the members of a tuple that go apart.
    pub members: Region,
    pub ring: Option<Ring>,
}

impl Scratch {
    /// Makes the scratch of a queue, which waits for `stream` before it frees a region in order to grow.
    pub fn queued_on(stream: &Arc<CudaStream>) -> Self {
        Self::of_regions(|| Region::queued_on(stream))
    }

    /// Makes the scratch of a call that is being captured, which frees nothing before it is dropped.
    pub fn of_graph() -> Self {
        Self::of_regions(Region::of_graph)
    }

    fn of_regions(region: impl Fn() -> Region) -> Self {
        let [nodes, counters, mailbox, first_errors, outputs, starts, partition, spilled, members] =
            std::array::from_fn(|_| region());
        Self {
            nodes,
            counters,
            mailbox,
            first_errors,
            outputs,
            starts,
            partition,
            spilled,
            members,
            ..Self::default()
        }
    }

    /// The stream of a queue's scratch.
    pub fn queue(&self) -> Option<&CudaStream> {
        self.nodes.queue()
    }

    pub fn device_bytes(&self) -> usize {
        let Self {
            nodes,
            counters,
            mailbox: _,
            first_errors,
            outputs,
            starts,
            partition,
            spilled,
            members,
            ring,
            has_stale_counters: _,
        } = self;
        let regions = [nodes, counters, first_errors, outputs, starts, partition, spilled, members]
            .into_iter();
        regions.chain(ring.as_ref().map(|ring| &ring.device)).map(Region::bytes).sum()
    }

    /// Makes room for the nodes and the counters of a grid.
    pub fn for_grid(&mut self, size: ScratchSize) -> Result<GridScratch, Error> {
        if self.has_stale_counters {
            self.counters.clear()?;
            self.has_stale_counters = false;
        }
        let nodes = self.nodes.reserve(size.nodes * size.node_bytes)?;
        let totals = self.counters.reserve_zeros(size.total_bytes + size.tickets * WORD)?;
        Ok(GridScratch { nodes, tickets: totals + size.total_bytes as CUdeviceptr, totals })
    }

    /// Empties the mailbox, and returns the addresses of its fault word and its output.
    pub fn mailbox(&mut self, output_bytes: usize) -> Result<(CUdeviceptr, CUdeviceptr), Error> {
        if self.mailbox.bytes() > 0 && self.first_errors().is_some() {
            self.first_errors.clear()?;
        }
        let address = self.mailbox.reserve_on_host(OUTPUT_OFFSET + output_bytes)?;
        // SAFETY: the mailbox starts with these two words.
        unsafe { self.mailbox.on_host_at(0).write_bytes(0, 2 * WORD) };
        Ok((address, address + OUTPUT_OFFSET as CUdeviceptr))
    }

    /// Empties the mailbox, and returns the addresses of its fault word and of room for a host result of so
    /// many bytes. `output_buffer.cuh` describes a host result.
    pub fn host_result_slot(&mut self, bytes: usize) -> Result<(CUdeviceptr, CUdeviceptr), Error> {
        let addresses = self.mailbox(bytes.div_ceil(WORD) * size_of::<u64>())?;
        self.host_result(bytes).iter().for_each(|marked| marked.store(0, Ordering::Relaxed));
        Ok(addresses)
    }

    fn host_result(&self, bytes: usize) -> &[AtomicU64] {
        let words = bytes.div_ceil(WORD);
        assert!(OUTPUT_OFFSET + words * size_of::<u64>() <= self.mailbox.bytes());
        // SAFETY: the mailbox is aligned and initialised, and a kernel writes each of these words whole.
        unsafe { std::slice::from_raw_parts(self.mailbox.on_host_at(OUTPUT_OFFSET).cast(), words) }
    }

    /// Whether all of the host result has arrived. If so, [`fault`](Self::fault) shows any earlier fault.
    pub fn has_host_result(&self, bytes: usize) -> bool {
        let has_host_result =
            self.host_result(bytes).iter().all(|marked| marked.load(Ordering::Acquire) != 0);
        // This pairs with the fence after a fault, as `fault.cuh` explains.
        if has_host_result {
            fence(Ordering::SeqCst);
        }
        has_host_result
    }

    /// Moves the words of the host result together, without their marks.
    ///
    /// # Safety
    ///
    /// All of the result has arrived.
    pub unsafe fn unpack_host_result(&mut self, bytes: usize) -> &[u8] {
        let (words, start) =
            (self.host_result(bytes).len(), self.mailbox.on_host_at(OUTPUT_OFFSET));
        // SAFETY: each word moves down within the result, and the rest is passed on from the caller.
        unsafe {
            for n in 0..words {
                start.cast::<u32>().add(n).write(start.cast::<u64>().add(n).read() as u32);
            }
            self.output(0..bytes)
        }
    }

    /// Makes a status whose two words in host memory start at `fault`.
    pub fn status(&mut self, fault: CUdeviceptr) -> Result<Status, Error> {
        let first_errors = self.first_errors.reserve_zeros(size_of::<[u64; 3]>())?;
        Ok(Status { first_errors, fault, has_errors: fault + WORD as CUdeviceptr })
    }

    fn word(&self, number: usize) -> u32 {
        // SAFETY: the mailbox is aligned and initialised, and kernels write each word whole.
        unsafe { AtomicU32::from_ptr(self.mailbox.on_host_at(number * WORD).cast()) }
            .load(Ordering::Relaxed)
    }

    /// The fault that kernels have reported so far. The mailbox must have been made.
    pub fn fault(&self) -> u32 {
        self.word(0)
    }

    /// The address of the `FirstErrors`, if a kernel that has ended has set any.
    pub fn first_errors(&self) -> Option<CUdeviceptr> {
        (self.word(1) != 0).then_some(self.first_errors.address())
    }

    /// Borrows these bytes of the mailbox's output.
    ///
    /// # Safety
    ///
    /// No running kernel writes to them.
    pub unsafe fn output(&self, bytes: Range<usize>) -> &[u8] {
        assert!(OUTPUT_OFFSET + bytes.end <= self.mailbox.bytes());
        let start = self.mailbox.on_host_at(OUTPUT_OFFSET + bytes.start);
        // SAFETY: the mailbox is initialised, and the rest is passed on from the caller.
        unsafe { std::slice::from_raw_parts(start, bytes.len()) }
    }
}
