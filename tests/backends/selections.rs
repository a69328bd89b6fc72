//! Reducers that the CPU sifts, on inputs in which few items, many or all beat those before them.

use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use reduce_core::reducers::ByKey;
use reducible::__private::fuse;
use reducible::Function;
use reducible::half::f16;
use reducible::prelude::*;

use crate::engines::cpu_levels;
use crate::harness::agree_over;
use crate::suite::{QUICK, Target};

/// Each gives the item at an index, from the one before it.
const TRENDS: [fn(&mut Rng, usize, f32) -> f32; 7] = [
    |rng, _, _| 100.0 * rng.f32() - 50.0,
    |_, _, last| last + 0.25,
    |_, _, last| last - 0.25,
    |rng, _, last| last + rng.f32() - 0.5,
    // Steep rises, with long rests between them.
    |_, index, last| if index % 5000 > 4700 { last + 0.25 } else { last },
    |rng, index, _| if index > 300 && rng.usize(..900) == 0 { 0.0 } else { -0.0 },
    |rng, _, _| if rng.usize(..9000) == 0 { f32::NAN } else { rng.f32() },
];

fn check<T: Reducible, R: Reducer<T>>(convert: fn(f32) -> T, reducer: R) {
    assert!(R::SELECTS);
    for trend in TRENDS {
        let draw = |rng: &mut Rng, len| {
            let mut last = 0.0;
            let item = |index| {
                last = trend(rng, index, last);
                convert(last)
            };
            (0..len).map(item).collect::<Vec<_>>()
        };
        agree_over(Target::Cpu, draw, reducer);
    }
}

#[test]
fn the_first_extreme_is_found() {
    check(|x| x, ArgMax);
    check(|x| -f64::from(x), ArgMin);
    check(f16::from_f32, ArgMax);
    check(|x| x as i32, ArgMin);
    check(|x| x as u8, ArgMax);
    check(|x| [x.floor(), x, 1.0], ByKey(Max, device_fn!(|p: [f32; 3]| p[0]).as_field()));
}

#[test]
fn the_greatest_few_are_found() {
    check(|x| x, TopK::<3>);
    check(|x| x as i64, TopK::<40>);
}

/// A user's own selection: the index and the value of the last of the greatest items. With `IS_HASTY`, it
/// wrongly turns an equal item away.
#[derive(Clone, Copy, Reducible)]
pub struct LastPeak<const IS_HASTY: bool>;

#[device]
impl<const IS_HASTY: bool> Reducer<i32> for LastPeak<IS_HASTY> {
    type State = (i32, usize);
    type Output = (i32, usize);
    const SELECTS: bool = true;

    fn identity(&self) -> (i32, usize) {
        (i32::MIN, 0)
    }

    fn push(&self, state: &mut (i32, usize), item: i32, index: usize) {
        self.merge(state, &(item, index));
    }

    fn merge(&self, state: &mut (i32, usize), next: &(i32, usize)) {
        if (next.0 > state.0) | (next.0 == state.0) & (next.1 > state.1) {
            *state = *next;
        }
    }

    fn finish(&self, state: (i32, usize)) -> (i32, usize) {
        state
    }

    fn may_change(&self, state: &(i32, usize), item: i32, _index: usize) -> bool {
        if IS_HASTY { item > state.0 } else { item >= state.0 }
    }
}

#[test]
fn a_users_reducer_and_a_tuple_of_selections_are_sifted() {
    check(|x| x as i32, LastPeak::<false>);
    check(|x| x as i32, (ArgMin, LastPeak::<false>, TopK::<2>));
}

#[test]
fn the_laws_find_an_item_that_is_wrongly_turned_away() {
    let items: Vec<_> = (0..300).map(|n| n * n % 11).collect();
    assert_eq!(
        reducible::check::laws(over(&items), (LastPeak::<false>, ArgMax, TopK::<3>), 0.0),
        Ok(())
    );
    let broken = reducible::check::laws(over(&items), LastPeak::<true>, 0.0);
    assert!(
        matches!(broken, Err(reducible::Error::BrokenLaw { law: "may_change", .. })),
        "{broken:?}"
    );
}

#[test]
fn adaptors_go_before_the_sieve() {
    let query = over([0.0_f32; 0]).skip_nan().enumerate();
    let query = query.filter(device_fn!(|(n, x): (usize, f32)| n % 3 == 1 && x <= 0.0));
    let query = query.map(device_fn!(|(_, x): (usize, f32)| x.abs()));
    check(|x| x, fuse(&query, Optional(ArgMax)));
    // The only items that are kept have the worst key.
    check(
        |x| if x > 0.9 { f32::NEG_INFINITY } else { f32::NAN },
        fuse(&over([0.0_f32; 0]).skip_nan(), Optional(ArgMax)),
    );
}

/// The input is long enough to be read in streams, and too short to be shared among threads.
fn check_lone_peaks<T: Reducible, R: Reducer<T>>(
    [plain, peak]: [T; 2],
    reducer: R,
    is_found: impl Fn(usize, R::Output) -> bool,
) {
    let mut items = vec![plain; (300 << 10) / size_of::<T>()];
    let step = if *QUICK { 19_997 } else { 499 } / size_of::<T>();
    for at in (0..items.len()).step_by(step) {
        items[at] = peak;
        for (level, engine) in cpu_levels() {
            let found = over(&items).on(&engine).reduce(reducer).unwrap();
            assert!(is_found(at, found), "at {at} on {level}");
        }
        items[at] = plain;
    }
}

#[test]
fn a_lone_peak_is_found_in_any_block() {
    check_lone_peaks([1_u8, 2], ArgMax, |at, found| found == (at, 2));
    check_lone_peaks([1.0_f32, 2.0], ArgMax, |at, found| found == (at, 2.0));
    let first = device_fn!(|p: [i32; 6]| p[0]);
    let by_first = ByKey(Max, first.as_field());
    check_lone_peaks([[1; 6], [2; 6]], by_first, |_, found| found == [2; 6]);
}

#[test]
fn a_plain_closure_sees_each_item_once() {
    let (xs, calls): (Vec<u32>, _) = ((0..5000).collect(), AtomicUsize::new(0));
    let count = |x: u32| {
        calls.fetch_add(1, Ordering::Relaxed);
        x
    };
    assert_eq!(over(&xs).max_by_key(count), Ok(4999));
    assert_eq!(over(&xs).map(count).argmax(), Ok((4999, 4999)));
    assert_eq!(calls.into_inner(), 10_000);
}
