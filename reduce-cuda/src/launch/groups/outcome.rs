//! Collects what the kernels for groups leave behind: an error, or the outputs.

use reduce_core::Error;
use reduce_core::backend::{Job, RawArray, ReducerType};

use crate::compile::codec::Codec;
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::Launch;
use crate::launch::input::integer_kind;
use crate::launch::report;
use crate::memory::transfer;

/// Outputs that have to be converted are downloaded in parts of this size.
const PART_BYTES: usize = 4 << 20;

/// Gives the error that the kernels of a job have found.
///
/// # Safety
///
/// The kernels were those of `job`, and have ended.
pub unsafe fn check_status(launch: &Launch, job: &Job) -> Result<(), Error> {
    let (stream, mut first_errors) = (&launch.cuda.stream, [0_u64; 3]);
    if let Some(address) = launch.scratch.first_errors() {
        // SAFETY: three such words lie at that address.
        unsafe {
            transfer::download(stream, address, RawArray::on_host(&raw mut first_errors[..]))
        }?;
    }
    let value = |index: usize| {
        let bad = job.integers().expect("only integers can be bad").part(index..index + 1);
        // SAFETY: the integer is a part of an array of the job.
        let word = unsafe { transfer::read_integer(stream, transfer::address(&bad), bad.bytes()) }?;
        Ok(report::nearest_i128(integer_kind(&bad), word))
    };
    report::check(launch.scratch.fault(), first_errors, job.group_count(), job.len, value)
}

/// Fills `output` on the host from the GPU's outputs at `from`.
///
/// # Safety
///
/// As many valid outputs of `reducer` lie there, and `codec` is theirs. Nothing else uses `output`.
pub unsafe fn download(
    cuda: &Cuda,
    reducer: &ReducerType,
    codec: &Codec,
    from: u64,
    output: RawArray,
) -> Result<(), Error> {
    if codec.is_verbatim() {
        // SAFETY: passed on from the caller.
        return unsafe { transfer::download(&cuda.stream, from, output) };
    }
    let (step, mut bytes) = (PART_BYTES.div_ceil(codec.size), Vec::new());
    for first in (0..output.len).step_by(step) {
        bytes.resize(step.min(output.len - first) * codec.size, 0_u8);
        let part = from + (first * codec.size) as u64;
        // SAFETY: the part lies within the outputs, and the rest is passed on from the caller.
        unsafe {
            transfer::download(&cuda.stream, part, RawArray::on_host(&raw mut bytes[..]))?;
            for (number, bytes) in (first..).zip(bytes.chunks(codec.size)) {
                codec.decode_output(reducer, bytes, output.at(number));
            }
        }
    }
    Ok(())
}
