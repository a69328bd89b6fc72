//! Arrays, slices, ranges and their iterators.

use std::array;

use reducible::prelude::*;

use crate::harness::{inputs, pairs, same_function};

const PRIMES: [u8; 6] = [2, 3, 5, 7, 11, 13];
const GRID: [[f32; 2]; 3] = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
static CENTRES: [f32; 4] = [2.0, -3.0, 0.5, -1.0];
const WEIGHTS: &[f64] = &[0.25, 0.5];

/// Any change of an item, or of their order, changes it.
#[device]
fn mix(hash: u64, item: u64) -> u64 {
    hash.wrapping_mul(1_000_003).wrapping_add(item).wrapping_add(1)
}

/// Hashes what each iterator gives from the front and, after `and backwards`, from the back too.
macro_rules! walks {
    (|$input:tt: $ty:ty| $($forward:expr),* ; and backwards $($both:expr),*) => {
        device_fn!(|$input: $ty| [
            $($forward.fold(0, |hash, item| mix(hash, item as u64)),)*
            $($both.fold(0, |hash, item| mix(hash, item as u64)),
              $both.rev().fold(0, |hash, item| mix(hash, item as u64)),)*
        ])
    };
}

#[device]
#[allow(clippy::type_complexity)]
fn consumers(bytes: &[u8], x: f32) -> ([Option<u8>; 9], [usize; 3], [bool; 3], [f32; 3], u64) {
    let floats = || bytes.iter().map(|&byte| f32::from(byte) * x);
    let mut rest = bytes.iter();
    let mut seen = 0;
    bytes.iter().for_each(|&byte| seen = mix(seen, byte.into()));
    (
        [
            bytes.iter().min().copied(),
            bytes.iter().copied().max(),
            bytes.iter().copied().min_by_key(|byte| byte % 3),
            bytes.iter().copied().max_by_key(|byte| byte % 3),
            bytes.iter().copied().max_by(|a, b| (a % 4).cmp(&(b % 4))),
            bytes.iter().copied().min_by(|a, b| (a % 4).cmp(&(b % 4))),
            rest.find(|byte| **byte > 99).and(rest.nth(1)).cloned(),
            bytes.iter().find_map(|byte| byte.checked_sub(200)),
            bytes.iter().copied().reduce(u8::wrapping_sub),
        ],
        [
            bytes.iter().filter(|&&byte| byte > 99).count(),
            rest.len(),
            floats().position(|y| y > 99.0).unwrap_or(9),
        ],
        [floats().any(f32::is_nan), floats().all(|y| y < 400.0), bytes.contains(&0)],
        [floats().sum(), floats().product(), floats().fold(f32::MIN, f32::max) + 0.0],
        seen,
    )
}

#[device]
fn changes(h: u64) -> ([u8; 8], [[u16; 3]; 2]) {
    let mut bytes = h.to_le_bytes();
    let (low, high) = bytes.split_at_mut(h as usize % 9);
    for (a, b) in low.iter_mut().zip(high.iter_mut().rev()) {
        std::mem::swap(a, b);
        *a ^= 1;
    }
    low.reverse();
    if let Some(last) = high.last_mut() {
        *last = std::mem::take(last) / 2;
    }
    bytes[5..7].copy_from_slice(&PRIMES[1..3]);
    let mut rows: [[u16; 3]; 2] =
        array::from_fn(|row| array::from_fn(|at| bytes[3 * row + at].into()));
    'rows: for (number, row) in rows.iter_mut().enumerate() {
        for cell in row {
            if *cell > 220 {
                continue 'rows;
            }
            *cell += number as u16 + 1;
        }
    }
    // This loop has a copy of the array, and does not see the changes.
    for (at, byte) in bytes.into_iter().enumerate() {
        bytes[7 - at] ^= byte;
    }
    (bytes.map(u8::reverse_bits), rows)
}

cases! {
    fn over_ranges(target) {
        same_function(target, &pairs(&[i8::MIN, -3, 0, 1, 9, i8::MAX]), walks!(|(a, b): (i8, i8)|
            (i32::from(a)..).take(3), (a..=b).take_while(|&n| n < 5), (a..b).zip(1..).map(|(m, n)| i32::from(m) * n);
            and backwards (a..b), (a..=b), (a..=b).step_by(7), (a..b).skip(2).step_by(3), (a..b).take(5),
            (a..=b).chain(b..=a), (a..b).filter(|n| n % 5 == 0)
        ));
    }

    fn over_slices(target) {
        same_function(target, &inputs(), walks!(|(_, h): (f32, u64)|
            h.to_le_bytes().into_iter().filter_map(|byte| byte.checked_sub(99));
            and backwards
            PRIMES.iter().skip(h as usize % 8).copied(),
            PRIMES[h as usize % 6..].iter().enumerate().map(|(at, &prime)| at * prime as usize),
            h.to_le_bytes().iter().zip(&PRIMES).map(|(a, b)| a % b),
            h.to_be_bytes().windows(h as usize % 9 + 1).map(|window| window[0] ^ window[window.len() - 1]),
            PRIMES.chunks(h as usize % 7 + 1).map(|chunk| chunk.iter().sum::<u8>()),
            PRIMES.chunks_exact(h as usize % 7 + 1).map(|chunk| chunk.iter().sum::<u8>())
        ));
    }

    fn consumed(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| {
            consumers(&h.to_le_bytes()[..h as usize % 9], x)
        }));
    }

    fn changed_in_place(target) {
        same_function(target, &inputs(), device_fn!(|(_, h): (f32, u64)| changes(h)));
    }

    fn references_into_a_table(target) {
        same_function(target, &inputs(), device_fn!(|(x, h): (f32, u64)| {
            let nearest = (0..4).map(|at| &CENTRES[at]).min_by(|a, b| (*a - x).abs().total_cmp(&(*b - x).abs()));
            let kernel: &[f32] = match h % 3 {
                0 => &[1.0],
                1 if x > 0.0 => &[0.5, 0.5],
                _ => &CENTRES,
            };
            (nearest.copied(), kernel.iter().sum::<f32>(), PRIMES[..2] == [2, h as u8 % 4])
        }));
    }

    fn a_chain_leaves_its_spent_half_alone(target) {
        same_function(target, &[0, 2, 5], device_fn!(|count: u32| {
            let mut source = 0..20;
            let sum: u32 = (&mut source).zip((0..9).filter(|&n| n < count)).map(|(item, _)| item).chain(0..3).sum();
            (sum, source.next())
        }));
    }

    fn tables(target) {
        let edges = vec![-3.0, -1.0, 0.1, 0.1, 2.5];
        same_function(target, &inputs(), device_fn!([edges] |(x, h): (f32, u64)| {
            let at = h as usize;
            let (before, after) = edges.split_at(edges.partition_point(|&edge| edge <= x));
            (
                (GRID[at % 3][at % 2], GRID[at % 3], WEIGHTS[at % WEIGHTS.len()], PRIMES.get(at % 9).copied()),
                (before.last().copied(), after.first().copied(), after.is_empty(), before == [-3.0, -1.0], before < after),
            )
        }));
    }
}
