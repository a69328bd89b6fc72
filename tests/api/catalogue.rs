//! Rankings, histograms, logic and the members of a tuple, and the laws of every built-in.

use fastrand::Rng;
use reducible::num_complex::Complex32;
use reducible::prelude::*;
use reducible::{BitAnd, BitOr, BitXor};
use reducible::{Error, check};

/// The `(index, item)` that a stable sort puts first.
fn sorted(items: &[i32], len: usize) -> Vec<(usize, i32)> {
    let mut all: Vec<_> = items.iter().copied().enumerate().collect();
    all.sort_by_key(|&(_, item)| std::cmp::Reverse(item));
    all.truncate(len);
    all
}

on_each_engine! {
    fn a_ranking_is_the_start_of_a_stable_sort(engine) {
        let mut rng = Rng::with_seed(5);
        let random: Vec<_> = (0..200_000).map(|_| rng.i32(..) >> 16).collect();
        for xs in [&random[..], &random[..3], &random[..30], &[i32::MIN; 70], &Vec::from_iter(0..5000)] {
            let (short, long) = over(xs).on(engine).reduce((TopK::<5>, TopK::<50>))?;
            assert_eq!((&short[..], &long[..]), (&sorted(xs, 5)[..], &sorted(xs, 50)[..]));
        }
    }

    fn a_ranking_is_ordered_as_argmax_is(engine) {
        let xs = [-0.0, f32::NEG_INFINITY, -f32::NAN, 0.0, f32::INFINITY, f32::NAN, -1.0];
        let top = over(&xs).on(engine).reduce(TopK::<8>)?;
        assert_eq!(format!("{top:?}"), "[(2, NaN), (5, NaN), (4, inf), (3, 0.0), (0, -0.0), (6, -1.0), (1, -inf)]");
        assert_eq!(Vec::from_iter(top.into_iter().map(|(index, _)| index)), [2, 5, 4, 3, 0, 6, 1]);
        assert_eq!(over(&xs[..0]).on(engine).reduce(TopK::<8>), Err(Error::Empty { group: None }));
    }

    fn a_histogram_counts_every_item_once(engine) {
        let xs = [-0.1, 0.0, -0.0, 0.49, 0.5, 2.0, 2.1, f32::INFINITY, f32::NAN];
        let bins = over(&xs).on(engine).reduce(Histogram::<4>::new(0.0..=2.0)?)?;
        assert_eq!((bins.counts, bins.below, bins.above, bins.nan), ([3, 1, 0, 1], 1, 2, 1));
        // 49 times the `f64` nearest to 1/49 is below 1.
        for width in 1..=110 {
            let equal = Histogram::<7>::new(0..=7 * width)?;
            assert_eq!(over(0..7 * width).on(engine).reduce(equal)?.counts, [width as usize; 7]);
        }
    }

    fn logic_and_ends(engine) {
        let of = |xs: &[bool]| over(xs).on(engine).reduce((Any, All));
        assert_eq!([of(&[])?, of(&[true, false])?, of(&[true; 40])?], [(false, true), (true, false), (true, true)]);
        let found = over(&[0xfc_u8, 0x5e, 0x1c]).on(engine).reduce((BitAnd, BitOr, BitXor, WrappingSum, MinMax, First, Last))?;
        assert_eq!(found, (0x1c, 0xfe, 0xbe, 0x76, (0x1c, 0xfc), 0xfc, 0x1c));
        let zs = [Complex32::new(1.0, f32::NAN), Complex32::new(f32::MAX, 0.0), Complex32::new(f32::INFINITY, f32::NAN)];
        assert_eq!(over(&zs).on(engine).reduce(CountNonFinite)?, 2);
    }

    fn a_search_finds_an_item_anywhere(engine) {
        const LEN: usize = 1_500_000;
        for place in [0, 65_535, 65_536, 131_072, 700_001, LEN - 1, LEN] {
            let is_late = device_fn!([place] |row: usize| row >= place);
            let is_there = device_fn!([place] |row: usize| row == place);
            let found = over(0..LEN).on(engine).reduce((mapped(is_there, Any), Optional(filtered(is_late, First))))?;
            assert_eq!(found, (place < LEN, Some(place).filter(|&place| place < LEN)));
            let flags = Vec::from_iter((0..LEN).map(|row| row != place));
            assert_eq!(over(&flags).on(engine).reduce((Any, All))?, (true, place == LEN));
        }
    }

    fn each_element_of_a_wide_array_has_the_bits_of_its_column(engine) {
        let mut rng = fastrand::Rng::with_seed(2);
        let rows = Vec::from_iter((0..3001).map(|_| [(); 300].map(|()| rng.f32() - 0.5)));
        let columns = || over(rows.as_flattened()).on(&Engine::cpu()).shape(&[rows.len(), 300]).axes(&[0]);
        let (resident, parts) = (engine.upload(&rows)?, [engine.upload(&rows[..77])?, engine.upload(&rows[77..])?]);
        assert_eq!(over(&rows).on(engine).sum()?[..], columns().sum()?);
        assert_eq!(over(reducible::chain(&parts)).sum()?[..], columns().sum()?);
        assert_eq!(over(&resident).mean()?[..], columns().mean()?);
        assert_eq!(over(&rows[..0]).on(engine).sum()?, [0.0; 300]);

        let (mut queue, mut sum) = (engine.queue()?, engine.upload(&[[0.0; 300]])?);
        queue.push(over(&resident), Sum, &mut sum)?;
        queue.wait()?;
        assert_eq!(sum.to_vec()?[0][..], columns().sum()?);

        let last_overflows = engine.upload(&[std::array::from_fn::<_, 24, _>(|i| u128::from(i == 23) << 127); 2])?;
        assert_eq!(over(&last_overflows).sum(), Err(Error::Overflow));
    }

    fn each_member_has_its_own_adaptors(engine) {
        let of = |limit: i32| {
            let large = filtered(device_fn!([limit] |x: i32| x > limit), (Count, ArgMin));
            let squares = mapped(device_fn!(|x: i32| x * x), Max);
            let query = || over(&[3, -8, 5, 4]).on(engine);
            (query().reduce((large, squares)), query().reduce((Optional(large), Sum)))
        };
        assert_eq!(of(3), (Ok(((2, (3, 4)), 64)), Ok((Some((2, (3, 4))), 4))));
        assert_eq!(of(5), (Err(Error::Empty { group: None }), Ok((None, 4))));
    }

    fn fusing_changes_no_bits(engine) {
        let mut rng = Rng::with_seed(2);
        let xs = engine.upload(&(0..150_003).map(|_| rng.f32() * 9.0 - 4.0).collect::<Vec<_>>())?;
        let (histogram, xs) = (Histogram::<64>::new(-3.0..=3.0)?, || over(&xs));
        let alone = (xs().sum()?, (xs().reduce(LogSumExp)?, xs().reduce(histogram)?), xs().reduce(TopK::<8>)?, xs().reduce(ExactSum)?);
        assert_eq!(xs().reduce((Sum, (LogSumExp, histogram), TopK::<8>, ExactSum))?, alone);
    }
}

#[test]
fn a_histogram_refuses_a_range_that_it_cannot_divide() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    for (low, high) in
        [(1.0, 1.0), (2.0, 1.0), (0.0, nan), (0.0, infinity), (-1e308, 1e308), (0.0, 5e-324)]
    {
        let error = Histogram::<8>::new(low..=high).unwrap_err();
        assert_eq!(error, Error::BadRange(format!("{low:?}..={high:?}")));
    }
}

#[test]
fn a_member_takes_a_plain_closure_on_the_cpu() -> Result<(), Error> {
    let names = ["a".to_owned(), "bcd".to_owned()];
    let lengths = mapped(|n: usize| names[n].len(), Max);
    assert_eq!(over(0..2).on(&Engine::cpu()).reduce((lengths, Count))?, (3, 2));
    assert!(matches!(check::cuda_source(over(0..2), lengths), Err(Error::HostOnly(_))));
    Ok(())
}

#[test]
fn every_built_in_keeps_the_laws() -> Result<(), Error> {
    macro_rules! lawful {
        ($items:expr, $tolerance:literal: $($reducer:expr),+) => {
            $(check::laws(over($items), $reducer, $tolerance)?;)+
        };
    }

    let mut rng = Rng::with_seed(4);
    let xs: Vec<f64> = (0..500).map(|_| rng.f64() * 4.0 - 1.0).collect();
    let ys: Vec<f64> = xs.iter().map(|x| 1.5 + x + rng.f64()).collect();
    let special = [f32::NAN, f32::INFINITY, 0.0, -0.0, 1e30, -1e30, 1e-40, 0.3];
    let wild: Vec<f32> = (0..500).map(|_| rng.choice(special).unwrap()).collect();
    let words: Vec<i16> = (0..500).map(|_| rng.i16(..)).collect();
    let flags: Vec<bool> = words.iter().map(|word| word % 8 == 0).collect();

    lawful!(&xs, 1e-13: Sum, Product, Mean, SumOfSquares, NormL1, NormL2, LogSumExp);
    lawful!(&xs, 1e-13: Variance::SAMPLE, StdDev::POPULATION, ExactSum, TopK::<30>);
    lawful!(&xs, 1e-9: Moments);
    lawful!((&xs, &ys), 1e-13: Dot, WeightedMean, Covariance::SAMPLE, Correlation);
    lawful!(xs.as_chunks::<2>().0, 1e-13: Sum, Mean, Product);
    lawful!(&wild, 0.0: Min, Max, MinMax, AbsMax, ArgMin, ArgMax, TopK::<4>, First, Last);
    lawful!(&wild, 0.0: Count, CountNonFinite, ExactSum, Histogram::<5>::new(-1.0..=1.0)?);
    lawful!(&words, 0.0: BitAnd, BitOr, BitXor, WrappingSum, Mean, NormL1, SumOfSquares);
    lawful!(&words, 0.0: (Sum, filtered(device_fn!(|x: i16| x > 0), Min)));
    lawful!(&flags, 0.0: Any, All);
    Ok(())
}

#[test]
fn a_search_reads_every_item_that_a_closure_may_see_or_fail_on() -> Result<(), Error> {
    const LEN: usize = 1_500_000;
    let (calls, cpu) = (std::sync::atomic::AtomicUsize::new(0), Engine::cpu());
    let counted = |_: usize| calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < LEN;
    assert!(over(0..LEN).on(&cpu).map(counted).reduce(Any)?);
    assert_eq!(calls.into_inner(), LEN);

    let fails_last = device_fn!(|row: usize| LEN / (LEN - 1 - row) > 0);
    let outcome =
        std::panic::catch_unwind(|| over(0..LEN).on(&Engine::cpu()).map(fails_last).reduce(Any));
    assert!(outcome.is_err());
    Ok(())
}

/// Reading them all would take hours.
#[test]
fn a_search_of_a_huge_range_stops_early() -> Result<(), Error> {
    let late =
        over(0..1_usize << 44).on(&Engine::cpu()).filter(device_fn!(|row: usize| row > 300_000));
    assert_eq!(late.reduce(First)?, 300_001);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_search_on_a_gpu_finds_the_first_hit_and_every_fault() -> Result<(), Error> {
    const LEN: u32 = 20 << 20;
    let (gpu, items) = (Engine::cuda(0)?, Vec::from_iter(0..LEN));
    let resident = gpu.upload(&items)?;
    for first in [0, 70_000, LEN / 2 + 1, LEN - 1, LEN] {
        let (is_hit, expected) =
            (device_fn!([first] |x: u32| x >= first), (first < LEN).then_some(first));
        assert_eq!(over(&resident).filter(is_hit).reduce(Optional(First))?, expected);
        assert_eq!(over(&items).on(&gpu).filter(is_hit).reduce(Optional(First))?, expected);
        let halves =
            over(&resident).shape(&[2, items.len() / 2]).axes(&[1]).map(is_hit).reduce(Any)?;
        assert_eq!(halves, [first < LEN / 2, first < LEN]);
    }
    let fails_last = device_fn!(|x: u32| LEN / (LEN - 1 - x) > 0);
    assert_eq!(over(&resident).map(fails_last).reduce(Any), Err(Error::BadDivision));
    assert_eq!(over(&items).on(&gpu).map(fails_last).reduce(Any), Err(Error::BadDivision));
    Ok(())
}
