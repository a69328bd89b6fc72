//! How a query's items fall into groups, and the terminals for many results.

use reduce_core::algebra::adaptors::Unnumbered;

use crate::engine::{Goal, Shaped};
use crate::{Destination, Error, Integers, Pipeline, Query, Reducer, Source};

/// What a query makes of its items: one result, or one for each group.
///
/// This trait is sealed.
pub trait Grouping: Sized + sealed::Sealed {
    /// What a terminal returns if its reducer gives an `O`: that, or a `Vec` with an entry for each
    /// group.
    type Of<O>;

    /// Each result, as a [`Queue`](crate::Queue) writes it to a destination.
    type Each<O>;

    /// Gives the results of `query`.
    #[doc(hidden)]
    fn reduce<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
    ) -> Result<Self::Of<R::Output>, Error>;

    /// Hands `query` to the driver, and returns the number of results that were written.
    ///
    /// # Safety
    ///
    /// Any room in the goal is for items of the type `Self::Each<R::Output>`.
    #[doc(hidden)]
    unsafe fn submit<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        goal: Goal,
    ) -> Result<usize, Error>;
}

/// A [`Grouping`] with a result for each group: by axes, segments, keys or runs, or for each
/// prefix or window.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "this query has only one result",
    note = "first call `axes`, `segments`, `by_key`, `group_by`, `runs`, `prefixes` or `windows`"
)]
pub trait Many: Sized + sealed::Sealed {
    /// A group's entry if its reducer gives an `O`: that, but after `group_by` or `runs` a key and that.
    type Entry<O>;

    /// Hands `query` to the driver, and returns the number of results that were written.
    ///
    /// # Safety
    ///
    /// Any room in the goal is for items of the type `Self::Entry<R::Output>`.
    #[doc(hidden)]
    unsafe fn submit_groups<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        goal: Goal,
    ) -> Result<usize, Error>;
}

pub(super) mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Whole {}
    impl Sealed for super::Shaped {}
    impl Sealed for super::Along {}
    impl<O> Sealed for super::Segments<O> {}
    impl<K> Sealed for super::Keyed<K> {}
    impl<O, const RUNS: bool> Sealed for crate::query::GroupBy<O, RUNS> {}
}

/// All items, as the source has them.
#[derive(Clone, Copy)]
pub struct Whole;

/// A group for each place along the other axes than these.
#[derive(Clone)]
pub struct Along(pub(crate) Option<Shaped>, pub(crate) Vec<usize>);

/// A group between each offset and the next.
#[derive(Clone, Copy)]
pub struct Segments<O>(pub(super) O);

/// A group for each key below a count.
#[derive(Clone, Copy)]
pub struct Keyed<K>(pub(crate) K, pub(crate) usize);

impl<S: Source, P: Pipeline<S::Item>> Query<S, P> {
    /// Sees the source as an array of this shape, in row-major order, for [`axes`](Self::axes).
    ///
    /// The shape has up to 12 dimensions, and as many items as the source. Otherwise the terminal
    /// gives [`Error::BadShape`].
    pub fn shape(self, shape: &[usize]) -> Query<S, P, Shaped>
    where
        P: Unnumbered,
    {
        self.grouped(|_| Shaped { shape: shape.to_vec(), strided: None })
    }

    /// Sees some of the source as an array of this shape, and reads that in place.
    ///
    /// The item at `[i, j, ..]` is the source's at `offset + i * strides[0] + j * strides[1] + ..`.
    /// Strides count items, and may be negative, zero or in any order. If any item lies outside the
    /// source, the terminal gives [`Error::BadShape`].
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let backwards = over(&[3, 9, 1, 9, 5]).strided(4, &[5], &[-1]);
    /// assert_eq!(backwards.argmax()?, (1, 9));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn strided(self, offset: usize, shape: &[usize], strides: &[isize]) -> Query<S, P, Shaped>
    where
        P: Unnumbered,
    {
        self.grouped(|_| Shaped {
            shape: shape.to_vec(),
            strided: Some((offset, strides.to_vec())),
        })
    }

    /// Gives a result for the items from each offset up to the next, so n + 1 offsets give n.
    ///
    /// The offsets are integers of any type, on the host or on a GPU. They need not start at 0 or
    /// end at the source's length. If one is outside those or below the one before it, the terminal
    /// gives [`Error::BadOffset`].
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let segments = over(&[4, -1, 6, 2, 9]).segments(&[0, 3, 3, 5]);
    /// assert_eq!(segments.reduce(Optional(Max))?, [Some(6), None, Some(9)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn segments<O: Integers>(self, offsets: O) -> Query<S, P, Segments<O>>
    where
        P: Unnumbered,
    {
        self.grouped(|_| Segments(offsets))
    }

    /// Gives a result for each key below `key_count`, from the items that have it, in their order.
    ///
    /// Each item has a key, which is an integer of any type. If one is outside `0..key_count`, the
    /// terminal gives [`Error::BadKey`], unless a [`mask`](Self::mask) skips its item. Unlike in other groups, an item's index is its position in
    /// the source. For keys that are not small and dense, see [`group_by`](Self::group_by).
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let by_label = over(&[4, 7, 6, 2]).by_key(&[1, 0, 1, 0], 2);
    /// assert_eq!(by_label.argmax()?, [(1, 7), (2, 6)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn by_key<K: Integers>(self, keys: K, key_count: usize) -> Query<S, P, Keyed<K>>
    where
        P: Unnumbered,
    {
        self.grouped(|_| Keyed(keys, key_count))
    }
}

/// A grouping that `axes` can follow.
#[diagnostic::on_unimplemented(message = "this query is already grouped, and has no axes left")]
pub trait HasAxes {
    fn into_shaped(self) -> Option<Shaped>;
}

impl HasAxes for Whole {
    fn into_shaped(self) -> Option<Shaped> {
        None
    }
}

impl HasAxes for Shaped {
    fn into_shaped(self) -> Option<Shaped> {
        Some(self)
    }
}

impl<S: Source, P: Pipeline<S::Item>, G> Query<S, P, G> {
    /// Reduces along these axes, and gives a result for each place along the others, in row-major
    /// order.
    ///
    /// A group's items come in row-major order too, whatever the order of `axes`. With no axes,
    /// each item is a group. A source without a shape has one axis.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let matrix = over(&[1, 8, 3, 4, 5, 6]).shape(&[2, 3]);
    /// assert_eq!(matrix.clone().axes(&[0]).max()?, [4, 8, 6]);
    /// assert_eq!(matrix.axes(&[1]).argmax()?, [(1, 8), (2, 6)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn axes(self, axes: &[usize]) -> Query<S, P, Along>
    where
        P: Unnumbered,
        G: HasAxes,
    {
        self.grouped(|grouping| Along(grouping.into_shaped(), axes.to_vec()))
    }

    /// Runs any reducer, writes the results to the start of `destination`, and returns their number.
    ///
    /// If the destination is on a GPU, the reduction runs there and no result crosses to the host.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let mut maxima = Engine::auto().upload(&[0; 2])?;
    /// over(&[1, 8, 3, 4, 5, 6]).shape(&[2, 3]).axes(&[1]).reduce_into(Max, &mut maxima)?;
    /// assert_eq!(maxima.to_vec()?, [8, 6]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::ShortDestination`] if it is too short. After any of those of [`reduce`](Self::reduce), it
    /// may hold some of the results.
    pub fn reduce_into<R: Reducer<P::Item>>(
        self,
        reducer: R,
        destination: &mut (impl Destination<G::Entry<R::Output>> + ?Sized),
    ) -> Result<usize, Error>
    where
        G: Many,
    {
        // SAFETY: the room is for the grouping's entries.
        unsafe { G::submit_groups(&self, reducer, Goal::write(destination.room())) }
    }
}
