//! Each way to write a reduction, with the types that it must infer and return.

use std::sync::Arc;

use reducible::Error;
use reducible::half::{bf16, f16};
use reducible::num_complex::{Complex32, Complex64};
use reducible::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Reducible, Monoid)]
struct Bounds {
    #[monoid(min)]
    lo: [f32; 3],
    #[monoid(max)]
    hi: [f32; 3],
    #[monoid(sum)]
    n: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible, Monoid)]
struct Operators {
    #[monoid(sum)]
    sum: u8,
    #[monoid(product)]
    product: i8,
    #[monoid(and)]
    and: u16,
    #[monoid(or)]
    or: u16,
    #[monoid(xor)]
    xor: u16,
    #[monoid(first)]
    first: Option<u8>,
    #[monoid(last)]
    last: Option<u8>,
}

/// A user's type joins a built-in reducer by implementing it.
#[derive(Clone, Copy, Reducible)]
struct Cents(i32);

#[device]
impl Reducer<Cents> for Sum {
    type State = i64;
    type Output = f64;

    fn identity(&self) -> i64 {
        0
    }

    fn push(&self, state: &mut i64, item: Cents, _index: usize) {
        *state += item.0 as i64;
    }

    fn merge(&self, state: &mut i64, next: &i64) {
        *state += next;
    }

    fn finish(&self, state: i64) -> f64 {
        state as f64 / 100.0
    }
}

#[test]
#[allow(clippy::useless_vec)]
fn literals_take_their_type_from_the_result() -> Result<(), Error> {
    let single: f32 = over(&vec![1.0, 2.0]).sum()?;
    let double: f64 = over(&vec![1.0, 2.0]).sum()?;
    let (index, top): (usize, f32) = over(&[1.0, 5.0]).argmax()?;
    let maybe: Option<f32> = over(&[4.0]).reduce(Optional(Max))?;
    assert_eq!((single, double, index, top, maybe), (3.0, 3.0, 1, 5.0, Some(4.0)));
    let (wide, least): (i64, u8) = (over(&[1, 2, 3]).sum()?, over(&[3, 2]).min()?);
    assert_eq!((wide, least), (6, 2));
    Ok(())
}

#[test]
fn every_kind_of_host_source_is_accepted() -> Result<(), Error> {
    let mut xs = vec![1_u8, 2, 3];
    let (slice, shared): (&[u8], Arc<[u8]>) = (&[1, 2, 3], Arc::new([1, 2, 3]));
    let sums = [
        over(slice).sum()?,
        over(&slice).sum()?,
        over([1_u8, 2, 3]).sum()?,
        over(&mut xs).sum()?,
        over(xs.clone().into_boxed_slice()).sum()?,
        over(&shared).sum()?,
        over(xs).sum()?,
    ];
    assert_eq!(sums, [6; 7]);
    Ok(())
}

#[test]
fn plain_closures_run_on_the_cpu_and_may_own_anything() -> Result<(), Error> {
    let words = ["a", "three", "of"].map(String::from);
    let lengths = over(&[0_usize, 1, 2]).on(&Engine::cpu()).map(move |i: usize| words[i].len());
    assert_eq!(lengths.filter(|len: usize| len > 1).min_by_key(|len: usize| len)?, 2);
    Ok(())
}

on_each_engine! {
    fn sums_and_products_widen(engine) {
        assert_eq!(over(&[true, false, true]).on(engine).reduce((Sum, Product))?, (2_u64, 0_u64));
        assert_eq!(over(&[200_u8, 100]).on(engine).reduce((Sum, Product))?, (300_u64, 20_000_u64));
        assert_eq!(over(&[i16::MIN; 2]).on(engine).reduce((Sum, Product))?, (-65_536_i64, 1_i64 << 30));
        assert_eq!(over(&[u32::MAX; 3]).on(engine).product()?, u64::from(u32::MAX).wrapping_pow(3));
        assert_eq!(over(&[u64::MAX; 2]).on(engine).sum()?, 2 * u128::from(u64::MAX));
        assert_eq!(over(&[usize::MAX; 2]).on(engine).sum()?, 2 * usize::MAX as u128);
        assert_eq!(over(&[i64::MIN; 2]).on(engine).sum()?, -1_i128 << 64);
        assert_eq!(over(&[f16::MAX; 2]).on(engine).reduce((Sum, Max))?, (131_008.0_f32, f16::MAX));
        assert_eq!(over(&[bf16::from_f32(1.5); 2]).on(engine).product()?, 2.25_f32);
        assert_eq!(over(&[Complex32::new(1.0, 2.0); 2]).on(engine).product()?, Complex32::new(-3.0, 4.0));
        assert_eq!(over(&[Complex64::new(1.0, 2.0); 2]).on(engine).sum()?, Complex64::new(2.0, 4.0));
        assert_eq!(over(&[Cents(150), Cents(-25)]).on(engine).sum()?, 1.25);
    }

    fn derived_fields_keep_their_type(engine) {
        let points = [[1.0, -2.0, 3.0], [-1.0, 5.0, 3.0]];
        let lifted = over(&points).on(engine).map(device_fn!(|p: [f32; 3]| Bounds { lo: p, hi: p, n: 1 }));
        assert_eq!(lifted.combine()?, Bounds { lo: [-1.0, -2.0, 3.0], hi: [1.0, 5.0, 3.0], n: 2 });

        let lifted = over(&[7_u8, 110, 204, 5]).on(engine).map(device_fn!(|x: u8| {
            let (word, even) = (x as u16, if x & 1 == 0 { Some(x) } else { None });
            Operators { sum: x, product: x as i8, and: word, or: word, xor: word, first: even, last: even }
        }));
        let expected =
            Operators { sum: 70, product: -8, and: 4, or: 239, xor: 160, first: Some(110), last: Some(204) };
        assert_eq!(lifted.combine()?, expected);
    }

    fn a_skipped_item_keeps_its_place(engine) {
        let xs = engine.upload(&[9, 1, 8, 2, 8, 1])?;
        for (limit, expected) in [(9, ((2, 8), (1, 1), 5)), (8, ((3, 2), (1, 1), 3))] {
            let kept = over(&xs).filter(device_fn!([limit] |x: i32| x < limit));
            assert_eq!(kept.reduce((ArgMax, ArgMin, Count))?, expected);
        }
    }

    fn the_first_of_equal_keys_wins(engine) {
        let pairs = engine.upload(&[(2.0_f32, b'a'), (1.0, b'b'), (2.0, b'c'), (1.0, b'd')])?;
        let key = device_fn!(|(key, _): (f32, u8)| key);
        assert_eq!(over(&pairs).max_by_key(key)?, (2.0, b'a'));
        assert_eq!(over(&pairs).min_by_key(key)?, (1.0, b'b'));
    }

    fn nothing_to_reduce(engine) {
        let (none, some) = (engine.upload::<f32>(&[])?, engine.upload(&[1.0_f32; 5000])?);
        assert!(none.is_empty() && some.len() == 5000);
        let (sum, product, count) = over(&none).reduce((Sum, Product, Count))?;
        assert_eq!((sum.to_bits(), product, count), (0, 1.0, 0));
        assert_eq!(over(&none).min(), Err(Error::Empty { group: None }));
        assert_eq!(over(&none).argmax(), Err(Error::Empty { group: None }));
        assert_eq!(over(&none).reduce((Sum, Max)), Err(Error::Empty { group: None }));
        assert_eq!(over(&none).reduce((Optional(Sum), Optional(Max)))?, (Some(0.0), None));

        let skipped = over(&some).filter(device_fn!(|x: f32| x < 0.0));
        assert_eq!(skipped.clone().max(), Err(Error::Empty { group: None }));
        assert_eq!(skipped.clone().min_by_key(device_fn!(|x: f32| x)), Err(Error::Empty { group: None }));
        assert_eq!(skipped.clone().reduce((Count, Optional(ArgMin)))?, (0, None));
        let lifted = skipped.map(device_fn!(|x: f32| Bounds { lo: [x; 3], hi: [x; 3], n: 1 }));
        assert_eq!(lifted.combine()?, Bounds::identity());
    }

    /// Each is a kernel of its own, though their types print alike.
    fn two_closures_never_share_a_kernel(engine) {
        let xs = engine.upload(&[1, 2, 3])?;
        assert_eq!(over(&xs).map(device_fn!(|x: i32| x + 1)).sum()?, 9);
        assert_eq!(over(&xs).map(device_fn!(|x: i32| x + 2)).sum()?, 12);
    }

    fn types_past_the_limit_are_refused(engine) {
        let error = over(&[[0_u8; 8193]]).on(engine).count().unwrap_err();
        assert_eq!(error.to_string(), "the item type `[u8; 8193]` takes 8193 bytes, and the limit is 8192");

        let largest = over(&[[1_u8; 8192]; 3]).on(engine);
        let key = device_fn!(|item: [u8; 8192]| item[8191]);
        assert_eq!(largest.filter(device_fn!(|_: [u8; 8192]| true)).max_by_key(key)?, [1; 8192]);

        let bounds = device_fn!(|x: f32| [Bounds { lo: [x; 3], hi: [x; 3], n: 1 }; 200]);
        let error = over(&[1.0]).on(engine).map(bounds).reduce((Combine, Combine)).unwrap_err();
        assert!(matches!(error, Error::TooLarge { role: "output", bytes: 12_800, .. }), "{error}");
        let error = over(&[1.0]).on(engine).map(bounds).reduce((Combine, Combine, Combine)).unwrap_err();
        assert!(matches!(error, Error::TooLarge { role: "state", bytes: 19_200, .. }), "{error}");
    }
}
