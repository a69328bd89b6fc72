//! A user's program that does without the feature `cuda`.

#![cfg(test)]

use reducible::prelude::*;
use reducible::{Error, check, kernel};

#[derive(Clone, Copy, Reducible, Monoid)]
struct Total(#[monoid(sum)] f32);

fn names_the_feature<T>(outcome: Result<T, Error>) -> bool {
    matches!(outcome, Err(Error::Unavailable(text)) if text.contains("feature `cuda`"))
}

#[test]
fn asking_for_a_gpu_names_the_feature() {
    assert!(names_the_feature(Engine::cuda(0)));
    assert!(names_the_feature(check::cuda_source(over(&[1.0]), Max)));
    assert!(names_the_feature(check::compile_cuda(over(&[1.0]), Max, 90)));
    assert!(names_the_feature(kernel::source::<Total>("total")));
}

#[test]
fn the_automatic_choice_takes_the_cpu() -> Result<(), Error> {
    let (auto, long) = (Engine::auto(), vec![1_u8; 1 << 20]);
    let (xs, mut peak) = (auto.upload(&[3, 9])?, auto.upload(&[0])?);
    auto.queue()?.push(over(&xs), Max, &mut peak)?;
    assert_eq!((peak.to_vec()?, over(&long).on(&auto).sum()?), (vec![9], 1 << 20));
    assert!(over(&long).on(&auto).explain(Sum)?.to_string().contains("feature `cuda`"));
    assert!(check::backends_agree(over(&xs), Sum)?.iter().all(|name| name.starts_with("CPU")));
    Ok(())
}
