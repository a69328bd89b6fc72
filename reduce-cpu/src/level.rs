//! The instruction sets that a reducer is compiled for, and which of them this chip has.

use std::sync::OnceLock;

use crate::tuning::Reading;

/// An instruction set. Holding one proves that this chip has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    isa: Isa,
    reads_as_intel: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    /// Plain Rust, vectorised for the target's baseline: NEON on 64-bit Arm.
    Portable,
    #[cfg(target_arch = "x86_64")]
    Sse2,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// Declares `$present`, and `$compile!` to compile a function for exactly the features that it
/// tests.
#[cfg(target_arch = "x86_64")]
macro_rules! feature_set {
    ($d:tt, $present:ident, $compile:ident: $($feature:tt)+) => {
        fn $present() -> bool {
            $(is_x86_feature_detected!($feature))&&+
        }

        macro_rules! $compile {
            ($d function:item) => { $(#[target_feature(enable = $feature)])+ $d function };
        }

        pub(crate) use $compile;
    };
}

#[cfg(target_arch = "x86_64")]
feature_set!($, has_avx2, for_avx2: "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "popcnt");
#[cfg(target_arch = "x86_64")]
feature_set!($, has_avx512, for_avx512:
    "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "bmi1" "bmi2" "lzcnt" "popcnt");

/// Compiles `$function::<L, R>`, with all that it calls, for each instruction set, and calls the version
/// for `$level`. The arguments are variables.
///
/// After `unsafe` it is `$function::<V, L, R>`, which gets the vector. The caller vouches for all that it
/// needs but the chip.
macro_rules! on_level {
    (@each $form:tt $level:expr, $($call:tt)+) => {{
        use $crate::level::Isa;
        match $level.isa() {
            Isa::Portable => on_level!(@one $form [] $crate::transpose::Portable, $($call)+),
            #[cfg(target_arch = "x86_64")]
            Isa::Sse2 => on_level!(@one $form [] std::arch::x86_64::__m128i, $($call)+),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => {
                on_level!(@one $form [$crate::level::for_avx2] std::arch::x86_64::__m256i, $($call)+)
            }
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => {
                on_level!(@one $form [$crate::level::for_avx512] std::arch::x86_64::__m512i, $($call)+)
            }
        }
    }};
    (@one $form:tt $compile:tt $vector:ty, $function:ident($($name:ident: $ty:ty),+) $(-> $output:ty)?) => {{
        on_level! { @with $compile
            #[inline(never)]
            unsafe fn version<L: Table, R: Reducer<L::Row>>($($name: $ty),+) $(-> $output)? {
                on_level!(@call $form $vector, $function($($name),+))
            }
        }
        // SAFETY: the level proves that the chip has the instruction set.
        unsafe { version::<L, R>($($name),+) }
    }};
    (@call safe $vector:ty, $function:ident $arguments:tt) => { $function::<L, R> $arguments };
    (@call unsafe $vector:ty, $function:ident $arguments:tt) => {
        // SAFETY: passed on from the caller.
        unsafe { $function::<$vector, L, R> $arguments }
    };
    (@with [] $function:item) => { $function };
    (@with [$compile:path] $function:item) => { $compile! { $function } };
    (unsafe $level:expr, $($call:tt)+) => { on_level!(@each unsafe $level, $($call)+) };
    ($level:expr, $($call:tt)+) => { on_level!(@each safe $level, $($call)+) };
}

pub(crate) use on_level;

impl Level {
    /// Every level that this chip has, from the narrowest to the widest.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let is_intel = std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Genu";
        #[cfg(not(target_arch = "x86_64"))]
        let is_intel = false;
        let levels = [
            (Isa::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (Isa::Sse2, true),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx2, has_avx2()),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx512, has_avx512()),
        ];
        levels.into_iter().filter(|&(_, is_present)| is_present).map(move |(isa, _)| {
            // On x86, only checks run the portable level. It reads as the other maker's chips do, so that
            // any one machine checks both ways.
            let is_swapped = cfg!(target_arch = "x86_64") && isa == Isa::Portable;
            Self { isa, reads_as_intel: is_intel != is_swapped }
        })
    }

    /// The widest level that this chip has.
    #[inline]
    pub fn best() -> Self {
        static BEST: OnceLock<Level> = OnceLock::new();
        *BEST.get_or_init(|| Self::available().last().expect("every chip has the portable level"))
    }

    /// The instruction set's usual name.
    pub fn name(self) -> &'static str {
        match self.isa {
            Isa::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Isa::Sse2 => "SSE2",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => "AVX-512",
        }
    }

    #[inline(always)]
    pub(crate) fn isa(self) -> Isa {
        self.isa
    }

    #[inline(always)]
    pub(crate) fn reading(self) -> Reading {
        match self.isa {
            _ if self.reads_as_intel => Reading::INTEL,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => Reading::OTHERS_WITH_AVX2,
            _ => Reading::OTHERS,
        }
    }
}
