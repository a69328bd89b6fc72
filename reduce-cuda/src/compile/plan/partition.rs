//! The shape of the kernels of a stable partition. The constants are those of `entry/partition.cuh`.

use reduce_core::data::Kind;

/// The threads of a block.
pub const THREADS: usize = 256;

/// The rows of a block.
pub const TILE: usize = 16 * THREADS;

/// The most bits of a key that one pass sorts by. Each thread looks after one digit.
pub const DIGIT_BITS: u32 = THREADS.ilog2();

/// The integer types that the kernels are compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartitionPlan {
    pub key: Kind,
    pub position: Kind,
}
