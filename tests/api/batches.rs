//! Groups in batches and across ranks, against the whole.

use std::fmt::Debug;
use std::ops::Range;

use fastrand::Rng;
use ndarray::{Array3, Axis, Slice};
use reducible::Error;
use reducible::prelude::*;

use crate::keyed::{TRACE, items, sparse, spreads, traces_alone};
use crate::ranks::across;

/// Cuts `len` places into so many ranges of any lengths, of which one is empty.
fn cuts(rng: &mut Rng, len: usize, count: usize) -> Vec<Range<usize>> {
    let mut ends = Vec::from_iter((2..count).map(|_| rng.usize(..=len)).chain([0, len]));
    ends.extend(ends.first().copied().filter(|_| count > 1));
    ends.sort_unstable();
    ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

#[track_caller]
fn agree<O: PartialEq + Debug>(
    found: &Result<Vec<O>, Error>,
    expected: &Result<Vec<O>, Error>,
    cuts: &[Range<usize>],
) {
    assert_eq!(found.as_ref().map(Vec::len), expected.as_ref().map(Vec::len), "{cuts:?}");
    found
        .iter()
        .flatten()
        .zip(expected.iter().flatten())
        .for_each(|(found, expected)| assert_eq!(found, expected, "{cuts:?}"));
}

/// Checks the query of each `$range` of the `$cuts`, in batches, in parts of batches and across ranks.
macro_rules! check {
    ($cuts:expr, |$range:ident| $query:expr, $reducer:expr, $expected:expr) => {{
        let (expected, queries) = ($expected, || $cuts.iter().cloned().map(|$range| $query));
        for mut running in
            [RunningGroups::new($reducer), RunningGroups::new($reducer).__with_batch_bytes(50_000)]
        {
            queries().try_for_each(|batch| running.push(batch))?;
            agree(&running.finish(), &expected, &$cuts);
        }
        agree(&across(queries(), $reducer, &mut |_| {}), &expected, &$cuts);
    }};
}

/// A trace in each of many words, which is too large a state to keep for every leaf.
#[derive(Clone, Copy, Reducible)]
struct WideTrace;

#[device]
impl Reducer<(usize, u32)> for WideTrace {
    type State = [u64; 40];
    type Output = [u64; 40];

    fn identity(&self) -> [u64; 40] {
        [1; 40]
    }

    fn push(&self, state: &mut [u64; 40], item: (usize, u32), index: usize) {
        TRACE.push(&mut state[item.1 as usize % 40], item, index);
    }

    fn merge(&self, state: &mut [u64; 40], next: &[u64; 40]) {
        for word in 0..40 {
            TRACE.merge(&mut state[word], &next[word]);
        }
    }

    fn finish(&self, state: [u64; 40]) -> [u64; 40] {
        state
    }
}

/// A sum that panics if it falls below 0.
#[derive(Clone, Copy, Reducible)]
struct Stock;

#[device]
impl Reducer<i32> for Stock {
    type State = i32;
    type Output = i32;

    fn identity(&self) -> i32 {
        0
    }

    fn push(&self, state: &mut i32, item: i32, _index: usize) {
        self.merge(state, &item);
    }

    fn merge(&self, state: &mut i32, next: &i32) {
        *state += *next;
        assert!(*state >= 0);
    }

    fn finish(&self, state: i32) -> i32 {
        state
    }
}

on_each_engine! {
    fn sparse_keys_in_any_batches(engine) {
        const LEN: usize = 20_011;
        let (xs, rng) = (items(LEN), &mut Rng::with_seed(4));
        for (numbers, count) in spreads(LEN).iter().zip([1, 2, 3, 5, 9].into_iter().cycle()) {
            let (ids, cuts) = (Vec::from_iter(numbers.iter().map(sparse)), cuts(rng, LEN, count));
            let expected = traces_alone(&xs, |row| (xs[row] % 9 > 0).then_some(ids[row]), |(_, x)| x % 5 > 0);
            check!(cuts, |rows| {
                let kept = over((rows.clone(), &xs[rows.clone()])).on(engine).filter(device_fn!(|(_, x): (usize, u32)| x % 9 > 0));
                kept.group_by(&ids[rows]).filter(device_fn!(|(_, x): (usize, u32)| x % 5 > 0))
            }, TRACE, Ok(expected));
        }
    }

    fn dense_keys_in_any_batches(engine) {
        const LEN: usize = 150_001;
        let (xs, rng, cpu) = (items(LEN), &mut Rng::with_seed(5), &Engine::cpu());
        let mask = Vec::from_iter(xs.iter().map(|x| x % 7 > 0));
        for (count, batches) in [(3, 3), (700, 2)] {
            // A masked row with a bad key is in no group.
            let keys = Vec::from_iter(xs.iter().map(|&x| if x % 14 == 0 { -1 } else { (x / 14 % count as u32) as i16 }));
            let query = |rows: Range<usize>| over((rows.clone(), &xs[rows.clone()])).mask(&mask[rows.clone()]).by_key(&keys[rows], count);
            let (cuts, item) = (cuts(rng, LEN, batches + 1), device_fn!(|(_, x): (usize, u32)| x >> 22));
            check!(cuts, |rows| query(rows).on(engine), (TRACE, Last), query(0..LEN).on(cpu).reduce((TRACE, Last)));
            check!(cuts, |rows| query(rows).on(engine).map(item), (Sum, ArgMax), query(0..LEN).on(cpu).map(item).reduce((Sum, ArgMax)));
            let cuts = self::cuts(rng, 5000, 4);
            check!(cuts, |rows| query(rows).on(engine), WideTrace, query(0..5000).on(cpu).reduce(WideTrace));
        }
    }

    fn large_states_that_regroup(engine) {
        let (xs, cuts) = (Vec::from_iter(items(3000).iter().map(|&x| (x >> 20) as f32)), [0..1000, 1000..1001, 1001..3000]);
        let query = |rows: Range<usize>| over(&xs[rows]).group_by(device_fn!(|x: f32| x as u32 % 5));
        let reducer = (TopK::<64>, Histogram::<100>::new(0.0..=4096.0)?, ExactSum);
        check!(cuts, |rows| query(rows).on(engine), reducer, query(0..3000).on(&Engine::cpu()).reduce(reducer));
    }

    fn axes_in_any_batches(engine) {
        let (rng, cpu) = (&mut Rng::with_seed(6), &Engine::cpu());
        let layouts: [(&[usize], &[usize]); 8] = [
            (&[5, 1000], &[0]),
            (&[1000, 37], &[0]),
            (&[90, 3, 49], &[2, 0]),
            (&[9, 2, 9000], &[0, 2]),
            (&[70, 5, 7], &[0, 1]),
            (&[3000], &[0]),
            (&[4, 0, 3], &[0, 1]),
            (&[4, 0], &[0]),
        ];
        for ((shape, axes), count) in layouts.into_iter().zip([5, 4, 3, 6].into_iter().cycle()) {
            let (each, cuts) = (shape[1..].iter().product::<usize>(), cuts(rng, shape[0], count));
            let xs = items(shape[0] * each);
            let query = |places: Range<usize>| {
                let rows = places.start * each..places.end * each;
                over((rows.clone(), &xs[rows])).shape(&[&[places.len()], &shape[1..]].concat()).axes(axes)
            };
            let some = device_fn!(|(_, x): (usize, u32)| x % 5 > 0);
            check!(cuts, |places| query(places).on(engine).filter(some), TRACE, query(0..shape[0]).on(cpu).filter(some).reduce(TRACE));
            let item = device_fn!(|(_, x): (usize, u32)| x >> 25);
            check!(cuts, |places| query(places).on(engine).map(item), ArgMin, query(0..shape[0]).on(cpu).map(item).argmin());
        }
    }

    fn views_with_gaps_and_resident_batches(engine) {
        let cube = Array3::from_shape_vec([50, 6, 21], items(50 * 6 * 21).iter().map(|&x| x as f32).collect()).unwrap();
        let view = cube.slice_each_axis(|axis| Slice::new(axis.axis.0 as isize / 2, None, [-1, 2, 1][axis.axis.0]));
        let (slab, cuts) = (|places: Range<usize>| view.slice_axis(Axis(0), places.into()), [0..3, 3..40, 40..50]);
        let expected = over(view).on(&Engine::cpu()).axes(&[0, 2]).sum();
        check!(cuts, |places| over(slab(places)).on(engine).axes(&[0, 2]), Sum, expected.clone());
        let flat = cube.as_slice().unwrap();
        let columns = |places: Range<usize>| over(flat).strided(places.start, &[places.len(), 6], &[1, 1050]).axes(&[0]);
        check!([0..7, 7..1050], |places| columns(places).on(engine), Sum, columns(0..1050).on(&Engine::cpu()).sum());
        let resident = |places| engine.upload(&Vec::from_iter(slab(places).iter().copied())).unwrap();
        check!(cuts, |places| over(resident(places.clone())).shape(&[places.len(), 3, 20]).axes(&[0, 2]), Sum, expected);
    }

    fn errors_are_those_of_the_whole(engine) {
        let (xs, cuts) = ([1, -2, 3, -4, 5, u128::MAX as i128 >> 1, i128::MAX, i128::MAX], [0..2, 2..2, 2..8]);
        let positive = device_fn!(|x: i128| x > 0);
        check!(cuts, |rows| over(&xs[rows.clone()]).on(engine).group_by(&[1, 7, 3, 9, 1, 1, 8, 8][rows]).filter(positive), Max, Err(Error::Empty { group: Some(2) }));
        let halves = [[u32::MAX; 2]; 3];
        let sums = (mapped(device_fn!(|x: u32| (u64::from(x), u64::MAX)), Dot), filtered(device_fn!(|x: u32| x == 0), Max));
        check!([0..1, 1..3], |rows| over(halves[rows.clone()].as_flattened()).on(engine).shape(&[rows.len(), 2]).axes(&[0]), sums,
            over(halves.as_flattened()).shape(&[3, 2]).axes(&[0]).reduce(sums));
    }

    /// The second batch alone would take more than there is.
    fn a_head_is_pushed_only_after_the_items_before_it(engine) {
        let mut running = RunningGroups::new(Stock);
        running.push(over(&[9]).on(engine).group_by(&[1]))?;
        running.push(over(&[-4, -3]).on(engine).group_by(&[1, 1]))?;
        assert_eq!(running.finish()?, [(1, 2)]);
    }

    fn a_batch_that_fails_changes_nothing(engine) {
        let mut running = RunningGroups::new(Sum).__with_batch_bytes(16);
        assert_eq!(running.finish()?, []);
        running.push(over(&[1.0_f32, 2.0]).on(engine).by_key(&[1, 0], 2))?;
        let bad = over(&[1.0_f32; 5]).on(engine).by_key(&[0, 0, 0, 0, 2], 2);
        assert_eq!(running.push(bad), Err(Error::BadKey { index: 4, key: 2, count: 2 }));
        assert_eq!(running.push(over(&[1.0_f32]).by_key(&[0, 0], 2)), Err(Error::UnequalLengths { first: 1, other: 2 }));
        assert!(matches!(running.push(over(&[1.0_f32; 2]).shape(&[1, 2]).axes(&[0])), Err(Error::BadShape(_))));
        running.push(over(&[4.0_f32]).on(engine).by_key(&[2], 4))?;
        assert_eq!(running.finish()?, [2.0, 1.0, 4.0, 0.0]);

        let (mut columns, matrix) = (RunningGroups::new(Count), || over(&[0; 6]).on(engine));
        assert!(matches!(columns.push(matrix().shape(&[2, 3]).axes(&[1])), Err(Error::BadShape(_))));
        columns.push(matrix().shape(&[2, 3]).axes(&[0]))?;
        assert!(matches!(columns.push(matrix().shape(&[3, 2]).axes(&[0])), Err(Error::BadShape(_))));
        assert_eq!(columns.finish()?, [2; 3]);
    }
}
