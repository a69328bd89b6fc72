//! Mixed views and chains, on each level and in each tuning.

use fastrand::Rng;
use reduce_core::backend::Stage;
use reduce_core::data::bits;
use reduce_core::shape::{Axes, View};
use reduce_cuda::{GroupLayout, Sequences};
use reducible::prelude::*;
use reducible::{Error, chain, strided};

use crate::engines::{cpu_levels, gpus, oracle, reducer_of};
use crate::groups::harness::TUNINGS;
use crate::groups::most;
use crate::inputs::array;
use crate::ordered::{Trace, mix};
use crate::suite::{Outcome, Target, compare, compile};

/// A shape, the axes that are reduced, and the strides of two arrays.
type Mixed = ([usize; 2], &'static [usize], [[isize; 2]; 2]);

const MIXED: [Mixed; 5] = [
    ([3, 12_288], &[1], [[12_288, 1], [0, 1]]),
    ([70, 333], &[1], [[333, 1], [0, 1]]),
    ([333, 70], &[0], [[70, 1], [1, 0]]),
    ([100, 1100], &[1], [[1, 0], [0, 1]]),
    ([130, 170], &[0, 1], [[170, 1], [1, 130]]),
];

fn agree(target: Target, outcome: &dyn Fn(&Engine) -> Outcome) {
    let expected = outcome(&oracle());
    for (backend, engine) in if target == Target::Gpu { gpus(TUNINGS) } else { cpu_levels() } {
        compare(&expected, &outcome(&engine), &backend);
    }
}

cases! {
    @of_kernels

    fn mixed_views(target) {
        let rng = &mut Rng::with_seed(1);
        let (first, second) = (array::<u32>(rng, 40_000), array::<[u16; 3]>(rng, 40_000));
        for (turn, (shape, axes, strides)) in MIXED.into_iter().enumerate() {
            let outcome = |engine: &Engine| {
                let arrays = (strided(engine.upload(&first)?, 0, &shape, &strides[0]), strided(engine.upload(&second)?, 1, &shape, &strides[1]));
                let items = over(arrays).axes(axes).map(device_fn!(|(a, [b, _, c]): (u32, [u16; 3])| mix(mix(a.into(), b.into()), c.into())));
                Ok(bits(&&items.reduce(Trace)?[..]))
            };
            if target != Target::Nvrtc {
                agree(target, &outcome);
                continue;
            }
            let view = View::mixed(strides.iter().map(|strides| View::strided(0, &shape, strides, usize::MAX).unwrap()).collect());
            let (reducer, (tuning, architecture)) = (reducer_of(&|engine| _ = outcome(engine)), [(TUNINGS[1], 75), (TUNINGS[0], 90)][turn % 2]);
            let (groups, prefixes) = (Axes::new(&view, axes).unwrap(), Axes::of_prefixes(&view, Some(axes)).unwrap());
            let mut sources = reduce_cuda::group_sources(reducer, GroupLayout::Axes(&groups), view.count(), tuning).unwrap();
            if turn == 1 {
                let stage = Stage::Prefixes(&Default::default());
                sources.extend(reduce_cuda::per_row_sources(reducer, Sequences::Axes(&prefixes), stage, tuning).unwrap());
            }
            sources.iter().for_each(|source| compile(source, architecture));
        }
    }

    fn chains(target) {
        let rng = &mut Rng::with_seed(2);
        for longest in [40, most()] {
            let parts = Vec::from_iter((0..60).map(|_| {
                let len = (longest as f64).powf(rng.f64()) as usize;
                array::<u16>(rng, len)
            }));
            let outcome = |engine: &Engine| {
                let parts = parts.iter().map(|part| engine.upload(part)).collect::<Result<Vec<_>, Error>>()?;
                let items = || over(chain(&parts)).map(device_fn!(|x: u16| u64::from(x)));
                Ok([bits(&items().reduce(Trace)?), bits(&items().reduce(TopK::<16>)?)].concat())
            };
            if target != Target::Nvrtc {
                agree(target, &outcome);
            } else if longest == 40 {
                let program = reducer_of(&|engine| _ = outcome(engine)).program().unwrap();
                for (tuning, architecture) in [(TUNINGS[1], 75), (TUNINGS[0], 90)] {
                    reduce_cuda::chain_sources(&program, tuning).iter().for_each(|source| compile(source, architecture));
                }
            }
        }
    }
}
