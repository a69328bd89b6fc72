//! The `check` module.

use reducible::prelude::*;
use reducible::{Error, check};

/// Declares a reducer of `f32`s from its four expressions.
macro_rules! reducer {
    ($any_order:literal, $identity:expr, |$state:ident, $item:ident| $push:expr, $merge:expr) => {{
        #[derive(Clone, Copy, Reducible)]
        struct Declared;

        #[device]
        impl Reducer<f32> for Declared {
            type State = f32;
            type Output = f32;
            const ANY_ORDER: bool = $any_order;

            fn identity(&self) -> f32 {
                $identity
            }

            fn push(&self, state: &mut f32, $item: f32, _index: usize) {
                let $state = *state;
                *state = $push;
            }

            fn merge(&self, state: &mut f32, &$item: &f32) {
                let $state = *state;
                *state = $merge;
            }

            fn finish(&self, state: f32) -> f32 {
                state
            }
        }

        Declared
    }};
}

fn noise() -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..3000).map(|_| rng.f32() - 0.5).collect()
}

/// The law that `reducer` breaks, and the number of items in the counterexample.
fn broken(reducer: impl Reducer<f32>, tolerance: f64) -> Option<(&'static str, usize)> {
    match check::laws(over(&noise()), reducer, tolerance) {
        Ok(()) => None,
        Err(Error::BrokenLaw { law, example }) => {
            Some((law, example.split(']').next().unwrap().split(',').count()))
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn each_broken_law_is_found_with_few_items() {
    assert_eq!(broken(reducer!(false, 1.0, |a, b| a + b, a + b), 1e-5), Some(("identity", 1)));
    let squared_twice = reducer!(false, 0.0, |a, b| a + b * b, a.max(b));
    assert_eq!(broken(squared_twice, 1e-5), Some(("push against merge", 2)));
    let grows = reducer!(false, 0.0, |a, b| a + b + a * a * b * b, a + b + a * a * b * b);
    assert_eq!(broken(grows, 1e-5), Some(("associativity", 3)));
    let last =
        reducer!(true, 0.0, |a, b| if b == 0.0 { a } else { b }, if b == 0.0 { a } else { b });
    assert_eq!(broken(last, 1e-5), Some(("ANY_ORDER", 2)));
}

#[test]
fn rounding_needs_a_tolerance_and_is_never_any_order() {
    assert_eq!(broken((Sum, Product, Min, ArgMax, Count), 1e-5), None);
    let thirds = || reducer!(false, 0.0, |a, b| a + b / 3.0, a + b);
    assert_eq!((broken(thirds(), 1e-5), broken(thirds(), 0.0)), (None, Some(("associativity", 3))));
    assert_eq!(
        broken(reducer!(true, 0.0, |a, b| a + b / 3.0, a + b), 1e-5),
        Some(("ANY_ORDER", 3))
    );
}

#[test]
fn a_counterexample_shows_both_results() {
    let error =
        check::laws(over(&[2.0]), reducer!(false, 1.0, |a, b| a + b, a + b), 0.0).unwrap_err();
    let expected = "the reducer breaks the law of identity: for the items [2.0], pushing them gives \
                    3.0, but merging them into `identity()` gives 5.0";
    assert_eq!(error.to_string(), expected);
    assert_eq!(check::laws(over(0..0), Sum, 0.0), Err(Error::Empty { group: None }));
}

on_each_engine! {
    fn agreeing_backends_are_listed(engine) {
        let resident = engine.upload(&noise())?;
        let compared = check::backends_agree(over((&resident, 0..3000)).map(device_fn!(|(x, n): (f32, u16)| x * f32::from(n))), Sum)?;
        // The order is what each of them is compared with.
        assert!(compared.contains(&engine.to_string()) || engine.to_string() == "the order", "{compared:?}");
        check::laws(over(&resident), Max, 0.0)?;
    }

    fn a_false_any_order_disagrees(engine) {
        let found = check::backends_agree(over(&noise()).on(engine), reducer!(true, 0.0, |a, b| a + b / 3.0, a + b));
        assert!(matches!(found, Err(Error::Disagreement(_))), "{found:?}");
    }
}

#[test]
fn the_source_names_the_users_code() -> Result<(), Error> {
    let source =
        check::cuda_source(over(&[Metres(1.0)]).map(device_fn!(|m: Metres| m.halved())), Sum)?;
    assert!(["__global__", "struct Metres", "halved"].iter().all(|part| source.contains(part)));
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn a_kernel_compiles_with_only_nvrtc() -> Result<(), Error> {
    assert!(check::compile_cuda(over(0..9), Max, 90)?.starts_with(b"\x7fELF"));
    assert!(matches!(check::compile_cuda(over(0..9), Max, 7), Err(Error::Unavailable(_))));
    Ok(())
}

#[derive(Clone, Copy, Reducible)]
struct Metres(f32);

#[device]
impl Metres {
    fn halved(self) -> f32 {
        self.0 / 2.0
    }
}
