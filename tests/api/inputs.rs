//! Ranges, tuples, masks and captured arrays.

use reducible::Error;
use reducible::num_complex::Complex32;
use reducible::prelude::*;

/// A reducer may borrow a table too.
#[derive(Clone, Copy, Reducible)]
struct Priced<'a> {
    prices: &'a [u32],
}

#[device]
impl Reducer<u8> for Priced<'_> {
    type State = u32;
    type Output = u32;

    fn identity(&self) -> u32 {
        0
    }

    fn push(&self, total: &mut u32, article: u8, _index: usize) {
        *total += self.prices[article as usize];
    }

    fn merge(&self, total: &mut u32, next: &u32) {
        *total += next;
    }

    fn finish(&self, total: u32) -> u32 {
        total
    }
}

on_each_engine! {
    fn ranges(engine) {
        assert_eq!(over(0..100_000_u32).on(engine).sum()?, 4_999_950_000);
        assert_eq!(over(i8::MIN..=i8::MAX).on(engine).reduce((Count, Sum, ArgMax))?, (256, -128, (255, 127)));
        assert_eq!(over(u128::MAX - 2..=u128::MAX).on(engine).reduce((Count, Min))?, (3, u128::MAX - 2));
        let (start, end) = (5_u8, 2);
        assert_eq!(over(start..end).on(engine).max(), Err(Error::Empty { group: None }));
        assert_eq!(over(0..=u64::MAX).on(engine).count(), Err(Error::TooLong { len: 1 << 64, limit: 1 << 44 }));
    }

    fn a_complex_dot_product(engine) {
        let u = engine.upload(&[Complex32::new(1.0, 2.0); 3000])?;
        let v = engine.upload(&[Complex32::new(3.0, -1.0); 3000])?;
        let dot: Complex32 = over((&u, &v)).map(device_fn!(|(a, b): (Complex32, Complex32)| a.conj() * b)).sum()?;
        assert_eq!(dot, Complex32::new(3000.0, -21_000.0));
    }

    fn six_members(engine) {
        let len = 70_001;
        let bytes: Vec<u8> = (0..len).map(|n| n as u8).collect();
        let (flags, wide): (Vec<_>, Vec<_>) = (0..len).map(|n| (n % 3 == 0, [n as u16; 3])).unzip();
        let halves: Vec<f64> = (0..=len).map(|n| n as f64 / 2.0).collect();
        let last = over((&bytes, 1..=len, &flags, &wide, &halves[1..], -1..len - 1))
            .on(engine)
            .max_by_key(device_fn!(|row: (u8, i64, bool, [u16; 3], f64, i64)| row.4))?;
        assert_eq!(last, (112, 70_001, false, [4464; 3], 35_000.5, 69_999));
    }

    fn skipped_items_keep_their_places(engine) {
        let (xs, keep) = ([5.0, f32::NAN, 9.0, 1.0, 7.0], [true, true, false, true, true]);
        let kept = || over(&xs).on(engine).mask(&keep).skip_nan();
        assert_eq!(kept().reduce((Sum, Count, ArgMax))?, (13.0, 3, (4, 7.0)));
        assert_eq!(kept().enumerate().map(device_fn!(|(at, _): (usize, f32)| at)).sum()?, 7);
        assert_eq!(kept().mask(&[false, true, true, false, false]).min(), Err(Error::Empty { group: None }));
    }

    fn no_adaptor_sees_a_masked_item(engine) {
        let quotients = over(&[4, 0, 2]).on(engine).map(device_fn!(|x: i32| 8 / x));
        assert_eq!(quotients.mask(&[true, false, true]).sum()?, 6);
    }

    fn unequal_lengths_are_named(engine) {
        let (three, two) = (engine.upload(&[1_u8, 2, 3])?, engine.upload(&[true, false])?);
        let expected = Err(Error::UnequalLengths { first: 3, other: 2 });
        assert_eq!(over((&three, &two)).count(), expected);
        assert_eq!(over(&three).mask(&two).count(), expected);
        assert_eq!(over((0..3, 0..2)).on(engine).count(), expected);
    }

    fn captured_arrays(engine) {
        let (on_host, none) = (vec![10_u32, 20, 30], engine.upload::<u32>(&[])?);
        let (resident, slice) = (engine.upload(&[1_u32, 2, 3])?, &on_host[1..]);
        let lookup = device_fn!([on_host, none, resident, slice] |at: usize| {
            on_host[at] + resident[at] * slice[at % slice.len()] + none.first().copied().unwrap_or(100)
        });
        assert_eq!(over(0..3).on(engine).map(lookup).sum()?, 60 + 140 + 300);
        assert_eq!(over(&[0, 2, 2]).on(engine).reduce(Priced { prices: &on_host })?, 70);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn inputs_on_the_gpu_and_on_the_host_do_not_mix() -> Result<(), Error> {
    let (on_host, resident) = ([1_usize, 0], Engine::cuda(0)?.upload(&[1_usize, 0])?);
    let expected =
        "one input is in host memory, and another in CUDA device 0: upload them with one engine";
    assert_eq!(over((&on_host, &resident)).count().unwrap_err().to_string(), expected);
    assert!(matches!(
        over(&resident).mask(&[true; 2]).count(),
        Err(Error::DifferentDevices { .. })
    ));
    let lookup = device_fn!([resident] |at: usize| resident[at]);
    assert!(matches!(over(&on_host).map(lookup).sum(), Err(Error::DifferentDevices { .. })));
    assert!(matches!(
        over(0..2).on(&Engine::cpu()).map(lookup).sum(),
        Err(Error::WrongEngine { .. })
    ));

    // Two engines of one GPU have a stream each, and share its memory.
    let other = Engine::cuda(0)?.upload(&[0_usize, 0])?;
    assert_eq!(
        over((&other, &resident))
            .map(device_fn!(|(a, b): (usize, usize)| a + b))
            .map(lookup)
            .sum()?,
        1
    );
    assert_eq!(over(0..3).map(lookup).sum(), Err(Error::BadIndex));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_range_on_the_gpu_counts_past_32_bits() -> Result<(), Error> {
    let len = (1_u64 << 33) + 5;
    let range = over(0..len).on(&Engine::cuda(0)?);
    let expected = (u128::from(len) * u128::from(len - 1) / 2, (len as usize - 1, len - 1));
    assert_eq!(range.reduce((Sum, ArgMax))?, expected);
    Ok(())
}
