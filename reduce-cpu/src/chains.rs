//! Reduces a node of arrays that lie in parts. Only the few rows around the end of a part are copied.

use std::ops::Range;

use arrayvec::ArrayVec;
use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{Chain, Job, Values};
use reduce_core::shape::table::{MAX_ARRAYS, RawRows};

use crate::strategy::tree::middle;
use crate::strategy::{Walker, with_state};
use crate::tuning::JOINED_BYTES;

/// Sets `state` to that of some `rows`, which make up one node of the tree and start at `index`.
///
/// # Safety
///
/// The job is a valid one on the host, the walker is that of its reducer, and `state` has room for a state.
pub unsafe fn node(
    walker: Walker,
    job: &Job,
    rows: Range<usize>,
    index: usize,
    state: *mut u8,
) -> Result<(), Error> {
    let in_place = |chain: &Chain| {
        chain
            .pieces(rows.clone())
            .next()
            .filter(|(_, piece)| piece.len == rows.len())
            .map(|(_, piece)| piece.address)
    };
    let is_long = rows.len() > LEAF.max(JOINED_BYTES / walker.reducer.row_bytes());
    // SAFETY: passed on from the caller. Each child sets its state, and each copy has room for the rows.
    unsafe {
        if is_long && job.chains.iter().any(|chain| in_place(chain).is_none()) {
            let middle = middle(&rows);
            node(walker, job, rows.start..middle, index, state)?;
            return with_state(walker.reducer, |right| {
                node(walker, job, middle..rows.end, index + (middle - rows.start), right)
                    .map(|()| walker.reducer.merge(state, right))
            });
        }
        let mut addresses = ArrayVec::<_, MAX_ARRAYS>::from_iter(
            job.arrays.iter().map(|array| array.at(rows.start).cast_const()),
        );
        let mut copies = Vec::new();
        for chain in job.chains {
            addresses[chain.array] = match in_place(chain) {
                Some(address) => address,
                None => {
                    copies.push(Values::new(job.arrays[chain.array].item, rows.len())?);
                    let room = copies[copies.len() - 1].at(0);
                    chain.copy(rows.clone(), room);
                    room
                }
            };
        }
        walker.node(&RawRows::new(addresses, rows.len(), rows.start, index), 0..rows.len(), state);
    }
    Ok(())
}
