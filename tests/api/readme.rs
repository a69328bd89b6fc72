//! The calls in the README's table of other libraries.

use reducible::prelude::*;
use reducible::{Error, broadcast, chain, pairs};

#[derive(Clone, Copy, Debug, PartialEq, Reducible, Monoid)]
struct Least(#[monoid(min)] f32);

/// Checks each call's result, and gives the calls as text.
macro_rules! calls {
    ($($call:expr => $result:expr,)+) => {
        [$({
            assert_eq!($call?, $result);
            stringify!($call)
        }),+]
    };
}

#[test]
fn the_table_has_these_calls() -> Result<(), Error> {
    let (xs, ys) = ([1.0_f32, 2.0, 3.0, 7.0, 1.0, 4.0], [2.0_f32; 6]);
    let keep = [true, false, false, true, false, false];
    let (offsets, keys, count) = ([0, 2, 6], [1, 1, 0, 0, 0, 1], 2);
    let ids = [900, 900, -5, -5, -5, 900];
    let (w, k, shares) = (4, 2, [0.5, 1.0]);
    let (f, r) = (device_fn!(|x: f32| Least(-x)), Last);
    let (p, range) = (device_fn!(|x: f32| x > 2.0), 0.0..=5.0);
    let (matrix, vector, shape) = (xs, [1.0_f32, 0.0, 1.0], [2, 3]);
    let (a, b, g) = ([1, 2], [3, 4], device_fn!(|(a, b): (i32, i32)| a * b));
    let arrays = [a.to_vec(), b.to_vec()];
    let calls = calls! {
        over(&xs).sum() => 18.0,
        over(&xs).min() => 1.0,
        over(&xs).argmax() => (3, 7.0),
        over(&xs).reduce(Variance::SAMPLE) => 5.2,
        over(&xs).mean() => 3.0,
        over(&xs).product() => 168.0,
        over(&xs).reduce(NormL2) => 80_f32.sqrt(),
        over(&xs).reduce(LogSumExp) => xs.iter().map(|&x| f64::from(x).exp()).sum::<f64>().ln() as f32,
        over(&xs).reduce(ExactSum) => 18.0,
        over(&xs).reduce(Histogram::<2>::new(range)?) => over(&[0, 0, 1, 2, 0, 1]).reduce(BinCount::<2>)?,
        over(&keep).reduce(Any) => true,
        over(&xs).filter(p).reduce(First) => 3.0,
        over(&xs).reduce((Min, Max)) => (1.0, 7.0),
        over((&xs, &ys)).reduce(Dot) => 36.0,
        over(&xs).skip_nan().sum() => 18.0,
        over(&xs).mask(&keep).sum() => 8.0,
        over(&xs).map(f).combine() => Least(-7.0),
        over(&xs).reduce(r) => 4.0,
        over(&xs).shape(&[2, 3]).axes(&[0]).sum() => [8.0, 3.0, 7.0],
        over(&xs).segments(&offsets).sum() => [3.0, 15.0],
        over(&xs).runs(&keys).sum() => [(1, 3.0), (0, 11.0), (1, 4.0)],
        over(&xs).by_key(&keys, count).sum() => [11.0, 7.0],
        over(&xs).group_by(&ids).sum() => [(-5, 11.0), (900, 7.0)],
        over(&xs).prefixes().sum() => [1.0, 3.0, 6.0, 13.0, 14.0, 18.0],
        over(&xs).windows(w).mean() => [3.25, 3.25, 3.75],
        over(&xs).top_k(k) => [(3, 7.0), (5, 4.0)],
        over(&xs).median() => 2.5,
        over((&matrix, broadcast(&vector, &shape, &[1]))).axes(&[1]).reduce(Dot) => [4.0, 11.0],
        over(pairs(&a, &b)).map(g).axes(&[1]).sum() => [7, 14],
        over(chain(&arrays)).sum() => 10,
        over(&xs).quantiles(&shares) => [2.5, 7.0],
    };
    let rows = include_str!("../../README.md").lines().filter(|line| line.starts_with('|'));
    let listed = rows.filter_map(|row| row.split('`').find(|code| code.starts_with("over(")));
    assert_eq!(listed.collect::<Vec<_>>(), calls);
    Ok(())
}
