//! The least items, and the keys of items that a mask skips.

use fastrand::Rng;
use reducible::prelude::*;
use reducible::{Bitmap, Error};

on_each_engine! {
    fn the_least_items_are_those_of_a_stable_sort(engine) {
        assert_eq!(over(&[5, i32::MIN, -3, 9]).on(engine).reduce(BottomK::<2>)?[..], [(1, i32::MIN), (2, -3)]);
        let mut rng = Rng::with_seed(4);
        for len in [1, 7, 300, 70_000] {
            let xs = Vec::from_iter((0..len).map(|_| rng.u16(..)));
            let mut sorted = Vec::from_iter(xs.iter().copied().enumerate());
            sorted.sort_by_key(|&(_, x)| x);
            assert_eq!(over(&xs).on(engine).reduce(BottomK::<40>)?[..], sorted[..len.min(40)]);
        }
        let floats = over(&[0.0, f32::NEG_INFINITY, -0.0, f32::NAN, 1.0]).on(engine).reduce((BottomK::<4>, ArgMin))?;
        assert_eq!(format!("{:?}", (&floats.0[..], floats.1)), "([(3, NaN), (1, -inf), (2, -0.0), (0, 0.0)], (3, NaN))");
    }

    fn the_key_of_a_masked_item_is_not_looked_at(engine) {
        let (xs, keys, mask) = ([1, 20, 3, 4, 50], [0, -1, 1, 0, -1], [true, false, true, true, false]);
        assert_eq!(over(&xs).on(engine).mask(&mask).by_key(&keys, 2).sum()?, [5, 3]);
        assert_eq!(over(&xs).on(engine).mask(Bitmap::new(&[0b11010][..], 1, 5)).by_key(&keys, 2).sum()?, [5, 3]);
        assert_eq!(over(&xs).on(engine).mask(&[false; 5]).by_key(&keys, 0).sum()?, []);
        assert_eq!(over(&xs).on(engine).mask(&[false; 5]).by_key(&[9; 5], 2).sum()?, [0, 0]);
    }

    fn masked_keys_leave_the_bits_of_the_others(engine) {
        let mut rng = Rng::with_seed(6);
        for (len, count) in [(50, 3), (300_000, 3), (300_000, 700), (300_000, 70_000), (100, 70_000)] {
            let xs = Vec::from_iter((0..len).map(|_| rng.f32()));
            let mut mask = Vec::from_iter((0..len).map(|_| rng.u8(..4) > 0));
            let bad = [-1, count as i64, i64::MIN, 1 << 32];
            let keys = Vec::from_iter(mask.iter().map(|&is_kept| if is_kept { rng.i64(0..count as i64) } else { bad[rng.usize(..4)] }));
            let kept = || (0..len).filter(|&index| mask[index]);
            let (kept_xs, kept_keys): (Vec<_>, Vec<_>) = kept().map(|index| (xs[index], keys[index])).unzip();
            let expected = over(&kept_xs).on(&Engine::cpu()).by_key(&kept_keys, count).reduce((Sum, Count))?;
            let query = |mask| over(&xs).on(engine).mask(mask).by_key(&keys, count);
            assert_eq!(query(&mask[..]).reduce((Sum, Count))?, expected);
            assert_eq!(query(&mask[..]).count()?, Vec::from_iter(expected.iter().map(|group| group.1)));

            let resident = (engine.upload(&xs)?, engine.upload(&mask)?, engine.upload(&keys)?);
            let (mut results, mut queue) = (engine.upload(&vec![(0.0, 0); count])?, engine.queue()?);
            queue.push(over(&resident.0).mask(&resident.1).by_key(&resident.2, count), (Sum, Count), &mut results)?;
            queue.wait()?;
            assert_eq!(results.to_vec()?, expected);

            let index = mask.iter().rposition(|is_kept| !is_kept).unwrap();
            mask[index] = true;
            let found = over(&xs).on(engine).mask(&mask).by_key(&keys, count).reduce((Sum, Count));
            assert_eq!(found, Err(Error::BadKey { index, key: keys[index].into(), count }));
        }
    }

    fn a_bad_key_comes_before_a_panic(engine) {
        for (len, count) in [(10, 2), (5000, 3000), (300_000, 3000)] {
            let (mut xs, mut keys) = (vec![1; len], vec![0_u32; len]);
            (xs[0], keys[len - 1]) = (0, 9999);
            let found = over(&xs).on(engine).by_key(&keys, count).map(device_fn!(|x: i32| 10 / x)).sum();
            assert_eq!(found, Err(Error::BadKey { index: len - 1, key: 9999, count }));
        }
    }
}
