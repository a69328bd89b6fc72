//! The prefixes of many neighbouring columns, with one in each vector lane.

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Carry, Values};

use super::packets::{Grid, Pushes};
use super::prefixes::Scan;
use super::track::{Sequence, Track};
use crate::simd::batch::LANES;

/// Finishes each prefix of `first` and of its neighbours, which fill so many `packets` together.
///
/// # Safety
///
/// The rows and the results of each column lie on lines, right after those of the column before. The rows lie
/// in the context's, and no other thread has the places of the results.
pub unsafe fn scan(scan: Scan, first: &Sequence, packets: usize) -> Result<(), Error> {
    let Scan { context, loops: super::PrefixLoops { packets: loops, blocks, .. }, is_exclusive } =
        scan;
    let regroups = blocks.is_none();
    // A node lies at its level, as in a `Carry`. No node is so small as to need the first places.
    let (open, spares, held) = (Carry::OPEN, [1, 2], 3);
    let room = Values::new(loops.packet, packets * (first.len.max(LEAF).ilog2() as usize + 1))?;
    let at = |place: usize| room.array().part(place * packets..(place + 1) * packets);
    let grid = |track: Track, number| Grid { first: track.at(number), packet_step: LANES };

    // SAFETY: passed on from the caller. Each place is set before it is read.
    unsafe {
        let copy = |from, to| at(to).address.copy_from(at(from).address, at(to).bytes());
        let push = |place, number, count, starts| {
            let pushes = Pushes {
                grid: grid(first.rows, number),
                count,
                step: 0,
                indices: [number, 0, 0],
                starts,
            };
            (loops.push)(context, at(place), &pushes);
        };
        // Merges the nodes that cover so many rows before the states at a place, and returns where that lies.
        let merge_before = |rows, place| {
            Carry::places(rows).fold(place, |right, level| {
                let to = spares[usize::from(right == spares[0])];
                (loops.merge)(context, [at(to), at(level), at(right)], packets * LANES);
                to
            })
        };
        if is_exclusive {
            push(held, 0, 0, true);
        }
        for number in 0..first.len {
            let is_pushed = !is_exclusive || number + 1 < first.len;
            if is_pushed {
                push(
                    open,
                    number,
                    1,
                    if regroups { number == 0 } else { number.is_multiple_of(LEAF) },
                );
            }
            // An exclusive result may replace its row, so it waits until that has been read.
            if is_exclusive {
                (loops.finish)(context, at(held), grid(first.results, number), number > 0);
            }
            if !is_pushed {
                break;
            }

            // Merge the nodes before the open leaf. If that is whole now, it completes a node on the way.
            let (leaves, end) = (if regroups { 0 } else { number / LEAF * LEAF }, number + 1);
            let state = if !regroups && end.is_multiple_of(LEAF) {
                let level = end.trailing_zeros() as usize;
                copy(merge_before(leaves % (1 << level), open), level);
                merge_before(end - (1 << level), level)
            } else {
                merge_before(leaves, open)
            };
            match is_exclusive {
                true => copy(state, held),
                false => (loops.finish)(context, at(state), grid(first.results, number), true),
            }
        }
    }
    Ok(())
}
