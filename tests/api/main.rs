//! The public API, as a user calls it.
//!
//! Tests that need a GPU have `gpu` in their name and are ignored unless asked for:
//! `cargo test --test api -- --ignored gpu`.

#![forbid(unsafe_code)]

/// Declares tests that run on each engine.
macro_rules! on_each_engine {
    ($($(#[doc = $doc:literal])* fn $name:ident($engine:ident) $body:block)+) => {$(
        $(#[doc = $doc])*
        fn $name($engine: &reducible::Engine) -> Result<(), reducible::Error> {
            $body
            Ok(())
        }

        mod $name {
            use reducible::{Engine, Error};

            #[test]
            fn cpu() -> Result<(), Error> {
                super::$name(&Engine::cpu())
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() -> Result<(), Error> {
                super::$name(&Engine::cuda(0)?)
            }
        }
    )+};
}

mod accuracy;
mod arrays;
mod auto;
mod bad_groups;
mod bitmaps;
mod call_sites;
mod catalogue;
mod checks;
mod child;
mod disk_cache;
mod engines;
mod groups;
mod hard_inputs;
mod host_only;
mod inputs;
mod interop;
mod kernels;
mod mistakes;
mod pieces;
mod queues;
mod results;
mod statistics;
