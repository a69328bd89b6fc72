//! What the public types can do beside their own methods. Programs may rely on all of it.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use reducible::prelude::*;
use reducible::{Bitmap, Buffer, Error, Explanation, Partial, Queue, RawView};

const fn shared<T: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}

const _: () = {
    shared::<(Engine, Buffer<f32>, Queue, RawView<f32>, Bitmap<Vec<u8>>, Explanation, Error)>();
    shared::<(Partial<f32, Sum>, Running<f32, (Mean, TopK<2>)>)>();
};

#[test]
fn the_prelude_clashes_with_no_operator_and_takes_no_method_of_an_array() {
    use std::ops::*;

    trait Spread {
        fn scatter(&self) -> u8;
    }

    impl Spread for [u8; 2] {
        fn scatter(&self) -> u8 {
            BitOr::bitor(self[0], self[1])
        }
    }

    assert_eq!(over(&[[1, 4].scatter()]).max(), Ok(5));
}

#[test]
fn a_reducers_fields_can_be_told_apart() {
    assert_ne!(Variance::SAMPLE, Variance::POPULATION);
    assert_ne!(Histogram::<2>::new(0..=1), Histogram::<2>::new(0..=2));
}
