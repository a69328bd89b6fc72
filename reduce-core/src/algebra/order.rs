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

/// Builds the tree over `count` neighbouring nodes in place, so that the first becomes the root. `merge` gets the numbers of two,
/// and adds the second to the first.
#[inline(always)]
pub fn merge_in_pairs(count: usize, mut merge: impl FnMut(usize, usize)) {
    let mut step = 1;
    while step < count {
        // An odd last node moves up unchanged.
        let mut left = 0;
        while left < count - step {
            merge(left, left + step);
            left += 2 * step;
        }
        step *= 2;
    }
}
