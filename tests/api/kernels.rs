//! Which reductions share a kernel.

use reduce_cuda::Cuda;
use reducible::prelude::*;
use reducible::{Error, check};

use crate::child::in_environment;

/// Declares a function with its own types and closures, of the same names as every other's.
macro_rules! namesakes {
    ($step:expr, $field:ty) => {
        |engine: &Engine| {
            #[derive(Clone, Copy, Reducible)]
            struct Total($field);

            #[device]
            impl Monoid for Total {
                fn identity() -> Self {
                    Total(0)
                }

                fn combine(self, next: Self) -> Self {
                    Total(self.0 + next.0 + $step)
                }
            }

            let total = over(&[1, 2]).on(engine).map(device_fn!(|x: u8| Total(x.into()))).combine();
            (std::any::type_name::<Total>(), total.map(|total| u64::from(total.0)))
        }
    };
}

on_each_engine! {
    fn types_of_one_name_share_no_kernel(engine) {
        let found = [namesakes!(0, u32)(engine), namesakes!(10, u32)(engine), namesakes!(20, u8)(engine)];
        assert!(found.iter().all(|(name, _)| *name == found[0].0));
        assert_eq!(found.map(|(_, total)| total), [Ok(3), Ok(23), Ok(43)]);
    }

    fn closures_of_one_shape_share_no_kernel(engine) {
        let xs = || over(&[3, 4]).on(engine);
        assert_eq!([xs().map(device_fn!(|x: u8| x + 1)).sum()?, xs().map(device_fn!(|x: u8| x + 2)).sum()?], [9, 11]);

        fn scaled<const FACTOR: u8>(engine: &Engine) -> Result<u64, Error> {
            over(&[3, 4]).on(engine).map(device_fn!(|x: u8| x * FACTOR)).sum()
        }
        assert_eq!([scaled::<2>(engine)?, scaled::<3>(engine)?], [14, 21]);
    }
}

#[test]
fn captured_values_are_not_in_the_source() -> Result<(), Error> {
    let source = |limit: u32, table: &[u32]| {
        check::cuda_source(
            over(limit..99).map(device_fn!([limit, table] |x: u32| table[0] + x.min(limit))),
            Sum,
        )
    };
    assert_eq!(source(1, &[2])?, source(3, &[4, 5])?);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn new_captured_values_compile_nothing_on_the_gpu() {
    in_environment(&[], || {
        let engine = Engine::cuda(0).unwrap();
        for limit in 1..20_u32 {
            let table = vec![limit; limit as usize];
            let capped = device_fn!([limit, table] |x: u32| x.min(limit) + table[0]);
            let total = over(limit..limit + 100).on(&engine).map(capped).sum();
            assert_eq!(
                (total, Cuda::new(0).unwrap().kernel_count()),
                (Ok(200 * u64::from(limit)), 1)
            );
        }
    });
}
