//! The working memory of one call. It only grows, and is reused, so a warm call allocates nothing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};

use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUdeviceptr;
use reduce_core::Error;

use crate::region::Region;
use crate::ring::Ring;

/// Where the output starts in the mailbox, after the two words of a `Status`. This keeps any type
/// aligned.
const OUTPUT_OFFSET: usize = 256;

const WORD: usize = size_of::<u32>();

/// It belongs to its context, which must be current for every call.
#[derive(Default)]
pub struct Scratch {
    nodes: Region,
    /// The totals of the tallies, and then the tickets. All zero between launches.
    counters: Region,
    /// Whether a failure has left some of `counters` set.
    pub has_stale_counters: bool,
    /// Host memory that kernels write to, which saves a copy.
    mailbox: Region,
    /// The `Firsts` of `status.cuh`. All zero unless the mailbox says otherwise.
    firsts: Region,
    /// The outputs of groups, on their way to the host.
    pub outputs: Region,
    /// Where each block's segments start.
    pub starts: Region,
    pub partition: Region,
    pub ring: Option<Ring>,
}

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

    /// Enough for either of two launches of one kernel.
    pub fn or(self, other: Self) -> Self {
        Self {
            nodes: self.nodes.max(other.nodes),
            tickets: self.tickets.max(other.tickets),
            ..self
        }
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
    pub firsts: CUdeviceptr,
    pub fault: CUdeviceptr,
    has_firsts: CUdeviceptr,
}

impl Scratch {
    /// The scratch of a queue, which waits for `stream` before it frees a region in order to grow.
    pub fn queued_on(stream: &Arc<CudaStream>) -> Self {
        let [nodes, counters, mailbox, firsts, outputs, starts, partition] =
            std::array::from_fn(|_| Region::queued_on(stream));
        Self { nodes, counters, mailbox, firsts, outputs, starts, partition, ..Self::default() }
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
            firsts,
            outputs,
            starts,
            partition,
            ring,
            has_stale_counters: _,
        } = self;
        let regions = [nodes, counters, firsts, outputs, starts, partition].into_iter();
        regions.chain(ring.as_ref().map(|ring| &ring.device)).map(Region::bytes).sum()
    }

    pub fn meeting(&mut self, needs: Needs) -> Result<Meeting, Error> {
        if self.has_stale_counters {
            self.counters.clear()?;
            self.has_stale_counters = false;
        }
        let nodes = self.nodes.reserve(needs.nodes * needs.node_bytes)?;
        let totals = self.counters.reserve_zeros(needs.total_bytes + needs.tickets * WORD)?;
        Ok(Meeting { nodes, tickets: totals + needs.total_bytes as CUdeviceptr, totals })
    }

    /// Empties the mailbox, and returns the addresses of its fault word and its output.
    pub fn mailbox(&mut self, output_bytes: usize) -> Result<(CUdeviceptr, CUdeviceptr), Error> {
        if self.mailbox.bytes() > 0 && self.firsts().is_some() {
            self.firsts.clear()?;
        }
        let address = self.mailbox.reserve_on_host(OUTPUT_OFFSET + output_bytes)?;
        // SAFETY: the mailbox starts with these two words.
        unsafe { self.mailbox.on_host_at(0).write_bytes(0, 2 * WORD) };
        Ok((address, address + OUTPUT_OFFSET as CUdeviceptr))
    }

    /// The same for so many bytes of post, as `post.cuh` describes it.
    pub fn post_box(&mut self, bytes: usize) -> Result<(CUdeviceptr, CUdeviceptr), Error> {
        let addresses = self.mailbox(bytes.div_ceil(WORD) * size_of::<u64>())?;
        self.post(bytes).iter().for_each(|marked| marked.store(0, Ordering::Relaxed));
        Ok(addresses)
    }

    fn post(&self, bytes: usize) -> &[AtomicU64] {
        let words = bytes.div_ceil(WORD);
        assert!(OUTPUT_OFFSET + words * size_of::<u64>() <= self.mailbox.bytes());
        // SAFETY: the mailbox is aligned and initialised, and a kernel writes each of these whole.
        unsafe { std::slice::from_raw_parts(self.mailbox.on_host_at(OUTPUT_OFFSET).cast(), words) }
    }

    /// Whether all of the post has arrived. If so, [`fault`](Self::fault) then shows any earlier fault.
    pub fn has_post(&self, bytes: usize) -> bool {
        let has_post = self.post(bytes).iter().all(|marked| marked.load(Ordering::Acquire) != 0);
        // This pairs with the fence after a fault, as `post.cuh` explains.
        if has_post {
            fence(Ordering::SeqCst);
        }
        has_post
    }

    /// Moves the words of the post together, without their marks.
    ///
    /// # Safety
    ///
    /// All of it has arrived.
    pub unsafe fn open_post(&mut self, bytes: usize) -> &[u8] {
        let (words, start) = (self.post(bytes).len(), self.mailbox.on_host_at(OUTPUT_OFFSET));
        // SAFETY: each word moves down within the post, and the rest is passed on from the caller.
        unsafe {
            for n in 0..words {
                start.cast::<u32>().add(n).write(start.cast::<u64>().add(n).read() as u32);
            }
            self.output(0..bytes)
        }
    }

    /// A status whose two words in host memory start at `fault`.
    pub fn status(&mut self, fault: CUdeviceptr) -> Result<Status, Error> {
        let firsts = self.firsts.reserve_zeros(size_of::<[u64; 3]>())?;
        Ok(Status { firsts, fault, has_firsts: fault + WORD as CUdeviceptr })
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

    /// The address of the `Firsts`, if a kernel that has ended has set any.
    pub fn firsts(&self) -> Option<CUdeviceptr> {
        (self.word(1) != 0).then_some(self.firsts.address())
    }

    /// These bytes of the mailbox's output.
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
