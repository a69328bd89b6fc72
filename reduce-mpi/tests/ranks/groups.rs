//! Grouped shards give the bits of the whole, and fail together.

use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};

use reduce_mpi::mpi::topology::SimpleCommunicator;
use reduce_mpi::mpi::traits::Communicator;
use reduce_mpi::{Error, all_reduce, reduce};
use reducible::Error::{BadKey, BadShape, Empty, WrongFingerprint};
use reducible::prelude::*;

use crate::failures::PLANNED;
use crate::results::{LAYOUTS, Ordered, bits, item};

pub fn run(world: &SimpleCommunicator, engine: &Engine) {
    keys_give_the_whole(world, engine);
    vectors_give_the_whole(world, engine);
    (0..world.size()).for_each(|culprit| failures_reach_all(world, culprit));
}

fn keys_give_the_whole(world: &SimpleCommunicator, engine: &Engine) {
    let (rank, size, cpu) = (world.rank() as usize, world.size() as usize, Engine::cpu());
    for layout in LAYOUTS {
        let start = |rank| layout.iter().cycle().take(rank).sum::<usize>();
        let (own, xs) = (start(rank)..start(rank + 1), Vec::from_iter((0..start(size)).map(item)));
        let spreads: [fn(usize) -> usize; 5] =
            [|_| 0, |i| i * i % 7, |i| i / 40, |i| 999 / (1 + i * 31 % 999), |i| i];
        for key in spreads {
            let keys = Vec::from_iter((0..xs.len()).map(key));
            let ids = Vec::from_iter(
                keys.iter()
                    .map(|&key| (key % 2 == 0, (key as i64).wrapping_mul(-0x5851_f42d_4c95_7f2d))),
            );
            let (shard, count) =
                (|| over(&xs[own.clone()]).on(engine), keys.iter().max().map_or(0, |key| key + 1));

            let (keep, reducer) = (device_fn!(|x: f32| x > -0.5), (Sum, ArgMax, Ordered));
            let expected = over(&xs).on(&cpu).filter(keep).group_by(&ids).reduce(reducer).unwrap();
            let found =
                all_reduce(world, shard().filter(keep).group_by(&ids[own.clone()]), reducer)
                    .unwrap();
            assert!(bits(found) == bits(expected), "{layout:?}");

            let (root, reducer) = (world.size() - 1, (Count, Optional(ArgMin)));
            let expected = over(&xs).on(&cpu).by_key(&keys, count).reduce(reducer).unwrap();
            let found =
                reduce(world, root, shard().by_key(&keys[own.clone()], count), reducer).unwrap();
            assert!(bits(found) == bits((root == world.rank()).then_some(expected)), "{layout:?}");
        }
    }
}

fn vectors_give_the_whole(world: &SimpleCommunicator, engine: &Engine) {
    let (rank, size) = (world.rank() as usize, world.size() as usize);
    for (rows, width) in [([1; 5], 100_003), ([3, 0, 40, 1, 77], 300), ([16, 32, 5, 0, 0], 2)] {
        let start = |rank| rows.iter().cycle().take(rank).sum::<usize>();
        let whole = Vec::from_iter((0..start(size) * width).map(item));
        let expected =
            over(&whole).on(&Engine::cpu()).shape(&[start(size), width]).axes(&[0]).sum().unwrap();
        let own = engine.upload(&whole[start(rank) * width..start(rank + 1) * width]).unwrap();
        let found =
            all_reduce(world, over(&own).shape(&[own.len() / width, width]).axes(&[0]), Sum)
                .unwrap();
        assert!(bits(found) == bits(expected), "{rows:?}");
    }
}

fn failures_reach_all(world: &SimpleCommunicator, culprit: i32) {
    let (is_culprit, xs) = (world.rank() == culprit, || over(&[1.0_f32; 6]).on(&Engine::cpu()));
    let of_culprit = |cause| Error::Reduction { rank: culprit, cause };

    let keys = [0, 1, 0, 1, 0, if is_culprit { 2 } else { 1 }];
    assert_eq!(
        all_reduce(world, xs().by_key(&keys, 2), Sum),
        Err(of_culprit(BadKey { index: 5, key: 2, count: 2 }))
    );
    let empty = all_reduce(world, xs().by_key(&[0, 1, 2, 3, 4, 6], 9), Max);
    assert_eq!(
        empty,
        Err(Error::Reduction { rank: world.rank(), cause: Empty { group: Some(5) } })
    );

    let key = |x: f32| if is_culprit { panic_any(PLANNED) } else { x as u8 };
    let outcome =
        catch_unwind(AssertUnwindSafe(|| all_reduce(world, xs().group_by(key), Sum))).ok();
    assert_eq!(
        outcome,
        (!is_culprit).then(|| Err(Error::Panicked { rank: culprit, message: PLANNED.into() }))
    );

    if culprit > 0 {
        let is_refused = |error| matches!(error, Some(Error::Reduction { rank, cause: BadShape(_) }) if rank == culprit);
        let columns = || xs().shape(&[2, 3]).axes(&[0]);
        assert!(is_refused(
            all_reduce(
                world,
                xs().shape(if is_culprit { &[3, 2] } else { &[2, 3] }).axes(&[0]),
                Sum
            )
            .err()
        ));
        assert!(is_refused(if is_culprit {
            all_reduce(world, xs(), Sum).err()
        } else {
            all_reduce(world, columns(), Sum).err()
        }));
        let other = if is_culprit {
            all_reduce(world, columns(), Min)
        } else {
            all_reduce(world, columns(), Max)
        };
        assert_eq!(other, Err(of_culprit(WrongFingerprint)));
    }
    assert_eq!(
        all_reduce(world, xs().group_by(&[7; 6]), Count),
        Ok(vec![(7, 6 * world.size() as usize)])
    );
}
