//! Axes, segments and keys.

pub mod harness;
pub mod layouts;

use fastrand::Rng;
use reduce_core::reducers::Required;
use reducible::__private::fuse;
use reducible::half::f16;
use reducible::prelude::*;

use self::harness::{agree_in, failures_in};
use self::layouts::{Layout, dense, each_kind, keys, segments, spreads, stretches, strided};
use crate::inputs::{array, of};
use crate::ordered::{Trace, mix};
use crate::suite::QUICK;

/// The rows of a layout: enough for threads, unless the suite is to be quick.
pub fn most() -> usize {
    if *QUICK { 20_000 } else { 300_000 }
}

/// Every `step`th, if the suite is to be quick.
pub fn some<T>(all: impl IntoIterator<Item = T>, step: usize) -> Vec<T> {
    all.into_iter().step_by(if *QUICK { step } else { 1 }).collect()
}

pub fn traced() -> impl Reducer<u32, Output = u64> {
    mapped(device_fn!(|item: u32| u64::from(item)), Trace)
}

/// A trace that has no use for the index, so that a GPU's partition moves the items.
#[derive(Clone, Copy, Reducible)]
pub struct Unplaced;

#[device]
impl Reducer<u64> for Unplaced {
    type State = u64;
    type Output = u64;

    fn identity(&self) -> u64 {
        1
    }

    fn push(&self, state: &mut u64, item: u64, _index: usize) {
        Trace.push(state, item, 0);
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        Trace.merge(state, next);
    }

    fn finish(&self, state: u64) -> u64 {
        state
    }
}

/// A trace in each of `N` words.
#[derive(Clone, Copy, Reducible)]
pub struct WideTrace<const N: usize>;

#[device]
impl<const N: usize> Reducer<u8> for WideTrace<N> {
    type State = [u64; N];
    type Output = [u64; N];

    fn identity(&self) -> [u64; N] {
        [1; N]
    }

    fn push(&self, state: &mut [u64; N], item: u8, index: usize) {
        Trace.push(&mut state[usize::from(item) % N], item.into(), index);
    }

    fn merge(&self, state: &mut [u64; N], next: &[u64; N]) {
        for word in 0..N {
            Trace.merge(&mut state[word], &next[word]);
        }
    }

    fn finish(&self, state: [u64; N]) -> [u64; N] {
        state
    }
}

cases! {
    @of_kernels

    fn matrices(target) {
        let sides = [0, 1, 2, 3, 8, 15, 16, 17, 32, 33, 64, 100, 255, 512, 1024, 1025, 2049, 5000, 40_001];
        let shapes = sides.into_iter().flat_map(|side| [[side, most() / side.max(9)], [most() / side.max(9), side]]);
        let layouts = some(shapes.flat_map(|shape| [dense(&shape, &[0]), dense(&shape, &[1])]), 7);
        agree_in(target, &layouts, array::<u32>, traced());
    }

    fn any_strides(target) {
        let mut rng = Rng::with_seed(1);
        let layouts = some((0..if target == crate::suite::Target::Cpu { 400 } else { 48 }).map(|_| strided(&mut rng, most())), 5);
        let query = over((of(), 5..9)).map(device_fn!(|(item, place): (u32, u64)| mix(item.into(), place)));
        agree_in(target, &layouts, |rng, len| (array(rng, len), ()), fuse(&query, Trace));
    }

    fn long_stretches(target) {
        let query = over((of(), 5..9)).map(device_fn!(|(item, place): (u32, u64)| mix(item.into(), place)));
        agree_in(target, &stretches(), |rng, len| (array(rng, len), ()), fuse(&query, Trace));
        agree_in(target, &stretches()[1..3], array::<f32>, (Histogram::<9>::new(-3.0..=3.0).unwrap(), Max));
    }

    fn segments_of_any_spread(target) {
        let layouts = spreads(&mut Rng::with_seed(2), most());
        agree_in(target, &layouts, array::<u32>, traced());
        agree_in(target, &layouts, |_, _| (), fuse(&over(7..9_u64), Trace));
    }

    /// A GPU keeps tables for these reducers. Keys that repeat make its lanes meet, and items that tie show their order.
    fn few_keys_in_tables(target) {
        let rng = &mut Rng::with_seed(5);
        let sizes = [(most(), 1), (most(), 16), (most(), 17), (0, 3), (most() + 1, 300), (most(), 1024), (33, 2), (most(), 2000)];
        let in_runs = Layout::Keys((0..most()).map(|row| (row / 45 % 200) as _).collect(), 200);
        let layouts = Vec::from_iter(sizes.map(|(len, count)| keys(rng, len, count)).into_iter().chain([in_runs]));
        agree_in(target, &layouts, array::<i32>, Sum);
        agree_in(target, &layouts, array::<u8>, Optional((ArgMax, Count)));
        let masked = over(of::<i16>()).mask(of::<bool>());
        failures_in(target, &layouts, |rng, len| (array::<i16>(rng, len), array::<bool>(rng, len)), fuse(&masked, Required(MinMax)));
    }

    fn any_keys(target) {
        let rng = &mut Rng::with_seed(4);
        let sizes = [(most(), 1), (0, 3), (most(), 16), (4097, 256), (most(), 257), (most(), 70_000), (5, 1000)];
        let layouts = sizes.map(|(len, count)| keys(rng, len, count));
        agree_in(target, &layouts, array::<u32>, traced());
        let query = over((of(), (of(), of()))).map(device_fn!(|(a, (b, [c, d, e])): (u64, (u8, [u16; 3]))| {
            [b.into(), c, d, e].into_iter().fold(a, |hash, part| mix(hash, part.into()))
        }));
        let draw = |rng: &mut Rng, len| (array(rng, len), (array(rng, len), array(rng, len)));
        agree_in(target, &layouts, draw, fuse(&query, Unplaced));
        // Beside so few bytes, a GPU's partition has no room for the keys.
        agree_in(target, &layouts, |_, _| (), fuse(&over(7..9_u64), Trace));
    }

    fn narrow_items(target) {
        agree_in(target, &each_kind(4 * most()), array::<u8>, (Sum, ArgMax));
    }

    fn masked_halves(target) {
        let draw = |rng: &mut Rng, len| (array(rng, len), array(rng, len));
        agree_in(target, &each_kind(most()), draw, fuse(&over(of::<f16>()).mask(of()), (Sum, Optional(Max))));
    }

    fn statistics(target) {
        agree_in(target, &each_kind(most()), array::<f64>, (Variance::SAMPLE, Min));
    }

    fn medium_and_large_items(target) {
        let layouts = some(each_kind(most() / 4), 2);
        let query = over(of()).map(device_fn!(|item: [u32; 6]| item.into_iter().fold(0, |hash, part| mix(hash, part.into()))));
        agree_in(target, &layouts, array, fuse(&query, Unplaced));
        let query = over(of()).map(device_fn!(|item: [u64; 9]| item.into_iter().fold(0, mix)));
        agree_in(target, &layouts, array, fuse(&query, Unplaced));
    }

    fn tables(target) {
        let histogram = Histogram::<70>::new(-3.0..=3.0).unwrap();
        agree_in(target, &each_kind(most()), array::<f32>, histogram);
        agree_in(target, &some(each_kind(most()), 2), array::<f32>, (ExactSum, Mean, TopK::<3>));
    }

    fn large_ordered_states(target) {
        agree_in(target, &each_kind(most() / 2), array::<u8>, WideTrace::<40>);
    }

    fn the_first_empty_group_is_the_error(target) {
        let mut layouts = each_kind(most());
        layouts.extend([dense(&[0, 3], &[0]), segments(0, most(), |number| number % 20)]);
        let rare = over(of()).filter(device_fn!(|item: u32| item.is_multiple_of(50)));
        let failures = failures_in(target, &layouts, array, fuse(&rare, Required(Max)));
        assert!(failures.is_none_or(|count| (4..layouts.len()).contains(&count)));
        assert_eq!(failures_in(target, &layouts[7..], array::<u32>, Max).unwrap_or(2), 2);
    }

    fn millions_of_results(target) {
        let count = if *QUICK { 50_000 } else { 2_100_000 };
        let rng = &mut Rng::with_seed(6);
        let layouts = [dense(&[count, 3], &[1]), dense(&[2, count], &[0]), segments(0, 3 * count, |n| n % 4), keys(rng, 2 * count, count)];
        agree_in(target, &layouts, array::<u32>, traced());
    }
}
