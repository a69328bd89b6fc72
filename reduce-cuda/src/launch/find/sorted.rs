//! Labels each row with the rank of its key, by sorting the keys of all rows.

use reduce_core::Error;
use reduce_core::backend::RawArray;

use super::{Groups, Picker};
use crate::compile::parameters::{
    Address, CountKeysParameters, GridSlice, KeyList, ListKeysParameters, Numbers,
    RankRowsParameters, SortedKeys,
};
use crate::compile::plan::find::FindPlan;
use crate::compile::plan::partition::PartitionPlan;
use crate::launch::groups::{Words, order_words};
use crate::launch::in_flight::{Launch, Work};
use crate::launch::local_memory::Limit;
use crate::launch::report::check_fault;
use crate::memory::transfer;

const WORD: usize = size_of::<u64>();

/// # Safety
///
/// The picker's input lies on the GPU, and the plan is its own.
pub(super) unsafe fn find(
    launch: &mut Launch,
    picker: &Picker,
    plan: FindPlan,
) -> Result<Groups, Error> {
    let (&Picker { job, profile, operands, status }, cuda) = (picker, launch.cuda);
    let kernels = cuda.context.kernels.sorted_labels(job.reducer.ty, plan)?;
    kernels.list.reservation.admit(Limit::of(job))?;
    let (len, label, (each, blocks)) = (job.len, plan.label.size(), plan.grid(job.len, 0));
    let half_bytes = len * plan.half().size();
    let sizes = [2 * WORD, blocks * WORD, len * label, plan.halves() * half_bytes];
    let [listed, counts, rows, first] = launch.scratch.partition.reserve_parts(sizes)?[..] else {
        unreachable!("each part has an address")
    };
    let halves = [first, if plan.halves() > 1 { first + half_bytes as Address } else { 0 }];
    // SAFETY: passed on from the caller. The list has a place for each row, and each block one for its count.
    unsafe {
        launch.clear(listed, 2 * WORD)?;
        let (list, slice) = (KeyList { halves, rows }, GridSlice::default());
        let parameters = &mut ListKeysParameters {
            status,
            list,
            listed,
            len: len as u64,
            each: each as u64,
            slice,
        };
        launch.run_grid(
            &kernels.list,
            Work { blocks, steps: len, reducer: &profile.reducer },
            operands,
            parameters,
        )?;
        let kept = transfer::read_integer(&cuda.stream, listed, WORD)? as usize;
        check_fault(launch.scratch.fault())?;

        let (types, words) = (
            PartitionPlan { key: plan.half(), position: plan.label },
            Words { halves, positions: rows },
        );
        let Words { halves, positions } =
            order_words(launch, types, words, (kept, plan.key.packed_size()), status)?;
        let sorted = SortedKeys {
            list: KeyList { halves, rows: positions },
            len: kept as u64,
            each: each as u64,
            counts,
        };
        launch.run(&kernels.count, blocks, &CountKeysParameters { sorted })?;
        let mut on_host = vec![0_u64; blocks];
        transfer::download(&cuda.stream, counts, RawArray::on_host(&raw mut on_host[..]))?;
        let count = on_host.iter().sum::<u64>() as usize;

        let parts = launch.scratch.starts.reserve_parts([len * label, count * label])?;
        let parameters = &RankRowsParameters {
            sorted,
            skipped: rows + (kept * label) as Address,
            skipped_len: (len - kept) as u64,
            count: count as u64,
            labels: parts[0],
            rows: parts[1],
        };
        launch.run(&kernels.rank, blocks, parameters)?;
        let rows = Numbers { address: parts[1], bytes: label as u64 };
        Ok(Groups { integers: (parts[0], plan.label, len), count, rows, pick: &kernels.pick })
    }
}
