//! One suite for every backend: each CPU level and the GPU against the oracle, by bits.
//!
//! Each case is three tests. `cpu` always runs. `gpu` needs a GPU, and `nvrtc` needs only NVRTC,
//! so both are ignored unless asked for: `cargo test --test backends -- --ignored gpu`.

/// Declares cases, as functions of a [`harness::Target`].
macro_rules! cases {
    ($($(#[$attribute:meta])* fn $name:ident($target:ident) $body:block)+) => {$(
        $(#[$attribute])*
        fn $name($target: crate::harness::Target) $body

        mod $name {
            use crate::harness::Target;

            #[test]
            fn cpu() {
                super::$name(Target::Cpu);
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() {
                super::$name(Target::Gpu);
            }

            #[test]
            #[ignore = "needs NVRTC"]
            fn nvrtc() {
                super::$name(Target::Nvrtc);
            }
        }
    )+};
}

mod builtins;
mod derived;
mod harness;
mod language;
mod ordered;
mod primitives;
mod samples;
mod shared_memory;
