//! Mirrors of the free functions of `core`. reduce-derive's `known::is_standard_function` lists
//! their names.

// Each twin checks that its caller named the function of its own name that is imported here.
use std::array::from_fn;
use std::cmp::{max, min};
use std::mem::{replace, swap, take};

use reduce_derive::mirror;

use crate::Reducible;
use crate::data::Value;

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
