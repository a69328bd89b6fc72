//! The best items and the quantiles of each group. `tests/api` compares the oracle's with a stable sort.

use fastrand::Rng;
use reduce_core::algebra::adaptors::{Direct, Unnumbered};
use reduce_core::backend::{ReducerType, Selection, Wanted};
use reduce_core::data::bits;
use reduce_core::reducers::{Interpolate, Ordered};
use reduce_cuda::{Slicing, Tuning};
use reducible::__private::fuse;
use reducible::half::{bf16, f16};
use reducible::prelude::*;
use reducible::{Bottom, Buffer, Pipeline, Query};

use crate::groups::layouts::{Layout, dense, each_kind, keys, segments, spreads, strided};
use crate::groups::{self, some};
use crate::harness::agree_over;
use crate::inputs::{array, of};
use crate::sequences::harness::{self, Cut, failures};
use crate::suite::{QUICK, Target};

/// What is selected, from items of so many bits.
#[derive(Clone, Copy, Debug)]
struct Ask(Pick, u32);

#[derive(Clone, Copy, Debug)]
enum Pick {
    Top(usize),
    /// The least items, in a destination with so many places for each group.
    Padded(usize),
    Shares(&'static [f64]),
}

impl harness::Ask for Ask {
    /// The first splits short groups too. In the second, nearly every sample misleads.
    const TUNINGS: [Tuning; 2] = [
        Tuning { split_rows: 30_000, ..Tuning::DEFAULT },
        Tuning {
            split_rows: 9000,
            sifted_rows: 5000,
            select_held_bytes: 16,
            deviations: -1,
            slicing: Slicing::Blocks(23),
            long_numbers: true,
            only_sm_75: true,
            no_int128: true,
            ..Tuning::DEFAULT
        },
    ];

    fn sources(&self, reducer: &ReducerType, cut: &Cut, tuning: Tuning) -> Vec<String> {
        let wanted = if let Pick::Shares(shares) = self.0 {
            Wanted::Quantiles(shares)
        } else {
            Wanted::Counted(1)
        };
        let selection = &Selection { wanted, key_bits: self.1 };
        cut.with_sequences(|sequences| {
            reduce_cuda::selection_sources(reducer, sequences, [cut.rows(), 1], selection, tuning)
                .unwrap()
        })
    }
}

const SHARES: Pick = Pick::Shares(&[0.5, 0.0, 1.0, 0.999, 0.2]);
const MEDIAN: Pick = Pick::Shares(&[0.5]);

fn most() -> usize {
    if *QUICK { 36_000 } else { 140_000 }
}

/// Gives the cuts each of the `picks` in turn.
fn cases(cuts: impl IntoIterator<Item = Cut>, picks: &[Pick]) -> Vec<(Cut, Pick)> {
    cuts.into_iter().zip(picks.iter().copied().cycle()).collect()
}

/// Gives the cuts, which have many groups, each kind of pick in turn.
fn of_groups(cuts: Vec<Cut>) -> Vec<(Cut, Pick)> {
    [
        cases(cuts.clone(), &[Pick::Top(7), MEDIAN, Pick::Top(2500)]),
        cases(some(cuts, 2), &[Pick::Shares(&[0.9, 0.1]), Pick::Padded(1)]),
    ]
    .concat()
}

/// Checks the selections behind the adaptors of `query`, and returns the number of cases that give an error.
fn failures_in<T: Reducible, P: Pipeline<T, Item: Interpolate> + Unnumbered + Sync>(
    target: Target,
    cases: &[(Cut, Pick)],
    draw: impl FnOnce(&mut Rng, usize) -> Vec<T>,
    adapt: impl Fn(Query<Buffer<T>, Direct>) -> Query<Buffer<T>, P> + Sync,
) -> usize {
    let all =
        draw(&mut Rng::with_seed(7), cases.iter().map(|(cut, _)| cut.rows()).max().unwrap() + 16);
    let cases = Vec::from_iter(
        cases.iter().map(|(cut, pick)| (cut.clone(), Ask(*pick, 8 * size_of::<P::Item>() as u32))),
    );
    failures(target, &cases, &|engine, start, (cut, Ask(pick, _))| {
        let query = adapt(over(engine.upload(&all[start..][..cut.rows()])?).on(engine));
        macro_rules! select {
            ($query:expr, $lists:expr) => {
                match *pick {
                    Pick::Top(k) => flat($lists($query.top_k(k)?)),
                    Pick::Shares(shares) => flat($lists($query.quantiles(shares)?)),
                    Pick::Padded(k) => {
                        let mut room =
                            engine.upload(&vec![(0, P::Item::LEAST); 2 * all.len() + 1000])?;
                        let count = $query.select_into(Bottom(k), &mut room)?;
                        bits(&&room.to_vec()?[..count])
                    }
                }
            };
        }
        Ok(match cut {
            Cut::Whole(_) | Cut::Pieces(_) => select!(query, |list| [list]),
            Cut::Runs(keys) => select!(query.runs(engine.upload(keys)?), |runs: Vec<(_, _)>| runs
                .into_iter()
                .map(|run| run.1)),
            Cut::Groups(Layout::Axes { offset, shape, strides, axes }) => {
                select!(query.strided(*offset, shape, strides).axes(axes), Vec::from)
            }
            Cut::Groups(Layout::Segments(offsets)) => {
                select!(query.segments(engine.upload(offsets)?), Vec::from)
            }
            Cut::Groups(Layout::Keys(keys, count)) => {
                select!(query.by_key(engine.upload(keys)?, *count), Vec::from)
            }
        })
    })
    .unwrap_or(0)
}

/// The bits of each list, after its length.
fn flat<T: Reducible>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<u128> {
    lists
        .into_iter()
        .flat_map(|list| [vec![list.len() as u128], bits(&&list[..])].concat())
        .collect()
}

fn agree<T: Interpolate>(
    target: Target,
    cases: &[(Cut, Pick)],
    draw: impl FnOnce(&mut Rng, usize) -> Vec<T>,
) {
    assert_eq!(failures_in(target, cases, draw, |query| query), 0);
}

/// Each gives the item at an index. A sample, a bracket or a digit sees little of some.
const SPREADS: [fn(&mut Rng, usize) -> f32; 8] = [
    |rng, _| rng.f32() - 0.5,
    |_, index| index as f32,
    |_, index| -(index as f32),
    |_, _| 7.0,
    |_, index| (index % 2) as f32 * 1e30,
    |_, index| 1.0 + (index * 7919 % 4096) as f32 * f32::EPSILON,
    |rng, _| [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY][rng.usize(..5)],
    |rng, _| if rng.usize(..20_000) == 0 { -f32::NAN } else { rng.u8(..) as f32 },
];

cases! { @of_kernels
    fn whole_inputs_of_any_spread(target) {
        let picks = [Pick::Top(50), SHARES, Pick::Top(3000), Pick::Padded(1), Pick::Top(1000), MEDIAN, Pick::Top(usize::MAX)];
        let lens = [most(), most() - 1, most() - 2, 25_000, 8000, 8001, 5000];
        for spread in some(SPREADS, if target == Target::Nvrtc { 8 } else { 2 }).into_iter().take(if target == Target::Nvrtc { 1 } else { 8 }) {
            agree(target, &cases(lens.map(Cut::Whole), &picks), |rng, len| (0..len).map(|index| spread(rng, index)).collect());
        }
    }

    /// A thread, a small block, a large one and a team each have groups up to some length, and runs of some size are sorted.
    fn any_length_and_any_k(target) {
        let lens = some([1, 0, 2, 31, 32, 33, 64, 65, 511, 513, 1025, 2048, 2049, 4097, 8999, 9000, 17_000, 30_000], 3);
        let picks = |len: usize| [Pick::Top(len / 2), Pick::Top(len + 1), Pick::Padded(len + 3), Pick::Top(0), Pick::Top(17), SHARES];
        let cases = Vec::from_iter(lens.into_iter().flat_map(|len| picks(len).map(|pick| (Cut::Whole(len), pick))));
        agree(target, &cases, array::<f32>);
    }

    fn along_any_axes(target) {
        let rng = &mut Rng::with_seed(2);
        let shapes = [[3, 31_000], [40, 900], [700, 33], [2000, 9]].into_iter().flat_map(|[a, b]| [dense(&[a, b], &[1]), dense(&[b, a], &[0]), dense(&[a, b], &[0])]);
        let views = Vec::from_iter((0..8).map(|_| strided(rng, 20_000)).filter(|view| view.rows() > 0));
        agree(target, &of_groups(some(shapes.chain(views), 4).into_iter().map(Cut::Groups).collect()), array::<i32>);
    }

    fn from_segments_and_runs(target) {
        let long = segments(5, most(), |number| [31_000, 3, 9001, 9000, 0, 700][number % 6]);
        let layouts = [long.clone(), long.clone(), long].into_iter().chain(some(spreads(&mut Rng::with_seed(2), most() / 5), 3));
        let runs = Cut::Runs((0..most() as u32 / 7).map(|place| (place * place / 5000).isqrt() / 9).collect());
        agree(target, &of_groups(layouts.map(Cut::Groups).chain([runs]).collect()), array::<i32>);
    }

    fn by_keys(target) {
        let rng = &mut Rng::with_seed(2);
        let keyed = [(most(), 2), (0, 3), (most(), 50), (most() / 15, most() / 20)].map(|(len, count)| Cut::Groups(keys(rng, len, count)));
        agree(target, &of_groups(keyed.to_vec()), array::<i32>);
    }

    /// Each block has all of its segment as winners, and they lie side by side.
    fn a_large_k_among_uneven_groups(target) {
        let uneven = segments(0, 147_000, |number| [29_000, 89_000][number % 2]);
        agree(target, &[(Cut::Groups(uneven), Pick::Top(60_000))], array::<i32>);
    }

    fn items_of_any_type(target) {
        let cuts = [Cut::Whole(most()), Cut::Whole(most()), Cut::Groups(dense(&[3, 5000], &[1])), Cut::Groups(dense(&[3, 5000], &[1])), Cut::Groups(dense(&[50, 60], &[0]))];
        let cases = &cases(cuts, &[Pick::Top(1500), MEDIAN, Pick::Padded(40), SHARES]);
        agree(target, cases, array::<f64>);
        agree(target, cases, array::<i128>);
        agree(target, cases, array::<i8>);
        agree(target, cases, array::<f16>);
        if target == Target::Cpu {
            agree(target, cases, array::<bool>);
            agree(target, cases, array::<bf16>);
            agree(target, cases, array::<u64>);
        }
    }

    fn behind_filters_and_maps(target) {
        let cuts = each_kind(most()).into_iter().map(Cut::Groups).chain([Cut::Whole(most()), Cut::Whole(most())]);
        let cases = &cases(some(cuts, 2), &[Pick::Top(300), MEDIAN]);
        for kept in some([1000_u32, 400, 2, 0], 2) {
            let draw = |rng: &mut Rng, len| Vec::from_iter((0..len).map(|_| [rng.u32(..1000), rng.u32(..)]));
            let adapt = |query: Query<_, Direct>| query.filter(device_fn!([kept] |row: [u32; 2]| row[0] < kept)).map(device_fn!(|row: [u32; 2]| row[1] as f32));
            assert_eq!(failures_in(target, cases, draw, adapt), 0);
        }
    }

    fn a_fault_is_an_error(target) {
        let cases = &cases([most(), most(), 3000, 20].map(Cut::Whole), &[Pick::Top(5), MEDIAN]);
        let draw = |_: &mut Rng, len| Vec::from_iter((0..len as i32).map(|index| index % 19));
        if target == Target::Gpu {
            let engine = &crate::engines::gpus([Tuning { split_rows: 9000, ..Tuning::DEFAULT }])[0].1;
            for (cut, _) in cases {
                let shares = over(engine.upload(&draw(&mut Rng::with_seed(0), cut.rows())).unwrap()).map(device_fn!(|x: i32| 100 / x));
                assert_eq!(shares.median(), Err(reducible::Error::BadDivision));
            }
        }
        assert_eq!(failures_in(target, cases, draw, |query| query.map(device_fn!(|x: i32| 100 / (x + 1)))), 0);
    }

    /// A GPU finds a long ranking by a selection, whatever stands beside it.
    fn long_rankings_beside_other_members(target) {
        let kept = over(of::<f32>()).filter(device_fn!(|x: f32| x < 0.5));
        agree_over(target, array::<f32>, (LogSumExp, TopK::<40>, Optional(fuse(&kept, BottomK::<21>))));
        let layouts = each_kind(9000);
        groups::harness::agree_in(target, &layouts, array::<i16>, Optional((Sum, TopK::<33>)));
        groups::harness::failures_in(target, &layouts, array::<u64>, BottomK::<100>);
    }
}
