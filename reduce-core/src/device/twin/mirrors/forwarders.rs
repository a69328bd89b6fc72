//! The forwarders that cannot be made from a mirror, because its types or its rank are stand-ins.

use std::ops::{Range, RangeFrom, RangeInclusive};

use num_traits::{PrimInt, Signed, ToPrimitive};
use reduce_derive::forwarders;

#[forwarders(of_into_iterators)]
impl<T: IntoIterator> T {
    fn into_iter(self) {}
}

#[forwarders(of_double_ended)]
impl<T: DoubleEndedIterator> T {
    fn next_back(&mut self) {}
}

#[forwarders(of_exact_size)]
impl<T: ExactSizeIterator> T {
    fn len(&self) {}
}

#[forwarders(of_ranges)]
impl<T> Range<T> {
    fn contains(&self, item: &T) {}
    fn is_empty(&self) {}
}

#[forwarders(of_inclusive_ranges)]
impl<T> RangeInclusive<T> {
    fn contains(&self, item: &T) {}
    fn is_empty(&self) {}
}

#[forwarders(of_open_ranges)]
impl<T> RangeFrom<T> {
    fn contains(&self, item: &T) {}
}

#[forwarders(of_signed_by_bound)]
impl<T: Signed> T {
    fn abs(&self) {}
}

#[forwarders(of_to_primitive)]
impl<T: ToPrimitive> T {
    fn to_f32(&self) {}
    fn to_f64(&self) {}
    fn to_usize(&self) {}
    fn to_isize(&self) {}
    fn to_u8(&self) {}
    fn to_u16(&self) {}
    fn to_u32(&self) {}
    fn to_u64(&self) {}
    fn to_i8(&self) {}
    fn to_i16(&self) {}
    fn to_i32(&self) {}
    fn to_i64(&self) {}
}

#[forwarders(of_tried_integers)]
impl<T: PrimInt> T {
    fn try_into(self) {}
}

#[forwarders(of_results)]
impl<T, E> Result<T, E> {
    fn ok(self) {}
    fn is_ok(&self) {}
    fn is_err(&self) {}
    fn unwrap(self) {}
    fn unwrap_or(self, default: T) {}
}

// With the next two sets of forwarders, a call that `refused` has advice for raises no second
// error.

#[forwarders(of_refused_iterators)]
impl<T: Iterator> T {
    fn collect<B>(self) {}
    fn flatten(self) {}
    fn peekable(self) {}
    fn cycle(self) {}
    fn flat_map<U, F: FnMut(Self::Item) -> U>(self, function: F) {}
    fn skip_while<F: FnMut(&Self::Item) -> bool>(self, function: F) {}
    fn scan<S, U, F: FnMut(&mut S, Self::Item) -> U>(self, start: S, function: F) {}
}

#[forwarders(of_refused_slices)]
impl<T> [T] {
    fn to_vec(&self) {}
    fn sort(&mut self) {}
    fn sort_unstable(&mut self) {}
    fn sort_by<U, F: FnMut(&T, &T) -> U>(&mut self, function: F) {}
    fn sort_unstable_by<U, F: FnMut(&T, &T) -> U>(&mut self, function: F) {}
    fn sort_by_key<U, F: FnMut(&T) -> U>(&mut self, function: F) {}
}

#[forwarders(of_refused_equals)]
impl<T: PartialEq> T {
    fn eq(&self, other: &Self) -> bool {}
    fn ne(&self, other: &Self) -> bool {}
}

#[forwarders(of_refused_ordered)]
impl<T: PartialOrd> T {
    fn lt(&self, other: &Self) -> bool {}
    fn le(&self, other: &Self) -> bool {}
    fn gt(&self, other: &Self) -> bool {}
    fn ge(&self, other: &Self) -> bool {}
}
