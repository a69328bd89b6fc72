//! Seeded keys, and a reducer that shows any change of a group's order, for the tests of `group_by` and of batches.

use std::collections::BTreeMap;

use fastrand::Rng;
use reducible::prelude::*;

#[device]
fn mix(a: u64, b: u64) -> u64 {
    let z = (a.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ b).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z ^ (z >> 29)
}

/// A hash of the whole computation, which tells apart any two trees and any two indices.
#[derive(Clone, Copy, Reducible)]
pub struct Trace {
    /// Whether it takes the position beside each item for the index, as a group that is reduced alone has to.
    is_alone: bool,
}

pub const TRACE: Trace = Trace { is_alone: false };

#[device]
impl Reducer<(usize, u32)> for Trace {
    type State = u64;
    type Output = u64;

    fn identity(&self) -> u64 {
        1
    }

    fn push(&self, state: &mut u64, (position, item): (usize, u32), index: usize) {
        let index = if self.is_alone { position } else { index };
        *state = mix(mix(mix(*state, item.into()), position as u64), index as u64);
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        *state = mix(!*state, *next);
    }

    fn finish(&self, state: u64) -> u64 {
        state
    }
}

pub fn items(len: usize) -> Vec<u32> {
    let mut rng = Rng::with_seed(1);
    (0..len).map(|_| rng.u32(..)).collect()
}

/// The trace of each group alone. An item for which `key` gives none is in no group, and one that fails `keep` is skipped.
pub fn traces_alone<K: Ord>(
    xs: &[u32],
    key: impl Fn(usize) -> Option<K>,
    keep: fn((usize, u32)) -> bool,
) -> Vec<(K, u64)> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for (position, &x) in xs.iter().enumerate() {
        key(position)
            .into_iter()
            .for_each(|key| groups.entry(key).or_default().push((position, x)));
    }
    let alone = |group| {
        over(group).on(&Engine::cpu()).filter(keep).reduce(Trace { is_alone: true }).unwrap()
    };
    groups.into_iter().map(|(key, group)| (key, alone(group))).collect()
}

/// The numbers of `len` rows' groups, in each spread: from one group to one for each row, skewed, and sorted.
pub fn spreads(len: usize) -> Vec<Vec<u32>> {
    let (mut rng, most) = (Rng::with_seed(2), len as u32);
    let mut spreads = Vec::from(
        [1, 6, 255, 256, 1000, most / 3].map(|count| (0..len).map(|_| rng.u32(..count)).collect()),
    );
    spreads.push((0..len).map(|_| f64::from(most).powf(rng.f64()) as u32 - 1).collect());
    spreads.extend([(0..most).map(|row| row / 333).collect(), (0..most).rev().collect()]);
    spreads
}

/// An id that says nothing of its group's number. The first group has the id 0.
pub fn sparse(number: &u32) -> i64 {
    i64::from(*number).wrapping_mul(0x5851_f42d_4c95_7f2d)
}
