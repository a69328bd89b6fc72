//! Brings rows that lie apart together. Neighbouring strips share their cache lines, so several are taken at once.

use reduce_core::shape::Dimension;
use reduce_core::shape::table::{RawRows, Rows, Table};

use crate::simd::batch::{CHUNK, prefetch_rows};
use crate::simd::level::on_level;
use crate::tuning::{GATHERED_AHEAD, GATHERED_TOGETHER, SERIAL_AHEAD_BYTES};
use crate::{Level, simd};

/// Some strips of rows from the position `first` on, and where they go.
#[derive(Clone, Copy)]
pub struct Strips {
    pub first: usize,
    /// The rows of each strip, and the strips. Neither is empty.
    pub along: Dimension,
    pub across: Dimension,
    /// Each strip goes so many rows after the one before.
    pub pitch: usize,
}

/// [`gather`] with its types erased.
pub type GatherFn = unsafe fn(Level, &RawRows, &Strips, *mut u8);

impl Strips {
    /// One strip.
    pub fn one(first: usize, along: Dimension) -> Self {
        Self { first, along, across: Dimension { len: 1, stride: 0 }, pitch: 0 }
    }
}

/// Copies the rows of the strips.
///
/// # Safety
///
/// The rows are those of `L`, and `to` has room for those of each strip at its place.
pub unsafe fn gather<L: Table>(level: Level, rows: &RawRows, strips: &Strips, to: *mut u8) {
    let &Strips { first, along, across, pitch } = strips;
    for start in [first, across.advance(first, across.len - 1)] {
        assert!(start.max(along.advance(start, along.len - 1)) < rows.count());
    }
    // SAFETY: each position lies between the corners, and the rest is passed on from the caller.
    unsafe {
        let (rows, to) = (rows.typed::<L>(), to.cast::<L::Row>());
        if const { simd::IS_AVAILABLE && L::ARRAYS == 1 && L::HOLDS_SCALARS }
            && (2..=4).contains(&across.len)
            && (across.stride, along.stride) == (1, across.len.cast_signed())
        {
            return on_level!(scalar level, interleaved::<L: Table>(rows: &Rows<L>, strips: &Strips, to: *mut L::Row));
        }
        if across.len == 1 {
            return (0..along.len).for_each(|n| to.add(n).write(rows.get(along.advance(first, n))));
        }
        for start in (0..along.len).step_by(GATHERED_TOGETHER) {
            let numbers = start..along.len.min(start + GATHERED_TOGETHER);
            numbers.clone().for_each(|n| {
                prefetch_rows(rows, along.advance(first, n + GATHERED_AHEAD), across.len)
            });
            for strip in 0..across.len {
                let (first, to) = (across.advance(first, strip), to.add(strip * pitch));
                numbers.clone().for_each(|n| to.add(n).write(rows.get(along.advance(first, n))));
            }
        }
    }
}

/// Takes apart two to four strips that alternate with no gap. With a constant number of them, the compiler does that in vectors.
///
/// # Safety
///
/// As for [`gather`].
#[inline(always)]
unsafe fn interleaved<L: Table>(
    rows: &Rows<L>,
    &Strips { first, along, across, pitch }: &Strips,
    to: *mut L::Row,
) {
    let rows = rows.part(first..first + along.len * across.len, 0);
    macro_rules! of_counts {
        ($($count:literal)+) => {
            match across.len {
                $($count => for start in (0..along.len).step_by(CHUNK) {
                    prefetch_rows(&rows, start * $count + SERIAL_AHEAD_BYTES / L::COST, CHUNK * $count);
                    for n in start..along.len.min(start + CHUNK) {
                        // SAFETY: passed on from the caller.
                        (0..$count).for_each(|strip| unsafe { to.add(strip * pitch + n).write(rows.get(n * $count + strip)) })
                    }
                },)+
                _ => unreachable!("there are two to four strips"),
            }
        };
    }
    of_counts!(2 3 4)
}
