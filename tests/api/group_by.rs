//! `group_by` and `runs` with every kind of key, against each group reduced alone.

use reducible::prelude::*;
use reducible::{Bitmap, Error, Top};

use crate::keyed::{TRACE, items, sparse, spreads, traces_alone};

/// Enough rows for threads, and for more groups than a `u16` counts.
const LEN: usize = 70_001;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reducible)]
enum Status {
    Open = 9,
    Lost = -4,
    Filled = 0,
}

#[device]
fn is_even((_, x): (usize, u32)) -> bool {
    x.is_multiple_of(2)
}

on_each_engine! {
    fn sparse_keys_of_any_spread(engine) {
        let xs = items(LEN);
        let resident = engine.upload(&xs)?;
        for numbers in spreads(LEN) {
            let ids = Vec::from_iter(numbers.iter().map(sparse));
            let found = over((0..LEN, &resident)).group_by(engine.upload(&ids)?).reduce(TRACE)?;
            assert!(found == traces_alone(&xs, |row| Some(ids[row]), |_| true), "{:?}", &numbers[..9]);
        }
        assert_eq!(over((0..0, &xs[..0])).on(engine).group_by(&[0_i64; 0]).reduce(TRACE)?, []);
    }

    fn wide_keys_of_any_spread(engine) {
        let xs = items(LEN);
        for numbers in spreads(LEN).iter().step_by(2) {
            // Many keys share either half.
            let (high, low): (Vec<_>, Vec<_>) = numbers.iter().map(|n| (sparse(&(n % 7)), u64::from(n / 7))).unzip();
            let found = over((0..LEN, &xs)).on(engine).group_by((&high, &low)).reduce(TRACE)?;
            assert!(found == traces_alone(&xs, |row| Some((high[row], low[row])), |_| true), "{:?}", &numbers[..9]);
        }
    }

    fn keys_ascend_as_their_derived_order_does(engine) {
        let xs = items(3000);
        let status = Vec::from_iter(xs.iter().map(|x| [Status::Open, Status::Lost, Status::Filled][*x as usize % 3]));
        let pairs = Vec::from_iter(xs.iter().map(|x| [(x >> 8) as i8 / 64, (x >> 16) as i8 / 100]));
        let bits = Vec::from_iter(xs.iter().map(|x| (x >> 24) as u8));
        let keys = (&status, (&pairs, Bitmap::new(&bits, 0, xs.len())));
        let key = |row: usize| Some((status[row], (pairs[row], bits[row / 8] >> (row % 8) & 1 == 1)));
        assert_eq!(over((0..xs.len(), &xs)).on(engine).group_by(keys).reduce(TRACE)?, traces_alone(&xs, key, |_| true));

        // The compiler lays the larger members of a tuple out first.
        let mixed = device_fn!(|(_, x): (usize, u32)| (x as u8 % 3, i64::from(x >> 8) % 3 - 1, (x >> 16) as i16 / 9000));
        let key = |row: usize| Some((xs[row] as u8 % 3, i64::from(xs[row] >> 8) % 3 - 1, (xs[row] >> 16) as i16 / 9000));
        assert_eq!(over((0..xs.len(), &xs)).on(engine).group_by(mixed).reduce(TRACE)?, traces_alone(&xs, key, |_| true));

        #[derive(Clone, Copy, Debug, PartialEq, Reducible)]
        #[repr(u128)]
        enum Size {
            Small = 1,
            Huge = u128::MAX,
        }
        assert_eq!(over(0..2).on(engine).group_by(&[Size::Huge, Size::Small]).max()?, [(Size::Small, 1), (Size::Huge, 0)]);

        let extremes = [i128::MAX, 0, i128::MIN, -1, 1 << 64, 0];
        let counts = over(&extremes).on(engine).group_by(&extremes).count()?;
        assert_eq!(counts, [(i128::MIN, 1), (-1, 1), (0, 2), (1 << 64, 1), (i128::MAX, 1)]);
    }

    fn an_item_that_is_skipped_before_takes_no_place(engine) {
        let (xs, even) = (items(LEN), device_fn!(|item: (usize, u32)| is_even(item)));
        let (mask, all) = (Vec::from_iter(xs.iter().map(|x| x % 2 == 0)), || over((0..LEN, &xs)).on(engine));
        for count in [5, 256, 40_000] {
            let ids = Vec::from_iter(xs.iter().map(|x| x / 2 % count));
            let id = device_fn!([count] |(_, x): (usize, u32)| x / 2 % count);
            let before = traces_alone(&xs, |row| mask[row].then_some(ids[row]), |_| true);
            assert!(all().filter(even).group_by(&ids).reduce(TRACE)? == before);
            assert!(all().mask(&mask).group_by(id).reduce(TRACE)? == before);
            let after = traces_alone(&xs, |row| Some(ids[row]), is_even);
            assert!(all().group_by(id).filter(even).reduce(TRACE)? == after);
            assert!(all().group_by(&ids).mask(&mask).reduce(TRACE)? == after);
            assert_eq!(all().filter(even).group_by(id).count()?.iter().map(|(_, n)| n).sum::<usize>(), over(&mask).sum()? as usize);
        }
        assert_eq!(over(&[1.0, f32::NAN]).on(engine).mask(&[false, true]).skip_nan().group_by(&[1, 2]).max()?, []);
    }

    fn a_function_gets_the_mapped_item_and_only_a_kept_one(engine) {
        let quotients = over(&[6, 0, 3, 2, 7]).on(engine).filter(device_fn!(|x: i32| x != 0)).map(device_fn!(|x: i32| x * 2));
        let widths = engine.upload(&[12])?;
        let found = quotients.group_by(device_fn!([widths] |x: i32| widths[0] / x > 1)).argmax()?;
        assert_eq!(found, [(false, (4, 14)), (true, (2, 6))]);
    }

    fn every_terminal_follows(engine) {
        let (xs, ids) = (engine.upload(&[4.0_f32, 7.0, -1.0, 1.0, 9.0, 2.0])?, engine.upload(&[70_u64, 5, 8, 70, 5, 70])?);
        let groups = || over(&xs).filter(device_fn!(|x: f32| x > 0.0)).group_by(&ids);
        assert_eq!(groups().prefixes().sum()?, [4.0, 7.0, 0.0, 5.0, 16.0, 7.0]);
        assert_eq!(groups().prefixes().reversed().exclusive().count()?, [2, 1, 0, 1, 0, 0]);
        assert_eq!(groups().median()?, [(5, 8.0), (70, 2.0)]);
        assert_eq!(groups().top_k(1)?, [(5, vec![(4, 9.0)]), (70, vec![(0, 4.0)])]);
        assert_eq!(groups().quantiles(&[0.0, 1.0])?, [(5, vec![7.0, 9.0]), (70, vec![1.0, 4.0])]);
        assert_eq!(groups().reduce(TopK::<64>)?[1].1[..], [(0, 4.0), (5, 2.0), (3, 1.0)]);
        assert_eq!(groups().explain(Sum)?.is_gpu(), over(&xs).explain(Sum)?.is_gpu());
        groups().warm_up(Sum)?;

        let (mut sums, mut best) = (engine.upload(&[(1_u64, 1.0_f32); 3])?, engine.upload(&[(0, 0.0); 2])?);
        assert_eq!((groups().reduce_into(Sum, &mut sums)?, groups().select_into(Top(1), &mut best)?), (2, 2));
        assert_eq!((sums.to_vec()?, best.to_vec()?), (vec![(5, 16.0), (70, 7.0), (1, 1.0)], vec![(4, 9.0), (0, 4.0)]));
        let mut queue = engine.queue()?;
        assert_eq!(queue.push(over(&xs).group_by(&[3_u64, 3, 2, 2, 1, 1]), Max, &mut sums)?, 3);
        queue.wait()?;
        assert_eq!(sums.to_vec()?, [(1, 9.0), (2, 1.0), (3, 7.0)]);

        let mut own = engine.upload(&[1, 2, 3, 4, 5])?;
        over(&mut own).group_by(device_fn!(|x: i32| x % 2)).prefixes().reduce_in_place(WrappingSum)?;
        assert_eq!(own.to_vec()?, [1, 2, 4, 6, 9]);
    }

    fn an_array_and_its_keys_may_differ_in_shape(engine) {
        let (matrix, keys) = (ndarray::array![[1.0, f32::NAN, 3.0], [4.0, 5.0, 6.0]], ndarray::array![1, 2, 1, 3, 3, 1]);
        assert_eq!(over(&matrix).on(engine).skip_nan().group_by(&keys).sum()?, [(1, 10.0), (3, 9.0)]);
    }

    fn errors_name_their_cause(engine) {
        let groups = || over(&[1, -2, 3]).on(engine).group_by(&[9_u8, 4, 1]);
        assert_eq!(groups().filter(device_fn!(|x: i32| x > 0)).max(), Err(Error::Empty { group: Some(1) }));
        assert_eq!(groups().reduce_into(Max, &mut [(0, 0); 2]), Err(Error::ShortDestination { results: 3, len: 2 }));
        let unequal = Err(Error::UnequalLengths { first: 3, other: 2 });
        assert_eq!(over(&[1, 2, 3]).on(engine).group_by(&[1, 2]).count(), unequal);
        assert_eq!(over(&[1, 2, 3]).on(engine).mask(&[true; 3]).group_by(&[1, 2]).count(), unequal);
        let endless = over(0..1_u64 << 41).on(engine).group_by(device_fn!(|n: u64| n > 9)).count();
        assert_eq!(endless, Err(Error::TooLong { len: 1 << 41, limit: 1 << 40 }));
    }

    fn runs_take_the_same_keys(engine) {
        let xs = items(LEN);
        for longest in [1, 3, 700] {
            let mut rng = fastrand::Rng::with_seed(3);
            let numbers = Vec::from_iter((0_u32..).flat_map(|n| std::iter::repeat_n(n, rng.usize(1..=longest))).take(LEN));
            let (wide, flags): (Vec<_>, Vec<_>) = numbers.iter().map(|n| (sparse(&(n / 2 % 3)), n % 2 == 0)).unzip();
            let runs = numbers.chunk_by(|a, b| a == b).map(|run| ((sparse(&(run[0] / 2 % 3)), run[0] % 2 == 0), run.len()));
            let expected = Vec::from_iter(runs);
            assert!(over(&xs).on(engine).runs((&wide, &flags)).count()? == expected);
            assert!(over((&wide, &flags)).on(engine).runs(device_fn!(|key: (i64, bool)| key)).count()? == expected);
        }
        let sides = over(&[1.0, 5.0, 3.0]).on(engine).runs(&[Status::Open, Status::Open, Status::Lost]);
        assert_eq!(sides.median()?, [(Status::Open, 3.0), (Status::Lost, 3.0)]);
    }
}

#[test]
fn generic_code_can_pass_its_keys_on() -> Result<(), Error> {
    fn of_integers<I: reducible::Integers>(keys: I) -> Result<Vec<(I::Item, usize)>, Error> {
        over(0..3).runs(keys).count()
    }
    fn of_any<K: reducible::Keys<u8, Form>, Form>(keys: K) -> Result<Vec<(K::Key, usize)>, Error> {
        over(0..3).group_by(keys).count()
    }
    fn groups<P: reducible::Pipeline<i32>, G: reducible::Many>(
        query: reducible::Query<&[i32], P, G>,
    ) -> Result<usize, Error> {
        query.count().map(|counts| counts.len())
    }
    assert_eq!(groups(over(&[1, 2, 3][..]).runs([7, 7, 1]))?, 2);
    assert_eq!(of_integers([7, 7, 1])?, [(7, 2), (1, 1)]);
    assert_eq!(of_any([true, true, false])?, of_any(|n: u8| n < 2)?);
    Ok(())
}

#[test]
fn a_plain_closure_gives_keys_on_the_cpu() -> Result<(), Error> {
    let (xs, names) =
        (Engine::auto().upload(&[0_usize, 1, 2, 1])?, ["ab", "c", "de"].map(String::from));
    assert_eq!(over(&xs).group_by(|x: usize| names[x].len()).sum()?, [(1, 2), (2, 2)]);
    Ok(())
}

/// Keys with equal low bits, or with equal high ones, would crowd a table whose hash they could foresee.
#[test]
fn no_pattern_of_keys_is_slow() -> Result<(), Error> {
    for shift in [0, 20, 44] {
        let counts = over(0..1_u64 << 18)
            .on(&Engine::cpu())
            .group_by(|n: u64| (n << shift, n << shift))
            .count()?;
        assert_eq!(counts.len(), 1 << 18);
    }
    Ok(())
}
