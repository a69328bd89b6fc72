//! Calls by path, whose function the backends must identify whatever its name looks like.

use std::cmp::Ordering;
use std::ops::{Range, RangeFrom};

use half::f16;
use num_complex::Complex;
use num_traits::{AsPrimitive, Float, FromPrimitive, NumCast, PrimInt};
use reducible::prelude::*;

use crate::{gives, only_the_cpu_gives};

/// A module with the name of a primitive type, whose functions hide the methods of that type.
mod primitive {
    use reducible::prelude::*;

    mod u32 {
        pub fn wrapping_add(_: u32, _: u32) -> u32 {
            7
        }
    }

    #[device]
    pub fn add(x: u32) -> u32 {
        u32::wrapping_add(x, 1)
    }
}

/// Functions with the paths of standard ones, but for the first segments.
mod core {
    pub mod cmp {
        pub fn max(_: u8, _: u8) -> u8 {
            0
        }
    }

    pub trait Float {
        fn sqrt(self) -> Self;
    }

    impl Float for f32 {
        fn sqrt(self) -> f32 {
            -1.0
        }
    }

    pub trait Length {
        fn len(&self) -> usize {
            99
        }
    }

    impl Length for std::ops::Range<u64> {}
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Wrapper<T>(T);

impl<T> Wrapper<T> {
    fn into(self) -> Option<Self> {
        None
    }
}

#[device]
fn interleaved<const N: usize, T: Copy>(x: T) -> [T; N] {
    [x; N]
}

#[deny(deprecated)]
#[allow(dead_code)]
mod retired {
    #[reducible::device]
    #[deprecated]
    fn unused() {}
}

/// An item in its body has its own name.
#[device]
fn shadowed(x: u8) -> u8 {
    #[allow(dead_code)]
    fn shadowed() {}
    x + 1
}

#[device]
fn by_bounds<F: Float + FromPrimitive, I: PrimInt + AsPrimitive<u8>>(x: F, n: I) -> (F, I, u8) {
    let sum = F::sqrt(x) + F::from(2).unwrap() + F::from_u8(1).unwrap();
    (sum, I::saturating_add(I::pow(n, 2), I::max(n, n)), I::as_(n))
}

mod other_traits {
    use half::f16;
    use reducible::prelude::*;

    #[device]
    pub fn root(x: f16) -> f16 {
        use num_traits::real::Real;
        f16::sqrt(x)
    }

    #[device]
    pub fn floor(x: f16) -> f16 {
        use num_traits::float::FloatCore;
        f16::floor(x)
    }
}

on_each_engine! {
    fn two_functions_with_one_path(engine) {
        #[device]
        fn step(x: u8) -> u8 {
            x + 1
        }
        gives(engine, 1, device_fn!(|x: u8| step(x)), 2);
        {
            // `type_name` leaves blocks out, so it gives both functions the same name.
            fn step(x: u8) -> u8 {
                x + 2
            }
            only_the_cpu_gives(engine, 1, device_fn!(|x: u8| step(x)), 3, "which hides");
        }
    }

    fn a_device_function_is_found_with_any_generics_and_items(engine) {
        gives(engine, 1, device_fn!(|x: u8| interleaved::<2, u8>(shadowed(x))), [2, 2]);
    }

    fn a_module_with_a_standard_name(engine) {
        only_the_cpu_gives(engine, 1, device_fn!(|x: u32| primitive::add(x)), 7, "u32::wrapping_add");
        only_the_cpu_gives(engine, 1, device_fn!(|x: u8| core::cmp::max(x, 2)), 0, "taken for the standard `max`");
    }

    fn a_crate_with_a_standard_name(engine) {
        use crate_named_half::{Halved, cmp};
        only_the_cpu_gives(engine, 1, device_fn!(|x: u8| cmp::min(x, 2)), 0, "taken for the standard `min`");
        only_the_cpu_gives(engine, 8, device_fn!(|x: u8| <u16 as Halved>::from(x)), 4, "taken for the standard `from`");
    }

    fn a_trait_with_a_standard_name(engine) {
        let fix = "taken for the standard `sqrt`";
        only_the_cpu_gives(engine, 4.0, device_fn!(|x: f32| core::Float::sqrt(x)), -1.0, fix);
        only_the_cpu_gives(engine, 4.0, device_fn!(|x: f32| <f32 as core::Float>::sqrt(x)), -1.0, fix);
    }

    fn a_plain_function_where_the_standard_one_is_missing_or_outranked(engine) {
        use self::core::Length;
        only_the_cpu_gives(engine, 3, device_fn!(|n: u64| Range::<u64>::len(&(0..n))), 99, "hides another `len`");
        only_the_cpu_gives(engine, Wrapper(1), device_fn!(|w: Wrapper<u8>| Wrapper::into(w)), None, "standard `into`");
    }

    fn the_methods_of_numbers(engine) {
        gives(engine, 4.0, device_fn!(|x: f32| (f32::sqrt(x), Float::sqrt(x), <f32 as Float>::exp2(x), f32::rem_euclid(x, 3.0))), (2.0, 2.0, 16.0, 1.0));
        gives(engine, -3, device_fn!(|n: i8| (i8::abs(n), PrimInt::count_zeros(n), i8::unsigned_abs(n), <i8 as Ord>::max(n, 1), i8::to_le_bytes(n))), (3, 1, 3, 1, [253]));
        gives(engine, 4.0, device_fn!(|x: f64| by_bounds(x, 3_u16)), (5.0, 12, 3));
        let halves = device_fn!(|x: f16| (f16::is_nan(x), f16::to_f32(f16::sqrt(x)), other_traits::root(x).to_f32(), other_traits::floor(x).to_f32()));
        gives(engine, f16::from_f32(6.25), halves, (false, 2.5, 2.5, 6.0));
        let complex = device_fn!(|x: f32| Complex::l1_norm(&Complex::conj(&Complex::new(x, 2.0))));
        gives(engine, 1.0, complex, 3.0);
    }

    fn the_methods_of_other_standard_types(engine) {
        let all = device_fn!(|n: u8| (
            Option::map(bool::then(n > 0, || n), |n| n + 1),
            Ordering::reverse(u8::cmp(&n, &9)),
            <[u8]>::len(&[n, n]),
            <[u8; 2]>::into_iter([n, n]).count(),
            Range::next_back(&mut (0..n)),
            RangeFrom::contains(&(1..), &n),
        ));
        gives(engine, 3, all, (Some(4), Ordering::Greater, 2, 2, Some(2), true));
    }

    fn the_standard_conversions(engine) {
        let all = device_fn!(|n: u8| (
            <u32 as From<u8>>::from(n),
            Into::<f32>::into(n),
            <Option<u8> as From<u8>>::from(n),
            <u8 as NumCast>::from(300),
            i8::try_from(n).ok(),
        ));
        gives(engine, 200, all, (200, 200.0, Some(200), None, None));
    }
}
