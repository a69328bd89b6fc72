//! Ranges as values and as iterators.

use std::ops::{Range, RangeFrom};

use num_traits::PrimInt;
use reduce_derive::mirror;

use super::{Intrinsic, Iter};
use crate::Reducible;
use crate::data::Value;

/// Stands for `RangeInclusive`, whose fields are private.
#[derive(Clone)]
pub struct Inclusive<T> {
    pub start: T,
    pub end: T,
    pub is_spent: bool,
}

value!([T: Value] Range<T>, "Range" { start: T, end: T });
value!([T: Value] RangeFrom<T>, "RangeFrom" { start: T });
value!([T: Value] Inclusive<T>, "RangeInclusive" { start: T, end: T, is_spent: bool });

#[mirror]
pub trait RangeMethods<T: Reducible + PartialOrd>: Value + Sized {
    fn contains(&self, item: &T) -> bool;

    fn is_empty(&self) -> bool {
        false
    }
}

#[mirror]
#[originals(inherent)]
impl<T: Reducible + PartialOrd> RangeMethods<T> for Range<T> {
    fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item < self.end
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[mirror]
impl<T: Reducible + PartialOrd> RangeMethods<T> for Inclusive<T> {
    fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item <= self.end && !self.is_spent
    }

    fn is_empty(&self) -> bool {
        self.is_spent || !(self.start <= self.end)
    }
}

#[mirror]
#[originals(inherent)]
impl<T: Reducible + PartialOrd> RangeMethods<T> for RangeFrom<T> {
    fn contains(&self, item: &T) -> bool {
        self.start <= *item
    }
}

#[mirror]
impl<T: Reducible + PrimInt> Iter for Range<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| std::mem::replace(&mut self.start, self.start + T::one()))
    }

    fn next_back(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| {
            self.end = self.end - T::one();
            self.end
        })
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        self.start = self.start + Intrinsic::cast(skipped.min(self.len()));
        self.next()
    }

    /// The length saturates, which only a range of 128-bit integers needs.
    fn len(&self) -> usize {
        let len = Intrinsic::cast::<usize, _>(self.end) - Intrinsic::cast::<usize, _>(self.start);
        match self.is_empty() {
            true => 0,
            false if self.start + Intrinsic::cast(len) == self.end => len,
            false => usize::MAX,
        }
    }
}

#[mirror]
impl<T: Reducible + PrimInt> Iter for Inclusive<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| {
            self.is_spent = self.start == self.end;
            std::mem::replace(&mut self.start, self.start + T::one())
        })
    }

    fn next_back(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| {
            self.is_spent = self.start == self.end;
            std::mem::replace(&mut self.end, self.end - T::one())
        })
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        self.is_spent |= skipped > (self.start..self.end).len();
        self.is_spent = self.is_empty();
        self.start = self.start + Intrinsic::cast(skipped);
        self.next()
    }

    fn len(&self) -> usize {
        if self.is_empty() { 0 } else { (self.start..self.end).len().saturating_add(1) }
    }
}

#[mirror]
impl<T: Reducible + PrimInt> Iter for RangeFrom<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(std::mem::replace(&mut self.start, Intrinsic::add(self.start, T::one())))
    }
}
