//! Takes the prefixes or windows of one sequence in chunks, so that neither its rows nor its results have to
//! fit the GPU.
//!
//! Rows on the host come through the ring. Kernels write the results for the host to mapped memory. The states
//! before each chunk of prefixes stay on the GPU, so no chunk waits for the host.

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Carry, Earlier, Groups, Job, Prefixes, RawArray, Stage};
use reduce_core::host::filled;

use super::grids::Common;
use super::outcome::check_status;
use super::per_row::{DeviceCarry, PerRowKernels};
use super::walk::Course;
use crate::compile::parameters::{Address, Results};
use crate::compile::plan::power_within;
use crate::compile::plan::profile::Profile;
use crate::launch::argument::Argument;
use crate::launch::cuda::{Cuda, streams_of};
use crate::launch::in_flight::Launch;
use crate::launch::input::input_of;
use crate::launch::kernel::Operands;
use crate::launch::local_memory::Limit;
use crate::launch::report::check_fault;
use crate::memory::ring::{HostArray, Ring, SLOTS};
use crate::memory::{staging, transfer};

/// A job is streamed if a chunk has at most this many times the bytes that cross the bus. The driver copies fewer
/// before other threads would wake.
const CHUNK_TO_CROSSING: usize = 16;

/// Whether [`run`] should take a job for prefixes or windows, whose results go to `output`.
pub fn is_streamed(cuda: &Cuda, job: &Job, output: &RawArray) -> bool {
    let crossing = job
        .arrays
        .iter()
        .chain([output])
        .filter(|array| array.device.is_none())
        .map(RawArray::bytes);
    let is_long = crossing.sum::<usize>() > cuda.tuning().chunk_bytes / CHUNK_TO_CROSSING;
    // After a fault an output may hold a stand-in, which need not be a valid enum.
    let suits = matches!(job.groups, Groups::Whole)
        && output.len > 0
        && !(output.device.is_some() && output.item.ty.holds_enum());
    match job.stage {
        Stage::Prefixes(prefixes) => suits && (is_long || prefixes.earlier.is_some()),
        Stage::Windows(width) => suits && is_long && width <= chunk_len(cuda, job),
        _ => false,
    }
}

/// The most results of a chunk.
fn chunk_len(cuda: &Cuda, job: &Job) -> usize {
    let row_bytes: usize = job.arrays.iter().map(|array| array.item.size()).sum();
    power_within(cuda.tuning().chunk_bytes / row_bytes.max(job.result_type().size()).max(1))
        .max(LEAF)
}

/// Runs `job`, and waits for its results.
///
/// # Safety
///
/// The job is valid and [is streamed](is_streamed). `output` has an item for each result.
pub unsafe fn run(cuda: &Cuda, job: &Job, limit: Limit, output: RawArray) -> Result<(), Error> {
    cuda.bind()?;
    let profile = cuda.context.kernels.profile(job.reducer.ty)?;
    let kernels = PerRowKernels::load(cuda, job, profile, Some(&output))?;
    kernels.admit(limit)?;
    let (prefixes, overlap) = match job.stage {
        Stage::Prefixes(prefixes) => (*prefixes, 0),
        Stage::Windows(width) => (Prefixes::default(), width - 1),
        _ => unreachable!("only prefixes and windows are streamed here"),
    };
    let stream = Stream {
        job,
        profile,
        kernels,
        prefixes,
        overlap,
        output,
        chunk_len: chunk_len(cuda, job),
    };
    let mut launch = Launch::after(cuda, streams_of(job, &output))?;
    // After a failure the ring is dropped, which ends its copies while the rows are borrowed.
    let mut ring = launch.scratch.ring.take().map_or_else(|| Ring::new(&cuda.stream), Ok)?;
    // SAFETY: passed on from the caller. With no error, the kernels have left valid states in the carry.
    unsafe {
        let outcome = stream.run(&mut launch, &mut ring);
        let carry = launch.wait().and(outcome)?;
        launch.scratch.ring = Some(ring);
        check_status(&launch, job)?;
        prefixes.earlier.map_or(Ok(()), |earlier| stream.download_carry(cuda, carry, earlier))
    }
}

struct Stream<'a> {
    job: &'a Job<'a>,
    profile: &'a Profile,
    kernels: PerRowKernels,
    prefixes: Prefixes<'a>,
    /// The rows that a chunk of windows has beyond one for each result.
    overlap: usize,
    output: RawArray<'a>,
    chunk_len: usize,
}

impl Stream<'_> {
    fn carry_bytes(&self) -> usize {
        Carry::PLACES * self.kernels.carried_bytes(self.profile)
    }

    /// The index of each chunk's first row, and the places of its results. A chunk of prefixes lies within the
    /// largest node or the leaf that can follow the rows before it.
    fn chunks(&self) -> Vec<(usize, Range<usize>)> {
        let (len, earlier) =
            (self.output.len, self.prefixes.earlier.map_or(0, |earlier| earlier.len));
        let (mut chunks, mut done) = (Vec::new(), 0);
        while done < len {
            let index = earlier + done;
            let room = match index % LEAF {
                0 => 1 << (index | self.chunk_len).trailing_zeros(),
                open => LEAF - open,
            };
            let end = len.min(done + room);
            chunks.push((
                index,
                if self.prefixes.is_reversed { len - end..len - done } else { done..end },
            ));
            done = end;
        }
        chunks
    }

    /// Queues each chunk and collects its results. Returns the address of the carry.
    ///
    /// # Safety
    ///
    /// As for [`run`].
    unsafe fn run(&self, launch: &mut Launch, ring: &mut Ring) -> Result<Address, Error> {
        let (&Self { job, profile, output, overlap, .. }, cuda) = (self, launch.cuda);
        let mut argument = Argument::EMPTY;
        // SAFETY: the job is valid, so its arrays can be read. A chunk's results replace only rows that have been copied.
        let on_host = unsafe {
            launch.uploads = argument.set(job, &profile.reducer, &cuda.stream)?;
            HostArray::all_of(job)
        };
        let (chunks, size) = (self.chunks(), profile.output.size);
        let longest = chunks.iter().map(|(_, places)| places.len()).max().unwrap_or(0);
        let slot_bytes = if output.device.is_some() { 0 } else { longest * size };
        let (fault, slots) = launch.scratch.mailbox(SLOTS * slot_bytes)?;
        let status = launch.scratch.status(fault)?;
        let carry = launch.scratch.outputs.reserve_zeros(self.carry_bytes())?;
        if let Some(earlier) = self.prefixes.earlier {
            // SAFETY: the carry has room.
            unsafe { self.upload_carry(cuda, carry, earlier) }?;
        }
        ring.reserve(&on_host, longest + overlap)?;
        let operands = Operands { reducer: &argument, input: &input_of(job.arrays, 0) };
        let common = Common {
            job,
            profile,
            operands,
            results: Results { outputs: transfer::address(&output), status },
        };
        self.kernels.reserve(launch, job, &Course::whole(0, longest + overlap))?;

        for turn in 0..chunks.len() + SLOTS {
            let (slot, place) = (turn % SLOTS, turn % SLOTS * slot_bytes);
            if let Some((_, places)) = turn.checked_sub(SLOTS).map(|earlier| &chunks[earlier]) {
                ring.wait_for(slot)?;
                check_fault(launch.scratch.fault())?;
                // An empty prefix leaves results unset, but a later chunk may have an error that outranks it.
                if output.device.is_none() && launch.scratch.first_errors().is_none() {
                    // SAFETY: the kernel that wrote these has ended with no error, and no other has its slot yet.
                    unsafe {
                        self.deliver(
                            launch.scratch.output(place..place + places.len() * size),
                            output.part(places.clone()),
                        )
                    };
                }
            }
            let Some((index, places)) = chunks.get(turn) else { continue };

            // The kernel takes the chunk's own positions, so each address is that of the position 0.
            let before =
                |address: Address, size: usize| address.wrapping_sub((places.start * size) as u64);
            let (rows, mut input, mut results) =
                (places.start..places.end + overlap, input_of(job.arrays, 0), common.results);
            if !on_host.is_empty() {
                // SAFETY: the slot's last kernel has ended.
                input = unsafe { ring.fill(&cuda.stream, slot, &on_host, &rows) }?;
                input
                    .iter_mut()
                    .zip(job.arrays)
                    .for_each(|(address, array)| *address = before(*address, array.item.size()));
            }
            if output.device.is_none() {
                results.outputs = before(slots + place as u64, size);
            }
            let mut course = Course::whole(rows.start, rows.len());
            course.walk.first_index = *index as u64;
            let carry = DeviceCarry {
                states: carry,
                goes_on: turn + 1 < chunks.len() || self.prefixes.earlier.is_some(),
            };
            let common =
                &Common { operands: Operands { input: &input, ..operands }, results, ..common };
            // SAFETY: the slots have the chunk's rows and room for its results, and the carry the states before it.
            unsafe { self.kernels.walk(launch, common, &course, carry) }?;
            ring.occupy(&cuda.stream, slot)?;
        }
        Ok(carry)
    }

    /// # Safety
    ///
    /// The bytes are as many valid outputs as `to` has room for on the host.
    unsafe fn deliver(&self, bytes: &[u8], to: RawArray) {
        let codec = &self.profile.output;
        // SAFETY: passed on from the caller.
        unsafe {
            if codec.is_verbatim() {
                let from = std::slice::from_raw_parts(
                    bytes.as_ptr().cast::<MaybeUninit<u8>>(),
                    bytes.len(),
                );
                return staging::copy(
                    std::slice::from_raw_parts_mut(to.address.cast(), to.bytes()),
                    from,
                );
            }
            for (number, bytes) in bytes.chunks(codec.size).enumerate() {
                codec.decode_output(self.job.reducer.ty, bytes, to.at(number));
            }
        }
    }

    /// # Safety
    ///
    /// `carry` has room for a state at each place.
    unsafe fn upload_carry(
        &self,
        cuda: &Cuda,
        carry: Address,
        earlier: Earlier,
    ) -> Result<(), Error> {
        let codec = &self.profile.state;
        let mut bytes = filled(0_u8, self.carry_bytes())?;
        let mut state = filled(0_u8, codec.size)?;
        // SAFETY: the earlier rows have a state at each of their places, and the rest is passed on from the caller.
        unsafe {
            for place in Carry::places(earlier.len) {
                codec.encode_state(self.job.reducer.ty, earlier.states.at(place), &mut state);
                match self.kernels.carry_layout() {
                    Some(layout) => layout.put(&state, &mut bytes, place),
                    None => bytes[place * codec.size..][..codec.size].copy_from_slice(&state),
                }
            }
            transfer::upload(&cuda.stream, RawArray::on_host(&raw const bytes[..]), carry)
        }
    }

    /// # Safety
    ///
    /// `carry` has the states after the earlier rows and the job's.
    unsafe fn download_carry(
        &self,
        cuda: &Cuda,
        carry: Address,
        earlier: Earlier,
    ) -> Result<(), Error> {
        let codec = &self.profile.state;
        let mut bytes = filled(0_u8, self.carry_bytes())?;
        let mut state = filled(0_u8, codec.size)?;
        // SAFETY: passed on from the caller.
        unsafe {
            transfer::download(&cuda.stream, carry, RawArray::on_host(&raw mut bytes[..]))?;
            for place in Carry::places(earlier.len + self.job.len) {
                match self.kernels.carry_layout() {
                    Some(layout) => layout.take(&mut state, &bytes, place),
                    None => state.copy_from_slice(&bytes[place * codec.size..][..codec.size]),
                }
                codec.decode_state(self.job.reducer.ty, &state, earlier.states.at(place));
            }
        }
        Ok(())
    }
}
