//! One suite for every backend: each CPU level and the GPU against the oracle, by bits.

#[macro_use]
#[path = "../suite/mod.rs"]
mod suite;

macro_rules! cases {
    ($($cases:tt)+) => { cases_with! { $($cases)+ } };
}

mod arrays;
mod builtins;
mod catalogue;
mod counters;
mod derived;
mod engines;
mod find;
mod groups;
mod harness;
mod inputs;
mod layouts;
mod members;
mod ordered;
mod ranks;
mod samples;
mod selections;
mod sequences;
mod shared_memory;
mod tallies;
mod toolkits;
mod watchdog;
mod workloads;
