//! The public API, as a user calls it.
//!
//! Tests that need a GPU have `gpu` in their name and are ignored unless asked for:
//! `cargo test --test api -- --ignored gpu`.

#![forbid(unsafe_code)]

#[macro_use]
mod each_engine;

mod accuracy;
mod arrays;
mod auto;
mod bad_groups;
mod batches;
mod bitmaps;
mod call_sites;
mod catalogue;
mod checks;
mod child;
mod disk_cache;
mod engines;
mod group_by;
mod groups;
mod hard_inputs;
mod host_only;
mod inputs;
mod interop;
mod kernels;
mod keyed;
mod layouts;
mod mistakes;
mod own_data;
mod pieces;
mod prefixes;
mod queues;
#[path = "../stress/fuzzed/ranks.rs"]
mod ranks;
mod readme;
mod results;
mod selection;
mod statistics;
mod traits;
mod windows;
