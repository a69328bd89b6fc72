//! Checks the keys of rows that have a mask. The partition cannot, because it knows no reducer.

use cudarc::driver::CudaFunction;
use reduce_core::Error;
use reduce_core::backend::{Job, RawArray, ReducerType};
use reduce_core::data::Kind;
use reduce_core::device::ir::Program;

use super::{Common, lower};
use crate::launch::{Launch, arguments, input_of};
use crate::{Cuda, emit, transfer};

const THREADS: usize = 256;

/// Enough to fill a multiprocessor.
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;

pub fn source(program: &Program, key: Kind) -> String {
    let generated = format!("{}\ntypedef {key} Key;", emit::operator(program, false));
    let kernel = include_str!("../../kernels/groups/masked_keys.cuh");
    emit::assemble(false, emit::GROUP_LAYERS, &generated, "", kernel)
}

pub fn kernel(
    cuda: &Cuda,
    reducer: &ReducerType,
    key: Kind,
) -> Result<&'static CudaFunction, Error> {
    let load = || cuda.context.load(&source(&lower(reducer)?, key), ["check_keys"]);
    cuda.context.groups.masked_keys.get(((reducer.id)(), key), &load).map(|[function]| function)
}

/// Queues the check that each row is masked or has a key below `count`.
///
/// # Safety
///
/// `common` is that of the call, whose reducer has a mask, and the keys are as many as its rows.
pub unsafe fn start(
    launch: &mut Launch,
    job: &Job,
    function: &CudaFunction,
    common: &Common,
    keys: &RawArray,
    count: usize,
) -> Result<(), Error> {
    let (context, keys) = (launch.cuda.context, transfer::address(keys));
    let blocks =
        job.len.div_ceil(THREADS).clamp(1, BLOCKS_PER_MULTIPROCESSOR * context.multiprocessors);
    let (input, len, count) = (input_of(job.arrays, 0), job.len as u64, count as u64);
    let arguments = arguments![common.reducer.0, input, keys, len, count, common.results.status];
    // SAFETY: the arguments are those of `masked_keys.cuh`.
    unsafe { launch.run(function, blocks, THREADS, arguments) }
}
