//! The built-in reducers at the ends of their types, where a step on the way could overflow,
//! underflow or round an item to the wrong side.
//!
//! Tests that need a GPU have `gpu` in their name and are ignored unless asked for.

#[macro_use]
#[path = "../api/each_engine.rs"]
mod each_engine;

mod exact;
mod histograms;
mod integers;
mod selections;
mod statistics;
