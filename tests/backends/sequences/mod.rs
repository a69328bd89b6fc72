//! Prefixes and windows. `tests/api` compares the oracle's with each prefix and window reduced alone.

pub mod harness;

use fastrand::Rng;
use reduce_core::data::bits;
use reduce_core::reducers::Required;
use reducible::__private::fuse;
use reducible::Error;
use reducible::half::f16;
use reducible::prelude::*;

use self::harness::{Case, Cut, Each, agree_in, failures_in};
use crate::groups::layouts::{Layout, dense, each_kind, keys, segments, spreads, strided};
use crate::groups::strands::{Correlation, traces};
use crate::groups::{Unplaced, WideTrace, some, traced};
use crate::inputs::{array, of};
use crate::ordered::{Trace, mix};
use crate::suite::{QUICK, Target};

/// The rows of a case: enough for threads, unless the suite is to be quick.
fn most() -> usize {
    if *QUICK { 9000 } else { 140_000 }
}

/// Gives the cuts each kind of prefixes in turn.
fn prefixes(cuts: impl IntoIterator<Item = Cut>) -> Vec<Case> {
    let kind =
        |turn: usize| Each::Prefix { is_exclusive: turn % 3 == 1, is_reversed: turn % 5 % 2 == 1 };
    cuts.into_iter().enumerate().map(|(turn, cut)| (cut, kind(turn))).collect()
}

fn groups(layouts: impl IntoIterator<Item = Layout>) -> impl Iterator<Item = Cut> {
    layouts.into_iter().map(Cut::Groups)
}

/// Gives the cuts each of the `widths` in turn.
fn windows(cuts: impl IntoIterator<Item = Cut>, widths: &[usize]) -> Vec<Case> {
    cuts.into_iter()
        .zip(widths.iter().cycle())
        .map(|(cut, &width)| (cut, Each::Window(width)))
        .collect()
}

fn pieces(lens: &[usize]) -> Case {
    (Cut::Pieces(lens.to_vec()), Each::Prefix { is_exclusive: false, is_reversed: false })
}

/// One case for each way through the backends, of about `most` rows.
fn each_way(most: usize) -> Vec<Case> {
    let kinds = some(groups(each_kind(most).into_iter().skip(1)), 2);
    let slides = [
        Cut::Whole(most / 4),
        Cut::Groups(dense(&[most / 160, 40], &[0])),
        Cut::Groups(segments(0, most / 4, |n| n * 9 % 70)),
    ];
    let wide = (Cut::Whole(7100), Each::Window(7003));
    [
        prefixes([Cut::Whole(most + 3)].into_iter().chain(kinds)),
        vec![pieces(&[5, most / 2, 3, 700]), wide],
        windows(slides, &[50, 7, 20]),
    ]
    .concat()
}

cases! { @of_kernels
    /// Every leaf, block, task, piece and published node holds a power of two of items.
    fn prefixes_of_whole_inputs(target) {
        let powers = (5..=most().ilog2() + 1).map(|exponent| 1 << exponent);
        let lens = (0..=18).chain(powers.flat_map(|len| [len - 1, len, len + 1, len + 16, len + 17, len / 8 * 7]));
        agree_in(target, &prefixes(some(lens, 2).into_iter().map(Cut::Whole)), array::<u32>, traced());
        let sum_lens = [most(), 8193, 4 * most() + 1, 8192];
        agree_in(target, &prefixes(sum_lens.map(Cut::Whole)), array::<f32>, Sum);
    }

    fn prefixes_in_pieces(target) {
        let rng = &mut Rng::with_seed(1);
        let short = Vec::from_iter((0..60).map(|_| rng.usize(..40)));
        let cases = [pieces(&short), pieces(&[1, 2 * most(), 0, 17, most()]), pieces(&[4096, 4096, 16, 8176, 1])];
        agree_in(target, &cases, array::<u32>, traced());
        agree_in(target, &cases, array::<i16>, (Sum, ArgMax));
    }

    fn prefixes_of_matrices(target) {
        let sides = [0, 1, 2, 3, 15, 16, 17, 32, 33, 100, 256, 257, 1025, 4096, 4097, 40_001];
        let shapes = sides.map(|side| [side, most() / side.max(9) + 1]);
        let layouts = shapes.into_iter().flat_map(|[a, b]| [dense(&[a, b], &[0]), dense(&[b, a], &[1]), dense(&[b, a], &[0])]);
        agree_in(target, &prefixes(groups(some(layouts, 4))), array::<u32>, traced());
    }

    fn prefixes_of_any_strides(target) {
        let mut rng = Rng::with_seed(1);
        let layouts = some((0..if target == Target::Cpu { 150 } else { 20 }).map(|_| strided(&mut rng, most() / 2)), 4);
        let query = over((of(), 5..9)).map(device_fn!(|(item, place): (u32, u64)| mix(item.into(), place)));
        agree_in(target, &prefixes(groups(layouts)), |rng, len| (array(rng, len), ()), fuse(&query, Trace));
    }

    fn prefixes_of_segments_runs_and_keys(target) {
        let rng = &mut Rng::with_seed(2);
        let tiles = [4095, 4096, 4097, 6000, 8193].map(|len| segments(3, most(), |number| len + number % 2));
        let runs = Cut::Runs((0..most() as u32).map(|place| (place * place / 5000).isqrt()).collect());
        let keyed = [(most(), 1), (0, 3), (most(), 16), (most(), 70_000)].map(|(len, count)| keys(rng, len, count));
        let cuts = groups(spreads(rng, most()).into_iter().chain(tiles).chain(keyed)).chain([runs.clone(), runs]);
        agree_in(target, &prefixes(cuts), array::<u32>, traced());
    }

    /// A tile has thousands of starts less the width, and a wider window takes the kernel for wide ones.
    fn windows_of_any_width(target) {
        let narrow = some((1..=35).chain([47, 48, 63, 64, 65, 127, 128, 200]), 4).into_iter().map(|width| (most() / 16, width));
        let wide = [(4000, 1000), (2500, 1024), (3400, 3135), (3300, 3137), (9003, 9000), (20_000, 20_000), (5, 6), (0, 1)];
        let long = (!*QUICK).then_some([(most(), 21), (20_000, 3700), (70_017, 70_001)]).into_iter().flatten();
        let cases = narrow.chain(some(wide, 2)).chain(long).map(|(len, width)| (Cut::Whole(len), Each::Window(width)));
        let cases = Vec::from_iter(cases);
        agree_in(target, &cases, array::<u32>, traced());
        agree_in(target, &some(cases.into_iter().step_by(3), 2), array::<f32>, Sum);
    }

    fn windows_of_axes_and_segments(target) {
        let (rng, most) = (&mut Rng::with_seed(3), most() / 8);
        let shapes = [[most / 3, 3], [most / 41, 41], [30, most / 30], [3, most / 3]];
        let matrices = shapes.into_iter().flat_map(|shape| [dense(&shape, &[0]), dense(&shape, &[1])]);
        let views = std::iter::repeat_with(|| strided(rng, most)).filter(|layout| matches!(layout, Layout::Axes { axes, .. } if axes.len() == 1));
        let layouts = Vec::from_iter(matrices.chain(views.take(if target == Target::Cpu { 40 } else { 6 })));
        let cuts = groups(some(layouts.into_iter().chain(spreads(rng, most)), 2));
        let cases = windows(cuts, &[20, 3, 16, 37, 2, 300, 1]);
        agree_in(target, &cases, array::<u32>, traced());
    }

    fn sequences_of_narrow_items(target) {
        agree_in(target, &each_way(most()), array::<u8>, (Sum, Optional(ArgMax)));
    }

    fn sequences_of_masked_halves(target) {
        let draw = |rng: &mut Rng, len| (array(rng, len), array(rng, len));
        agree_in(target, &each_way(most()), draw, fuse(&over(of::<f16>()).mask(of()), (Sum, Optional(Max))));
    }

    fn sequences_of_statistics(target) {
        agree_in(target, &each_way(most() / 2), array::<f64>, (Mean, StdDev::SAMPLE));
    }

    fn sequences_of_medium_and_large_items(target) {
        let cases = some(each_way(most() / 4).into_iter().step_by(2), 2);
        let query = over(of()).map(device_fn!(|item: [u32; 4]| item.into_iter().fold(0, |hash, part| mix(hash, part.into()))));
        agree_in(target, &cases, array, fuse(&query, Unplaced));
        let query = over(of()).map(device_fn!(|item: [u64; 9]| item.into_iter().fold(0, mix)));
        agree_in(target, &cases, array, fuse(&query, Unplaced));
    }

    fn sequences_of_large_states(target) {
        let cases = some(each_way(most() / 8), 2);
        agree_in(target, &cases, array::<u8>, WideTrace::<40>);
        agree_in(target, &some(cases.into_iter().step_by(2), 2), array::<f32>, (ExactSum, Optional(TopK::<3>)));
        agree_in(target, &[prefixes([Cut::Whole(700)]), windows([Cut::Whole(300)], &[70])].concat(), array::<i16>, TopK::<50>);
    }

    fn sequences_of_strands(target) {
        let cases = some(each_way(most() / 16), 2);
        let draw = |rng: &mut Rng, len| (array::<u8>(rng, len), ());
        agree_in(target, &cases, draw, traces(u64::MAX));
        let cases = [prefixes([Cut::Whole(most() / 16)]), vec![pieces(&[5, 700, 3, 90])], windows([Cut::Whole(300)], &[37])].concat();
        let sample = |rng: &mut Rng, len| Vec::from_iter((0..len).map(|_| [(); 7].map(|()| rng.f32())));
        agree_in(target, &cases, sample, Correlation);
    }

    fn the_first_empty_prefix_or_window_is_the_error(target) {
        let rare = over(of()).filter(device_fn!(|item: u32| item.is_multiple_of(20)));
        let cases = each_way(most() / 2);
        let failures = failures_in(target, &cases, array, fuse(&rare, Required(Max)));
        assert!(failures.is_none_or(|count| (4..cases.len()).contains(&count)), "{failures:?}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_strands_scan_in_place() -> Result<(), Error> {
    let rows = array::<[f32; 100]>(&mut Rng::with_seed(1), 5000);
    // Each strand of the second would read an element that another overwrites.
    let each_way = |engine: &Engine| {
        let (mut plain, mut turned) = (engine.upload(&rows)?, engine.upload(&rows)?);
        over(&mut plain).prefixes().exclusive().reduce_in_place(Sum)?;
        let turn = device_fn!(|x: [f32; 100]| {
            let mut y = x;
            for i in 0..100 {
                y[i] = x[99 - i];
            }
            y
        });
        over(&mut turned).prefixes().reduce_in_place(mapped(turn, Sum))?;
        Ok::<_, Error>(bits(&&[plain.to_vec()?, turned.to_vec()?].concat()[..]))
    };
    assert!(each_way(&Engine::cuda(0)?)? == each_way(&Engine::cpu())?);
    Ok(())
}
