//! Sets up the parameters and the grids of the kernels that reduce by keys with no partition.

use reduce_core::Error;
use reduce_core::backend::RawArray;

use super::grids::Common;
use super::leaves;
use crate::compile::parameters::{
    FillTablesParameters, FillWordsParameters, FinishTablesParameters, FinishWordsParameters,
    GlobalTable, Partials,
};
use crate::compile::plan::atomics::FINISH_THREADS;
use crate::compile::plan::narrow;
use crate::launch::in_flight::Launch;
use crate::launch::kernel_sets::{AtomicsKernels, KeysKernels, TablesKernels};
use crate::launch::local_memory::Limit;
use crate::memory::transfer;

impl KeysKernels {
    /// Fails if `limit` does not allow one of the kernels that run the reducer's code.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        let reservations: &[_] = match self {
            Self::Atomics(kernels) => &[&kernels.fill.reservation, &kernels.finish.reservation],
            Self::Tables(kernels) => &[&kernels.fill.reservation, &kernels.finish.reservation],
            Self::Leaves(kernels) => {
                &[&kernels.fold.reservation, &kernels.mend.reservation, &kernels.merge.reservation]
            }
        };
        reservations.iter().try_for_each(|reservation| reservation.admit(limit))
    }

    /// Queues the kernels, for `count` keys.
    ///
    /// # Safety
    ///
    /// The kernels and `common` are those of the job.
    pub unsafe fn start(
        &self,
        launch: &mut Launch,
        common: &Common,
        keys: &RawArray,
        count: usize,
    ) -> Result<(), Error> {
        assert!(keys.len == common.job.len);
        // SAFETY: passed on from the caller.
        unsafe {
            match self {
                Self::Atomics(kernels) => atomics(launch, common, kernels, keys, count),
                Self::Tables(kernels) => tables(launch, common, kernels, keys, count),
                Self::Leaves(kernels) => leaves::start(launch, common, kernels, keys, count),
            }
        }
    }
}

/// Queues the kernels that reduce by `count` keys with atomics.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and the keys are as many as its rows.
unsafe fn atomics(
    launch: &mut Launch,
    &Common { operands, results, .. }: &Common,
    AtomicsKernels { plan, fill, finish }: &AtomicsKernels,
    keys: &RawArray,
    count: usize,
) -> Result<(), Error> {
    let blocks = plan.blocks(keys.len, fill.resident * launch.cuda.context.gpu.multiprocessors);
    let entries = count.next_multiple_of(4);
    let bytes = entries * plan.word_bytes;
    let table =
        GlobalTable { bytes: launch.scratch.partition.reserve(bytes)?, entries: entries as u64 };
    let parameters = &FillWordsParameters {
        status: results.status,
        keys: transfer::address(keys),
        len: keys.len as u64,
        table,
        count: narrow(count),
        copies: narrow(plan.copies(count)),
    };
    // SAFETY: the table lies in the scratch and has the words of each key. The rest is passed on from the caller.
    unsafe {
        launch.clear(table.bytes, bytes)?;
        launch.run_on(&fill.kernel, blocks, operands, parameters)?;
        let parameters = &FinishWordsParameters { results, table, count: narrow(count) };
        launch.run_on(&finish.kernel, count.div_ceil(FINISH_THREADS), operands, parameters)
    }
}

/// Queues the kernels that reduce by `count` keys in tables.
///
/// # Safety
///
/// The kernels and `common` are those of the job, and the keys are as many as its rows.
unsafe fn tables(
    launch: &mut Launch,
    common: &Common,
    TablesKernels { plan, fill, finish }: &TablesKernels,
    keys: &RawArray,
    count: usize,
) -> Result<(), Error> {
    let (each, blocks) =
        plan.grid(keys.len, count, fill.resident * launch.cuda.context.gpu.multiprocessors);
    let state_bytes = count * blocks * common.profile.state_bytes;
    let states = launch.scratch.partition.reserve(state_bytes + count * blocks)?;
    let partials = Partials {
        states,
        has_rows: states + state_bytes as u64,
        count: narrow(count),
        blocks: narrow(blocks),
    };
    let (results, copies) = (common.results, narrow(plan.copies(count)));
    let parameters = &FillTablesParameters {
        status: results.status,
        keys: transfer::address(keys),
        len: keys.len as u64,
        each: each as u64,
        partials,
        copies,
    };
    // SAFETY: the scratch has a state and a flag for each key of each block, and the rest is passed on from the caller.
    unsafe {
        launch.run_on(&fill.kernel, blocks, common.operands, parameters)?;
        launch.run_on(
            &finish.kernel,
            count.div_ceil(plan.warps),
            common.operands,
            &FinishTablesParameters { results, partials },
        )
    }
}
