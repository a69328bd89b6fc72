//! The plainest ways to find groups and to cover them.

use std::collections::BTreeMap;

use super::{for_each_group, push};
use crate::Error;
use crate::algebra::order::LEAF;
use crate::backend::{
    Carry, Continued, Covered, Found, Grouped, HostReducer, ItemType, Job, RawArray, Values,
};
use crate::data::{Shape, Type};
use crate::host::reserve;

/// Writes the output of `reducer` for the row at `position` alone.
///
/// # Safety
///
/// The job is valid on the host, and the reducer takes its rows. Each pointer has room for its type.
unsafe fn pick(
    job: &Job,
    reducer: HostReducer,
    position: usize,
    [state, output]: [*mut u8; 2],
) -> Result<(), Error> {
    // SAFETY: passed on from the caller.
    unsafe {
        reducer.identity(state);
        reducer.push(state, &job.host_rows(position..position + 1, position), 0..1);
        reducer.finish(state, true, output).check(None)
    }
}

/// Lists the integers of a key, each with whether it is not negative, so that the lists compare as the keys do.
///
/// # Safety
///
/// A value of the type lies at the address.
unsafe fn integers_of(ty: Type, address: *const u8, list: &mut Vec<(bool, u128)>) -> usize {
    // SAFETY: passed on from the caller. Each part lies within the value.
    unsafe {
        match *ty.shape {
            Shape::Scalar(kind) => {
                let word = match kind.size() {
                    1 => address.read().into(),
                    2 => address.cast::<u16>().read().into(),
                    4 => address.cast::<u32>().read().into(),
                    8 => address.cast::<u64>().read().into(),
                    _ => address.cast::<u128>().read(),
                };
                list.push((kind.signed(word).is_none_or(|value| value >= 0), word));
                kind.size()
            }
            Shape::Array(element, len) => {
                (0..len).fold(0, |at, _| at + integers_of(element, address.add(at), list))
            }
            Shape::Struct { fields, size, .. } => {
                fields
                    .iter()
                    .for_each(|field| _ = integers_of(field.ty, address.add(field.offset), list));
                size
            }
            _ => unreachable!("a key is made of integers"),
        }
    }
}

/// # Safety
///
/// As for `Backend::find`, and the arrays lie on the host.
pub(in crate::backend) unsafe fn find(job: &Job, grouped: Grouped) -> Result<Found, Error> {
    let picker = job.reducer.host;
    let rooms = [Values::new(picker.state_type(), 1)?, Values::new(picker.output_type(), 1)?];
    let [state, flagged] = rooms.each_ref().map(|room| room.at(0));
    // SAFETY: passed on from the caller. A `Flagged` has its value first, and then its flag.
    unsafe {
        let key_of = |position| {
            let mut key = Vec::new();
            pick(job, picker, position, [state, flagged])?;
            integers_of(grouped.key.ty, flagged, &mut key);
            Ok(flagged.add(grouped.key.size()).cast::<bool>().read().then_some(key))
        };
        let rows = (0..job.len).map(key_of).collect::<Result<Vec<_>, Error>>()?;
        let (firsts, integers): (Vec<_>, Vec<_>) = if grouped.in_runs {
            let starts = (0..job.len).filter(|&row| row == 0 || rows[row - 1] != rows[row]);
            (starts.clone().collect(), starts.chain([job.len]).collect())
        } else {
            let kept = rows.iter().enumerate().filter_map(|(row, key)| Some((key.as_ref()?, row)));
            let (keys, firsts): (Vec<_>, _) = BTreeMap::from_iter(kept).into_iter().unzip();
            let label =
                |key: &Option<_>| key.as_ref().and_then(|key| keys.binary_search(&key).ok());
            (firsts, rows.iter().map(|key| label(key).unwrap_or(keys.len())).collect())
        };
        let (keys, copy) = (
            Values::new(grouped.key, firsts.len())?,
            Values::new(ItemType::of::<usize>(), integers.len())?,
        );
        for (group, &position) in firsts.iter().enumerate() {
            pick(job, picker, position, [state, flagged])?;
            keys.at(group).copy_from(flagged, grouped.key.size());
        }
        copy.at(0)
            .copy_from(RawArray::on_host(&raw const integers[..]).address, copy.array().bytes());
        Ok(Found { integers: Box::new(copy), keys: Box::new(keys) })
    }
}

/// # Safety
///
/// As for `Backend::cover`, and the arrays lie on the host.
pub(in crate::backend) unsafe fn cover(job: &Job, continued: Continued) -> Result<Covered, Error> {
    let (reducer, items) = (job.reducer.host, continued.items.host);
    let (leaf, item) = (Values::new(reducer.state_type(), 1)?, Values::new(items.state_type(), 1)?);
    let (mut lens, mut carry) = (reserve(continued.before.len())?, Carry::new(reducer)?);
    let (mut heads, mut nodes) = (0, 0);
    // SAFETY: passed on from the caller. The room was made for each head and node of these groups.
    unsafe {
        for_each_group(job, &mut |group| {
            lens.push(group.len);
            Ok(())
        })?;
        let covered = continued.reserve(job, lens)?;
        let mut covers = continued.covers(&covered.lens);
        for_each_group(job, &mut |group| {
            let cover = covers.next().expect("each key has a cover");
            for number in 0..cover.head.len() {
                pick(job, items, (group.position)(number), [item.at(0), covered.heads.at(heads)])?;
                heads += 1;
            }
            cover.nodes().try_for_each(|node| {
                carry.clear();
                for first in node.clone().step_by(LEAF) {
                    let places = first..node.end.min(first + LEAF);
                    reducer.identity(leaf.at(0));
                    places.clone().for_each(|place| {
                        push(job, group, place - cover.head.start, 0, leaf.at(0))
                    });
                    carry.push(places.len(), leaf.at(0));
                }
                carry.root(leaf.at(0));
                nodes += 1;
                reducer.finish(leaf.at(0), true, covered.nodes.at(nodes - 1)).check(None)
            })
        })?;
        drop(covers);
        Ok(covered)
    }
}
