//! Inputs on which reductions are known to go wrong.

use reducible::half::{bf16, f16};
use reducible::prelude::*;
use reducible::{Buffer, Error};

/// The map `x -> a * x + b`, modulo 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Affine(u32, u32);

#[device]
impl Monoid for Affine {
    fn identity() -> Self {
        Affine(1, 0)
    }

    fn combine(self, next: Self) -> Self {
        Affine(self.0.wrapping_mul(next.0), self.1.wrapping_mul(next.0).wrapping_add(next.1))
    }
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Sums<T, const K: usize>(#[monoid(sum)] [T; K]);

#[derive(Clone, Copy, Reducible, Monoid)]
struct Maxima(#[monoid(max)] [u8; 3]);

fn generate<T: Reducible>(
    engine: &Engine,
    len: u32,
    item: impl Fn(u32) -> T,
) -> Result<Buffer<T>, Error> {
    engine.upload(&(0..len).map(item).collect::<Vec<_>>())
}

fn large_state<const K: usize>(engine: &Engine) -> Result<(), Error> {
    let rows = generate(engine, 3000, |i| {
        Sums::<f64, K>(std::array::from_fn(|j| (i as usize % 5 + j) as f64))
    })?;
    assert_eq!(over(&rows).combine()?.0, std::array::from_fn(|j| 6000.0 + 3000.0 * j as f64));
    Ok(())
}

on_each_engine! {
    fn half_sums_neither_overflow_nor_stall(engine) {
        assert_eq!(over(generate(engine, 3000, |i| f16::from_f32((48 + i % 5) as f32))?).sum()?, 150_000.0);
        assert_eq!(over(&[bf16::ONE; 5000]).on(engine).sum()?, 5000.0);
    }

    fn a_float_sum_does_not_stall(engine) {
        assert_eq!(over(vec![1.0_f32; (1 << 24) + (1 << 20)]).on(engine).sum()?, 17_825_792.0);
    }

    fn integer_sums_do_not_wrap(engine) {
        assert_eq!(over(&[1_000_000_007_i32; 5000]).on(engine).sum()?, 5_000_000_035_000);
        assert_eq!(over(vec![100_i8; 70_000]).on(engine).sum()?, 7_000_000);
    }

    fn infinities_stay_infinite(engine) {
        assert_eq!(over(&[1.0, f32::INFINITY, 2.0]).on(engine).sum()?, f32::INFINITY);
        assert_eq!(over(&[f16::NEG_INFINITY, f16::MAX]).on(engine).sum()?, f32::NEG_INFINITY);
    }

    fn a_nan_wins_wherever_it_stands(engine) {
        for code in 0..120 {
            let (mut left, mut code) = (vec![-7.0, 4.0, f64::NAN, 2.0, 9.0], code);
            let mut order = vec![];
            for choices in (1..=5).rev() {
                order.push(left.remove(code % choices));
                code /= choices;
            }
            let (min, max) = over(&order).on(engine).reduce((Min, Max))?;
            assert!(min.is_nan() && max.is_nan(), "{order:?}");
            let numbers = over(&order).on(engine).filter(device_fn!(|x: f64| !x.is_nan()));
            assert_eq!(numbers.reduce((Min, Max))?, (-7.0, 9.0));
        }
    }

    fn the_first_nan_wins(engine) {
        let xs = generate(engine, 100_000, |i| if i == 4099 || i == 70_001 { f32::NAN } else { (i % 97) as f32 })?;
        let ((most, value), (least, _)) = over(&xs).reduce((ArgMax, ArgMin))?;
        assert_eq!((most, least, value.is_nan()), (4099, 4099, true));
        let numbers = over(&xs).filter(device_fn!(|x: f32| !x.is_nan()));
        assert_eq!(numbers.reduce((ArgMax, ArgMin))?, ((96, 96.0), (0, 0.0)));
    }

    fn the_first_tie_wins(engine) {
        let len = (1 << 20) + 3;
        let xs = generate(engine, len, |i| if [1025, 2048, 262_144, len - 1].contains(&i) { 8 } else { 0 })?;
        assert_eq!(over(&xs).reduce((ArgMax, ArgMin))?, ((1025, 8), (0, 0)));
    }

    fn data_may_equal_the_identity(engine) {
        assert_eq!(over(&[f32::INFINITY; 37]).on(engine).argmin()?, (0, f32::INFINITY));
        assert_eq!(over(&[f32::NEG_INFINITY; 37]).on(engine).argmax()?, (0, f32::NEG_INFINITY));
        assert_eq!(over(&[i32::MIN; 37]).on(engine).reduce((ArgMax, Max))?, ((0, i32::MIN), i32::MIN));
    }

    fn zeros_are_ordered_by_sign(engine) {
        for (zeros, plus, minus) in [([0.0_f32, -0.0], 0, 1), ([-0.0, 0.0], 1, 0)] {
            let (max, min, most, least) = over(&zeros).on(engine).reduce((Max, Min, ArgMax, ArgMin))?;
            assert_eq!((max.to_bits(), min.to_bits(), most.0, least.0), (0, 1 << 31, plus, minus));
        }
    }

    fn operands_keep_their_order(engine) {
        let maps = generate(engine, 200_003, |i| Affine(2 * (i % 1009) + 3, i.wrapping_mul(i).wrapping_add(1)))?;
        assert_eq!(over(&maps).combine()?, Affine(3_041_895_667, 2_304_073_766));
    }

    fn sizes_need_not_be_whole_words(engine) {
        let fields = |i: u32| [(i % 2) as f32, (i % 3) as f32, -((i % 2) as f32)];
        let halves = generate(engine, 1001, |i| Sums(fields(i).map(f16::from_f32)))?;
        assert_eq!(over(&halves).combine()?.0.map(f16::to_f32), [500.0, 1000.0, -500.0]);
        let bytes = generate(engine, 1001, |i| Maxima([251, 7, 100].map(|modulus| (i % modulus) as u8)))?;
        assert_eq!(over(&bytes).combine()?.0, [250, 6, 99]);
    }

    fn states_may_exceed_shared_memory(engine) {
        large_state::<200>(engine)?;
        large_state::<1024>(engine)?;
    }

    fn bits_depend_on_no_run_and_no_thread_count(engine) {
        let xs: Vec<f64> = (0..180_000_i64).map(|i| (7919 * i % 10_007 - 5003) as f64 / 10_007.0).collect();
        let (resident, expected) = (engine.upload(&xs)?, over(&xs).on(&Engine::cpu()).sum()?);
        assert!((expected - 0.553_512_541_221_145_2).abs() < 1e-9);
        for threads in [1, 2, 8] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for _ in 0..if cfg!(debug_assertions) { 10 } else { 200 } {
                assert_eq!(pool.install(|| over(&resident).sum())?.to_bits(), expected.to_bits());
            }
        }
    }
}
