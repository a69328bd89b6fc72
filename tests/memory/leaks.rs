//! A million calls end with the memory that the first ones took.

use reducible::prelude::*;
use reducible::{Buffer, Error};

use crate::{Outcome, free_on_the_gpu, heap, turn};

const CALLS: usize = if cfg!(debug_assertions) { 50_000 } else { 1_000_000 };

/// A thousand calls, of each kind and with some that fail, on an engine and buffers of their own.
fn thousand(open: fn() -> Result<Engine, Error>, round: usize, long: &[u8]) -> Result<(), Error> {
    let (engine, items) = (open()?, [3_u32, 1, 4, 1]);
    let (xs, mut total) = (engine.upload(&items)?, engine.upload(&[0])?);
    let mut queue = engine.queue()?;
    for limit in round..round + 450 {
        let above = over(&xs).filter(device_fn!([limit] |x: u32| x as usize > limit));
        assert_eq!(above.count()?, items.iter().filter(|&&x| x as usize > limit).count());
        queue.push(over(&xs), Sum, &mut total)?;
    }
    queue.wait()?;
    assert_eq!(total.to_vec()?, [9]);
    (0..11).try_for_each(|_| nine(&engine, &xs, items))?;
    let long = if round.is_multiple_of(5) { long } else { &long[..9] };
    assert_eq!(over(long).on(&engine).sum()?, long.len() as u64);
    Ok(())
}

fn nine(engine: &Engine, xs: &Buffer<u32>, items: [u32; 4]) -> Result<(), Error> {
    let keys = [0_u8, 1, 1, 0];
    assert_eq!(over(&items).on(engine).sum()?, 9);
    assert_eq!(over(xs).shape(&[2, 2]).axes(&[0]).sum()?, [7, 2]);
    assert_eq!(over(xs).segments([0, 1, 4]).sum()?, [3, 6]);
    assert_eq!(over(xs).by_key(keys, 2).sum()?, [4, 5]);
    assert_eq!(over(xs).runs(keys).sum()?, [(0, 3), (1, 5), (0, 1)]);
    assert_eq!(over(xs).partial(Sum, 0)?.finish()?, 9);
    assert_eq!(
        over(xs).map(device_fn!([keys, xs] |x: u32| xs[keys[x as usize - 1] as usize])).sum()?,
        10
    );
    assert!(matches!(over(xs).by_key(keys, 1).sum(), Err(Error::BadKey { .. })));
    assert!(matches!(over(xs).segments([0, 0, 4]).max(), Err(Error::Empty { .. })));
    Ok(())
}

/// Returns what `measure` gives after the first calls, and after all. The heap must not grow in between.
fn million<M>(open: fn() -> Result<Engine, Error>, measure: fn() -> M) -> Result<[M; 2], Error> {
    let long = vec![1; 3 << 19];
    (0..11).try_for_each(|round| thousand(open, round, &long))?;
    let (before, held) = (measure(), heap::bytes());
    (0..CALLS / 1000).try_for_each(|round| thousand(open, round, &long))?;
    // rayon's queues, and the test harness, come and go.
    assert!(heap::bytes() < held + (32 << 10), "{held} bytes became {}", heap::bytes());
    Ok([before, measure()])
}

#[test]
fn nothing_leaks_on_the_cpu() -> Outcome {
    let _turn = turn();
    Ok(million(|| Ok(Engine::cpu()), || ()).map(drop)?)
}

/// The resident set has what the driver holds on the host: streams, events and pinned memory.
#[test]
#[ignore = "needs a GPU"]
#[cfg(target_os = "linux")]
fn nothing_leaks_on_the_gpu() -> Outcome {
    let _turn = turn();
    let measure = || {
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        (free_on_the_gpu(), 4096 * pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap())
    };
    let [before, after] = million(|| Engine::cuda(0), measure)?;
    assert!(after.0 >= before.0 && after.1 < before.1 + (4 << 20), "{before:?} became {after:?}");
    Ok(())
}
