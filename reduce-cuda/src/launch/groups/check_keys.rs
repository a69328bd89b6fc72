//! Checks the keys of rows that have a mask. The partition cannot, because it knows no reducer.

use reduce_core::Error;
use reduce_core::backend::RawArray;

use super::common::Common;
use crate::compile::parameters::CheckKeysParameters;
use crate::launch::in_flight::Launch;
use crate::launch::kernel::Kernel;
use crate::launch::kernel_cache::CHECK_KEYS_THREADS;
use crate::memory::transfer;

/// So many blocks fill a multiprocessor.
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;

/// Queues the check that each row is masked or has a key below `count`.
///
/// # Safety
///
/// The kernel and `common` are those of the job, and the keys are as many as its rows.
pub unsafe fn start(
    launch: &mut Launch,
    common: &Common,
    kernel: &Kernel<CheckKeysParameters>,
    keys: &RawArray,
    count: usize,
) -> Result<(), Error> {
    let max_blocks = BLOCKS_PER_MULTIPROCESSOR * launch.cuda.context.gpu.multiprocessors;
    let blocks = keys.len.div_ceil(CHECK_KEYS_THREADS).clamp(1, max_blocks);
    let parameters = &CheckKeysParameters {
        keys: transfer::address(keys),
        len: keys.len as u64,
        count: count as u64,
        status: common.results.status,
    };
    // SAFETY: passed on from the caller.
    unsafe { launch.run_on(kernel, blocks, common.operands, parameters) }
}
