//! Prefixes: what each one is, and the faults that other scans have.

use reducible::Error;
use reducible::ndarray_0_17::{ReduceArray, ndarray::array};
use reducible::prelude::*;

/// The map `x -> a * x + b`.
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Affine(i32, i32);

#[device]
impl Monoid for Affine {
    fn identity() -> Self {
        Affine(1, 0)
    }

    fn combine(self, next: Self) -> Self {
        Affine(self.0 * next.0, self.1 * next.0 + next.1)
    }
}

/// Floats so far apart that each order of addition rounds its own way.
pub fn spread(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..len).map(|_| (rng.f32() - 0.5) * 2_f32.powi(rng.i32(-12..12))).collect()
}

on_each_engine! {
    fn each_prefix_has_the_bits_that_it_has_alone(engine) {
        let (xs, cpu) = (spread(17_000), &Engine::cpu());
        let backwards = Vec::from_iter(xs.iter().rev().copied());
        let (all, both) = (over(&xs).on(engine).prefixes(), (Sum, Optional(ArgMax)));
        let (inclusive, exclusive) = (all.clone().reduce(both)?, all.clone().exclusive().reduce(both)?);
        let (reversed, after) = (all.clone().reversed().reduce(both)?, all.reversed().exclusive().reduce(both)?);
        for end in (0..600).chain((600..xs.len()).filter(|end| (end + 1) % 512 < 3)) {
            let alone = |items: &[f32]| over(items).on(cpu).reduce(both);
            assert_eq!((inclusive[end], exclusive[end]), (alone(&xs[..=end])?, alone(&xs[..end])?), "{end}");
            let place = xs.len() - 1 - end;
            assert_eq!((reversed[place], after[place]), (alone(&backwards[..=end])?, alone(&backwards[..end])?), "{end}");
        }
    }

    fn a_running_sum_never_falls_and_ends_on_the_sum(engine) {
        for gap in [1, 16, 8192] {
            let mut xs = vec![0.0_f32; 3 * gap + 1];
            (xs[0], xs[gap], xs[2 * gap]) = (16_777_216.0, 1.0, 1.0);
            let sums = over(&xs).on(engine).prefixes().sum()?;
            assert!(sums.is_sorted() && sums[2 * gap] == sums[3 * gap], "{gap}");
        }
        for xs in [vec![0.1_f32; 100_000], spread(100_000).into_iter().map(f32::abs).collect()] {
            let sums = over(&xs).on(engine).prefixes().sum()?;
            assert!(sums.is_sorted());
            assert_eq!(sums[xs.len() - 1], over(&xs).sum()?);
        }
    }

    fn a_running_maximum_shows_no_seed(engine) {
        let peaks = over(&[f32::NEG_INFINITY, -4.0, -6.0, f32::NAN, 1.0]).on(engine).prefixes().max()?;
        assert_eq!(format!("{peaks:?}"), "[-inf, -4.0, -4.0, NaN, NaN]");
    }

    fn operands_keep_their_order(engine) {
        let steps = over([Affine(2, 1), Affine(3, 5), Affine(7, 2)]).on(engine).prefixes();
        assert_eq!(steps.clone().combine()?, [Affine(2, 1), Affine(6, 8), Affine(42, 58)]);
        assert_eq!(steps.reversed().combine()?, [Affine(42, 23), Affine(21, 11), Affine(7, 2)]);
    }

    fn a_scan_can_replace_its_items(engine) {
        let mut counts = engine.upload(&[4_i64, 7, 1, 9])?;
        over(&mut counts).on(engine).prefixes().exclusive().reduce_in_place(WrappingSum)?;
        assert_eq!(counts.to_vec()?, [0, 4, 11, 12]);
        assert_eq!(over(&[90_i8; 3]).on(engine).prefixes().exclusive().sum()?, [0, 90, 180]);

        let xs = spread(300 * 1100);
        let (mut on_host, mut resident) = (xs.clone(), engine.upload(&xs)?);
        over(&mut on_host).on(engine).prefixes().exclusive().reversed().reduce_in_place(Sum)?;
        assert!(on_host == over(&xs).prefixes().exclusive().reversed().sum()?);
        let columns = over(&mut resident).shape(&[300, 1100]).axes(&[0]).prefixes().exclusive();
        let mut queue = engine.queue()?;
        queue.push_in_place(columns, Sum).and_then(|()| queue.wait())?;
        assert!(resident.to_vec()? == over(&xs).shape(&[300, 1100]).axes(&[0]).prefixes().exclusive().sum()?);

        let mut gaps = [1.0_f32, 9.0, 2.0];
        over(&mut gaps).mask(&[true, false, true]).on(engine).prefixes().reduce_in_place(Sum)?;
        assert_eq!(gaps, [1.0, 1.0, 3.0]);
        let backwards = over(&mut gaps).strided(2, &[3], &[-1]).on(engine).prefixes().reduce_in_place(Sum);
        assert!(matches!(backwards, Err(Error::BadShape(_))));
        let bad_key = over(&mut gaps).by_key(&[0, 0, 1], 1).on(engine).prefixes().reduce_in_place(Sum);
        assert_eq!((bad_key, gaps), (Err(Error::BadKey { index: 2, key: 1, count: 1 }), [1.0, 1.0, 3.0]));
    }

    fn a_result_lies_where_its_item_stands(engine) {
        let xs = over([1_u32, 2, 3, 4, 5, 6]).on(engine);
        assert_eq!(xs.clone().shape(&[2, 3]).axes(&[0]).prefixes().sum()?, [1, 2, 3, 5, 7, 9]);
        assert_eq!(xs.clone().shape(&[2, 3]).axes(&[1]).prefixes().reversed().sum()?, [6, 5, 3, 15, 11, 6]);
        assert_eq!(xs.clone().strided(5, &[2, 2], &[-3, -2]).prefixes().sum()?, [6, 10, 13, 14]);
        assert_eq!(xs.clone().segments(&[1, 3, 3, 5]).prefixes().sum()?, [0, 2, 5, 4, 9, 0]);
        assert_eq!(xs.clone().runs(&[7, 7, 2, 2, 2, 7]).prefixes().count()?, [1, 2, 1, 2, 3, 1]);
        let peaks = xs.clone().by_key(&[1, 0, 1, 0, 1, 1], 2).prefixes().reversed().argmax()?;
        assert_eq!(peaks, [(5, 6), (3, 4), (5, 6), (3, 4), (5, 6), (5, 6)]);
        let kept = xs.mask([true, false, true, false, true, true]);
        assert_eq!(kept.by_key(&[0, -1, 0, 0, 1, 0], 2).prefixes().sum()?, [1, 0, 4, 4, 5, 10]);

        let matrix = array![[1_u32, 2, 3], [4, 5, 6]];
        let sums = over(matrix.t()).on(engine).axes(&[0]).prefixes().reduce_array(Sum)?;
        assert_eq!(sums, array![[1, 4], [3, 9], [6, 15]].into_dyn());
    }

    fn a_prefix_with_no_item_is_an_empty_group(engine) {
        let even = over([3, 5, 4, 7]).on(engine).filter(device_fn!(|x: i32| x % 2 == 0)).prefixes();
        assert_eq!(even.clone().reduce(Optional(Max))?, [None, None, Some(4), Some(4)]);
        assert_eq!(even.clone().max(), Err(Error::Empty { group: Some(0) }));
        assert_eq!(even.reversed().max(), Err(Error::Empty { group: Some(3) }));
        let xs = over([3, 5, 4]).on(engine);
        assert_eq!(xs.clone().shape(&[3]).prefixes().exclusive().max(), Err(Error::Empty { group: Some(0) }));
        assert_eq!(xs.segments(&[0, 2]).prefixes().max(), Err(Error::Empty { group: Some(2) }));
        assert_eq!(over::<[i32; 0]>([]).on(engine).prefixes().max()?, []);
    }

    fn no_exclusive_prefix_has_the_last_item(engine) {
        let mut xs = vec![1_i32; 48];
        xs[47] = 0;
        let shares = over(&xs).on(engine).map(device_fn!(|x: i32| (1 / x) as f32)).prefixes().exclusive().sum()?;
        assert_eq!(shares[47], 47.0);
    }

    fn a_destination_takes_prefixes_or_is_left_alone(engine) {
        let (xs, mut sums, mut queue) = (engine.upload(&[1.0_f32, 2.0, 4.0])?, engine.upload(&[9.0; 4])?, engine.queue()?);
        assert_eq!(queue.push(over(&xs).prefixes(), Sum, &mut sums)?, 3);
        queue.wait()?;
        assert_eq!(sums.to_vec()?, [1.0, 3.0, 7.0, 9.0]);
        let short = over(&[0.0; 5]).on(engine).prefixes().reduce_into(Sum, &mut sums);
        assert_eq!(short, Err(Error::ShortDestination { results: 5, len: 4 }));
        let bad = over(&xs).segments(&[0, 2, 1]).prefixes().reduce_into(Sum, &mut sums);
        assert_eq!(bad, Err(Error::BadOffset { index: 2, offset: 1, len: 3 }));
        assert_eq!(sums.to_vec()?, [1.0, 3.0, 7.0, 9.0]);
    }

    fn pieces_give_the_prefixes_of_the_whole(engine) {
        let (mut xs, both) = (spread(20_000), (Sum, Max));
        xs.iter_mut().skip(1).step_by(7).for_each(|x| *x = f32::NAN);
        let whole = over(&xs).skip_nan().prefixes().reduce(both)?;
        let (mut running, mut rest) = (Running::new(both), &xs[..]);
        for (turn, len) in [1, 1, 0, 30, 5, 4059, 3, 9000, 16, 6885].into_iter().enumerate() {
            let (done, piece) = (xs.len() - rest.len(), over(rest.split_off(..len).unwrap()).on(engine).skip_nan());
            match turn % 4 {
                3 => running.push(piece)?,
                _ => assert!(running.push_prefixes(piece)? == whole[done..done + len], "{turn}"),
            }
        }
        assert_eq!(running.finish()?, whole[xs.len() - 1]);

        let mut peak = Running::new(Max);
        let failed = peak.push_prefixes(over(&[f32::NAN, 9.0]).on(engine).skip_nan());
        assert_eq!(failed, Err(Error::Empty { group: Some(0) }));
        assert_eq!(peak.push_prefixes(over(&[2.0, 1.0]).on(engine))?, [2.0, 2.0]);
    }

    fn long_host_data_gives_every_prefix(engine) {
        let xs = spread(if cfg!(debug_assertions) { 300_000 } else { 9_000_001 });
        let query = |engine| over((0..xs.len(), &xs)).on(engine).map(device_fn!(|(n, x): (usize, f32)| x + (n % 3) as f32)).prefixes();
        let cpu = &Engine::cpu();
        assert!(query(engine).sum()? == query(cpu).sum()?);
        let peaks = |engine| query(engine).exclusive().reversed().reduce((Sum, Optional(Max)));
        assert!(peaks(engine)? == peaks(cpu)?);
    }
}
