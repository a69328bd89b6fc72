//! Integer overflow, in whichever way this build treats it. CI runs these with and without the checks.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

use reducible::prelude::*;
use reducible::{Error, check};

use crate::{is_gpu, late};

pub fn is_checked() -> bool {
    catch_unwind(|| black_box(u8::MAX) + 1).is_err()
}

/// Checks that `reduce` gives `wrapped`, or else fails as the engine does for a panic.
#[track_caller]
fn overflows<T: PartialEq + std::fmt::Debug>(
    engine: &Engine,
    wrapped: T,
    reduce: impl Fn() -> Result<T, Error>,
) {
    let expected = match is_checked() {
        true => is_gpu(engine).then_some(Err(Error::Panicked)),
        false => Some(Ok(wrapped)),
    };
    assert_eq!(catch_unwind(AssertUnwindSafe(reduce)).ok(), expected);
}

/// Declares a table of four counters, which a GPU's threads share.
macro_rules! counters {
    ($name:ident, $ty:ty) => {
        #[derive(Clone, Copy, Reducible)]
        struct $name;

        #[device]
        impl Reducer<(usize, $ty)> for $name {
            type State = [$ty; 4];
            type Output = $ty;
            const ANY_ORDER: bool = true;

            fn identity(&self) -> [$ty; 4] {
                [0; 4]
            }

            fn push(&self, state: &mut [$ty; 4], (bin, amount): (usize, $ty), _index: usize) {
                state[bin] += amount;
            }

            fn merge(&self, state: &mut [$ty; 4], next: &[$ty; 4]) {
                for bin in 0..4 {
                    state[bin] += next[bin];
                }
            }

            fn finish(&self, state: [$ty; 4]) -> $ty {
                state[1]
            }
        }
    };
}

counters!(Narrow, u32);
counters!(Wide, i64);

#[test]
fn the_kernel_checks_exactly_if_the_build_does() -> Result<(), Error> {
    let source = check::cuda_source(over(0..9_u32).map(device_fn!(|n: u32| n * n)), Max)?;
    assert_eq!(source.contains("= rs::checked_mul(fault, v"), is_checked());
    let source = check::cuda_source(over(&[(1, 1)]), Narrow)?;
    assert!(source.contains(&format!("rs::Tally<u32, 0, 4, rs::Adds<{}>>", is_checked())));
    Ok(())
}

on_each_engine! {
    fn a_product_that_reaches_five_billion(engine) {
        let (pairs, product) = (late((2, 3), &[(50_000, 100_000)]), device_fn!(|(a, b): (u32, u32)| a * b));
        overflows(engine, 705_032_704, || over(&pairs).on(engine).map(product).max());
        let resident = Engine::auto().upload(&pairs)?;
        overflows(&Engine::cpu(), 705_032_704, || over(&resident).map(product).max());
        assert_eq!(over(&pairs[..5000]).on(engine).map(product).max()?, 6);
    }

    /// The sum passes the limit within a thread, within a block, or only between blocks.
    fn a_counter_that_threads_share(engine) {
        for len in [2, 4096, 1 << 20] {
            let narrow = vec![(1, u32::MAX / len as u32 + 1); len];
            overflows(engine, 0, || over(&narrow).on(engine).reduce(Narrow));
            assert_eq!(over(&narrow[1..]).on(engine).reduce(Narrow)?, narrow[0].1.wrapping_neg());

            let mut wide = vec![(1, i64::MIN / len as i64); len];
            assert_eq!(over(&wide).on(engine).reduce(Wide)?, i64::MIN);
            wide.push((1, -1));
            let resident = engine.upload(&wide)?;
            overflows(engine, i64::MAX, || over(&resident).on(engine).reduce(Wide));
        }
    }
}
