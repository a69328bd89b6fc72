//! The linear recurrence `state = decay * state + input` for a batch of sequences, as in a state space model.
//!
//! Training finds the states of all time steps at once, and inference one step after the other. Both get the same bits.

// The tests use the items that are `pub`.
#![allow(missing_docs)]

use reducible::Error;
use reducible::prelude::*;

/// What one time step, or several in a row, do to a state.
#[derive(Clone, Copy, Reducible)]
pub struct Step {
    pub decay: f32,
    pub input: f32,
}

#[device]
impl Monoid for Step {
    fn identity() -> Self {
        Step { decay: 1.0, input: 0.0 }
    }

    fn combine(self, next: Self) -> Self {
        Step { decay: self.decay * next.decay, input: next.decay * self.input + next.input }
    }
}

pub fn steps(count: usize) -> Vec<Step> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| Step { decay: 1.0 - rng.f32() / 50.0, input: rng.f32() - 0.5 }).collect()
}

/// The state after each step, from a state of 0. Each row of `steps` is one time step of the whole `batch`.
pub fn at_once(engine: &Engine, steps: &[Step], batch: usize) -> Result<Vec<f32>, Error> {
    let in_time = over(steps).on(engine).shape(&[steps.len() / batch, batch]).axes(&[0]);
    Ok(in_time.prefixes().combine()?.iter().map(|so_far| so_far.input).collect())
}

/// The same states, with no knowledge of any later step.
pub fn step_by_step(steps: &[Step], batch: usize) -> Result<Vec<f32>, Error> {
    let (mut sequences, mut states) = (vec![Running::new(Combine); batch], Vec::new());
    for row in steps.chunks(batch) {
        for (sequence, &step) in sequences.iter_mut().zip(row) {
            states.push(sequence.push_prefixes(over([step]))?[0].input);
        }
    }
    Ok(states)
}

fn main() -> Result<(), Error> {
    let (batch, len) = (64, 4096);
    let steps = steps(batch * len);
    let one_by_one = step_by_step(&steps, batch)?;
    for engine in [Engine::cpu()].into_iter().chain(Engine::cuda(0)) {
        let states = at_once(&engine, &steps, batch)?;
        assert!(states.iter().zip(&one_by_one).all(|(a, b)| a.to_bits() == b.to_bits()));
        println!(
            "{engine}: all {} states have the bits of the steps one by one. The last is {}.",
            states.len(),
            states[states.len() - 1]
        );
    }
    Ok(())
}
