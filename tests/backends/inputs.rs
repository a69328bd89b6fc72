//! Ranges, tuples of arrays, masks and captured slices.

use fastrand::Rng;
use reducible::__private::fuse;
use reducible::prelude::*;

use crate::harness::{agree, agree_over};
use crate::ordered::{Trace, mix};
use crate::samples::{Sample, any};

pub fn array<T: Sample>(rng: &mut Rng, len: usize) -> Vec<T> {
    (0..len).map(|_| any(rng)).collect()
}

/// The members of a query that only lends its adaptors.
pub fn of<T>() -> Vec<T> {
    Vec::new()
}

cases! {
    fn ranges(target) {
        agree_over(target, |_, _| (), fuse(&over(u64::MAX / 3..u64::MAX), Trace));
        agree_over(target, |_, _| (), fuse(&over(-70_000..=0), (Sum, Min, Max)));
    }

    fn dot_product(target) {
        let query = over((of(), of())).map(device_fn!(|(a, b): (f32, f32)| a * b));
        agree_over(target, |rng, len| (array(rng, len), array(rng, len)), fuse(&query, Sum));
    }

    fn arrays_of_unlike_sizes(target) {
        let query = over(((of(), 5..9), (of(), of())))
            .map(device_fn!(|((a, n), (b, c)): ((u8, u64), ([u16; 3], u64))| {
                b.into_iter().fold(mix(mix(a.into(), n), c), |hash, part| mix(hash, part.into()))
            }));
        let draw = |rng: &mut Rng, len| ((array(rng, len), ()), (array(rng, len), array(rng, len)));
        agree_over(target, draw, fuse(&query, Trace));
    }

    /// Together they are too large for shared memory.
    fn a_large_array_and_a_small_one(target) {
        let query = over((of(), of())).map(device_fn!(|(a, b): ([u64; 9], u8)| a.into_iter().fold(b.into(), mix)));
        agree_over(target, |rng, len| (array(rng, len), array(rng, len)), fuse(&query, Trace));
    }

    fn masks(target) {
        let rare = |rng: &mut Rng, len| (0..len).map(|_| rng.u32(..40) == 0).collect::<Vec<_>>();
        agree_over(target, |rng, len| (array(rng, len), rare(rng, len)), fuse(&over(of::<u64>()).mask(of()), Trace));
        agree_over(target, |rng, len| (array(rng, len), array(rng, len)), fuse(&over(of::<f32>()).mask(of()), Sum));
        let extremes = (Optional(Min), Sum, Count);
        agree_over(target, |rng, len| (array(rng, len), rare(rng, len)), fuse(&over(of::<i16>()).mask(of()), extremes));
    }

    fn enumerate_and_skip_nan(target) {
        let sample = |rng: &mut Rng| (any(rng), [0; 2].map(|_| if rng.u32(..5) == 0 { f32::NAN } else { any(rng) }));
        let query = over(of()).skip_nan().enumerate().map(device_fn!(|(at, (n, [a, b])): (usize, (u8, [f32; 2]))| {
            mix(at as u64 + u64::from(n), (a + b).to_bits().into())
        }));
        agree(target, sample, fuse(&query, Trace));
    }

    fn captured_slices(target) {
        let (words, pairs) = (array::<u64>(&mut Rng::with_seed(1), 5000), &[(1_u8, 2_u32), (3, 4)][..]);
        let query = over(of()).map(device_fn!([words, pairs] |at: u16| {
            let (a, b) = pairs[usize::from(at % 2)];
            mix(words[usize::from(at) % words.len()], u64::from(a) + u64::from(b))
        }));
        agree(target, any, fuse(&query, Trace));
    }
}
