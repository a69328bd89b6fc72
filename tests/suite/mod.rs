//! What the `backends` and `language` tests share: the places where a reducer can run.
//!
//! Each case is four tests. `cpu` always runs. `gpu` needs a GPU, `nvrtc` only NVRTC, and `cxx`
//! only g++, so those are ignored unless asked for: `cargo test -- --ignored ::cxx`.

mod arrays;
mod cxx;

use std::sync::LazyLock;

use reduce_core::data::{bits, show};
use reduce_core::device::ir::Program;
use reduce_core::shape::table::Table;
use reduce_core::{Backend, Error, Reducer, Reducible};
use reduce_cuda::{Cuda, Nvrtc, Tuning};

pub use self::arrays::Arrays;
use self::cxx::Cxx;

/// Declares cases, as functions of a [`Target`]. Those `@of_kernels` have nothing for g++ to check.
macro_rules! cases {
    (@of_kernels $($cases:tt)+) => { cases! { @with [any()] $($cases)+ } };
    (@with [$has_cxx:meta] $($(#[$attribute:meta])* fn $name:ident($target:ident) $body:block)+) => {$(
        $(#[$attribute])*
        fn $name($target: crate::suite::Target) $body

        mod $name {
            use crate::suite::Target;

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
    ($($cases:tt)+) => { cases! { @with [all()] $($cases)+ } };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Every level that this chip has.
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

pub type Labelled<O> = (String, Result<O, Error>);

/// A place where generated code runs.
pub enum Runner {
    Gpu(Vec<Tuning>),
    Cxx(Vec<Cxx>),
}

impl Runner {
    /// Lowers and compiles the reducer. `None` if the target runs no generated code.
    pub fn new<L: Table, R: Reducer<L::Row>>(
        target: Target,
        tunings: &[Tuning],
        skews: &[bool],
    ) -> Option<Self> {
        let program = Program::of::<L, R>().unwrap_or_else(|error| panic!("{error}"));
        match target {
            Target::Cpu => None,
            Target::Gpu => {
                let in_words = has_wide_integers(&reduce_cuda::scalar_source(&program))
                    .then_some(Tuning { no_int128: true, ..Tuning::DEFAULT });
                Some(Self::Gpu(tunings.iter().copied().chain(in_words).collect()))
            }
            Target::Cxx => Some(Self::Cxx(Cxx::build(&program))),
            Target::Nvrtc => {
                for (architecture, &skewed) in [90, 75].into_iter().zip(skews) {
                    compile(&reduce_cuda::source(&program, Tuning::DEFAULT, skewed), architecture);
                }
                None
            }
        }
    }

    pub fn outputs<A: Arrays, R: Reducer<<A::Table as Table>::Row>>(
        &self,
        arrays: &A,
        start: usize,
        len: usize,
        reducer: &R,
    ) -> Vec<Labelled<R::Output>> {
        match self {
            Self::Gpu(tunings) => arrays.on_gpu(start, len, |rows| {
                let on = |tuning| GPU.clone().with_tuning(tuning).reduce(&rows, reducer);
                tunings.iter().map(|&tuning| (format!("{tuning:?}"), on(tuning))).collect()
            }),
            Self::Cxx(forms) => (["g++", "g++ without __int128"].iter().zip(forms))
                .map(|(name, cxx)| {
                    (name.to_string(), cxx.reduce(&arrays.rows(start, len), reducer))
                })
                .collect(),
        }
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

pub fn compare<O: Reducible>(expected: &O, found: Vec<Labelled<O>>, case: &dyn std::fmt::Display) {
    for (backend, output) in found {
        let found = output.unwrap_or_else(|error| panic!("{case} on {backend}: {error}"));
        if let Some(at) = bits(&found).into_iter().zip(bits(expected)).position(|(a, b)| a != b) {
            let (found, expected) = (show(&found), show(expected));
            panic!(
                "{case} on {backend}: scalar {at} differs\n   found {found}\nexpected {expected}"
            );
        }
    }
}
