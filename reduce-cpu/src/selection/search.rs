//! Finds the items of some ranks in one group, with no copy of the group.
//!
//! An item's *word* is its key and then its number, so no two are equal and ties need no code of their own.
//! A sample gives a *bracket* of words that very likely holds the wanted ranks, and one pass lists the words in
//! it. If the sample has misled, passes that count by the next bits of the words narrow a bracket instead.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use reduce_core::Error;
use reduce_core::host::{map_tasks, reserve};
use reduce_core::reducers::SortKey;

use super::keys::{BLOCK, Block};
use crate::Level;
use crate::simd::level::on_level;
use crate::tuning::{DIGIT_BITS, MAX_SAMPLES, NARROW_BRACKET, ROWS_TO_LIST, SAMPLE_DEVIATIONS};

/// A greater word has an earlier rank.
pub type Word<K> = (K, Reverse<usize>);

/// The words from `low` up to `high`.
#[derive(Clone, Copy)]
pub struct Bracket<K> {
    pub low: Word<K>,
    pub high: Word<K>,
}

/// Which rows of a group are read.
pub enum Numbers<'a> {
    Consecutive(Range<usize>),
    Listed(&'a [usize]),
}

/// Sets the keys of up to a block of rows. It gets room for their positions.
type Read<'a, K> = dyn Fn(Numbers, &mut Vec<usize>, &mut Block<K>) + Sync + 'a;

/// The keys of one group.
pub struct Group<'a, K> {
    pub level: Level,
    pub len: usize,
    /// The rows of each task that shares a pass.
    pub task: usize,
    pub greatest: K,
    pub read: &'a Read<'a, K>,
}

/// What a pass has found for one bracket.
#[derive(Default)]
pub struct Sifted<K> {
    /// The number of words above the bracket, and of those in it.
    pub above: usize,
    pub inside: usize,
    /// The words in it, unless they were too many.
    pub words: Vec<Word<K>>,
}

/// What a pass has found for the whole group.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub kept: usize,
    pub has_greatest: bool,
}

impl<K> Sifted<K> {
    /// Whether it lists the words of these ranks.
    pub fn lists(&self, ranks: &RangeInclusive<usize>) -> bool {
        self.words.len() == self.inside
            && self.above <= *ranks.start()
            && *ranks.end() < self.above + self.inside
    }
}

impl<K: SortKey> Group<'_, K> {
    pub fn everything(&self) -> Bracket<K> {
        Bracket {
            low: (K::zero(), Reverse(self.len.saturating_sub(1))),
            high: (self.greatest, Reverse(0)),
        }
    }

    /// The words of one row from each of up to `count` equal stretches, and the number of stretches.
    pub fn sample(&self, count: usize) -> (Vec<Word<K>>, usize) {
        let count = count.clamp(1, MAX_SAMPLES);
        let number = |sample: usize| {
            let mixed = (sample as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            ((sample as u64 * self.len as u64
                + ((u128::from(mixed) * self.len as u128) >> 64) as u64)
                / count as u64) as usize
        };
        let parts =
            map_tasks(count, if self.task < self.len { 16 * BLOCK } else { count }, &|samples| {
                let (mut block, mut room, mut words) = (Block::new(), Vec::new(), Vec::new());
                for numbers in Vec::from_iter(samples.map(number)).chunks(BLOCK) {
                    (self.read)(Numbers::Listed(numbers), &mut room, &mut block);
                    words.extend(
                        (0..numbers.len())
                            .filter(|&n| block.is_kept[n])
                            .map(|n| (block.keys[n], Reverse(numbers[n]))),
                    );
                }
                words
            });
        (parts.concat(), count)
    }

    /// The bracket around the word that is `expected` to have this rank in the `sample`, give or take a `deviation`.
    pub fn bracket(&self, sample: &mut [Word<K>], expected: f64, deviation: f64) -> Bracket<K> {
        let (margin, all) = (SAMPLE_DEVIATIONS * (deviation + 1.0), self.everything());
        let mut at = |rank: f64| {
            (0.0..sample.len() as f64)
                .contains(&rank)
                .then(|| *sample.select_nth_unstable_by_key(rank as usize, |&word| Reverse(word)).1)
        };
        Bracket {
            low: at(expected + margin).unwrap_or(all.low),
            high: at(expected - margin).unwrap_or(all.high),
        }
    }

    /// Calls `each` with the number of the first row, the length and the keys of each block in `numbers`.
    fn for_each_block(
        &self,
        numbers: Range<usize>,
        mut each: impl FnMut(usize, usize, &Block<K>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut block, mut room) = (Block::new(), Vec::new());
        numbers.clone().step_by(BLOCK).try_for_each(|first| {
            let len = BLOCK.min(numbers.end - first);
            (self.read)(Numbers::Consecutive(first..first + len), &mut room, &mut block);
            each(first, len, &block)
        })
    }

    /// Sets `words` to all of the group's.
    pub fn list_all(&self, words: &mut Vec<Word<K>>) -> Result<(), Error> {
        words.clear();
        self.for_each_block(0..self.len, |first, len, block| {
            words.extend(
                (0..len).filter(|&n| block.is_kept[n]).map(|n| (block.keys[n], Reverse(first + n))),
            );
            Ok(())
        })
    }

    /// Counts and lists the words of each bracket in one pass. A list has room for a share of the group, and for
    /// twice the words that are `wanted`.
    pub fn sift(
        &self,
        brackets: &[Bracket<K>],
        wanted: usize,
    ) -> Result<(Census, Vec<Sifted<K>>), Error> {
        let capacity =
            wanted.saturating_mul(2).saturating_add(self.len / ROWS_TO_LIST + 2 * NARROW_BRACKET);
        let listed = Vec::from_iter(brackets.iter().map(|_| AtomicUsize::new(0)));
        let nothing =
            || (Census::default(), Vec::from_iter(brackets.iter().map(|_| Sifted::default())));
        let parts = map_tasks(self.len, self.task, &|numbers| {
            let (mut census, mut all) = nothing();
            let outcome = self.for_each_block(numbers, |first, len, block| {
                for (turn, ((&bracket, sifted), listed)) in
                    brackets.iter().zip(&mut all).zip(&listed).enumerate()
                {
                    let marks = self.mark(block, first..first + len, bracket);
                    if turn == 0 {
                        census.kept += marks.kept as usize;
                        census.has_greatest |= marks.greatest == self.greatest;
                    }
                    (sifted.above, sifted.inside) = (
                        sifted.above + marks.above as usize,
                        sifted.inside + marks.inside as usize,
                    );
                    // Each task counts its words in batches, so that the threads seldom meet.
                    if marks.inside > 0 && listed.load(Relaxed) <= capacity {
                        let before = sifted.words.len();
                        sifted.words.try_reserve(BLOCK).map_err(|_| Error::HostOutOfMemory {
                            bytes: before * size_of::<Word<K>>(),
                        })?;
                        marks.for_each(|n| sifted.words.push((block.keys[n], Reverse(first + n))));
                        if sifted.words.len() / BLOCK > before / BLOCK {
                            listed.fetch_add(BLOCK, Relaxed);
                        }
                    }
                }
                Ok(())
            });
            outcome.map(|()| (census, all))
        });

        let (parts, (mut census, mut all)) =
            (parts.into_iter().collect::<Result<Vec<_>, _>>()?, nothing());
        for (number, sifted) in all.iter_mut().enumerate() {
            sifted.words = reserve(parts.iter().map(|(_, part)| part[number].words.len()).sum())?;
        }
        for (Census { kept, has_greatest }, part) in parts {
            census = Census {
                kept: census.kept + kept,
                has_greatest: census.has_greatest | has_greatest,
            };
            for (sifted, part) in all.iter_mut().zip(part) {
                (sifted.above, sifted.inside) =
                    (sifted.above + part.above, sifted.inside + part.inside);
                sifted.words.extend(part.words);
            }
        }
        Ok((census, all))
    }

    /// Marks the rows of a block, which have these `numbers`, that lie in a bracket.
    fn mark(
        &self,
        block: &Block<K>,
        numbers: Range<usize>,
        Bracket { low, high }: Bracket<K>,
    ) -> Marks<K> {
        let mut marks =
            Marks { is_inside: [0; BLOCK], kept: 0, above: 0, inside: 0, greatest: K::zero() };
        // A row whose key is that of an end lies on either side of that, by its number. So each part of the block
        // between those two numbers has a plain range of keys.
        let place = |number: usize| number.clamp(numbers.start, numbers.end) - numbers.start;
        let (low_ties, high_ties) = (place(low.1.0 + 1), place(high.1.0));
        let cuts = [0, low_ties.min(high_ties), low_ties.max(high_ties), numbers.len()];
        for places in cuts.windows(2).map(|cut| cut[0]..cut[1]).filter(|places| !places.is_empty())
        {
            let (bounds, room) = (
                &Bounds {
                    ends: [low.0, high.0],
                    has_ties: [places.start < low_ties, places.start < high_ties],
                    places,
                },
                &mut marks,
            );
            on_level!(self.level, mark::<K: SortKey>(block: &Block<K>, bounds: &Bounds<K>, room: &mut Marks<K>));
        }
        marks
    }

    /// A bracket of few words that has the word of this `rank`, which exists. Each pass gains some bits.
    pub fn narrow(&self, rank: usize) -> Result<Bracket<K>, Error> {
        let (mut bracket, mut above) = (self.everything(), 0);
        loop {
            // The digit is the highest bits in which the bracket's words can differ: of the key, or else of the number.
            let is_tied = bracket.low.0 == bracket.high.0;
            let bits = |(key, Reverse(number)): Word<K>| {
                if is_tied { !number as u128 } else { key.into() }
            };
            let shift = (u128::BITS - (bits(bracket.low) ^ bits(bracket.high)).leading_zeros())
                .saturating_sub(DIGIT_BITS);
            let parts = map_tasks(self.len, self.task.max(self.len / 64), &|numbers| {
                let mut counts = vec![0_usize; 1 << DIGIT_BITS];
                let count = |first, len, block: &Block<K>| {
                    let word = |n: usize| (block.keys[n], Reverse(first + n));
                    self.mark(block, first..first + len, bracket).for_each(|n| {
                        counts[(bits(word(n)) >> shift) as usize % (1 << DIGIT_BITS)] += 1
                    });
                    Ok(())
                };
                self.for_each_block(numbers, count).map(|()| counts)
            });
            let parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
            let mut counts = (0..1 << DIGIT_BITS)
                .rev()
                .map(|digit| (digit, parts.iter().map(|part| part[digit]).sum::<usize>()));
            let found = counts.find(|&(_, count)| {
                above += count;
                rank < above
            });
            // Only adaptors that give another item each time can lose the rank.
            let Some((digit, count)) = found else { return Ok(bracket) };
            above -= count;

            let least =
                (bits(bracket.low) >> shift >> DIGIT_BITS << DIGIT_BITS | digit as u128) << shift;
            let word = |bits: u128, other: Word<K>| match is_tied {
                true => (bracket.low.0, Reverse(!(bits as usize))),
                false => (K::from(bits).expect("it has the bits of a key"), other.1),
            };
            let all = self.everything();
            bracket = Bracket {
                low: word(least, all.low).max(bracket.low),
                high: word(least | ((1 << shift) - 1), all.high).min(bracket.high),
            };
            if count <= NARROW_BRACKET {
                return Ok(bracket);
            }
        }
    }
}

impl<K: SortKey> Block<K> {
    fn new() -> Self {
        Self { keys: [K::zero(); BLOCK], is_kept: [false; BLOCK] }
    }
}

/// A bracket, as the rows in some places of a block see it.
struct Bounds<K> {
    places: Range<usize>,
    /// The keys of its low end and its high end.
    ends: [K; 2],
    /// Whether a row with the first key reaches the bracket, and whether one with the second lies above it.
    has_ties: [bool; 2],
}

struct Marks<K> {
    is_inside: [u8; BLOCK],
    kept: u32,
    above: u32,
    inside: u32,
    /// The greatest key, or zero.
    greatest: K,
}

#[inline(always)]
fn mark<K: SortKey>(block: &Block<K>, bounds: &Bounds<K>, marks: &mut Marks<K>) {
    let (places, [low, high]) = (bounds.places.clone(), bounds.ends);
    let (keys, is_kept) = (&block.keys[places.clone()], &block.is_kept[places.clone()]);
    // The key of a skipped row is zero.
    let greatest = keys.iter().fold(K::zero(), |greatest, &key| greatest.max(key));
    let kept = is_kept
        .chunks(128)
        .map(|some| u32::from(some.iter().map(|&is_kept| u8::from(is_kept)).sum::<u8>()));
    (marks.greatest, marks.kept) = (marks.greatest.max(greatest), marks.kept + kept.sum::<u32>());
    if greatest < low || greatest == low && !bounds.has_ties[0] {
        return;
    }

    // Each count fits the byte lanes of a vector.
    let least = if bounds.has_ties[0] { low } else { low + K::one() };
    let all_above = bounds.has_ties[1] && high == K::zero();
    let most = if bounds.has_ties[1] { high.saturating_sub(K::one()) } else { high };
    for ((keys, is_kept), is_inside) in
        keys.chunks(128).zip(is_kept.chunks(128)).zip(marks.is_inside[places].chunks_mut(128))
    {
        let (mut above, mut inside) = (0_u8, 0_u8);
        for ((&key, &is_kept), is_inside) in keys.iter().zip(is_kept).zip(is_inside) {
            let is_above = is_kept & ((key > most) | all_above);
            *is_inside = u8::from(is_kept & !is_above & (key >= least));
            (above, inside) = (above + u8::from(is_above), inside + *is_inside);
        }
        (marks.above, marks.inside) =
            (marks.above + u32::from(above), marks.inside + u32::from(inside));
    }
}

impl<K> Marks<K> {
    /// Calls `each` with the place of each row that is inside.
    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(usize)) {
        for (number, marks) in self.is_inside.as_chunks::<8>().0.iter().enumerate() {
            let mut marks = u64::from_le_bytes(*marks);
            while marks != 0 {
                each(8 * number + marks.trailing_zeros() as usize / 8);
                marks &= marks - 1;
            }
        }
    }
}
