//! Labels each row with the rank of its key, by way of ever larger hash tables. If none has room, the keys are sorted.

use std::hash::{BuildHasher, RandomState};
use std::iter::successors;

use reduce_core::Error;
use reduce_core::data::Kind;

use super::{Groups, Picker, sorted};
use crate::compile::parameters::{
    Address, Distinct, GridSlice, HashTable, InsertKeysParameters, Numbers, OrderKeysParameters,
    RankSlotsParameters, RelabelParameters,
};
use crate::compile::plan::WARP;
use crate::compile::plan::find::{FindPlan, Search, THREADS, estimate_keys};
use crate::compile::plan::partition::PartitionPlan;
use crate::launch::groups::{Words, order_words};
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel_sets::LabelsKernels;
use crate::launch::local_memory::Limit;
use crate::launch::report::check_fault;
use crate::memory::transfer;

const WORD: usize = size_of::<u64>();

/// The blocks for each multiprocessor when rows are relabelled, which are enough to fill it.
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;

/// A table that has all keys.
struct Filled {
    kernels: &'static LabelsKernels,
    slots: usize,
    distinct: Distinct,
    count: usize,
    /// The slot of each row, and room for a byte for each.
    labels: [Address; 2],
    /// Room for a label for each slot, and for a row and a label for each key.
    ranks: Address,
    rows: Address,
    order: Address,
}

/// # Safety
///
/// The picker's input lies on the GPU, and the plan is its own.
pub(super) unsafe fn find(
    launch: &mut Launch,
    picker: &Picker,
    mut plan: FindPlan,
) -> Result<Groups, Error> {
    let (len, tuning, mut slots) = (picker.job.len, launch.cuda.tuning(), plan.small_slots());
    // SAFETY: passed on from the caller. Each part of the table has the room that its kernel needs.
    unsafe {
        let Filled {
            kernels,
            slots,
            distinct,
            count,
            labels: [labels, bytes],
            ranks,
            rows,
            mut order,
        } = loop {
            if let Some(filled) = fill(launch, picker, plan, slots, len)? {
                break filled;
            }
            // No table is tried that the first rows show to be too small.
            let mut keys = 0;
            if let Some(rows) = plan.surveyed_rows(slots) {
                keys = fill(launch, picker, plan, slots, rows.min(len))?
                    .map_or(0, |first| estimate_keys(rows, first.count));
            }
            let mut larger = successors(plan.grown(slots, tuning, len), |&(slots, plan)| {
                plan.grown(slots, tuning, len)
            });
            let Some(grown) = larger.find(|(slots, plan)| plan.capacity(*slots) >= keys.min(len))
            else {
                return sorted::find(launch, picker, plan.sorting(tuning, len));
            };
            (slots, plan) = grown;
        };
        if plan.search == Search::SmallTable {
            launch.run(
                &kernels.order,
                (count * WARP).div_ceil(THREADS).max(1),
                &OrderKeysParameters { distinct, order, count: count as u64 },
            )?;
        } else {
            let second =
                (plan.halves() > 1).then(|| distinct.halves + distinct.capacity * WORD as u64);
            let words = Words { halves: [distinct.halves, second.unwrap_or(0)], positions: 0 };
            let types = PartitionPlan { key: plan.half(), position: plan.label };
            order =
                order_words(launch, types, words, (count, plan.key.packed_size()), picker.status)?
                    .positions;
        }
        launch.run(
            &kernels.rank,
            count.div_ceil(THREADS).max(1),
            &RankSlotsParameters { distinct, order, count: count as u64, ranks, rows },
        )?;

        let is_narrow = plan.search == Search::SmallTable && count <= u8::MAX.into();
        let (integers, bytes) = if is_narrow {
            ((bytes, Kind::Unsigned(1), len), bytes)
        } else {
            ((labels, plan.label, len), 0)
        };
        let blocks = len
            .div_ceil(WARP * THREADS)
            .clamp(1, BLOCKS_PER_MULTIPROCESSOR * launch.cuda.context.gpu.multiprocessors);
        let parameters = &RelabelParameters {
            labels,
            len: len as u64,
            ranks,
            slots: slots as u64,
            count: count as u64,
            bytes,
        };
        launch.run(&kernels.relabel, blocks, parameters)?;
        Ok(Groups {
            integers,
            count,
            rows: Numbers { address: rows, bytes: WORD as u64 },
            pick: &kernels.pick,
        })
    }
}

/// Puts the keys of the first `len` rows in a table with so many `slots` and waits for that, or gives `None` if it has no room for them.
///
/// # Safety
///
/// As for [`find`], and the plan is one for such a table. The job has so many rows.
unsafe fn fill(
    launch: &mut Launch,
    picker: &Picker,
    plan: FindPlan,
    slots: usize,
    len: usize,
) -> Result<Option<Filled>, Error> {
    let (&Picker { job, profile, operands, status }, cuda) = (picker, launch.cuda);
    let kernels = cuda.context.kernels.labels(job.reducer.ty, plan)?;
    kernels.insert.reservation.admit(Limit::of(job))?;
    let (capacity, label, is_small) =
        (plan.capacity(slots), plan.label.size(), usize::from(plan.search == Search::SmallTable));
    let labels = launch.scratch.starts.reserve_parts([job.len * label, job.len * is_small])?;
    let (words, list) = (plan.halves() * WORD, capacity * WORD);
    let sizes = [
        WORD,
        slots * words,
        slots * label,
        capacity * words,
        list,
        list,
        list,
        capacity * label * is_small,
    ];
    let [count, table, ranks, halves, listed_slots, listed_rows, rows, order] =
        launch.scratch.partition.reserve_parts(sizes)?[..]
    else {
        unreachable!("each part has an address")
    };
    let distinct = Distinct {
        count,
        capacity: capacity as u64,
        halves,
        slots: listed_slots,
        rows: listed_rows,
    };
    let random = RandomState::new();
    // With its top bit, the mask cannot cancel the word of a key of fewer than 8 bytes.
    let [mask, multipliers @ ..] = [0, 1, 2].map(|number| random.hash_one(number) | 1 << 63 | 1);
    let table = HashTable { slots: table, bits: slots.ilog2(), mask, multipliers };
    let grid = plan.grid(len, kernels.insert.resident * cuda.context.gpu.multiprocessors);
    // SAFETY: passed on from the caller. The parts follow each other, and all ranks of a small table are read.
    unsafe {
        launch.clear(count, ([ranks, halves][is_small] - count) as usize)?;
        for (each, blocks) in plan.sample(len).into_iter().chain([grid]) {
            let len = len.min(each * blocks);
            let parameters = &mut InsertKeysParameters {
                status,
                table,
                distinct,
                labels: labels[0],
                len: len as u64,
                each: each as u64,
                slice: GridSlice::default(),
            };
            let work = Work { blocks, steps: len, reducer: &profile.reducer };
            launch.run_grid(&kernels.insert, work, operands, parameters)?;
        }
        let count = transfer::read_integer(&cuda.stream, count, WORD)? as usize;
        check_fault(launch.scratch.fault())?;
        Ok((count <= capacity).then(|| Filled {
            kernels,
            slots,
            distinct,
            count,
            labels: [labels[0], labels[1]],
            ranks,
            rows,
            order,
        }))
    }
}
