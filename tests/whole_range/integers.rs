//! A result of integers is exact, or else an error.

use fastrand::Rng;
use num_bigint::BigInt;
use reducible::Error;
use reducible::prelude::*;

use crate::exact::Exact;

/// Compares dot products and sums of squares of 64-bit integers with those of big ones.
macro_rules! check_products {
    ($engine:expr, $ty:ident) => {
        let (mut rng, mut fitting) = (Rng::with_seed(3), [0; 2]);
        for turn in 0..200 {
            let (len, shift) = ([1, 2, 4, 33, 3000][turn % 5], rng.u32(..8));
            let mut item = || [$ty::MIN, $ty::MAX, rng.$ty(..)][rng.usize(..3)] >> shift;
            let [xs, ys] = [(); 2].map(|()| Vec::from_iter((0..len).map(|_| item())));
            let exact = |ys: &[$ty]| {
                let sum: BigInt = xs.iter().zip(ys).map(|(&x, &y)| BigInt::from(x) * y).sum();
                sum.try_into().or(Err(Error::Overflow))
            };
            assert_eq!(over((&xs, &ys)).on($engine).reduce(Dot), exact(&ys));
            assert_eq!(over(&xs).on($engine).reduce(SumOfSquares), exact(&xs));
            fitting[usize::from(exact(&ys).is_ok())] += 1;

            let mean = over(&xs).on($engine).mean()?;
            let exact =
                &Exact::integer(xs.iter().map(|&x| i128::from(x)).sum()) / &Exact::integer(len);
            let error = |x: f64| (&Exact::of(x) - &exact).abs();
            assert!(!error(mean.next_up()).is_below(&error(mean)), "{mean}");
            assert!(!error(mean.next_down()).is_below(&error(mean)), "{mean}");
        }
        assert!(fitting.iter().all(|&count| count > 10), "{fitting:?}");
    };
}

on_each_engine! {
    fn products_of_long_integers_are_exact_or_refused(engine) {
        check_products!(engine, i64);
        check_products!(engine, u64);
    }

    fn a_sum_may_leave_its_range_on_the_way(engine) {
        let (xs, ys) = ([i64::MIN; 6], [i64::MIN, i64::MIN, i64::MIN, i64::MAX, i64::MAX, i64::MAX]);
        assert_eq!(over((&xs, &ys)).on(engine).reduce(Dot)?, 3 << 63);
    }

    fn an_overflow_is_found_in_every_grouping(engine) {
        let mut xs = vec![1_u64; 6000];
        (xs[4000], xs[4002]) = (u64::MAX, u64::MAX);
        let (query, keys) = (over(&xs).on(engine), Vec::from_iter((0..6000).map(|n| n % 2)));
        let overflow = Some(Error::Overflow);
        assert_eq!(query.clone().reduce((Count, Optional(SumOfSquares))).err(), overflow);
        assert_eq!(query.clone().shape(&[3000, 2]).axes(&[0]).reduce(SumOfSquares).err(), overflow);
        assert_eq!(query.clone().shape(&[1500, 4]).axes(&[1]).reduce(SumOfSquares).err(), overflow);
        assert_eq!(query.clone().segments(&[0, 10, 6000]).reduce(SumOfSquares).err(), overflow);
        assert_eq!(query.clone().by_key(&keys, 2).reduce(SumOfSquares).err(), overflow);
        let square = u128::from(u64::MAX).pow(2);
        assert_eq!(query.clone().segments(&[4000, 4001, 4003]).reduce(SumOfSquares)?, [square, square + 1]);

        let (resident, mut result) = (engine.upload(&xs)?, engine.upload(&[0])?);
        let mut queue = engine.queue()?;
        let pushed = queue.push(over(&resident), SumOfSquares, &mut result);
        assert_eq!(pushed.map(drop).and(queue.wait()).err(), overflow);

        let mut running = Running::new(SumOfSquares);
        running.push(over(&xs[..4001]).on(engine))?;
        assert_eq!(running.finish()?, square + 4000);
        running.push(over(&xs[4001..]).on(engine))?;
        assert_eq!(running.finish().err(), overflow);
    }
}
