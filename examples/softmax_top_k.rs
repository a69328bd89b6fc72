//! Draws the next token of a language model: the k likeliest that are allowed, cut to a share of their probability.
//!
//! It shows `top_k` with a k that is known only at run time, and `prefixes`.

// The tests use the items that are `pub`.
#![allow(missing_docs)]

use reducible::math::exp;
use reducible::prelude::*;
use reducible::{Buffer, Error};

/// No new setting compiles anything.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub temperature: f32,
    pub k: usize,
    /// The share of the k tokens' probability that is kept.
    pub top_p: f32,
}

impl Sampler {
    /// The tokens that may be drawn, from the likeliest down. Each comes with the probability of it or an earlier one.
    pub fn nucleus(
        self,
        logits: &Buffer<f32>,
        allowed: &Buffer<bool>,
    ) -> Result<Vec<(usize, f32)>, Error> {
        let (ids, best): (Vec<_>, Vec<_>) =
            over(logits).mask(allowed).top_k(self.k)?.into_iter().unzip();
        let (peak, temperature) = (over(&best).max()?, self.temperature);
        let weights = over(&best)
            .map(device_fn!([peak, temperature] |logit: f32| exp((logit - peak) / temperature)));
        let totals = weights.prefixes().sum()?;

        let enough = self.top_p * totals[totals.len() - 1];
        let last = totals.iter().position(|&total| total >= enough).unwrap_or(totals.len() - 1);
        Ok(ids
            .into_iter()
            .zip(&totals[..=last])
            .map(|(id, total)| (id, total / totals[last]))
            .collect())
    }
}

fn main() -> Result<(), Error> {
    let (engine, mut rng) = (Engine::auto(), fastrand::Rng::with_seed(1));
    let logits: Vec<f32> = (0..50_257).map(|_| -2.0 * (1.0 - rng.f32()).ln()).collect();
    let allowed: Vec<bool> = logits.iter().map(|_| rng.u32(..10) > 0).collect();
    let (logits, allowed) = (engine.upload(&logits)?, engine.upload(&allowed)?);

    for (temperature, k, top_p) in [(0.5, 50, 0.9), (1.0, 50, 0.9), (2.0, 1000, 0.95)] {
        let sampler = Sampler { temperature, k, top_p };
        let nucleus = sampler.nucleus(&logits, &allowed)?;
        let draw = |_| {
            let point = rng.f32();
            nucleus[nucleus.partition_point(|&(_, up_to)| up_to <= point)].0
        };
        println!(
            "{sampler:?} keeps {} tokens, and draws {:?}",
            nucleus.len(),
            Vec::from_iter((0..5).map(draw))
        );
    }
    Ok(())
}
