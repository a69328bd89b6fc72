//! The plainest backend, which states the order. Every other is tested against it by bits.

mod keys;

use std::fmt;

pub(super) use self::keys::{cover, find};
use super::{
    Backend, Carry, Finished, Groups, HostReducer, Job, Output, Picks, Prefixes, Quantile,
    RawArray, Selection, Stage, Values, Wanted,
};
use crate::Error;
use crate::algebra::order::LEAF;
use crate::host::filled;
use crate::reducers::{Picked, SortKey};
use crate::shape::{Integers, window_count};

/// Pushes each row by itself, on the calling thread.
#[derive(Clone, Copy, Debug)]
pub struct Oracle;

/// The rows of one group.
struct Group<'a> {
    len: usize,
    /// The position in the source of the row with each number.
    position: &'a dyn Fn(usize) -> usize,
    /// The index of the first row, unless each row's index is its position.
    first_index: Option<usize>,
    /// The place of the group's result. It gets the number of a prefix or a window, and else 0.
    place: &'a dyn Fn(usize) -> usize,
    /// The rows that a selection counts before the group.
    rows_before: usize,
}

/// The results of a job so far.
struct Results<'a> {
    reducer: HostReducer<'a>,
    outputs: RawArray<'a>,
    first_empty: Option<usize>,
}

impl Backend for Oracle {
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error> {
        if !job.chains.is_empty() {
            // SAFETY: passed on from the caller.
            return unsafe { job.with_joined(|job| self.run(job, output)) };
        }
        let mut count = job.result_count().unwrap_or(0);
        if let (None, Stage::Windows(width)) = (job.result_count(), job.stage) {
            let mut add = |group: &Group| {
                count += window_count(group.len, width);
                Ok(())
            };
            // SAFETY: passed on from the caller.
            unsafe { for_each_group(job, &mut add) }?;
        }
        let (reducer, outputs) = (job.reducer.host, output.reserve(count)?);
        if let Stage::Select(selection) = job.stage {
            // SAFETY: the job is valid, so its reducer is that of the selection.
            return unsafe {
                let picks = &Picks::new(reducer, selection.wanted, outputs);
                for_each_group(job, &mut |group| {
                    crate::with_sort_key!(selection, K => select::<K>(job, group, selection, picks));
                    Ok(())
                })
                .map(|()| count)
            };
        }
        let mut results = Results { reducer, outputs, first_empty: None };
        let mut is_grouped =
            filled(false, if let Stage::Prefixes(_) = job.stage { count } else { 0 })?;
        // SAFETY: the job is valid, and each of its groups has its places in the results.
        unsafe {
            for_each_group(job, &mut |group| match job.stage {
                Stage::Finished => results.finish(
                    root(job, group, 0..group.len)?.at(0),
                    group.len > 0,
                    (group.place)(0),
                ),
                Stage::States { .. } => {
                    let (root, to) =
                        (root(job, group, 0..group.len)?, outputs.at((group.place)(0)));
                    to.copy_from(root.at(0), outputs.item.size());
                    Ok(())
                }
                Stage::Windows(width) => {
                    (0..window_count(group.len, width)).try_for_each(|first| {
                        results.finish(
                            root(job, group, first..first + width)?.at(0),
                            true,
                            (group.place)(first),
                        )
                    })
                }
                Stage::Select(_) => unreachable!("a selection has ended above"),
                Stage::Prefixes(prefixes) => {
                    (0..group.len).for_each(|number| is_grouped[(group.place)(number)] = true);
                    scan(job, group, prefixes, &mut results)
                }
            })?;
            for place in (0..is_grouped.len()).filter(|&place| !is_grouped[place]) {
                let state = Values::new(reducer.state_type(), 1)?;
                reducer.identity(state.at(0));
                results.finish(state.at(0), false, place)?;
            }
        }
        let is_alone = matches!((job.stage, job.groups), (Stage::Finished, Groups::Whole));
        match results.first_empty {
            Some(place) => Err(Error::Empty { group: (!is_alone).then_some(place) }),
            None => Ok(count),
        }
    }
}

impl Results<'_> {
    /// An overflow ends the job at once, because it outranks any empty group.
    ///
    /// # Safety
    ///
    /// `state` is a state of the reducer, and the outputs have the place.
    unsafe fn finish(
        &mut self,
        state: *const u8,
        has_rows: bool,
        place: usize,
    ) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        match unsafe { self.reducer.finish(state, has_rows, self.outputs.at(place)) } {
            Finished::Empty => {
                self.first_empty = Some(self.first_empty.unwrap_or(place).min(place))
            }
            finished => finished.check(None)?,
        }
        Ok(())
    }
}

/// Checks the job's offsets or keys, and calls `each` with its groups, or with its nodes.
///
/// # Safety
///
/// The job is valid, and its arrays lie on the host.
unsafe fn for_each_group(
    job: &Job,
    each: &mut dyn FnMut(&Group) -> Result<(), Error>,
) -> Result<(), Error> {
    // SAFETY: the job is valid, so it has such integers on the host.
    let integers = job.integers().map(|array| unsafe { Integers::new(array) });
    let is_per_row = matches!(job.stage, Stage::Prefixes(_));
    let mut between = |offsets: Integers| {
        offsets.check_offsets(0..offsets.count(), job.len)?;
        let mut results = 0;
        for group in 0..offsets.count() - 1 {
            let [first, end] = [group, group + 1].map(|number| offsets.value(number) as usize);
            let (len, start) = (end - first, if is_per_row { first } else { results });
            each(&Group {
                len,
                position: &|n| first + n,
                first_index: Some(0),
                place: &|n| start + n,
                rows_before: first,
            })?;
            results +=
                if let Stage::Windows(width) = job.stage { window_count(len, width) } else { 1 };
        }
        Ok(())
    };
    match (job.stage, job.groups, integers) {
        (Stage::States { first_index, nodes }, ..) => {
            nodes.iter().enumerate().try_for_each(|(number, node)| {
                let position = &|n| node.start - first_index + n;
                each(&Group {
                    len: node.len(),
                    position,
                    first_index: Some(node.start),
                    place: &|_| number,
                    rows_before: 0,
                })
            })
        }
        (_, Groups::Axes(axes), _) => (0..axes.groups().count()).try_for_each(|group| {
            let (first, result) = (axes.groups().position(group), axes.results().position(group));
            each(&Group {
                len: axes.items().count(),
                position: &|n| first.wrapping_add(axes.items().position(n)),
                first_index: Some(0),
                place: &|n| result + axes.result_items().position(n),
                rows_before: result * axes.items().count(),
            })
        }),
        (_, Groups::Segments(_), Some(offsets)) => between(offsets),
        (_, Groups::Keys(_, count), Some(keys)) => {
            // SAFETY: passed on from the caller.
            let is_masked = |row| unsafe { job.may_lack_key(&job.host_rows(0..job.len, 0), row) };
            keys.for_each_key(0..job.len, count, &is_masked, |_, _| {})?;
            let mut members = filled(Vec::new(), count)?;
            keys.for_each_key(0..job.len, count, &is_masked, |row, key| members[key].push(row))?;
            let mut before = 0;
            members.iter().enumerate().try_for_each(|(key, rows)| {
                let place = &|n| if is_per_row { rows[n] } else { key };
                each(&Group {
                    len: rows.len(),
                    position: &|n| rows[n],
                    first_index: None,
                    place,
                    rows_before: {
                        before += rows.len();
                        before - rows.len()
                    },
                })
            })
        }
        _ => each(&Group {
            len: job.len,
            position: &|n| n,
            first_index: Some(0),
            place: &|n| n,
            rows_before: 0,
        }),
    }
}

/// Pushes the row of a group with this `number`, which is so many rows after the one that is pushed first.
///
/// # Safety
///
/// The job is valid, the group is one of its own, and `state` is a state of its reducer.
unsafe fn push(job: &Job, group: &Group, number: usize, after: usize, state: *mut u8) {
    let position = (group.position)(number);
    let index = group.first_index.map_or(position, |first| first + after);
    // SAFETY: passed on from the caller.
    unsafe { job.reducer.host.push(state, &job.host_rows(position..position + 1, index), 0..1) }
}

/// Reduces some rows of a group, as if they were alone. The root is the first of the states that are returned.
///
/// # Safety
///
/// The job is valid, and the group is one of its own.
unsafe fn root(job: &Job, group: &Group, rows: std::ops::Range<usize>) -> Result<Values, Error> {
    let (reducer, mut count) = (job.reducer.host, rows.len().div_ceil(LEAF).max(1));
    let nodes = Values::new(reducer.state_type(), count)?;
    // SAFETY: each state is set first, and the rest is passed on from the caller.
    unsafe {
        (0..count).for_each(|leaf| reducer.identity(nodes.at(leaf)));
        for (place, number) in rows.enumerate() {
            push(job, group, number, number, nodes.at(place / LEAF));
        }
        // Each level merges neighbours in pairs, and an odd last node moves up unchanged.
        while count > 1 {
            for left in (0..count).step_by(2) {
                if left + 1 < count {
                    reducer.merge(nodes.at(left), nodes.at(left + 1));
                }
                nodes.at(left / 2).copy_from(nodes.at(left), reducer.state_type().size());
            }
            count = count.div_ceil(2);
        }
    }
    Ok(nodes)
}

/// Finishes each prefix of a group. Neighbouring prefixes share their whole nodes, which the carry keeps.
///
/// # Safety
///
/// The job is valid, and the group and the prefixes are its own.
unsafe fn scan(
    job: &Job,
    group: &Group,
    prefixes: &Prefixes,
    results: &mut Results,
) -> Result<(), Error> {
    let reducer = job.reducer.host;
    let (mut carry, states) = (Carry::new(reducer)?, Values::new(reducer.state_type(), 2)?);
    let (leaf, root) = (states.at(0), states.at(1));
    // SAFETY: passed on from the caller. The leaf is set before its first row.
    unsafe {
        if let Some(earlier) = prefixes.earlier {
            carry.restore(earlier.len, |place| earlier.states.at(place));
            leaf.copy_from(carry.at(Carry::OPEN), reducer.state_type().size());
        }
        for turn in 0..group.len {
            let number = if prefixes.is_reversed { group.len - 1 - turn } else { turn };
            let has_rows = !prefixes.is_exclusive || turn > 0;
            if prefixes.is_exclusive {
                carry.root(root);
            }
            // No exclusive prefix has the last row.
            if !prefixes.is_exclusive || turn + 1 < group.len {
                if carry.rows().is_multiple_of(LEAF) {
                    reducer.identity(leaf);
                }
                push(job, group, number, carry.rows(), leaf);
                carry.push(1, leaf);
            }
            if !prefixes.is_exclusive {
                carry.root(root);
            }
            results.finish(root, has_rows, (group.place)(number))?;
        }
        prefixes
            .earlier
            .filter(|_| results.first_empty.is_none())
            .inspect(|&earlier| carry.store(earlier));
    }
    Ok(())
}

/// Selects from a group by a stable sort.
///
/// # Safety
///
/// The job is valid, the group and the selection are its own, and its keys are `K`s.
unsafe fn select<K: SortKey>(job: &Job, group: &Group, selection: &Selection, picks: &Picks) {
    let key_of = |number| {
        let mut picked = Picked::<K>::default();
        // SAFETY: passed on from the caller.
        unsafe { push(job, group, number, number, (&raw mut picked).cast()) };
        let index = group.first_index.map_or_else(|| (group.position)(number), |_| number);
        picked.is_set.then_some((picked.key, index))
    };
    let mut sorted = Vec::from_iter((0..group.len).filter_map(key_of));
    sorted.sort_by_key(|&(key, _)| std::cmp::Reverse(key));
    let start = selection.wanted.start((group.place)(0), group.rows_before);
    // SAFETY: passed on from the caller.
    unsafe {
        match selection.wanted {
            Wanted::Padded(k) | Wanted::Counted(k) => picks.best(start, sorted.into_iter().take(k)),
            Wanted::Quantiles(shares) => (start..).zip(shares).for_each(|(place, &share)| {
                let picked = sorted.first().map(|&(first, _)| {
                    let Quantile { ranks, fraction } = Quantile::new(share, sorted.len());
                    let ([key, next], has_greatest) =
                        (ranks.map(|rank| sorted[rank].0), first == selection.greatest());
                    Picked { key, next, index: 0, fraction, is_set: true, has_greatest }
                });
                picks.write(place, &picked.unwrap_or_default());
            }),
        }
    }
}

impl fmt::Display for Oracle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("the order")
    }
}
