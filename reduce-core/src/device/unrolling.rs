//! What the host copy of device code calls to write out the turns of a short loop.
//!
//! The compiler vectorises only an innermost loop, and does not unroll one with a long body. A loop in a user's `push` would so keep
//! the loop over the lanes around it from being vectorised.

use std::iter::{Product, Sum};
use std::marker::PhantomData;
use std::ops::Deref;

/// Repeats a block for each turn that a short loop may have. reduce-derive repeats the body of a `for` as often.
macro_rules! for_each_turn {
    ($turn:ident => $body:block) => {
        for_each_turn!($turn => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($turn:ident => $body:block; $($number:literal)+) => {$({
        let $turn: usize = $number;
        $body
    })+};
}

const MAX_TURNS: usize = 16;

/// The length of a loop that the compiler knows.
#[derive(Clone, Copy)]
pub struct Constant;

/// The length of any other loop, which stays as it is.
#[derive(Clone, Copy)]
pub struct Unknown;

/// Tells the length of a loop over a `T`. For all but arrays, it leads to [`Unknown`].
pub struct Probe<T: ?Sized>(PhantomData<T>);

#[inline(always)]
pub fn probe<T: ?Sized>(_: &T) -> Probe<T> {
    Probe(PhantomData)
}

macro_rules! of_arrays {
    ($($array:ty),+) => {$(
        impl<T, const N: usize> Probe<$array> {
            #[inline(always)]
            pub fn length(&self) -> Constant {
                Constant
            }
        }
    )+};
}

of_arrays!([T; N], &[T; N], &mut [T; N]);

impl<T: ?Sized> Deref for Probe<T> {
    type Target = Unknown;

    #[inline(always)]
    fn deref(&self) -> &Unknown {
        &Unknown
    }
}

impl Unknown {
    #[inline(always)]
    pub fn length(&self) -> Self {
        Self
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        false
    }

    #[inline(always)]
    pub fn is_short(self, _: &impl Iterator) -> bool {
        false
    }

    #[inline(always)]
    pub fn wrap<I>(self, items: I) -> I {
        items
    }
}

impl Constant {
    #[inline(always)]
    pub fn is_constant(self) -> bool {
        true
    }

    #[inline(always)]
    pub fn is_short(self, items: &impl Iterator) -> bool {
        matches!(items.size_hint(), (_, Some(..=MAX_TURNS)))
    }

    #[inline(always)]
    pub fn wrap<I: Iterator>(self, items: I) -> Unrolled<I> {
        Unrolled(items)
    }
}

/// An iterator of a constant length. Each method does what that of `Iterator` does.
pub struct Unrolled<I>(I);

pub struct UnrolledMap<I, F>(I, F);

impl<I: Iterator> Unrolled<I> {
    #[inline(always)]
    pub fn fold<B>(mut self, mut value: B, mut step: impl FnMut(B, I::Item) -> B) -> B {
        if !Constant.is_short(&self.0) {
            return self.0.fold(value, step);
        }
        for_each_turn!(_turn => {
            let Some(item) = self.0.next() else { return value };
            value = step(value, item);
        });
        value
    }

    #[inline(always)]
    pub fn map<B, F: FnMut(I::Item) -> B>(self, function: F) -> UnrolledMap<I, F> {
        UnrolledMap(self.0, function)
    }
}

impl<B, I: Iterator, F: FnMut(I::Item) -> B> UnrolledMap<I, F> {
    #[inline(always)]
    pub fn sum<S: Sum<B>>(self) -> S {
        if Constant.is_short(&self.0) { self.evaluated().sum() } else { self.0.map(self.1).sum() }
    }

    #[inline(always)]
    pub fn product<P: Product<B>>(self) -> P {
        if Constant.is_short(&self.0) {
            self.evaluated().product()
        } else {
            self.0.map(self.1).product()
        }
    }

    /// The values of a short iterator. The loop that is left to join them has a short body.
    #[inline(always)]
    fn evaluated(mut self) -> impl Iterator<Item = B> {
        let mut values = [const { None }; MAX_TURNS];
        'items: {
            for_each_turn!(turn => {
                let Some(item) = self.0.next() else { break 'items };
                values[turn] = Some(self.1(item));
            });
        }
        values.into_iter().map_while(|value| value)
    }
}
