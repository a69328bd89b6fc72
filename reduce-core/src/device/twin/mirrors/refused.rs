//! Twins that never compile. They stand for common calls outside the subset, so that rustc
//! suggests a rewrite instead of reporting a missing twin.

use super::Iter;
use crate::Error;
use crate::device::twin::{Call, Callee, dead};

pub(super) type Never<R> = Call<R, fn() -> Result<Callee, Error>>;

#[diagnostic::on_unimplemented(
    message = "device code has no heap",
    note = "use an array, as in `[0.0; N]` or `std::array::from_fn(|i| ..)`"
)]
pub trait Heap {}

#[diagnostic::on_unimplemented(
    message = "device code cannot sort",
    note = "keep the array in order as it is filled, with a loop and `swap`"
)]
pub trait Sorting {}

#[diagnostic::on_unimplemented(
    message = "this iterator adaptor is not supported in device code",
    note = "write a `for` loop"
)]
pub trait Adaptor {}

#[diagnostic::on_unimplemented(
    message = "device code does not call a comparison by its name",
    note = "write the operator, as in `a < b`"
)]
pub trait Operator {}

/// Declares twins whose bound on `Self` nothing meets.
macro_rules! refuse {
    ($($twin:ident($($parameters:tt)*): $reason:ident;)+) => {$(
        fn $twin<R>($($parameters)*) -> Never<R>
        where
            Self: $reason,
        {
            dead()
        }
    )+};
}

#[cfg(feature = "glam-0_34")]
pub(super) use refuse;

pub trait OnHeap {
    refuse! {
        new_on_device(): Heap;
        with_capacity_on_device(_: usize): Heap;
    }
}

impl<T> OnHeap for Vec<T> {}
impl OnHeap for String {}

pub trait RefusedOfSlices {
    refuse! {
        to_vec_on_device(&self): Heap;
        sort_on_device(&mut self): Sorting;
        sort_unstable_on_device(&mut self): Sorting;
        sort_by_on_device(&mut self, _: impl Sized): Sorting;
        sort_unstable_by_on_device(&mut self, _: impl Sized): Sorting;
        sort_by_key_on_device(&mut self, _: impl Sized): Sorting;
    }
}

impl<T> RefusedOfSlices for [T] {}

pub trait RefusedOfIterators: Sized {
    refuse! {
        collect_on_device(self): Heap;
        flatten_on_device(self): Adaptor;
        peekable_on_device(self): Adaptor;
        cycle_on_device(self): Adaptor;
        flat_map_on_device(self, _: impl Sized): Adaptor;
        skip_while_on_device(self, _: impl Sized): Adaptor;
        scan_on_device(self, _: impl Sized, _: impl Sized): Adaptor;
    }
}

impl<I: Iter> RefusedOfIterators for I {}

pub trait RefusedOfEquals {
    refuse! {
        eq_on_device(&self, _: impl Sized): Operator;
        ne_on_device(&self, _: impl Sized): Operator;
    }
}

impl<T: PartialEq + ?Sized> RefusedOfEquals for T {}

pub trait RefusedOfOrdered {
    refuse! {
        lt_on_device(&self, _: impl Sized): Operator;
        le_on_device(&self, _: impl Sized): Operator;
        gt_on_device(&self, _: impl Sized): Operator;
        ge_on_device(&self, _: impl Sized): Operator;
    }
}

impl<T: PartialOrd + ?Sized> RefusedOfOrdered for T {}
