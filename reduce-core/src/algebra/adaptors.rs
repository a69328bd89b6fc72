//! `map`, `filter` and `enumerate`. Each wraps the reducer after it, so a backend sees one reducer.

use std::marker::PhantomData;

use reduce_derive::{Reducible, device};

use crate::algebra::decode::{Decode, Index, Left, Numbered, Reindex};
use crate::algebra::function::{Callable, Function};
use crate::algebra::members::{List, Makeup, Visitor};
use crate::reducers::Required;
use crate::{Reducer, Reducible};

/// The adaptors between the items `T` of an input and a reducer.
///
/// This trait is sealed.
pub trait Pipeline<T: Reducible>: sealed::Sealed {
    /// What the reducer receives.
    type Item: Reducible;

    /// Whether an item may be left out.
    #[doc(hidden)]
    const SKIPS: bool;

    /// A reducer of `T` that runs the adaptors and then `reducer`.
    #[doc(hidden)]
    fn fuse<R: Reducer<Self::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Direct {}
    impl<P, F> Sealed for super::Map<P, F> {}
    impl<P, F> Sealed for super::Filter<P, F> {}
    impl<P> Sealed for super::Enumerate<P> {}
}

/// A pipeline without `enumerate`, after which a grouping may still come.
#[diagnostic::on_unimplemented(
    message = "`enumerate` has to follow a shape or a grouping, within which it counts",
    note = "for an item's position in the source, put a range beside it: `over((0..n, &items))`"
)]
pub trait Unnumbered {}

impl Unnumbered for Direct {}
impl<P: Unnumbered, F> Unnumbered for Map<P, F> {}
impl<P: Unnumbered, F> Unnumbered for Filter<P, F> {}

/// No adaptors.
#[derive(Clone, Copy, Debug)]
pub struct Direct;

impl<T: Reducible> Pipeline<T> for Direct {
    type Item = T;
    const SKIPS: bool = false;

    #[inline]
    fn fuse<R: Reducer<T>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        reducer
    }
}

/// A pipeline, and then a function of each item.
#[derive(Clone, Copy)]
pub struct Map<P, F>(pub P, pub F);

impl<T: Reducible, P: Pipeline<T>, F: Function<P::Item>> Pipeline<T> for Map<P, F> {
    type Item = F::Output;
    const SKIPS: bool = P::SKIPS;

    #[inline]
    fn fuse<R: Reducer<F::Output>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.fuse(Mapped { function: self.1.as_field(), inner: reducer })
    }
}

/// A pipeline, and then a test of each item.
#[derive(Clone, Copy)]
pub struct Filter<P, F>(pub P, pub F);

impl<T: Reducible, P: Pipeline<T>, F: Function<P::Item, Output = bool>> Pipeline<T>
    for Filter<P, F>
{
    type Item = P::Item;
    const SKIPS: bool = true;

    #[inline]
    fn fuse<R: Reducer<P::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.fuse(Filtered { function: self.1.as_field(), inner: reducer })
    }
}

/// A pipeline, and then each item with its index.
#[derive(Clone, Copy)]
pub struct Enumerate<P>(pub P);

impl<T: Reducible, P: Pipeline<T>> Pipeline<T> for Enumerate<P> {
    type Item = (usize, P::Item);
    const SKIPS: bool = P::SKIPS;

    #[inline]
    fn fuse<R: Reducer<Self::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.fuse(decoded(Numbered(PhantomData), reducer))
    }
}

/// `reducer`, on `function` of each item. It gives one member of a tuple a `map` of its own.
///
/// A plain closure has to be `Copy`, as one is that captures by reference.
///
/// ```
/// use reducible::prelude::*;
///
/// let longest = mapped(device_fn!(|[x, y]: [f32; 2]| (x * x + y * y).sqrt()), Max);
/// assert_eq!(over(&[[3.0_f32, 4.0], [1.0, 0.0]]).reduce((Mean, longest))?, ([2.0, 2.0], 5.0));
/// # Ok::<(), reducible::Error>(())
/// ```
#[inline]
pub fn mapped<T: Reducible, F: Function<T> + Copy + Send, R: Reducer<F::Output>>(
    function: F,
    reducer: R,
) -> impl Reducer<T, Output = R::Output> {
    Mapped { function: function.into_field(), inner: reducer }
}

/// `reducer`, on the items for which `keep` is true. It gives one member of a tuple a `filter` of
/// its own.
///
/// If `reducer` needs items and none is kept, the call gives `Error::Empty`. That reaches the call
/// through tuples, `Optional` and [`mapped`]. A reducer of your own that wraps this one has to
/// filter `Optional(reducer)`, or `finish` panics there.
///
/// A plain closure has to be `Copy`, as one is that captures by reference.
///
/// ```
/// use reducible::prelude::*;
///
/// let negatives = filtered(device_fn!(|x: i32| x < 0), Count);
/// assert_eq!(over(&[4, -1, -6]).reduce((Max, negatives))?, (4, 2));
/// # Ok::<(), reducible::Error>(())
/// ```
#[inline]
pub fn filtered<T: Reducible, F: Function<T, Output = bool> + Copy + Send, R: Reducer<T>>(
    keep: F,
    reducer: R,
) -> impl Reducer<T, Output = R::Output> {
    Filtered { function: keep.into_field(), inner: Required(reducer) }
}

/// A reducer of rows that gives `reducer` their items.
#[inline]
pub fn decoded<D: Decode, R: Reducer<D::Item>>(
    decoder: D,
    reducer: R,
) -> impl Reducer<D::Row, State = R::State, Output = R::Output> {
    Decoded { function: decoder, inner: reducer }
}

/// A reducer of rows that were moved, each beside the index that `reducer` is to get with it.
pub fn reindexed<T: Reducible, R: Reducer<T>>(
    reducer: R,
) -> impl Reducer<(T, Index), Output = R::Output> {
    Reindexed { function: Left::NEW, inner: reducer }
}

/// Declares a reducer that differs from its `inner` one only in `push`. For the CPU's shortcuts, the
/// closure tells which item and index that passes on, if any.
macro_rules! adaptor {
    ($name:ident<F: $function:path, R: Reducer<$item:ty>> { $($push:tt)+ }
     |$own:ident, $row:ident, $index:ident| $passed:expr) => {
        #[derive(Clone, Copy, Reducible)]
        struct $name<F, R> {
            function: F,
            inner: R,
        }

        #[device]
        impl<T: Reducible, F: $function, R: Reducer<$item>> Reducer<T> for $name<F, R> {
            type State = R::State;
            type Output = R::Output;
            const ANY_ORDER: bool = R::ANY_ORDER;
            const NEEDS_ITEMS: bool = R::NEEDS_ITEMS;
            const __MAKEUP: Makeup = R::__MAKEUP;
            const __SELECTS: bool = R::__SELECTS && !F::TYPE.is_host_closure();
            const __COUNTERS: u32 = R::__COUNTERS;

            fn identity(&self) -> R::State {
                self.inner.identity()
            }

            $($push)+

            fn merge(&self, state: &mut R::State, next: &R::State) {
                self.inner.merge(state, next);
            }

            fn finish(&self, state: R::State) -> R::Output {
                self.inner.finish(state)
            }

            fn __lacks_items(&self, state: &R::State) -> bool {
                self.inner.__lacks_items(state)
            }

            fn __overflows(&self, state: &R::State) -> bool {
                self.inner.__overflows(state)
            }

            #[__host]
            #[inline(always)]
            fn __visit(&self, state: &mut R::State, other: &mut R::State, visitor: impl Visitor) {
                self.inner.__visit(state, other, visitor);
            }

            #[__host]
            #[inline(always)]
            fn __may_take(&self, state: &R::State, $row: T, $index: usize) -> bool {
                let $own = &self.function;
                $passed.is_some_and(|(item, index)| self.inner.__may_take(state, item, index))
            }

            #[__host]
            #[inline(always)]
            fn __counter(&self, $row: T, $index: usize) -> u32 {
                let $own = &self.function;
                $passed.map_or(R::__COUNTERS, |(item, index)| self.inner.__counter(item, index))
            }

            #[__host]
            fn __counted(&self, count: impl Fn(usize) -> usize) -> R::State {
                self.inner.__counted(count)
            }

            #[__host]
            fn __list(mut list: List) {
                R::__list(list.within(Some(1), None));
            }
        }
    };
}

adaptor!(Mapped<F: Callable<T>, R: Reducer<F::Output>> {
    fn push(&self, state: &mut R::State, item: T, index: usize) {
        self.inner.push(state, self.function.call(item), index);
    }
} |function, item, index| Some((function.call(item), index)));

adaptor!(Filtered<F: Callable<T, Output = bool>, R: Reducer<T>> {
    fn push(&self, state: &mut R::State, item: T, index: usize) {
        if self.function.call(item) {
            self.inner.push(state, item, index);
        }
    }
} |function, item, index| function.call(item).then_some((item, index)));

adaptor!(Decoded<F: Decode<Row = T>, R: Reducer<F::Item>> {
    const __MASKS: bool = F::MASKS;

    fn __is_masked(&self, row: T, index: usize) -> bool {
        !self.function.keeps(&row, index)
    }

    fn push(&self, state: &mut R::State, row: T, index: usize) {
        if self.function.keeps(&row, index) {
            self.inner.push(state, self.function.item(row, index), index);
        }
    }
} |function, row, index| function.keeps(&row, index).then(|| (function.item(row, index), index)));

adaptor!(Reindexed<F: Reindex<Row = T>, R: Reducer<F::Item>> {
    fn push(&self, state: &mut R::State, row: T, index: usize) {
        self.inner.push(state, self.function.item(row, index), self.function.index(row));
    }
} |function, row, index| Some((function.item(row, index), function.index(row))));
