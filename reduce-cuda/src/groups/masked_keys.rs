//! Checks the keys of rows that have a mask. The partition cannot, because it knows no reducer.

use reduce_core::Error;
use reduce_core::data::Kind;
use reduce_core::device::ir::Program;

use super::{Call, Common};
use crate::launch::{Launch, arguments, input_of};
use crate::{DeviceArray, emit};

const THREADS: usize = 256;

/// Enough to fill a multiprocessor.
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;

pub fn source(program: &Program, key: Kind) -> String {
    let generated = format!("{}\ntypedef {key} Key;", emit::operator(program, false));
    let kernel = include_str!("../../kernels/groups/masked_keys.cuh");
    emit::assemble(false, emit::GROUP_LAYERS, &generated, "", kernel)
}

/// Queues the check that each row is masked or has a key below `count`.
///
/// # Safety
///
/// `common` is that of the call, whose reducer has a mask, and the keys are as many as its rows.
pub unsafe fn start(
    launch: &mut Launch,
    call: &Call,
    common: &Common,
    keys: &DeviceArray,
    count: usize,
) -> Result<(), Error> {
    let (context, key) = (launch.cuda.context, keys.integer());
    let load = || context.load(&source(&(call.lower)()?, key), ["check_keys"]);
    let [function] = context.groups.masked_keys.get((call.types, key), &load)?;
    let blocks =
        call.len.div_ceil(THREADS).clamp(1, BLOCKS_PER_MULTIPROCESSOR * context.multiprocessors);
    let (input, len, count) = (input_of(call.arrays), call.len as u64, count as u64);
    let arguments =
        arguments![common.reducer.0, input, keys.address, len, count, common.results.status];
    // SAFETY: the arguments are those of `masked_keys.cuh`.
    unsafe { launch.run(function, blocks, THREADS, arguments) }
}
