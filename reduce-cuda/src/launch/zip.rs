//! Makes pairs of the items of two arrays.

use reduce_core::Error;
use reduce_core::backend::RawArray;

use super::cuda::{Cuda, stream_of};
use super::in_flight::Launch;
use super::uploads::Uploads;
use crate::compile::parameters::{Divisor, SpreadParameters};
use crate::compile::plan::find::THREADS;
use crate::compile::plan::narrow;
use crate::memory::transfer;

/// With fewer words for each thread, starting the blocks would take longer than the copy.
const WORDS_PER_THREAD: usize = 8;

/// # Safety
///
/// The arguments are as `Device::zip` asks.
pub unsafe fn run(cuda: &Cuda, members: [RawArray; 2], to: RawArray) -> Result<(), Error> {
    cuda.bind()?;
    let (kernel, mut uploads) = (cuda.context.kernels.spread()?, Uploads::new(cuda));
    // SAFETY: passed on from the caller. The launch ends before the uploads are dropped.
    unsafe {
        let members = uploads.all_on_gpu(&members)?;
        let mut launch = Launch::after(cuda, members.iter().chain([&to]).filter_map(stream_of))?;
        for (from, offset) in members
            .iter()
            .zip(to.item.pair_offsets())
            .filter(|(from, _)| to.len > 0 && from.item.size() > 0)
        {
            let bytes =
                if from.item.layout.align() < size_of::<u32>() { 1 } else { size_of::<u32>() };
            let words = from.item.size() / bytes;
            let parameters = &SpreadParameters {
                from: transfer::address(from),
                to: transfer::address(&to) + offset as u64,
                len: to.len as u64,
                bytes: narrow(bytes),
                words: Divisor::new(words),
                pitch: narrow(to.item.size() / bytes),
            };
            launch.run(
                kernel,
                (to.len * words).div_ceil(THREADS * WORDS_PER_THREAD),
                parameters,
            )?;
        }
        launch.wait()
    }
}
