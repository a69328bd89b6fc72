//! Each operation that can overflow. Generated code reports a fault exactly where this build panics.

use num_traits::{PrimInt, Signed};
use reducible::num_complex::Complex;
use reducible::prelude::*;

use crate::harness::{pairs, same_function};

#[device]
fn by_bound<T: PrimInt>(a: T, b: T) -> T {
    a * b
}

#[device]
fn signed_by_bound<T: Signed>(a: T) -> T {
    a.abs()
}

/// One operation runs for each input, so that a missing fault cannot hide behind another.
macro_rules! overflows {
    ($($name:ident: $ty:ty, |$a:ident, $b:ident| [$($own:expr),+];)+) => {cases! {$(
        fn $name(target) {
            let (min, max, root) = (<$ty>::MIN, <$ty>::MAX, <$ty>::MAX.isqrt());
            let edges = [0, 1, 2, <$ty>::BITS as $ty, !0, !1, min, min / 2, max, max / 2 + 1, root, root + 1];
            let inputs: Vec<_> = (0..15).flat_map(|n| pairs(&edges).into_iter().map(move |pair| (n, pair))).collect();
            same_function(target, &inputs, device_fn!(|(operation, ($a, $b)): (u8, ($ty, $ty))| {
                let (mut a, b) = ($a, $b);
                match operation {
                    0 => a + b,
                    1 => a - b,
                    2 => a * b,
                    3 => a << b,
                    4 => a >> b,
                    5 => { a -= &b; a }
                    6 => a.pow(b as u32 % 70),
                    7 => [a, b].iter().sum(),
                    8 => [a, b].into_iter().product(),
                    9 => by_bound(a, b),
                    10 => (a..).nth(b as usize % 2).unwrap(),
                    11 => Complex::new(a, b).norm_sqr(),
                    _ => {
                        let mut number = 11;
                        $(number += 1; if operation == number { return $own; })+
                        a
                    }
                }
            }));
        }
    )+}};
}

overflows! {
    of_u8: u8, |a, b| [a.next_power_of_two(), a.next_multiple_of(b)];
    of_u32: u32, |a, b| [a.next_power_of_two(), a.next_multiple_of(b)];
    of_u64: u64, |a, b| [a.next_power_of_two(), a.next_multiple_of(b)];
    of_u128: u128, |a, b| [a.next_power_of_two(), a.next_multiple_of(b)];
    of_i16: i16, |a, b| [-a, a.abs(), signed_by_bound(b)];
    of_i32: i32, |a, b| [-a, a.abs(), signed_by_bound(b)];
    of_i64: i64, |a, b| [-a, a.abs(), signed_by_bound(b)];
    of_i128: i128, |a, b| [-a, a.abs(), signed_by_bound(b)];
}
