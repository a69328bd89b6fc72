//! Mirrors of the free functions of `core` and bytemuck. reduce-derive's `known::is_standard_function` lists
//! their names.

// Each twin checks that its caller named the function of its own name that is imported here.
use std::array::from_fn;
use std::cmp::{max, min};
use std::marker::PhantomData;
use std::mem::{replace, swap, take};

use bytemuck::Pod;
use reduce_derive::mirror;

use crate::Reducible;
use crate::data::{Foreign, Value};
use crate::device::twin::{Call, Callee, Emit, Target, expect_standard_function, function_id};

#[mirror]
pub fn min<T: Reducible + Ord>(a: T, b: T) -> T {
    a.min(b)
}

#[mirror]
pub fn max<T: Reducible + Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[mirror]
pub fn replace<T: Value>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[mirror]
pub fn swap<T: Value>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[mirror]
pub fn take<T: Reducible + Default>(place: &mut T) -> T {
    std::mem::replace(place, T::default())
}

#[mirror]
pub fn from_fn<T: Value, const N: usize, F: FnMut(usize) -> T>(mut element: F) -> [T; N] {
    let mut array: [T; N];
    for index in 0..N {
        array[index] = element(index);
    }
    array
}

/// The twin of `bytemuck::cast`, for a field with `#[reducible(as = B)]`. It is written out, as that field's own type
/// is no `Value`.
#[allow(non_camel_case_types)]
pub struct cast<Called>(PhantomData<Called>);

impl<Called> cast<Called> {
    pub fn on_device<A: Pod, B: Pod + Reducible>(
        _: Called,
        _: A,
    ) -> Call<B, impl Emit + use<Called, A, B>>
    where
        Called: FnOnce(A) -> B,
    {
        Call::new(|| {
            expect_standard_function::<Called>("cast", &[function_id(&bytemuck::cast::<A, B>)])?;
            Ok(Callee::new(Target::Content, &[Foreign::<B>::TYPE], B::TYPE))
        })
    }
}
