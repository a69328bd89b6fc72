//! Warm calls take nothing from the heap.

use reducible::Error;
use reducible::prelude::*;

use crate::heap::ALLOCATIONS;
use crate::turn;

/// Those of this thread, in the second run of `work`.
fn allocations<T>(mut work: impl FnMut() -> Result<T, Error>) -> Result<usize, Error> {
    work()?;
    let before = ALLOCATIONS.get();
    work().map(|_| ALLOCATIONS.get() - before)
}

fn warm_calls(engine: &Engine, len: usize) -> Result<(), Error> {
    let (xs, keep) = (engine.upload(&vec![1.5_f32; len])?, engine.upload(&vec![true; len])?);
    let (mut queue, mut total, limit) = (engine.queue()?, engine.upload(&[0.0])?, 1.0);
    let above = over(&xs).mask(&keep).filter(device_fn!([limit] |x: f32| x > limit));
    assert_eq!(allocations(|| over(&xs).sum())?, 0);
    assert_eq!(allocations(|| above.clone().reduce((Mean, ArgMax)))?, 0);
    assert_eq!(allocations(|| queue.push(over(&xs), Sum, &mut total).and(queue.wait()))?, 0);
    assert_eq!(allocations(|| total.to_vec())?, 1);
    Ok(())
}

#[test]
fn a_short_call_allocates_nothing_on_the_cpu() -> Result<(), Error> {
    let _turn = turn();
    assert_eq!(allocations(|| over(&[1.0_f32; 100]).sum())?, 0);
    [100, 10_000].into_iter().try_for_each(|len| warm_calls(&Engine::cpu(), len))
}

#[test]
#[ignore = "needs a GPU"]
fn a_warm_call_allocates_nothing_on_the_gpu() -> Result<(), Error> {
    let _turn = turn();
    [100, 1 << 20].into_iter().try_for_each(|len| warm_calls(&Engine::cuda(0)?, len))
}
