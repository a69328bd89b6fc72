//! Comparisons, `Clone` and `Default` that are written by hand, beside derived ones.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use reducible::prelude::*;
use reducible::{Error, check};

use crate::{gives, is_gpu, late, only_the_cpu_gives};

/// Declares an angle whose `==` ignores whole turns.
macro_rules! degrees {
    ($name:ident $(, $device:meta)?) => {
        #[derive(Clone, Copy, Debug, Reducible)]
        struct $name(i32);

        $(#[$device])?
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                (self.0 - other.0) % 360 == 0
            }
        }
    };
}

degrees!(PlainDegrees);
degrees!(Degrees, device);

/// Declares HTTP statuses that are ordered by how bad they are.
macro_rules! statuses {
    ($name:ident $(, $device:meta)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Reducible)]
        #[repr(u16)]
        enum $name {
            Ok = 200,
            NotFound = 404,
            Throttled = 429,
            Broken = 500,
        }

        $(#[$device])?
        impl Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                let severity = |status: &Self| match status {
                    Self::Ok => 0,
                    Self::Throttled => 1,
                    Self::NotFound => 2,
                    Self::Broken => 3,
                };
                severity(self).cmp(&severity(other))
            }
        }

        $(#[$device])?
        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }
    };
}

statuses!(PlainStatus);
statuses!(Status, device);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reducible)]
enum Side {
    Buy = 4,
    Sell = -2,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Reducible)]
struct Unmarked(u8);

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Heading<T> {
    angle: T,
    speed: u8,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Reducible)]
struct Response(Status, Side);

/// Its clones forget what it has cached.
#[derive(Copy, Debug, PartialEq, Reducible)]
struct Cached(u8);

#[allow(clippy::non_canonical_clone_impl)]
impl Clone for Cached {
    fn clone(&self) -> Self {
        Cached(0)
    }
}

static LIMIT: AtomicU32 = AtomicU32::new(1);

#[derive(Clone, Copy, Reducible)]
struct Setting(u32);

impl Default for Setting {
    fn default() -> Self {
        Setting(LIMIT.load(Relaxed))
    }
}

#[derive(Clone, Copy, Reducible)]
struct Unset(u32);

impl Default for Unset {
    fn default() -> Self {
        std::panic::resume_unwind(Box::new("there is no default"))
    }
}

#[derive(Clone, Copy, Debug, Reducible)]
struct Fraction(i32, i32);

#[device]
impl Ord for Fraction {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 * other.1).cmp(&(other.0 * self.1))
    }
}

#[device]
impl PartialOrd for Fraction {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl PartialEq for Fraction {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Fraction {}

/// Its `Ord` tells the zeros apart, and its derived `PartialOrd` does not.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Reducible)]
struct Key(f64);

impl Eq for Key {}

#[device]
#[allow(clippy::derive_ord_xor_partial_ord)]
impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

on_each_engine! {
    fn equality_modulo_a_turn(engine) {
        let fix = "above its `impl PartialEq`";
        only_the_cpu_gives(engine, 360, device_fn!(|n: i32| PlainDegrees(n) == PlainDegrees(0)), true, fix);
        let nested = device_fn!(|n: i32| [Heading { angle: PlainDegrees(n), speed: 1 }].contains(&Heading { angle: PlainDegrees(0), speed: 1 }));
        only_the_cpu_gives(engine, 360, nested, true, "`PlainDegrees`");

        let angles = late(Degrees(1), &[Degrees(360)]);
        assert_eq!(over(&angles).on(engine).filter(device_fn!(|a: Degrees| a == Degrees(0))).count()?, 1);
        let nested = device_fn!(|angle: Degrees| {
            let heading = |angle, speed| Some(Heading { angle, speed });
            [heading(angle, 1) == heading(Degrees(0), 1), heading(angle, 1) != heading(Degrees(0), 2)]
        });
        gives(engine, Degrees(360), nested, [true; 2]);
    }

    fn an_enum_that_is_ordered_by_severity(engine) {
        let is_bad = device_fn!(|status: PlainStatus| status >= PlainStatus::NotFound);
        only_the_cpu_gives(engine, PlainStatus::Throttled, is_bad, false, "above its `impl PartialOrd`");
        let worse = device_fn!(|status: PlainStatus| [status, PlainStatus::Ok, PlainStatus::Broken].into_iter().max());
        only_the_cpu_gives(engine, PlainStatus::NotFound, worse, Some(PlainStatus::Broken), "`impl Ord`");

        let statuses = late(Status::Ok, &[Status::Throttled, Status::Throttled, Status::Broken]);
        let bad = over(&statuses).on(engine).filter(device_fn!(|status: Status| status >= Status::NotFound));
        assert_eq!(bad.count()?, 1);
        let nested = device_fn!(|a: Response| {
            let b = Response(Status::NotFound, Side::Sell);
            (a < b, a.cmp(&b), a.max(b), Response(b.0, a.1).partial_cmp(&b))
        });
        let expected = (true, Ordering::Less, Response(Status::NotFound, Side::Sell), Some(Ordering::Greater));
        gives(engine, Response(Status::Throttled, Side::Buy), nested, expected);
    }

    #[allow(clippy::clone_on_copy)]
    fn a_struct_needs_the_mark_and_an_enum_does_not(engine) {
        let fix = "put `#[device]` above the type's `#[derive(PartialOrd)]`";
        only_the_cpu_gives(engine, Unmarked(1), device_fn!(|u: Unmarked| u < Unmarked(2)), true, fix);
        gives(engine, Unmarked(1), device_fn!(|u: Unmarked| matches!(u, Unmarked(1))), true);
        let all = device_fn!(|side: Side| (side == Side::Buy, side > Side::Sell, side.clone().min(Side::Sell)));
        gives(engine, Side::Buy, all, (true, true, Side::Sell));
    }

    #[allow(clippy::clone_on_copy)]
    fn a_clone_that_clears_a_field(engine) {
        let fix = "`Clone` of `Cached` is not known to be derived";
        only_the_cpu_gives(engine, Cached(5), device_fn!(|c: Cached| c.clone()), Cached(0), fix);
        only_the_cpu_gives(engine, Cached(5), device_fn!(|c: Cached| Some(c).clone()), Some(Cached(0)), fix);
        only_the_cpu_gives(engine, Cached(5), device_fn!(|c: Cached| Some(&c).cloned()), Some(Cached(0)), fix);
        only_the_cpu_gives(engine, Cached(5), device_fn!(|c: Cached| [c].iter().cloned().next()), Some(Cached(0)), fix);
        let filled = device_fn!(|c: Cached| { let mut all = [c; 2]; all.fill(c); all[0] });
        only_the_cpu_gives(engine, Cached(5), filled, Cached(0), fix);
        gives(engine, Cached(5), device_fn!(|c: Cached| (Some(&c).copied(), Heading { angle: c.0, speed: 1 }.clone().angle)), (Some(Cached(5)), 5));
    }

    fn a_default_that_reads_a_setting(engine) {
        static ALONE: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _alone = ALONE.lock();
        let resident = Engine::auto().upload(&[10_u32; 3])?;
        let scaled = device_fn!(|n: u32| n * Setting::default().0);
        for limit in [1, 2, 1] {
            LIMIT.store(limit, Relaxed);
            assert_eq!(over(&resident).map(scaled).sum()?, u64::from(30 * limit));
            match over(&[10_u32; 3]).on(engine).map(scaled).sum() {
                Err(Error::HostOnly(text)) if is_gpu(engine) && limit == 2 => {
                    assert!(text.contains("`Setting::default()` has changed its value"), "{text}");
                }
                outcome => assert_eq!(outcome, Ok(u64::from(30 * limit))),
            }
        }
    }

    fn a_default_that_panics_where_it_is_never_reached(engine) {
        let unless_zero = device_fn!(|n: u32| if n == 0 { Unset::default().0 } else { n });
        only_the_cpu_gives(engine, 3, unless_zero, 3, "`Unset::default()` panics");
    }

    fn clamp_keeps_a_value_that_ties_with_a_bound(engine) {
        let clamped = device_fn!(|f: Fraction| [f.clamp(Fraction(1, 2), Fraction(2, 1)), f.clamp(Fraction(0, 1), Fraction(1, 2))]);
        gives(engine, Fraction(2, 4), clamped, [Fraction(2, 4); 2]);
    }

    fn cmp_is_that_of_ord(engine) {
        let by_both = device_fn!(|(a, b): (Key, Key)| (a.cmp(&b), a.partial_cmp(&b), [a, b].into_iter().min(), (1, a).cmp(&(1, b))));
        gives(engine, (Key(0.0), Key(-0.0)), by_both, (Ordering::Greater, Some(Ordering::Equal), Some(Key(-0.0)), Ordering::Greater));
        check::backends_agree(over(&[(Key(0.0), Key(-0.0))]).map(by_both), Last)?;
    }
}
