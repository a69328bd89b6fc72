//! Large states, written as a user would write them.

use reducible::prelude::*;

/// The sum of outer products, from which a covariance matrix follows.
#[derive(Clone, Copy, Reducible, Monoid)]
pub struct Scatter(#[monoid(sum)] [[f32; 16]; 16]);

#[device]
impl Scatter {
    pub fn of(x: [f32; 16]) -> Self {
        let mut products = [[0.0; 16]; 16];
        for i in 0..16 {
            for j in 0..16 {
                products[i][j] = x[i] * x[j];
            }
        }
        Self(products)
    }
}

/// A HyperLogLog sketch with 1024 registers. Its result is the sum of those.
#[derive(Clone, Copy, Reducible)]
pub struct Distinct;

#[device]
impl Reducer<u64> for Distinct {
    type State = [u8; 1024];
    type Output = u32;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> Self::State {
        [0; 1024]
    }

    fn push(&self, ranks: &mut Self::State, id: u64, _index: usize) {
        let hash = (id ^ id >> 31).wrapping_mul(0x94d0_49bb_1331_11eb);
        let rank = &mut ranks[(hash >> 54) as usize];
        *rank = (*rank).max((hash << 10 | 512).leading_zeros() as u8 + 1);
    }

    fn merge(&self, ranks: &mut Self::State, next: &Self::State) {
        for register in 0..1024 {
            ranks[register] = ranks[register].max(next[register]);
        }
    }

    fn finish(&self, ranks: Self::State) -> u32 {
        ranks.iter().map(|&rank| u32::from(rank)).sum()
    }
}
