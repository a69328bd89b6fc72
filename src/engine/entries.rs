//! Puts the key of each group beside its result.

use reduce_core::backend::{ItemType, RawArray, Values};
use reduce_core::host::{map_tasks, task_len};

use super::{Goal, Request, execute};
use crate::Error;
use crate::source::Room;

/// Reaches the goal as [`execute`] does, but writes a pair of the type `entry` for each of the `keys`.
///
/// # Safety
///
/// The request is as its type describes, and gives a result for each key. The goal's room is for entries, which are pairs
/// of a key and a result.
pub(crate) unsafe fn execute_beside(
    keys: RawArray,
    entry: &'static ItemType,
    request: &Request,
    goal: Goal,
) -> Result<usize, Error> {
    let Goal::Write { mut room, queue, .. } = goal else {
        // SAFETY: passed on from the caller.
        return unsafe { execute(request, &mut { goal }) };
    };
    let (item, len) = (request.reducer.host.output_type(), keys.len);
    // SAFETY: passed on from the caller. Each room below is for the request's results.
    let write =
        |room: Room| unsafe { execute(request, &mut Goal::Write { room, queue, shape: None }) };
    let fitted = |to: RawArray<'_>| {
        (to.len >= len).then_some(()).ok_or(Error::ShortDestination { results: len, len: to.len })
    };
    // SAFETY: passed on from the caller. The results have been written, or queued on the stream of their room.
    unsafe {
        match &mut room {
            Room::Buffer(buffer) => {
                fitted(buffer.array())?;
                let mut results = buffer.another(item, len)?;
                write(Room::Buffer(&mut results))?;
                buffer.write(false, &mut |to| zip([keys, results.array()], to))
            }
            &mut Room::Array(to @ RawArray { device: Some(device), .. }) => {
                fitted(to)?;
                let allocation = device.allocate(item, len)?;
                let results = RawArray { address: allocation.address(), len, item, ..to };
                write(Room::Array(results)).and_then(|_| zip([keys, results], to))
            }
            room => {
                let to = match room {
                    Room::Growing(reserve) => {
                        RawArray { address: reserve(len)?, len, item: entry, device: None }
                    }
                    Room::Array(to) => fitted(*to).map(|()| *to)?,
                    Room::Buffer(_) => unreachable!("a buffer has an arm above"),
                };
                let results = Values::new(item, len)?;
                write(Room::Array(results.array())).and_then(|_| zip([keys, results.array()], to))
            }
        }
    }
}

/// Sets the first pairs of `to`, and returns their number.
///
/// # Safety
///
/// Both arrays are valid and equally long, and `to` has room for their pairs. The results lie where it does.
unsafe fn zip([keys, results]: [RawArray; 2], to: RawArray) -> Result<usize, Error> {
    let to = to.part(0..keys.len);
    // SAFETY: passed on from the caller. No two tasks have the same pair.
    unsafe {
        match (to.device, keys.device) {
            (Some(device), _) => device.zip([keys, results], to)?,
            (None, Some(device)) => {
                let copy = Values::new(keys.item, keys.len)?;
                device.copy(keys, copy.array())?;
                zip([copy.array(), results], to)?;
            }
            (None, None) => drop(map_tasks(to.len, task_len(to.len, to.item.size()), &|pairs| {
                for (from, offset) in [keys, results].into_iter().zip(to.item.pair_offsets()) {
                    let (from, first) = (from.part(pairs.clone()), to.at(pairs.start).add(offset));
                    let copy = |size: usize| {
                        (0..from.len).for_each(|n| {
                            first
                                .add(n * to.item.size())
                                .copy_from_nonoverlapping(from.address.add(n * size), size)
                        });
                    };
                    // With a constant size, a copy is one instruction.
                    match from.item.size() {
                        4 => copy(4),
                        8 => copy(8),
                        size => copy(size),
                    }
                }
            })),
        }
    }
    Ok(to.len)
}
