//! One test body for the CPU and the GPU.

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
            #[ignore = "needs a GPU"]
            fn gpu() -> Result<(), Error> {
                super::$name(&Engine::cuda(0)?)
            }
        }
    )+};
}
