//! Gives each group a *slot*, which it keeps from batch to batch.

use std::collections::HashMap;

use reduce_core::host::{copied, grow, reserve};
use reduce_core::shape::word_of;

use crate::{Error, GroupKey};

/// Whether `K` is a key. Without one, a group's slot is its number.
pub(super) const fn has_keys<K: GroupKey>() -> bool {
    K::TYPE.packed_size() > 0
}

/// The groups so far.
#[derive(Clone)]
pub(super) struct Directory<K> {
    /// The slot for the word of each key.
    slots: HashMap<u128, usize>,
    /// The key in each slot.
    keys: Vec<K>,
    /// The number of items in each slot, if the groups differ in that and their order counts.
    lens: Vec<usize>,
}

impl<K> Default for Directory<K> {
    fn default() -> Self {
        Self { slots: HashMap::new(), keys: Vec::new(), lens: Vec::new() }
    }
}

/// The slot of each group of a batch. A new group has one of the next that are free.
pub(super) struct Slots {
    /// The slots, unless each is its group's number.
    listed: Option<Vec<usize>>,
    /// The number of slots that are then in use.
    end: usize,
}

impl Slots {
    #[inline(always)]
    pub fn at(&self, group: usize) -> usize {
        self.listed.as_ref().map_or(group, |slots| slots[group])
    }

    pub fn end(&self) -> usize {
        self.end
    }
}

impl<K: GroupKey> Directory<K> {
    /// The number of groups.
    pub fn count(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn len_at(&self, slot: usize) -> usize {
        self.lens.get(slot).copied().unwrap_or(0)
    }

    /// The slots of some distinct keys.
    pub fn slots_of(&self, keys: &[K]) -> Result<Slots, Error> {
        if !has_keys::<K>() {
            return Ok(Slots { listed: None, end: self.count().max(keys.len()) });
        }
        let (mut slots, mut end) = (reserve(keys.len())?, self.count());
        slots.extend(keys.iter().map(|key| {
            self.slots.get(&word_of(key)).copied().unwrap_or_else(|| {
                end += 1;
                end - 1
            })
        }));
        Ok(Slots { listed: Some(slots), end })
    }

    /// The items so far of so many groups of a batch.
    pub fn lens_of(&self, slots: &Slots, groups: usize) -> Result<Vec<usize>, Error> {
        let mut lens = reserve(groups)?;
        lens.extend((0..groups).map(|group| self.len_at(slots.at(group))));
        Ok(lens)
    }

    /// Makes room for [`add`](Self::add).
    pub fn reserve(&mut self, slots: &Slots, has_lens: bool) -> Result<(), Error> {
        let (new, bytes) =
            (slots.end - self.count(), slots.end.saturating_mul(size_of::<(u128, usize)>()));
        let reserved = self.keys.try_reserve(new).and(self.slots.try_reserve(if has_keys::<K>() {
            new
        } else {
            0
        }));
        reserved.map_err(|_| Error::HostOutOfMemory { bytes })?;
        grow(&mut self.lens, if has_lens { slots.end } else { 0 }, 0)
    }

    /// Notes the groups of a batch, and any numbers of their items.
    pub fn add(&mut self, keys: &[K], slots: &Slots, lens: Option<&[usize]>) {
        match &slots.listed {
            None => self.keys.extend_from_slice(keys.get(self.count()..).unwrap_or(&[])),
            Some(slots) => {
                let known = self.count();
                for (key, &slot) in keys.iter().zip(slots).filter(|(_, slot)| **slot >= known) {
                    self.slots.insert(word_of(key), slot);
                    self.keys.push(*key);
                }
            }
        }
        lens.into_iter()
            .flatten()
            .enumerate()
            .for_each(|(group, len)| self.lens[slots.at(group)] += len);
    }

    /// Calls `each` with the number, the slot, the key and any length of each group, in their order.
    pub fn for_each(
        &self,
        mut each: impl FnMut(usize, usize, K, Option<usize>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut sorted = reserve(self.slots.len())?;
        sorted.extend(self.slots.iter().map(|(&word, &slot)| (word, slot)));
        sorted.sort_unstable();
        (0..self.count()).try_for_each(|group| {
            let slot = if has_keys::<K>() { sorted[group].1 } else { group };
            each(group, slot, self.keys[slot], self.lens.get(slot).copied())
        })
    }

    pub fn try_clone(&self) -> Result<Self, Error> {
        let mut copy =
            Self { keys: copied(&self.keys)?, lens: copied(&self.lens)?, ..Self::default() };
        let bytes = self.slots.len() * size_of::<(u128, usize)>();
        copy.slots.try_reserve(self.slots.len()).map_err(|_| Error::HostOutOfMemory { bytes })?;
        copy.slots.extend(&self.slots);
        Ok(copy)
    }
}
