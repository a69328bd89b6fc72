//! Prefixes and windows: the groupings that take each group of another as a sequence.

use reduce_core::algebra::adaptors::Unnumbered;
use reduce_core::backend::{self, Stage, check_sizes};
use reduce_core::reducers::Required;

use super::grouping::{Along, Keyed, Segments, Whole, sealed::Sealed};
use super::request::with_fused;
use super::{GroupBy, Origin, Scope, fuse, may_skip_all};
use crate::engine::{Cut, Goal, LoopKind, Request, Shaped, execute};
use crate::source::{FoundGroups, InPlace};
use crate::{Error, Integers, Many, Pipeline, Query, Queue, Reducer, Source};

/// A group for each item: the items of its sequence up to it.
#[derive(Clone, Copy)]
pub struct Prefixes<G> {
    sequences: G,
    is_exclusive: bool,
    is_reversed: bool,
    is_in_place: bool,
}

/// A group for each run of so many consecutive items of a sequence.
#[derive(Clone, Copy)]
pub struct Windows<G>(G, usize);

/// A query for the prefixes of the groups of `G`.
type Scan<S, P, G> = Query<S, P, Prefixes<G>>;

impl<G> Sealed for Prefixes<G> {}
impl<G> Sealed for Windows<G> {}

/// A grouping that `prefixes` or a selection can follow.
#[diagnostic::on_unimplemented(
    message = "this query already has prefixes or windows",
    note = "to select from each window, take the windows as the rows of a view: `strided(0, &[count, width], &[1, 1]).axes(&[1])`"
)]
pub trait Sequences {
    /// Finds the groups of a query with this grouping, if that takes a job of its own.
    fn found<S: Source, P: Pipeline<S::Item>>(
        &self,
        _: &S,
        _: &P,
        _: Scope,
    ) -> Result<Option<FoundGroups>, Error> {
        Ok(None)
    }

    /// How the rows of `S` fall into sequences, given what was [`found`](Self::found).
    fn cut<'a, S: Source>(&'a self, found: Option<&'a FoundGroups>) -> Cut<'a>;
}

/// A grouping that `windows` can follow.
#[diagnostic::on_unimplemented(
    message = "windows cannot follow this grouping",
    note = "they slide over a whole input, along one axis, or within segments"
)]
pub trait Slides: Sequences {}

impl Sequences for Whole {
    fn cut<S: Source>(&self, _: Option<&FoundGroups>) -> Cut<'_> {
        if S::HAS_SHAPE { Cut::Axes { shape: None, axes: None } } else { Cut::Whole }
    }
}

impl Sequences for Shaped {
    fn cut<S: Source>(&self, _: Option<&FoundGroups>) -> Cut<'_> {
        Cut::Axes { shape: Some(self), axes: None }
    }
}

impl Sequences for Along {
    fn cut<S: Source>(&self, _: Option<&FoundGroups>) -> Cut<'_> {
        Cut::Axes { shape: self.0.as_ref(), axes: Some(&self.1) }
    }
}

impl<I: Integers> Sequences for Segments<I> {
    fn cut<S: Source>(&self, _: Option<&FoundGroups>) -> Cut<'_> {
        Cut::Segments(&self.0)
    }
}

impl<I: Integers> Sequences for Keyed<I> {
    fn cut<S: Source>(&self, _: Option<&FoundGroups>) -> Cut<'_> {
        Cut::Keys { keys: &self.0, count: self.1, may_lack_keys: false }
    }
}

impl<O: Origin, const RUNS: bool> Sequences for GroupBy<O, RUNS> {
    fn found<S: Source, P: Pipeline<S::Item>>(
        &self,
        source: &S,
        pipeline: &P,
        scope: Scope,
    ) -> Result<Option<FoundGroups>, Error> {
        self.find(source, pipeline, scope).map(Some)
    }

    fn cut<'a, S: Source>(&'a self, found: Option<&'a FoundGroups>) -> Cut<'a> {
        found.expect("the groups were found").cut()
    }
}

impl Slides for Whole {}
impl Slides for Shaped {}
impl Slides for Along {}
impl<I: Integers> Slides for Segments<I> {}

impl<S: Source, P: Pipeline<S::Item>, G> Query<S, P, G> {
    /// Gives a result for each item, from the items up to it: a scan, such as a cumulative sum.
    ///
    /// Each result has the bits that its items give alone, so the last is the whole reduction. After
    /// [`axes`](Self::axes), [`segments`](Self::segments), [`runs`](Self::runs), [`by_key`](Self::by_key) or
    /// [`group_by`](Self::group_by),
    /// each group has prefixes of its own. A result lies where its item stands: in a view's row-major order,
    /// and else in the source's.
    ///
    /// A skipped item gives the result so far. A prefix with no item is as any empty group, and so is that
    /// of an item which is in no group, such as one that is skipped before [`group_by`](Self::group_by).
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[4.0_f32, 7.0, 1.0]).prefixes().sum()?, [4.0, 11.0, 12.0]);
    /// assert_eq!(over(&[4, 7, 1, 9]).by_key(&[0, 1, 0, 1], 2).prefixes().min()?, [4, 7, 1, 7]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    #[doc(alias(
        "scan",
        "cumsum",
        "cumprod",
        "cummax",
        "cummin",
        "cumulative",
        "accumulate",
        "inclusive_scan"
    ))]
    pub fn prefixes(self) -> Query<S, P, Prefixes<G>>
    where
        P: Unnumbered,
        G: Sequences,
    {
        self.grouped(|sequences| Prefixes {
            sequences,
            is_exclusive: false,
            is_reversed: false,
            is_in_place: false,
        })
    }

    /// Gives a result for each run of `width` consecutive items: a rolling or moving statistic.
    ///
    /// So n items give n - `width` + 1 results, and fewer than `width` give none. Each has the bits that its
    /// items give alone. Nothing is subtracted, so an item that has left a window leaves no trace. An item's
    /// index is its index in the sequence.
    ///
    /// After [`axes`](Self::axes) with one axis, the results have the source's shape with that axis shortened.
    /// After [`segments`](Self::segments), each segment's results follow those of the one before. If `width`
    /// is 0, the terminal gives [`Error::ZeroWidth`].
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[4.0_f32, 8.0, 1.0, 3.0]).windows(2).mean()?, [6.0, 4.5, 2.0]);
    /// assert_eq!(over(&[4, 8, 1, 3]).windows(3).argmin()?, [(2, 1), (2, 1)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    #[doc(alias("rolling", "moving", "sliding"))]
    pub fn windows(self, width: usize) -> Query<S, P, Windows<G>>
    where
        P: Unnumbered,
        G: Slides,
    {
        self.grouped(|sequences| Windows(sequences, width))
    }
}

impl<S: Source, P: Pipeline<S::Item>, G: Sequences> Query<S, P, Prefixes<G>> {
    /// Leaves each item out of its own prefix, so that the first prefix of a group is empty.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[4_u32, 7, 1]).prefixes().exclusive().sum()?, [0, 4, 11]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    #[doc(alias = "exclusive_scan")]
    pub fn exclusive(self) -> Self {
        self.grouped(|prefixes| Prefixes { is_exclusive: true, ..prefixes })
    }

    /// Takes each group from its last item to its first. The results still lie where their items stand.
    ///
    /// The reducer gets the items in that order, and indices count from the last. After
    /// [`by_key`](Self::by_key) or [`group_by`](Self::group_by), they remain positions in the source.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[4_u32, 7, 1]).prefixes().reversed().sum()?, [12, 8, 1]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    #[doc(alias = "suffixes")]
    pub fn reversed(self) -> Self {
        self.grouped(|prefixes| Prefixes { is_reversed: true, ..prefixes })
    }

    /// Runs a reducer whose output has the items' type, and replaces each item with its result.
    ///
    /// The source is a mutable borrow of a [`Destination`](crate::Destination).
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let mut counts = Engine::auto().upload(&[4_i64, 7, 1, 9])?;
    /// over(&mut counts).prefixes().exclusive().reduce_in_place(WrappingSum)?;
    /// assert_eq!(counts.to_vec()?, [0, 4, 11, 12]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`reduce`](Self::reduce), and [`Error::BadShape`] after [`strided`](Self::strided). An error
    /// that comes from the items, such as [`Error::Empty`], may leave some of them replaced. Any other leaves all.
    pub fn reduce_in_place<'a, R>(self, reducer: R) -> Result<(), Error>
    where
        S: InPlace<'a>,
        R: Reducer<P::Item, Output = S::Item>,
    {
        let (items, query) = self.split();
        query.reduce_into(reducer, items).map(drop)
    }

    /// Parts the items from the query, which then reads those of its destination.
    fn split<'a>(self) -> (&'a mut S::Target, Scan<S::Rest, P, G>)
    where
        S: InPlace<'a>,
    {
        let Self { source, pipeline, grouping, engine } = self;
        let ((items, source), grouping) =
            (source.split(), Prefixes { is_in_place: true, ..grouping });
        (items, Query { source, pipeline, grouping, engine })
    }
}

impl Queue {
    /// Queues [`reduce_in_place`](Query::reduce_in_place), as [`push`](Self::push) queues any other reduction.
    ///
    /// # Errors
    ///
    /// Those of both.
    pub fn push_in_place<'a, S, P, G, R>(
        &mut self,
        query: Query<S, P, Prefixes<G>>,
        reducer: R,
    ) -> Result<(), Error>
    where
        S: InPlace<'a>,
        P: Pipeline<S::Item>,
        G: Sequences,
        R: Reducer<P::Item, Output = S::Item>,
    {
        let (items, query) = query.split();
        self.push(query, reducer, items).map(drop)
    }
}

/// # Safety
///
/// `KIND` is the [`LoopKind`] of the stage, and any room in the goal is for the outputs of `R`.
#[inline(always)]
unsafe fn submit<const KIND: u8, S: Source, P: Pipeline<S::Item>, G, R: Reducer<P::Item>>(
    query: &Query<S, P, G>,
    reducer: R,
    (cut, stage): (Cut, &Stage),
    mut goal: Goal,
) -> Result<usize, Error> {
    with_fused!(query, reducer, |fused| {
        let request = Request { stage, ..query.request::<KIND, S::Table, _>(&fused, cut) };
        // SAFETY: passed on from the caller. The fused reducer takes the source's rows.
        unsafe { execute(&request, &mut goal) }
    })
}

impl<G: Sequences> Many for Prefixes<G> {
    type Entry<O> = O;

    #[inline(always)]
    unsafe fn submit_groups<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        mut goal: Goal,
    ) -> Result<usize, Error> {
        let Self { ref sequences, is_exclusive, is_reversed, is_in_place } = query.grouping;
        let prefixes = backend::Prefixes { is_exclusive, is_reversed, is_in_place, earlier: None };
        let overwritten = match &mut goal {
            Goal::Write { room, .. } if is_in_place => Some(room),
            _ => None,
        };
        let scope = Scope { engine: query.engine.as_ref(), rows: None, overwritten };
        let found = sequences.found(&query.source, &query.pipeline, scope)?;
        let job = (sequences.cut::<S>(found.as_ref()), &Stage::Prefixes(&prefixes));
        // SAFETY: passed on from the caller.
        unsafe { submit::<{ LoopKind::PREFIXES }, S, P, _, R>(query, reducer, job, goal) }
    }
}

impl<G: Slides> Many for Windows<G> {
    type Entry<O> = O;

    #[inline(always)]
    unsafe fn submit_groups<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        goal: Goal,
    ) -> Result<usize, Error> {
        let job = (query.grouping.0.cut::<S>(None), &Stage::Windows(query.grouping.1));
        // SAFETY: passed on from the caller.
        unsafe { submit::<{ LoopKind::WINDOWS }, S, P, _, R>(query, reducer, job, goal) }
    }
}
