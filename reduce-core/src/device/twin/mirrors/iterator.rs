//! Mirrors of `Iterator` and `IntoIterator`.
//!
//! A shadow has these iterators where the original has those of `core`, whose fields are private.

use std::any::{TypeId, type_name};
use std::cmp::Ordering;
use std::iter::{Product, Sum, empty};

use num_complex::{Complex32, Complex64};
use reduce_derive::{forwarders, mirror};

use super::Intrinsic;
use super::adaptors::{
    Chain, Copied, Enumerate, Filter, FilterMap, Map, Rev, StepBy, Take, TakeWhile, Zip,
};
use crate::data::Value;
use crate::device::twin::Target;
use crate::{Error, Reducible};

#[mirror]
#[diagnostic::on_unimplemented(
    message = "device code cannot iterate over `{Self}`",
    note = "it iterates over ranges, arrays and slices"
)]
pub trait IntoIter: Value + Sized {
    type Item: Value;
    type Iter: Iter<Item = Self::Item>;

    fn into_iter(self) -> Self::Iter;
}

#[mirror]
impl<I: Iter> IntoIter for I {
    type Item = I::Item;
    type Iter = I;

    fn into_iter(self) -> I {
        self
    }
}

/// The stand-in for `Iterator`. rustc has checked the original code, so `next_back` and `len` are
/// called only where they exist.
#[forwarders(of_iterators)]
#[mirror]
pub trait Iter: Value + Sized {
    type Item: Value;

    fn next(&mut self) -> Option<Self::Item>;

    fn next_back(&mut self) -> Option<Self::Item> {
        unreachable!()
    }

    fn len(&self) -> usize {
        unreachable!()
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }

    fn map<B: Value, F: FnMut(Self::Item) -> B>(self, function: F) -> Map<Self, F> {
        Map { inner: self, function }
    }

    fn filter<F: FnMut(&Self::Item) -> bool>(self, function: F) -> Filter<Self, F> {
        Filter { inner: self, function }
    }

    fn filter_map<B: Value, F: FnMut(Self::Item) -> Option<B>>(
        self,
        function: F,
    ) -> FilterMap<Self, F> {
        FilterMap { inner: self, function }
    }

    fn take_while<F: FnMut(&Self::Item) -> bool>(self, function: F) -> TakeWhile<Self, F> {
        TakeWhile { inner: self, is_done: false, function }
    }

    fn copied(self) -> Copied<Self> {
        Copied { inner: self }
    }

    fn cloned<'a, E: Value + 'a>(self) -> Copied<Self>
    where
        Self: Iter<Item = &'a E>,
    {
        Intrinsic::expect_copy::<E>();
        Copied { inner: self }
    }

    fn rev(self) -> Rev<Self> {
        Rev { inner: self }
    }

    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { inner: self, count: 0 }
    }

    fn zip<U: IntoIter>(self, other: U) -> Zip<Self, U::Iter> {
        Zip { first: self, second: other.into_iter() }
    }

    fn chain<U: IntoIter<Item = Self::Item>>(self, other: U) -> Chain<Self, U::Iter> {
        Chain {
            first: self,
            second: other.into_iter(),
            first_is_done: false,
            second_is_done: false,
        }
    }

    fn take(self, count: usize) -> Take<Self> {
        Take { inner: self, count }
    }

    fn skip(self, skipped: usize) -> StepBy<Self> {
        StepBy { inner: self, skipped, gap: 0 }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step > 0);
        StepBy { inner: self, skipped: 0, gap: step - 1 }
    }

    fn fold<B: Value, F: FnMut(B, Self::Item) -> B>(self, mut total: B, mut function: F) -> B {
        for item in self {
            total = function(total, item);
        }
        total
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        function: F,
    ) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, function))
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut function: F) {
        self.fold((), |(), item| function(item))
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }

    fn sum<S: Reducible + Sum<Self::Item>>(self) -> S {
        self.fold(Intrinsic::empty_sum::<S, Self::Item>(), |sum, item| Intrinsic::add(sum, item))
    }

    fn product<P: Reducible + Product<Self::Item>>(self) -> P {
        self.fold(Intrinsic::empty_product::<P, Self::Item>(), |all, item| {
            Intrinsic::mul(all, item)
        })
    }

    fn find_map<B: Value, F: FnMut(Self::Item) -> Option<B>>(
        &mut self,
        mut function: F,
    ) -> Option<B> {
        loop {
            if let found @ Some(_) = function(self.next()?) {
                return found;
            }
        }
    }

    fn find<F: FnMut(&Self::Item) -> bool>(&mut self, mut test: F) -> Option<Self::Item> {
        self.find_map(|item| test(&item).then_some(item))
    }

    fn position<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> Option<usize> {
        let mut position = 0;
        while !test(self.next()?) {
            position += 1;
        }
        Some(position)
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool {
        self.position(test).is_some()
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        !self.any(|item| !test(item))
    }

    /// Among equal items, `min_by` returns the first and `max_by` the last.
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { b } else { a })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { a } else { b })
    }

    fn min_by_key<K: Value + Ord, F: FnMut(&Self::Item) -> K>(
        self,
        mut key: F,
    ) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.reduce(|a, b| if Intrinsic::follows(&a.0, &b.0) { b } else { a })?.1)
    }

    fn max_by_key<K: Value + Ord, F: FnMut(&Self::Item) -> K>(
        self,
        mut key: F,
    ) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.reduce(|a, b| if Intrinsic::follows(&a.0, &b.0) { a } else { b })?.1)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.min_by_key(|item| *item)
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.max_by_key(|item| *item)
    }
}

#[mirror]
impl Intrinsic {
    fn empty_sum<S: Reducible + Sum<Item>, Item>() -> S {
        target!(start_of_fold(S::sum(empty()))?)
    }

    fn empty_product<P: Reducible + Product<Item>, Item>() -> P {
        target!(start_of_fold(P::product(empty()))?)
    }
}

/// Returns `start` as a constant, if the `Sum` and `Product` of its type are known to be a fold
/// with the operator.
fn start_of_fold<T: Reducible>(start: T) -> Result<Target, Error> {
    let complex = [TypeId::of::<Complex32>(), TypeId::of::<Complex64>()];
    match T::TYPE.scalar() {
        Some(kind) if !kind.is_half() => Ok(Target::constant(&start)),
        None if complex.contains(&typeid::of::<T>()) => Ok(Target::constant(&start)),
        _ => Err(Error::HostOnly(format!(
            "`sum` and `product` of `{}` have no twin: write them with `fold`",
            type_name::<T>()
        ))),
    }
}
