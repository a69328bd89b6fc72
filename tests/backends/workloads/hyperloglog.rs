//! The number of distinct items, from a HyperLogLog sketch.

use std::cmp::max;

use reducible::prelude::*;

use super::{assert_close, checked, draw};
use crate::harness::agree;
use crate::samples::any;

const BITS: u32 = 12;
const REGISTERS: usize = 1 << BITS;

#[derive(Clone, Copy, Reducible)]
struct Distinct;

#[device]
fn scrambled(id: u64) -> u64 {
    let z = (id ^ (id >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

#[device]
impl Reducer<u64> for Distinct {
    type State = [u8; REGISTERS];
    type Output = f64;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> Self::State {
        [0; REGISTERS]
    }

    fn push(&self, ranks: &mut Self::State, id: u64, _index: usize) {
        let hash = scrambled(id);
        let rank = &mut ranks[(hash >> (u64::BITS - BITS)) as usize];
        *rank = max(*rank, ((hash << BITS) | (1 << (BITS - 1))).leading_zeros() as u8 + 1);
    }

    fn merge(&self, ranks: &mut Self::State, next: &Self::State) {
        for (rank, other) in ranks.iter_mut().zip(next.iter()) {
            *rank = max(*rank, *other);
        }
    }

    fn finish(&self, ranks: Self::State) -> f64 {
        if !ranks.iter().any(|&rank| rank > 0) {
            return 0.0;
        }
        let size = REGISTERS as f64;
        let harmonic: f64 = ranks.iter().map(|&rank| 1.0 / (1_u64 << rank) as f64).sum();
        0.7213 / (1.0 + 1.079 / size) * size * size / harmonic
    }
}

cases! {
    fn distinct_items(target) {
        agree(target, any, Distinct);
        let mut ids = draw(100_000, |rng| rng.u64(..50_000));
        let Some(estimate) = checked(target, over(&ids), Distinct, 0.0) else { return };
        ids.sort_unstable();
        ids.dedup();
        // Three times the standard error, 1.04 / sqrt(4096).
        assert_close(estimate, ids.len() as f64, 0.05);
    }
}
