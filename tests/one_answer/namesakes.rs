//! Methods and fields that share a name with a number's, with std's, or with each other.

use std::cmp::Ordering;

use half::f16;
use reducible::prelude::*;

use crate::{gives, only_the_cpu_gives};

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Vector<T>(T, T);

#[device]
impl<T: Reducible + num_traits::Float> Vector<T> {
    fn abs(self) -> Self {
        Vector(self.0.abs(), self.1.abs())
    }

    fn floor(&self) -> T {
        self.0
    }

    fn norm(&self) -> u32 {
        (self.1 > self.0) as u32
    }

    fn taxicab(&self) -> T {
        let sizes = self.abs();
        sizes.0 + sizes.1
    }
}

#[device]
trait Field: Reducible {
    fn abs(self) -> Self;

    fn floor(self) -> f32 {
        -1.0
    }
}

#[device]
impl<T: Reducible + num_traits::Float> Field for Vector<T> {
    fn abs(self) -> Self {
        Vector(self.0.hypot(self.1), T::zero())
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reducible)]
struct Level(u8);

#[device]
impl Level {
    fn max() -> Self {
        Level(255)
    }

    #[allow(clippy::needless_arbitrary_self_type)]
    fn itself(self: &Self, _: &usize) -> &u8 {
        &self.0
    }
}

#[allow(dead_code)]
impl Level {
    fn chunks(self, size: u8) -> u8 {
        self.0.div_ceil(size)
    }
}

#[device]
trait Split {
    fn chunks(self, size: u8) -> u8;
}

#[device]
impl Split for Level {
    fn chunks(self, size: u8) -> u8 {
        self.0 / size
    }
}

#[derive(Clone, Copy, Reducible)]
struct Fixed<const BITS: u32>(i32);

#[device]
#[allow(clippy::wrong_self_convention)]
trait Sample {
    fn to_f32(self) -> f32;
}

#[device]
impl<const BITS: u32> Sample for Fixed<BITS> {
    fn to_f32(self) -> f32 {
        self.0 as f32
    }
}

#[device]
impl Sample for i16 {
    fn to_f32(self) -> f32 {
        self as f32 / 4.0
    }
}

#[allow(dead_code)]
impl<const BITS: u32> Fixed<BITS> {
    fn to_f32(self) -> f32 {
        self.0 as f32 / (1 << BITS) as f32
    }
}

#[allow(dead_code)]
mod plain_traits {
    use num_traits::{PrimInt, Signed, ToPrimitive};

    use super::*;

    #[allow(clippy::wrong_self_convention)]
    pub trait Plain: Sized {
        fn to_u8(self) -> Option<u8> {
            Some(127)
        }

        fn signum(self) -> Self {
            self
        }
    }

    impl Plain for f32 {}
    impl Plain for i32 {}

    #[device]
    pub fn byte(x: f32) -> Option<u8> {
        x.to_u8()
    }

    #[device]
    pub fn sign<T: PrimInt + Signed + Plain>(x: T) -> T {
        x.signum()
    }
}

#[allow(dead_code)]
trait Borrowing {
    fn to_f64(&self) -> f64 {
        7.0
    }
}

impl Borrowing for f16 {}

mod wrappers {
    use reducible::prelude::*;

    #[derive(Clone, Copy, Reducible)]
    pub struct Inner {
        pub x: f32,
    }

    #[derive(Clone, Copy, Reducible)]
    pub struct Outer {
        #[allow(dead_code)]
        x: f32,
        pub inner: Inner,
    }

    impl std::ops::Deref for Outer {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }

    pub const OUTER: Outer = Outer { x: 1.0, inner: Inner { x: 2.0 } };
}

#[derive(Copy, Reducible)]
struct Forgetful(u8);

#[allow(clippy::non_canonical_clone_impl)]
impl Clone for Forgetful {
    fn clone(&self) -> Self {
        Forgetful(0)
    }
}

/// Its comparison overflows for values that are far apart.
#[derive(Clone, Copy, PartialEq, Reducible)]
struct Serial(i32);

#[device]
impl PartialOrd for Serial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.checked_sub(other.0).unwrap().partial_cmp(&0)
    }
}

#[device]
const fn unit(x: f32) -> f32 {
    x.clamp(0.0, 1.0)
}

on_each_engine! {
    fn an_inherent_device_method_outranks_a_trait_on_a_reference(engine) {
        gives(engine, Vector(3.0, -4.0), device_fn!(|v: Vector<f32>| (v.taxicab(), Field::abs(v).0)), (7.0, 5.0));
    }

    fn a_borrowing_method_beside_a_trait_with_the_name_of_a_numbers(engine) {
        only_the_cpu_gives(engine, Vector(3.0, 4.0), device_fn!(|v: Vector<f32>| v.floor()), 3.0, "by its path");
        gives(engine, Vector(3.0, 4.0), device_fn!(|v: Vector<f32>| (Field::floor(v), Vector::floor(&v))), (-1.0, 3.0));
    }

    fn a_constructor_outranks_nothing(engine) {
        gives(engine, Level(2), device_fn!(|l: Level| (l.max(Level(3)), Level::max(), *l.itself(&0))), (Level(3), Level(255), 2));
    }

    fn a_function_that_takes_references_is_an_argument(engine) {
        gives(engine, [1.0, -f32::NAN, 3.0], device_fn!(|xs: [f32; 3]| xs.into_iter().min_by(f32::total_cmp)), Some(1.0));
        let steepest = device_fn!(|vs: [Vector<f32>; 2]| vs.into_iter().max_by_key(Vector::norm));
        gives(engine, [Vector(1.0, 2.0), Vector(2.0, 1.0)], steepest, Some(Vector(1.0, 2.0)));
    }

    fn conversions_call_the_device_method(engine) {
        gives(engine, Fixed(512), device_fn!(|x: Fixed<8>| x.to_f32()), 512.0);
        gives(engine, [2, 4], device_fn!(|xs: [i16; 2]| xs.iter().map(|x| x.to_f32()).sum::<f32>()), 1.5);
        gives(engine, [f16::ONE], device_fn!(|xs: [f16; 1]| xs.iter().map(|x| x.to_f64()).sum::<f64>()), 1.0);
        gives(engine, 0.5, device_fn!(|x: f32| (plain_traits::byte(x), plain_traits::sign(5))), (Some(0), 1));
    }

    fn a_path_with_the_name_of_an_iterator(engine) {
        only_the_cpu_gives(engine, Level(7), device_fn!(|l: Level| Level::chunks(l, 2)), 4, "Level::chunks");
    }

    fn a_private_field_beside_one_behind_deref(engine) {
        only_the_cpu_gives(engine, wrappers::OUTER, device_fn!(|o: wrappers::Outer| o.x), 2.0, "`Deref`");
        gives(engine, wrappers::OUTER, device_fn!(|o: wrappers::Outer| o.inner.x), 2.0);
    }

    fn the_clone_of_an_iterator_that_owns_its_items(engine) {
        let total = device_fn!(|xs: [Forgetful; 2]| xs.into_iter().clone().map(|x| x.0).sum::<u8>());
        only_the_cpu_gives(engine, [Forgetful(3); 2], total, 0, "`Clone` of `Forgetful`");
    }

    fn a_range_stops_at_its_first_comparison(engine) {
        gives(engine, i32::MIN + 5, device_fn!(|x: i32| (Serial(0)..Serial(100)).contains(&Serial(x))), false);
    }

    fn a_const_fn_may_clamp(engine) {
        gives(engine, -0.0, device_fn!(|x: f32| [unit(x), unit(x + 2.0)]), [-0.0, 1.0]);
    }
}
