//! Items and a reducer with which any mix-up changes the result.

use reduce_core::backend::Oracle;
use reducible::__private::engine_of;
use reducible::prelude::*;

/// Hashes the items, their indices and the tree that merges them.
#[derive(Clone, Copy, Reducible)]
pub struct TreeHash;

#[device]
impl Reducer<u32> for TreeHash {
    type State = u64;
    type Output = u64;

    fn identity(&self) -> u64 {
        1
    }

    fn push(&self, state: &mut u64, item: u32, index: usize) {
        self.merge(state, &(u64::from(item) << 32 | index as u64));
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        *state = state.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ *next;
    }

    fn finish(&self, state: u64) -> u64 {
        state
    }
}

pub fn items(seed: u64, len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.u32(..)).collect()
}

pub fn expected<R: Reducer<u32>>(items: &[u32], reducer: R) -> R::Output {
    over(items).on(&engine_of(Oracle)).reduce(reducer).unwrap()
}
