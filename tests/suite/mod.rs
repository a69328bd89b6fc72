//! What the `backends` and `language` tests share: the backends on which a reducer can run.
//!
//! Each case is a test for each [`Target`] that has something to compare. `gpu` needs a GPU, `nvrtc` only
//! NVRTC, and `cxx` only g++, so those are ignored unless asked for: `cargo test -- --ignored ::cxx`.

mod cxx;

use std::sync::LazyLock;

use reduce_core::backend::ReducerType;
use reduce_cuda::{Cuda, Nvrtc, Tuning};
use reducible::Error;

pub use self::cxx::Cxx;

/// Declares cases, as functions of a [`Target`].
///
/// Those `@of_kernels` have nothing for g++ to check. Those `@of_generated_code` have nothing for the CPU
/// to check, because it runs the Rust that they compare with.
macro_rules! cases_with {
    (@of_kernels $($cases:tt)+) => { cases_with! { @tests [all()] [any()] $($cases)+ } };
    (@of_generated_code $($cases:tt)+) => { cases_with! { @tests [any()] [all()] $($cases)+ } };
    (@tests [$has_cpu:meta] [$has_cxx:meta]
     $($(#[$attribute:meta])* fn $name:ident($target:ident) $body:block)+) => {$(
        $(#[$attribute])*
        fn $name($target: crate::suite::Target) $body

        mod $name {
            use crate::suite::Target;

            #[cfg($has_cpu)]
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

            #[cfg($has_cxx)]
            #[test]
            #[ignore = "needs g++"]
            fn cxx() {
                super::$name(Target::Cxx);
            }
        }
    )+};
    ($($cases:tt)+) => { cases_with! { @tests [all()] [all()] $($cases)+ } };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Every level that this chip has.
    #[allow(dead_code)]
    Cpu,
    Gpu,
    /// Only compiles the kernels, for Hopper and, if the case has an unaligned one, that for the
    /// oldest architecture.
    Nvrtc,
    /// The generated scalar C++, built by the host's compiler.
    Cxx,
}

pub static GPU: LazyLock<Cuda> = LazyLock::new(|| Cuda::new(0).unwrap());
pub static NVRTC: LazyLock<Nvrtc> = LazyLock::new(|| Nvrtc::load(None).unwrap());

/// Fewer and shorter inputs, for a debug build or a sanitizer.
pub static QUICK: LazyLock<bool> =
    LazyLock::new(|| cfg!(debug_assertions) || std::env::var_os("SUITE_QUICK").is_some());

/// The bits of each scalar of a call's results, or its error.
pub type Outcome = Result<Vec<u128>, Error>;

/// One more tuning for a reducer with 128-bit integers, which does without `__int128`.
pub fn in_words(reducer: &ReducerType) -> Option<Tuning> {
    let program = reducer.program().unwrap_or_else(|error| panic!("{error}"));
    has_wide_integers(&reduce_cuda::scalar_source(&program))
        .then_some(Tuning { no_int128: true, ..Tuning::DEFAULT })
}

/// Compiles the kernel for a whole input for Hopper and, if a second of `skews` is given, for the oldest
/// architecture.
pub fn compile_whole(reducer: &ReducerType, skews: &[bool]) {
    let program = reducer.program().unwrap_or_else(|error| panic!("{error}"));
    for (architecture, &skewed) in [90, 75].into_iter().zip(skews) {
        compile(&reduce_cuda::source(&program, Tuning::DEFAULT, skewed), architecture);
    }
}

/// Whether a generated local, a key or an offset in `source` has 128 bits.
fn has_wide_integers(source: &str) -> bool {
    ["128 v", "128 Key;", "128 Offset;"].iter().any(|declaration| source.contains(declaration))
}

/// `source`, and if it has 128-bit integers, the same without `__int128`.
fn forms(source: &str) -> impl Iterator<Item = String> {
    let in_words = has_wide_integers(source).then(|| reduce_cuda::without_int128(source));
    std::iter::once(source.to_owned()).chain(in_words)
}

pub fn compile(source: &str, architecture: i32) {
    for source in forms(source) {
        let cubin = NVRTC.compile(&source, architecture).unwrap_or_else(|error| panic!("{error}"));
        assert!(cubin.starts_with(b"\x7fELF"), "sm_{architecture} gave no machine code");
    }
}

/// Panics with the first difference, if there is one.
pub fn compare(expected: &Outcome, found: &Outcome, case: &dyn std::fmt::Display) {
    let (Ok(expected), Ok(found)) = (expected, found) else {
        return assert_eq!(found.as_ref().err(), expected.as_ref().err(), "{case}");
    };
    if found != expected {
        assert_eq!(found.len(), expected.len(), "{case}");
        let at = found.iter().zip(expected).position(|(a, b)| a != b).unwrap();
        panic!("{case}: scalar {at} has the bits {:#x}, and not {:#x}", found[at], expected[at]);
    }
}
