//! A hash table that numbers words in the order in which they come.
//!
//! It takes a block of words at a time: it asks for the memory of all, and then looks in two slots for each with no branch.
//! Only the few that are in neither are searched for. The hash has random seeds, so no input can aim at it.

use std::hash::{BuildHasher, RandomState};
use std::hint::select_unpredictable;

use reduce_core::Error;
use reduce_core::host::{filled, grow};
use reduce_core::shape::Word;

use super::{BLOCK, Block};
use crate::simd::batch::prefetch;
use crate::tuning::{CACHED_TABLE_BYTES, MIN_SLOTS, SLOTS_TO_FEW_WORDS, SPARSE_SLOTS};

pub struct Table<W> {
    seeds: [u64; 3],
    /// A word and its number, or the number 0 if the slot is free.
    slots: Vec<(W, u32)>,
    /// Each word, and the position of its first row. The number 0 is not used.
    pub entries: Vec<(W, usize)>,
}

/// The first of the two slots in which `word` most likely is, out of so many.
#[inline(always)]
fn home<W: Word>(word: W, [a, b, c]: [u64; 3], slots: usize) -> usize {
    let word = word.to_word();
    let product = u128::from(word as u64 ^ a) * u128::from((word >> 64) as u64 ^ b);
    let hash = (product as u64 ^ (product >> 64) as u64).wrapping_mul(c | 1);
    (hash >> 31) as usize & (slots - 2)
}

impl<W: Word> Table<W> {
    pub fn new() -> Self {
        let (random, slots) = (RandomState::new(), vec![(W::zero(), 0); MIN_SLOTS]);
        Self {
            seeds: [0, 1, 2].map(|number| random.hash_one(number)),
            slots,
            entries: vec![(W::zero(), 0)],
        }
    }

    /// Sets the number of the word of each row of a block, whose rows start at `first`. A row that is not kept gets 0.
    #[inline(never)]
    pub fn number(
        &mut self,
        first: usize,
        block: &Block<W>,
        numbers: &mut [u32],
    ) -> Result<(), Error> {
        let (seeds, len) = (self.seeds, numbers.len().min(BLOCK));
        if size_of_val(&self.slots[..]) > CACHED_TABLE_BYTES {
            block.words[..len].iter().for_each(|&word| {
                prefetch(
                    self.slots.as_ptr().wrapping_add(home(word, seeds, self.slots.len())).cast(),
                )
            });
        }
        for start in (0..len).step_by(u64::BITS as usize) {
            let (end, slots, mut missed) =
                (len.min(start + u64::BITS as usize), &self.slots[..], 0_u64);
            for (row, place) in (start..end).zip(&mut numbers[start..end]) {
                let (word, is_kept) = (block.words[row], block.is_kept[row]);
                // SAFETY: a home is even, and below the even number of slots.
                let [a, b] = unsafe {
                    *slots.as_ptr().add(home(word, seeds, slots.len())).cast::<[(W, u32); 2]>()
                };
                let number = select_unpredictable(
                    a.0 == word,
                    a.1,
                    select_unpredictable(b.0 == word, b.1, 0),
                );
                *place = select_unpredictable(is_kept, number, 0);
                missed = missed << 1 | u64::from(u32::from(is_kept) > number);
            }
            while let Some(back) = missed.checked_ilog2() {
                let row = end - 1 - back as usize;
                (numbers[row], missed) =
                    (self.search(block.words[row], first + row)?, missed ^ 1 << back);
            }
        }
        Ok(())
    }

    /// The slot that has `word`, or else the free one where it belongs.
    #[inline(always)]
    fn slot_of(&mut self, word: W) -> &mut (W, u32) {
        let mut slot = home(word, self.seeds, self.slots.len());
        while self.slots[slot].1 != 0 && self.slots[slot].0 != word {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        &mut self.slots[slot]
    }

    /// The number of `word`. If it is new, it gets the next, and the row at `position` is its first.
    #[inline]
    fn search(&mut self, word: W, position: usize) -> Result<u32, Error> {
        let number = self.entries.len();
        match self.slot_of(word) {
            free @ (_, 0) => *free = (word, number as u32),
            &mut (_, known) => return Ok(known),
        }
        grow(&mut self.entries, number + 1, (word, position))?;
        if self.slots.len() < (SLOTS_TO_FEW_WORDS * number).min(SPARSE_SLOTS).max(2 * number) {
            self.slots = filled((W::zero(), 0), 2 * self.slots.len())?;
            for number in 1..=number {
                let word = self.entries[number].0;
                *self.slot_of(word) = (word, number as u32);
            }
        }
        Ok(number as u32)
    }
}
