//! Brings together arrays that lie in parts: only the runs that straddle two parts, or else all items.

use std::ops::Range;

use reduce_core::Error;
use reduce_core::backend::{Chain, Job, RawArray};

use super::copies::Copies;
use super::cuda::{Cuda, arrays_streams};
use super::in_flight::Launch;
use crate::compile::parameters::{Address, Stretches};
use crate::compile::plan::LINE;
use crate::driver::is_capturing;
use crate::memory::buffer::Buffer;
use crate::memory::transfer;

/// Whether the job has chains on the GPU.
#[inline]
pub fn are_resident(job: &Job) -> bool {
    job.chains.first().is_some_and(|chain| chain.parts()[0].device.is_some())
}

/// Refuses a job with chains while the stream is being captured. A graph would read the list of the parts from the host, long
/// after it was freed.
pub fn check_not_captured(cuda: &Cuda, job: &Job) -> Result<(), Error> {
    match !job.chains.is_empty() && cuda.bind().map(|()| is_capturing(&cuda.stream))? {
        true => Err(Error::NotQueued("a graph cannot hold a chain: reduce one buffer".into())),
        false => Ok(()),
    }
}

/// Calls `work` with the same job, in which a copy stands for each chain. The copy lies where the parts do.
///
/// # Safety
///
/// The job is valid. `work` waits for its kernels, or queues them on the stream of `cuda`.
pub unsafe fn with_joined<O>(
    cuda: &Cuda,
    job: &Job,
    work: impl FnOnce(&Job) -> Result<O, Error>,
) -> Result<O, Error> {
    if job.chains.is_empty() {
        return work(job);
    }
    let (mut arrays, mut buffers, mut copies, mut on_host) =
        (job.arrays.to_vec(), Vec::new(), Copies::default(), Vec::new());
    for chain in job.chains {
        let RawArray { item, len, device: Some(_), .. } = chain.whole() else {
            on_host.push(chain.clone());
            continue;
        };
        let buffer = Buffer::allocate(&cuda.stream, item, len)?;
        copy_rows(&mut copies, chain, 0..len, buffer.address);
        arrays[chain.array] = buffer.array(cuda);
        buffers.push(buffer);
    }
    // SAFETY: passed on from the caller. Each buffer has room for its chain, and is freed after the work on the stream.
    unsafe {
        if !buffers.is_empty() {
            let mut launch = Launch::after(cuda, arrays_streams(job))?;
            copies.run(&mut launch, Vec::new())?;
            launch.wait()?;
        }
        Job { arrays: &arrays, chains: &on_host, ..*job }.with_joined(work)
    }
}

/// Queues the copies that put each run of so many rows in one piece, and returns where the runs lie then.
///
/// # Safety
///
/// The job is valid and lies on the GPU. The launch follows the streams of its arrays.
pub unsafe fn stretches(launch: &mut Launch, job: &Job, run: usize) -> Result<Stretches, Error> {
    let room = |chain: &Chain| {
        (run.min(job.len) * job.arrays[chain.array].item.size()).next_multiple_of(LINE)
    };
    let seams = |chain: &Chain| (chain.parts().len() - 1).min(job.len.div_ceil(run));
    let mut spare = launch
        .scratch
        .partition
        .reserve(job.chains.iter().map(|chain| seams(chain) * room(chain)).sum())?;

    // The part of each chain that has the row `first`.
    let (mut first, mut current) = (0, vec![0; job.chains.len()]);
    let most = 2 * job.chains.iter().map(seams).sum::<usize>() + 1;
    let (mut firsts, mut addresses) = (
        Vec::with_capacity(most * (job.arrays.len() + 4)),
        Vec::with_capacity(most * job.arrays.len()),
    );
    let mut copies = Copies::with_capacity(most);
    while first < job.len {
        let (mut end, own) = (job.len, addresses.len());
        let run_end = job.len.min(first + run);
        addresses.extend(job.arrays.iter().map(transfer::address));
        for (chain, current) in job.chains.iter().zip(&mut current) {
            *current += chain.ends()[*current..].iter().take_while(|&&end| end <= first).count();
            let (part, part_end) = (&chain.parts()[*current], chain.ends()[*current]);
            let (mut address, mut row) = (transfer::address(part), part_end - part.len);
            if part_end < run_end {
                copy_rows(&mut copies, chain, first..run_end, spare);
                (address, row, end) = (spare, first, run_end);
                spare += room(chain) as Address;
            } else if part_end < job.len {
                end = end.min(part_end / run * run);
            }
            addresses[own + chain.array] =
                address.wrapping_sub((row * part.item.size()) as Address);
        }
        firsts.push(std::mem::replace(&mut first, end) as u64);
    }
    let count = firsts.len() as u64;
    firsts.extend(addresses);
    // SAFETY: passed on from the caller. The scratch has room for each run that is copied.
    unsafe { copies.run(launch, firsts) }.map(|words| Stretches { words, count })
}

/// Adds the copies that bring some `rows` of a chain to an address.
fn copy_rows(copies: &mut Copies, chain: &Chain, rows: Range<usize>, to: Address) {
    for (position, piece) in chain.pieces(rows.clone()) {
        let to = to + ((position - rows.start) * piece.item.size()) as Address;
        copies.add(transfer::address(&piece), to, piece.bytes());
    }
}
