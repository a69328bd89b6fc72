//! Windows, a tile of consecutive ones at a time.
//!
//! The leaf at every start is pushed first. A node at every start is then two nodes of half its size, and a
//! window is the nodes that the bits of its width name. So each window takes up to 31 pushes, and two merges
//! for each of those bits. Only nodes that some window has are computed.

use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{RawArray, Values};
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer};

use super::packets::{Grid, Packet, PacketLoops, Pushes, bytes_of};
use super::track::{Sequence, Strip, Track};
use crate::groups::Context;
use crate::simd::batch::LANES;
use crate::tuning::{MAX_WINDOW_TILE_BYTES, TILE_TO_WIDTH, WIDTH_TO_TILE, WINDOW_TILE_BYTES};

/// The loops for windows, of one reducer.
pub struct WindowLoops {
    packets: PacketLoops,
    push_each: unsafe fn(&Context, RawArray, &Starts),
}

/// Leaves that start at consecutive rows.
struct Starts<'a> {
    /// The number of each leaf's first row, which is that of its state too.
    numbers: Range<usize>,
    width: usize,
    positions: Strip<'a>,
    /// The index of the row with the number 0.
    first_index: usize,
}

impl WindowLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        Self { packets: PacketLoops::of::<L, R>(), push_each: push_each::<L, R> }
    }
}

/// Sets the state of each leaf, one at a time.
///
/// # Safety
///
/// The context is that of `L` and `R`. The leaves lie in its rows, and the packets have room for them.
unsafe fn push_each<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    packets: RawArray,
    starts: &Starts,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, rows) = (context.walker.reducer.typed::<R>(), context.rows.typed::<L>());
        for start in starts.numbers.clone() {
            let mut state = reducer.identity();
            for number in start..start + starts.width {
                reducer.push(
                    &mut state,
                    rows.get(starts.positions.at(number)),
                    starts.first_index + number,
                );
            }
            Packet::<L, R>::set(&mut *bytes_of(packets), start / LANES, start % LANES, &state);
        }
    }
}

/// How the windows of a job are found. The loops were made for the context's reducer.
#[derive(Clone, Copy)]
pub struct Slide<'a> {
    pub context: &'a Context<'a>,
    pub loops: &'a WindowLoops,
    pub width: usize,
}

impl Slide<'_> {
    /// The windows of a tile, if each has so many `lanes`.
    pub fn tile_len(&self, lanes: usize) -> usize {
        let bytes = (self.loops.packets.packet.size() * lanes / LANES).max(1);
        let wanted = (TILE_TO_WIDTH * self.width).max(WINDOW_TILE_BYTES / bytes);
        wanted
            .min((MAX_WINDOW_TILE_BYTES / bytes).max(self.width / WIDTH_TO_TILE))
            .max(1)
            .next_multiple_of(LANES)
    }
}

/// Finds the windows of one task.
pub struct Slider<'a> {
    pub slide: Slide<'a>,
    /// Rows of states that are not in use.
    spare: Vec<Values>,
    list: Vec<usize>,
}

/// Consecutive windows of one sequence, or of as many neighbouring columns as there are vector lanes.
#[derive(Clone, Copy)]
struct Tile<'a> {
    sequence: &'a Sequence<'a>,
    /// The lanes of each start: 1, or a whole packet.
    lanes: usize,
    count: usize,
}

impl<'a> Slider<'a> {
    pub fn new(slide: Slide<'a>) -> Self {
        Self { slide, spare: Vec::new(), list: Vec::new() }
    }

    /// Finishes the windows of a sequence with these `numbers`, and those of its neighbours in the other `lanes`.
    ///
    /// # Safety
    ///
    /// The windows lie in the context's rows, and no other thread has the places of their results. With more
    /// than one lane there are `LANES`, whose rows and results lie on lines, each right after the one before.
    pub unsafe fn windows(
        &mut self,
        sequence: &Sequence,
        lanes: usize,
        numbers: Range<usize>,
    ) -> Result<(), Error> {
        let Slide { context, loops: WindowLoops { packets: loops, .. }, width } = self.slide;
        let step = self.slide.tile_len(lanes);
        for first in numbers.clone().step_by(step) {
            let count = step.min(numbers.end - first);
            // SAFETY: passed on from the caller.
            unsafe {
                let states = self.states(Tile { sequence, lanes, count }, first, width)?;
                let places = sequence.results.strip(first..first + count, &mut self.list);
                match lanes {
                    1 => loops.finish_along(context, states.array(), count, &places),
                    _ => {
                        let grid = Grid { first: places.first, packet_step: places.step };
                        (loops.finish)(context, states.array().part(0..count), grid, true);
                    }
                }
                self.spare.push(states);
            }
        }
        Ok(())
    }

    /// The states of `width` rows from each of a tile's starts, of which `first` is the first.
    ///
    /// # Safety
    ///
    /// Those rows lie in the context's, as [`Self::windows`] describes.
    unsafe fn states(&mut self, tile: Tile, first: usize, width: usize) -> Result<Values, Error> {
        // SAFETY: passed on from the caller. Each node lies within one of the windows.
        unsafe {
            if width <= LEAF {
                return self.leaves(tile, first, width);
            }
            // So few windows share none of their largest nodes.
            if width > 2 * tile.count {
                let half = width.next_power_of_two() / 2;
                let (left, right) = (
                    self.states(tile, first, half)?,
                    self.states(tile, first + half, width - half)?,
                );
                let merged = self.merged(tile, (&left, 0), (&right, 0));
                self.spare.extend([left, right]);
                return merged;
            }

            // `later` has the end of each window, which the nodes so far cover.
            let (rest, whole) = (width % LEAF, width / LEAF * LEAF);
            let mut later =
                (rest > 0).then(|| self.leaves(tile, first + whole, rest)).transpose()?;
            let with_nodes =
                |size: usize| Tile { count: tile.count + whole / size * size - size, ..tile };
            let (mut nodes, mut size) = (self.leaves(with_nodes(LEAF), first, LEAF)?, LEAF);
            loop {
                let start = whole / (2 * size) * (2 * size);
                match later.take() {
                    Some(right) if whole & size != 0 => {
                        later = Some(self.merged(tile, (&nodes, start), (&right, 0))?);
                        self.spare.push(right);
                    }
                    None if whole == size => return Ok(nodes),
                    None if whole & size != 0 => later = Some(self.copied(tile, &nodes, start)?),
                    same => later = same,
                }
                if start == 0 {
                    self.spare.push(nodes);
                    return Ok(later.expect("the width has its highest bit"));
                }
                let doubled = self.merged(with_nodes(2 * size), (&nodes, 0), (&nodes, size))?;
                self.spare.push(std::mem::replace(&mut nodes, doubled));
                size *= 2;
            }
        }
    }

    /// Room for the states of a tile.
    fn room(&mut self, tile: Tile) -> Result<Values, Error> {
        let packets = (tile.count * tile.lanes).div_ceil(LANES);
        let fitting =
            std::iter::from_fn(|| self.spare.pop()).find(|room| room.array().len >= packets);
        fitting.map_or_else(|| Values::new(self.slide.loops.packets.packet, packets), Ok)
    }

    /// # Safety
    ///
    /// As for [`Self::states`], with a width of at most a leaf.
    unsafe fn leaves(&mut self, tile: Tile, first: usize, width: usize) -> Result<Values, Error> {
        let (Slide { context, loops, .. }, room) = (self.slide, self.room(tile)?);
        let positions =
            tile.sequence.rows.strip(first..first + tile.count + width - 1, &mut self.list);
        let (packets, packet_step, indices) = match (tile.lanes, tile.sequence.rows) {
            (1, Track::Line { step: 1, .. }) => (tile.count / LANES, LANES, [first, LANES, 1]),
            (1, _) => (0, 0, [0; 3]),
            _ => (tile.count, positions.step, [first, 1, 0]),
        };
        let grid = Grid { first: positions.first, packet_step };
        let rest =
            Starts { numbers: packets * LANES..tile.count, width, positions, first_index: first };
        // SAFETY: passed on from the caller.
        unsafe {
            let pushes = Pushes { grid, count: width, step: positions.step, indices, starts: true };
            (loops.packets.push)(context, room.array().part(0..packets), &pushes);
            (loops.push_each)(context, room.array(), &rest);
        }
        Ok(room)
    }

    /// Merges two rows of states, each from the start with a number on, which is a multiple of a leaf.
    ///
    /// # Safety
    ///
    /// Both are set for as many starts as the tile has.
    unsafe fn merged(
        &mut self,
        tile: Tile,
        left: (&Values, usize),
        right: (&Values, usize),
    ) -> Result<Values, Error> {
        let room = self.room(tile)?;
        let all = [room.array(), tile.from(left.0, left.1), tile.from(right.0, right.1)];
        // SAFETY: passed on from the caller.
        unsafe {
            (self.slide.loops.packets.merge)(self.slide.context, all, tile.count * tile.lanes)
        };
        Ok(room)
    }

    fn copied(&mut self, tile: Tile, states: &Values, start: usize) -> Result<Values, Error> {
        let room = self.room(tile)?;
        let from = tile.from(states, start).part(0..(tile.count * tile.lanes).div_ceil(LANES));
        // SAFETY: the room has as many packets.
        unsafe { room.at(0).copy_from_nonoverlapping(from.address, from.bytes()) };
        Ok(room)
    }
}

impl Tile<'_> {
    /// The packets of `states` from the start with this number on.
    fn from(self, states: &Values, start: usize) -> RawArray<'static> {
        states.array().part(start * self.lanes / LANES..states.array().len)
    }
}
