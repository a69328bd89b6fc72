//! Reduces nodes of a longer sequence to their states.
//!
//! Rows on the host stream through the ring in chunks. Each chunk is a node too, so the host merges them. Short nodes share a grid.

use std::ops::Range;

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Job, RawArray, Values};

use super::argument::Argument;
use super::cuda::{Cuda, streams_of};
use super::in_flight::{Launch, Work};
use super::input::{input_of, is_skewed};
use super::kernel::Operands;
use super::kernel_sets::SequenceKernel;
use super::local_memory::Limit;
use super::report::check_fault;
use super::strands::{Extent, StrandAxes};
use crate::compile::codec::Codec;
use crate::compile::parameters::{
    Address, BATCH_NODES, Batch, GridScratch, GridSlice, NodeParameters, Results, Status, Stretches,
};
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::sequence::Grid;
use crate::compile::plan::{narrow, power_within};
use crate::compile::reducer::ReducerInfo;
use crate::compile::source::NO_VIEWS;
use crate::compile::strands::Written;
use crate::memory::ring::{HostArray, Ring, SLOTS};

/// A kernel that gives the state of a node.
#[derive(Clone, Copy)]
pub enum NodeKernel {
    Whole(&'static SequenceKernel<NodeParameters>),
    Split(StrandAxes),
}

/// Finds or compiles the kernel for these `nodes` of `job`, and checks that `limit` allows it.
pub fn kernel(
    cuda: &Cuda,
    job: &Job,
    limit: Limit,
    first_index: usize,
    nodes: &[Range<usize>],
) -> Result<NodeKernel, Error> {
    if let Some(split) = StrandAxes::of_sequence(cuda, job, Written::States)? {
        return split.kernel.reservation.admit(limit).map(|()| NodeKernel::Split(split));
    }
    let skewed = job.arrays.iter().filter(|array| array.device.is_some()).any(|array| {
        nodes.iter().any(|node| is_skewed(&array.part(node.start - first_index..array.len), 0))
    });
    let kernel = cuda.context.kernels.node(job.reducer.ty, cuda.variant(skewed, NO_VIEWS))?;
    kernel.reduce.reservation.admit(limit).map(|()| NodeKernel::Whole(kernel))
}

impl NodeKernel {
    /// What a launch has to know of the reducer, and the codec of its state.
    fn reducer(self) -> (&'static ReducerInfo, &'static Codec) {
        match self {
            Self::Whole(kernel) => (&kernel.reducer, &kernel.result),
            Self::Split(StrandAxes { strands, .. }) => (&strands.reducer, &strands.result),
        }
    }

    /// The most nodes of one grid.
    fn batch_nodes(self) -> usize {
        match self {
            Self::Whole(_) => BATCH_NODES,
            Self::Split(_) => 1,
        }
    }

    fn scratch_size(self, cuda: &Cuda, nodes: &[Range<usize>]) -> ScratchSize {
        match self {
            Self::Whole(kernel) => grid_of(kernel, cuda, nodes).1.scratch,
            Self::Split(kernel) => kernel.scratch_size(
                cuda,
                Extent::Sequence { len: span(nodes).len(), first_index: 0, first_position: 0 },
            ),
        }
    }

    /// Queues the grid for a batch of consecutive `nodes`, whose first row has a position.
    ///
    /// # Safety
    ///
    /// The kernel was compiled for the operands, which have those rows. The scratch has the size for them, and the outputs have room.
    unsafe fn start(
        self,
        launch: &mut Launch,
        operands: Operands,
        (nodes, first_position): (&[Range<usize>], usize),
        scratch: GridScratch,
        [outputs, fault]: [Address; 2],
    ) -> Result<(), Error> {
        let (len, first_index) = (span(nodes).len(), span(nodes).start);
        // SAFETY: passed on from the caller. A state is never empty, so nothing but a fault is reported.
        unsafe {
            match self {
                Self::Whole(kernel) => {
                    let (batch, grid) = grid_of(kernel, launch.cuda, nodes);
                    let parameters = &mut NodeParameters {
                        batch,
                        run: narrow(grid.run),
                        scratch,
                        total_words: narrow(
                            grid.scratch.total_bytes / nodes.len() / size_of::<u32>(),
                        ),
                        outputs,
                        fault,
                        first_index: first_index as u64,
                        first_position: first_position as u64,
                        slice: GridSlice::default(),
                    };
                    let work = Work { blocks: grid.blocks, steps: len, reducer: &kernel.reducer };
                    launch.run_grid(&kernel.reduce, work, operands, parameters)
                }
                Self::Split(kernel) => {
                    let results = Results {
                        outputs,
                        status: Status { first_errors: 0, fault, has_errors: 0 },
                    };
                    let extent = Extent::Sequence { len, first_index, first_position };
                    kernel.start(launch, operands, extent, (scratch, Stretches::default()), results)
                }
            }
        }
    }
}

/// The indices of consecutive nodes, of which there is at least one.
fn span(nodes: &[Range<usize>]) -> Range<usize> {
    nodes[0].start..nodes[nodes.len() - 1].end
}

/// The grid for a batch of `nodes`. Its warps have as many items as they would if those were one.
fn grid_of(
    kernel: &SequenceKernel<NodeParameters>,
    cuda: &Cuda,
    nodes: &[Range<usize>],
) -> (Batch, Grid) {
    let Grid { run, scratch, .. } = kernel.grid(cuda, span(nodes).len());
    let mut batch = Batch { rows: [0; _], blocks: [0; _] };
    for number in 0..BATCH_NODES {
        let len = nodes.get(number).map_or(0, Range::len);
        batch.rows[number + 1] = batch.rows[number] + len as u64;
        batch.blocks[number + 1] =
            batch.blocks[number] + narrow(len.div_ceil(kernel.plan.warps * run));
    }
    let blocks = batch.blocks[BATCH_NODES] as usize;
    let scratch = ScratchSize { nodes: 2 * blocks, tickets: blocks, ..scratch.times(nodes.len()) };
    (batch, Grid { blocks, run, scratch })
}

/// Cuts `chunks` into batches of up to so many consecutive ones, which have at most `rows` together.
fn batches(chunks: &[Range<usize>], nodes: usize, rows: usize) -> Vec<Range<usize>> {
    let mut batches = Vec::<Range<usize>>::new();
    for (number, chunk) in chunks.iter().enumerate() {
        let has_room = |own: &[Range<usize>]| {
            own.len() < nodes && span(own).end == chunk.start && chunk.end - span(own).start <= rows
        };
        match batches.last_mut() {
            Some(last) if has_room(&chunks[last.clone()]) => last.end += 1,
            _ => batches.push(number..number + 1),
        }
    }
    batches
}

/// Reduces all rows as one node, and finishes its state on the host.
///
/// # Safety
///
/// The job is valid and has rows. `output` lies on the host, and has room for the result.
pub unsafe fn finish(cuda: &Cuda, job: &Job, limit: Limit, output: RawArray) -> Result<(), Error> {
    let (root, all) = (Values::new(job.reducer.host.state_type(), 1)?, 0..job.len);
    // SAFETY: `states` sets the root, and the rest is passed on from the caller.
    unsafe {
        states(cuda, job, limit, 0, &[all], root.array())?;
        job.reducer.host.finish(root.at(0), true, output.address).check(None)
    }
}

/// Writes the state of each of `nodes` to `states`. A node is a range of indices, among which the job's
/// first row has `first_index`.
///
/// # Safety
///
/// The job is valid, and no node is empty. `states` lies on the host, and has room for each node.
pub unsafe fn states(
    cuda: &Cuda,
    job: &Job,
    limit: Limit,
    first_index: usize,
    nodes: &[Range<usize>],
    states: RawArray,
) -> Result<(), Error> {
    assert!(nodes.iter().all(|n| first_index <= n.start && n.end - first_index <= job.len));
    if nodes.is_empty() {
        return Ok(());
    }
    cuda.bind()?;
    let kernel = kernel(cuda, job, limit, first_index, nodes)?;

    let on_host = job.arrays.iter().filter(|array| array.device.is_none());
    let row_bytes = on_host.map(|array| array.item.size()).sum();
    let chunk_len =
        power_within(cuda.tuning.chunk_bytes.checked_div(row_bytes).unwrap_or(usize::MAX))
            .max(LEAF);
    let cut = |node: &Range<usize>| {
        let end = node.end;
        node.clone().step_by(chunk_len).map(move |start| start..start + chunk_len.min(end - start))
    };
    let chunks: Vec<_> = nodes.iter().flat_map(cut).collect();
    let chunk_states = Values::new(states.item, chunks.len())?;
    // SAFETY: the arrays of a valid job can be read, and do not change while it runs.
    let on_host = unsafe { HostArray::all_of(job) };
    // The kernel takes each node in the copy of a batch to start at a whole word.
    assert!(on_host.is_empty() || nodes.iter().all(|node| node.start.is_multiple_of(LEAF)));
    let may_stop = nodes.len() == 1 && kernel.reducer().0.may_stop;
    let batches = &batches(&chunks, kernel.batch_nodes(), chunk_len);
    let chunks =
        Chunks { job, kernel, on_host: &on_host, first_index, chunks: &chunks, batches, may_stop };

    let mut launch = Launch::after(cuda, streams_of(job, &states))?;
    // After a failure the ring is dropped, which ends its copies while the rows are borrowed.
    let mut ring = launch.scratch.ring.take().map_or_else(|| Ring::new(&cuda.stream), Ok)?;
    // SAFETY: the kernel is the one for the job, and the chunks lie in its rows.
    let outcome = unsafe { chunks.run(&mut launch, &mut ring, chunk_states.array()) };
    let done = launch.wait().and(outcome).inspect(|_| launch.scratch.ring = Some(ring))?;
    drop(launch);

    let mut first = 0;
    for (number, node) in nodes.iter().enumerate() {
        let own =
            chunk_states.array().part(first..done.min(first + node.len().div_ceil(chunk_len)));
        // SAFETY: these are the states of the node's chunks, all but the last of which have one size.
        unsafe {
            job.reducer.host.merge_nodes(own);
            states.at(number).copy_from_nonoverlapping(own.address, states.item.size());
        }
        first += own.len;
    }
    Ok(())
}

/// The ranges of a job's indices that each get a state.
struct Chunks<'a> {
    job: &'a Job<'a>,
    kernel: NodeKernel,
    /// The job's arrays if they lie on the host, and else none.
    on_host: &'a [HostArray<'a>],
    first_index: usize,
    chunks: &'a [Range<usize>],
    /// The numbers of the chunks of each grid.
    batches: &'a [Range<usize>],
    /// Whether no chunk matters after one whose state has settled.
    may_stop: bool,
}

impl Chunks<'_> {
    /// Writes the state of each chunk that matters to `states`, and returns their number.
    ///
    /// # Safety
    ///
    /// The kernel is the one for the job, which is valid. The chunks lie in its rows, and `states` has
    /// room for each on the host.
    unsafe fn run(
        &self,
        launch: &mut Launch,
        ring: &mut Ring,
        states: RawArray,
    ) -> Result<usize, Error> {
        let (cuda, (reducer, result)) = (launch.cuda, self.kernel.reducer());
        let mut argument = Argument::EMPTY;
        // SAFETY: the job is valid.
        launch.uploads = unsafe { argument.set(self.job, reducer, &cuda.stream) }?;
        let all = || self.batches.iter().map(|batch| &self.chunks[batch.clone()]);
        let size = all()
            .map(|own| self.kernel.scratch_size(cuda, own))
            .reduce(ScratchSize::or)
            .expect("there is a chunk");
        let scratch = launch.scratch.for_grid(size)?;
        let slot_bytes = all().map(<[_]>::len).max().unwrap_or(0) * result.size;
        let (fault, slots) = launch.scratch.mailbox(SLOTS * slot_bytes)?;
        ring.reserve(self.on_host, all().map(|own| span(own).len()).max().unwrap_or(0))?;

        let mut count = self.batches.len();
        for turn in 0.. {
            if turn == count + SLOTS {
                break;
            }
            let slot = turn % SLOTS;
            let place = slot * slot_bytes;
            if let Some(earlier) = turn.checked_sub(SLOTS) {
                ring.wait_for(slot)?;
                check_fault(launch.scratch.fault())?;
                for (number, place) in
                    self.batches[earlier].clone().zip((0..).map(|n| place + n * result.size))
                {
                    // SAFETY: the kernel that wrote this state has ended with no fault, and no other kernel
                    // has its slot yet.
                    unsafe {
                        let state = launch.scratch.output(place..place + result.size);
                        result.decode_state(self.job.reducer.ty, state, states.at(number));
                        if self.may_stop && self.job.reducer.host.is_settled(states.at(number)) {
                            count = count.min(turn);
                        }
                    }
                }
            }
            let Some(batch) = self.batches[..count].get(turn) else { continue };
            let nodes = &self.chunks[batch.clone()];
            let rows = span(nodes).start - self.first_index..span(nodes).end - self.first_index;
            let input = match self.on_host {
                [] => input_of(self.job.arrays, rows.start),
                // SAFETY: the slot's last kernel has ended.
                arrays => unsafe { ring.fill(&cuda.stream, slot, arrays, &rows) }?,
            };
            let (operands, addresses) =
                (Operands { reducer: &argument, input: &input }, [slots + place as u64, fault]);
            // SAFETY: the scratch has room for any batch's grid, and the mailbox for the slot's states.
            unsafe {
                self.kernel.start(launch, operands, (nodes, rows.start), scratch, addresses)
            }?;
            ring.occupy(&cuda.stream, slot)?;
        }
        Ok(self.batches[count - 1].end)
    }
}
