//! Hard use of the public API: many threads, panics, small stacks and arbitrary arguments.
//!
//! The tests with `gpu` in their name are ignored unless asked for.

#![forbid(unsafe_code)]

#[macro_use]
#[path = "../api/each_engine.rs"]
mod each_engine;

mod fuzzed;
mod large_states;
mod panics;
mod threads;
mod tree;
