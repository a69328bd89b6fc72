//! The shapes of kernels and of their grids. No shape changes a result's bits.

pub mod atomics;
pub mod axes;
pub mod contiguous;
pub mod find;
pub mod groups;
pub mod keys;
pub mod leaves;
pub mod long_segments;
pub mod partition;
pub mod per_row;
pub mod prefixes;
pub mod profile;
pub mod scratch_size;
pub mod segments;
pub mod select;
pub mod sequence;
pub mod strands;
pub mod strips;
pub mod survey;
pub mod tables;
pub mod tallies;
pub mod walk;
pub mod wide;
pub mod windows;

use reduce_core::data::Kind;

use super::tuning::Tuning;

pub const WARP: usize = 32;

/// The bytes of a cache line. An input that is not aligned to one is *skewed*.
pub const LINE: usize = 128;

/// The shared memory that a block has without asking for more, less some for alignment.
const SHARED_BYTES: usize = (48 << 10) - 256;

/// The greatest power of two that is at most `limit`, or 1.
pub fn power_within(limit: usize) -> usize {
    1 << limit.max(1).ilog2()
}

/// Narrows a count of blocks, threads or items of a warp to the type that kernels take it in.
pub fn narrow(count: usize) -> u32 {
    u32::try_from(count).expect("no input has so many items")
}

/// The integer type that numbers `len` rows and their end.
pub fn position_for(len: usize, tuning: Tuning) -> Kind {
    Kind::Unsigned(if len > i32::MAX as usize || tuning.long_numbers { 8 } else { 4 })
}
