//! Puts the key of each group beside its result.

use reduce_core::backend::{ItemType, RawArray, Values, copy_each};
use reduce_core::host::{map_tasks, task_len};

use super::driver::is_failure_of_device;
use super::{Goal, Queue, Request, execute};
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
    let Goal::Write { room, queue, .. } = goal else {
        // SAFETY: passed on from the caller.
        return unsafe { execute(request, &mut { goal }) };
    };
    let (item, len) = (request.reducer.host.output_type(), keys.len);
    let fitted = |to: RawArray| {
        (to.len >= len).then_some(()).ok_or(Error::ShortDestination { results: len, len: to.len })
    };
    // SAFETY: passed on from the caller. Each room below is for the request's results, which are written or queued on its stream
    // before they are read.
    unsafe {
        let write = |room: Room, queue: Option<&mut Queue>| {
            execute(request, &mut Goal::Write { room, queue, shape: None })
        };
        let on_host = |to: RawArray, queue: Option<&mut Queue>| {
            let results = fitted(to).and_then(|()| Values::new(item, len))?;
            write(Room::Array(results.array()), queue)
                .and_then(|_| zip([keys, results.array()], to))
        };
        match room {
            Room::Growing(reserve) => {
                on_host(RawArray { address: reserve(len)?, len, item: entry, device: None }, queue)
            }
            Room::Array(to @ RawArray { device: None, .. }) => on_host(to, queue),
            Room::Array(to @ RawArray { device: Some(device), .. }) => {
                let allocation = fitted(to).and_then(|()| device.allocate(item, len))?;
                let results = RawArray { address: allocation.address(), len, item, ..to };
                write(Room::Array(results), queue).and_then(|_| zip([keys, results], to))
            }
            Room::Buffer(buffer) => {
                let may_fall_back = buffer.is_automatic()
                    && !queue.as_ref().is_some_and(|queue| queue.is_bound_to_device());
                let zipped = match fitted(buffer.array()).and_then(|()| buffer.another(item, len)) {
                    Ok(mut results) => {
                        write(Room::Buffer(&mut results), queue)?;
                        buffer.write(false, &mut |to| zip([keys, results.array()], to))
                    }
                    Err(error) => Err(error),
                };
                match zipped {
                    Err(error) if may_fall_back && is_failure_of_device(&error) => {
                        buffer.write(true, &mut |to| on_host(to, None))
                    }
                    zipped => zipped,
                }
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
                    let size = from.item.size();
                    copy_each(from.len, size, |n| {
                        (from.address.add(n * size), first.add(n * to.item.size()))
                    });
                }
            })),
        }
    }
    Ok(to.len)
}
