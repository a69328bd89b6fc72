//! A GPU that reports a watchdog gets short launches, and any other gets one.

use reducible::Error;
use reducible::prelude::*;

use crate::machine;

/// A block takes 20 µs, so that 2500 fit a launch.
const WATCHDOG: [(&str, &str); 2] = [("MOCK_WATCHDOG", "1"), ("MOCK_BLOCK_NANOS", "20000")];

/// The blocks of each launch of `call`.
fn launches<O>(call: impl FnOnce(&Engine) -> Result<O, Error>) -> Vec<usize> {
    call(&Engine::cuda(0).unwrap()).unwrap();
    machine::calls_of("launch").iter().map(|blocks| blocks.parse().unwrap()).collect()
}

/// Code with a loop, which may take any time.
fn steps() -> impl reducible::Function<u32, Output = u32> {
    device_fn!(|n: u32| (0..n).fold(0, |sum: u32, k| sum ^ k))
}

#[test]
fn without_a_watchdog_a_range_is_one_launch() {
    machine::with(&[], || {
        assert_eq!(launches(|gpu| over(0..1 << 30).on(gpu).map(steps()).max()).len(), 1)
    });
}

#[test]
fn light_work_is_one_launch() {
    machine::with(&WATCHDOG, || {
        assert_eq!(launches(|gpu| over(0..1_u32 << 24).on(gpu).max()).len(), 1)
    });
}

#[test]
fn ranges_pieces_and_groups_are_cut_by_timing() {
    machine::with(&WATCHDOG, || {
        let long = |gpu: &Engine| over(0..1_u32 << 25).on(gpu).map(steps());
        let all = [
            launches(|gpu| long(gpu).max()),
            launches(|gpu| long(gpu).partial(Max, 0)),
            launches(|gpu| long(gpu).shape(&[1 << 15, 1 << 10]).axes(&[1]).max()),
            // The first launch is the survey of the offsets.
            launches(|gpu| long(gpu).segments([0, 1 << 25]).max())[1..].to_vec(),
        ];
        for slices in &all {
            let is_short = slices.iter().all(|&blocks| blocks <= 2500);
            assert!(slices[0] == 256 && slices.len() > 3 && is_short, "{all:?}");
        }
        // A block is one tile in each of its 8 warps.
        assert_eq!(all[0].iter().sum::<usize>(), (1 << 25) / (8 * 512));
    });
}

#[test]
fn a_queue_cuts_its_work_and_waits_for_none_of_it() {
    machine::with(&WATCHDOG, || {
        let gpu = Engine::cuda(0).unwrap();
        let (mut queue, mut peak) = (gpu.queue().unwrap(), gpu.upload(&[0]).unwrap());
        let mut push = || {
            queue.push(over(0..1 << 22).map(steps()), Max, &mut peak).unwrap();
            machine::calls()
        };
        push();
        assert_eq!(push(), ["launch 256"; 4]);
    });
}
