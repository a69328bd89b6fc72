//! Shapes, axes, offsets and keys that are wrong, wherever they lie.

use reducible::Error;
use reducible::prelude::*;

#[track_caller]
fn assert_bad_shape<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) {
    assert!(matches!(&outcome, Err(Error::BadShape(text)) if text.contains(words)), "{outcome:?}");
}

on_each_engine! {
    fn a_shape_has_to_fit(engine) {
        let xs = engine.upload(&[1_u8; 6])?;
        assert_bad_shape(over(&xs).shape(&[2, 2]).sum(), "[2, 2] has 4 items, but the source has 6");
        assert_bad_shape(over(&xs).shape(&[1; 13]).sum(), "more than 12 dimensions");
        assert_bad_shape(over(&xs).shape(&[(1 << 63) + 3, 2]).sum(), "multiply to more than");
        assert_bad_shape(over(&xs).shape(&[0, usize::MAX]).axes(&[0]).sum(), "multiply to more than");
        let strided = |offset, shape: &[usize], strides: &[isize]| over(&xs).strided(offset, shape, strides).sum();
        assert_bad_shape(strided(0, &[2, 3], &[3]), "a stride for each axis");
        assert_bad_shape(strided(1, &[2, 3], &[3, 1]), "reaches position 6");
        assert_bad_shape(strided(1, &[3], &[-1]), "reaches position -1");
        assert_bad_shape(strided(0, &[3], &[isize::MIN]), "reaches position -18446744073709551616");
        assert_bad_shape(strided(usize::MAX, &[2], &[1]), "reaches position 18446744073709551615");
        assert_eq!(strided(5, &[1, 4], &[isize::MIN, 0])?, 4);
        assert_eq!(strided(usize::MAX, &[0, 4], &[isize::MAX; 2])?, 0);
    }

    fn each_axis_is_named_once(engine) {
        let along = |axes: &[usize]| over(&[1_u8; 6]).on(engine).shape(&[2, 3]).axes(axes).sum();
        assert_eq!(along(&[0, 2]), Err(Error::NoSuchAxis { axis: 2, dimensions: 2 }));
        assert_eq!(along(&[1, 0, 1]), Err(Error::RepeatedAxis(1)));
    }

    fn the_first_bad_offset_is_named(engine) {
        let xs = engine.upload(&[4_i32, -1, 6, 2, 9])?;
        let sums = |offsets: &[i64]| over(&xs).segments(engine.upload(offsets)?).sum();
        for (offsets, index, offset) in [(&[0, 4, 2, 5][..], 2, 2), (&[0, 6], 1, 6), (&[-1, 3], 0, -1), (&[i64::MAX], 0, i64::MAX)] {
            assert_eq!(sums(offsets), Err(Error::BadOffset { index, offset: offset.into(), len: 5 }));
        }
        let mut many = vec![2; 300_000];
        (many[170_001], many[290_000]) = (1, -5);
        assert_eq!(sums(&many), Err(Error::BadOffset { index: 170_001, offset: 1, len: 5 }));
        assert_eq!(sums(&[]), Err(Error::NoOffsets));
        let wide = over(&xs).segments(engine.upload(&[0, (1_u128 << 64) + 1])?).sum();
        assert_eq!(wide, Err(Error::BadOffset { index: 1, offset: (1 << 64) + 1, len: 5 }));
        assert_eq!(sums(&[0, 5])?, [20]);
    }

    fn the_first_bad_key_is_named(engine) {
        let xs = engine.upload(&vec![1.0_f32; 300_000])?;
        for (count, key) in [(3, 3), (3, -1), (70_000, 1 << 32), (70_000, i64::MIN)] {
            let mut keys = vec![2_i64; 300_000];
            (keys[170_001], keys[290_000]) = (key, -5);
            let query = over(&xs).by_key(engine.upload(&keys)?, count);
            assert_eq!(query.sum(), Err(Error::BadKey { index: 170_001, key: key.into(), count }));
        }
        let by = |keys: &[i64], count| over(&[1, 2]).on(engine).by_key(keys, count).max();
        assert_eq!(by(&[0, 0], 0), Err(Error::BadKey { index: 0, key: 0, count: 0 }));
        assert_eq!(by(&[0, 9], 1), Err(Error::BadKey { index: 1, key: 9, count: 1 }));
        assert_eq!(by(&[0, 2], 3), Err(Error::Empty { group: Some(1) }));
        assert_eq!(by(&[0], 1), Err(Error::UnequalLengths { first: 2, other: 1 }));
        assert_eq!(by(&[0, 0], usize::MAX), Err(Error::HostOutOfMemory { bytes: usize::MAX }));
        assert_eq!(by(&[1, 0], 2)?, [2, 1]);
        assert_eq!(over(&[1, 2]).on(engine).runs(&[0]).max(), Err(Error::UnequalLengths { first: 2, other: 1 }));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_in_one_group_leaves_the_next_call_whole_on_the_gpu() -> Result<(), Error> {
    let engine = Engine::cuda(0)?;
    let xs = engine.upload(&Vec::from_iter((0..300_000).map(|i: u32| i % 1000 + 1)))?;
    let inverses =
        |less: u32| over(&xs).map(device_fn!([less] |x: u32| f64::from(1000 / (x - less))));
    let sums = |less| {
        [
            inverses(less).shape(&[100_000, 3]).axes(&[0]).sum(),
            inverses(less).segments(&[0, 300_000]).sum(),
        ]
    };
    let expected = sums(0);
    assert_eq!(sums(1), [Err(Error::BadDivision), Err(Error::BadDivision)]);
    assert!(expected.iter().all(Result::is_ok) && sums(0) == expected);
    Ok(())
}
