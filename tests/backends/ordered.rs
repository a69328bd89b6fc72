//! Operators that show any change of order, on items and states of awkward sizes.

use reduce_core::reducers::ByKey;
use reducible::__private::fuse;
use reducible::Function;
use reducible::prelude::*;

use crate::harness::agree;
use crate::samples::{Sample, any};

#[device]
pub fn mix(a: u64, b: u64) -> u64 {
    let z = (a.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ b).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z ^ (z >> 29)
}

/// A hash of the whole computation. It is not even associative, and its identity is none, so it
/// tells apart any two trees, any two indices, and a tree from one padded with identities.
#[derive(Clone, Copy, Reducible)]
pub struct Trace;

#[device]
impl Reducer<u64> for Trace {
    type State = u64;
    type Output = u64;

    fn identity(&self) -> u64 {
        1
    }

    fn push(&self, state: &mut u64, item: u64, index: usize) {
        *state = mix(mix(*state, item), index as u64);
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        *state = mix(!*state, *next);
    }

    fn finish(&self, state: u64) -> u64 {
        state
    }
}

/// Traces arrays of these types and lengths, every byte of which counts.
macro_rules! traces {
    ($target:ident: $($ty:ty; $len:literal),+) => {$(
        let query = over([[0; $len]; 0]).map(device_fn!(|item: [$ty; $len]| {
            let mut hash = 0_u64;
            for i in 0..$len {
                hash = hash.wrapping_mul(257).wrapping_add(item[i] as u64);
            }
            hash
        }));
        agree($target, any, fuse(&query, Trace));
    )+};
}

#[derive(Clone, Copy, Reducible)]
struct Affine {
    a: f32,
    b: f32,
}

#[device]
impl Monoid for Affine {
    fn identity() -> Self {
        Affine { a: 1.0, b: 0.0 }
    }

    fn combine(self, next: Self) -> Self {
        Affine { a: self.a * next.a, b: self.b * next.a + next.b }
    }
}

/// Padded, with a field named like a C++ keyword.
#[derive(Clone, Copy, Reducible)]
struct Det {
    class: u8,
    corners: [f32; 4],
    id: u64,
    score: f32,
}

#[derive(Clone, Copy, Reducible)]
struct Above {
    limit: f32,
}

#[device]
impl Reducer<f32> for Above {
    type State = u64;
    type Output = u64;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> u64 {
        0
    }

    fn push(&self, state: &mut u64, item: f32, _index: usize) {
        if item > self.limit {
            *state += 1
        }
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        *state += *next
    }

    fn finish(&self, state: u64) -> u64 {
        state
    }
}

/// In any order, each item must still come with its own index.
#[derive(Clone, Copy, Reducible)]
struct Bins<const N: usize>;

#[device]
impl<const N: usize> Reducer<u8> for Bins<N> {
    type State = [u64; N];
    type Output = [u64; N];
    const ANY_ORDER: bool = true;

    fn identity(&self) -> [u64; N] {
        [0; N]
    }

    fn push(&self, state: &mut [u64; N], item: u8, index: usize) {
        state[item as usize % N] ^= mix(index as u64, item as u64);
    }

    fn merge(&self, state: &mut [u64; N], next: &[u64; N]) {
        for bin in 0..N {
            state[bin] ^= next[bin];
        }
    }

    fn finish(&self, state: [u64; N]) -> [u64; N] {
        state
    }
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Wide<const K: usize>(#[monoid(sum)] [f64; K]);

cases! {
    fn trace_of_words(target) {
        agree(target, any, Trace);
        traces!(target: u8; 1, u16; 1, u32; 1);
    }

    fn trace_of_odd_sizes(target) {
        traces!(target: u8; 3, u16; 3, u8; 7, u32; 3, u8; 17);
    }

    fn trace_of_medium_items(target) {
        traces!(target: u64; 3, u32; 10, u64; 8, u128; 2, u32; 25);
    }

    fn trace_of_large_items(target) {
        traces!(target: u8; 65, u64; 64, u32; 2048);
    }

    fn affine(target) {
        agree(target, |rng| Affine { a: f32::factor(rng), b: any(rng) }, Combine);
    }

    fn best_detection(target) {
        let det = |rng: &mut _| Det { class: any(rng), corners: any(rng), id: any(rng), score: f32::rival(rng) };
        let limit = 100;
        let query = over([det(&mut fastrand::Rng::new())]).filter(device_fn!([limit] |d: Det| d.class >= limit));
        let (score, class) = (device_fn!(|d: Det| d.score), device_fn!(|d: Det| d.class));
        agree(target, det, fuse(&query, Optional(ByKey(Max, score.as_field()))));
        agree(target, det, ByKey(Min, class.as_field()));
    }

    fn reducer_with_a_parameter(target) {
        agree(target, any, Above { limit: 0.25 });
    }

    fn indices_in_any_order(target) {
        agree(target, any, Bins::<1>);
        agree(target, any, Bins::<8>);
        agree(target, any, Bins::<256>);
    }

    /// Its `push` is too long to inline, though its state is small.
    fn a_heavy_push(target) {
        let query = over([0; 0]).map(device_fn!(|x: u64| {
            let step = |hash: u64, by: u64| mix(hash, hash % (by | 1));
            (0..3).fold(x, |hash, _| (0..3).fold(hash, |hash, _| (0..3).fold(hash, |hash, n| step(step(hash, x), x >> n))))
        }));
        agree(target, any, fuse(&query, Trace));
    }

    /// Around the largest state that stays in vector lanes, and that stays in registers.
    fn medium_states(target) {
        agree(target, |rng| Wide::<8>(any(rng)), Combine);
        let query = over([0.0; 0]).map(device_fn!(|x: f64| Wide([x; 24])));
        agree(target, any, fuse(&query, Combine));
        agree(target, |rng| Wide::<32>(any(rng)), Combine);
    }

    fn large_states(target) {
        agree(target, |rng| Wide::<200>(any(rng)), Combine);
        agree(target, |rng| Wide::<1024>(any(rng)), Combine);
    }
}
