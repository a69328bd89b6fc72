//! One test body for the CPU, the GPU, and a third backend: the oracle, plugged in from outside.

/// Declares tests that run on each engine.
macro_rules! on_each_engine {
    ($($(#[$attribute:meta])* fn $name:ident($engine:ident) $body:block)+) => {$(
        $(#[$attribute])*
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
            fn oracle() -> Result<(), Error> {
                super::$name(&reducible::__private::engine_of(reduce_core::backend::Oracle))
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() -> Result<(), Error> {
                super::$name(&Engine::cuda(0)?)
            }
        }
    )+};
}
