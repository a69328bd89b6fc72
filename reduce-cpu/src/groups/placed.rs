//! Reads the rows of a mixed view, in which each array has a placement of its own.

use std::ops::Range;

use arrayvec::ArrayVec;
use reduce_core::Error;
use reduce_core::backend::{Groups, HostReducer, Job, RawArray};
use reduce_core::host::reserve;
use reduce_core::shape::table::{MAX_ARRAYS, RawRows};
use reduce_core::shape::{Axes, Dimension};

/// Brings the rows of a group together. An array whose items are consecutive anyway is read in place.
pub struct Gatherer<'a> {
    arrays: &'a [RawArray<'a>],
    axes: &'a Axes,
    rooms: [Room; MAX_ARRAYS],
}

#[derive(Default)]
struct Room {
    /// Only the capacity is used.
    bytes: Vec<u8>,
    /// The position of the item that the room has so many copies of, if it does.
    repeated: Option<(usize, usize)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(arrays: &'a [RawArray<'a>], axes: &'a Axes) -> Self {
        Self { arrays, axes, rooms: Default::default() }
    }

    /// Makes room for so many rows, which may be more than the host has memory for.
    pub fn reserve(&mut self, len: usize) -> Result<(), Error> {
        self.arrays.iter().zip(&mut self.rooms).try_for_each(|(array, room)| {
            reserve(len.saturating_mul(array.item.size()))
                .map(|bytes| *room = Room { bytes, repeated: None })
        })
    }

    /// Whether `reducer` can take the rows with these `indices` together. If it reads their positions, those have to be consecutive.
    pub fn go_together(&self, reducer: HostReducer, indices: &Range<usize>) -> bool {
        let position = |index| self.axes.items().position(index);
        !reducer.holds_position()
            || position(indices.end - 1) - position(indices.start) == indices.len() - 1
    }

    /// Whether the rows with these `indices` need no room.
    pub fn are_in_place(&self, indices: &Range<usize>) -> bool {
        self.axes.placements().iter().all(|own| own.item_step == 1)
            && self.axes.items().is_strip(indices)
    }

    /// The rows with these `indices` of the group that begins at `start`. They have to [go together](Self::go_together).
    ///
    /// # Safety
    ///
    /// The arrays are valid ones on the host, with the placements of the axes. The group has those rows, and at least one.
    pub unsafe fn rows(&mut self, start: usize, indices: Range<usize>) -> RawRows<'_> {
        let (items, len) = (self.axes.items(), indices.len());
        let position = |index| start.wrapping_add(items.position(index));
        let is_strip = items.is_strip(&indices);
        let mut addresses = ArrayVec::<_, MAX_ARRAYS>::new();
        for ((array, own), room) in
            self.arrays.iter().zip(self.axes.placements()).zip(&mut self.rooms)
        {
            let first = own.view.position(position(indices.start));
            if is_strip && (own.item_step == 1 || len == 1) {
                addresses.push(array.part(first..first + len).address.cast_const());
                continue;
            }
            let repeated = (is_strip && own.item_step == 0).then_some((first, len));
            if repeated.is_none() || repeated != room.repeated {
                room.bytes.reserve(len * array.item.size());
                for strip in items.strips(indices.clone()) {
                    let to = room
                        .bytes
                        .as_mut_ptr()
                        .wrapping_add((strip.start - indices.start) * array.item.size());
                    let step = Dimension { len: strip.len(), stride: own.item_step };
                    // SAFETY: passed on from the caller.
                    unsafe {
                        array.gather_strip(own.view.position(position(strip.start)), step, to)
                    };
                }
            }
            room.repeated = repeated;
            addresses.push(room.bytes.as_ptr());
        }
        // SAFETY: each address has so many items, and the rooms stay as they are while the rows are borrowed.
        unsafe { RawRows::new(addresses, len, position(indices.start), indices.start) }
    }
}

/// Calls `work` with the same job, in which each array has its items at their rows' positions. Those that do not are copied.
///
/// # Safety
///
/// The job is a valid one on the host, with these axes and no chains.
pub unsafe fn with_dense<O>(
    job: &Job,
    axes: &Axes,
    work: impl FnOnce(&Job) -> Result<O, Error>,
) -> Result<O, Error> {
    let (mut arrays, mut copies) = (job.arrays.to_vec(), Vec::new());
    for (array, own) in
        arrays.iter_mut().zip(axes.placements()).filter(|(_, own)| !own.view.is_contiguous())
    {
        // SAFETY: passed on from the caller.
        copies.push(unsafe { array.gather(&own.view) }?);
        *array = copies[copies.len() - 1].array();
    }
    work(&Job { arrays: &arrays, groups: Groups::Axes(&axes.without_placements()), ..*job })
}
