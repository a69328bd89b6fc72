//! An array that lies in several parts.

use std::ops::Range;

use super::{RawArray, Values};
use crate::Error;
use crate::host::{map_tasks, task_len};

/// The parts of one of a job's arrays. They have one type and lie in one memory, and none is empty.
#[derive(Clone)]
pub struct Chain<'a> {
    /// The number of the array.
    pub array: usize,
    parts: Vec<RawArray<'a>>,
    /// The position after each part.
    ends: Vec<usize>,
}

impl<'a> Chain<'a> {
    /// The chain of those `parts` that have items.
    pub fn new(array: usize, mut parts: Vec<RawArray<'a>>) -> Self {
        parts.retain(|part| part.len > 0);
        let mut end = 0;
        let ends = parts.iter().map(|part| {
            end += part.len;
            end
        });
        Self { array, ends: ends.collect(), parts }
    }

    /// The parts, in their order.
    pub fn parts(&self) -> &[RawArray<'a>] {
        &self.parts
    }

    /// The position after each part.
    pub fn ends(&self) -> &[usize] {
        &self.ends
    }

    /// What stands for the chain among a job's arrays. It has no address. There has to be a part.
    pub fn whole(&self) -> RawArray<'a> {
        RawArray {
            address: std::ptr::null_mut(),
            len: self.ends[self.ends.len() - 1],
            ..self.parts[0]
        }
    }

    /// The items in `range`, part by part, each with its position.
    pub fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (usize, RawArray<'a>)> {
        let first = self.ends.partition_point(|&end| end <= range.start);
        self.parts[first..].iter().zip(&self.ends[first..]).map_while(move |(part, &end)| {
            let start = end - part.len;
            let own = range.start.max(start)..range.end.min(end);
            (!own.is_empty()).then(|| (own.start, part.part(own.start - start..own.end - start)))
        })
    }

    /// Copies the items in `range`.
    ///
    /// # Safety
    ///
    /// The parts lie on the host and are valid. `to` has room for those items.
    pub unsafe fn copy(&self, range: Range<usize>, to: *mut u8) {
        for (position, piece) in self.pieces(range.clone()) {
            // SAFETY: passed on from the caller.
            unsafe {
                to.add((position - range.start) * piece.item.size())
                    .copy_from_nonoverlapping(piece.address, piece.bytes())
            };
        }
    }

    /// A copy of all items in one array.
    ///
    /// # Safety
    ///
    /// The parts lie on the host and are valid.
    pub unsafe fn joined(&self) -> Result<Values, Error> {
        let RawArray { len, item, .. } = self.whole();
        let copy = Values::new(item, len)?;
        // SAFETY: passed on from the caller. Each task has its own part of the copy.
        map_tasks(len, task_len(len, item.size()), &|range| unsafe {
            self.copy(range.clone(), copy.at(range.start))
        });
        Ok(copy)
    }
}
