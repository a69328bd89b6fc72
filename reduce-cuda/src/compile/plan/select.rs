//! The shapes of the kernel that selects, and of its working memory.

use reduce_core::backend::{Selection, Wanted};

use super::profile::Profile;
use super::walk::{Sequences, WalkPlan};
use super::{position_for, power_within};
use crate::compile::tuning::{MAX_SPAN_INSTRUCTIONS, Tuning};

/// The constants of `entry/select.cuh` and `select/`.
pub const SHORT: usize = 32;
pub const ROWS_TO_LIST: usize = 32;
const FEW: usize = 64;
const FEW_IF_SPLIT: usize = 256;
const WAYS: usize = 8;

/// The most blocks that share a group in any step but the sifting. Each may add a winner to a quantile's few.
pub const MAX_TEAM: usize = 512;

/// If groups have no more rows on average, their blocks are small.
const SMALL_GROUP: usize = 512;

/// The groups that are enough to fill a GPU with one block each.
const ENOUGH_GROUPS: usize = 256;

/// The `Plan` of `entry/select.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SelectPlan {
    pub walk: WalkPlan,
    key_bits: usize,
    number_bits: usize,
    held: usize,
    is_split: bool,
    is_dense: bool,
    loads_ahead: bool,
    skips: bool,
    has_quantiles: bool,
    resident: usize,
}

/// How many rows a job has, in how many groups.
#[derive(Clone, Copy)]
pub struct Population {
    pub rows: usize,
    pub groups: usize,
}

impl Population {
    /// The length from which several blocks share a group.
    pub fn split_from(self, tuning: Tuning) -> usize {
        (self.rows / ENOUGH_GROUPS + 1).max(tuning.split_rows)
    }
}

impl SelectPlan {
    /// The plans for the groups that one block or one thread has, and for those that are split, if there may be any.
    /// The reducer `skips` rows if it may give no item for one.
    pub fn pair(
        (profile, skips): (&Profile, bool),
        tuning: Tuning,
        (sequences, population): (Sequences, Population),
        selection: &Selection,
    ) -> [Option<Self>; 2] {
        let walk = WalkPlan::new(profile, tuning, sequences, false);
        let (mean, split_from) =
            (population.rows / population.groups.max(1), population.split_from(tuning));
        let is_dense = match sequences {
            Sequences::Axes(axes) => {
                matches!(axes.items().dimensions(), [only] if only.stride == 1)
            }
            _ => !walk.is_keyed,
        };
        let has_quantiles = matches!(selection.wanted, Wanted::Quantiles(_));
        let plan = |is_split: bool| {
            let is_small = !is_split && mean <= SMALL_GROUP;
            // Only the sifting of a split group's best items is light enough to gain from more.
            let is_light = is_split && !has_quantiles;
            let held_bytes = tuning.select_held_bytes * if is_light { 2 } else { 1 }
                / if is_small { 2 } else { 1 };
            let held = (held_bytes
                / profile.row_bytes().max(selection.key_bits as usize / 8).max(4))
            .min(MAX_SPAN_INSTRUCTIONS / 4 / profile.push_instructions);
            let loads_ahead = walk.inlines_push && held > 1;
            Self {
                walk: WalkPlan { threads: if is_small { 64 } else { 256 }, ..walk },
                key_bits: selection.key_bits as usize,
                number_bits: if position_for(population.rows, tuning).size() == 4 {
                    32
                } else {
                    48
                },
                held: if loads_ahead { power_within(held) } else { 1 },
                is_split,
                is_dense,
                loads_ahead,
                skips,
                has_quantiles,
                resident: if !loads_ahead || is_small {
                    1
                } else if is_light {
                    tuning.select_resident / 2
                } else {
                    tuning.select_resident
                },
            }
        };
        let is_uneven = walk.offset.is_some();
        let is_split = if is_uneven { population.rows } else { mean } >= split_from;
        [(is_uneven || !is_split).then(|| plan(false)), is_split.then(|| plan(true))]
    }

    /// The members of the C++ `Plan`, beside those of the walk.
    pub fn members(&self) -> String {
        let Self {
            key_bits,
            number_bits,
            held,
            is_split,
            is_dense,
            loads_ahead,
            skips,
            has_quantiles,
            resident,
            ..
        } = self;
        let (buffer, samples, digit_bits) = (self.buffer(), self.samples(), self.bins().ilog2());
        format!(
            "typedef u{} Number;
    static constexpr u32 KEY_BITS = {key_bits}, NUMBER_BITS = {number_bits}, DIGIT_BITS = {digit_bits};
    static constexpr u32 HELD = {held}, BUFFER = {buffer}, SAMPLES = {samples}, RESIDENT = {resident};
    static constexpr bool SPLIT = {is_split}, DENSE = {is_dense}, LOADS_AHEAD = {loads_ahead};
    static constexpr bool SKIPS = {skips}, QUANTILES = {has_quantiles};",
            number_bits.next_power_of_two()
        )
    }

    pub fn word_bytes(&self) -> usize {
        (self.key_bits + self.number_bits).div_ceil(64) * size_of::<u64>()
    }

    /// The size of a `Progress`.
    pub fn progress_bytes(&self) -> usize {
        2 * self.word_bytes() + 6 * size_of::<u64>()
    }

    pub fn bins(&self) -> usize {
        8 * self.walk.threads
    }

    /// The rounds that narrow any bracket of a split group far enough, if it wants `k`.
    pub fn rounds(&self, k: usize) -> usize {
        let enough = if self.has_quantiles { FEW_IF_SPLIT } else { (self.room(k) - k).max(1) };
        (self.key_bits + self.number_bits - enough.ilog2() as usize)
            .div_ceil(self.bins().ilog2() as usize)
    }

    /// The words that a block sorts at once. A quantile's bracket is wider, so a lone block lists more for that.
    fn buffer(&self) -> usize {
        let words = self.walk.threads * if self.word_bytes() == 8 { 8 } else { 4 };
        if self.has_quantiles && !self.is_split && self.word_bytes() <= 16 {
            2 * words
        } else {
            words
        }
    }

    fn samples(&self) -> usize {
        match (self.is_split, self.has_quantiles) {
            (false, _) => self.buffer(),
            (true, false) => 4 << 10,
            (true, true) => 32 << 10,
        }
    }

    /// The winners that a group has room for, if it wants `k`. With more to spare, fewer rounds are needed.
    pub fn room(&self, k: usize) -> usize {
        match (self.has_quantiles, k.saturating_add(16)) {
            (true, _) => {
                if self.is_split {
                    FEW_IF_SPLIT + MAX_TEAM + 2
                } else {
                    FEW + 1
                }
            }
            (false, least) if least <= self.buffer() && self.is_split => self.buffer(),
            (false, least) if least <= self.buffer() => least.next_power_of_two(),
            (false, _) => k.saturating_add(self.buffer()),
        }
    }

    /// Whether so many winners lie in a block's shared memory.
    pub fn holds_winners(&self, room: usize) -> bool {
        !self.is_split && room * self.word_bytes() <= self.bins() * size_of::<u32>()
    }

    /// The rounds that merge so many winners, once they are sorted in runs.
    pub fn merges(&self, winners: usize) -> usize {
        std::iter::successors(Some(self.buffer()), |run| Some(run * WAYS))
            .take_while(|&run| run < winners)
            .count()
    }

    /// The words of a list, beside its share of the rows. They hold any sample, and any likely bracket.
    pub fn spare(&self, k: usize) -> usize {
        k.saturating_add(k / 2).saturating_add(self.samples().max(8 << 10) / 4 * 3)
    }
}
