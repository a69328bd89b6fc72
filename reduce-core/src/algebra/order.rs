//! The one order of every reduction. It never changes between releases.
//!
//! Any aligned run of a power of two of leaves is a node of the tree. That is all that vector
//! lanes, threads, warps and blocks need in order to split the work.

use std::mem::MaybeUninit;

use crate::shape::table::{Rows, Table};
use crate::shape::{Groups, HostIntegers, check_offsets, for_each_key, is_empty, is_masked};
use crate::{Backend, Error, Reducer, Reducible, output};

/// The number of consecutive items in a leaf.
pub const LEAF: usize = 16;

/// States the order: the state of `items`, each of which comes with its index.
fn root<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    len: usize,
    items: impl Iterator<Item = (usize, T)>,
) -> Result<R::State, Error> {
    let (mut nodes, leaves) = (Vec::new(), len.div_ceil(LEAF).max(1));
    let bytes = leaves.saturating_mul(size_of::<R::State>());
    nodes.try_reserve_exact(leaves).map_err(|_| Error::HostOutOfMemory { bytes })?;
    nodes.resize(leaves, reducer.identity());
    for (place, (index, item)) in items.enumerate() {
        reducer.push(&mut nodes[place / LEAF], item, index);
    }
    while nodes.len() > 1 {
        for [left, right] in nodes.as_chunks_mut().0 {
            reducer.merge(left, right);
        }
        // An odd last node moves up unchanged.
        let mut places = 0_usize..;
        nodes.retain(|_| places.next().is_some_and(|place| place.is_multiple_of(2)));
    }
    Ok(nodes[0])
}

/// The plainest backend. Every other is tested against it by bits.
#[derive(Clone, Copy, Debug)]
pub struct Oracle;

impl Backend for Oracle {
    type Input<'a, L> = Rows<'a, L>;
    type Integers<'a> = &'a dyn HostIntegers;
    type Results<'a, O: 'a> = &'a mut [MaybeUninit<O>];

    fn reduce<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &Rows<L>,
        reducer: &R,
    ) -> Result<R::Output, Error> {
        output(reducer, root(reducer, rows.count(), rows.between(0, rows.count()))?)
    }

    fn reduce_groups<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &Rows<L>,
        groups: Groups<&dyn HostIntegers>,
        reducer: &R,
        results: &mut [MaybeUninit<R::Output>],
    ) -> Result<(), Error> {
        let members = members(groups, rows.count(), &|index| is_masked(reducer, rows, index))?;
        let mut outcome = Ok(());
        assert_eq!(members.len(), results.len());
        for (group, (members, result)) in members.iter().zip(results).enumerate() {
            let items = members.iter().flat_map(|&(index, position)| {
                rows.between(position, position + 1).map(move |(_, row)| (index, row))
            });
            let state = root(reducer, members.len(), items)?;
            if is_empty(reducer, &state, !members.is_empty()) {
                outcome = outcome.and(Err(Error::Empty { group: Some(group) }));
            } else {
                result.write(output(reducer, state)?);
            }
        }
        outcome
    }
}

/// The index and the position of each item of each group, out of `len` rows.
fn members(
    groups: Groups<&dyn HostIntegers>,
    len: usize,
    is_masked: &dyn Fn(usize) -> bool,
) -> Result<Vec<Vec<(usize, usize)>>, Error> {
    let mut members = vec![Vec::new(); groups.count(|integers| integers.count())];
    match groups {
        Groups::Axes(axes) => {
            for group in 0..members.len() {
                let (first, items) = (axes.groups().position(group), axes.items());
                let positions = (0..items.count()).map(|i| first.wrapping_add(items.position(i)));
                members[axes.results().position(group)].extend(positions.enumerate());
            }
        }
        Groups::Segments(offsets) => {
            check_offsets(offsets, 0..offsets.count(), len)?;
            let offset = |number| offsets.value(number) as usize;
            for (group, members) in members.iter_mut().enumerate() {
                members.extend((offset(group)..offset(group + 1)).enumerate());
            }
        }
        Groups::Keys(keys, count) => {
            for_each_key(keys, 0..len, count, is_masked, |index, key| {
                members[key].push((index, index))
            })?;
        }
    }
    Ok(members)
}
