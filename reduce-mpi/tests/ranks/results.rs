//! Shards give the bits of the whole.

use reduce_mpi::mpi::topology::{Color, SimpleCommunicator};
use reduce_mpi::mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use reduce_mpi::{Error, all_reduce, reduce};
use reducible::prelude::*;

/// The lengths of the ranks' shards.
pub const LAYOUTS: [[usize; 5]; 6] = [
    [1000, 37, 4099, 1, 70_001],
    [0, 50_003, 0, 333, 0],
    [777, 0, 0, 0, 5],
    [3, 2, 1, 5, 4],
    [16, 16, 32, 64, 128],
    [0; 5],
];

pub fn item(i: usize) -> f32 {
    (i as f32).sin() * 10_f32.powi((i % 7) as i32)
}

pub fn run(world: &SimpleCommunicator, engine: &Engine) {
    shards_give_the_whole(world, engine);
    messages_of_the_user_are_left_alone(world);
    let half = world.split_by_color_with_key(Color::with_value(world.rank() % 2), -world.rank());
    shards_give_the_whole(&half.expect("it has a colour"), &Engine::cpu());
}

/// A polynomial hash of the items and their indices, which changes with their order.
#[derive(Clone, Copy, Reducible)]
pub struct Ordered;

#[device]
impl Reducer<f32> for Ordered {
    type State = (u64, u64);
    type Output = u64;

    fn identity(&self) -> (u64, u64) {
        (0, 1)
    }

    fn push(&self, state: &mut (u64, u64), item: f32, index: usize) {
        let digit = (item.to_bits() as u64) ^ (index as u64);
        *state = (state.0.wrapping_mul(31).wrapping_add(digit), state.1.wrapping_mul(31));
    }

    fn merge(&self, state: &mut (u64, u64), next: &(u64, u64)) {
        *state = (state.0.wrapping_mul(next.1).wrapping_add(next.0), state.1.wrapping_mul(next.1));
    }

    fn finish(&self, state: (u64, u64)) -> u64 {
        state.0
    }
}

/// Formats `value` with `Debug`, which tells any two floats apart, NaNs aside.
pub fn bits(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

fn shards_give_the_whole(world: &SimpleCommunicator, engine: &Engine) {
    let (rank, size, cpu) = (world.rank() as usize, world.size() as usize, Engine::cpu());
    for layout in LAYOUTS {
        let start = |rank| layout.iter().cycle().take(rank).sum::<usize>();
        let whole: Vec<f32> = (0..start(size)).map(item).collect();
        let shard = &whole[start(rank)..start(rank + 1)];
        let uploaded = engine.upload(shard).unwrap();

        let sum = over(&whole).on(&cpu).sum().unwrap();
        let found = all_reduce(world, over(shard).on(engine), Sum).unwrap();
        assert_eq!(found.to_bits(), sum.to_bits(), "{layout:?}");
        for root in 0..world.size() {
            let found = reduce(world, root, over(&uploaded), Sum).unwrap();
            assert_eq!(found.map(f32::to_bits), (root == world.rank()).then_some(sum.to_bits()));
        }

        // The filters leave all items, half, a few and none.
        for limit in [f32::NEG_INFINITY, 0.0, 9e5, f32::INFINITY] {
            let (keep, reducer) = (device_fn!([limit] |x: f32| x >= limit), (Sum, ArgMax, Ordered));
            let expected = bits(over(&whole).on(&cpu).filter(keep).reduce(reducer));
            for found in [
                all_reduce(world, over(shard).on(engine).filter(keep), reducer),
                all_reduce(world, over(&uploaded).filter(keep), reducer),
            ] {
                let found = found.map_err(|error| match error {
                    Error::Reduction { cause, .. } => cause,
                    error => panic!("{error}"),
                });
                assert_eq!(bits(found), expected, "{layout:?} from {limit}");
            }
        }
    }
}

/// A message that waits during a call is still there after it.
fn messages_of_the_user_are_left_alone(world: &SimpleCommunicator) {
    let rank = world.rank();
    let mut found = None;
    reduce_mpi::mpi::request::scope(|scope| {
        let sending = world.process_at_rank(0).immediate_send(scope, &rank);
        world.barrier();
        found = Some(all_reduce(world, over(&[1, 2]).on(&Engine::cpu()), Count));
        for from in (0..world.size()).filter(|_| rank == 0) {
            assert_eq!(world.process_at_rank(from).receive::<i32>().0, from);
        }
        sending.wait();
    });
    assert_eq!(found, Some(Ok(2 * world.size() as usize)));
}
