//! All that the next prefix of a sequence needs of the rows before it.

use super::{Earlier, HostReducer, Values};
use crate::Error;
use crate::algebra::order::LEAF;

/// The states of a sequence so far, for a reducer whose type is hidden.
///
/// The whole leaves are covered by one node for each bit that is set in their number of rows. The node of
/// `2^level` rows lies at the place `level`. The rows after them are in the *open leaf*, at the place 0.
pub struct Carry<'a> {
    reducer: HostReducer<'a>,
    states: Values,
    len: usize,
}

impl<'a> Carry<'a> {
    /// The number of places.
    pub const PLACES: usize = usize::BITS as usize;

    /// The place of the open leaf.
    pub const OPEN: usize = 0;

    /// No node is so small, so this place is free for a state that is being merged.
    const SPARE: usize = 1;

    /// The carry of no rows.
    pub fn new(reducer: HostReducer<'a>) -> Result<Self, Error> {
        Ok(Self { reducer, states: Values::new(reducer.state_type(), Self::PLACES)?, len: 0 })
    }

    /// The places that are set after `len` rows, from that of the last rows to that of the first.
    #[inline]
    pub fn places(len: usize) -> impl Iterator<Item = usize> {
        let mut bits = (len / LEAF * LEAF) | usize::from(!len.is_multiple_of(LEAF));
        std::iter::from_fn(move || {
            let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            place
        })
    }

    /// The number of rows so far.
    #[inline]
    pub fn rows(&self) -> usize {
        self.len
    }

    /// The address of the state at a place.
    #[inline]
    pub fn at(&self, place: usize) -> *mut u8 {
        self.states.at(place)
    }

    /// Forgets all rows.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Starts again after `len` rows, given the address of the state for each of their places.
    ///
    /// # Safety
    ///
    /// Those are states of this reducer.
    pub unsafe fn restore(&mut self, len: usize, state_at: impl Fn(usize) -> *mut u8) {
        self.len = len;
        // SAFETY: passed on from the caller.
        Self::places(len).for_each(|place| unsafe { self.set(place, state_at(place)) });
    }

    /// Replaces the states of `earlier` with those so far.
    ///
    /// # Safety
    ///
    /// They have room for this reducer's, and nothing else uses them.
    pub unsafe fn store(&self, earlier: Earlier) {
        for place in Self::places(self.len) {
            // SAFETY: passed on from the caller.
            unsafe {
                earlier.states.at(place).copy_from(self.at(place), earlier.states.item.size())
            };
        }
    }

    /// Adds `count` rows, given the state of the node or the open leaf that ends with them.
    ///
    /// # Safety
    ///
    /// `state` is a state of the reducer. The rows are an aligned node, or lie within one leaf.
    pub unsafe fn push(&mut self, count: usize, state: *const u8) {
        self.len += count;
        let is_open = !self.len.is_multiple_of(LEAF);
        let place = if is_open { Self::OPEN } else { self.len.trailing_zeros() as usize };
        // SAFETY: passed on from the caller. Each level between the node's own and its place has its sibling.
        unsafe {
            self.set(place, state);
            for level in count.max(LEAF).ilog2() as usize..place {
                self.merge_before(level, self.at(place));
            }
        }
    }

    /// Makes `state` that of all of `len` rows, for a reducer that gives the same in any grouping.
    ///
    /// # Safety
    ///
    /// `state` is a state of the reducer, and lies outside the carry.
    pub unsafe fn regroup(&mut self, len: usize, state: *const u8) {
        self.len = len;
        // SAFETY: passed on from the caller.
        unsafe {
            Self::places(len).for_each(|place| self.reducer.identity(self.at(place)));
            Self::places(len).last().inspect(|&first| self.set(first, state));
        }
    }

    /// Sets `state` to that of all rows so far.
    ///
    /// # Safety
    ///
    /// `state` has room for a state, outside the carry.
    pub unsafe fn root(&mut self, state: *mut u8) {
        let mut places = Self::places(self.len);
        // SAFETY: passed on from the caller. Each of the places is set.
        unsafe {
            match places.next() {
                Some(last) => state.copy_from(self.at(last), self.reducer.state_type().size()),
                None => self.reducer.identity(state),
            }
            places.for_each(|place| self.merge_before(place, state));
        }
    }

    /// Replaces `state` with that of the node at `place` and then its own rows.
    ///
    /// # Safety
    ///
    /// Both states are set.
    unsafe fn merge_before(&self, place: usize, state: *mut u8) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.set(Self::SPARE, self.at(place));
            self.reducer.merge(self.at(Self::SPARE), state);
            state.copy_from(self.at(Self::SPARE), self.reducer.state_type().size());
        }
    }

    /// # Safety
    ///
    /// `state` is a state of the reducer.
    unsafe fn set(&self, place: usize, state: *const u8) {
        // SAFETY: passed on from the caller.
        unsafe { self.at(place).copy_from(state, self.reducer.state_type().size()) }
    }
}
