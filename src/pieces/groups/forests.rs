//! The states of many groups so far, level by level.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Carry, finish};
use reduce_core::host::{copied, grow};

use crate::{Error, Flagged, Reducer, Reducible};

/// The level of the tree that has the leaves.
const LOWEST: usize = LEAF.ilog2() as usize;

/// For each slot, the states that a [`Carry`] has for one sequence. The caller knows how many items each has.
///
/// If any grouping of the items gives the same result, all are in the open leaf.
#[derive(Clone)]
pub(super) struct Forests<T: Reducible, R: Reducer<T>> {
    reducer: R,
    /// The state of the items after the last whole leaf.
    open: Vec<R::State>,
    /// The nodes of each size from a leaf up. A level ends with the last slot that has reached it.
    levels: Vec<Vec<R::State>>,
    /// Whether any item was not skipped, if the reducer needs one.
    has_items: Vec<bool>,
    items: PhantomData<T>,
}

impl<T: Reducible, R: Reducer<T>> Forests<T, R> {
    pub const REGROUPS: bool = R::__DESCRIPTOR.regroups;

    pub fn new(reducer: R) -> Self {
        Self {
            reducer,
            open: Vec::new(),
            levels: Vec::new(),
            has_items: Vec::new(),
            items: PhantomData,
        }
    }

    pub fn reducer(&self) -> R {
        self.reducer
    }

    pub fn try_clone(&self) -> Result<Self, Error> {
        let levels = self.levels.iter().map(|level| copied(level)).collect::<Result<_, _>>()?;
        Ok(Self { open: copied(&self.open)?, levels, has_items: copied(&self.has_items)?, ..*self })
    }

    /// Makes room for so many slots.
    pub fn reserve_groups(&mut self, slots: usize) -> Result<(), Error> {
        grow(&mut self.open, slots, self.reducer.identity())?;
        grow(&mut self.has_items, if R::NEEDS_ITEMS { slots } else { 0 }, false)
    }

    /// Makes room for `len` items in each of so many slots.
    #[inline]
    pub fn reserve_levels(&mut self, slots: usize, len: usize) -> Result<(), Error> {
        let Some(top) = (len / LEAF).checked_ilog2().filter(|_| !Self::REGROUPS) else {
            return Ok(());
        };
        if self.levels.get(top as usize).is_some_and(|level| level.len() >= slots) {
            return Ok(());
        }
        grow(&mut self.levels, top as usize + 1, Vec::new())?;
        self.levels[..=top as usize]
            .iter_mut()
            .try_for_each(|level| grow(level, slots, self.reducer.identity()))
    }

    /// Adds an item, or a place that is skipped, to a slot that has `len` so far.
    #[inline(always)]
    pub fn push_item(&mut self, slot: usize, len: usize, item: Flagged<T>, index: usize) {
        if item.is_some {
            self.reducer.push(&mut self.open[slot], item.value, index);
        }
        self.note(slot, item.is_some);
        if (len + 1).is_multiple_of(LEAF) {
            let leaf = std::mem::replace(&mut self.open[slot], self.reducer.identity());
            self.push_node(slot, len + 1 - LEAF, LEAF, (leaf, false));
        }
    }

    /// Adds a node of `count` items, or the start of a leaf, to a slot that has `len` so far.
    #[inline(always)]
    pub fn push_node(
        &mut self,
        slot: usize,
        len: usize,
        count: usize,
        (mut state, has_items): (R::State, bool),
    ) {
        self.note(slot, has_items);
        if Self::REGROUPS {
            return self.reducer.merge(&mut self.open[slot], &state);
        } else if count < LEAF {
            return self.open[slot] = state;
        }
        // Each level between the node's own and its place has its sibling.
        let place = (len + count).trailing_zeros() as usize;
        for level in count.ilog2() as usize..place {
            state = self.after(level, slot, &state);
        }
        self.levels[place - LOWEST][slot] = state;
    }

    /// The result of a slot that has `len` items.
    #[inline]
    pub fn finish(&self, slot: usize, len: usize) -> Result<R::Output, Error> {
        let mut places = Carry::places(if Self::REGROUPS { 0 } else { len });
        let last = match places.next() {
            None | Some(Carry::OPEN) => self.open[slot],
            Some(level) => self.levels[level - LOWEST][slot],
        };
        let (root, mut output) = (
            places.fold(last, |right, level| self.after(level, slot, &right)),
            MaybeUninit::uninit(),
        );
        // SAFETY: the output has room, and is written unless there is an error.
        unsafe {
            finish(
                &self.reducer,
                &root,
                !R::NEEDS_ITEMS || self.has_items[slot],
                output.as_mut_ptr(),
            )
            .check(None)?;
            Ok(output.assume_init())
        }
    }

    /// The node of a slot on a level, and then `next`.
    #[inline(always)]
    fn after(&self, level: usize, slot: usize, next: &R::State) -> R::State {
        let mut state = self.levels[level - LOWEST][slot];
        self.reducer.merge(&mut state, next);
        state
    }

    #[inline(always)]
    fn note(&mut self, slot: usize, has_items: bool) {
        if R::NEEDS_ITEMS {
            self.has_items[slot] |= has_items;
        }
    }
}
