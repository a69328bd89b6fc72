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
    #[cfg(not(target_arch = "x86_64"))]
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

/// Compiles `$function`, with all that it calls, for each instruction set, and calls the version for
/// `$level`. Its type parameters are the caller's, and its arguments are variables.
///
/// After `unsafe`, the function's first type parameter is the vector. The caller vouches for all that it
/// needs but the chip.
/// After `scalar`, the function is unsafe too, but takes no type of vectors.
/// After `narrow`, the same holds, and a chip with AVX-512 runs the version for AVX2. That suits a function in which a user's nested
/// loops are vectorised: with AVX-512, the compiler takes the outer one, and gathers and scatters at a tenth of the speed.
macro_rules! on_level {
    (narrow $level:expr, $($call:tt)+) => {{
        #[cfg(target_arch = "x86_64")]
        use $crate::simd::level::Isa;
        match $level.isa() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 | Isa::Avx512 => on_level!(@one scalar [$crate::simd::level::for_avx2] (), $($call)+),
            _ => on_level!(@one scalar [] (), $($call)+),
        }
    }};
    (@each $form:tt $level:expr, $($call:tt)+) => {{
        use $crate::simd::level::Isa;
        match $level.isa() {
            #[cfg(not(target_arch = "x86_64"))]
            Isa::Portable => on_level!(@one $form [] $crate::simd::transpose::Portable, $($call)+),
            #[cfg(target_arch = "x86_64")]
            Isa::Sse2 => on_level!(@one $form [] std::arch::x86_64::__m128i, $($call)+),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => {
                on_level!(@one $form [$crate::simd::level::for_avx2] std::arch::x86_64::__m256i, $($call)+)
            }
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => {
                on_level!(@one $form [$crate::simd::level::for_avx512] std::arch::x86_64::__m512i, $($call)+)
            }
        }
    }};
    (@one $form:tt $compile:tt $vector:ty,
     $function:ident::<$($parameter:ident: $bound:path),+>($($name:ident: $ty:ty),+)) => {{
        on_level! { @with $compile
            #[inline(never)]
            unsafe fn version<$($parameter: $bound),+>($($name: $ty),+) {
                on_level!(@call $form $vector, $function [$($parameter),+] ($($name),+))
            }
        }
        // SAFETY: the level proves that the chip has the instruction set.
        #[allow(unused_unsafe)]
        unsafe { version::<$($parameter),+>($($name),+) }
    }};
    (@call safe $vector:ty, $function:ident [$($parameters:tt)+] $arguments:tt) => {
        $function::<$($parameters)+> $arguments
    };
    (@call unsafe $vector:ty, $function:ident [$($parameters:tt)+] $arguments:tt) => {
        // SAFETY: passed on from the caller.
        unsafe { $function::<$vector, $($parameters)+> $arguments }
    };
    (@call scalar $vector:ty, $function:ident [$($parameters:tt)+] $arguments:tt) => {
        // SAFETY: passed on from the caller.
        unsafe { $function::<$($parameters)+> $arguments }
    };
    (@with [] $function:item) => { $function };
    (@with [$compile:path] $function:item) => { $compile! { $function } };
    (unsafe $level:expr, $($call:tt)+) => { on_level!(@each unsafe $level, $($call)+) };
    (scalar $level:expr, $($call:tt)+) => { on_level!(@each scalar $level, $($call)+) };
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
            #[cfg(not(target_arch = "x86_64"))]
            (Isa::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (Isa::Sse2, true),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx2, has_avx2()),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx512, has_avx2() && has_avx512()),
        ];
        let has_wider = levels[1..].iter().any(|&(_, is_present)| is_present);
        let present = levels.into_iter().filter(|&(_, is_present)| is_present);
        present.enumerate().map(move |(number, (isa, _))| {
            // Beside a wider level, only checks run the narrowest. It then reads as the other maker's chips
            // do, so that one machine checks both ways.
            Self { isa, reads_as_intel: is_intel != (number == 0 && has_wider) }
        })
    }

    /// The widest level that this chip has.
    #[inline]
    pub fn best() -> Self {
        static BEST: OnceLock<Level> = OnceLock::new();
        *BEST.get_or_init(|| Self::available().last().expect("every chip has a level"))
    }

    /// The instruction set's usual name.
    pub fn name(self) -> &'static str {
        match self.isa {
            #[cfg(not(target_arch = "x86_64"))]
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
