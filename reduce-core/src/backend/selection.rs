//! What a job selects from each group, and where that goes.

use super::{Finished, HostReducer, RawArray};
use crate::reducers::{Picked, SortKey};

/// A selection by the keys of a reducer whose state is a [`Picked`].
///
/// A group's items are in the order of falling keys, and those with equal keys in their own order. An item's
/// *rank* is its place in that order.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// What is selected.
    pub wanted: Wanted<'a>,
    /// The bits of an item. No key has any other set.
    pub key_bits: u32,
}

/// The results for each group.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// The first so many items, each as an index and an item. Free places fill up a group that has fewer.
    Padded(usize),
    /// The same, but with no free places. An entry comes first whose index is one more than their number, and
    /// entries of zeros may follow them. So no group takes much more room than it has rows.
    Counted(usize),
    /// A quantile for each of these shares, which are from 0 to 1.
    Quantiles(&'a [f64]),
}

impl Wanted<'_> {
    /// The place of the first result of the group with this number, given the `rows` before that group.
    /// For the number of all groups and all their rows, it is the number of results.
    #[inline]
    pub fn start(self, group: usize, rows: usize) -> usize {
        match self {
            Self::Padded(k) => group.saturating_mul(k),
            Self::Counted(k) => group.saturating_mul(k).min(rows).saturating_add(group),
            Self::Quantiles(shares) => group.saturating_mul(shares.len()),
        }
    }
}

/// Where a quantile lies among `count` items, of which there is at least one.
pub struct Quantile {
    /// The ranks of the two items that it lies between.
    pub ranks: [usize; 2],
    /// How far it lies from the first to the second.
    pub fraction: f64,
}

impl Quantile {
    /// NumPy's default rule.
    pub fn new(share: f64, count: usize) -> Self {
        let place = (count - 1) as f64 * share;
        Self {
            ranks: [place as usize, (place as usize + 1).min(count - 1)],
            fraction: place - (place as usize) as f64,
        }
    }
}

/// Writes the results of a selection on the host.
#[derive(Clone, Copy)]
pub struct Picks<'a> {
    reducer: HostReducer<'a>,
    wanted: Wanted<'a>,
    outputs: RawArray<'a>,
}

impl<'a> Picks<'a> {
    /// # Safety
    ///
    /// The reducer is that of a selection, and the outputs lie on the host and are its own to write.
    pub unsafe fn new(reducer: HostReducer<'a>, wanted: Wanted<'a>, outputs: RawArray<'a>) -> Self {
        if let Wanted::Counted(_) = wanted {
            // SAFETY: passed on from the caller. Zeros are a valid index and a valid number.
            unsafe { outputs.address.write_bytes(0, outputs.bytes()) };
        }
        Self { reducer, wanted, outputs }
    }

    /// Writes the `best` items of a group from the place `start` on, given the key and the index of each.
    ///
    /// # Safety
    ///
    /// The reducer's keys are `K`s, and no other thread has the group.
    pub unsafe fn best<K: SortKey>(
        &self,
        mut start: usize,
        best: impl ExactSizeIterator<Item = (K, usize)>,
    ) {
        let entry = |(key, index): (K, usize)| Picked {
            key,
            index: index as u64,
            is_set: true,
            ..Picked::default()
        };
        let (count, mut entries) = (best.len(), best.map(entry));
        let places = match self.wanted {
            Wanted::Padded(k) => k,
            _ => {
                // SAFETY: passed on from the caller.
                unsafe { self.write(start, &entry((K::zero(), count + 1))) };
                start += 1;
                count
            }
        };
        // SAFETY: passed on from the caller.
        (start..start + places)
            .for_each(|place| unsafe { self.write(place, &entries.next().unwrap_or_default()) });
    }

    /// Writes the result of one state.
    ///
    /// # Safety
    ///
    /// The reducer's keys are `K`s, and no other thread has the place.
    pub unsafe fn write<K: SortKey>(&self, place: usize, picked: &Picked<K>) {
        let output = self.outputs.part(place..place + 1).address;
        // SAFETY: passed on from the caller.
        let finished = unsafe { self.reducer.finish((&raw const *picked).cast(), true, output) };
        assert!(finished == Finished::Done, "a selection needs no items");
    }
}

impl Selection<'_> {
    /// The greatest key that there can be, which a NaN has.
    pub fn greatest<K: SortKey>(&self) -> K {
        K::max_value() >> (8 * size_of::<K>() - self.key_bits as usize)
    }
}

/// Evaluates `$body` with `$key` as the type of a selection's keys.
#[doc(hidden)]
#[macro_export]
macro_rules! with_sort_key {
    ($selection:expr, $key:ident => $body:expr) => {
        match $selection.key_bits {
            ..=32 => {
                type $key = u32;
                $body
            }
            33..=64 => {
                type $key = u64;
                $body
            }
            _ => {
                type $key = u128;
                $body
            }
        }
    };
}
