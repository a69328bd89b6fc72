//! The values of the functions, on the CPU. The package `accuracy` measures their errors in full.

use std::f64::consts::PI;

use reduce_core::data::bits;
use reducible::half::{bf16, f16};
use reducible::math;

use super::drawn;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Checks calls by bits, as `f64` and as `f32`. Any NaN will do for a NaN.
macro_rules! exactly {
    ($($name:ident($($argument:expr),+) = $expected:expr;)+) => {$(
        let call = format!("{}{:?}", stringify!($name), [$($argument),+]);
        let (double, single) = (math::$name::<f64>($($argument),+), math::$name($($argument as f32),+));
        assert_eq!(bits(&double), bits::<f64>(&$expected), "{call} gives {double:e}");
        assert_eq!(bits(&single), bits(&($expected as f32)), "{call} gives the f32 {single:e}");
    )+};
}

#[test]
fn special_values_of_one_argument_follow_annex_f() {
    for s in [1.0, -1.0] {
        let (zero, inf) = (s * 0.0, s * INF);
        exactly! {
            exp(zero) = 1.0; exp(INF) = INF; exp(-INF) = 0.0; exp(1e4) = INF; exp(-1e4) = 0.0;
            exp2(zero) = 1.0; exp2(INF) = INF; exp2(-INF) = 0.0;
            exp_m1(zero) = zero; exp_m1(INF) = INF; exp_m1(-INF) = -1.0;
            ln(zero) = -INF; ln(1.0) = 0.0; ln(-1.0) = NAN; ln(INF) = INF; ln(-INF) = NAN;
            log2(zero) = -INF; log2(1.0) = 0.0; log2(-1.0) = NAN; log2(INF) = INF;
            log10(zero) = -INF; log10(1.0) = 0.0; log10(-1.0) = NAN; log10(INF) = INF;
            ln_1p(zero) = zero; ln_1p(-1.0) = -INF; ln_1p(-2.0) = NAN; ln_1p(INF) = INF;
            cbrt(zero) = zero; cbrt(inf) = inf;
            sin(zero) = zero; sin(inf) = NAN; cos(zero) = 1.0; cos(inf) = NAN;
            tan(zero) = zero; tan(inf) = NAN;
            asin(zero) = zero; asin(s) = s * PI / 2.0; asin(s * 1.5) = NAN; asin(inf) = NAN;
            acos(1.0) = 0.0; acos(-1.0) = PI; acos(s * 1.5) = NAN; acos(inf) = NAN;
            atan(zero) = zero; atan(inf) = s * PI / 2.0;
            sinh(zero) = zero; sinh(inf) = inf; cosh(zero) = 1.0; cosh(inf) = INF;
            tanh(zero) = zero; tanh(inf) = s;
            asinh(zero) = zero; asinh(inf) = inf;
            acosh(1.0) = 0.0; acosh(zero) = NAN; acosh(-1e30) = NAN; acosh(INF) = INF;
            atanh(zero) = zero; atanh(s) = inf; atanh(s * 1.5) = NAN; atanh(inf) = NAN;
            erf(zero) = zero; erf(inf) = s; erfc(zero) = 1.0; erfc(INF) = 0.0; erfc(-INF) = 2.0;
        }
    }
}

#[test]
fn special_values_of_two_arguments_follow_annex_f() {
    for s in [1.0, -1.0] {
        let (zero, inf, nan) = (s * 0.0, s * INF, NAN.copysign(s));
        exactly! {
            hypot(inf, nan) = INF; hypot(nan, inf) = INF; hypot(nan, 1.0) = NAN; hypot(1.0, nan) = NAN;
            hypot(-3.0, zero) = 3.0; hypot(zero, zero) = 0.0;

            powf(zero, -3.0) = inf; powf(zero, -2.0) = INF; powf(zero, -0.5) = INF; powf(zero, -INF) = INF;
            powf(zero, 3.0) = zero; powf(zero, 2.0) = 0.0; powf(zero, 0.5) = 0.0; powf(zero, INF) = 0.0;
            powf(inf, -3.0) = zero; powf(inf, -2.0) = 0.0; powf(inf, 3.0) = inf; powf(inf, 0.5) = INF;
            powf(s, INF) = 1.0; powf(s, -INF) = 1.0; powf(1.0, nan) = 1.0; powf(-1.0, nan) = NAN;
            powf(nan, zero) = 1.0; powf(inf, zero) = 1.0; powf(zero, zero) = 1.0;
            powf(nan, 1.0) = NAN; powf(2.0, nan) = NAN; powf(zero, nan) = NAN; powf(-2.0, 0.5) = NAN;
            powf(s * 0.5, INF) = 0.0; powf(s * 0.5, -INF) = INF;
            powf(s * 2.0, INF) = INF; powf(s * 2.0, -INF) = 0.0;
            powf(-1.0, 16_777_215.0) = -1.0; powf(-1.0, 16_777_218.0) = 1.0; powf(-1.0, 1e30) = 1.0;
            powf(-2.0, 2001.0) = -INF; powf(-2.0, -2001.0) = -0.0;

            atan2(zero, -0.0) = s * PI; atan2(zero, 0.0) = zero;
            atan2(zero, -1.0) = s * PI; atan2(zero, 1.0) = zero;
            atan2(s, 0.0) = s * PI / 2.0; atan2(s, -0.0) = s * PI / 2.0; atan2(inf, -1.0) = s * PI / 2.0;
            atan2(s, -INF) = s * PI; atan2(s, INF) = zero;
            atan2(inf, -INF) = s * 0.75 * PI; atan2(inf, INF) = s * PI / 4.0;
            atan2(nan, INF) = NAN; atan2(INF, nan) = NAN; atan2(zero, nan) = NAN;
        }
    }
}

#[test]
fn a_representable_result_is_exact() {
    for n in (1..=255).map(f64::from) {
        exactly! {
            cbrt(n * n * n) = n; cbrt(-n * n * n / 512.0) = -n / 8.0;
            powf(n * n, 0.5) = n; powf(n * n, 1.5) = n * n * n; powf(-n, 3.0) = -n * n * n;
            hypot(n * n - 1.0, 2.0 * n) = n * n + 1.0;
        }
    }
    let halves = std::iter::successors(Some(2_f64.powi(1023)), |x| Some(x / 2.0));
    for (power, n) in halves.zip((-1074..=1023).rev().map(f64::from)) {
        assert_eq!([math::exp2(n), math::powf(2.0, n), math::log2(power)], [power, power, n]);
        if (-149.0..128.0).contains(&n) {
            exactly! { exp2(n) = power; powf(0.5, -n) = power; log2(power) = n; }
        }
    }
    for (power, n) in (0..=22).map(|n| (10_u128.pow(n) as f64, f64::from(n))) {
        assert_eq!([math::log10(power), math::powf(10.0, n)], [n, power]);
        if n <= 10.0 {
            exactly! { log10(power) = n; powf(10.0, n) = power; }
        }
    }
}

/// Each value is the greatest `f64` below the exact result, as mpmath gives it with 2000 bits.
#[test]
#[allow(clippy::approx_constant)]
fn hard_cases_give_a_neighbour_of_the_exact_result() {
    macro_rules! just_above {
        ($($name:ident $arguments:tt = $below:expr;)+) => {$(
            let (found, below): (f64, f64) = (math::$name $arguments, $below);
            let call = concat!(stringify!($name), stringify!($arguments));
            assert!(found == below || found == below.next_up(), "{call} gives {found:e}");
        )+};
    }
    just_above! {
        exp(0.7) = 2.013752707470476;
        exp(709.782712893384) = 1.7976931348622732e308;
        exp(-744.0) = 5e-324;
        exp(-708.5) = 2.0061323053313055e-308;
        exp2(-1050.5) = 5.8612406e-317;
        exp2(1023.9999999999999) = 1.7976931348621742e308;
        exp_m1(1e-10) = 1.00000000005e-10;
        exp_m1(0.35) = 0.4190675485932572;
        exp_m1(37.5) = 1.932159930440283e16;
        ln(5e-324) = -744.4400719213813;
        ln(0.9999999999999999) = -1.1102230246251568e-16;
        ln_1p(1.5e-16) = 1.4999999999999997e-16;
        ln_1p(-0.9999999999999999) = -36.73680056967711;
        ln_1p(1.7e308) = 709.7268368932282;
        log2(1.0000000000000002) = 3.203426503814917e-16;
        log10(0.7071) = -0.15051916275601385;
        cbrt(0.3) = 0.6694329500821694;
        cbrt(1e-320) = 2.1544266950262728e-107;
        sin(PI / 6.0) = 0.49999999999999994;
        sin(PI) = 1.224646799147353e-16;
        sin(1e22) = -0.8522008497671889;
        sin(1.7976931348623157e308) = 0.004961954789184061;
        cos(45.553093477052) = -6.189806365883577e-19;
        cos(5.319372648326541e255) = -4.687165924254628e-19;
        tan(5.319372648326541e255) = -2.133485385753704e18;
        tan(PI / 2.0) = 1.6331239353195368e16;
        asin(0.9999999999999999) = 1.5707963118937354;
        acos(0.9999999999999999) = 1.4901161193847656e-08;
        acos(-0.5000000000000001) = 2.0943951023931953;
        atan(0.5) = 0.4636476090008061;
        sinh(710.4758600739439) = 1.7976931348621742e308;
        sinh(1e-05) = 1.0000000000166666e-05;
        cosh(-710.4758600739439) = 1.7976931348621742e308;
        tanh(18.5) = 0.9999999999999998;
        asinh(1e308) = 709.889355822726;
        asinh(0.0001) = 9.999999983333333e-05;
        acosh(1.0000000000000002) = 2.1073424255447014e-08;
        atanh(0.9999999999999999) = 18.71497387511852;
        hypot(1e308, 1.2e308) = 1.5620499351813308e308;
        hypot(1e-320, 3e-320) = 3.162e-320;
        powf(1.0000000000000002, 3e18) = 1.98719262165461e289;
        powf(1.189, 4100.0) = 1.7603699103084255e308;
        powf(0.3, 610.0) = 1.1065e-319;
        powf(-1.1, 7001.0) = -6.168631009661708e289;
        atan2(1e-320, 3e-320) = 0.3217505543966422;
        atan2(1e-300, 1e20) = 1e-320;
        atan2(1.7e308, -1.6e308) = 2.3259007302735695;
    }
}

/// One function in each type, and the C library's.
struct Forms {
    name: &'static str,
    double: fn(f64, f64) -> f64,
    single: fn(f32, f32) -> f32,
    half: fn(f16, f16) -> f16,
    brain: fn(bf16, bf16) -> bf16,
    libm: fn(f64, f64) -> f64,
}

macro_rules! forms {
    ($([$x:ident $y:ident] $arguments:tt $parameters:tt: $($name:ident $libm:ident),+;)+) => {[$($({
        unsafe extern "C" {
            safe fn $libm $parameters -> f64;
        }
        Forms {
            name: stringify!($name),
            double: |$x, $y| math::$name $arguments,
            single: |$x, $y| math::$name $arguments,
            half: |$x, $y| math::$name $arguments,
            brain: |$x, $y| math::$name $arguments,
            libm: |$x, $y| $libm $arguments,
        }
    }),+),+]};
}

const FORMS: [Forms; 25] = forms! {
    [x _y] (x) (x: f64):
        exp exp, exp2 exp2, exp_m1 expm1, ln log, ln_1p log1p, log2 log2, log10 log10, cbrt cbrt,
        sin sin, cos cos, tan tan, asin asin, acos acos, atan atan, sinh sinh, cosh cosh, tanh tanh,
        asinh asinh, acosh acosh, atanh atanh, erf erf, erfc erfc;
    [x y] (x, y) (x: f64, y: f64): hypot hypot, powf pow, atan2 atan2;
};

const SAMPLES: usize = if cfg!(debug_assertions) { 4000 } else { 100_000 };

/// The C library's `f64` functions are far nearer than an `f32`'s last place.
#[test]
fn an_f32_is_within_its_limit() {
    let rng = &mut fastrand::Rng::with_seed(5);
    for Forms { name, single, libm, .. } in FORMS {
        let limit = if name.starts_with("erf") { 2.0 } else { 1.0 };
        for turn in 0..SAMPLES {
            let mut draw =
                || if turn % 2 == 0 { drawn(rng, 127) as f32 } else { f32::from_bits(rng.u32(..)) };
            let (x, y) = (draw(), draw());
            let (found, exact) = (single(x, y), libm(x.into(), y.into()));
            let binade =
                f64::from_bits(exact.to_bits() & INF.to_bits()).max(f32::MIN_POSITIVE.into());
            let error = (f64::from(found) - exact).abs() / (binade * f64::from(f32::EPSILON));
            let is_nearest = bits(&found) == bits(&(exact as f32));
            assert!(is_nearest || error < limit, "{name} of {x:e} and {y:e} gives {found:e}");
        }
    }
}

/// Two results that are each under 1 ulp are at most one float apart. glibc promises less of some.
#[test]
fn an_f64_is_next_to_that_of_the_c_library() {
    let rng = &mut fastrand::Rng::with_seed(6);
    for Forms { name, double, libm, .. } in FORMS {
        let apart = match name {
            "cbrt" | "erfc" => 5,
            "log10" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" | "erf" => 2,
            _ => 1,
        };
        for turn in 0..SAMPLES {
            let mut draw =
                || if turn % 2 == 0 { drawn(rng, 1023) } else { f64::from_bits(rng.u64(..)) };
            let (x, y) = (draw(), draw());
            let (found, peers) = (double(x, y), libm(x, y));
            let is_near = found.to_bits().abs_diff(peers.to_bits()) <= apart;
            assert!(
                is_near || found.is_nan() && peers.is_nan(),
                "{name} of {x:e} and {y:e} gives {found:e}"
            );
        }
    }
}

#[test]
fn no_result_depends_on_which_nan_it_is_given() {
    for Forms { name, double, single, .. } in FORMS {
        for other in [0.0, -0.0, 1.0, -1.0, 2.5, INF, -INF] {
            let of_doubles = |nan| [double(nan, other), double(other, nan)];
            let of_singles = |nan| [single(nan, other as f32), single(other as f32, nan)];
            for payload in [1, 3, 1 << 22, u64::MAX >> 1, u64::MAX] {
                let wide = f64::from_bits(INF.to_bits() | payload);
                let narrow = f32::from_bits(f32::INFINITY.to_bits() | payload as u32);
                assert_eq!(bits(&of_doubles(wide)), bits(&of_doubles(NAN)), "{name} with {other}");
                assert_eq!(
                    bits(&of_singles(narrow)),
                    bits(&of_singles(f32::NAN)),
                    "{name} with {other}"
                );
            }
        }
        assert!(double(NAN, NAN).is_nan() && single(f32::NAN, f32::NAN).is_nan(), "{name}");
    }
}

#[test]
fn a_half_float_is_the_f32_rounded_once() {
    let rng = &mut fastrand::Rng::with_seed(7);
    for Forms { name, single, half, brain, .. } in FORMS {
        for (a, b) in (0..SAMPLES / 4).map(|_| (rng.u16(..), rng.u16(..))) {
            let (x, y) = (f16::from_bits(a), f16::from_bits(b));
            let expected = f16::from_f32(single(x.into(), y.into()));
            assert_eq!(bits(&half(x, y)), bits(&expected), "{name} of the f16 {x} and {y}");
            let (x, y) = (bf16::from_bits(a), bf16::from_bits(b));
            let expected = bf16::from_f32(single(x.into(), y.into()));
            assert_eq!(bits(&brain(x, y)), bits(&expected), "{name} of the bf16 {x} and {y}");
        }
    }
}

#[test]
fn sin_cos_has_the_bits_of_sin_and_cos() {
    let rng = &mut fastrand::Rng::with_seed(8);
    for x in (0..SAMPLES).map(|_| drawn(rng, 1023)) {
        assert_eq!(bits(&math::sin_cos(x)), bits(&(math::sin(x), math::cos(x))), "{x:e}");
        let x = x as f32;
        assert_eq!(bits(&math::sin_cos(x)), bits(&(math::sin(x), math::cos(x))), "{x:e}");
    }
}

#[test]
fn powi_is_one_chain_of_multiplications() {
    let rng = &mut fastrand::Rng::with_seed(9);
    for x in (0..SAMPLES).map(|_| drawn(rng, 100)) {
        let fourth = (x * x) * (x * x);
        let chain = x * fourth * (fourth * fourth);
        assert_eq!(bits(&[math::powi(x, 13), math::powi(x, -13)]), bits(&[chain, 1.0 / chain]));
        let half = f16::from_f32(x as f32);
        assert_eq!(bits(&math::powi(half, 13)), bits(&f16::from_f32(math::powi(half.into(), 13))));
    }
    assert_eq!(
        [math::powi(NAN, 0), math::powi(-1.0, i32::MIN), math::powi(-0.0, -1)],
        [1.0, 1.0, -INF]
    );
}
