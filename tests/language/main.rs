//! Device code against Rust's own results, by bits.
//!
//! The CPU runs the Rust itself, so each case needs g++, NVRTC or a GPU, and is ignored unless asked for.

#[macro_use]
#[path = "../suite/mod.rs"]
mod suite;

macro_rules! cases {
    ($($cases:tt)+) => { cases_with! { @of_generated_code $($cases)+ } };
}

mod closures;
mod elementary;
mod enums;
mod faults;
mod functions;
mod harness;
mod hazards;
mod iterators;
mod overflow;
mod patterns;
mod primitives;
mod traits;
mod unrolling;
mod vectors;
