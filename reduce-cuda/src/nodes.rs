//! The states of nodes of a longer sequence, from resident rows or from rows that stream from the host.

use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::{Error, Reducer};

use crate::argument::Argument;
use crate::launch::{Launch, arguments, input_of, narrow};
use crate::plan::{Extent, LINE, power_within};
use crate::planned::{Kernel, Planned};
use crate::reducer_kernel::Size;
use crate::ring::{HostArray, Ring, SLOTS};
use crate::scratch::Needs;
use crate::{Cuda, DeviceArray, DeviceRows, Threads, check_fault};

/// Rows in either memory.
pub enum AnyRows<'a, L> {
    /// On this GPU.
    Resident(&'a DeviceRows<'a, L>),
    /// On the host, in their order, with the threads that move them on their way.
    OnHost(&'a Rows<'a, L>, Threads),
}

/// A call, with its types hidden, so that what follows is compiled once.
struct Call<'a> {
    planned: &'a Planned,
    reducer: &'a Argument,
    /// At most one of these two has any.
    resident: &'a [DeviceArray<'a>],
    on_host: &'a [HostArray<'a>],
    first_index: usize,
    first_position: usize,
    nodes: &'a [Range<usize>],
}

/// Takes a node, and the bytes of its state.
type Take<'a> = dyn FnMut(Range<usize>, &[u8]) + 'a;

impl Cuda {
    /// The rows on the host that go to the GPU at once: a power of two of leaves.
    pub fn chunk_len<L: Table>(&self) -> usize {
        power_within(self.tuning.chunk_bytes.checked_div(L::BYTES).unwrap_or(usize::MAX)).max(LEAF)
    }

    /// Hands `take` each of `nodes` with its state, in order. A node is a range of indices, where the
    /// first row has `first_index`. It is reduced as a whole array is, but not finished.
    ///
    /// # Panics
    ///
    /// If a node lies outside the rows.
    pub fn reduce_nodes<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: AnyRows<L>,
        first_index: usize,
        nodes: &[Range<usize>],
        reducer: &R,
        take: &mut dyn FnMut(Range<usize>, R::State),
    ) -> Result<(), Error> {
        if nodes.is_empty() {
            return Ok(());
        }
        self.bind()?;
        let (resident, captured, on_host, len, first_position) = match rows {
            AnyRows::Resident(rows) => {
                rows.assert_fit();
                (&rows.arrays[..], &rows.captured[..], Vec::new(), rows.len, 0)
            }
            AnyRows::OnHost(rows, threads) => {
                (&[][..], &[][..], HostArray::all_of(rows, threads), rows.count(), rows.position(0))
            }
        };
        assert!(
            nodes.iter().all(|node| first_index <= node.start && node.end - first_index <= len)
        );
        let planned =
            self.planned::<L, R>(Kernel::Node, is_skewed(resident, first_index, nodes))?;
        let mut launch = Launch::after(self, resident.iter().chain(captured))?;
        let mut argument = Argument::EMPTY;
        launch.uploads = argument.set(reducer, &planned.reducer, self, captured)?;

        let (reducer, on_host) = (&argument, &on_host[..]);
        let call = Call { planned, reducer, resident, on_host, first_index, first_position, nodes };
        // After a failure the ring is dropped, which ends its copies while the rows are borrowed.
        let mut ring = launch.scratch.ring.take().map_or_else(|| Ring::new(self), Ok)?;
        let take = &mut |node, bytes: &[u8]| take(node, planned.output.decode(bytes));
        // SAFETY: the kernel was compiled for `L` and `R`, and the nodes lie in the rows.
        let outcome = unsafe { call.run(&mut launch, &mut ring, take) };
        launch.wait().and(outcome).map(|()| launch.scratch.ring = Some(ring))
    }
}

fn is_skewed(arrays: &[DeviceArray], first_index: usize, nodes: &[Range<usize>]) -> bool {
    let start = |array: &DeviceArray, node: &Range<usize>| {
        array.address as usize + (node.start - first_index) * array.item.bytes
    };
    arrays.iter().any(|array| nodes.iter().any(|node| !start(array, node).is_multiple_of(LINE)))
}

impl Call<'_> {
    /// # Safety
    ///
    /// The reducer and the arrays are the kernel's, and outlive the launch. The nodes lie in them.
    unsafe fn run(
        &self,
        launch: &mut Launch,
        ring: &mut Ring,
        take: &mut Take,
    ) -> Result<(), Error> {
        let (cuda, Planned { kernel, plan, reducer, output }) = (launch.cuda, self.planned);
        let grid =
            |len| plan.grid(Extent::whole(len), cuda.context.multiprocessors, kernel.resident);
        let lens = || self.nodes.iter().map(Range::len);
        let needs = lens().map(|len| grid(len).needs).reduce(Needs::or).expect("there is a node");
        let meeting = launch.scratch.meeting(needs)?;
        let (fault, states) = launch.scratch.mailbox(SLOTS * output.size)?;
        ring.reserve(self.on_host, lens().max().unwrap_or(0))?;

        for turn in 0..self.nodes.len() + SLOTS {
            let slot = turn % SLOTS;
            let place = slot * output.size;
            if let Some(earlier) = turn.checked_sub(SLOTS) {
                ring.wait_for(slot)?;
                check_fault(launch.scratch.fault())?;
                // SAFETY: the kernel that wrote these bytes has ended, and no other has them yet.
                let state = unsafe { launch.scratch.output(place..place + output.size) };
                take(self.nodes[earlier].clone(), state);
                cuda.bind()?;
            }
            let Some(node) = self.nodes.get(turn) else { continue };
            let rows = node.start - self.first_index..node.end - self.first_index;
            let input = match self.on_host {
                [] => input_of(self.resident.iter().map(|array| array.part(rows.clone()))),
                // SAFETY: the slot's last kernel has ended.
                arrays => unsafe { ring.fill(cuda, slot, arrays, &rows) }?,
            };
            let (grid, state) = (grid(rows.len()), states + place as u64);
            let (len, run) = (rows.len() as u64, narrow(grid.run));
            let (index, position) = (node.start as u64, (self.first_position + rows.start) as u64);
            let arguments =
                arguments![self.reducer.0, input, len, run, meeting, state, fault, index, position];
            let size = Size { blocks: grid.blocks, steps: rows.len(), reducer };
            // SAFETY: the arguments are those of `node.cuh`, and the scratch has room for any grid.
            unsafe { kernel.run(launch, size, arguments) }?;
            ring.occupy(cuda, slot)?;
        }
        Ok(())
    }
}
