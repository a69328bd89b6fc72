//! The ways in which one thread reduces a node. All give the same bits.
//!
//! `tree` serves any reducer, and leaves to `serial` the rows that take no vector lanes. `sieve` serves one that selects a few items, and `counters` one that only
//! counts. `members` gives each member of a tuple its own strategy.

mod counters;
mod members;
mod serial;
mod sieve;
pub mod tree;

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::backend::{HostReducer, STATE_LIMIT};
use reduce_core::shape::table::{RawRows, Table};

pub use self::tree::plain_node;
use crate::{Level, simd};

/// Sets a state to that of the rows in a range, which make up one node of the tree.
///
/// The reducer and the rows have the types that the function was made for, and the range lies in the rows.
pub type NodeFn = unsafe fn(Level, HostReducer, &RawRows, Range<usize>, *mut u8);

/// The fastest strategy for `R`. No other is compiled.
pub const fn node_fn<L: Table, R: Reducer<L::Row>>() -> NodeFn {
    if R::__DESCRIPTOR.has_option && simd::IS_AVAILABLE {
        members::with_options::<L, R>
    } else {
        for_all_members::<L, R>()
    }
}

/// The fastest strategy for `R` if none of its members is `None`.
const fn for_all_members<L: Table, R: Reducer<L::Row>>() -> NodeFn {
    if sieve::suits::<L, R>() {
        sieve::node::<L, R>
    } else if members::go_in_turn::<L, R>() {
        members::in_turn::<L, R>
    } else if members::keep_tables::<L, R>() {
        members::with_tables_kept::<L, R>
    } else {
        tree::node::<L, R>
    }
}

/// A reducer with its strategy.
#[derive(Clone, Copy)]
pub struct Walker<'a> {
    pub level: Level,
    pub reducer: HostReducer<'a>,
    pub node: NodeFn,
}

impl Walker<'_> {
    /// Sets `state` to that of the rows in `range`, which make up one node of the tree.
    ///
    /// # Safety
    ///
    /// The rows are those of the reducer's table, and `state` has room for a state.
    #[inline]
    pub unsafe fn node(self, rows: &RawRows, range: Range<usize>, state: *mut u8) {
        assert!(range.end <= rows.count());
        // SAFETY: passed on from the caller.
        unsafe { (self.node)(self.level, self.reducer, rows, range, state) }
    }
}

/// Calls `work` with room for a state of `reducer`, which is on the stack for all but the very largest.
#[inline(always)]
pub fn with_state<O>(reducer: HostReducer, work: impl FnOnce(*mut u8) -> O) -> O {
    const SMALL: usize = 512;
    const MEDIUM: usize = 4 << 10;

    #[inline(always)]
    fn aligned(start: *mut u8, align: usize) -> *mut u8 {
        start.map_addr(|start| (start + align - 1) & !(align - 1))
    }

    /// Keeps a large frame from the calls that need none.
    #[inline(never)]
    fn within_own_frame<const BYTES: usize, O>(
        bytes: usize,
        align: usize,
        work: impl FnOnce(*mut u8) -> O,
    ) -> O {
        let mut room = MaybeUninit::<[u8; BYTES]>::uninit();
        // A flag or a key beside a state that is aligned to kilobytes can exceed any frame.
        let mut spill = Vec::<u8>::with_capacity(if bytes > BYTES { bytes } else { 0 });
        let start = if bytes > BYTES { spill.as_mut_ptr() } else { room.as_mut_ptr().cast() };
        work(aligned(start, align))
    }

    let (size, align) = (reducer.state_type().layout.size(), reducer.state_type().layout.align());
    // A state with bytes is at least as large as its alignment, and one without needs no room.
    match size + align.min(size) {
        0..=SMALL => {
            let mut room = MaybeUninit::<[u8; SMALL]>::uninit();
            work(aligned(room.as_mut_ptr().cast(), align))
        }
        bytes if bytes <= MEDIUM => within_own_frame::<MEDIUM, O>(bytes, align, work),
        bytes => within_own_frame::<{ 2 * STATE_LIMIT }, O>(bytes, align, work),
    }
}
