//! The bare read on the CPU.

use rayon::prelude::*;

pub type Mixed = std::num::Wrapping<u64>;

/// Ways to read memory and no more. The fastest counts.
pub const READS: [fn(&[u64]) -> Mixed; 6] =
    [read::<1, 0>, read::<1, 4096>, read::<4, 0>, read::<4, 1024>, read::<8, 0>, read::<8, 1024>];

pub fn on_all_threads(words: &[u64], read: fn(&[u64]) -> Mixed) -> Mixed {
    let task = (words.len() / rayon::current_num_threads()).clamp(1 << 10, 1 << 18);
    words.par_chunks(task.next_power_of_two()).map(read).sum()
}

/// Reads one word of each cache line, which moves the whole line, along `STREAMS` parts at once,
/// and prefetches `AHEAD` bytes on.
fn read<const STREAMS: usize, const AHEAD: usize>(words: &[u64]) -> Mixed {
    let lines = words.as_chunks::<8>().0;
    let streams: [_; STREAMS] =
        std::array::from_fn(|n| &lines[n * lines.len() / STREAMS..][..lines.len() / STREAMS]);
    let rest = &words[lines.len() / STREAMS * STREAMS * 8..];
    let mut mixed = rest.iter().step_by(8).fold(0, |mixed, word| mixed ^ word);
    for at in 0..lines.len() / STREAMS {
        for stream in streams {
            #[cfg(target_arch = "x86_64")]
            if AHEAD > 0 {
                use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
                let ahead = stream[at].as_ptr().wrapping_byte_add(AHEAD);
                // SAFETY: a prefetch takes any address.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(ahead.cast()) };
            }
            mixed ^= stream[at][0];
        }
    }
    std::num::Wrapping(mixed)
}
