//! The automatic choice, `explain` and `warm_up`.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use reducible::Error;
use reducible::ndarray_0_17::ndarray;
use reducible::prelude::*;

use crate::child::in_environment;

/// A chain of dependent steps, which costs a CPU about a microsecond.
#[device]
fn churn(x: u32) -> u32 {
    let mut x = x;
    for _ in 0..1000 {
        x = (x ^ (x >> 15)).wrapping_mul(0x2c1b_3c6d).wrapping_add(1);
    }
    x
}

static LOGGED: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn keep_log() {
    struct Keeper;

    impl log::Log for Keeper {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }

        fn log(&self, record: &log::Record) {
            LOGGED.lock().unwrap().push(record.args().to_string());
        }

        fn flush(&self) {}
    }

    log::set_logger(&Keeper).unwrap();
    log::set_max_level(log::LevelFilter::Info);
}

fn was_logged(text: &str) -> bool {
    LOGGED.lock().unwrap().iter().any(|line| line.contains(text))
}

#[test]
fn explain_names_what_keeps_code_on_the_cpu() -> Result<(), Error> {
    let (xs, auto) = (vec![1.0_f32; 40_000], Engine::auto());
    let query = || over(&xs).on(&auto);
    let timed = "ms on the CPU";
    for (explanation, reason) in [
        (over(&xs[..9]).on(&auto).explain(Sum)?, "too small"),
        (over(&xs).on(&Engine::cpu()).explain(Sum)?, "the engine says so"),
        (query().map(|x: f32| x).explain(Sum)?, "device_fn!"),
        (query().map(device_fn!(|x: f32| x.sin())).explain(Sum)?, timed),
        (query().map(device_fn!(|x: f32| x.max(0.0))).explain(Sum)?, timed),
        (query().explain((Variance::SAMPLE, LogSumExp, Max, NormL2, Moments, ExactSum))?, timed),
    ] {
        let text = explanation.to_string();
        assert!(
            !explanation.is_gpu() && text.starts_with("CPU") && text.contains(reason),
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn a_plain_closure_sees_each_item_once_however_long_the_input() {
    let (calls, auto) = (AtomicUsize::new(0), Engine::auto());
    let query = over(0..1_u32 << 23)
        .on(&auto)
        .filter(|n: u32| n >= 9 || calls.fetch_add(1, Ordering::Relaxed) > 0);
    assert_eq!((query.count(), calls.load(Ordering::Relaxed)), (Ok((1 << 23) - 1), 9));
}

#[test]
fn a_missing_gpu_is_logged_and_the_cpu_does_the_work() {
    in_environment(&[("CUDA_VISIBLE_DEVICES", "")], || {
        keep_log();
        let query = over(0..40_000_u32).map(device_fn!(|n: u32| n ^ 1));
        query.clone().warm_up(Sum).unwrap();
        assert!(was_logged("CUDA is unavailable"));
        assert!(query.clone().explain(Sum).unwrap().to_string().contains("CUDA is unavailable"));
        assert_eq!(query.sum(), Ok(20_000 * 39_999));
    });
}

#[test]
#[ignore = "needs a GPU and an optimised build"]
fn only_a_heavy_operator_on_much_host_data_starts_the_gpu() {
    in_environment(&[], || {
        let xs: Vec<u32> = (0..1 << 26).collect();
        let heavy = |len| over(&xs[..len]).map(device_fn!(|x: u32| churn(churn(churn(x)))));
        for _ in 0..20 {
            assert!(heavy(1000).sum().is_ok() && over(&xs[..1 << 16]).max().is_ok());
        }
        assert!(!reduce_cuda::first_is_open());

        // One thread makes the CPU slow on any machine.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert!(pool.install(|| heavy(xs.len()).explain(Sum)).unwrap().is_gpu());
        assert_eq!(heavy(xs.len()).sum(), heavy(xs.len()).on(&Engine::cuda(0).unwrap()).sum());
    });
}

#[test]
#[ignore = "needs a GPU and an optimised build"]
fn a_heavy_operator_on_little_host_data_takes_only_an_open_gpu() {
    in_environment(&[], || {
        let xs: Vec<u32> = (0..1 << 14).collect();
        let heavy = |len| over(&xs[..len]).map(device_fn!(|x: u32| churn(x)));
        let expected = heavy(xs.len()).sum();
        assert!(!heavy(xs.len()).explain(Sum).unwrap().is_gpu() && !reduce_cuda::first_is_open());

        heavy(0).warm_up(Sum).unwrap();
        assert!(heavy(xs.len()).explain(Sum).unwrap().is_gpu());
        assert_eq!(heavy(xs.len()).sum(), expected);
        assert!(!heavy(100).explain(Sum).unwrap().is_gpu());
        assert!(!over(&xs).explain(Sum).unwrap().is_gpu());
    });
}

#[test]
#[ignore = "needs a GPU and an optimised build"]
fn a_failure_is_logged_and_the_cpu_does_the_work_instead_of_the_gpu() {
    in_environment(&[], || {
        keep_log();
        // It is too large for a kernel's argument.
        let table = [7_u32; 1000];
        let query = over(0..40_000_u32).map(device_fn!([table] |n: u32| table[n as usize % 1000]));
        query.clone().warm_up(Sum).unwrap();
        assert!(was_logged("the limit is") && query.sum() == Ok(280_000));

        // A fault on the GPU ends as the CPU's panic. It lies past the sample that `explain` times.
        let sum = |zero_at: u32| {
            let divide = device_fn!([zero_at] |n: u32| churn(n) / (n ^ zero_at));
            let query = over(0..1_u32 << 20).map(divide);
            query.clone().warm_up(Sum).unwrap();
            assert!(query.clone().explain(Sum).unwrap().is_gpu());
            query.sum()
        };
        let hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(|_| ()));
        let outcome = std::panic::catch_unwind(|| sum(1_000_000));
        std::panic::set_hook(hook);
        assert!(outcome.is_err() && was_logged("divided an integer by zero"));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn after_warm_up_a_call_compiles_nothing_on_the_gpu() {
    in_environment(&[], || {
        let (cuda, gpu) = (reduce_cuda::Cuda::new(0).unwrap(), Engine::cuda(0).unwrap());
        over(&[0_u8; 0]).on(&gpu).warm_up(Sum).unwrap();
        over(gpu.upload(&[0_u16; 0]).unwrap()).warm_up(Max).unwrap();
        assert_eq!(cuda.kernel_count(), 3);
        let xs = vec![1_u8; 40 << 20];
        assert_eq!([&xs[..], &xs[..9]].map(|xs| over(xs).on(&gpu).sum()), [Ok(40 << 20), Ok(9)]);
        let resident = gpu.upload(&[3_u16, 4]).unwrap();
        assert!(over(&resident).max() == Ok(4) && over(&resident).explain(Max).unwrap().is_gpu());
        assert_eq!(cuda.kernel_count(), 3);
    });
}

#[test]
fn explain_takes_every_grouping() -> Result<(), Error> {
    let (xs, keys, auto) = (vec![1.0_f32; 40_000], vec![0_u8; 40_000], Engine::auto());
    let query = || over(&xs).on(&auto);
    for (explanation, reason) in [
        (query().segments([0, 9]).map(|x: f32| x).explain(Sum)?, "device_fn!"),
        (query().strided(0, &[3, 3], &[100, 1]).axes(&[0]).explain(Sum)?, "too small"),
        (query().by_key(&keys, 1).explain(Sum)?, "not been timed"),
        (query().on(&Engine::cpu()).runs(&keys).explain(Sum)?, "the engine says so"),
    ] {
        assert!(explanation.to_string().contains(reason), "{explanation}");
    }
    assert!(matches!(query().shape(&[7]).axes(&[0]).warm_up(Sum), Err(Error::BadShape(_))));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn heavy_groups_of_host_data_keep_their_bits_when_they_move_to_the_gpu() {
    fn check<O: PartialEq + std::fmt::Debug>(call: impl Fn() -> (Result<Vec<O>, Error>, bool)) {
        let [first, _, third] = [(); 3].map(|()| call());
        assert!(first.0.is_ok() && first.0 == third.0 && !first.1 && third.1);
    }

    in_environment(&[], || {
        let xs: Vec<u32> = (0..1 << 15).collect();
        let keys: Vec<_> = xs.iter().map(|x| (x / 100) as u16).collect();
        let wide: Vec<u32> = (0..1 << 17).collect();
        let matrix = ndarray::ArrayView2::from_shape([256, 512], &wide).unwrap();
        let heavy = device_fn!(|x: u32| churn(x));
        macro_rules! check {
            ($($query:expr),+) => {$(
                $query.map(heavy).warm_up(ArgMax).unwrap();
                check(|| {
                    let is_gpu = $query.map(heavy).explain(ArgMax).unwrap().is_gpu();
                    ($query.map(heavy).argmax(), is_gpu)
                });
            )+};
        }
        check!(
            over(matrix.slice_each_axis(|_| ndarray::Slice::new(1, None, 2))).axes(&[0]),
            over(&xs).segments([0, 9, 1 << 15]),
            over(&xs).by_key(&keys, 328),
            over(&xs).runs(&keys)
        );
    });
}
