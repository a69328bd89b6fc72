//! The short loops that an optimised build writes out for the CPU, against the same code without `#[device]`.

use reducible::prelude::*;

/// Any change of an item, or of their order, changes it.
#[device]
fn mix(hash: u64, item: u64) -> u64 {
    hash.wrapping_mul(1_000_003).wrapping_add(item).wrapping_add(1)
}

/// Has the methods of an array and of an iterator by name, and is neither.
#[derive(Clone, Copy, Reducible)]
struct Namesake(u64);

#[device]
impl Namesake {
    fn iter(self) -> Self {
        Self(self.0 + 1)
    }

    fn fold(self, start: u64, step: impl Fn(u64, u64) -> u64) -> u64 {
        step(step(start, self.0), self.0)
    }
}

macro_rules! loops {
    ($(#[$mark:meta])? $name:ident) => {
        $(#[$mark])?
        #[allow(clippy::needless_range_loop)]
        fn $name<const N: usize>(mut items: [u64; N], cut: usize) -> ([u64; 9], [u32; 2], [u64; N]) {
            let (mut hashes, slice, namesake) = ([0; 9], &items[..cut.min(N)], Namesake(7));
            for item in items {
                hashes[0] = mix(hashes[0], item);
            }
            for (place, &item) in items.iter().enumerate().skip(1).rev() {
                hashes[1] = mix(hashes[1], item ^ place as u64);
            }
            for place in 1..=N / 2 {
                hashes[2] = mix(hashes[2], items[place - 1]);
            }
            for &item in slice {
                hashes[3] = mix(hashes[3], item);
            }
            let mut last;
            for place in 0..slice.len() {
                last = mix(hashes[4], slice[place]);
                hashes[4] = last;
            }
            hashes[5] = items.iter().zip(slice).fold(3, |hash, (a, b)| mix(hash, a ^ b >> 1));
            hashes[6] = (0..N).map(|place| mix(items[place], 1) >> 8).sum::<u64>();
            hashes[7] = slice.iter().fold(5, |hash, &item| mix(hash, item));
            hashes[8] = namesake.iter().fold(2, |hash, item| mix(hash, item));
            (0..N).fold((), |(), place| hashes[8] = mix(hashes[8], place as u64));
            hashes[8] ^= 1 + (0..N).map(|place| mix(1, place as u64)).sum::<u64>().rotate_left(3) * 2;
            let sum: f32 = items.iter().map(|&item| (mix(item, 2) as f32).recip()).sum();
            let product: f32 = items.into_iter().map(|item| 1.0 + (item as f32).recip()).product();
            for item in &mut items {
                *item = mix(*item, hashes[0]);
            }
            (hashes, [sum.to_bits(), product.to_bits()], items)
        }
    };
}

loops!(
    #[device]
    in_device_code
);
loops!(in_plain_code);

fn agree<const N: usize>() {
    let mut rng = fastrand::Rng::with_seed(N as u64);
    for cut in [0, N / 2, N] {
        let items = std::array::from_fn::<_, N, _>(|_| rng.u64(1..1000));
        assert_eq!(
            in_device_code(items, cut),
            in_plain_code(items, cut),
            "{N} items, cut at {cut}"
        );
    }
}

#[test]
fn loops_of_any_length_keep_their_turns() {
    for agree in [agree::<0>, agree::<1>, agree::<7>, agree::<16>, agree::<17>, agree::<34>] {
        agree();
    }
}
