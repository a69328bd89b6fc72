//! Axes, segments and keys.

pub mod harness;
pub mod layouts;
pub mod strands;
mod tallies;

use std::collections::HashSet;

use fastrand::Rng;
use reduce_core::data::bits;
use reduce_core::reducers::Required;
use reduce_core::shape::Integral;
use reduce_cuda::{GroupLayout, Tuning};
use reducible::__private::fuse;
use reducible::Error;
use reducible::half::f16;
use reducible::prelude::*;

use self::harness::{KEY_TUNINGS, agree_in, failures, failures_in};
use self::layouts::{
    Layout, dense, each_kind, key_spreads, keys, segments, spreads, stretches, strided, transposed,
};
use crate::arrays::Arrays;
use crate::engines::{gpus, reducer_of};
use crate::inputs::{array, of};
use crate::ordered::{Trace, mix};
use crate::suite::{QUICK, Target};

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

/// A field for each way in which atomics merge one.
#[derive(Clone, Copy, Reducible, Monoid)]
struct Tallies {
    #[monoid(sum)]
    narrow: i8,
    #[monoid(min)]
    least: i16,
    #[monoid(sum)]
    wide: i128,
    #[monoid(max)]
    greatest: [f64; 2],
    inner: (Flags, [Flags; 1]),
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Flags {
    #[monoid(and)]
    all: bool,
    #[monoid(or)]
    any: u64,
    #[monoid(xor)]
    parity: u128,
}

/// A user's sum, of which a backend knows only that it takes any order.
#[derive(Clone, Copy, Reducible)]
struct OpaqueSum;

#[device]
impl Reducer<u32> for OpaqueSum {
    type State = u64;
    type Output = u64;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> u64 {
        0
    }

    fn push(&self, state: &mut u64, item: u32, index: usize) {
        self.merge(state, &mix(item.into(), index as u64));
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        *state = state.wrapping_add(*next);
    }

    fn finish(&self, state: u64) -> u64 {
        state
    }
}

/// Floats that often tie, among them both zeros, both infinities and a few NaNs.
fn hard_floats(rng: &mut Rng, len: usize) -> Vec<f32> {
    let common = [f32::NEG_INFINITY, f32::MIN, -1.5, -0.0, 0.0, 1e-45, 2.0, f32::INFINITY];
    let mut draw = || match rng.u32(..3000) {
        0 => f32::NAN,
        1 => -f32::NAN,
        _ => common[rng.usize(..common.len())],
    };
    (0..len).map(|_| draw()).collect()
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
        let layouts = some((0..if target == Target::Cpu { 400 } else { 48 }).map(|_| strided(&mut rng, most())), 5);
        let query = over((of(), 5..9)).map(device_fn!(|(item, place): (u32, u64)| mix(item.into(), place)));
        agree_in(target, &layouts, |rng, len| (array(rng, len), ()), fuse(&query, Trace));
    }

    fn long_stretches(target) {
        let query = over((of(), 5..9)).map(device_fn!(|(item, place): (u32, u64)| mix(item.into(), place)));
        agree_in(target, &stretches(), |rng, len| (array(rng, len), ()), fuse(&query, Trace));
        agree_in(target, &stretches()[1..3], array::<f32>, (Histogram::<9>::new(-3.0..=3.0).unwrap(), Max));
    }

    fn transposed_views(target) {
        agree_in(target, &transposed(), array::<u32>, traced());
        agree_in(target, &transposed()[1..2], array::<f32>, TopK::<3>);
        let query = over((of(), 5..9)).map(device_fn!(|(item, place): ([u16; 3], u64)| item.into_iter().fold(place, |hash, part| mix(hash, part.into()))));
        agree_in(target, &transposed()[5..7], |rng, len| (array(rng, len), ()), fuse(&query, Trace));
    }

    fn segments_of_any_spread(target) {
        let layouts = spreads(&mut Rng::with_seed(2), most());
        agree_in(target, &layouts, array::<u32>, traced());
        agree_in(target, &layouts, |_, _| (), fuse(&over(7..9_u64), Trace));
    }

    /// A GPU can keep tables for these reducers, with atomics for all but the first two.
    /// Keys that repeat make its lanes meet, and items that tie show their order.
    fn few_keys_in_tables(target) {
        let rng = &mut Rng::with_seed(5);
        let sizes = [(most(), 1), (most(), 16), (most(), 17), (0, 3), (most() + 1, 300), (most(), 1024), (33, 2), (most(), 2000)];
        let in_runs = Layout::Keys((0..most()).map(|row| (row / 45 % 200) as _).collect(), 200);
        let layouts = Vec::from_iter(sizes.map(|(len, count)| keys(rng, len, count)).into_iter().chain([in_runs]));
        agree_in(target, &layouts, array::<u32>, OpaqueSum);
        agree_in(target, &layouts, array::<u8>, mapped(device_fn!(|item: u8| u64::from(item)), Optional(ArgMin)));
        agree_in(target, &layouts, array::<i32>, Sum);
        agree_in(target, &layouts, array::<u8>, Optional((ArgMax, Count)));
        let masked = over(of::<i16>()).mask(of::<bool>());
        failures_in(target, &layouts, |rng, len| (array::<i16>(rng, len), array::<bool>(rng, len)), fuse(&masked, Required(MinMax)));
    }

    fn sums_by_any_spread_of_keys(target) {
        let layouts = key_spreads(most());
        agree_in(target, &layouts, array::<i32>, Sum);
        agree_in(target, &layouts, array::<i64>, Sum);
        agree_in(target, &layouts, array::<i16>, Mean);
        agree_in(target, &layouts, array::<u32>, OpaqueSum);
        // Some of these overflow.
        failures_in(target, &layouts, array::<i32>, SumOfSquares);
    }

    fn extremes_by_any_spread_of_keys(target) {
        let layouts = key_spreads(most());
        agree_in(target, &layouts, hard_floats, Optional(ArgMin));
        agree_in(target, &layouts, hard_floats, Optional((MinMax, mapped(device_fn!(|x: f32| f16::from_f32(x)), (Min, ArgMax)))));
        // A key whose only items are the identity has items all the same.
        let lowest = over(of()).map(device_fn!(|item: u32| if item.is_multiple_of(999) { -1 } else { i64::MIN }));
        let full = [keys(&mut Rng::with_seed(9), most(), 700), layouts[2].clone(), layouts[5].clone()];
        assert!(failures_in(target, &full, array, fuse(&lowest, Max)).is_none_or(|count| count > 0 && count < full.len()));
    }

    fn derived_monoids_by_keys(target) {
        let query = over(of()).map(device_fn!(|item: u64| {
            let flags = Flags { all: !item.is_multiple_of(300), any: 1 << (item % 64), parity: u128::from(item) << 40 };
            let greatest = [item as i64 as f64, -(item as f64)];
            Tallies { narrow: item as i8, least: item as i16, wide: i128::from(item as i64) << 50, greatest, inner: (flags, [flags]) }
        }));
        agree_in(target, &some(key_spreads(most()), 2), array, fuse(&query, Combine));
    }

    fn open_leaves_by_any_spread_of_keys(target) {
        let layouts = key_spreads(if *QUICK { most() } else { 4 * most() });
        agree_in(target, &layouts, array::<f32>, Sum);
        agree_in(target, &layouts, array::<u32>, traced());
        let query = over((of(), of())).map(device_fn!(|(a, b): (f64, u8)| [a, a * f64::from(b), f64::from(b)]));
        agree_in(target, &some(layouts, 3), |rng, len| (array(rng, len), array(rng, len)), fuse(&query, (Sum, Count)));
    }

    /// Only the rows that a mask keeps need valid keys, and the first that has none is the error.
    fn masked_and_bad_keys(target) {
        let rng = &mut Rng::with_seed(10);
        let (items, mask) = (array::<u32>(rng, most()), Vec::from_iter((0..most()).map(|row| row % 7 != 3)));
        let layouts = [(16, 0), (1024, 0), (262_144, 0), (1024, 2), (262_144, 2)].map(|(count, bad_rows)| {
            let Layout::Keys(mut all, _) = keys(rng, most(), count) else { unreachable!("these are keys") };
            (3..most()).step_by(7).for_each(|row| all[row] = [all[row], count as u32, u32::MAX][row % 3]);
            [7 * 1999, 7 * 999][..bad_rows].iter().for_each(|&row| all[row] = count as u32);
            Layout::Keys(all, count)
        });
        fn check(target: Target, layouts: &[Layout], (items, mask): (&[u32], &[bool]), reducer: impl Reducer<u32>) {
            let failed = failures(target, layouts, &|engine, _, layout| {
                let Layout::Keys(keys, count) = layout else { unreachable!("these are keys") };
                Ok(bits(&&over(items).on(engine).mask(mask).by_key(keys, *count).reduce(reducer)?[..]))
            });
            assert_eq!(failed.unwrap_or(2), 2);
        }
        check(target, &layouts, (&items, &mask), Sum);
        check(target, &layouts, (&items, &mask), OpaqueSum);
        check(target, &layouts, (&items, &mask), traced());
    }

    fn narrow_and_wide_keys(target) {
        fn check<K: Integral + TryFrom<u32>>(target: Target, count: usize) {
            let rng = &mut Rng::with_seed(11);
            let (items, layouts) = (array::<u32>(rng, most()), [keys(rng, most(), count), keys(rng, most(), count)]);
            let failed = failures(target, &layouts, &|engine, start, layout| {
                let Layout::Keys(keys, count) = layout else { unreachable!("these are keys") };
                let keys = Vec::from_iter(keys.iter().filter_map(|&key| K::try_from(key).ok()));
                // SAFETY: the upload outlives the calls.
                let (keys, _upload) = unsafe { keys.upload(engine, start, most() - start) };
                let query = over(&items[start..]).on(engine).by_key(&keys, *count);
                Ok([bits(&&query.clone().sum()?[..]), bits(&&query.reduce(traced())?[..])].concat())
            });
            assert_eq!(failed.unwrap_or(0), 0);
        }
        check::<u8>(target, 256);
        check::<u16>(target, 65_536);
        check::<i128>(target, 3000);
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
        let query = over((of(), of())).map(device_fn!(|(a, b): (u8, u8)| u64::from(a) << 8 | u64::from(b)));
        agree_in(target, &some(spreads(&mut Rng::with_seed(2), most()), 2)[..], |rng, len| (array(rng, len), array(rng, len)), fuse(&query, Unplaced));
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

#[test]
fn small_matrices_share_a_few_kernels() {
    let (reducer, sides) = (
        reducer_of(&|engine| _ = over(&[0_f32]).on(engine).sum()),
        [1, 2, 3, 7, 16, 33, 100, 257, 1000],
    );
    let shapes = sides
        .into_iter()
        .flat_map(|rows| sides.map(|columns| [rows, columns]))
        .chain([[3, 50_000], [50_000, 3]]);
    let sources =
        shapes.flat_map(|shape| [dense(&shape, &[0]), dense(&shape, &[1])]).flat_map(|layout| {
            reduce_cuda::group_sources(
                reducer,
                GroupLayout::Axes(&layout.axes().unwrap()),
                layout.rows(),
                Tuning::DEFAULT,
            )
            .unwrap()
        });
    let count = HashSet::<String>::from_iter(sources).len();
    assert!(count <= 8, "{count}");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_reports_a_fault_by_any_spread_of_keys() {
    let items = Vec::from_iter((0..most() as u32).map(|row| row.abs_diff(most() as u32 - 1234)));
    for (_, engine) in gpus([Tuning::DEFAULT, KEY_TUNINGS[0]]) {
        for layout in key_spreads(most()) {
            let Layout::Keys(keys, count) = layout else { unreachable!("these are keys") };
            if keys.len() == items.len() {
                let query = over(&items)
                    .on(&engine)
                    .by_key(&keys, count)
                    .map(device_fn!(|item: u32| 1000 / item));
                assert_eq!(query.clone().sum(), Err(Error::BadDivision));
                assert_eq!(query.reduce(traced()), Err(Error::BadDivision));
            }
        }
    }
}
