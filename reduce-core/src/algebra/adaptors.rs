//! `map`, `filter`, `filter_map` and `enumerate`. Each wraps the reducer after it, so a backend sees one reducer.

use std::marker::PhantomData;

use reduce_derive::{Reducible, device};

use crate::algebra::decode::{Counter, Decode, Index, Left, Numbered, Reindex, Shift};
use crate::algebra::descriptor::{Descriptor, Shared, Skips};
use crate::algebra::function::{Callable, Function, IsSome, Unwrap};
use crate::algebra::members::{List, LongRanking, Visitor};
use crate::reducers::{Bins, Required};
use crate::shape::table::Table;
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

    /// Whether `group_by` or `runs` stands among the adaptors.
    #[doc(hidden)]
    const HAS_KEYS: bool;

    /// A reducer of `T` that runs the adaptors and then `reducer`.
    #[doc(hidden)]
    fn fuse<R: Reducer<Self::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output>;

    /// The adaptors before `group_by` or `runs`, and then the function of the keys.
    #[doc(hidden)]
    fn keys(&self) -> impl Pipeline<T>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Direct {}
    impl<P, F> Sealed for super::Map<P, F> {}
    impl<P, F> Sealed for super::Filter<P, F> {}
    impl<P, F> Sealed for super::FilterMap<P, F> {}
    impl<P> Sealed for super::Enumerate<P> {}
    impl<P, F> Sealed for super::Keying<P, F> {}
    impl<P, F> Sealed for super::KeysOf<'_, P, F> {}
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
impl<P: Unnumbered, F> Unnumbered for FilterMap<P, F> {}
impl<P: Unnumbered, F> Unnumbered for Keying<P, F> {}

/// No adaptors.
#[derive(Clone, Copy, Debug)]
pub struct Direct;

impl<T: Reducible> Pipeline<T> for Direct {
    type Item = T;
    const SKIPS: bool = false;
    const HAS_KEYS: bool = false;

    #[inline]
    fn fuse<R: Reducer<T>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        reducer
    }

    fn keys(&self) -> impl Pipeline<T> {
        Self
    }
}

/// A pipeline, and then a function of each item.
#[derive(Clone, Copy)]
pub struct Map<P, F>(#[doc(hidden)] pub P, #[doc(hidden)] pub F);

impl<T: Reducible, P: Pipeline<T>, F: Function<P::Item>> Pipeline<T> for Map<P, F> {
    type Item = F::Output;
    const SKIPS: bool = P::SKIPS;
    const HAS_KEYS: bool = P::HAS_KEYS;

    #[inline]
    fn fuse<R: Reducer<F::Output>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.fuse(Mapped { function: self.1.as_field(), inner: reducer })
    }

    fn keys(&self) -> impl Pipeline<T> {
        self.0.keys()
    }
}

/// A pipeline, and then a test of each item.
#[derive(Clone, Copy)]
pub struct Filter<P, F>(#[doc(hidden)] pub P, #[doc(hidden)] pub F);

impl<T: Reducible, P: Pipeline<T>, F: Function<P::Item, Output = bool>> Pipeline<T>
    for Filter<P, F>
{
    type Item = P::Item;
    const SKIPS: bool = true;
    const HAS_KEYS: bool = P::HAS_KEYS;

    #[inline]
    fn fuse<R: Reducer<P::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.fuse(Filtered { function: self.1.as_field(), inner: reducer })
    }

    fn keys(&self) -> impl Pipeline<T> {
        self.0.keys()
    }
}

/// A pipeline, and then a function of each item that may give `None`.
#[derive(Clone, Copy)]
pub struct FilterMap<P, F>(#[doc(hidden)] pub P, #[doc(hidden)] pub F);

impl<T: Reducible, U: Reducible, P: Pipeline<T>, F: Function<P::Item, Output = Option<U>>>
    Pipeline<T> for FilterMap<P, F>
{
    type Item = U;
    const SKIPS: bool = true;
    const HAS_KEYS: bool = P::HAS_KEYS;

    #[inline]
    fn fuse<R: Reducer<U>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        let inner =
            Filtered { function: IsSome, inner: Mapped { function: Unwrap, inner: reducer } };
        self.0.fuse(Mapped { function: self.1.as_field(), inner })
    }

    fn keys(&self) -> impl Pipeline<T> {
        self.0.keys()
    }
}

/// A pipeline, and then each item with its index.
#[derive(Clone, Copy)]
pub struct Enumerate<P>(#[doc(hidden)] pub P);

impl<T: Reducible, P: Pipeline<T>> Pipeline<T> for Enumerate<P> {
    type Item = (usize, P::Item);
    const SKIPS: bool = P::SKIPS;
    const HAS_KEYS: bool = P::HAS_KEYS;

    #[inline]
    fn fuse<R: Reducer<Self::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.fuse(decoded(Numbered(PhantomData), reducer))
    }

    fn keys(&self) -> impl Pipeline<T> {
        self.0.keys()
    }
}

/// A pipeline whose items get their keys from a function. The items themselves go on unchanged.
#[derive(Clone, Copy)]
pub struct Keying<P, F>(#[doc(hidden)] pub P, #[doc(hidden)] pub F);

impl<T: Reducible, P: Pipeline<T>, F: Function<P::Item>> Pipeline<T> for Keying<P, F> {
    type Item = P::Item;
    const SKIPS: bool = P::SKIPS;
    const HAS_KEYS: bool = true;

    #[inline]
    fn fuse<R: Reducer<P::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.fuse(reducer)
    }

    fn keys(&self) -> impl Pipeline<T> {
        KeysOf(self)
    }
}

/// The pipeline that gives the keys.
struct KeysOf<'a, P, F>(&'a Keying<P, F>);

impl<T: Reducible, P: Pipeline<T>, F: Function<P::Item>> Pipeline<T> for KeysOf<'_, P, F> {
    type Item = F::Output;
    const SKIPS: bool = P::SKIPS;
    const HAS_KEYS: bool = false;

    #[inline]
    fn fuse<R: Reducer<F::Output>>(
        &self,
        reducer: R,
    ) -> impl Reducer<T, State = R::State, Output = R::Output> {
        self.0.0.fuse(Mapped { function: self.0.1.as_field(), inner: reducer })
    }

    fn keys(&self) -> impl Pipeline<T> {
        Self(self.0)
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
    Reindexed { function: Left(PhantomData), inner: reducer }
}

/// A reducer of the rows of a part of a source, which starts at the position `first`. It adds `first_index` to each index.
#[inline]
pub fn shifted<L: Table, R: Reducer<L::Row>>(
    reducer: R,
    first: usize,
    first_index: usize,
) -> impl Reducer<L::Row, State = R::State, Output = R::Output> {
    Reindexed { function: Shift(L::repositioned(Counter(first)), first_index), inner: reducer }
}

/// What kind of code the user's function `F` is.
const fn code_of<F: Reducible>() -> Shared {
    if F::TYPE.is_host_closure() { Shared::PlainClosure } else { Shared::DeviceCode }
}

/// Declares a reducer that differs from its `inner` one only in the items that it passes on.
///
/// `if $keeps => $item, $index` says which those are, and `from $first` what it adds to each index. `$through` is the visitor that puts the adaptor back
/// before each member of the inner reducer.
macro_rules! adaptor {
    ($name:ident<F: $function:path, R: Reducer<$inner:ty>>, $through:ident, $code:expr, $skips:expr,
     |$own:ident, $row:ident, $at:ident| $(if $keeps:expr =>)? ($item:expr, $index:expr) $(from $first:expr)? $(, $($rest:tt)+)?) => {
        #[derive(Clone, Copy, Reducible)]
        struct $name<F, R> {
            function: F,
            inner: R,
        }

        #[device]
        impl<T: Reducible, F: $function, R: Reducer<$inner>> Reducer<T> for $name<F, R> {
            type State = R::State;
            type Output = R::Output;
            const ANY_ORDER: bool = R::ANY_ORDER;
            const NEEDS_ITEMS: bool = R::NEEDS_ITEMS;
            const SELECTS: bool = R::SELECTS && !F::TYPE.is_host_closure();
            const __DESCRIPTOR: Descriptor = R::__DESCRIPTOR.behind($code, $skips);

            fn identity(&self) -> R::State {
                self.inner.identity()
            }

            fn push(&self, state: &mut R::State, $row: T, $at: usize) {
                let $own = &self.function;
                $(if $keeps)? { self.inner.push(state, $item, $index); }
            }

            fn merge(&self, state: &mut R::State, next: &R::State) {
                self.inner.merge(state, next);
            }

            fn finish(&self, state: R::State) -> R::Output {
                self.inner.finish(state)
            }

            fn may_change(&self, state: &R::State, $row: T, $at: usize) -> bool {
                let $own = &self.function;
                $($keeps &&)? self.inner.may_change(state, $item, $index)
            }

            fn __needs_items(&self) -> bool {
                self.inner.__needs_items()
            }

            fn __lacks_items(&self, state: &R::State) -> bool {
                self.inner.__lacks_items(state)
            }

            fn __overflows(&self, state: &R::State) -> bool {
                self.inner.__overflows(state)
            }

            $($($rest)+)?

            #[__host]
            #[inline(always)]
            fn __visit(&self, state: &mut R::State, other: &mut R::State, visitor: impl Visitor<T>) {
                self.inner.__visit(state, other, $through(&self.function, visitor, PhantomData));
            }

            #[__host]
            fn __list(mut list: List) {
                R::__list(list.within(Some(1), None));
            }
        }

        #[derive(Clone, Copy)]
        struct $through<'a, F, V, T>(&'a F, V, PhantomData<T>);

        impl<T: Reducible, F: $function, V: Visitor<T>> Visitor<$inner> for $through<'_, F, V, T> {
            #[inline(always)]
            fn member<R: Reducer<$inner>>(self, inner: &R, state: &mut R::State, other: &mut R::State) {
                self.1.member(&$name { function: *self.0, inner: *inner }, state, other);
            }

            #[inline(always)]
            fn counts<const BINS: usize>(
                self,
                inner: &impl Reducer<$inner, State = Bins<BINS>>,
                counter: impl Fn($inner, usize) -> u32,
                state: &mut Bins<BINS>,
                other: &mut Bins<BINS>,
            ) {
                let $own = self.0;
                self.1.counts(
                    &$name { function: *self.0, inner: *inner },
                    #[inline(always)]
                    move |$row: T, $at: usize| {
                        $(if !$keeps {
                            return u32::MAX;
                        })?
                        counter($item, $index)
                    },
                    state,
                    other,
                );
            }

            #[inline(always)]
            fn ranking<R: Reducer<$inner>>(
                self,
                inner: &R,
                picker: &impl Reducer<$inner>,
                ranking: LongRanking,
                state: &mut R::State,
                other: &mut R::State,
            ) {
                let (inner, picker) = ($name { function: *self.0, inner: *inner }, $name { function: *self.0, inner: *picker });
                $(let $own = self.0;
                let ranking = LongRanking { first_index: ranking.first_index + $first, ..ranking };)?
                self.1.ranking(&inner, &picker, ranking, state, other);
            }
        }
    };
}

adaptor!(
    Mapped<F: Callable<T>, R: Reducer<F::Output>>, ThroughMap, code_of::<F>(), Skips::Never,
    |function, item, index| (function.call(item), index)
);

adaptor!(
    Filtered<F: Callable<T, Output = bool>, R: Reducer<T>>, ThroughFilter, code_of::<F>(), Skips::ByFilter,
    |function, item, index| if function.call(item) => (item, index)
);

adaptor!(
    Decoded<F: Decode<Row = T>, R: Reducer<F::Item>>, ThroughDecoder, Shared::Nothing, if F::MASKS { Skips::ByMask } else { Skips::Never },
    |function, row, index| if function.keeps(&row, index) => (function.item(row, index), index),

    fn __is_masked(&self, row: T, index: usize) -> bool {
        !self.function.keeps(&row, index)
    }
);

adaptor!(
    Reindexed<F: Reindex<Row = T>, R: Reducer<F::Item>>, ThroughReindex,
    Shared::Nothing,
    if R::__DESCRIPTOR.masks { Skips::ByMask } else { Skips::Never },
    |function, row, index| (function.item(row, index), function.index(row, index)) from function.first_index(),
    fn __is_masked(&self, row: T, index: usize) -> bool {
        self.inner.__is_masked(self.function.item(row, index), self.function.index(row, index))
    }
);
