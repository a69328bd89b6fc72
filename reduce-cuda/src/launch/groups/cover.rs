//! Covers groups that go on from earlier rows. A partition orders the rows' positions, the host cuts each key's into its head and
//! its nodes, and the kernel for segments reduces those.

use reduce_core::Error;
use reduce_core::backend::{Continued, Covered, Groups, Job, RawArray, Values};
use reduce_core::host::{filled, reserve};

use super::grids::{self, Common, Segments};
use super::outcome::{check_status, download};
use super::partition::Sorter;
use crate::compile::parameters::{Address, Numbers, Offsets, Results};
use crate::compile::plan::find::PickPlan;
use crate::compile::plan::position_for;
use crate::compile::plan::segments::SegmentsPlan;
use crate::launch::argument::Argument;
use crate::launch::cuda::{Cuda, streams_of};
use crate::launch::find::pick_rows;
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
    let (cache, tuning, items) =
        (&cuda.context.kernels, cuda.tuning(), Job { reducer: continued.items, ..*job });
    cuda.bind()?;
    let (profile, items_profile, position) = (
        cache.profile(job.reducer.ty)?,
        cache.profile(items.reducer.ty)?,
        position_for(job.len, tuning),
    );
    let (sorter, segments) = (
        Sorter::load(cuda, job, &keys)?,
        cache.segments(job.reducer.ty, SegmentsPlan::new(profile, tuning, position, true))?,
    );
    let pick = cache.pick(items.reducer.ty, PickPlan::new(items_profile.output.size, tuning))?;
    segments
        .reduce
        .reservation
        .admit(Limit::of(job))
        .and(pick.reservation.admit(Limit::of(job)))?;

    let (mut uploads, mut argument, mut items_argument) =
        (Uploads::new(cuda), Argument::EMPTY, Argument::EMPTY);
    // SAFETY: passed on from the caller. The launch ends before the uploads are dropped. The host's places lie within the rows that
    // the partition has ordered, and each part of the scratch has room for its outputs.
    unsafe {
        let (arrays, keys) = (uploads.all_on_gpu(job.arrays)?, uploads.on_gpu(keys)?);
        let job = &Job { arrays: &arrays, groups: Groups::Keys(keys, count), ..*job };
        let (mut launch, input) =
            (Launch::after(cuda, streams_of(job, &keys))?, &input_of(&arrays, 0));
        launch.uploads = argument.set(job, &profile.reducer, &cuda.stream)?;
        let (operands, status) = (Operands { reducer: &argument, input }, launch.status()?);
        let common = Common { job, profile, operands, results: Results { outputs: 0, status } };
        let sorted = sorter.start(&mut launch, &common, (&keys, count), false)?;
        let offsets = read_positions(cuda, sorted.offsets.offsets, count + 1, position.size())?;
        check_status(&launch, job)?;

        let mut lens = reserve(count)?;
        lens.extend(offsets.windows(2).map(|pair| pair[1] - pair[0]));
        let covered = continued.reserve(job, lens)?;
        // A head is one more segment, whose rows are skipped once their items have been picked.
        let (mut heads, mut ends) =
            (reserve(covered.heads.array().len)?, reserve(covered.nodes.array().len + count + 1)?);
        ends.push(0);
        for (cover, &first) in continued.covers(&covered.lens).zip(&offsets) {
            heads.extend(first..first + cover.head.len());
            let parts = Some(cover.head.clone())
                .filter(|head| !head.is_empty())
                .into_iter()
                .chain(cover.nodes());
            ends.extend(parts.map(|part| first + part.end - cover.head.start));
        }
        let parts = Values::new(job.result_type(), ends.len() - 1)?;
        let node_bytes = (parts.array().len * profile.output.size).next_multiple_of(256);
        let outputs = launch
            .scratch
            .outputs
            .reserve_zeros(node_bytes + heads.len() * items_profile.output.size)?;
        let head_outputs = outputs + node_bytes as u64;

        if !heads.is_empty() {
            let slices = items_argument.set(&items, &items_profile.reducer, &cuda.stream)?;
            launch.uploads.extend(slices);
            let places = Numbers {
                address: upload_positions(&mut uploads, &heads, position.size())?,
                bytes: position.size() as u64,
            };
            let (order, operands) = (
                Numbers { address: sorted.order, ..places },
                Operands { reducer: &items_argument, input },
            );
            pick_rows(
                &mut launch,
                pick,
                (items_profile, operands, status),
                [places, order],
                heads.len(),
                head_outputs,
            )?;
        }
        let offsets = Offsets {
            offsets: upload_positions(&mut uploads, &ends, position.size())?,
            segments: parts.array().len as u64,
        };
        grids::segments(
            &mut launch,
            &Common { results: Results { outputs, status }, ..common },
            segments,
            &Segments { offsets, ..sorted },
        )?;
        launch.wait()?;
        check_status(&launch, job)?;

        download(
            cuda,
            items.reducer.ty,
            &items_profile.output,
            head_outputs,
            covered.heads.array(),
        )?;
        download(cuda, job.reducer.ty, &profile.output, outputs, parts.array())?;
        continued.covers(&covered.lens).fold([0; 2], |[from, to], cover| {
            let (from, nodes) = (from + usize::from(!cover.head.is_empty()), cover.nodes().count());
            covered
                .nodes
                .at(to)
                .copy_from_nonoverlapping(parts.at(from), nodes * job.result_type().size());
            [from + nodes, to + nodes]
        });
        Ok(covered)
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

/// Returns the address of a copy of the `positions`, with so many `bytes` for each.
fn upload_positions(
    uploads: &mut Uploads,
    positions: &[usize],
    bytes: usize,
) -> Result<Address, Error> {
    let mut words = reserve::<u32>(positions.len() * bytes / size_of::<u32>())?;
    words.extend(positions.iter().flat_map(|&position| {
        [position as u32, (position >> u32::BITS) as u32].into_iter().take(bytes / size_of::<u32>())
    }));
    // SAFETY: the words are valid, and lie on the host.
    unsafe { uploads.on_gpu(RawArray::on_host(&raw const words[..])) }
        .map(|array| transfer::address(&array))
}
