//! Copies pageable bytes to pinned memory, as fast as the bus takes them from there.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::cache::lock;

type Bytes = [MaybeUninit<u8>];

/// What one thread copies at a time.
const TASK_BYTES: usize = 256 << 10;

/// TEMP
pub static MODE: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(1);

/// Runs a task for each number below a count, on the host's threads.
pub type Threads = fn(usize, &(dyn Fn(usize) + Sync));

/// One thread copies at a fraction of the bus's rate, so `threads` share the work.
pub fn copy(to: &mut Bytes, from: &Bytes, threads: Threads) {
    let parts = Mutex::new(to.chunks_mut(TASK_BYTES).zip(from.chunks(TASK_BYTES)));
    let mode = MODE.load(std::sync::atomic::Ordering::Relaxed);
    let threads: Threads =
        if mode < 4 { threads } else { |n, task| (0..n).into_par_iter().for_each(task) };
    threads(from.len().div_ceil(TASK_BYTES), &|_| {
        let (to, from) = lock(&parts).next().expect("each task has a part");
        let done = match mode % 4 {
            0 => 0,
            1 => past_the_cache::<4, 4096>(to, from),
            2 => past_the_cache::<1, 4096>(to, from),
            _ => past_the_cache::<8, 8192>(to, from),
        };
        to[done..].copy_from_slice(&from[done..]);
    });
}

/// Copies the first bytes with stores that do not read their lines first, and returns how many.
///
/// It reads several pages side by side, which keeps more reads in flight.
#[cfg(target_arch = "x86_64")]
fn past_the_cache<const STREAMS: usize, const PAGE: usize>(to: &mut Bytes, from: &Bytes) -> usize {
    const LINE: usize = 64;

    assert!(to.as_ptr().addr().is_multiple_of(LINE) && to.len() == from.len());
    let len = to.len() - to.len() % (STREAMS * PAGE);
    for start in (0..len).step_by(STREAMS * PAGE) {
        for line in (start..start + PAGE).step_by(LINE) {
            for at in (0..STREAMS).map(|stream| line + stream * PAGE) {
                // SAFETY: the line lies in both slices, and is aligned in `to`. A prefetch takes any
                // address. Intrinsics would not do, because padding is no valid integer.
                unsafe {
                    std::arch::asm!(
                        "prefetcht1 [{from} + {ahead}]",
                        ".irp offset, 0, 16, 32, 48",
                        "movdqu {word}, [{from} + \\offset]",
                        "movntdq [{to} + \\offset], {word}",
                        ".endr",
                        from = in(reg) from.as_ptr().add(at),
                        to = in(reg) to.as_mut_ptr().add(at),
                        ahead = const STREAMS * PAGE,
                        word = out(xmm_reg) _,
                        options(nostack, preserves_flags),
                    );
                }
            }
        }
    }
    // SAFETY: every x86-64 chip has it. It orders those stores before any later access.
    unsafe { std::arch::x86_64::_mm_sfence() };
    len
}

/// Other chips notice by themselves when whole lines are overwritten.
#[cfg(not(target_arch = "x86_64"))]
fn past_the_cache<const STREAMS: usize, const PAGE: usize>(_: &mut Bytes, _: &Bytes) -> usize {
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_from_any_start_and_no_other_changes() {
        #[repr(align(64))]
        struct Aligned([MaybeUninit<u8>; 600_000]);

        let from: Vec<_> = (0..600_000).map(|n| MaybeUninit::new((n % 251) as u8 + 1)).collect();
        for (start, len) in [(0, 0), (1, 63), (3, 16_384), (0, 50_001), (9, 599_000)] {
            let mut to = Box::new(Aligned([MaybeUninit::new(0); _]));
            copy(&mut to.0[..len], &from[start..][..len], |count, task| (0..count).for_each(task));
            // SAFETY: all bytes are set.
            let (to, from) = unsafe { (to.0.assume_init_ref(), from.assume_init_ref()) };
            assert!(to[..len] == from[start..][..len] && to[len..].iter().all(|&byte| byte == 0));
        }
    }
}
