//! The iterators that wrap others.

use reduce_derive::mirror;

use super::Iter;
use crate::data::Value;

macro_rules! adaptors {
    ($($name:ident<$($inner:ident),+ $(; $closure:ident)?> { $($field:ident: $ty:ty),+ })+) => {$(
        #[derive(Clone)]
        pub struct $name<$($inner),+ $(, $closure)?> {
            $(pub(super) $field: $ty,)+
            $(pub(super) function: $closure,)?
        }

        value!([$($inner: Value),+ $(, $closure)?] $name<$($inner),+ $(, $closure)?>, "Iterator" {
            $($field: $ty),+ $(; function: $closure)?
        });
    )+};
}

adaptors! {
    Map<I; F> { inner: I }
    Filter<I; F> { inner: I }
    FilterMap<I; F> { inner: I }
    TakeWhile<I; F> { inner: I, is_done: bool }
    Copied<I> { inner: I }
    Rev<I> { inner: I }
    Enumerate<I> { inner: I, count: usize }
    Take<I> { inner: I, count: usize }
    StepBy<I> { inner: I, skipped: usize, gap: usize }
    Zip<A, B> { first: A, second: B }
    Chain<A, B> { first: A, second: B, first_is_done: bool, second_is_done: bool }
}

#[mirror]
impl<I: Iter, B: Value, F: FnMut(I::Item) -> B> Iter for Map<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        Some((self.function)(self.inner.next()?))
    }

    fn next_back(&mut self) -> Option<B> {
        Some((self.function)(self.inner.next_back()?))
    }

    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[mirror]
impl<I: Iter, F: FnMut(&I::Item) -> bool> Iter for Filter<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.find(|item| (self.function)(item))
    }

    fn next_back(&mut self) -> Option<I::Item> {
        (&mut self.inner).rev().find(|item| (self.function)(item))
    }
}

#[mirror]
impl<I: Iter, B: Value, F: FnMut(I::Item) -> Option<B>> Iter for FilterMap<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        self.inner.find_map(|item| (self.function)(item))
    }

    fn next_back(&mut self) -> Option<B> {
        (&mut self.inner).rev().find_map(|item| (self.function)(item))
    }
}

#[mirror]
impl<I: Iter, F: FnMut(&I::Item) -> bool> Iter for TakeWhile<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.is_done {
            return None;
        }
        let item = self.inner.next()?;
        self.is_done = !(self.function)(&item);
        (!self.is_done).then_some(item)
    }
}

/// Declares an iterator that hands on what `$inner` gives.
macro_rules! forward {
    ([$($generics:tt)*] $ty:ty, $item:ty, |$this:ident| $inner:expr, $next:ident, $back:ident,
     |$given:ident| $handed:expr) => {
        #[mirror]
        impl<$($generics)*> Iter for $ty {
            type Item = $item;

            fn next(&mut self) -> Option<$item> {
                let $this = self;
                $inner.$next().map(|$given| $handed)
            }

            fn next_back(&mut self) -> Option<$item> {
                let $this = self;
                $inner.$back().map(|$given| $handed)
            }

            fn len(&self) -> usize {
                let $this = self;
                $inner.len()
            }
        }
    };
}

forward!([I: Iter] &mut I, I::Item, |this| **this, next, next_back, |item| item);
forward!([I: Iter] Rev<I>, I::Item, |this| this.inner, next_back, next, |item| item);
forward!(['a, T: Value + 'a, I: Iter<Item = &'a T>] Copied<I>, T, |this| this.inner, next, next_back,
    |item| *item);

#[mirror]
impl<I: Iter> Iter for Enumerate<I> {
    type Item = (usize, I::Item);

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.inner.next()?;
        self.count += 1;
        Some((self.count - 1, item))
    }

    fn next_back(&mut self) -> Option<Self::Item> {
        let item = self.inner.next_back()?;
        Some((self.count + self.inner.len(), item))
    }

    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[mirror]
impl<I: Iter> Iter for Take<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.count = self.count.checked_sub(1)?;
        self.inner.next()
    }

    fn next_back(&mut self) -> Option<I::Item> {
        let surplus = self.inner.len().saturating_sub(self.count);
        self.count = self.count.checked_sub(1)?;
        (&mut self.inner).rev().nth(surplus)
    }

    fn len(&self) -> usize {
        self.inner.len().min(self.count)
    }
}

/// `StepBy` leaves out `skipped` items before the next one, and `gap` items before each later one.
#[mirror]
impl<I: Iter> Iter for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.nth(std::mem::replace(&mut self.skipped, self.gap))
    }

    fn next_back(&mut self) -> Option<I::Item> {
        let after_next = self.inner.len().checked_sub(self.skipped)?.checked_sub(1)?;
        (&mut self.inner).rev().nth(after_next % (self.gap + 1))
    }

    fn len(&self) -> usize {
        self.inner.len().saturating_sub(self.skipped).div_ceil(self.gap + 1)
    }
}

#[mirror]
impl<A: Iter, B: Iter> Iter for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.first.next()?, self.second.next()?))
    }

    fn next_back(&mut self) -> Option<Self::Item> {
        let (first, second) = (self.first.len() - self.len(), self.second.len() - self.len());
        Some(((&mut self.first).rev().nth(first)?, (&mut self.second).rev().nth(second)?))
    }

    fn len(&self) -> usize {
        self.first.len().min(self.second.len())
    }
}

#[mirror]
impl<A: Iter, B: Iter<Item = A::Item>> Iter for Chain<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        if !self.first_is_done
            && let Some(item) = self.first.next()
        {
            return Some(item);
        }
        self.first_is_done = true;
        if self.second_is_done { None } else { self.second.next() }
    }

    fn next_back(&mut self) -> Option<A::Item> {
        if !self.second_is_done
            && let Some(item) = self.second.next_back()
        {
            return Some(item);
        }
        self.second_is_done = true;
        if self.first_is_done { None } else { self.first.next_back() }
    }
}
