//! The ways in which one thread reduces a node. All give the same bits.
//!
//! `tree` serves any reducer. `sieve` serves one that selects a few items, and `counters` one that only
//! counts. `members` gives each member of a tuple its own strategy.

mod counters;
mod members;
mod sieve;
pub mod tree;

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::Reducer;
use reduce_core::backend::{HostReducer, STATE_LIMIT};
use reduce_core::shape::table::{RawRows, Table};

pub use self::tree::plain_node;
use crate::Level;

/// Sets a state to that of the rows in a range, which make up one node of the tree.
///
/// The reducer and the rows have the types that the function was made for, and the range lies in the rows.
pub type NodeFn = unsafe fn(Level, HostReducer, &RawRows, Range<usize>, *mut u8);

/// The fastest strategy for `R`. No other is compiled.
pub const fn node_fn<L: Table, R: Reducer<L::Row>>() -> NodeFn {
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

/// Calls `work` with room on the stack for a state of `reducer`.
#[inline(always)]
pub fn with_state<O>(reducer: HostReducer, work: impl FnOnce(*mut u8) -> O) -> O {
    const SMALL: usize = 512;
    const MEDIUM: usize = 4 << 10;

    #[inline(always)]
    fn within<const BYTES: usize, O>(align: usize, work: impl FnOnce(*mut u8) -> O) -> O {
        let mut room = MaybeUninit::<[u8; BYTES]>::uninit();
        work(room.as_mut_ptr().cast::<u8>().map_addr(|start| (start + align - 1) & !(align - 1)))
    }

    /// Keeps a large frame from the calls that need none.
    #[inline(never)]
    fn within_own_frame<const BYTES: usize, O>(align: usize, work: impl FnOnce(*mut u8) -> O) -> O {
        within::<BYTES, O>(align, work)
    }

    let layout = reducer.state_type().layout;
    assert!(layout.size() <= STATE_LIMIT);
    // A state with bytes is at least as large as its alignment, and one without needs no room.
    match layout.size() + layout.align().min(layout.size()) {
        0..=SMALL => within::<SMALL, O>(layout.align(), work),
        bytes if bytes <= MEDIUM => within_own_frame::<MEDIUM, O>(layout.align(), work),
        _ => within_own_frame::<{ 2 * STATE_LIMIT }, O>(layout.align(), work),
    }
}
