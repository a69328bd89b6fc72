//! Many callers at once. Each has items of its own, so that any shared working memory shows.

use std::sync::Barrier;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use reducible::Error;
use reducible::cudarc_0_19::cudarc::driver::CudaContext;
use reducible::prelude::*;

use crate::tree::{TreeHash, expected, items};

const THREADS: u64 = 16;
const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 30 };

/// Long enough for the CPU's threads, and to be streamed to a GPU.
const LEN: usize = 300_000;

/// Each kind of call: resident, from the host, in groups, in pieces and queued.
fn every_kind(engine: &Engine, seed: u64) -> Result<(), Error> {
    let xs = items(seed, LEN + 2 * seed as usize);
    let (left, right) = xs.split_at(xs.len() / 2);
    let (whole, halves) = (expected(&xs, TreeHash), [left, right].map(|xs| expected(xs, TreeHash)));
    let keys: Vec<_> = (0..xs.len()).map(|index| u8::from(index >= left.len())).collect();
    let sums = [left, right].map(|xs| expected(xs, Sum));

    let (resident, mut queued) = (engine.upload(&xs)?, engine.upload(&[0])?);
    let mut queue = engine.queue()?;
    for _ in 0..ROUNDS {
        queue.push(over(&resident), TreeHash, &mut queued)?;
        assert_eq!(over(&resident).reduce(TreeHash)?, whole);
        assert_eq!(over(&xs).on(engine).reduce(TreeHash)?, whole);
        assert_eq!(over(&resident).shape(&[2, left.len()]).axes(&[1]).reduce(TreeHash)?, halves);
        assert_eq!(over(&resident).segments([0, left.len(), xs.len()]).reduce(TreeHash)?, halves);
        assert_eq!(over(&resident).by_key(&keys, 2).sum()?, sums);
        let mut running = Running::new(TreeHash);
        [left, right].into_iter().try_for_each(|piece| running.push(over(piece).on(engine)))?;
        assert_eq!(running.finish()?, whole);
        queue.wait()?;
        assert_eq!(queued.to_vec()?, [whole]);
    }
    Ok(())
}

/// The threads start together, so that they also race to compile each kernel.
fn on_threads(engine_of_thread: impl Fn() -> Engine) {
    let start = &Barrier::new(THREADS as usize);
    std::thread::scope(|scope| {
        for seed in 0..THREADS {
            let engine = engine_of_thread();
            scope.spawn(move || {
                start.wait();
                every_kind(&engine, seed).unwrap();
            });
        }
    });
}

on_each_engine! {
    fn sixteen_threads_share_an_engine(engine) {
        on_threads(|| engine.clone());
    }

    /// A worker that waits for its own tasks takes up another call meanwhile.
    fn calls_nest_in_rayon_tasks(engine) {
        for threads in [1, 3] {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| (0..6).into_par_iter().try_for_each(|seed| every_kind(engine, seed)))?;
        }
    }

    fn a_closure_reduces_in_its_turn(engine) {
        let inner = engine.upload(&items(0, LEN))?;
        let whole = expected(&inner.to_vec()?, TreeHash);
        let is_right = |n: u32| !n.is_multiple_of(40_000) || over(&inner).reduce(TreeHash) == Ok(whole);
        assert!(over(0..LEN as u32).on(&Engine::cpu()).map(is_right).reduce(All)?);
    }
}

#[test]
fn sixteen_threads_share_the_automatic_choice() {
    on_threads(Engine::auto);
}

#[test]
#[ignore = "needs a GPU"]
fn sixteen_threads_have_a_stream_each_on_the_gpu() {
    let context = CudaContext::new(0).unwrap();
    on_threads(|| Engine::on_stream(&context.new_stream().unwrap()).unwrap());
}
