//! Methods without `#[device]` that outrank ones with it.
//!
//! Where one can be seen, the CPU runs it and the GPU refuses. Elsewhere both call the device method.

use reducible::prelude::*;
use reducible::{Error, check};

use crate::{gives, is_gpu, late, only_the_cpu_gives};

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reducible)]
struct Size {
    w: u32,
    h: u32,
}

impl Size {
    fn max(self, other: Self) -> Self {
        Size { w: self.w.max(other.w), h: self.h.max(other.h) }
    }

    fn combine(self, _: Self) -> Self {
        Size { w: 7, h: 7 }
    }
}

#[device]
impl Monoid for Size {
    fn identity() -> Self {
        Size { w: 0, h: 0 }
    }

    fn combine(self, next: Self) -> Self {
        self.max(next)
    }
}

const WIDE: Size = Size { w: 9, h: 1 };
const TALL: Size = Size { w: 1, h: 9 };

#[device]
trait Halve: Reducible {
    fn halved(self) -> f32;

    fn applied(self, function: impl Fn(f32) -> f32) -> f32 {
        function(self.halved())
    }
}

#[derive(Clone, Copy, Reducible)]
struct Metres(f32);

#[device]
impl Halve for Metres {
    fn halved(self) -> f32 {
        self.0 / 2.0
    }
}

impl Metres {
    fn halved(self) -> f32 {
        (self.0 / 2.0).floor()
    }

    fn applied(self, _: impl Fn(f32) -> f32) -> f32 {
        0.0
    }
}

#[device]
fn by_bound<T: Halve>(value: T) -> [f32; 2] {
    [value.halved(), T::halved(value)]
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Total<T>(T);

#[device]
impl<T: Reducible + num_traits::Float> Monoid for Total<T> {
    fn identity() -> Self {
        Total(T::zero())
    }

    fn combine(self, next: Self) -> Self {
        Total(self.0 + next.0)
    }
}

impl Total<f32> {
    fn combine(self, next: Self) -> Self {
        Total(self.0 * next.0)
    }
}

/// Its device impl only hands the work to a plain method.
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Latest<T>(T);

impl<T> Latest<T> {
    fn combine(self, next: Self) -> Self {
        next
    }
}

#[device]
impl<T: Reducible + Default> Monoid for Latest<T> {
    fn identity() -> Self {
        Latest(T::default())
    }

    fn combine(self, next: Self) -> Self {
        self.combine(next)
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reducible)]
struct Pair<T>(T, T);

impl Pair<u8> {
    fn min(self, _: Self) -> Self {
        Pair(0, 0)
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reducible)]
struct Level(u8);

#[device]
impl Level {
    fn norm(&self) -> u8 {
        self.0
    }
}

/// Its methods take `self` by value, and so outrank those on `&self`.
#[allow(dead_code)]
trait Plain: Sized {
    fn norm(self) -> u8 {
        0
    }

    fn len(self) -> usize {
        0
    }

    #[allow(clippy::wrong_self_convention)]
    fn is_zero(self) -> bool {
        true
    }
}

impl Plain for Level {}
impl Plain for [u8; 2] {}
impl Plain for f32 {}

mod elsewhere {
    use super::*;

    impl Level {
        /// It is private, so only this module sees it.
        #[allow(dead_code)]
        fn max(self, _: Self) -> Self {
            Level(0)
        }
    }

    #[device]
    pub fn higher(a: Level, b: Level) -> Level {
        a.max(b)
    }
}

/// std has a `log` too, which device code lacks.
#[device]
trait Log {
    fn log(self, base: f32) -> f32;
}

#[device]
impl Log for f32 {
    fn log(self, _: f32) -> f32 {
        -1.0
    }
}

on_each_engine! {
    fn an_inherent_max_beside_a_derived_order(engine) {
        for sizes in [vec![WIDE], late(Size::identity(), &[WIDE, TALL])] {
            let query = over(&sizes).on(engine);
            let refusal = check::cuda_source(query.clone(), Combine).unwrap_err();
            assert!(matches!(&refusal, Error::HostOnly(text) if text.contains("`Size` has a method `max`")));
            let expected = if sizes.len() == 1 { WIDE } else { Size { w: 9, h: 9 } };
            assert_eq!(query.combine(), if is_gpu(engine) { Err(refusal) } else { Ok(expected) });
        }
        let beside_powi = device_fn!(|(a, b): (Size, Size)| (a.max(b).h as f32).powi(2));
        only_the_cpu_gives(engine, (WIDE, TALL), beside_powi, 81.0, "`#[device]`");
        only_the_cpu_gives(engine, (WIDE, TALL), device_fn!(|(a, b): (Size, Size)| Size::max(a, b).h), 9, "Size::max");
        gives(engine, (WIDE, TALL), device_fn!(|(a, b): (Size, Size)| [Ord::max(a, b), a.min(b)]), [WIDE, TALL]);
    }

    fn an_inherent_method_beside_a_device_trait(engine) {
        only_the_cpu_gives(engine, Metres(3.0), device_fn!(|m: Metres| m.halved()), 1.0, "outranks");
        only_the_cpu_gives(engine, Metres(3.0), device_fn!(|m: Metres| Metres::halved(m)), 1.0, "Metres::halved");
        only_the_cpu_gives(engine, Metres(3.0), device_fn!(|m: Metres| Metres::applied(m, |x| x)), 0.0, "Metres::applied");
        only_the_cpu_gives(engine, WIDE, device_fn!(|size: Size| size.combine(size).w), 7, "outranks");
        only_the_cpu_gives(engine, 8.0, device_fn!(|x: f32| x.log(2.0).round()), 3.0, "outranks");
    }

    fn a_path_or_a_bound_is_not_outranked(engine) {
        let all = device_fn!(|m: Metres| (Halve::halved(m), by_bound(m), Halve::applied(m, |x| x + 1.0), Log::log(m.0, 2.0)));
        gives(engine, Metres(3.0), all, (1.5, [1.5; 2], 2.5, -1.0));
    }

    fn an_impl_for_one_instance_of_a_generic_type(engine) {
        gives(engine, Total(3.0), device_fn!(|t: Total<f32>| t.combine(t)), Total(6.0));
        only_the_cpu_gives(engine, Total(3.0), device_fn!(|t: Total<f32>| Total::<f32>::combine(t, t)), Total(9.0), "hides");
        only_the_cpu_gives(engine, Pair(1, 2), device_fn!(|p: Pair<u8>| p.min(p)), Pair(0, 0), "is generic");
        gives(engine, Pair(1, 2), device_fn!(|p: Pair<u8>| (Ord::min(p, Pair(1, 1)), p < Pair(2, 0))), (Pair(1, 1), true));
    }

    fn a_device_impl_that_calls_its_plain_namesake(engine) {
        only_the_cpu_gives(engine, 4, device_fn!(|n: u8| Monoid::combine(Latest(1), Latest(n))), Latest(4), "recursive");
    }

    fn a_plain_trait_that_takes_its_receiver_by_value(engine) {
        gives(engine, Level(5), device_fn!(|level: Level| (level.norm(), [level.0; 2].len())), (5, 2));
    }

    fn a_private_method_in_another_module(engine) {
        gives(engine, Level(5), device_fn!(|level: Level| elsewhere::higher(level, Level(2))), Level(5));
    }

    fn a_plain_trait_with_a_name_from_num_traits(engine) {
        only_the_cpu_gives(engine, 2.0, device_fn!(|x: f32| x.is_zero()), true, "not that of `num_traits`");
    }
}
