//! The polynomials and constants. `scripts/math-constants` writes this file.

#![allow(clippy::approx_constant, clippy::excessive_precision)]

use reduce_derive::device;

/// A format's polynomials, and its constants as sums of parts.
#[device]
pub trait Constants: crate::Reducible {
    /// `ln(2)`. The first part times any exponent is exact.
    const LN_2: (Self, Self);

    /// `log10(2)`. The first part times any exponent is exact.
    const LOG10_2: (Self, Self);

    /// `ln(181 / 128)`, split at the same place as `LN_2`.
    const LN_CENTRE: (Self, Self);

    /// `log2(e)`. The first part is a multiple of 1/16.
    const LOG2_E: (Self, Self);

    /// `log10(e)`. The first part is a multiple of 1/16.
    const LOG10_E: (Self, Self);

    /// `ln(2)`. The first part has half a significand.
    const SHORT_LN_2: (Self, Self);

    /// `pi / 2`. The first part has half a significand.
    const SHORT_QUADRANT: (Self, Self);

    /// `pi / 4`. The first part times 3 is exact.
    const OCTANT: (Self, Self);

    /// `pi / 2`. Each part but the last has an exact product with an integer below 2^9 for an `f32`,
    /// or 2^20 for an `f64`. The second ends at the last place of a float just below 1.
    const QUADRANT: (Self, Self, Self, Self);

    /// `(e^x - 1 - x) / x^2`, for `|x| <= ln(2) / 2`.
    fn exp_series(x: Self) -> Self;

    /// `(e^x - 1 - x - x^2 / 2) / x^3`, for `|x| <= ln(2) / 2`.
    fn exp_m1_series(x: Self) -> Self;

    /// `(sinh(r) - r) / r^3` in `x = r^2`, for `|r| <= ln(2) / 2`.
    fn sinh_series(x: Self) -> Self;

    /// `(cosh(r) - 1 - r^2 / 2) / r^4` in `x = r^2`, for `|r| <= ln(2) / 2`.
    fn cosh_series(x: Self) -> Self;

    /// For an `f32`, `(ln(1 + x) - x + x^2 / 2) / x^3`, with `1 + x` between the roots of 1/2 and 2.
    /// For an `f64`, `2 (atanh(s) - s) / s^3` in `x = s^2`, for `|s| <= 3 - sqrt(8)`.
    fn ln_series(x: Self) -> Self;

    /// `(atanh(s) - s - s^3 / 3) / s^5` in `x = s^2`, for `|s| <= 0.087`.
    fn powf_series(x: Self) -> Self;

    /// Roughly `cbrt(x)`, between the roots of 1/2 and 2.
    fn cbrt_estimate(x: Self) -> Self;

    /// `(1 / cbrt(1 - x) - 1) / x`, for the residual `x` of a short estimate.
    fn cbrt_series(x: Self) -> Self;

    /// `(sin(r) - r) / r^3` in `x = r^2`, for `|r| <= pi / 4`.
    fn sin_series(x: Self) -> Self;

    /// `(cos(r) - 1 + r^2 / 2) / r^4` in `x = r^2`, for `|r| <= pi / 4`.
    fn cos_series(x: Self) -> Self;

    /// `D` in `tan(r) = (r + r x N) / (1 - x / 4 + x^2 D)`, with `x = r^2`.
    fn tan_denominator(x: Self) -> Self;

    /// `N` in `tan(r) = (r + r x N) / (1 - x / 4 + x^2 D)`, with `x = r^2` and `|r| <= pi / 4`.
    fn tan_numerator(x: Self) -> Self;

    /// `(asin(r) - r) / r^3` in `x = r^2`, for `|r| <= 1/2`.
    fn asin_series(x: Self) -> Self;

    /// `(atan(r) - r) / r^3` in `x = r^2`, for `|r| <= 0.6`.
    fn atan_series(x: Self) -> Self;

    /// `(atanh(r) - r) / r^3` in `x = r^2`, for `|r| <= 1/2`.
    fn atanh_series(x: Self) -> Self;

    /// `-ln(erfc(x)) / x - 1`, from 0 to where `erf` rounds to 1.
    fn erf_series(x: Self) -> Self;

    /// `S` in `erfc(r) = e^(-r^2) / (1 + r (3/2 + S))`, in `x = (r - PIVOT) / (r + PIVOT)`, from 0 to
    /// where `erfc` rounds to 0.
    fn erfc_series(x: Self) -> Self;
}

#[device]
impl Constants for f32 {
    const LN_2: (Self, Self) = (0.69314575, 1.4286068e-06);
    const LOG10_2: (Self, Self) = (0.3010254, 4.605039e-06);
    const LN_CENTRE: (Self, Self) = (0.34646606, 7.028931e-07);
    const LOG2_E: (Self, Self) = (1.4375, 0.0051950407);
    const LOG10_E: (Self, Self) = (0.4375, -0.003205518);
    const SHORT_LN_2: (Self, Self) = (0.69311523, 3.1946183e-05);
    const SHORT_QUADRANT: (Self, Self) = (1.5708008, -4.454455e-06);
    const OCTANT: (Self, Self) = (0.78539824, -8.146034e-08);
    const QUADRANT: (Self, Self, Self, Self) =
        (1.5708008, -4.4703484e-06, 1.589342e-08, -1.6513996e-13);

    // The fit's weighted error is 0.0533 times 2^-24.
    fn exp_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.008368831 + x * 0.0013823268;
        let rest = (0.1666652 + x * 0.04166824) + x2 * rest;
        0.49999994 + x * rest
    }

    // The fit's weighted error is 0.00769 times 2^-24.
    fn exp_m1_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.0013933373 + x * 0.00019740919;
        let rest = (0.04166648 + x * 0.008333569) + x2 * rest;
        0.16666666 + x * rest
    }

    // The fit's weighted error is 0.000886 times 2^-24.
    fn sinh_series(x: Self) -> Self {
        0.16666667 + x * (0.008333191 + x * 0.00019959285)
    }

    // The fit's weighted error is 0.00168 times 2^-24.
    fn cosh_series(x: Self) -> Self {
        0.04166646 + x * 0.0013935446
    }

    // The fit's weighted error is 0.0986 times 2^-24.
    fn ln_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = -0.07636029;
        let rest = (-0.13160248 + x * 0.12763177) + x2 * rest;
        let rest = (-0.16623323 + x * 0.14201467) + x2 * rest;
        let rest = (-0.25000823 + x * 0.20001245) + x2 * rest;
        0.3333333 + x * rest
    }

    // The fit's weighted error is 0.0123 times 2^-24.
    fn powf_series(x: Self) -> Self {
        0.19999628 + x * 0.14417912
    }

    // The fit's weighted error is 1.07e+04 times 2^-24.
    fn cbrt_estimate(x: Self) -> Self {
        0.5537213 + x * (0.5536302 + x * -0.10746167)
    }

    // The fit's weighted error is 0.0676 times 2^-24.
    fn cbrt_series(x: Self) -> Self {
        0.3333333 + x * (0.22226997 + x * 0.1729451)
    }

    // The fit's weighted error is 0.0622 times 2^-24.
    fn sin_series(x: Self) -> Self {
        -0.16666655 + x * (0.008332191 + x * -0.00019518592)
    }

    // The fit's weighted error is 0.00183 times 2^-24.
    fn cos_series(x: Self) -> Self {
        0.041666646 + x * (-0.0013887313 + x * 2.4432955e-05)
    }

    fn tan_denominator(x: Self) -> Self {
        -0.07054674 + x * 0.0030864198
    }

    // The fit's weighted error is 0.00801 times 2^-24.
    fn tan_numerator(x: Self) -> Self {
        0.08333334 + x * (-0.020546826 + x * 0.00020593341)
    }

    // The fit's weighted error is 0.0834 times 2^-24.
    fn asin_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.024152853 + x * 0.042210422;
        let rest = (0.07495253 + x * 0.045475908) + x2 * rest;
        0.16666754 + x * rest
    }

    // The fit's weighted error is 0.0387 times 2^-24.
    fn atan_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.029713253;
        let rest = (0.10719989 + x * -0.07252834) + x2 * rest;
        let rest = (0.1999769 + x * -0.1424181) + x2 * rest;
        -0.33333293 + x * rest
    }

    // The fit's weighted error is 0.0244 times 2^-24.
    fn atanh_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.17726104;
        let rest = (0.11835458 + x * 0.05093494) + x2 * rest;
        let rest = (0.200026 + x * 0.14221281) + x2 * rest;
        0.333333 + x * rest
    }

    // The fit's weighted error is 0.0833 times 2^-24.
    fn erf_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.0001181841 + x * -9.313113e-06;
        let rest = (0.0016711549 + x * -0.0006349178) + x2 * rest;
        let rest = (-0.019150283 + x * -0.00016494517) + x2 * rest;
        let rest = (0.6366195 + x * 0.102776945) + x2 * rest;
        0.12837917 + x * rest
    }

    // The fit's weighted error is 0.0419 times 2^-24.
    fn erfc_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.000692953 + x * 0.0002801184;
        let rest = (-0.003222262 + x * -0.0006463182) + x2 * rest;
        let rest = (0.011413602 + x * 0.00054744) + x2 * rest;
        let rest = (-0.045935206 + x * 0.0014329543) + x2 * rest;
        let rest = (0.35911834 + x * -0.00891429) + x2 * rest;
        -0.04225347 + x * rest
    }
}

#[device]
impl Constants for f64 {
    const LN_2: (Self, Self) = (0.6931471805598903, 5.497923018708371e-14);
    const LOG10_2: (Self, Self) = (0.3010299956640665, -8.532344317057107e-14);
    const LN_CENTRE: (Self, Self) = (0.3464667673461008, 1.077574303757264e-13);
    const LOG2_E: (Self, Self) = (1.4375, 0.005195040888963407);
    const LOG10_E: (Self, Self) = (0.4375, -0.0032055180967481725);
    const SHORT_LN_2: (Self, Self) = (0.6931471824645996, -1.904654299957768e-09);
    const SHORT_QUADRANT: (Self, Self) = (1.5707963407039642, -1.3909067614167116e-08);
    const OCTANT: (Self, Self) = (0.7853981633974483, 3.061616997868383e-17);
    const QUADRANT: (Self, Self, Self, Self) = (
        1.5707963267341256,
        6.077105485502443e-11,
        -4.9789962502207207e-17,
        -2.940788670387328e-27,
    );

    // The fit's weighted error is 0.0341 times 2^-53.
    fn exp_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 2.500447714511428e-08;
        let rest = (2.7557573237665363e-06 + x * 2.7630588757820134e-07) + x2 * rest;
        let rest = (0.0001984126952042527 + x * 2.4801492141596225e-05) + x2 * rest;
        let rest = (0.008333333333488426 + x * 0.0013888888944567457) + x2 * rest;
        let rest = (0.16666666666666421 + x * 0.041666666666526464) + x2 * rest;
        0.5000000000000011 + x * rest
    }

    // The fit's weighted error is 0.00269 times 2^-53.
    fn exp_m1_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 2.089160061917437e-09;
        let rest = (2.755734602182617e-07 + x * 2.5109215078088443e-08) + x2 * rest;
        let rest = (2.4801587245611448e-05 + x * 2.755724370920291e-06) + x2 * rest;
        let rest = (0.00138888888889198 + x * 0.0001984126988661855) + x2 * rest;
        let rest = (0.041666666666666616 + x * 0.008333333333321433) + x2 * rest;
        0.16666666666666677 + x * rest
    }

    // The fit's weighted error is 0.00243 times 2^-53.
    fn sinh_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 2.7557243629295486e-06 + x * 2.5109245553519496e-08;
        let rest = (0.008333333333321416 + x * 0.00019841269886685143) + x2 * rest;
        0.16666666666666677 + x * rest
    }

    // The fit's weighted error is 7.62e-06 times 2^-53.
    fn cosh_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 2.755725183001515e-07 + x * 2.0921765855348063e-09;
        let rest = (0.0013888888888873286 + x * 2.4801587349193704e-05) + x2 * rest;
        0.041666666666666685 + x * rest
    }

    // The fit's weighted error is 0.0111 times 2^-53.
    fn ln_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.15314090207675826 + x * 0.14795579294758845;
        let rest = (0.2222219860881809 + x * 0.18183562645819748) + x2 * rest;
        let rest = (0.39999999999416747 + x * 0.2857142874199555) + x2 * rest;
        0.6666666666666734 + x * rest
    }

    // The fit's weighted error is 0.000208 times 2^-53.
    fn powf_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.06837947062088266;
        let rest = (0.09090920529940424 + x * 0.0769033779957868) + x2 * rest;
        let rest = (0.142857142857668 + x * 0.11111111076124698) + x2 * rest;
        0.1999999999999997 + x * rest
    }

    // The fit's weighted error is 1.11e+10 times 2^-53.
    fn cbrt_estimate(x: Self) -> Self {
        let x2 = x * x;
        let rest = 0.026948496488014853;
        let rest = (0.5108957104885601 + x * -0.1795230444344185) + x2 * rest;
        let rest = (1.0559789902862813 + x * -0.8359980686678107) + x2 * rest;
        0.4216969303167177 + x * rest
    }

    // The fit's weighted error is 0.00289 times 2^-53.
    fn cbrt_series(x: Self) -> Self {
        0.3333333333333333 + x * (0.22222222265182315 + x * 0.17283951278720933)
    }

    // The fit's weighted error is 0.0314 times 2^-53.
    fn sin_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = 1.5896781418165513e-10;
        let rest = (2.755731369651074e-06 + x * -2.5050758293026726e-08) + x2 * rest;
        let rest = (0.008333333333322472 + x * -0.00019841269829834568) + x2 * rest;
        -0.16666666666666632 + x * rest
    }

    // The fit's weighted error is 0.000438 times 2^-53.
    fn cos_series(x: Self) -> Self {
        let x2 = x * x;
        let rest = -1.1359892073069076e-11;
        let rest = (-2.755731439767177e-07 + x * 2.0875728642312708e-09) + x2 * rest;
        let rest = (-0.001388888888887447 + x * 2.480158728966457e-05) + x2 * rest;
        0.0416666666666666 + x * rest
    }

    fn tan_denominator(x: Self) -> Self {
        -0.07635524798154555
            + x * (0.005653151154881258 + x * (-8.741738845545074e-05 + x * 2.8806257179959604e-07))
    }

    // The fit's weighted error is 0.0011 times 2^-53.
    fn tan_numerator(x: Self) -> Self {
        let x2 = x * x;
        let rest = -6.3083569424075324e-06 + x * 6.401390330404223e-09;
        let rest = (-0.0263552479815455 + x * 0.00083632246261983) + x2 * rest;
        0.08333333333333333 + x * rest
    }

    // The fit's weighted error is 0.137 times 2^-53.
    fn asin_series(x: Self) -> Self {
        let x2 = x * x;
        let x4 = x2 * x2;
        let rest = (0.01957243871910646 + x * -0.016291815414674813) + x2 * 0.031957448039141446;
        let rest = ((0.017359769074660466 + x * 0.013884618340585096)
            + x2 * (0.012173150747016099 + x * 0.006511399764624532))
            + x4 * rest;
        let rest = ((0.07500000000342887 + x * 0.04464285682361706)
            + x2 * (0.03038195932562714 + x * 0.022371753658638294))
            + x4 * rest;
        0.16666666666665383 + x * rest
    }

    // The fit's weighted error is 0.0115 times 2^-53.
    fn atan_series(x: Self) -> Self {
        let x2 = x * x;
        let x4 = x2 * x2;
        let rest = 0.0037131635641491764;
        let rest = ((0.04606753441502103 + x * -0.03827572655579023)
            + x2 * (0.02720059025195921 + x * -0.013981181027064053))
            + x4 * rest;
        let rest = ((0.07692255260913425 + x * -0.06666031431479508)
            + x2 * (0.058768920901411184 + x * -0.05229148112967117))
            + x4 * rest;
        let rest = ((0.19999999999973675 + x * -0.1428571428333156)
            + x2 * (0.11111111002020199 + x * -0.09090906123319432))
            + x4 * rest;
        -0.3333333333333323 + x * rest
    }

    // The fit's weighted error is 0.0632 times 2^-53.
    fn atanh_series(x: Self) -> Self {
        let x2 = x * x;
        let x4 = x2 * x2;
        let rest = (0.014222948954643584 + x * 0.14574773829664692)
            + x2 * (-0.15403864085809976 + x * 0.2254820342346219);
        let rest = ((0.07691477282014103 + x * 0.0667815067115456)
            + x2 * (0.057727332483161364 + x * 0.05991587652014171))
            + x4 * rest;
        let rest = ((0.19999999999787121 + x * 0.1428571430878613)
            + x2 * (0.11111109853068647 + x * 0.09090949472693569))
            + x4 * rest;
        0.3333333333333402 + x * rest
    }

    // The fit's weighted error is 0.209 times 2^-53.
    fn erf_series(x: Self) -> Self {
        let x2 = x * x;
        let x4 = x2 * x2;
        let rest =
            (-3.297088478976625e-12 + x * 1.5786803737202037e-13) + x2 * -3.50210843686909e-15;
        let rest = ((-1.0623338303893068e-08 + x * 2.325922488340627e-09)
            + x2 * (-3.7003917005953464e-10 + x * 4.2249917418649026e-11))
            + x4 * rest;
        let rest = ((5.750941645812677e-07 + x * -1.4437038356784036e-08)
            + x2 * (-6.441458098343106e-08 + x * 3.408215184869381e-08))
            + x4 * rest;
        let rest = ((-2.957297336272215e-05 + x * 3.1651304431617418e-06)
            + x2 * (3.138772140926474e-06 + x * -2.0429411012657882e-06))
            + x4 * rest;
        let rest = ((0.0016962076740500425 + x * -0.0005901324962350398)
            + x2 * (2.5904856111021103e-05 + x * 6.441929664034786e-05))
            + x4 * rest;
        let rest = ((0.63661977236759 + x * 0.1027726033013409)
            + x2 * (-0.01912844699337241 + x * -0.0002091948528585941))
            + x4 * rest;
        0.12837916709551256 + x * rest
    }

    // The fit's weighted error is 0.149 times 2^-53.
    fn erfc_series(x: Self) -> Self {
        let x2 = x * x;
        let x4 = x2 * x2;
        let rest = 3.1163189412391354e-07;
        let rest = ((5.153678964681162e-06 + x * -1.4851052291533854e-06)
            + x2 * (-1.6671509647802127e-06 + x * 4.808620903667115e-07))
            + x4 * rest;
        let rest = ((-1.1389694918169436e-05 + x * 1.666082722243006e-05)
            + x2 * (-8.03639345289404e-06 + x * -1.3326584844289632e-06))
            + x4 * rest;
        let rest = ((-0.00011852052124327837 + x * -7.653980355755163e-05)
            + x2 * (8.814155474462285e-05 + x * -2.835494143380587e-05))
            + x4 * rest;
        let rest = ((0.002031432910491662 + x * -0.00040338130326127744)
            + x2 * (-0.0004529691374145462 + x * 0.0004349475912015112))
            + x4 * rest;
        let rest = ((-0.017007195126840294 + x * 0.009001327733458445)
            + x2 * (-0.0005825253730515876 + x * -0.002697217553668611))
            + x4 * rest;
        let rest = ((0.3011217338231008 + x * -0.13976562602583872)
            + x2 * (0.036972874655867946 + x * 0.009112289708240108))
            + x4 * rest;
        0.07482474262195443 + x * rest
    }
}

/// The bits of `2^-22 / (2 pi)` after the point.
pub const TURN_WORDS: [u32; 7] =
    [0x000000a2, 0xf9836e4e, 0x441529fc, 0x2757d1f5, 0x34ddc0db, 0x6295993c, 0x439041fe];

/// Entry `n` has the first 64 bits of `2^(8 n - 51) / (2 pi)` after the point.
pub const TURN_WINDOWS: [u64; 144] = [
    0x0000000000000517,
    0x00000000000517cc,
    0x000000000517cc1b,
    0x0000000517cc1b72,
    0x00000517cc1b7272,
    0x000517cc1b727220,
    0x0517cc1b727220a9,
    0x17cc1b727220a94f,
    0xcc1b727220a94fe1,
    0x1b727220a94fe13a,
    0x727220a94fe13abe,
    0x7220a94fe13abe8f,
    0x20a94fe13abe8fa9,
    0xa94fe13abe8fa9a6,
    0x4fe13abe8fa9a6ee,
    0xe13abe8fa9a6ee06,
    0x3abe8fa9a6ee06db,
    0xbe8fa9a6ee06db14,
    0x8fa9a6ee06db14ac,
    0xa9a6ee06db14acc9,
    0xa6ee06db14acc9e2,
    0xee06db14acc9e21c,
    0x06db14acc9e21c82,
    0xdb14acc9e21c820f,
    0x14acc9e21c820ff2,
    0xacc9e21c820ff28b,
    0xc9e21c820ff28b1d,
    0xe21c820ff28b1d5e,
    0x1c820ff28b1d5ef5,
    0x820ff28b1d5ef5de,
    0x0ff28b1d5ef5de2b,
    0xf28b1d5ef5de2b0d,
    0x8b1d5ef5de2b0db9,
    0x1d5ef5de2b0db923,
    0x5ef5de2b0db92371,
    0xf5de2b0db92371d2,
    0xde2b0db92371d212,
    0x2b0db92371d2126e,
    0x0db92371d2126e97,
    0xb92371d2126e9700,
    0x2371d2126e970032,
    0x71d2126e97003249,
    0xd2126e9700324977,
    0x126e970032497750,
    0x6e9700324977504e,
    0x9700324977504e8c,
    0x00324977504e8c90,
    0x324977504e8c90e7,
    0x4977504e8c90e7f0,
    0x77504e8c90e7f0ef,
    0x504e8c90e7f0ef58,
    0x4e8c90e7f0ef58e5,
    0x8c90e7f0ef58e589,
    0x90e7f0ef58e5894d,
    0xe7f0ef58e5894d39,
    0xf0ef58e5894d39f7,
    0xef58e5894d39f744,
    0x58e5894d39f74411,
    0xe5894d39f74411af,
    0x894d39f74411afa9,
    0x4d39f74411afa975,
    0x39f74411afa975da,
    0xf74411afa975da24,
    0x4411afa975da2427,
    0x11afa975da24274c,
    0xafa975da24274ce3,
    0xa975da24274ce381,
    0x75da24274ce38135,
    0xda24274ce38135a2,
    0x24274ce38135a2fb,
    0x274ce38135a2fbf2,
    0x4ce38135a2fbf209,
    0xe38135a2fbf209cc,
    0x8135a2fbf209cc8e,
    0x35a2fbf209cc8eb1,
    0xa2fbf209cc8eb1cc,
    0xfbf209cc8eb1cc1a,
    0xf209cc8eb1cc1a99,
    0x09cc8eb1cc1a99cf,
    0xcc8eb1cc1a99cfa4,
    0x8eb1cc1a99cfa4e4,
    0xb1cc1a99cfa4e422,
    0xcc1a99cfa4e422fc,
    0x1a99cfa4e422fc5d,
    0x99cfa4e422fc5def,
    0xcfa4e422fc5defc9,
    0xa4e422fc5defc941,
    0xe422fc5defc941d8,
    0x22fc5defc941d8ff,
    0xfc5defc941d8ffc4,
    0x5defc941d8ffc4bf,
    0xefc941d8ffc4bffe,
    0xc941d8ffc4bffef0,
    0x41d8ffc4bffef02c,
    0xd8ffc4bffef02cc0,
    0xffc4bffef02cc07f,
    0xc4bffef02cc07f79,
    0xbffef02cc07f7978,
    0xfef02cc07f79788c,
    0xf02cc07f79788c5a,
    0x2cc07f79788c5ad0,
    0xc07f79788c5ad053,
    0x7f79788c5ad05368,
    0x79788c5ad05368fb,
    0x788c5ad05368fb69,
    0x8c5ad05368fb69b3,
    0x5ad05368fb69b3f6,
    0xd05368fb69b3f679,
    0x5368fb69b3f6793e,
    0x68fb69b3f6793e58,
    0xfb69b3f6793e584d,
    0x69b3f6793e584dba,
    0xb3f6793e584dba7a,
    0xf6793e584dba7a31,
    0x793e584dba7a31fb,
    0x3e584dba7a31fb34,
    0x584dba7a31fb34f2,
    0x4dba7a31fb34f2ff,
    0xba7a31fb34f2ff51,
    0x7a31fb34f2ff516b,
    0x31fb34f2ff516ba9,
    0xfb34f2ff516ba93d,
    0x34f2ff516ba93dd6,
    0xf2ff516ba93dd63f,
    0xff516ba93dd63f5f,
    0x516ba93dd63f5f2f,
    0x6ba93dd63f5f2f8b,
    0xa93dd63f5f2f8bd9,
    0x3dd63f5f2f8bd9e8,
    0xd63f5f2f8bd9e839,
    0x3f5f2f8bd9e839cf,
    0x5f2f8bd9e839cfbc,
    0x2f8bd9e839cfbc52,
    0x8bd9e839cfbc5294,
    0xd9e839cfbc529497,
    0xe839cfbc52949753,
    0x39cfbc529497535f,
    0xcfbc529497535fda,
    0xbc529497535fdafd,
    0x529497535fdafd88,
    0x9497535fdafd88fc,
    0x97535fdafd88fc6a,
    0x535fdafd88fc6ae8,
    0x5fdafd88fc6ae842,
];
