//! Finds the groups of any keys: runs here, and else `labels` by way of a hash `table`.
//!
//! Only the reading of keys is compiled for each picker. All else works on their words.

mod labels;
mod table;

use std::ops::Range;

use reduce_core::backend::{Found, Grouped, HostReducer, ItemType, Job, Values};
use reduce_core::host::{map_tasks, reserve, task_len};
use reduce_core::reducers::Flagged;
use reduce_core::shape::table::{RawRows, Rows, Table};
use reduce_core::shape::{Word, word_of};
use reduce_core::{Error, Reducer, Reducible};

use crate::Level;
use crate::groups::GroupLoops;
use crate::simd::batch::prefetch_rows;
use crate::simd::level::on_level;
use crate::tuning::KEYS_AHEAD;

/// The rows whose keys are read together.
const BLOCK: usize = 256;

/// The rows whose marks make up a word.
const MARKED: usize = u64::BITS as usize;

/// The keys of some rows.
struct Block<W> {
    words: [W; BLOCK],
    /// Whether each row has a key, which it lacks if it is skipped.
    is_kept: [bool; BLOCK],
}

/// The loops for finding groups, of one picker.
pub struct FindLoops {
    /// Sets a [`Block`] for up to so many rows.
    read: unsafe fn(Level, HostReducer, &RawRows, Range<usize>, *mut ()),
    /// Writes the keys of the rows at some positions.
    pick: unsafe fn(HostReducer, &RawRows, &[usize], *mut u8),
}

impl FindLoops {
    pub const fn of<L: Table, K: Reducible, R: Reducer<L::Row, Output = Flagged<K>>>() -> Self {
        let read =
            if is_wide(ItemType::of::<K>()) { read::<L, u128, K, R> } else { read::<L, u64, K, R> };
        Self { read, pick: pick::<L, K, R> }
    }
}

/// Whether the word of a key is a `u128`.
const fn is_wide(key: &ItemType) -> bool {
    key.ty.packed_size() > size_of::<u64>()
}

/// The keys of a job's rows.
struct Keys<'a> {
    level: Level,
    picker: HostReducer<'a>,
    loops: &'a FindLoops,
    rows: &'a RawRows<'a>,
}

/// # Safety
///
/// As for `Backend::find`. The loops were made for the job's picker.
pub unsafe fn run(
    level: Level,
    loops: &GroupLoops,
    job: &Job,
    grouped: Grouped,
) -> Result<Found, Error> {
    let GroupLoops::Find(loops) = loops else {
        panic!("the job has the loops for another kind of groups")
    };
    // SAFETY: passed on from the caller. The loops give words of this width. No two tasks pick the same key.
    unsafe {
        let keys =
            &Keys { level, picker: job.reducer.host, loops, rows: &job.host_rows(0..job.len, 0) };
        let (integers, firsts);
        let positions = if grouped.in_runs {
            integers =
                if is_wide(grouped.key) { keys.offsets::<u128>() } else { keys.offsets::<u64>() }?;
            std::slice::from_raw_parts(integers.at(0).cast(), integers.array().len - 1)
        } else {
            (integers, firsts) =
                if is_wide(grouped.key) { keys.labels::<u128>() } else { keys.labels::<u64>() }?;
            &firsts[..]
        };
        let picked = Values::new(grouped.key, positions.len())?;
        map_tasks(positions.len(), task_len(positions.len(), keys.picker.row_bytes()), &|groups| {
            (loops.pick)(
                keys.picker,
                keys.rows,
                &positions[groups.clone()],
                picked.at(groups.start),
            );
        });
        Ok(Found { integers: Box::new(integers), keys: Box::new(picked) })
    }
}

impl Keys<'_> {
    /// Calls `each` with the positions and the keys of the `rows`, block by block, up to its first error.
    ///
    /// # Safety
    ///
    /// The keys' words are `W`s.
    #[inline(always)]
    unsafe fn for_each_block<W: Word>(
        &self,
        rows: Range<usize>,
        mut each: impl FnMut(Range<usize>, &Block<W>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut block = Block { words: [W::zero(); BLOCK], is_kept: [false; BLOCK] };
        rows.clone().step_by(BLOCK).try_for_each(|start| {
            let own = start..rows.end.min(start + BLOCK);
            // SAFETY: passed on from the caller. The loops were made for the picker and its rows.
            unsafe {
                (self.loops.read)(
                    self.level,
                    self.picker,
                    self.rows,
                    own.clone(),
                    (&raw mut block).cast(),
                )
            };
            each(own, &block)
        })
    }

    /// The offsets of the runs.
    ///
    /// # Safety
    ///
    /// The keys' words are `W`s.
    unsafe fn offsets<W: Word>(&self) -> Result<Values, Error> {
        let (len, task) = (self.rows.count(), task_len(self.rows.count(), self.picker.row_bytes()));
        // A bit for each row says whether it starts a run, so that each key is read once.
        let marks = map_tasks(len, task, &|rows| {
            let (mut marks, mut last) = (reserve(rows.len().div_ceil(MARKED))?, None);
            // SAFETY: passed on from the caller.
            unsafe {
                self.for_each_block::<W>(rows.start.saturating_sub(1)..rows.start, |_, block| {
                    last = Some(block.words[0]);
                    Ok(())
                })?;
                self.for_each_block::<W>(rows, |rows, block| {
                    let (words, len) = (&block.words, rows.len());
                    let own = &mut [0; _];
                    on_level!(self.level, mark_changes::<W: Word>(words: &[W; BLOCK], own: &mut [u64; BLOCK / MARKED]));
                    own[0] |= u64::from(last.replace(words[len - 1]) != Some(words[0]));
                    own[(len - 1) / MARKED] &= u64::MAX >> (len.wrapping_neg() % MARKED);
                    marks.extend_from_slice(&own[..len.div_ceil(MARKED)]);
                    Ok(())
                })
            }
            .map(|()| (marks.iter().map(|bits| bits.count_ones() as usize).sum::<usize>(), marks))
        });
        let (mut parts, mut count) = (marks.into_iter().collect::<Result<Vec<_>, _>>()?, 0);
        parts.iter_mut().for_each(|(first, _)| count += std::mem::replace(first, count));
        let offsets = Values::new(ItemType::of::<usize>(), count + 1)?;
        // SAFETY: the counts gave each run a place of its own.
        let set = |place, offset| unsafe { offsets.at(place).cast::<usize>().write(offset) };
        map_tasks(len, task, &|rows| {
            let (mut place, ref marks) = parts[rows.start / task];
            for (mut bits, first) in marks.iter().copied().zip(rows.step_by(MARKED)) {
                while bits != 0 {
                    set(place, first + bits.trailing_zeros() as usize);
                    (bits, place) = (bits & (bits - 1), place + 1);
                }
            }
        });
        set(count, len);
        Ok(offsets)
    }
}

/// Sets a bit for each of the `words` that differs from the one before.
#[inline(always)]
fn mark_changes<W: Word>(words: &[W; BLOCK], marks: &mut [u64; BLOCK / MARKED]) {
    let mut differ = [0_u8; BLOCK];
    for number in 1..BLOCK {
        differ[number] = u8::from(words[number] != words[number - 1]);
    }
    // The product moves the lowest bit of each byte into the highest byte.
    let packed =
        |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    for (mark, bytes) in marks.iter_mut().zip(differ.as_chunks::<MARKED>().0) {
        *mark = bytes.as_chunks().0.iter().rfold(0, |later, eight| later << 8 | packed(eight));
    }
}

/// Names the bound of a picker.
trait Picker<L: Table, K: Reducible>: Reducer<L::Row, Output = Flagged<K>> {}

impl<L: Table, K: Reducible, R: Reducer<L::Row, Output = Flagged<K>>> Picker<L, K> for R {}

/// # Safety
///
/// The position is a row's.
#[inline(always)]
unsafe fn key_at<L: Table, K: Reducible>(
    picker: &impl Picker<L, K>,
    rows: &Rows<L>,
    position: usize,
) -> Flagged<K> {
    let mut state = picker.identity();
    // SAFETY: passed on from the caller.
    picker.push(&mut state, unsafe { rows.get(position) }, position);
    picker.finish(state)
}

/// # Safety
///
/// The picker is an `R`, the rows are those of `L`, and the block is one of `W`s.
unsafe fn read<L: Table, W: Word, K: Reducible, R: Picker<L, K>>(
    level: Level,
    picker: HostReducer,
    rows: &RawRows,
    range: Range<usize>,
    block: *mut (),
) {
    #[inline(always)]
    fn consecutive<L: Table, W: Word, K: Reducible, R: Picker<L, K>>(
        picker: &R,
        rows: &Rows<L>,
        range: Range<usize>,
        block: &mut Block<W>,
    ) {
        assert!(range.end <= rows.count());
        prefetch_rows(rows, range.start + KEYS_AHEAD, BLOCK);
        for number in 0..range.len().min(BLOCK) {
            // SAFETY: the row lies in the range.
            let key = unsafe { key_at(picker, rows, range.start + number) };
            (block.words[number], block.is_kept[number]) = (word_of(&key.value), key.is_some);
        }
    }

    // SAFETY: passed on from the caller.
    let (picker, rows, block) =
        unsafe { (picker.typed::<R>(), rows.typed::<L>(), &mut *block.cast()) };
    on_level!(level, consecutive::<L: Table, W: Word, K: Reducible, R: Picker<L, K>>(
        picker: &R, rows: &Rows<L>, range: Range<usize>, block: &mut Block<W>
    ));
}

/// # Safety
///
/// The picker is an `R`, the rows are those of `L`, and there is room for a key for each position.
unsafe fn pick<L: Table, K: Reducible, R: Picker<L, K>>(
    picker: HostReducer,
    rows: &RawRows,
    positions: &[usize],
    keys: *mut u8,
) {
    for (number, &position) in positions.iter().enumerate() {
        assert!(position < rows.count());
        // SAFETY: passed on from the caller.
        unsafe {
            keys.cast::<K>()
                .add(number)
                .write(key_at(picker.typed::<R>(), rows.typed::<L>(), position).value)
        };
    }
}
