//! Means, products and statistics of floats, within the bounds of docs/reducers.md at every scale.

use fastrand::Rng;
use half::{bf16, f16};
use num_complex::Complex64;
use num_traits::Float;
use reducible::prelude::*;

use crate::exact::Exact;

/// `x * 2^power`, with one rounding.
fn scaled(x: f64, power: i32) -> f64 {
    x * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2)
}

/// The powers of two of the least and of the greatest `F` above zero.
fn powers<F: Float>() -> (i32, i32) {
    let log = |x: F| x.to_f64().unwrap().log2().round() as i32;
    (log(F::min_positive_value() * F::epsilon()), log(F::max_value()) - 1)
}

/// Items whose sizes lie in a band of any width and place, or that are close to each other.
fn draw<F: Float>(rng: &mut Rng, len: usize) -> Vec<F> {
    let (least, greatest) = powers::<F>();
    let ends = [least + rng.i32(0..60).min(greatest - least), greatest, rng.i32(least..=greatest)];
    let (top, width) = (ends[rng.usize(..5).min(2)], [0, 3, 60, 2200][rng.usize(..4)]);
    let (spread, signs) = ([1.0, 1.0, 1e-3, 1e-13][rng.usize(..4)], rng.bool());
    let mut item = || {
        let size = scaled(1.99 - rng.f64() * spread, rng.i32((top - width).max(least)..=top));
        let size = if rng.u8(..200) == 0 { 0.0 } else { size };
        F::from(if signs && rng.bool() { -size } else { size }).unwrap().min(F::max_value())
    };
    (0..len).map(|_| item()).collect()
}

/// Checks that `found` is within `bound` of `exact`, beside its own rounding, which may be to infinity.
#[track_caller]
fn assert_near<F: Float>(what: &str, found: F, exact: &Exact, bound: &Exact, items: &[f64]) {
    let (found, greatest) = (found.to_f64().unwrap(), F::max_value().to_f64().unwrap());
    let rounding = &exact.abs() * &Exact::of(F::epsilon().to_f64().unwrap() / 2.0);
    let bound = &(bound + &rounding) + &Exact::two_to(powers::<F>().0.into());
    let is_near = match found {
        _ if found.is_finite() => !bound.is_below(&(&Exact::of(found) - exact).abs()),
        _ if found.is_nan() => false,
        _ => Exact::of(greatest).is_below(&(&(exact * &Exact::of(found.signum())) + &bound)),
    };
    let start = &items[..items.len().min(6)];
    assert!(is_near, "{what} is {found:e} for {} items from {start:?}", items.len());
}

/// The mean of `terms`.
fn mean(terms: impl ExactSizeIterator<Item = Exact>) -> Exact {
    let count = Exact::integer(terms.len() as i128);
    &terms.sum::<Exact>() / &count
}

fn deviations(items: &[Exact]) -> Vec<Exact> {
    let mean = mean(items.iter().cloned());
    items.iter().map(|item| item - &mean).collect()
}

/// The mean of the products of these lists, place by place.
fn moment(lists: &[&[Exact]]) -> Exact {
    mean((0..lists[0].len()).map(|place| lists.iter().map(|list| list[place].clone()).product()))
}

/// Checks each statistic of items of the type `$ty`, which are given as `$float`.
macro_rules! check_statistics {
    ($engine:expr, $ty:ty, $float:ty) => {
        let mut rng = Rng::with_seed(size_of::<$ty>() as u64);
        let (unit, depth) = (f64::from(<$float>::EPSILON) / 2.0, 22.0);
        for turn in 0..150 {
            let len = if turn % 25 == 0 { 600 } else { [2, 3, 5, 17, 40][turn % 5] };
            let [xs, ys] = [(); 2].map(|()| draw::<$ty>(&mut rng, len));
            let weights: Vec<_> = ys.iter().map(|&y| Float::abs(y)).collect();
            let shown: Vec<f64> = xs.iter().map(|&x| x.into()).collect();
            let [x, y, w] = [&xs, &ys, &weights]
                .map(|items| Vec::from_iter(items.iter().map(|&item| Exact::of(item.into()))));
            let (dx, dy) = (deviations(&x), deviations(&y));
            let near = |what, found: $float, exact: &Exact, share: f64, of: &Exact| {
                assert_near(what, found, exact, &(&Exact::of(share) * &of.abs()), &shown)
            };

            let statistics = (Mean, Product, Variance::POPULATION, StdDev::POPULATION, Moments);
            let (average, product, variance, deviation, summary) =
                over(&xs).on($engine).reduce(statistics)?;
            let (size, exact) = (mean(x.iter().map(Exact::abs)), mean(x.iter().cloned()));
            near("the mean", average, &exact, (depth + 1.0) * unit, &size);
            near("the summary's mean", summary.mean, &exact, 1e-14, &size);
            let exact: Exact = x.iter().cloned().product();
            near("the product", product, &exact, len as f64 * unit, &exact);
            let (second, one) = (moment(&[&dx, &dx]), Exact::integer(1));
            near("the variance", variance, &second, 2e-13, &second);
            near("the summary's variance", summary.variance, &second, 2e-13, &second);
            near("the deviation", deviation, &second.root(), 1e-13, &second.root());
            if !second.is_zero() {
                let kurtosis = &moment(&[&dx[..]; 4]) / &(&second * &second);
                let skewness = &moment(&[&dx[..]; 3]) / &(&second * &second.root());
                near("the skewness", summary.skewness, &skewness, 1e-10, &kurtosis);
                let excess = &kurtosis - &Exact::integer(3);
                near("the kurtosis", summary.excess_kurtosis, &excess, 1e-10, &kurtosis);
            }

            let (covariance, correlation) =
                over((&xs, &ys)).on($engine).reduce((Covariance::POPULATION, Correlation))?;
            let (exact, both) = (moment(&[&dx, &dy]), (&second * &moment(&[&dy, &dy])).root());
            near("the covariance", covariance, &exact, 2e-13, &both);
            assert_eq!(correlation.is_nan(), both.is_zero());
            if !both.is_zero() {
                near("the correlation", correlation, &(&exact / &both), 4e-13, &one);
                let itself =
                    over((&xs, &xs)).on($engine).reduce((Covariance::POPULATION, Correlation))?;
                assert_eq!(itself.1, 1.0);
            }

            let (found, total) =
                (over((&xs, &weights)).on($engine).reduce(WeightedMean)?, moment(&[&w]));
            assert_eq!(found.is_nan(), total.is_zero());
            if !total.is_zero() {
                let sizes: Vec<_> = x.iter().map(Exact::abs).collect();
                let [exact, size] = [&x, &sizes].map(|values| &moment(&[values, &w]) / &total);
                near("the weighted mean", found, &exact, 2.0 * depth * f64::EPSILON / 2.0, &size);
            }
        }
    };
}

on_each_engine! {
    fn statistics_of_doubles_keep_their_bounds(engine) {
        check_statistics!(engine, f64, f64);
    }

    fn statistics_of_singles_keep_their_bounds(engine) {
        check_statistics!(engine, f32, f32);
    }

    fn statistics_of_half_floats_keep_their_bounds(engine) {
        check_statistics!(engine, bf16, f32);
        check_statistics!(engine, f16, f32);
    }

    fn a_power_of_two_changes_only_the_exponent(engine) {
        let mut rng = Rng::with_seed(5);
        let [xs, ys] = [(); 2].map(|()| Vec::from_iter((0..5000).map(|_| 0.5 + rng.f64() * rng.f64())));
        let all = |p: i32, q: i32| {
            let [xs, ys] = [(&xs, p), (&ys, q)].map(|(items, power)| Vec::from_iter(items.iter().map(|&x| scaled(x, power))));
            let statistics = (Mean, Product, Variance::POPULATION, StdDev::POPULATION, Moments);
            let (mean, _, _, deviation, summary) = over(&xs).on(engine).reduce(statistics)?;
            let (covariance, correlation) = over((&xs, &ys)).on(engine).reduce((Covariance::POPULATION, Correlation))?;
            let weighted = over((&xs, &ys)).on(engine).reduce(WeightedMean)?;
            let lengths = [mean, deviation, summary.mean, weighted].map(|length| scaled(length, -p));
            Ok::<_, reducible::Error>((lengths, [summary.skewness, summary.excess_kurtosis, correlation], scaled(covariance, -p - q)))
        };
        for (p, q) in [(1023, -1000), (-1000, 1023), (1, 0), (256, -255), (257, 513), (-511, -255)] {
            assert_eq!(all(p, q)?, all(0, 0)?, "2^{p} and 2^{q}");
        }
    }

    fn reported_inputs_give_their_answers(engine) {
        assert_eq!(over(&Vec::from_iter((0..64).map(|n| n as f32))).on(engine).product()?, 0.0);
        let (s, d) = (2_f32.powi(127), scaled(1.0, 1023));
        assert_eq!(over(&[1.5 * s, s, 0.5 * s]).on(engine).mean()?, s);
        assert_eq!(over(&[1.5 * d, d, 0.5 * d]).on(engine).mean()?, d);
        assert_eq!(over(&[[Complex64::new(f64::MAX, -d); 2]; 3]).on(engine).mean()?, [Complex64::new(f64::MAX, -d); 2]);
        let weighted = |values: [f64; 2], weight: f64| over((&values, &[weight; 2])).on(engine).reduce(WeightedMean);
        assert_eq!(weighted([0.25, 0.75], 1e308)?, 0.5);
        assert!((weighted([1e-30, 3e-30], 1e-304)? / 2e-30 - 1.0).abs() < 3e-16);
        for x in [scaled(3.0, 600), scaled(3.0, -600), f64::MAX, 5e-324] {
            assert_eq!(over(&[-x, x]).on(engine).reduce(StdDev::POPULATION)?, x);
        }
        for len in [2, 3, 5] {
            let xs = Vec::from_iter((0..len).map(f64::from));
            assert_eq!(over((&xs, &xs)).on(engine).reduce((Covariance::POPULATION, Correlation))?.1, 1.0);
        }
    }

    fn infinities_and_nans_propagate(engine) {
        let (max, infinity) = (f64::MAX, f64::INFINITY);
        for (xs, expected) in [
            ([max, max, -infinity], "(-inf, -inf, NaN, NaN, NaN)"),
            ([0.0, 5e-324, infinity], "(inf, NaN, NaN, NaN, NaN)"),
            ([infinity, 1.0, -infinity], "(NaN, -inf, NaN, NaN, NaN)"),
            ([0.0, f64::NAN, max], "(NaN, NaN, NaN, NaN, NaN)"),
            ([-0.0, 3.0, 3.0], "(2.0, -0.0, 2.0, 1.4142135623730951, 2.0)"),
        ] {
            let statistics = (Mean, Product, Variance::POPULATION, StdDev::POPULATION, Moments);
            let (mean, product, variance, deviation, summary) = over(&xs).on(engine).reduce(statistics)?;
            assert_eq!(format!("{:?}", (mean, product, variance, deviation, summary.mean)), expected);
            let weighted = over((&xs, &[2.0; 3])).on(engine).reduce(WeightedMean)?;
            assert_eq!(format!("{weighted}"), format!("{mean}"));
        }
    }

    fn groups_and_pieces_have_the_same_range(engine) {
        let x = scaled(3.0, 1000);
        let xs = [x, -x, 5e-324, -5e-324];
        let expected = [(0.0, x), (0.0, 5e-324)];
        let (query, reducer) = (over(&xs).on(engine), (Mean, StdDev::POPULATION));
        assert_eq!(query.clone().segments(&[0, 2, 4]).reduce(reducer)?, expected);
        assert_eq!(query.by_key(&[0, 0, 1, 1], 2).reduce(reducer)?, expected);
        let mut running = Running::new(reducer);
        for sign in [1.0, -1.0] {
            running.push(over(&[sign * f64::MAX; 32]).on(engine))?;
        }
        assert_eq!(running.finish()?, (0.0, f64::MAX));
    }
}
