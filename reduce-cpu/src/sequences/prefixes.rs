//! The prefixes of one sequence.
//!
//! Threads share a long sequence in two passes. The first reduces each task's rows to a node. The second scans
//! them, with the nodes before them as its carry.

use std::ops::Range;

use arrayvec::ArrayVec;
use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Carry, Values};
use reduce_core::host::{map_tasks, task_len};

use super::block::{BlockLoops, Outputs, PrefixLoops};
use super::track::{Items, Sequence, Track};
use crate::groups::Context;
use crate::strategy::with_state;
use crate::tuning::SCANNED_LEAVES;

/// How the prefixes of a job are found. The loops were made for the context's reducer.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub context: &'a Context<'a>,
    pub loops: &'a PrefixLoops,
    pub is_exclusive: bool,
}

/// Scans the sequences of one task.
pub struct Scanner<'a> {
    scan: Scan<'a>,
    pub carry: Carry<'a>,
    /// Whether the carry has to stay right to the end of a sequence, because more rows will follow.
    pub goes_on: bool,
    packets: Option<Values>,
    /// Room for the positions of rows, and for the places of results.
    lists: [Vec<usize>; 2],
}

/// Some rows of a sequence, which follow those of the carry.
struct Part<'a> {
    sequence: &'a Sequence<'a>,
    numbers: Range<usize>,
    /// What a row's index adds to its number.
    first_index: usize,
    /// Whether the rows get results. If not, they only go into the carry.
    is_finished: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(scan: Scan<'a>) -> Result<Self, Error> {
        let carry = Carry::new(scan.context.walker.reducer)?;
        Ok(Self { scan, carry, goes_on: false, packets: None, lists: Default::default() })
    }

    /// Finishes each prefix of a sequence, which follows the rows of the carry. Threads share it if it is
    /// longer than `longest`.
    ///
    /// # Safety
    ///
    /// The sequence lies in the context's rows, and no other thread has the places of its results.
    pub unsafe fn sequence(&mut self, sequence: &Sequence, longest: usize) -> Result<(), Error> {
        let part = Part {
            sequence,
            numbers: 0..sequence.len,
            first_index: self.carry.rows(),
            is_finished: true,
        };
        let task = |len| task_len(len, self.scan.context.walker.reducer.row_bytes());
        // SAFETY: passed on from the caller.
        unsafe {
            match sequence.len {
                len if len > longest && len > 2 * task(len) => self.in_tasks(&part, task(len)),
                _ => self.part(&part),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::sequence`], of which the part is all. It has more than two tasks.
    unsafe fn in_tasks(&mut self, all: &Part, task: usize) -> Result<(), Error> {
        let (scan, goes_on, &Part { sequence, first_index, .. }) = (self.scan, self.goes_on, all);
        let reducer = scan.context.walker.reducer;
        let start = first_index.wrapping_neg() % task;
        let rows_of =
            |number: usize| start + number * task..sequence.len.min(start + (number + 1) * task);
        let count = (sequence.len - start).div_ceil(task);
        let nodes = Values::new(reducer.state_type(), count - 1)?;

        // SAFETY: passed on from the caller. No other task has a task's node, its carry or its results.
        unsafe {
            self.goes_on = true;
            let head = self.part(&Part { numbers: 0..start, ..*all });
            self.goes_on = goes_on;
            head?;
            let reduce = &|numbers: Range<usize>| {
                let part = Part { numbers: rows_of(numbers.start), is_finished: false, ..*all };
                with_state(reducer, |node| {
                    Scanner::new(scan)?.node(&part, node)?;
                    nodes.at(numbers.start).copy_from(node, reducer.state_type().size());
                    Ok(())
                })
            };
            map_tasks(count - 1, 1, reduce).into_iter().collect::<Result<(), Error>>()?;

            // Each node becomes the largest that ends with it. A task's carry is then a few of those.
            let before = Values::new(reducer.state_type(), Carry::PLACES)?;
            let before =
                reduce_core::backend::Earlier { len: self.carry.rows(), states: before.array() };
            self.carry.store(before);
            for number in 0..count - 1 {
                self.carry.push(task, nodes.at(number));
                let place = self.carry.rows().trailing_zeros() as usize;
                nodes.at(number).copy_from(self.carry.at(place), reducer.state_type().size());
            }
            let finish = &|numbers: Range<usize>| {
                let mut scanner = Scanner::new(scan)?;
                let len = before.len + numbers.start * task;
                scanner.carry.restore(len, |place| {
                    match (len >> place << place).checked_sub(before.len + task) {
                        Some(end) => nodes.at(end / task),
                        None => before.states.at(place),
                    }
                });
                scanner.goes_on = goes_on && numbers.end == count;
                let part = Part { numbers: rows_of(numbers.start), ..*all };
                scanner.part(&part).map(|()| scanner.goes_on.then_some(scanner.carry))
            };
            for last in map_tasks(count, 1, finish) {
                last?.into_iter().for_each(|carry| self.carry = carry);
            }
        }
        Ok(())
    }

    /// Sets `state` to that of a part which is a node, in a scanner with no rows so far.
    ///
    /// # Safety
    ///
    /// The part lies in the context's rows, and `state` has room for a state.
    unsafe fn node(mut self, part: &Part, state: *mut u8) -> Result<(), Error> {
        let Context { walker, rows, .. } = self.scan.context;
        // SAFETY: passed on from the caller.
        unsafe {
            match part.sequence.rows {
                Track::Line { first, step: 1 } => {
                    let rows = rows.with_index_at(first, part.first_index);
                    walker.node(&rows, first + part.numbers.start..first + part.numbers.end, state);
                }
                _ => self.part(part).map(|()| self.carry.root(state))?,
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The part lies in the context's rows, and no other thread has the places of its results.
    unsafe fn part(&mut self, part: &Part) -> Result<(), Error> {
        let is_one_leaf = self.carry.rows() == 0 && part.sequence.len <= LEAF && !self.goes_on;
        let mut rest = part.numbers.clone();
        // SAFETY: passed on from the caller.
        unsafe {
            match &self.scan.loops.blocks {
                Some(blocks) if !is_one_leaf => {
                    while !rest.is_empty() {
                        let numbers = rest.start..rest.start + self.block_len(rest.len());
                        rest.start = numbers.end;
                        self.block(blocks, &Part { numbers, ..*part })?;
                    }
                }
                _ => self.in_one_state(part),
            }
        }
        Ok(())
    }

    /// The rows of a part that are pushed. No exclusive prefix has the last row of its sequence.
    fn pushed(&self, part: &Part) -> usize {
        part.numbers.len()
            - usize::from(self.scan.is_exclusive && part.numbers.end == part.sequence.len)
    }

    /// Pushes a part to the root of the carry. That is right within the first leaf, or if the reducer regroups.
    ///
    /// # Safety
    ///
    /// As for [`Self::part`].
    unsafe fn in_one_state(&mut self, part: &Part) {
        /// Listed positions are found for so many rows at a time.
        const LISTED: usize = 1024;
        let Scan { context, loops, is_exclusive } = self.scan;
        // SAFETY: passed on from the caller.
        with_state(context.walker.reducer, |state| unsafe {
            self.carry.root(state);
            let mut first = part.numbers.start;
            while first < part.numbers.end {
                let numbers = first..part.numbers.end.min(first + LISTED);
                let strip = Part { numbers: numbers.clone(), ..*part };
                let (len, [positions, places]) = (self.pushed(&strip), &mut self.lists);
                let places = part.sequence.results.strip(numbers.clone(), places);
                let outputs = match (part.is_finished, is_exclusive) {
                    (false, _) => Outputs::None,
                    (true, false) => Outputs::Inclusive(places),
                    (true, true) => {
                        Outputs::Exclusive { places, len: numbers.len(), has_rows: first > 0 }
                    }
                };
                (loops.run)(context, state, &strip.items(len, positions), &outputs);
                first = numbers.end;
            }
            if self.goes_on || !part.is_finished {
                self.carry.regroup(self.carry.rows() + part.numbers.len(), state);
            }
        });
    }

    /// The rows of the next block, if so many are `left`. It is a node or lies in a leaf, unless it is the last.
    fn block_len(&self, left: usize) -> usize {
        let done = self.carry.rows();
        if !done.is_multiple_of(LEAF) {
            return left.min(LEAF - done % LEAF);
        }
        let longest = 1 << (done | (SCANNED_LEAVES * LEAF)).trailing_zeros();
        if self.goes_on && left > LEAF { longest.min(1 << left.ilog2()) } else { longest.min(left) }
    }

    /// # Safety
    ///
    /// As for [`Self::part`]. The part has the length of [`Self::block_len`].
    unsafe fn block(&mut self, blocks: &BlockLoops, part: &Part) -> Result<(), Error> {
        let Scan { context, loops, is_exclusive } = self.scan;
        let packets = match &self.packets {
            Some(packets) => packets.array(),
            None => self.packets.insert(Values::new(loops.packets.packet, SCANNED_LEAVES)?).array(),
        };
        let (reducer, done, len) = (context.walker.reducer, self.carry.rows(), self.pushed(part));
        let open = (!done.is_multiple_of(LEAF)).then(|| self.carry.at(Carry::OPEN).cast_const());
        let nodes = Carry::places(if part.is_finished { done / LEAF * LEAF } else { 0 });
        let nodes: ArrayVec<_, { Carry::PLACES }> =
            nodes.map(|place| self.carry.at(place).cast_const()).collect();
        let [positions, places] = &mut self.lists;
        // SAFETY: passed on from the caller. All rows are read before any result may replace one.
        with_state(reducer, |last| unsafe {
            if len > 0 {
                (blocks.fill)(context, packets, &part.items(len, positions), open);
                (blocks.spread)(context, packets, len, &nodes, last);
            }
            if part.is_finished {
                let mut numbers = part.numbers.clone();
                if is_exclusive {
                    let place = part.sequence.results.at(numbers.start);
                    with_state(reducer, |root| {
                        self.carry.root(root);
                        context.results.finish_erased(reducer, place, root, numbers.start > 0);
                    });
                    numbers.start += 1;
                }
                loops.packets.finish_along(
                    context,
                    packets,
                    numbers.len(),
                    &part.sequence.results.strip(numbers, places),
                );
            }
            if self.goes_on || part.numbers.end < part.sequence.len {
                self.carry.push(len, last);
            }
        });
        Ok(())
    }
}

impl Part<'_> {
    /// Its rows, of which `len` are pushed.
    #[inline]
    fn items<'a>(&self, len: usize, room: &'a mut Vec<usize>) -> Items<'a> {
        let first_index =
            (!self.sequence.is_keyed).then_some(self.first_index + self.numbers.start);
        Items { positions: self.sequence.rows.strip(self.numbers.clone(), room), first_index, len }
    }
}
