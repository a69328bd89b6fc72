//! The choice of engine, and what a machine without CUDA is told.

use reducible::Error;
use reducible::prelude::*;

use crate::child::in_environment;

/// A machine with a driver then has no GPU, and one without stays as it is.
const NO_GPU: (&str, &str) = ("CUDA_VISIBLE_DEVICES", "");

fn assert_says_what_to_install<T>(result: Result<T, Error>) {
    assert!(matches!(result.err(), Some(Error::Unavailable(text)) if text.contains("install")));
}

#[test]
fn without_cuda_the_default_engine_works_and_says_nothing() {
    in_environment(&[NO_GPU], || {
        assert_eq!(over(&[1_i32, 2, 3]).sum(), Ok(6));
        assert_eq!(over(Engine::auto().upload(&[1_i32, 2, 3]).unwrap()).sum(), Ok(6));
        assert_eq!(Engine::from_env().unwrap().to_string(), "auto");
        assert_says_what_to_install(Engine::cuda(0));
    });
}

#[test]
fn asking_for_absent_cuda_is_never_a_fallback() {
    in_environment(&[NO_GPU, ("REDUCIBLE_BACKEND", "cuda")], || {
        assert_says_what_to_install(over(&[1_i32, 2, 3]).sum());
        assert!(Engine::from_env().unwrap_err().to_string().contains("unset REDUCIBLE_BACKEND"));
        assert_eq!(over(&[1_i32, 2, 3]).on(&Engine::cpu()).sum(), Ok(6));
    });
}

#[test]
fn the_variable_can_choose_the_cpu() {
    in_environment(&[("REDUCIBLE_BACKEND", "cpu")], || {
        assert!(Engine::from_env().unwrap().to_string().starts_with("CPU"));
    });
}

#[test]
fn an_unknown_backend_is_named() {
    in_environment(&[("REDUCIBLE_BACKEND", "vulkan")], || {
        let expected = r#"REDUCIBLE_BACKEND is "vulkan": set it to cpu, cuda or auto"#;
        assert_eq!(over(&[1]).sum().unwrap_err().to_string(), expected);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_variable_can_choose_the_gpu() {
    in_environment(&[("REDUCIBLE_BACKEND", "cuda")], || {
        assert_eq!(over(&[1_i32, 2, 3]).sum(), Ok(6));
        assert!(matches!(over(&[1]).map(|x: i32| x).sum(), Err(Error::HostOnly(_))));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn data_on_the_gpu_is_reduced_only_there() -> Result<(), Error> {
    let resident = Engine::cuda(0)?.upload(&[1_i32, 2, 3])?;
    assert_eq!(over(&resident).on(&Engine::auto()).sum()?, 6);
    assert_eq!(over(&resident).on(&Engine::cuda(0)?).sum()?, 6);
    assert!(matches!(
        over(&resident).on(&Engine::cpu()).sum(),
        Err(Error::WrongEngine { ordinal: 0, .. })
    ));
    assert!(Engine::cuda(999).unwrap_err().to_string().contains("there is no GPU 999"));
    Ok(())
}
