//! `warm_up`, `explain` and the automatic choice take groups as they take whole inputs.

use reducible::Error;
use reducible::prelude::*;

use crate::machine;

#[test]
fn after_warm_up_groups_compile_nothing() {
    fn check<G: reducible::Grouping + Clone>(
        query: reducible::Query<&Vec<u32>, impl reducible::Pipeline<u32, Item = u32> + Clone, G>,
    ) {
        assert!(query.clone().explain(Sum).unwrap().is_gpu());
        query.clone().warm_up(Sum).unwrap();
        let calls = machine::calls();
        let has = |calls: &[String], name| calls.iter().any(|call| call.starts_with(name));
        assert!(has(&calls, "load") && !has(&calls, "launch"), "{calls:?}");
        query.reduce(Sum).unwrap();
        let calls = machine::calls();
        assert!(!has(&calls, "load") && has(&calls, "launch"), "{calls:?}");
    }

    machine::with(&[], || {
        let (gpu, xs) = (Engine::cuda(0).unwrap(), vec![1_u32; 1 << 16]);
        check(over(&xs).on(&gpu).shape(&[256, 256]).axes(&[0]));
        check(over(&xs).on(&gpu).shape(&[2, 1 << 15]).axes(&[1]));
        check(over(&xs).on(&gpu).segments([0_u8, 9]));
        check(over(&xs).on(&gpu).by_key(&xs, 2));
    });
}

#[test]
fn heavy_groups_of_host_data_move_to_a_ready_gpu_after_two_calls() {
    machine::with(&[], || {
        let check = || -> Result<(), Error> {
            let xs = vec![1_u32; 1 << 12];
            let churn = device_fn!(
                |x: u32| (0..3000).fold(x, |x, _| (x ^ (x >> 15)).wrapping_mul(0x2c1b_3c6d))
            );
            let rows = || over(&xs).shape(&[64, 64]).axes(&[1]).map(churn);
            rows().warm_up(Max)?;
            for _ in 0..2 {
                assert!(rows().explain(Max)?.to_string().contains("not been timed"));
                rows().max()?;
            }
            assert!(machine::calls_of("launch").is_empty() && rows().explain(Max)?.is_gpu());
            rows().max().map(|_| assert_eq!(machine::calls_of("launch").len(), 1))
        };
        check().unwrap();
    });
}
