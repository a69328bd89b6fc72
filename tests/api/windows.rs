//! Windows: what each one is, and the faults that other rolling statistics have.

use reducible::Error;
use reducible::ndarray_0_17::{ReduceArray, ndarray::array};
use reducible::prelude::*;

use crate::prefixes::spread;

on_each_engine! {
    fn each_window_has_the_bits_that_it_has_alone(engine) {
        let (xs, cpu) = (spread(700), &Engine::cpu());
        for width in [1, 5, 16, 20, 32, 100, 255, 690, 700] {
            let alone = |(start, window): (usize, &[f32])| {
                over(window).on(cpu).reduce((Sum, ArgMax)).map(|(sum, (index, peak))| (sum, (start + index, peak)))
            };
            let expected = xs.windows(width).enumerate().map(alone).collect::<Result<Vec<_>, _>>()?;
            assert!(over(&xs).on(engine).windows(width).reduce((Sum, ArgMax))? == expected, "{width}");
        }
    }

    fn no_width_loses_an_item_at_the_end_of_a_tile(engine) {
        let ones = engine.upload(&[1.0_f32; 9000])?;
        for width in (1..70).chain([129, 1000, 1025]) {
            assert!(over(&ones).windows(width).sum()?.iter().all(|&sum| sum == width as f32), "{width}");
            let columns = over(&ones).shape(&[1125, 8]).axes(&[0]).windows(width).sum()?;
            assert!(columns.iter().all(|&sum| sum == width as f32), "{width}");
        }
    }

    fn an_item_that_has_left_leaves_no_trace(engine) {
        for first in [1e9, f64::INFINITY, f64::NAN] {
            let xs = [&[first][..], &[0.1; 50]].concat();
            let variances = over(&xs).on(engine).windows(5).reduce(Variance::SAMPLE)?;
            assert!(variances[0] != 0.0 && variances[1..] == [0.0; 46], "{variances:?}");
        }
    }

    fn bad_widths_and_short_destinations_are_errors(engine) {
        let xs = over([1_u32, 2, 3, 4]).on(engine);
        assert_eq!(xs.clone().windows(0).sum(), Err(Error::ZeroWidth));
        for width in [5, usize::MAX] {
            assert_eq!(xs.clone().windows(width).max()?, []);
            assert_eq!(xs.clone().shape(&[2, 2]).axes(&[0]).windows(width).max()?, []);
            assert_eq!(xs.clone().segments(&[0, 4]).windows(width).max()?, []);
        }
        assert!(matches!(xs.clone().shape(&[2, 2]).axes(&[0, 1]).windows(1).sum(), Err(Error::BadShape(_))));
        assert_eq!(xs.clone().segments(&[0, 9]).windows(1).sum(), Err(Error::BadOffset { index: 1, offset: 9, len: 4 }));
        let mut sums = engine.upload(&[9_u64; 2])?;
        let short = xs.segments(&[0, 4]).windows(2).reduce_into(Sum, &mut sums);
        assert_eq!((short, sums.to_vec()?), (Err(Error::ShortDestination { results: 3, len: 2 }), vec![9; 2]));
    }

    fn windows_stay_within_their_axis_or_segment(engine) {
        let xs = over([1_u32, 2, 3, 4, 5, 6]).on(engine);
        assert_eq!(xs.clone().shape(&[2, 3]).axes(&[1]).windows(2).sum()?, [3, 5, 9, 11]);
        assert_eq!(xs.clone().segments(&[0, 3, 4, 6]).windows(2).argmax()?, [(1, 2), (2, 3), (1, 6)]);
        let matrix = array![[1_u32, 2, 3], [4, 5, 6]];
        let sums = over(matrix.t()).on(engine).axes(&[0]).windows(2).reduce_array(Sum)?;
        assert_eq!(sums, array![[3, 9], [5, 11]].into_dyn());
        assert_eq!(over(matrix.t()).on(engine).windows(3).sum()?, [7, 11, 10, 14]);

        let (mut sums, mut queue) = (engine.upload(&[0; 4])?, engine.queue()?);
        assert_eq!(queue.push(xs.windows(3), Sum, &mut sums)?, 4);
        queue.wait()?;
        assert_eq!(sums.to_vec()?, [6, 9, 12, 15]);
    }

    fn a_window_with_no_item_is_an_empty_group(engine) {
        let gaps = over([1.0_f32, f32::NAN, f32::NAN, 4.0]).on(engine).skip_nan().windows(2);
        assert_eq!(gaps.clone().reduce(Optional(Max))?, [Some(1.0), None, Some(4.0)]);
        assert_eq!(gaps.max(), Err(Error::Empty { group: Some(1) }));
    }

    fn an_item_that_is_in_no_window_is_never_pushed(engine) {
        let shares = over([[1; 40], [0; 40]].concat()).on(engine).map(device_fn!(|x: i32| 1 / x));
        assert_eq!(shares.segments(&[0, 40, 70]).windows(38).sum()?, [38; 3]);
    }

    fn long_host_data_gives_every_window(engine) {
        let xs = spread(if cfg!(debug_assertions) { 140_000 } else { 5_000_001 });
        let peaks = |engine| over(&xs).on(engine).windows(3).reduce((Sum, ArgMax));
        assert!(peaks(engine)? == peaks(&Engine::cpu())?);
    }
}
