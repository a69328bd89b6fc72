//! Reducers of a user's that a GPU's threads share, and near misses that they must not.

use reduce_core::device::ir::{Program, Sharing};
use reduce_core::shape::table::Array;
use reducible::prelude::*;

use crate::harness::agree;
use crate::samples::any;
use crate::suite::Target;

fn sharing<R: Reducer<u32>>(_: &R) -> Sharing {
    Program::of::<Array<u32>, R>().unwrap().members[0].sharing
}

#[device]
fn add(counter: &mut u64, amount: u64) {
    *counter += amount;
}

/// A reducer of `u32`s to 16 counters that are merged by `$merge`.
macro_rules! counters {
    ($ty:ty, $merge:ident, |$state:ident, $item:ident| $push:expr) => {
        counters!($ty, 0, |a, b| a.$merge(b), |$state, $item| $push)
    };
    ($ty:ty, $start:expr, |$a:ident, $b:ident| $merge:expr, |$state:ident, $item:ident| $push:expr) => {{
        #[derive(Clone, Copy, Reducible)]
        struct Counters;

        #[device]
        impl Reducer<u32> for Counters {
            type State = [$ty; 16];
            type Output = [$ty; 16];
            const ANY_ORDER: bool = true;

            fn identity(&self) -> [$ty; 16] {
                [$start; 16]
            }

            fn push(&self, $state: &mut [$ty; 16], $item: u32, _index: usize) {
                let $item = $item as usize;
                $push;
            }

            fn merge(&self, state: &mut [$ty; 16], next: &[$ty; 16]) {
                for i in 0..16 {
                    let ($a, $b) = (state[i], next[i]);
                    state[i] = $merge;
                }
            }

            fn finish(&self, state: [$ty; 16]) -> [$ty; 16] {
                state
            }
        }

        Counters
    }};
}

fn check(target: Target, expected: Sharing, reducer: impl Reducer<u32>) {
    assert_eq!(sharing(&reducer), expected);
    agree(target, any, reducer);
}

cases! {
    /// The amounts have both signs, and carry from word to word.
    fn amounts_carry(target) {
        let signed = counters!(i128, wrapping_add, |sums, x| sums[x % 16] += i128::from(x as i32) << (x % 61));
        check(target, Sharing::Tally, signed);
        let mixed = counters!(u64, wrapping_add, |sums, x| {
            sums[x % 3] += 1;
            for byte in 0..2 {
                add(&mut sums[x >> (8 * byte) & 15], u64::from(u32::MAX));
            }
        });
        check(target, Sharing::Tally, mixed);
    }

    fn a_one_that_changes_is_an_amount(target) {
        let weighted = counters!(u64, wrapping_add, |sums, x| {
            let mut amount = 1;
            add(&mut amount, x as u64);
            sums[x % 16] += amount;
        });
        check(target, Sharing::Tally, weighted);
        let rounded_up = counters!(u64, wrapping_add, |sums, x| {
            let mut power = 1;
            let amount = loop {
                if power >= x as u64 {
                    break power;
                }
                power *= 2;
            };
            sums[x % 16] += amount;
        });
        check(target, Sharing::Tally, rounded_up);
    }

    /// The values spread over many sizes, so that the extremes go on changing.
    fn extremes_and_bits(target) {
        let ranks = counters!(u8, max, |ranks, x| {
            let rank = &mut ranks[x % 16];
            *rank = (*rank).max((x >> 4).leading_zeros() as u8 * 3);
        });
        check(target, Sharing::Tally, ranks);
        let least = counters!(i16, i16::MAX, |a, b| a.min(b), |least, x| least[x % 16] = std::cmp::min((x >> 16) as i16, least[x % 16]));
        check(target, Sharing::Tally, least);
        let greatest = counters!(i32, -5, |a, b| a.max(b), |most, x| most[x % 16] = most[x % 16].max(x as i32));
        check(target, Sharing::Tally, greatest);
        let seen = counters!(u64, 0, |a, b| a | b, |seen, x| seen[x % 16] |= 1 << ((x >> 4).trailing_zeros() * 5 % 64));
        check(target, Sharing::Tally, seen);
        let unseen = counters!(u8, !0, |a, b| a & b, |unseen, x| unseen[x % 16] &= !(1 << ((x >> 4).trailing_zeros() / 2 % 8)));
        check(target, Sharing::Tally, unseen);
    }

    fn a_state_that_is_read_is_kept(target) {
        let greatest = counters!(u64, max, |most, x| if most[x % 16] < x as u64 {
            most[x % 16] += x as u64 - most[x % 16];
        });
        check(target, Sharing::AnyOrder, greatest);
    }
}

#[test]
#[expect(clippy::needless_range_loop)]
fn only_additions_by_item_make_a_tally() {
    let kept = [
        sharing(&counters!(u16, wrapping_add, |counts, x| counts[x % 16] += 1)),
        sharing(&counters!(u32, wrapping_add, |counts, x| for bit in 0..16 {
            counts[bit] += (x >> bit & 1) as u32;
        })),
        sharing(&counters!(u32, wrapping_add, |counts, x| {
            let more = counts[x % 16] + 1;
            counts[x % 16] = more;
            assert!(more > 0);
        })),
        sharing(&counters!(u32, wrapping_add, |counts, x| {
            let mut spare = 0;
            *(if x.is_multiple_of(2) { &mut counts[x % 16] } else { &mut spare }) += 1;
        })),
        sharing(&counters!(
            u32,
            wrapping_add,
            |counts, x| if let Some(count) = counts.get_mut(x) {
                *count += 1;
            }
        )),
    ];
    assert_eq!(kept, [Sharing::AnyOrder; 5]);
    assert_eq!(sharing(&Histogram::<4>::new(0.0..=1.0).unwrap()), Sharing::Tally);
}

#[device]
fn second(_: u32, b: u32) -> u32 {
    b
}

#[test]
fn only_one_rule_on_one_cell_makes_a_tally() {
    let kept = [
        sharing(&counters!(u32, max, |most, x| most[x % 16] = most[x % 15].max(x as u32))),
        sharing(&counters!(u32, max, |most, x| most[x % 16] = most[x % 16].max(most[0]))),
        sharing(&counters!(u32, max, |most, x| most[x % 16] = second(most[x % 16], x as u32))),
        sharing(&counters!(u64, max, |most, x| most[x % 16] = most[x % 16].max(x as u64))),
        sharing(&counters!(u32, max, |most, x| {
            let mut place = x % 8;
            let greater = most[place].max(x as u32);
            place += 1;
            most[place] = greater;
        })),
        sharing(&counters!(u32, max, |most, x| {
            let old = most[x % 16];
            most[x % 16] = old.max(x as u32);
            assert!(old < 9);
        })),
        sharing(&counters!(u32, max, |most, x| {
            let greater = most[x % 16].max(x as u32);
            let half = greater / 2;
            most[x % 16] = greater;
            assert!(half < 9);
        })),
        sharing(&counters!(u32, max, |most, x| {
            most[x % 16] = most[x % 16].max(x as u32);
            most[x % 7] |= 1;
        })),
    ];
    assert_eq!(kept, [Sharing::AnyOrder; 8]);
}
