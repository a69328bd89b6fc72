//! Jobs that select from each group.
//!
//! This file shares the groups among threads. `ranks` finds the results of one, through the passes of `search`
//! over its `keys`.

mod keys;
mod ranks;
mod search;

use std::cmp::Reverse;
use std::ops::Range;

use reduce_core::backend::{Groups, Job, Output, Picks, RawArray, Selection, Wanted};
use reduce_core::host::task_len;
use reduce_core::reducers::SortKey;
use reduce_core::shape::{Axes, Integers};
use reduce_core::{Error, with_sort_key};

use self::keys::Block;
pub use self::keys::{KeysFn, read_keys};
use self::search::{Group, Numbers, Word};
use crate::groups::partition::Keyed;
use crate::groups::placed::Gatherer;
use crate::groups::results::Results;
use crate::groups::{Context, GroupLoops, segments};
use crate::sequences::track::{Items, Sequence, Strip};
use crate::sequences::try_tasks;
use crate::strategy::Walker;

/// Runs a job for a selection.
///
/// # Safety
///
/// As for `Backend::run`. The selection is the job's, and the walker and the loops were made for its reducer.
pub unsafe fn run(
    walker: Walker,
    loops: &GroupLoops,
    job: &Job,
    selection: &Selection,
    output: Output,
) -> Result<usize, Error> {
    let &GroupLoops::Selection(keys) = loops else {
        panic!("the job has the loops for another kind of groups")
    };
    // SAFETY: the job is valid, and its arrays lie on the host. Each group has its places in the outputs.
    unsafe {
        let (rows, integers) =
            (job.host_rows(0..job.len, 0), job.integers().map(|array| Integers::new(array)));
        let outputs = output.reserve(job.result_count().expect("a selection has a fixed size"))?;
        let context = &Context { walker, rows: &rows, results: &Results::new(outputs) };
        let select = Select {
            context,
            keys,
            selection,
            picks: Picks::new(walker.reducer, selection.wanted, outputs),
            mixed: match job.groups {
                Groups::Axes(axes) if !axes.placements().is_empty() => Some((job.arrays, axes)),
                _ => None,
            },
        };
        with_sort_key!(selection, K => select.groups::<K>(job, integers)).map(|()| outputs.len)
    }
}

/// How the groups of a job are selected from. All of it belongs to the context's reducer.
struct Select<'a> {
    context: &'a Context<'a>,
    keys: KeysFn,
    selection: &'a Selection<'a>,
    picks: Picks<'a>,
    /// The arrays and their axes, if the view is mixed.
    mixed: Option<(&'a [RawArray<'a>], &'a Axes)>,
}

impl Select<'_> {
    /// # Safety
    ///
    /// The job is the context's, the offsets or keys are its own, and the reducer's keys are `K`s.
    unsafe fn groups<K: SortKey>(
        &self,
        job: &Job,
        integers: Option<Integers>,
    ) -> Result<(), Error> {
        let (len, row_bytes, wanted) = (
            self.context.rows.count(),
            self.context.walker.reducer.row_bytes(),
            self.selection.wanted,
        );
        // SAFETY: passed on from the caller. No two tasks have the same group.
        unsafe {
            let between = |offsets: Integers, order: Option<&[usize]>| {
                segments::share(offsets, row_bytes, &|segments| {
                    let (words, mut first) = (&mut Vec::new(), segments.start);
                    (segments.first..).zip(segments.ends).try_for_each(|(group, &end)| {
                        let start = wanted.start(group, first);
                        self.group::<K>(
                            &Sequence::segment(std::mem::replace(&mut first, end)..end, order),
                            start,
                            segments.longest,
                            words,
                        )
                    })
                })
            };
            match (job.groups, integers) {
                (Groups::Axes(axes), _) => {
                    assert!(axes.span().end <= len);
                    let (groups, len) = (axes.groups().count(), axes.items().count());
                    let task = task_len(groups * len.max(1), row_bytes);
                    try_tasks(groups, (task / len.max(1)).max(1), &|mut groups| {
                        let words = &mut Vec::new();
                        groups.try_for_each(|group| {
                            let number = axes.results().position(group);
                            self.group::<K>(
                                &Sequence::of_axes(axes, group),
                                wanted.start(number, number * len),
                                2 * task,
                                words,
                            )
                        })
                    })
                }
                (Groups::Keys(..), Some(keys)) => {
                    let (order, offsets) = Keyed::new(self.context, job, keys).order()?;
                    between(Integers::of(&offsets), Some(&order))
                }
                (_, Some(offsets)) => {
                    offsets.check_all_offsets(len).and_then(|()| between(offsets, None))
                }
                _ => self.group::<K>(&Sequence::consecutive(0..len, 0), 0, 0, &mut Vec::new()),
            }
        }
    }

    /// Sets the keys of up to a block of a sequence's rows. It gets `room` for their positions.
    ///
    /// # Safety
    ///
    /// The sequence lies in the context's rows and has those, and the reducer's keys are `K`s.
    unsafe fn read<K: SortKey>(
        &self,
        sequence: &Sequence,
        numbers: Numbers,
        room: &mut Vec<usize>,
        block: &mut Block<K>,
    ) {
        let (mut gatherer, listed) =
            (self.mixed.map(|(arrays, axes)| Gatherer::new(arrays, axes)), &mut Vec::new());
        let numbers = match (numbers, &gatherer) {
            (Numbers::Consecutive(numbers), Some(gatherer))
                if !gatherer.go_together(self.context.walker.reducer, &numbers) =>
            {
                listed.extend(numbers);
                Numbers::Listed(listed)
            }
            (numbers, _) => numbers,
        };
        let mut read = |numbers: Range<usize>, block: &mut Block<K>| {
            let (first_index, len, block) = (
                (!sequence.is_keyed).then_some(numbers.start),
                numbers.len(),
                (&raw mut *block).cast(),
            );
            // SAFETY: passed on from the caller.
            unsafe {
                let Some(gatherer) = &mut gatherer else {
                    let positions = match len {
                        1 => Strip { first: sequence.rows.at(numbers.start), step: 0, list: None },
                        _ => sequence.rows.strip(numbers, room),
                    };
                    return (self.keys)(
                        self.context,
                        &Items { positions, first_index, len },
                        block,
                    );
                };
                let (rows, positions) = (
                    &gatherer.rows(sequence.rows.at(0), numbers),
                    Strip { first: 0, step: 1, list: None },
                );
                (self.keys)(
                    &Context { rows, ..*self.context },
                    &Items { positions, first_index, len },
                    block,
                );
            }
        };
        match numbers {
            Numbers::Consecutive(numbers) => read(numbers, block),
            // Each row is read to the start of the block, so the first goes last.
            Numbers::Listed(numbers) => {
                for (place, &number) in numbers.iter().enumerate().rev() {
                    read(number..number + 1, block);
                    (block.keys[place], block.is_kept[place]) = (block.keys[0], block.is_kept[0]);
                }
            }
        }
    }

    /// Writes the results of one group from the place `start` on. Threads share it if it is longer than `longest`.
    ///
    /// # Safety
    ///
    /// The sequence lies in the context's rows, and no other thread has its results.
    unsafe fn group<K: SortKey>(
        &self,
        sequence: &Sequence,
        mut start: usize,
        longest: usize,
        words: &mut Vec<Word<K>>,
    ) -> Result<(), Error> {
        let (context, len) = (self.context, sequence.len);
        // SAFETY: passed on from the caller. Each number is below the sequence's length.
        let read = |numbers: Numbers, room: &mut Vec<usize>, block: &mut Block<K>| unsafe {
            self.read(sequence, numbers, room, block)
        };
        let task = if len > longest {
            task_len(len, context.walker.reducer.row_bytes())
        } else {
            len.max(1)
        };
        let group = &Group {
            level: context.walker.level,
            len,
            task,
            greatest: self.selection.greatest(),
            read: &read,
        };
        // SAFETY: passed on from the caller.
        unsafe {
            match self.selection.wanted {
                Wanted::Padded(k) | Wanted::Counted(k) => ranks::best(group, k, words).map(|()| {
                    let index =
                        |number| if sequence.is_keyed { sequence.rows.at(number) } else { number };
                    self.picks.best(
                        start,
                        words.iter().map(|&(key, Reverse(number))| (key, index(number))),
                    );
                }),
                Wanted::Quantiles(shares) => {
                    ranks::quantiles(group, shares, words, &mut |picked| {
                        self.picks.write(start, &picked);
                        start += 1;
                    })
                }
            }
        }
    }
}
