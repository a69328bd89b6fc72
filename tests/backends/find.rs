//! The groups that each backend finds, against those of the oracle.

use fastrand::Rng;
use reduce_core::backend::{Grouped, ItemType};
use reduce_core::data::bits;
use reduce_core::shape::table::Array;
use reduce_cuda::{Slicing, Tuning};
use reducible::Key;
use reducible::prelude::*;

use crate::engines::{cpu_levels, gpus, oracle};
use crate::groups::{most, traced};
use crate::suite::{Target, compare, compile};

/// The second reaches with few keys what the first reaches only with many: tables that fill up, slices, and labels of 64 bits.
const TUNINGS: [Tuning; 2] = [
    Tuning::DEFAULT,
    Tuning {
        table_slots: 0,
        slicing: Slicing::Blocks(3),
        long_numbers: true,
        only_sm_75: true,
        no_int128: true,
        ..Tuning::DEFAULT
    },
];

/// The sources of the kernels that find groups of `K`s.
pub fn sources<K: Key>(tuning: Tuning) -> impl Iterator<Item = String> {
    fn of<K: Key, R: Reducer<K>>(_: R, in_runs: bool, tuning: Tuning) -> Vec<String> {
        let picker = reduce_core::backend::ReducerType::of::<Array<K>, R>();
        reduce_cuda::find_sources(
            picker,
            Grouped { key: ItemType::of::<K>(), in_runs },
            most(),
            tuning,
        )
        .unwrap()
    }
    [false, true]
        .into_iter()
        .flat_map(move |in_runs| of::<K, _>(Optional(Last).flagged(), in_runs, tuning))
}

/// Checks `group_by`, `runs` and batches, with the key that `key` makes of each group's number.
fn agree<K: Key>(target: Target, key: fn(u32) -> K) {
    let engines = match target {
        Target::Nvrtc => {
            return TUNINGS.into_iter().zip([90, 75]).for_each(|(tuning, sm)| {
                sources::<K>(tuning).for_each(|source| compile(&source, sm))
            });
        }
        Target::Gpu => gpus(TUNINGS),
        _ => cpu_levels(),
    };
    let rng = &mut Rng::with_seed(8);
    let len = 2 * most() + 3;
    for (len, count, run) in [
        (0, 1, 1),
        (1, 1, 1),
        (len, 2, 70),
        (len, 1280, 1),
        (len, 2560, 1),
        (len, 3000, 2),
        (len, u32::MAX, 1),
    ] {
        let items = Vec::from_iter((0..len).map(|_| rng.u32(..)));
        let keys = Vec::from_iter(
            std::iter::repeat_with(|| key(rng.u32(..count)))
                .flat_map(|key| [key; 70].into_iter().take(run))
                .take(len),
        );
        let outcome = |engine: &Engine| {
            let (all, mut running) = (over(engine.upload(&items)?), RunningGroups::new(traced()));
            for rows in [0..len / 3, len / 3..len] {
                running.push(
                    over(&items[rows.clone()])
                        .on(engine)
                        .filter(device_fn!(|x: u32| !x.is_multiple_of(4)))
                        .group_by(&keys[rows]),
                )?;
            }
            let runs = over(&items).on(engine).runs(&keys).count()?;
            Ok([
                bits(&&all.group_by(engine.upload(&keys)?).reduce(traced())?[..]),
                bits(&&runs[..]),
                bits(&&running.finish()?[..]),
            ]
            .concat())
        };
        let expected = outcome(&oracle());
        for (backend, engine) in &engines {
            compare(
                &expected,
                &outcome(engine),
                &format_args!("{count} keys of {len} rows on {backend}"),
            );
        }
    }
}

cases! {
    @of_kernels

    fn narrow_keys(target) {
        agree(target, |number| number.wrapping_mul(0x9e37_79b9).cast_signed());
    }

    /// The first two groups have the words with no bit and with all.
    fn wide_keys(target) {
        agree(target, |number| if number < 2 { i128::MIN.wrapping_sub(number.into()) } else { i128::from(number % 50) << 64 | i128::from(number / 50) });
    }
}
