//! The one order of every reduction. It never changes between releases.
//!
//! Each leaf of consecutive items is pushed from left to right. Neighbouring nodes are then merged in pairs,
//! level by level, and an odd last node moves up unchanged. [`Oracle`](crate::backend::Oracle) states that
//! as code.
//!
//! Any aligned run of a power of two of leaves is a node of the tree. That is all that vector
//! lanes, threads, warps and blocks need in order to split the work.

/// The number of consecutive items in a leaf.
pub const LEAF: usize = 16;
