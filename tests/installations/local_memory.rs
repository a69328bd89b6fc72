//! The automatic choice launches no kernel that reserves more than 256 MiB of the GPU.
//!
//! The mock holds 2^18 threads, so that is 1024 bytes for each. Its kernels give zeros.

use reducible::Error;
use reducible::prelude::*;

use crate::machine;

fn with_local_bytes(bytes: &str, check: impl FnOnce() -> Result<(), Error>) {
    machine::with(&[("MOCK_LOCAL_BYTES", bytes)], || check().unwrap());
}

fn has_launched() -> bool {
    !machine::calls_of("launch").is_empty()
}

#[test]
fn a_kernel_at_the_limit_is_taken() {
    with_local_bytes("1024", || {
        let xs = Engine::auto().upload(&[1_u32, 2])?;
        assert!(over(&xs).explain(Sum)?.is_gpu());
        over(&xs).sum().map(|_| assert!(has_launched()))
    });
}

#[test]
fn host_data_stays_on_the_cpu_and_the_reason_is_remembered() {
    with_local_bytes("1025", || {
        let items = vec![1_u32; 1 << 16];
        over(&items).warm_up(Sum)?;
        assert_eq!(machine::calls_of("load").len(), 2);
        let choice = over(&items).explain(Sum)?;
        assert!(!choice.is_gpu() && choice.to_string().contains("reserve 257 MiB"), "{choice}");
        (0..5).for_each(|_| assert_eq!(over(&items).sum(), Ok(1 << 16)));
        assert_eq!(machine::calls(), [""; 0]);
        Ok(())
    });
}

#[test]
fn uploaded_data_is_reduced_on_the_cpu() {
    with_local_bytes("1025", || {
        let auto = Engine::auto();
        let (xs, mut total) = (auto.upload(&[1_u32, 2])?, auto.upload(&[0])?);
        assert!(!over(&xs).explain(Sum)?.is_gpu());
        assert_eq!(over(&xs).sum()?, 3);
        assert_eq!(over(&xs).partial(Sum, 0)?.finish()?, 3);
        assert_eq!(over(&xs).axes(&[]).sum()?, [1, 2]);
        assert_eq!(over(&xs).segments([0, 2]).sum()?, [3]);
        auto.queue()?.push(over(&xs), Sum, &mut total)?;
        assert_eq!((total.to_vec()?, has_launched()), (vec![3], false));
        Ok(())
    });
}

#[test]
fn a_gpu_that_the_user_has_asked_for_takes_any_kernel() {
    with_local_bytes("1025", || {
        let gpu = Engine::cuda(0)?;
        let (automatic, placed) = (Engine::auto().upload(&[1_u32, 2])?, gpu.upload(&[1_u32, 2])?);
        over(&placed).sum().map(|_| assert!(has_launched()))?;
        over(&automatic).on(&gpu).sum().map(|_| assert!(has_launched()))?;
        over((&automatic, &placed)).reduce(Dot).map(|_| assert!(has_launched()))?;
        over(&automatic).sum().map(|_| assert!(!has_launched()))
    });
}

#[test]
fn tallies_keep_uploaded_data_on_the_gpu() {
    with_local_bytes("4096", || {
        let (xs, bins) =
            (Engine::auto().upload(&[1.0_f64, 2.0])?, Histogram::<256>::new(0.0..=1.0)?);
        over(&xs).reduce((bins, Sum)).map(|_| assert!(has_launched()))?;
        over(&xs).axes(&[]).reduce(ExactSum).map(|_| assert!(has_launched()))?;
        over(&xs)
            .reduce((bins, mapped(device_fn!(|x: f64| [x; 100]), Sum)))
            .map(|_| assert!(!has_launched()))
    });
}
