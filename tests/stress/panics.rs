//! A panic in any method of a reducer reaches the caller, and spoils no later call.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use reducible::Error;
use reducible::prelude::*;

const LEN: usize = 300_000;

/// A sum in which one method panics, counted from 1. With 0, none does.
#[derive(Clone, Copy, Reducible)]
struct PanicsIn(u8);

#[device]
impl Reducer<u32> for PanicsIn {
    type State = u64;
    type Output = u64;

    fn identity(&self) -> u64 {
        assert!(self.0 != 1);
        0
    }

    fn push(&self, state: &mut u64, item: u32, _index: usize) {
        assert!(self.0 != 2 || item != 200_001);
        *state += u64::from(item);
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        assert!(self.0 != 3);
        *state += *next;
    }

    fn finish(&self, state: u64) -> u64 {
        assert!(self.0 != 4);
        state
    }
}

type Call<'a> = &'a (dyn Fn(PanicsIn) -> Result<u64, Error> + Sync);

fn panics_and_recovers(call: Call) {
    for method in 1..=4 {
        match catch_unwind(AssertUnwindSafe(|| call(PanicsIn(method)))) {
            Ok(outcome) => assert_eq!(outcome, Err(Error::Panicked), "method {method}"),
            Err(panic) => {
                let text = panic.downcast_ref::<&str>().unwrap();
                assert!(text.contains(&format!("self.0 != {method}")), "{text}");
            }
        }
        assert_eq!(call(PanicsIn(0)), Ok((LEN * (LEN - 1) / 2) as u64));
    }
}

on_each_engine! {
    fn every_kind_of_call_recovers(engine) {
        let xs: Vec<_> = (0..LEN as u32).collect();
        let (resident, keys) = (engine.upload(&xs)?, xs.iter().map(|x| x % 7).collect::<Vec<_>>());
        let total = |sums: Vec<u64>| sums.into_iter().sum();
        let queue = std::sync::Mutex::new(engine.queue()?);
        let calls: [Call; 8] = [
            &|reducer| over(&resident).reduce(reducer),
            &|reducer| over(&xs).on(engine).reduce(reducer),
            &|reducer| over(&resident).shape(&[LEN / 100, 100]).axes(&[0]).reduce(reducer).map(total),
            &|reducer| over(&resident).shape(&[3, LEN / 3]).axes(&[1]).reduce(reducer).map(total),
            &|reducer| over(&resident).segments([0, 40, LEN]).reduce(reducer).map(total),
            &|reducer| over(&resident).by_key(&keys, 7).reduce(reducer).map(total),
            &|reducer| over(&resident).partial(reducer, 0)?.finish(),
            &|reducer| {
                let mut queue = queue.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
                let mut output = engine.upload(&[0])?;
                queue.push(over(&resident), reducer, &mut output).and(queue.wait())?;
                Ok(output.to_vec()?[0])
            },
        ];
        calls.into_iter().for_each(panics_and_recovers);
        // Within a pool too, and beside the panics of other calls. The queue's lock would not nest.
        calls[..7].par_iter().copied().for_each(panics_and_recovers);
    }
}

#[test]
fn the_automatic_choice_recovers() {
    panics_and_recovers(&|reducer| over(0..LEN as u32).on(&Engine::auto()).reduce(reducer));
}
