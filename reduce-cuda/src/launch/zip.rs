//! Puts items together from their members, each of which lies in an array of its own.

use reduce_core::Error;
use reduce_core::backend::RawArray;

use super::cuda::{Cuda, stream_of};
use super::in_flight::Launch;
use super::uploads::Uploads;
use crate::compile::parameters::{Address, Divisor, SpreadParameters};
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
    let mut uploads = Uploads::new(cuda);
    // SAFETY: passed on from the caller. The launch ends before the uploads are dropped.
    unsafe {
        let members = uploads.all_on_gpu(&members)?;
        let mut launch = Launch::after(cuda, members.iter().chain([&to]).filter_map(stream_of))?;
        for (from, offset) in members.iter().zip(to.item.pair_offsets()) {
            let (source, target) = (
                (transfer::address(from), from.item.size()),
                (transfer::address(&to) + offset as u64, to.item.size()),
            );
            spread(&mut launch, [source, target], from.item.size(), to.len)?;
        }
        launch.wait()
    }
}

/// Queues the copy of `len` members of so many `bytes`. The source and the target each have the address of the first, and the distance
/// to the next.
///
/// # Safety
///
/// Both arrays have so many members, and stay until the kernel has ended.
pub unsafe fn spread(
    launch: &mut Launch,
    [(from, from_pitch), (to, to_pitch)]: [(Address, usize); 2],
    bytes: usize,
    len: usize,
) -> Result<(), Error> {
    if bytes == 0 || len == 0 {
        return Ok(());
    }
    let is_aligned =
        ((from | to) as usize | from_pitch | to_pitch | bytes).is_multiple_of(size_of::<u32>());
    let word = if is_aligned { size_of::<u32>() } else { 1 };
    let (words, [from_pitch, to_pitch]) =
        (bytes / word, [from_pitch, to_pitch].map(|pitch| narrow(pitch / word)));
    let parameters = &SpreadParameters {
        from,
        to,
        len: len as u64,
        words: Divisor::new(words),
        bytes: narrow(word),
        from_pitch,
        to_pitch,
    };
    let kernel = launch.cuda.context.kernels.spread()?;
    // SAFETY: passed on from the caller.
    unsafe { launch.run(kernel, (len * words).div_ceil(THREADS * WORDS_PER_THREAD), parameters) }
}
