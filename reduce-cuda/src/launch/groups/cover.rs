//! Covers groups that go on from earlier rows. A partition orders the rows' positions, and the host cuts each key's into its head and
//! its nodes. Each node is then a segment, and so is each row of a head.

use reduce_core::Error;
use reduce_core::backend::{Continued, Covered, Groups, Job, RawArray};
use reduce_core::data::Kind;
use reduce_core::host::{filled, reserve};

use super::finished::FinishedKernels;
use super::grids::{Common, Segments};
use super::outcome::{check_status, download};
use super::partition::Sorter;
use crate::compile::parameters::{Address, Offsets, Results};
use crate::compile::plan::groups::GroupLayout;
use crate::compile::plan::position_for;
use crate::launch::argument::Argument;
use crate::launch::copies::Copies;
use crate::launch::cuda::{Cuda, streams_of};
use crate::launch::in_flight::Launch;
use crate::launch::input::input_of;
use crate::launch::kernel::Operands;
use crate::launch::local_memory::Limit;
use crate::launch::uploads::Uploads;
use crate::memory::transfer;

/// # Safety
///
/// The arguments are as `Backend::cover` asks.
pub unsafe fn run(cuda: &Cuda, job: &Job, continued: Continued) -> Result<Covered, Error> {
    let Groups::Keys(keys, count) = job.groups else { unreachable!("only keys have covers") };
    cuda.bind()?;
    let (cache, position) = (&cuda.context.kernels, position_for(job.len, cuda.tuning()));
    let load = |reducer| {
        let job = &Job { reducer, ..*job };
        let kernels = FinishedKernels::of_layout(
            cuda,
            job,
            cache.profile(reducer.ty)?,
            GroupLayout::Listed(position),
        )?;
        kernels.admit(Limit::of(job)).map(|()| kernels)
    };
    let (sorter, of_nodes, of_heads) =
        (Sorter::load(cuda, job, &keys)?, load(job.reducer)?, load(continued.items)?);

    let mut uploads = Uploads::new(cuda);
    // SAFETY: passed on from the caller. The launch ends before the uploads are dropped. The host's places lie within the rows that
    // the partition has ordered, and the new order has room for those.
    unsafe {
        let (arrays, keys) = (uploads.all_on_gpu(job.arrays)?, uploads.on_gpu(keys)?);
        let job = &Job { arrays: &arrays, groups: Groups::Keys(keys, count), ..*job };
        let launch = &mut Launch::after(cuda, streams_of(job, &keys))?;
        let sorted = run_kernels(launch, job, 0, |launch, common| {
            sorter.start(launch, common, (&keys, count), false)
        })?;
        let offsets = read_positions(cuda, sorted.offsets.offsets, count + 1, position.size())?;
        let mut lens = reserve(count)?;
        lens.extend(offsets.windows(2).map(|pair| pair[1] - pair[0]));
        let covered = continued.reserve(job, lens)?;
        let (heads, nodes) = (covered.heads.array(), covered.nodes.array());

        // In a new order, the rows of all heads come first, and then those of all nodes.
        let order = launch.scratch.spilled.reserve(offsets[count] * position.size())?;
        let (mut copies, mut head_end, mut ends) = (Copies::default(), 0, reserve(nodes.len + 1)?);
        let mut copy = |from: usize, to: usize, len: usize| {
            let at = |list, place| list + (place * position.size()) as Address;
            copies.add(at(sorted.order, from), at(order, to), len * position.size());
        };
        ends.push(heads.len);
        for (cover, &[first, end]) in continued.covers(&covered.lens).zip(offsets.array_windows()) {
            let (head, start) = (cover.head.len(), ends[ends.len() - 1]);
            copy(first, head_end, head);
            copy(first + head, start, end - first - head);
            head_end += head;
            ends.extend(cover.nodes().map(|node| start + node.end - cover.head.end));
        }
        copies.run(launch, Vec::new())?;
        launch.wait()?;

        let offsets = upload_offsets(&mut uploads, 0..heads.len + 1, position)?;
        let (items, rows) =
            (&Job { reducer: continued.items, ..*job }, Segments { offsets, order, ..sorted });
        reduce(launch, (items, &of_heads), &rows, heads)?;
        let offsets = upload_offsets(&mut uploads, ends.into_iter(), position)?;
        reduce(launch, (job, &of_nodes), &Segments { offsets, ..rows }, nodes)?;
        Ok(covered)
    }
}

/// Has `start` queue kernels of the job's reducer, which write any results to `outputs`. Then it waits for them, and gives their errors.
///
/// # Safety
///
/// The job is valid and lies on the GPU.
unsafe fn run_kernels<O>(
    launch: &mut Launch,
    job: &Job,
    outputs: Address,
    start: impl FnOnce(&mut Launch, &Common) -> Result<O, Error>,
) -> Result<O, Error> {
    let (profile, mut argument) =
        (launch.cuda.context.kernels.profile(job.reducer.ty)?, Argument::EMPTY);
    // SAFETY: passed on from the caller.
    launch.uploads = unsafe { argument.set(job, &profile.reducer, &launch.cuda.stream) }?;
    let operands = Operands { reducer: &argument, input: &input_of(job.arrays, 0) };
    let results = Results { outputs, status: launch.status()? };
    let started = start(launch, &Common { job, profile, operands, results })?;
    launch.wait()?;
    // SAFETY: the kernels of the job have ended.
    unsafe { check_status(launch, job) }.map(|()| started)
}

/// Writes the result of each of the `segments` to the host.
///
/// # Safety
///
/// The job is valid and lies on the GPU. The kernels are its own, the segments have its rows, and `output` has an item for each.
unsafe fn reduce(
    launch: &mut Launch,
    (job, kernels): (&Job, &FinishedKernels),
    segments: &Segments,
    output: RawArray,
) -> Result<(), Error> {
    if output.len == 0 {
        return Ok(());
    }
    let codec = &launch.cuda.context.kernels.profile(job.reducer.ty)?.output;
    let outputs = launch.scratch.outputs.reserve_zeros(output.len * codec.size.max(1))?;
    // SAFETY: passed on from the caller. With no error, the kernels have written valid outputs.
    unsafe {
        run_kernels(launch, job, outputs, |launch, common| {
            kernels.reduce(launch, common, Some(segments))
        })?;
        download(launch.cuda, job.reducer.ty, codec, outputs, output)
    }
}

/// # Safety
///
/// So many positions of so many `bytes` lie at the address.
unsafe fn read_positions(
    cuda: &Cuda,
    from: Address,
    count: usize,
    bytes: usize,
) -> Result<Vec<usize>, Error> {
    let (mut words, mut positions) =
        (filled(0_u32, count * bytes / size_of::<u32>())?, reserve(count)?);
    // SAFETY: passed on from the caller.
    unsafe { transfer::download(&cuda.stream, from, RawArray::on_host(&raw mut words[..])) }?;
    positions.extend(
        words
            .chunks(bytes / size_of::<u32>())
            .map(|words| words.iter().rfold(0, |high, &low| high << u32::BITS | low as usize)),
    );
    Ok(positions)
}

/// Copies at least one offset to the GPU, in the type of a `position`.
fn upload_offsets(
    uploads: &mut Uploads,
    offsets: impl ExactSizeIterator<Item = usize>,
    position: Kind,
) -> Result<Offsets, Error> {
    let (each, segments) = (position.size() / size_of::<u32>(), offsets.len() as u64 - 1);
    let mut words = reserve::<u32>(offsets.len() * each)?;
    words.extend(
        offsets.flat_map(|offset| {
            [offset as u32, (offset >> u32::BITS) as u32].into_iter().take(each)
        }),
    );
    // SAFETY: the words are valid, and lie on the host.
    let array = unsafe { uploads.on_gpu(RawArray::on_host(&raw const words[..])) }?;
    Ok(Offsets { offsets: transfer::address(&array), segments })
}
