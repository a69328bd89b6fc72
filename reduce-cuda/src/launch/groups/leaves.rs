//! Sets up the working memory and the grids of the kernels that keep an open leaf for each key.

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::RawArray;

use super::grids::Common;
use crate::compile::parameters::{
    Bucket, CountSpansParameters, CutBucketsParameters, FoldSpansParameters, GatherSpansParameters,
    Gathered, LeafPiece, Leaves, MendLeavesParameters, MergeLeavesParameters, PlaceSpansParameters,
    SortTilesParameters, SortedTiles, Spans, Taken,
};
use crate::compile::plan::leaves::{HELPER_THREADS, LeavesPlan};
use crate::compile::plan::profile::Profile;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::{WARP, narrow};
use crate::launch::in_flight::Launch;
use crate::launch::kernel_sets::{BucketsKernels, LeavesKernels};
use crate::memory::transfer;

const WORD: usize = size_of::<u32>();

/// The most that a call can have of each thing, whatever its keys are.
struct Bounds {
    len: usize,
    count: usize,
    /// The rows of a span.
    span: usize,
    buckets: usize,
    borders: usize,
    leaves: usize,
    pieces: usize,
}

/// Queues the kernels, for `count` keys.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and the keys are as many as its rows.
pub unsafe fn start(
    launch: &mut Launch,
    &Common { operands, results, profile, .. }: &Common,
    kernels: &LeavesKernels,
    keys: &RawArray,
    count: usize,
) -> Result<(), Error> {
    let (plan, len, multiprocessors) =
        (&kernels.plan, keys.len, launch.cuda.context.gpu.multiprocessors);
    let span = plan.span(len, kernels.fold.resident * multiprocessors);
    let (buckets, borders) = (count.div_ceil(plan.keys), len.saturating_sub(1) / span);
    let (leaves, pieces) = plan.leaves_and_pieces(len, count);
    let scratch = launch.scratch.for_grid(ScratchSize::of_pieces(pieces, profile.state_bytes))?;
    let bounds = Bounds { len, count, span, buckets, borders, leaves, pieces };
    let (spans, leaves, sorted, gathered) = reserve(launch, plan, profile, bounds)?;
    let (keys, status, blocks) = (transfer::address(keys), results.status, buckets + borders);

    // SAFETY: the working memory has room for the most that any keys can need, and the rest is passed on from the caller.
    unsafe {
        if let Some(BucketsKernels { sort, cut, gather }) = &kernels.buckets {
            let sorters = (sorted.tiles as usize).min(sort.resident * multiprocessors);
            launch.run_on(
                &sort.kernel,
                sorters,
                operands,
                &SortTilesParameters { status, keys, sorted, spans },
            )?;
            launch.run(cut, buckets, &CutBucketsParameters { sorted, spans })?;
            launch.run(gather, blocks, &GatherSpansParameters { sorted, spans, gathered })?;
        } else {
            launch.run(&kernels.count, blocks, &CountSpansParameters { keys, spans })?;
        }
        launch.run(&kernels.place, blocks, &PlaceSpansParameters { spans })?;
        let parameters = &FoldSpansParameters { status, keys, gathered, spans, leaves };
        launch.run_on(&kernels.fold.kernel, blocks, operands, parameters)?;
        if borders > 0 {
            let menders = (borders * plan.keys).div_ceil(HELPER_THREADS);
            launch.run_on(
                &kernels.mend.kernel,
                menders,
                operands,
                &MendLeavesParameters { status, spans, leaves },
            )?;
        }
        let mergers = count
            .max(pieces * WARP)
            .div_ceil(HELPER_THREADS)
            .min(kernels.merge.resident * multiprocessors * 2);
        launch.run_on(
            &kernels.merge.kernel,
            mergers,
            operands,
            &MergeLeavesParameters { results, spans, leaves, scratch },
        )
    }
}

/// Lays out the working memory. The sorted tiles and the gathered rows take none unless there are buckets.
fn reserve(
    launch: &mut Launch,
    plan: &LeavesPlan,
    profile: &Profile,
    Bounds { len, count, span, buckets, borders, leaves, pieces }: Bounds,
) -> Result<(Spans, Leaves, SortedTiles, Gathered), Error> {
    // Each bucket starts at a whole warp's rows.
    let (tiles, room) = match plan.has_buckets {
        true => (len.div_ceil(plan.tile()).max(1), (len + buckets * WARP).next_multiple_of(WARP)),
        false => (0, 0),
    };
    let (sorted_rows, sequel_rows) = (tiles * plan.tile(), borders * plan.keys * LEAF);
    let column_bytes: usize = profile.sizes.iter().map(|&size| size.max(1)).sum();
    let (position_bytes, tag_bytes) =
        if plan.reads_place { (WORD, WORD) } else { (0, size_of::<u16>()) };
    let sizes = [
        (2 * buckets + borders) * plan.keys * WORD,
        size_of::<Taken>(),
        pieces * size_of::<LeafPiece>(),
        buckets * size_of::<Bucket>(),
        borders * WORD,
        leaves * profile.state_bytes,
        sequel_rows * plan.row_bytes,
        sequel_rows * position_bytes,
        sorted_rows * column_bytes,
        sorted_rows * tag_bytes,
        (buckets + 1) * tiles * size_of::<u16>(),
        buckets * (tiles + 1) * WORD,
        room * column_bytes,
        room * size_of::<u16>(),
        room * position_bytes,
    ];
    let mut parts = launch.scratch.partition.reserve_parts(sizes)?.into_iter();
    let mut next = || parts.next().expect("each address has a size");
    let whole = Bucket {
        start: 0,
        len: narrow(len),
        spans: narrow(borders + 1),
        each: narrow(span),
        first_border: 0,
        first_slots: 0,
    };
    Ok((
        Spans {
            slots: next(),
            taken: next(),
            pieces: next(),
            buckets: next(),
            owners: next(),
            whole,
            count: narrow(count),
        },
        Leaves { states: next(), rows: next(), positions: next() },
        SortedTiles {
            columns: next(),
            tags: next(),
            firsts: next(),
            befores: next(),
            tiles: narrow(tiles),
        },
        Gathered { columns: next(), keys: next(), positions: next(), room: room as u64 },
    ))
}
