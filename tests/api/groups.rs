//! Axes, segments, keys and runs, against each group reduced alone.

use fastrand::Rng;
use reducible::prelude::*;
use reducible::{Buffer, Error};

fn floats(len: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(1);
    (0..len).map(|_| (rng.f32() - 0.5) * 2_f32.powi(rng.i32(-8..8))).collect()
}

/// The sum of the items at `positions`, and the index of the greatest among them.
fn alone(xs: &[f32], positions: impl IntoIterator<Item = usize>) -> (f32, Option<(usize, f32)>) {
    let group: Vec<_> = positions.into_iter().map(|position| xs[position]).collect();
    over(group).on(&Engine::cpu()).reduce(BOTH).unwrap()
}

const BOTH: (Sum, Optional<ArgMax>) = (Sum, Optional(ArgMax));

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
enum Side {
    Left = 3,
    Right = 7,
}

on_each_engine! {
    /// The expected groups come from plain loops over every place in the shape.
    fn each_place_along_the_other_axes_is_a_group(engine) {
        let (xs, mut rng) = (floats(6000), Rng::with_seed(2));
        let resident = engine.upload(&xs)?;
        for _ in 0..if engine.to_string().starts_with("CPU") { 300 } else { 12 } {
            let shape: Vec<_> = (0..rng.usize(..5)).map(|_| [0, 1, 2, 3, 3, 5, 18, 20][rng.usize(..8)]).collect();
            let strides: Vec<_> = shape.iter().map(|_| [0, 1, -1, 3, 20, -18, 39][rng.usize(..7)]).collect();
            let mut axes: Vec<_> = (0..shape.len()).filter(|_| rng.bool()).collect();
            rng.shuffle(&mut axes);

            let kept = (0..shape.len()).filter(|axis| !axes.contains(axis));
            let mut groups = vec![vec![]; kept.clone().map(|axis| shape[axis]).product()];
            for number in 0..shape.iter().product() {
                let along = |axis: usize| number / shape[axis + 1..].iter().product::<usize>() % shape[axis];
                let position = (0..shape.len()).map(|axis| along(axis) as isize * strides[axis]).sum::<isize>();
                groups[kept.clone().fold(0, |group, axis| group * shape[axis] + along(axis))].push((3000 + position) as usize);
            }
            let expected: Vec<_> = groups.into_iter().map(|group| alone(&xs, group)).collect();
            let found = over(&resident).strided(3000, &shape, &strides).axes(&axes).reduce(BOTH)?;
            assert_eq!(found, expected, "{shape:?} by {strides:?} along {axes:?}");
        }
    }

    fn a_float_sum_does_not_stall_on_the_slow_axis(engine) {
        let len = (1 << 24) + (1 << 20);
        let ones = engine.upload(&vec![1.0_f32; 2 * len])?;
        assert_eq!(over(&ones).shape(&[len, 2]).axes(&[0]).sum()?, [17_825_792.0; 2]);
        assert_eq!(over(vec![1.0_f32; len]).on(engine).by_key(vec![0_u8; len], 1).sum()?, [17_825_792.0]);
    }

    fn an_empty_axis_gives_empty_groups_or_none(engine) {
        let along = |axis| over(&[0.0_f32; 0]).on(engine).shape(&[0, 3]).axes(&[axis]);
        let found = along(0).reduce((Sum, Product, Mean))?;
        assert!(found.len() == 3 && found.iter().all(|&(sum, product, mean)| (sum, product) == (0.0, 1.0) && mean.is_nan()));
        assert_eq!(along(0).max(), Err(Error::Empty { group: Some(0) }));
        assert_eq!(along(1).max()?, []);
        assert_eq!(over(&[0.0_f32; 0]).on(engine).shape(&[0, 3]).max(), Err(Error::Empty { group: None }));
    }

    fn no_axes_leave_each_item_alone(engine) {
        let square = over(&[1_i32, 2, 3, 4]).on(engine).shape(&[2, 2]);
        assert_eq!(square.clone().axes(&[]).sum()?, [1_i64, 2, 3, 4]);
        assert_eq!(square.sum()?, 10_i64);
        assert_eq!(over(&[7]).on(engine).shape(&[]).axes(&[]).max()?, [7]);
        assert_eq!(over(&[7, 8]).on(engine).axes(&[0]).max()?, [8]);
    }

    fn an_index_counts_in_the_order_of_the_view(engine) {
        let backwards = over(&[3_i64, 9, 1, 9, 5, 1, 7]).on(engine).strided(6, &[7], &[-1]);
        assert_eq!(backwards.reduce((ArgMin, ArgMax))?, ((1, 1), (3, 9)));
    }

    fn adaptors_stand_on_either_side(engine) {
        let (xs, mask) = ([5, 1, 8, 2, 7, 9], [true, true, true, true, true, false]);
        let doubled = over((10..16, &xs)).on(engine).map(device_fn!(|(at, x): (u8, i32)| (at, 2 * x)));
        let columns = doubled.shape(&[2, 3]).mask(&mask).axes(&[0]).enumerate();
        let large = columns.filter(device_fn!(|(_, (_, x)): (usize, (u8, i32))| x > 2));
        assert_eq!(large.reduce(Last)?, [(1, (13, 4)), (1, (14, 14)), (0, (12, 16))]);

        let by_key = over(&xs).on(engine).by_key(&[1, 0, 0, 1, 0, 1], 3).mask(&mask).enumerate();
        assert_eq!(by_key.clone().reduce(Optional(Last))?, [Some((4, 7)), Some((3, 2)), None]);
        assert_eq!(by_key.count()?, [3, 2, 0]);
        let negated = device_fn!(|x: i32| -x);
        assert_eq!(over(&xs).on(engine).segments(&[0, 3, 6]).max_by_key(negated)?, [1, 2]);
    }

    fn segments_may_be_empty(engine) {
        let segments = || over(&[4, -1, 6, 2, 9]).on(engine).segments(&[0, 0, 3, 3, 5, 5]);
        assert_eq!(segments().sum()?, [0_i64, 9, 0, 11, 0]);
        assert_eq!(segments().reduce(Optional(Max))?, [None, Some(6), None, Some(9), None]);
        assert_eq!(segments().max(), Err(Error::Empty { group: Some(0) }));
        let large = filtered(device_fn!(|x: i32| x > 4), Max);
        let parts = over(&[4, -1, 6, 2, 9]).on(engine).segments(&[1, 3, 4, 5]);
        assert_eq!(parts.reduce((Sum, large)), Err(Error::Empty { group: Some(1) }));
    }

    fn offsets_and_keys_are_any_integers_anywhere(engine) {
        let xs = floats(300);
        let (resident, expected) = (engine.upload(&xs)?, [alone(&xs, 2..100), alone(&xs, 100..127)]);
        assert_eq!(over(&resident).segments(&[2_i8, 100, 127]).reduce(BOTH)?, expected);
        assert_eq!(over(&xs).segments(engine.upload(&[2_u128, 100, 127])?).reduce(BOTH)?, expected);
        assert_eq!(over(&resident).segments(engine.upload(&[2_usize, 100, 127])?).reduce(BOTH)?, expected);

        let sums = [0, 1, 2].map(|key| alone(&xs, (key..300).step_by(3)).0);
        assert_eq!(over(&resident).by_key(Vec::from_iter((0..300).map(|n| (n % 3) as i8)), 1000).sum()?[..3], sums);
        assert_eq!(over(&xs).by_key(engine.upload(&Vec::from_iter((0..300).map(|n: i128| n % 3)))?, 3).sum()?, sums);
    }

    fn runs_come_with_their_keys(engine) {
        let (xs, mut rng, mut keys, mut expected) = (floats(400_000), Rng::with_seed(3), vec![], vec![]);
        while keys.len() < xs.len() {
            let longest = [1, 3, 40, 9000][rng.usize(..4)];
            let end = xs.len().min(keys.len() + rng.usize(1..=longest));
            let key = [i64::MIN, 0, 1 << 32][expected.len() % 3];
            expected.push((key, alone(&xs, keys.len()..end)));
            keys.resize(end, key);
        }
        assert_eq!(over(&xs).runs(engine.upload(&keys)?).reduce(BOTH)?, expected);
        assert_eq!(over(&xs[..0]).on(engine).runs(&keys[..0]).reduce(BOTH)?, []);
        let positive = over(&[1, 2, -3, 4]).on(engine).runs(&[5_u8, 5, 6, 7]).filter(device_fn!(|x: i32| x > 0));
        assert_eq!(positive.min(), Err(Error::Empty { group: Some(1) }));
    }

    fn bits_by_key_depend_on_no_run_and_no_thread_count(engine) {
        let xs: Vec<f64> = (0..180_000_i64).map(|i| (7919 * i % 10_007 - 5003) as f64 / 10_007.0).collect();
        let keys = engine.upload(&Vec::from_iter((0..180_000).map(|i: u32| i / 60_000)))?;
        let expected: Vec<_> = xs.chunks(60_000).map(|part| over(part).on(&Engine::cpu()).sum().unwrap()).collect();
        for (sum, exact) in expected.iter().zip([0.583_391_625_861_896_7, 0.517_837_513_740_381_8, -0.547_716_598_381_133_2]) {
            assert!((sum - exact).abs() < 1e-9);
        }
        let xs = engine.upload(&xs)?;
        for threads in [1, 2, 8] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for _ in 0..if cfg!(debug_assertions) { 3 } else { 200 } {
                assert_eq!(pool.install(|| over(&xs).by_key(&keys, 3).sum())?, expected);
            }
        }
    }

    fn results_go_to_the_start_of_a_buffer(engine) {
        let rows = || over(&[1, 8, 3, 4, 5, 6]).shape(&[2, 3]).axes(&[1]);
        let (mut on_host, mut resident) = ([-1; 3], engine.upload(&[-1; 3])?);
        assert_eq!(rows().on(engine).reduce_into(Max, &mut on_host[..])?, 2);
        assert_eq!(rows().reduce_into(Min, &mut resident)?, 2);
        assert_eq!((on_host, resident.to_vec()?), ([8, 6, -1], vec![1, 4, -1]));
        assert_eq!(over(&resident).max()?, 4);

        let each = over(&[9; 4]).axes(&[]);
        assert_eq!(each.reduce_into(Max, &mut resident), Err(Error::ShortDestination { results: 4, len: 3 }));
        assert_eq!(resident.to_vec()?, [1, 4, -1]);

        let mut runs: Buffer<(u8, Side)> = engine.upload(&[(0, Side::Left); 3])?;
        let sides = [Side::Left, Side::Right, Side::Right];
        assert_eq!(over(&sides).runs(&[4_u8, 4, 2]).reduce_into(Last, &mut runs)?, 2);
        assert_eq!(runs.to_vec()?, [(4, Side::Right), (2, Side::Right), (0, Side::Left)]);
    }

    fn the_largest_states_work_in_groups(engine) {
        let rows: Vec<[f64; 1024]> = (0..600).map(|i| std::array::from_fn(|j| (i % 2 + j) as f64)).collect();
        let expected = [0, 1].map(|odd| std::array::from_fn(|j| 300.0 * (odd + j) as f64));
        let rows = engine.upload(&rows)?;
        assert!(over(&rows).shape(&[300, 2]).axes(&[0]).sum()? == expected);
        assert!(over(&rows).by_key(Vec::from_iter((0..600).map(|i| i % 2)), 2).sum()? == expected);
    }
}

#[test]
fn keys_may_be_of_a_type_that_is_generic() -> Result<(), Error> {
    fn counts(keys: impl reducible::Integers) -> Result<Vec<usize>, Error> {
        over(0..3).by_key(keys, 2).count()
    }
    assert_eq!((counts([1_u8, 0, 1])?, counts(&vec![0_i64; 3])?), (vec![1, 2], vec![3, 0]));
    Ok(())
}
