//! Grouped shards of which one message is changed, under a checksum that fits it.

use std::fmt::Debug;
use std::ops::Range;

use arbitrary::{Result, Unstructured};
use reducible::prelude::*;
use reducible::{Batches, Error, Pipeline, Query, Source};
use xxhash_rust::xxh3::xxh3_64;

use super::ranks::across;

/// Whether the changed message is accepted. It panics if that gives anything but results or an error, or if the
/// unchanged ones give other results than the whole.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let u = &mut Unstructured::new(bytes);
    let (mut ends, count) =
        ([0, u.int_in_range(0..=99)?, u.int_in_range(0..=99)?, 99], u.int_in_range(1..=9_u8)?);
    ends.sort_unstable();
    let keys = Vec::from_iter((0..99).map(|row| (row * row % 251) as u8 % count));
    let (cpu, xs) = (&Engine::cpu(), Vec::from_iter((0..3 * 99).map(|n| (n as f32).sin())));
    let rows = |rows: Range<usize>| over(&xs[rows]).on(cpu);
    // Any value is a state of these reducers.
    match u.int_in_range(0..=3)? {
        0 => changed(u, ends, |own| rows(own.clone()).group_by(&keys[own]), (Sum, Max)),
        1 => changed(u, ends, |own| rows(own.clone()).group_by(&keys[own]), Max),
        2 => changed(u, ends, |own| rows(own.clone()).by_key(&keys[own], count.into()), Sum),
        _ => changed(
            u,
            ends,
            |own| rows(3 * own.start..3 * own.end).shape(&[own.len(), 3]).axes(&[0]),
            Sum,
        ),
    }
}

fn changed<S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>>(
    u: &mut Unstructured,
    ends: [usize; 4],
    query: impl Fn(Range<usize>) -> Query<S, P, G>,
    reducer: R,
) -> Result<bool>
where
    G::Entry<R::Output>: PartialEq + Debug,
{
    let (shards, mut messages) = (|| ends.windows(2).map(|pair| query(pair[0]..pair[1])), 0);
    let whole =
        across(shards(), reducer, &mut |message| messages += usize::from(!message.is_empty()));
    assert_eq!(whole, query(0..ends[3]).reduce(reducer));

    let (mut before, place, word) =
        (u.choose_index(messages)?, u.arbitrary::<usize>()?, u.arbitrary::<u64>()?);
    let new = &word.to_le_bytes()[..u.int_in_range(1..=8)?];
    let outcome = across(shards(), reducer, &mut |message| {
        if let Some((body, checksum)) = message.split_last_chunk_mut() {
            let (start, is_chosen) = (place % body.len(), before == 0);
            body[start..]
                .iter_mut()
                .zip(new)
                .filter(|_| is_chosen)
                .for_each(|(byte, new)| *byte = *new);
            (*checksum, before) = (xxh3_64(body).to_le_bytes(), before.wrapping_sub(1));
        }
    });
    assert!(!matches!(outcome, Err(Error::HostOutOfMemory { .. })));
    Ok(outcome.is_ok())
}
