//! One suite for every backend: each CPU level and the GPU against the oracle, by bits.

#[macro_use]
#[path = "../suite/mod.rs"]
mod suite;

mod builtins;
mod catalogue;
mod counters;
mod derived;
mod groups;
mod harness;
mod inputs;
mod ordered;
mod samples;
mod selections;
mod shared_memory;
mod tallies;
mod toolkits;
mod watchdog;
mod workloads;
