//! Prices a European call option by Monte Carlo, on each backend present, and compares the bits.
//!
//! Each pair of paths draws its random numbers from its own index, so there is no array and no
//! generator to share. The formula of Black and Scholes gives the price that the mean must approach.

use std::f64::consts::{SQRT_2, TAU};
use std::time::Instant;

use reducible::prelude::*;
use reducible::{Error, math};

const PAIRS: u64 = 1 << 24;

#[derive(Clone, Copy, Reducible)]
struct Call {
    spot: f64,
    strike: f64,
    rate: f64,
    volatility: f64,
    years: f64,
}

/// Number `counter` of SplitMix64, as a float above 0 and at most 1.
#[device]
fn uniform(counter: u64) -> f64 {
    let bits = counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    2.0 - f64::from_bits(1_f64.to_bits() | (bits ^ bits >> 31) >> 12)
}

/// Two independent standard normal numbers, by the method of Box and Muller.
#[device]
fn normals(pair: u64) -> (f64, f64) {
    let radius = (-2.0 * uniform(2 * pair).ln()).sqrt();
    let (sin, cos) = (TAU * uniform(2 * pair + 1)).sin_cos();
    (radius * sin, radius * cos)
}

#[device]
impl Call {
    /// Today's value of what the option pays on the path with this normal number.
    fn payoff(self, normal: f64) -> f64 {
        let spread = self.volatility * self.years.sqrt();
        let stock = self.spot * (spread * (normal - spread / 2.0)).exp();
        (stock - self.discounted_strike()).max(0.0)
    }

    fn discounted_strike(self) -> f64 {
        self.strike * (-self.rate * self.years).exp()
    }

    fn black_scholes(self) -> f64 {
        let below = |x: f64| math::erfc(-x / SQRT_2) / 2.0;
        let spread = self.volatility * self.years.sqrt();
        let d = (self.spot / self.discounted_strike()).ln() / spread + spread / 2.0;
        self.spot * below(d) - self.discounted_strike() * below(d - spread)
    }
}

fn main() -> Result<(), Error> {
    let mut engines = vec![Engine::cpu()];
    match Engine::cuda(0) {
        Ok(gpu) => engines.push(gpu),
        Err(error) => println!("{error}\n"),
    }
    let call = Call { spot: 100.0, strike: 105.0, rate: 0.05, volatility: 0.2, years: 1.0 };
    let exact = call.black_scholes();
    println!("{:<24} {exact:.6}", "Black-Scholes");

    let payoffs = over(0..PAIRS).map(device_fn!([call] |pair: u64| {
        let (first, second) = normals(pair);
        (call.payoff(first) + call.payoff(second)) / 2.0
    }));
    let mut bits = Vec::new();
    for engine in &engines {
        let estimate = || payoffs.clone().on(engine).reduce((Mean, StdDev::SAMPLE));
        // On a GPU the first call compiles the kernel, so it is not timed.
        estimate()?;
        let start = Instant::now();
        let (price, deviation) = estimate()?;
        let (time, error) = (start.elapsed(), deviation / (PAIRS as f64).sqrt());
        println!(
            "{:<24} {price:.6} ± {error:.6}, {:+.2} standard errors off, bits {:#018x}, in {time:.1?}",
            engine.to_string(),
            (price - exact) / error,
            price.to_bits(),
        );
        bits.push([price, deviation].map(f64::to_bits));
    }
    if let [cpu, gpu] = bits[..] {
        println!("The bits {}.", if cpu == gpu { "agree" } else { "DIFFER" });
    }
    Ok(())
}
