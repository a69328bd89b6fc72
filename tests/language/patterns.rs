//! Patterns, enums and `Option`.

use std::cmp::Ordering;

use reducible::prelude::*;

use crate::harness::{inputs, pairs, same_function};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Reducible)]
enum Side {
    Buy,
    #[default]
    Sell,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Reducible)]
#[repr(i16)]
enum Level {
    Low = -300,
    High = 7,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Order {
    side: Side,
    size: u32,
    level: Level,
}

#[device]
impl Side {
    fn flipped(self) -> Self {
        use Side::{Buy, Sell};
        match self {
            Buy => Sell,
            Sell => Self::Buy,
            other => other,
        }
    }
}

const LIMIT: u8 = 200;
const ORIGIN: (u8, bool) = (0, true);

#[device]
fn scalars(x: f32, h: u64) -> [i32; 5] {
    let byte = match h as u8 {
        0 | 1 => 0,
        small @ (2..10 | 12..=20) => small.into(),
        b'a'..=b'z' if x > 0.0 => -1,
        LIMIT.. => -2,
        ..100 => -3,
        _ => -4,
    };
    let signed = match h as i8 {
        i8::MIN..=-100 => 0,
        -99..0 => 1,
        0.. => 2,
    };
    let float = match x {
        0.0 => 0,
        0.1 => 1,
        -2.5..=-1.0 => 2,
        2.0.. => 3,
        _ => 4,
    };
    let constant = match (h as u8 % 2, x > 0.0) {
        ORIGIN => 1,
        (_, flag) => -i32::from(flag),
    };
    [byte, signed, float, constant, matches!(h % 7, 1 | 3 if x < 1.0) as i32]
}

#[device]
fn sequences(h: u64) -> [u8; 6] {
    let mut bytes = h.to_le_bytes();
    let [ref mut first, .., last] = bytes;
    *first ^= last;
    let of_slice = match &bytes[..h as usize % 4] {
        [] => 0,
        [only] => *only,
        &[a, b] if a < b => 1,
        [.., before, _] => *before,
    };
    let ((0, either) | (either, _)) = (bytes[1] % 2, bytes[2]);
    let (mut a, mut b, later);
    (a, b) = (bytes[3], bytes[4]);
    [a, _, ..] = [a ^ 1, 0, 0];
    later = 'found: {
        if a > b {
            break 'found a - b;
        }
        (a, b) = (b, a);
        loop {
            b /= 2;
            if b < 9 {
                break b;
            }
        }
    };
    [bytes[0], of_slice, either, a, b, later]
}

#[device]
fn halved_sum(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    Some(a? / 2 + b?.checked_sub(2)?)
}

#[device]
fn options(a: Option<u32>, b: Option<u32>) -> ([Option<u32>; 13], [u32; 6], [bool; 6]) {
    let (mut taken, mut replaced, mut filled) = (a, a, a);
    *filled.get_or_insert(5) += 1;
    if let Some(value) = filled.as_mut() {
        *value *= 2;
    }
    let made = [
        halved_sum(a, b),
        a.map(|x| x + 1),
        a.and(b),
        a.and_then(|x| x.checked_sub(2)),
        a.filter(|&x| x > 1),
        a.or(b),
        a.or_else(|| b.map(u32::swap_bytes)),
        a.xor(b),
        a.zip(b).map(|(a, b)| a * b),
        taken.take().or(taken),
        replaced.replace(9).max(replaced),
        filled.as_ref().copied(),
        a.min(b),
    ];
    let mut countdown = a;
    let mut turns = 0;
    while let Some(left) = countdown {
        (countdown, turns) = (left.checked_sub(1), turns + 1);
    }
    let values = [
        a.unwrap_or(7),
        a.unwrap_or_default(),
        a.unwrap_or_else(|| turns + 1),
        a.map_or(3, |x| x * 2),
        a.map_or_else(|| turns, |x| x + turns),
        turns,
    ];
    (
        made,
        values,
        [
            a.is_some(),
            a.is_none(),
            a.is_some_and(|x| x > 1),
            a.is_none_or(|x| x > 1),
            a == b,
            a < b,
        ],
    )
}

cases! {
    fn of_scalars(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| scalars(x, h)));
    }

    fn of_sequences(target) {
        same_function(target, &inputs(), device_fn!(|(_, h): (f32, u64)| sequences(h)));
    }

    fn of_enums(target) {
        let sides = [Side::Buy, Side::Sell, Side::None];
        let orders = sides.map(|side| [Level::Low, Level::High].map(|level| Order { side, size: 3, level }));
        same_function(target, &pairs(orders.as_flattened()), device_fn!(|(a, b): (Order, Order)| {
            let rank = match (&a, b.side.flipped()) {
                (Order { side: Side::None, .. }, _) | (_, Side::None) => 0,
                (Order { level: Level::Low, size, .. }, Side::Buy) => *size,
                (order, side) if order.side == side => 10,
                _ => 11,
            };
            let order = a.side.cmp(&b.side).then_with(|| (a.level as i32).cmp(&(b.level as i32))).reverse();
            let comparisons = [a == b, a.level < b.level, a.side != Side::default(), order == Ordering::Less];
            let sides = [a.side, b.side];
            let of_both = (sides.iter().min().copied(), sides.first() == Some(&Side::Buy), sides[1..] == [Side::Sell]);
            (rank, of_both, a.side.max(b.side), a.level as u8, order, comparisons, Some(b.level))
        }));
    }

    fn of_options(target) {
        same_function(target, &pairs(&[0, 1, 2, 3, 8]), device_fn!(|(a, b): (u32, u32)| {
            options(a.checked_sub(1), b.checked_sub(1))
        }));
    }
}
