//! Data that `Engine::auto()` has uploaded. Each call does what it does on a machine without a GPU.

use std::panic::{AssertUnwindSafe, catch_unwind};

use reducible::prelude::*;
use reducible::{Bitmap, Error, Partial, check};

/// Declares tests for any machine, each with a copy that demands a GPU for the uploads.
macro_rules! with_and_without_a_gpu {
    ($(fn $name:ident($auto:ident) $body:block)+) => {on_each_engine! {$(
        fn $name(engine) {
            let $auto = Engine::auto();
            let lies_on_gpu = over($auto.upload(&[0])?).explain(Max)?.is_gpu();
            assert!(lies_on_gpu || !crate::is_gpu(engine));
            $body
        }
    )+}};
}

fn panics<O>(work: impl FnOnce() -> O) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err()
}

with_and_without_a_gpu! {
    fn a_plain_closure_runs_on_the_cpu(auto) {
        let (xs, square) = (auto.upload(&[1.0_f32, 2.0, 3.0, 4.0])?, |x: f32| x * x);
        assert_eq!(over(&xs).map(square).sum()?, 30.0);
        assert_eq!(over(&xs).on(&auto).shape(&[2, 2]).axes(&[0]).map(square).sum()?, [10.0, 20.0]);
        let keys = auto.upload(&[1_u8, 1, 0, 3])?;
        assert_eq!(over(&xs).by_key(&keys, 4).map(square).sum()?, [9.0, 5.0, 0.0, 16.0]);
        assert_eq!(over(&xs).runs(&keys).map(square).sum()?, [(1, 5.0), (0, 9.0), (3, 16.0)]);
        assert_eq!(over(&xs).segments(auto.upload(&[1, 4])?).map(square).sum()?, [29.0]);
        assert_eq!(over(&xs).map(square).partial(Sum, 0)?.finish()?, 30.0);
        assert_eq!(over(&xs).map(square).warm_up(Sum), Ok(()));
        assert!(!over(&xs).map(square).explain(Sum)?.is_gpu());
    }

    fn a_buffer_goes_with_host_data_and_with_the_cpu(auto) {
        let xs = auto.upload(&[1, 2, 3])?;
        assert_eq!(over((&xs, &[4, 5, 6])).reduce(Dot)?, 32_i128);
        assert_eq!(over(&xs).mask(&[true, false, true]).max()?, 3);
        assert_eq!(over(&xs).on(&Engine::cpu()).max()?, 3);
        for bytes in [&[0b1010][..], &[0b1010, 0, 0, 0, 0]] {
            let valid = Bitmap::new(auto.upload(bytes)?, 1, 3);
            assert_eq!(over(&xs).mask(&valid).map(|x: i32| x).sum()?, 4_i64);
        }
    }

    fn a_captured_buffer_is_read_on_the_cpu(auto) {
        let table = auto.upload(&[10_u32, 20, 30])?;
        let look_up = device_fn!([table] |at: usize| table[at]);
        assert_eq!(over(0..3).map(look_up).map(|n: u32| n + 1).sum()?, 63);
        assert_eq!(over(&[2, 2]).map(look_up).sum()?, 60);
        check::backends_agree(over(0..3).map(look_up), Sum)?;

        let fresh = auto.upload(&[10_u32, 20, 30])?;
        let reducer = mapped(device_fn!([fresh] |at: usize| fresh[at]), Sum);
        let mut state = reducer.identity();
        reducer.push(&mut state, 1, 0);
        assert_eq!(reducer.finish(state), 20);
        let bytes = over(0..3).partial(reducer, 0)?.to_bytes();
        assert_eq!(Partial::from_bytes(reducer, &bytes)?.finish()?, 60);
    }

    fn a_destination_takes_the_cpus_results_and_then_the_gpus(auto) {
        let (xs, mut results) = (auto.upload(&[1, 8, 3, 4])?, auto.upload(&[-1; 3])?);
        let rows = || over(&xs).shape(&[2, 2]).axes(&[1]);
        assert_eq!(rows().map(|x: i32| -x).reduce_into(Max, &mut results)?, 2);
        assert_eq!((results.to_vec()?, over(&results).map(|x: i32| x).min()?), (vec![-1, -3, -1], -3));
        rows().reduce_into(Max, &mut results)?;
        assert_eq!(over(&results).map(|x: i32| x).max()?, 8);
    }

    fn a_fault_is_a_panic(auto) {
        let (xs, table) = (auto.upload(&crate::late(1_usize, &[0]))?, [7, 8]);
        assert!(panics(|| over(&xs).map(device_fn!(|x: usize| 9 / x)).sum()));
        assert!(panics(|| over(&xs).axes(&[0]).map(device_fn!([table] |x: usize| table[2 - x])).max()));
        assert!(panics(|| Running::new(Max).push(over(&xs).map(device_fn!(|x: usize| x.ilog2())))));
    }

    fn a_reducer_that_is_too_large_for_a_kernel(auto) {
        let table = [7_u32; 1000];
        assert_eq!(over(auto.upload(&[3, 999])?).map(device_fn!([table] |at: usize| table[at])).sum()?, 14);
    }

    fn a_queue_fails_where_the_cpus_does(auto) {
        let (xs, mut result) = (auto.upload(&[4, 0, 2])?, auto.upload(&[0; 2])?);
        let (mut queue, mut on_host) = (auto.queue()?, [0]);
        queue.push(over(&xs), Max, &mut result)?;
        queue.push(over(&result).map(|x: i32| x + 1), Max, &mut on_host)?;
        queue.push(over(&xs).map(|x: i32| x - 1), Min, &mut result)?;
        let none = over(&xs).filter(device_fn!(|x: i32| x > 9));
        assert_eq!(queue.push(none, Max, &mut auto.upload(&[0])?), Err(Error::Empty { group: None }));
        let bad_key = queue.push(over(&xs).by_key(&xs, 2), Count, &mut auto.upload(&[0; 2])?);
        assert_eq!(bad_key, Err(Error::BadKey { index: 0, key: 4, count: 2 }));
        let mut quotient = auto.upload(&[0])?;
        assert!(panics(|| queue.push(over(&xs).map(device_fn!(|x: i32| 8 / x)), Max, &mut quotient)));
        queue.wait()?;
        assert_eq!((on_host, result.to_vec()?), ([5], vec![-1, 0]));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_that_was_asked_for_is_never_left() -> Result<(), Error> {
    let (gpu, plain) = (Engine::cuda(0)?, |x: i32| x);
    let (automatic, demanded) = (Engine::auto().upload(&[1])?, gpu.upload(&[1])?);
    for outcome in [
        over(&automatic).on(&gpu).map(plain).max(),
        over(&demanded).map(plain).max(),
        over((&automatic, &demanded)).map(|(a, b): (i32, i32)| a + b).max(),
    ] {
        assert!(matches!(outcome, Err(Error::HostOnly(_))), "{outcome:?}");
    }
    Ok(())
}
