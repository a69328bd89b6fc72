//! Rust that also compiles as C++, token for token, and then gives another answer.

use reducible::prelude::*;

use crate::harness::same_function;

/// Each case gives its input, its code and Rust's answer. The input hides the values from both
/// compilers' constant folding.
macro_rules! hazards {
    ($($name:ident: $input:expr, |$x:tt: $ty:ty| $body:expr => $expected:expr;)+) => {cases! {$(
        #[allow(clippy::all)]
        fn $name(target) {
            let found = (|$x: $ty| $body)($input);
            assert_eq!(format!("{found:?}"), format!("{:?}", $expected));
            same_function(target, &[$input], device_fn!(|$x: $ty| $body));
        }
    )+}};
}

/// rustc puts the widest field first, and C++ would not.
#[derive(Clone, Copy, Debug, Reducible)]
struct Reordered {
    narrow: u8,
    wide: f64,
    middle: f32,
}

type Real = f32;

#[device]
trait Own {
    fn abs(self) -> Self;
}

#[device]
impl Own for u32 {
    fn abs(self) -> u32 {
        self + 100
    }
}

hazards! {
    a_float_literal_is_no_double: 0.1_f32, |x: f32| x > 0.1 => false;
    a_shifted_literal_is_no_int: (0_u64, 40_u32), |(h, by): (u64, u32)| h | (1 << by) => 1_099_511_627_776_u64;
    a_later_use_types_a_variable: 5_000_000_000_u64, |x: u64| { let mut s = 0; s += x; s } => 5_000_000_000_u64;
    bytes_are_not_promoted: (200_u8, 100_u8), |(a, b): (u8, u8)| a.wrapping_add(b) / 2 => 22;
    the_least_short_is_its_own_negative: i16::MIN, |x: i16| [x.wrapping_neg(), x.wrapping_abs(), x.wrapping_mul(-1), (!x).wrapping_add(1), -(x as i32) as i16, (x as u16).wrapping_neg() as i16].map(i32::from) => [-32768; 6];
    not_is_bitwise: 5_u32, |x: u32| !x => 4_294_967_290_u32;
    and_binds_tighter_than_equals: 6, |x: i32| x & 2 == 2 => true;
    a_cast_saturates: 300.0_f32, |x: f32| x as u8 => 255;
    nan_casts_to_zero: f32::NAN, |x: f32| x as i32 => 0;
    signed_integers_wrap: i32::MAX, |x: i32| x.wrapping_add(1) > x => false;
    max_ignores_nan: f32::NAN, |x: f32| x.max(1.0) => 1.0;
    clamp_keeps_nan: f32::NAN, |x: f32| x.clamp(-1.0, 1.0) => f32::NAN;
    the_least_float_is_negative: 1.0_f32, |x: f32| x * f32::MIN => -3.402_823_5e38_f32;
    leading_zeros_count_within_the_type: 1_u8, |x: u8| x.leading_zeros() => 7;
    the_signum_of_zero_is_one: 0.0_f64, |x: f64| x.signum() => 1.0;
    a_range_is_evaluated_once: 4, |bound: i32| {
        let (mut n, mut turns) = (bound, 0);
        for _ in 0..n {
            n -= 1;
            turns += 1;
        }
        (turns, n)
    } => (4, 0);
    nothing_is_contracted: (0.1_f32, 0.1_f32, 0.1_f32 * 0.1), |(a, b, c): (f32, f32, f32)| a * b - c => 0.0;
    fields_lie_where_rustc_put_them: Reordered { narrow: 1, wide: 2.0, middle: 3.0 },
        |s: Reordered| (size_of::<Reordered>(), s.narrow, s.wide, s.middle) => (16, 1, 2.0, 3.0);

    a_new_variable_does_not_read_itself: 1.5_f32, |x: f32| { let y = { let x = x * 2.0; x }; x + y } => 4.5;
    nothing_is_resolved_by_name: (5_u32, -2.0_f32), |(n, x): (u32, Real)| (Own::abs(n), Real::abs(x)) => (105, 2.0);
    a_literal_takes_the_type_of_its_cast: 0_u64, |x: u64| (x + 3_000_000_000 as u64, 0.1 as f32) => (3_000_000_000_u64, 0.1_f32);
}

// A debug build panics here.
#[cfg(not(debug_assertions))]
hazards! {
    plain_addition_wraps_in_release: (200_u8, 100_u8), |(a, b): (u8, u8)| (a + b) / 2 => 22;
}
