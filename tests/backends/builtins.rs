//! Every built-in reducer on every type that it takes.

use reducible::__private::fuse;
use reducible::half::{bf16, f16};
use reducible::num_complex::{Complex32, Complex64};
use reducible::prelude::*;

use crate::harness::agree;
use crate::samples::{Sample, any};

macro_rules! scalars {
    ($($name:ident: $ty:ty),+) => {cases! {$(
        fn $name(target) {
            agree(target, <$ty>::any, Sum);
            agree(target, <$ty>::factor, (Product, Min, Max, Count));
            agree(target, <$ty>::rival, (ArgMin, ArgMax, Min, Max));
        }
    )+}};
}

scalars!(of_bool: bool, of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64, of_usize: usize);
scalars!(of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64);
scalars!(of_f16: f16, of_bf16: bf16, of_f32: f32, of_f64: f64);

cases! {
    fn of_complex(target) {
        agree(target, Complex32::any, Sum);
        agree(target, Complex64::any, Sum);
        agree(target, Complex32::factor, Product);
        agree(target, Complex64::factor, Product);
    }

    /// Alone, these are walked in any order.
    fn float_extremes(target) {
        agree(target, f16::rival, (Min, Max));
        agree(target, f32::rival, (Min, Max));
        agree(target, f64::rival, (Min, Max));
    }

    fn map_and_filter(target) {
        let (scale, limit) = (0.3_f32, 2.0_f64);
        let query = over([0.0_f32; 0])
            .map(device_fn!([scale] |x: f32| (x * scale) as f64))
            .filter(device_fn!([limit] |x: f64| x.abs() < limit))
            .map(device_fn!(|x: f64| x as f32 + 0.1));
        agree(target, any, fuse(&query, (Sum, Count, Optional(ArgMax))));
    }

    /// Most leaves are wholly skipped, and short inputs keep nothing.
    fn sparse_filter(target) {
        let query = over([0_u16; 0]).filter(device_fn!(|x: u16| x < 100));
        agree(target, any, fuse(&query, (Optional(Min), Optional(ArgMin), Optional(Sum))));
        agree(target, any, fuse(&query, (Optional(Max), Count)));
    }

    /// A GPU leaves out the items after the first hits.
    fn searches(target) {
        let rare = over([0_u16; 0]).filter(device_fn!(|x: u16| x < 9));
        let tests = mapped(device_fn!(|x: u16| x.is_multiple_of(2)), (Any, Some(All), None::<Any>));
        agree(target, any, fuse(&rare, (Optional(First), tests)));
    }

    fn nested_tuples(target) {
        agree(target, f32::any, (Sum, (Min, (ArgMax,)), Count, Max, ArgMin, Sum, Optional(Min), Count));
    }
}
