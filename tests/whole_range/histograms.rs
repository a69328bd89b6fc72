//! Each item lies on the right side of each edge.

use fastrand::Rng;
use half::{bf16, f16};
use reducible::prelude::*;
use reducible::{Bins, Error};

use crate::exact::Exact;

/// The counts, and then those below and above.
fn listed<const BINS: usize>(bins: Bins<BINS>) -> Vec<usize> {
    [&bins.counts[..], &[bins.below, bins.above]].concat()
}

/// The same from the edges.
fn counted<T: PartialOrd>(items: impl Iterator<Item = T>, edges: &[T]) -> Vec<usize> {
    let bins = edges.len() - 1;
    let mut counts = vec![0; bins + 2];
    for item in items {
        counts[match edges[..bins].iter().rposition(|edge| *edge <= item) {
            None => bins,
            Some(_) if item > edges[bins] => bins + 1,
            Some(bin) => bin,
        }] += 1;
    }
    counts
}

/// A range of any size below 2^`top`, which may be only a few floats wide.
fn range(rng: &mut Rng, top: i32) -> (f64, f64) {
    let size = 2_f64.powi([rng.i32(-top..top), rng.i32(-3..12)][rng.usize(..2)]);
    let low = size * [0.0, -1.0, 0.1, rng.f64() * 2.0 - 1.0][rng.usize(..4)];
    let width = size * [1.0, 2.0, 0.3, 0.5_f64.powf(rng.f64() * 52.0)][rng.usize(..4)];
    (low, (low + width).max(low.next_up()))
}

/// Checks floats on each edge and beside it. `$round` is the one rounding from an `f64`, if Rust has it.
macro_rules! check_floats {
    ($engine:expr, $bins:literal, $ty:ty, $top:literal $(, $round:expr)?) => {
        let mut rng = Rng::with_seed($bins);
        for _ in 0..300 {
            let (low, high) = range(&mut rng, $top);
            let histogram = Histogram::<$bins>::new(low..=high)?;
            let edges = histogram.edges::<$ty>();
            assert!(edges.is_sorted(), "{low:e}..={high:e}: {edges:?}");
            $(
                // These are the steps of NumPy's `linspace`.
                let spaced = (0..$bins).map(|n| f64::from(n) * ((high - low) / f64::from($bins)) + low);
                assert_eq!(edges, Vec::from_iter(spaced.chain([high]).map($round)));
            )?
            let beside = |edge: &$ty| {
                let bits = edge.to_bits();
                [bits.wrapping_sub(1), bits, bits + 1].map(<$ty>::from_bits).into_iter().chain([-*edge])
            };
            let ends = [<$ty>::MIN, <$ty>::MAX];
            let xs = Vec::from_iter(edges.iter().flat_map(beside).chain(ends).filter(|x| x.is_finite()));
            let found = listed(over(&xs).on($engine).reduce(histogram)?);
            assert_eq!(found, counted(xs.into_iter(), &edges), "{low:e}..={high:e} of {}", stringify!($ty));
            let others = [<$ty>::INFINITY, <$ty>::NEG_INFINITY, <$ty>::NAN];
            let bins = over(&others).on($engine).reduce(histogram)?;
            assert_eq!([bins.below, bins.above, bins.nan], [1; 3]);
        }
    };
}

/// Checks integers on each edge and beside it, against the exact quotient.
macro_rules! check_integers {
    ($engine:expr, $bins:literal, $ty:ident) => {
        let mut rng = Rng::with_seed($bins);
        for turn in 0..300 {
            let (histogram, low, high) = if turn % 2 == 0 {
                let (low, high) = range(&mut rng, 80);
                (Histogram::<$bins>::new(low..=high)?, Exact::of(low), Exact::of(high))
            } else {
                let low = rng.$ty(..$ty::MAX) >> [0, rng.u32(..$ty::BITS)][rng.usize(..2)];
                let high = low.saturating_add((rng.$ty(0..) >> rng.u32(..$ty::BITS)).max(1));
                (
                    Histogram::new(low..=high)?,
                    Exact::integer(low.into()),
                    Exact::integer(high.into()),
                )
            };
            let edges = histogram.edges::<$ty>();
            let beside = edges.iter().flat_map(|edge| edge - 1..=edge + 1).flat_map($ty::try_from);
            let xs = Vec::from_iter(beside.chain([$ty::MIN, 0, $ty::MAX]));
            let mut expected = vec![0; $bins + 2];
            for x in xs.iter().map(|&x| Exact::integer(x.into())) {
                expected[match x {
                    _ if x.is_below(&low) => $bins,
                    _ if high.is_below(&x) => $bins + 1,
                    _ => (&(&(&x - &low) * &Exact::integer($bins)) / &(&high - &low))
                        .floor()
                        .min($bins - 1),
                }] += 1;
            }
            assert_eq!(listed(over(&xs).on($engine).reduce(histogram)?), expected, "{histogram:?}");
            assert_eq!(counted(xs.into_iter().map(i128::from), &edges), expected, "{edges:?}");
        }
    };
}

fn counts<T: Reducible, const BINS: usize>(
    engine: &Engine,
    items: &[T],
    histogram: Histogram<BINS>,
) -> Result<Vec<usize>, Error>
where
    Histogram<BINS>: Reducer<T, Output = Bins<BINS>>,
{
    over(items).on(engine).reduce(histogram).map(listed)
}

on_each_engine! {
    fn floats_are_compared_with_edges_of_their_own_type(engine) {
        check_floats!(engine, 10, f64, 900, |x| x);
        check_floats!(engine, 10, f32, 126, |x| x as f32);
        check_floats!(engine, 255, f32, 126, |x| x as f32);
        check_floats!(engine, 10, f16, 14);
        check_floats!(engine, 10, bf16, 126);
    }

    fn a_range_may_be_wider_than_the_items_type(engine) {
        check_floats!(engine, 10, f32, 200, |x| x as f32);
        check_floats!(engine, 10, f16, 40);
    }

    fn integers_are_counted_exactly(engine) {
        check_integers!(engine, 10, i64);
        check_integers!(engine, 10, u64);
        check_integers!(engine, 10, i32);
        check_integers!(engine, 255, u8);
        check_integers!(engine, 1000, i8);
    }

    fn reported_inputs_give_their_counts(engine) {
        let time = 1_800_000_000_000_000_000_i64;
        let times = Vec::from_iter(time - 50..time + 1050);
        assert_eq!(counts(engine, &times, Histogram::<4>::new(time..=time + 1000)?)?, [250, 250, 250, 251, 50, 49]);
        assert_eq!(counts(engine, &[-1e-17, -1e-30, 0.0, 1e-17], Histogram::<2>::new(-1.0..=1.0)?)?, [2, 2, 0, 0]);
        let tenths = [0.0_f32, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
        assert_eq!(counts(engine, &tenths, Histogram::<10>::new(0.0..=1.0)?)?, [1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 0, 0]);
        assert_eq!(counts(engine, &[0.1_f32], Histogram::<2>::new(0.0..=0.1)?)?, [0, 1, 0, 0]);
    }
}

#[test]
fn bytes_have_the_bins_of_wider_integers() -> Result<(), Error> {
    let (rng, all) = (&mut Rng::with_seed(8), Vec::from_iter(i16::from(i8::MIN)..=u8::MAX.into()));
    let (signed, unsigned) = (Vec::from_iter(i8::MIN..0), Vec::from_iter(0..=u8::MAX));
    for turn in 0..3000 {
        // Ends in tenths put many bytes right beside an edge.
        let low = f64::from(rng.i32(-3000..3000)) * 0.1;
        let (low, high) = if turn % 3 == 0 {
            range(rng, 80)
        } else {
            (low, low + f64::from(rng.i32(1..80)) * 12.8)
        };
        let (histogram, cpu) = (Histogram::<1024>::new(low..=high)?, &Engine::cpu());
        let parts =
            [over(&signed).on(cpu).reduce(histogram)?, over(&unsigned).on(cpu).reduce(histogram)?]
                .map(listed);
        let together = Vec::from_iter(parts[0].iter().zip(&parts[1]).map(|(a, b)| a + b));
        assert_eq!(together, listed(over(&all).on(cpu).reduce(histogram)?), "{low:e}..={high:e}");
    }
    Ok(())
}
