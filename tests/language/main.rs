//! Device code against Rust's own results, by bits.
//!
//! The CPU runs the Rust itself, so a `cpu` test checks only that the code is not refused.

#[macro_use]
#[path = "../suite/mod.rs"]
mod suite;

mod closures;
mod elementary;
mod faults;
mod functions;
mod harness;
mod hazards;
mod iterators;
mod overflow;
mod patterns;
mod primitives;
mod traits;
