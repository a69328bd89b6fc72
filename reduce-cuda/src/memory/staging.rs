//! The copy between pageable host memory and the pinned memory that the GPU reaches.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use reduce_core::host::run_tasks;

use crate::lock::lock;

/// The bytes that one thread copies at a time. A chunk has enough such tasks for many threads.
const TASK_BYTES: usize = 128 << 10;

/// The bytes of items, which may have padding.
type Bytes = [MaybeUninit<u8>];

/// Copies on many threads, because one reaches only a fraction of the bus's rate.
pub fn copy(to: &mut Bytes, from: &Bytes) {
    // The tasks write whole cache lines.
    let (head, to) = to.split_at_mut(to.as_ptr().align_offset(64).min(to.len()));
    let (first, from) = from.split_at(head.len());
    head.copy_from_slice(first);
    let parts = Mutex::new(to.chunks_mut(TASK_BYTES).zip(from.chunks(TASK_BYTES)));
    run_tasks(from.len().div_ceil(TASK_BYTES), &|_| {
        let (to, from) = lock(&parts).next().expect("each task has a part");
        copy_part(to, from);
    });
}

/// Copies with stores that bypass the cache, and so need not read the lines that they replace.
#[cfg(target_arch = "x86_64")]
fn copy_part(to: &mut Bytes, from: &Bytes) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch, _mm_sfence};

    // A thread reads so many streams of this length side by side, and prefetches so many bytes ahead in
    // each. On a Xeon, that is a tenth faster than one stream.
    const STREAMS: usize = 4;
    const STREAM: usize = 16 << 10;
    const AHEAD: usize = 1024;

    const LINE: usize = 64;
    const TURN: usize = 4 * LINE;
    const STRETCH: usize = STREAMS * STREAM;

    assert!(to.as_ptr().addr().is_multiple_of(LINE) && to.len() == from.len());
    let ((stretches, rest), (sources, last)) =
        (to.as_chunks_mut::<STRETCH>(), from.as_chunks::<STRETCH>());
    for (to, from) in stretches.iter_mut().zip(sources) {
        for turn in (0..STREAM).step_by(TURN) {
            // Past its end, a stream goes on in the next stretch.
            let ends = turn + AHEAD >= STREAM;
            let ahead = AHEAD + if ends { STRETCH - STREAM } else { 0 };
            for start in (turn..STRETCH).step_by(STREAM) {
                for at in (start..start + TURN).step_by(LINE) {
                    let (to, from) = (to[at..][..LINE].as_mut_ptr(), from[at..][..LINE].as_ptr());
                    // SAFETY: both are one line, and `to` is aligned. A prefetch takes any address.
                    // Assembly may load padding, which an intrinsic may not.
                    unsafe {
                        _mm_prefetch::<_MM_HINT_T0>(from.wrapping_add(ahead).cast());
                        std::arch::asm!(
                            ".irp at, 0, 16, 32, 48",
                            "movdqu {word}, [{from} + \\at]",
                            "movntdq [{to} + \\at], {word}",
                            ".endr",
                            from = in(reg) from,
                            to = in(reg) to,
                            word = out(xmm_reg) _,
                            options(nostack, preserves_flags),
                        );
                    }
                }
            }
        }
    }
    // SAFETY: every x86-64 chip has this fence. Without it, others may see the stores after later ones.
    unsafe { _mm_sfence() };
    rest.copy_from_slice(last);
}

#[cfg(not(target_arch = "x86_64"))]
fn copy_part(to: &mut Bytes, from: &Bytes) {
    to.copy_from_slice(from);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_length_from_any_address_arrives_and_nothing_else_changes() {
        let byte = |at: usize| (at % 251) as u8;
        let task = TASK_BYTES;
        let source: Vec<_> = (0..3 * task).map(|at| MaybeUninit::new(byte(at))).collect();
        for len in [0, 1, task / 2 - 1, task / 2, task / 2 + 17, task, 2 * task + task / 2 + 1] {
            for skip in [0, 5] {
                let mut room = vec![MaybeUninit::new(255); len + 128];
                let start = room.as_ptr().align_offset(64) + skip;
                copy(&mut room[start..][..len], &source[skip..][..len]);
                for (at, found) in room.iter().enumerate() {
                    let is_copied = (start..start + len).contains(&at);
                    let expected = if is_copied { byte(at - start + skip) } else { 255 };
                    // SAFETY: all bytes of both were set.
                    assert_eq!(unsafe { found.assume_init() }, expected, "{at} of {len}");
                }
            }
        }
    }
}
