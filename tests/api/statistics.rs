//! Means, variances, norms and logsumexp, on inputs where they are known to go wrong.

use reducible::Error;
use reducible::half::f16;
use reducible::num_complex::{Complex32, Complex64};
use reducible::prelude::*;

#[track_caller]
fn assert_close(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found:e} for {expected:e}");
}

fn items<T>(len: u32, item: impl Fn(u32) -> T) -> Vec<T> {
    (0..len).map(item).collect()
}

/// The variances of the population and of a sample.
fn variances<T: Reducible, F: Reducible>(engine: &Engine, items: &[T]) -> Result<(F, F), Error>
where
    Variance: Reducer<T, Output = F>,
{
    over(items).on(engine).reduce((Variance::POPULATION, Variance::SAMPLE))
}

on_each_engine! {
    fn means_have_the_type_of_their_sum(engine) {
        let halves = items(3000, |i| f16::from_f32((48 + i % 5) as f32));
        assert_eq!(over(&halves).on(engine).mean()?, 50.0_f32);
        assert_eq!(over(&[u64::MAX, u64::MAX]).on(engine).mean()?, u64::MAX as f64);
        let points = [[1.0_f32, 2.0, -3.0], [2.0, 0.5, 1.0]];
        let each = over(&points).on(engine).reduce((Sum, Mean, Product))?;
        assert_eq!(each, ([3.0, 2.5, -2.0], [1.5, 1.25, -1.0], [2.0, 1.0, -3.0]));
        let weighted = over((&[1.0_f32, 5.0, f32::MAX], &[3_u32, 1, 0])).on(engine);
        assert_eq!(weighted.reduce(WeightedMean)?, 2.0);
    }

    fn a_large_mean_costs_a_variance_no_digits(engine) {
        let (population, sample) = variances(engine, &items(4000, |i| 1e9 + f64::from(i % 4)))?;
        assert_close(population, 1.25, 1e-14);
        assert_close(sample, 5000.0 / 3999.0, 1e-14);
        let singles = variances(engine, &items(4000, |i| 1e5 + (i % 4) as f32))?;
        assert_eq!(singles, (1.25, (5000.0_f64 / 3999.0) as f32));
        // No `f64` holds these.
        let times = items(4000, |i| 1_700_000_000_000_000_001 + i64::from(i % 4));
        assert_close(variances(engine, &times)?.0, 1.25, 1e-12);
    }

    fn an_outlier_costs_a_variance_no_digits(engine) {
        let xs = items(300_001, |i| if i == 0 { 1e8 + 0.1 } else { 0.1 });
        assert_close(variances(engine, &xs)?.1, (1e8 + 0.1 - 0.1_f64).powi(2) / 300_001.0, 1e-14);
    }

    fn a_variance_that_fits_is_found(engine) {
        let (mean, step) = (2_f32.powi(66), 2_f32.powi(62));
        let xs = items(1024, |i| if i % 2 == 0 { mean + step } else { mean - step });
        assert_eq!(variances(engine, &xs)?.0, step * step);
        assert_eq!(over(&[1e-30_f32, 3e-30]).on(engine).reduce(StdDev::POPULATION)?, 1e-30);
        // The squared deviations come to 94% of the greatest `f64`.
        let xs = items(16, |i| if i == 0 { f64::MAX.sqrt() } else { 0.0 });
        assert_close(variances(engine, &xs)?.1, f64::MAX / 16.0, 1e-14);
        assert_eq!(variances(engine, &[1e200, -1e200])?, (f64::INFINITY, f64::INFINITY));
    }

    fn an_empty_state_merges_with_a_huge_one(engine) {
        for len in [1, 3, 100] {
            let xs = items(40 * len, |i| if i % 40 == 39 { 1e200 } else { f64::NAN });
            let kept = over(&xs).on(engine).skip_nan();
            let (mean, variance) = kept.reduce((Mean, Variance::POPULATION))?;
            assert_close(mean, 1e200, 1e-15);
            assert_eq!((variance, variances(engine, &vec![1e200; len as usize])?.0), (0.0, 0.0));
        }
    }

    fn a_variance_needs_enough_finite_items(engine) {
        for xs in [&[][..], &[f64::INFINITY], &[1.0, f64::INFINITY], &[2.0, f64::NAN, 1.0]] {
            let (population, sample) = variances(engine, xs)?;
            assert!(population.is_nan() && sample.is_nan(), "{xs:?}");
        }
        let (population, sample) = variances(engine, &[3.0_f64])?;
        assert!(population == 0.0 && sample.is_nan());
    }

    /// One item in four is 4 above the rest.
    fn moments_are_those_of_a_known_distribution(engine) {
        let xs = items(4000, |i| 1e12 + if i % 4 == 1 { 4.0 } else { 0.0 });
        let found = over(&xs).on(engine).reduce(Moments)?;
        assert_eq!((found.count, found.mean), (4000, 1e12 + 1.0));
        assert_close(found.variance, 3.0, 1e-13);
        assert_close(found.skewness, 2.0 / 3_f64.sqrt(), 1e-13);
        assert_close(found.excess_kurtosis, -2.0 / 3.0, 1e-13);
        let equal = over(&[0.1_f64; 50]).on(engine).reduce(Moments)?;
        assert!((equal.mean, equal.variance) == (0.1, 0.0) && equal.skewness.is_nan());
    }

    fn moments_of_long_integers_keep_their_low_bits(engine) {
        let n = 70_000.0;
        let kurtosis = n * n / (n - 1.0) - 6.0;
        for base in [(1 << 63) + 1001, u64::MAX - 1] {
            let found = over(items(70_000, |i| base + u64::from(i == 5))).on(engine).reduce(Moments)?;
            assert_close(found.mean, base as f64, 1e-15);
            assert_close(found.variance, (n - 1.0) / n / n, 1e-13);
            assert_close(found.excess_kurtosis, kurtosis, 1e-12);
        }
        let ends = items(100, |i| if i < 50 { i64::MIN } else { i64::MAX });
        assert_close(variances(engine, &ends)?.0, 2_f64.powi(126), 1e-14);
    }

    fn powers_need_not_fit(engine) {
        let of = |scale: f64| over(&[0.0, 0.0, 0.0, scale]).on(engine).reduce(Moments);
        for scale in [1e-79, 1e80, 1e-106, 1e105] {
            let found = of(scale)?;
            assert_close(found.variance, 0.1875 * scale * scale, 1e-14);
            assert_close(found.skewness, 2.0 / 3_f64.sqrt(), 1e-14);
            assert_close(found.excess_kurtosis, -2.0 / 3.0, 1e-14);
        }
        let tiny = over((&[0.0_f64, 1e-160, 3e-160], &[1e100_f64, 2e100, 2e100])).on(engine);
        let correlation: f64 = tiny.reduce(Correlation)?;
        assert_close(correlation, 2.0 / 7_f64.sqrt(), 1e-14);
    }

    fn a_covariance_needs_finite_items(engine) {
        let (wild, tame) = ([1.0, f64::INFINITY, 3.0], [1.0, 2.0, -5.0_f64]);
        for pair in [(&wild, &tame), (&tame, &wild)] {
            let (covariance, correlation) = over(pair).on(engine).reduce((Covariance::SAMPLE, Correlation))?;
            assert!(covariance.is_nan() && correlation.is_nan());
        }
    }

    fn large_means_cost_a_covariance_no_digits(engine) {
        let xs = items(4000, |i| 1e9 + f64::from(i % 4));
        let of = |ys: Vec<i64>| over((&xs, ys)).on(engine).reduce((Covariance::POPULATION, Correlation));
        let (covariance, correlation) = of(items(4000, |i| (1 << 50) + i64::from(i % 2)))?;
        assert_close(covariance, 0.25, 1e-13);
        assert_close(correlation, 0.2_f64.sqrt(), 1e-13);
        assert_close(of(items(4000, |i| -7 * i64::from(i % 4)))?.1, -1.0, 1e-15);
        let (covariance, correlation) = of(vec![5; 4000])?;
        assert!(covariance == 0.0 && correlation.is_nan());
    }

    fn logsumexp_takes_infinities(engine) {
        const INFINITY: f64 = f64::INFINITY;
        let both = |xs: &[f64]| {
            let singles: Vec<_> = xs.iter().map(|&x| x as f32).collect();
            let single = over(&singles).on(engine).reduce(LogSumExp)?;
            Ok::<_, Error>([over(xs).on(engine).reduce(LogSumExp)?, single.into()])
        };
        assert_eq!(both(&[-INFINITY, -INFINITY])?, [-INFINITY; 2]);
        assert_eq!(both(&[-INFINITY, 2.5])?, [2.5; 2]);
        assert_eq!(both(&[INFINITY, 1.0, INFINITY])?, [INFINITY; 2]);
        assert_eq!(both(&[])?, [-INFINITY; 2]);
        assert_eq!(both(&[INFINITY, f64::NAN])?.map(f64::is_nan), [true; 2]);
        let rising = items(100_000, |i| f64::from(i) / 1024.0);
        for (xs, expected) in [
            (&[900.0, 899.0, 900.0][..], 900.861_994_804_058_2),
            (&[0.0, -40.0], (-40_f64).exp()),
            (&rising, 100_000.0 / 1024.0 - (1.0 / 1024_f64).exp_m1().ln()),
        ] {
            let [double, single] = both(xs)?;
            assert_close(double, expected, 1e-15);
            assert_close(single, expected, 3e-7);
        }
    }

    fn a_norm_that_fits_is_found(engine) {
        for scale in [70, -80, 123, -149].map(|power| 2_f64.powi(power) as f32) {
            assert_eq!(over(&[5.0 * scale, 12.0 * scale]).on(engine).reduce(NormL2)?, 13.0 * scale);
        }
        // Around 484 and -514, the two fall into different bands.
        for scale in [600, -600, 0, 483, -514, 1019].map(|power| 2_f64.powi(power)).into_iter().chain([5e-324]) {
            assert_eq!(over(&[5.0 * scale, -12.0 * scale]).on(engine).reduce(NormL2)?, 13.0 * scale);
            let z = [Complex64::new(5.0 * scale, 12.0 * scale)];
            let length = 13.0 * scale;
            assert_eq!(over(&z).on(engine).reduce((NormL1, NormL2, AbsMax))?, (length, length, length));
        }
        assert_eq!(over(&[1.0, f64::NEG_INFINITY]).on(engine).reduce(NormL2)?, f64::INFINITY);
        for other in [1e300, 1e-300, f64::INFINITY] {
            assert!(over(&[other, f64::NAN]).on(engine).reduce(NormL2)?.is_nan());
        }
        assert_eq!(over(&[0.0_f64; 0]).on(engine).reduce(NormL2)?, 0.0);
    }

    fn products_neither_wrap_nor_forget_to_conjugate(engine) {
        let least = [i32::MIN; 5];
        let found = over(&least).on(engine).reduce((AbsMax, NormL1, SumOfSquares))?;
        assert_eq!(found, (1_u32 << 31, 5_u64 << 31, 5_i128 << 62));
        assert_eq!(over((&[i8::MIN; 3], &[i8::MAX; 3])).on(engine).reduce(Dot)?, -48_768_i64);
        let (u, v) = ([Complex32::new(1.0, 2.0)], [Complex32::new(3.0, 4.0)]);
        assert_eq!(over((&u, &v)).on(engine).reduce(Dot)?, Complex32::new(11.0, -2.0));
    }
}

#[test]
fn float_literals_take_their_type_from_a_statistic() -> Result<(), Error> {
    let xs = vec![1.0, 4.0, 1.0];
    let (mean, var, hi): (f32, f32, f32) = over(&xs).reduce((Mean, Variance::SAMPLE, Max))?;
    assert_eq!((mean, var, hi), (2.0, 3.0, 4.0));
    let norm: f32 = over(&vec![3.0, 4.0]).reduce(NormL2)?;
    let exact: f32 = over(&vec![3.0, 4.0]).reduce(ExactSum)?;
    assert_eq!((norm, exact), (5.0, 7.0));
    Ok(())
}
