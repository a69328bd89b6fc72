//! The best items and the quantiles of one group, from the words that a search lists.

use std::cmp::Reverse;

use reduce_core::Error;
use reduce_core::backend::Quantile;
use reduce_core::reducers::{Picked, SortKey};

use super::search::{Bracket, Census, Group, Word};
use crate::tuning::{
    BRACKETS_PER_PASS, LISTED_WHOLE, ROWS_TO_BEST_SAMPLE, ROWS_TO_QUANTILE_SAMPLE,
};

/// Leaves the first `k` words of a group in `words`, in their order.
pub fn best<K: SortKey>(group: &Group<K>, k: usize, words: &mut Vec<Word<K>>) -> Result<(), Error> {
    if k == 0 {
        words.clear();
    } else if group.len <= LISTED_WHOLE || k >= group.len / 4 {
        words
            .try_reserve(group.len)
            .map_err(|_| Error::HostOutOfMemory { bytes: group.len * size_of::<Word<K>>() })?;
        group.list_all(words)?;
    } else {
        let (all, (mut sample, count)) =
            (group.everything(), group.sample(group.len / ROWS_TO_BEST_SAMPLE));
        let expected = k as f64 * count as f64 / group.len as f64;
        let sift = |low| {
            group
                .sift(&[Bracket { low, ..all }], k)
                .map(|(census, mut sifted)| (census, sifted.remove(0)))
        };
        let (Census { kept, .. }, mut sifted) =
            sift(group.bracket(&mut sample, expected, expected.sqrt()).low)?;
        if kept > 0 && !sifted.lists(&(0..=k.min(kept) - 1)) {
            sifted = sift(group.narrow(k.min(kept) - 1)?.low)?.1;
        }
        *words = sifted.words;
    }
    if k < words.len() {
        words.select_nth_unstable_by_key(k, |&word| Reverse(word));
        words.truncate(k);
    }
    words.sort_unstable_by_key(|&word| Reverse(word));
    Ok(())
}

/// Calls `each` with the state of a group's quantile at each of the `shares`. `words` is room to work in.
pub fn quantiles<K: SortKey>(
    group: &Group<K>,
    shares: &[f64],
    words: &mut Vec<Word<K>>,
    each: &mut dyn FnMut(Picked<K>),
) -> Result<(), Error> {
    if group.len / shares.len().max(1) <= LISTED_WHOLE {
        group.list_all(words)?;
        let census = Census {
            kept: words.len(),
            has_greatest: words.iter().any(|word| word.0 == group.greatest),
        };
        let is_sorted = shares.len() > BRACKETS_PER_PASS;
        if is_sorted {
            words.sort_unstable_by_key(|&word| Reverse(word));
        }
        shares.iter().for_each(|&share| each(picked(census, share, 0, words, is_sorted)));
        return Ok(());
    }

    let (mut sample, _) = group.sample(group.len / ROWS_TO_QUANTILE_SAMPLE);
    let count = sample.len() as f64;
    for shares in shares.chunks(BRACKETS_PER_PASS) {
        let bracket = |&share: &f64| {
            group.bracket(&mut sample, share * count, (share * (1.0 - share) * count).sqrt())
        };
        let (census, all) = group.sift(&Vec::from_iter(shares.iter().map(bracket)), 0)?;
        for (&share, mut sifted) in shares.iter().zip(all) {
            let [first, last] = Quantile::new(share, census.kept.max(1)).ranks;
            if census.kept > 0 && !sifted.lists(&(first..=last)) {
                let bracket = group.narrow(first)?;
                sifted = group.sift(&[bracket], 0)?.1.remove(0);
                if !sifted.lists(&(first..=last)) {
                    sifted = group
                        .sift(&[Bracket { low: group.narrow(last)?.low, ..bracket }], 0)?
                        .1
                        .remove(0);
                }
            }
            each(picked(census, share, sifted.above, &mut sifted.words, false));
        }
    }
    Ok(())
}

/// The state of a quantile, given `words` that have its ranks and follow so many `above` them.
fn picked<K: SortKey>(
    census: Census,
    share: f64,
    above: usize,
    words: &mut [Word<K>],
    is_sorted: bool,
) -> Picked<K> {
    if census.kept == 0 {
        return Picked::default();
    }
    let Quantile { ranks: [first, last], fraction } = Quantile::new(share, census.kept);
    let (key, next) = match is_sorted {
        true => (words[first].0, words[last].0),
        false => {
            let (_, &mut (key, _), later) =
                words.select_nth_unstable_by_key(first - above, |word| Reverse(word.0));
            (key, later.iter().map(|word| word.0).max().unwrap_or(key))
        }
    };
    Picked { key, next, index: 0, fraction, is_set: true, has_greatest: census.has_greatest }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;
    use crate::Level;
    use crate::selection::keys::Block;
    use crate::selection::search::Numbers;

    /// A group whose samples all give a `decoy`, so that only narrowing finds its ranks.
    #[test]
    fn a_sample_that_misleads_costs_a_bounded_number_of_reads() {
        const LEN: usize = 70_001;
        let spreads: [fn(usize) -> u64; 4] = [
            |_| 7,
            |n| n as u64,
            |n| (n % 2) as u64 * u64::MAX,
            |n| (n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15),
        ];
        for (spread, decoy) in
            spreads.into_iter().flat_map(|spread| [(spread, 0), (spread, u64::MAX)])
        {
            let rows = AtomicUsize::new(0);
            let read = |numbers: Numbers, _: &mut Vec<usize>, block: &mut Block<u64>| {
                (block.keys, block.is_kept) = ([decoy; _], [true; _]);
                if let Numbers::Consecutive(numbers) = numbers {
                    rows.fetch_add(numbers.len(), Relaxed);
                    block
                        .keys
                        .iter_mut()
                        .zip(numbers)
                        .for_each(|(key, number)| *key = spread(number));
                }
            };
            let group = &Group {
                level: Level::best(),
                len: LEN,
                task: 1 << 14,
                greatest: u64::MAX,
                read: &read,
            };
            let (mut sorted, words) =
                (Vec::from_iter((0..LEN).map(|n| (spread(n), Reverse(n)))), &mut Vec::new());
            sorted.sort_by_key(|&word| Reverse(word));

            best(group, 3000, words).unwrap();
            assert!(words[..] == sorted[..3000] && rows.swap(0, Relaxed) <= 10 * LEN);
            // The third spread has its two values on either side of the first share.
            for share in [0.49999, 0.5, 1.0] {
                let (mut found, ranks) = ([0; 2], Quantile::new(share, LEN).ranks);
                quantiles(group, &[share], words, &mut |picked| found = [picked.key, picked.next])
                    .unwrap();
                assert!(
                    found == ranks.map(|rank| sorted[rank].0) && rows.swap(0, Relaxed) <= 19 * LEN
                );
            }
        }
    }
}
