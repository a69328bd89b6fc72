//! The terminals that select: the best items of each group, and its quantiles.

use reduce_core::backend::{self, Stage, Wanted, check_sizes};
use reduce_core::host::{copied, reserve};
use reduce_core::reducers::{Interpolate, Interpolating, Leading, Ordered, Picked};

use super::grouping::{Along, Keyed, Segments, Whole};
use super::sequences::Sequences;
use super::{GroupBy, Origin, Scope, collect, fuse};
use crate::engine::{Goal, Request, Shaped, erase_picker, execute};
use crate::source::FoundGroups;
use crate::{
    Destination, Error, Grouping, Integers, Max, Min, Pipeline, Query, Queue, Reducer, Source,
};

/// What [`select_into`](Query::select_into) or a [`Queue`](Queue::push_selection) selects from each group of `T`s:
/// [`Top`], [`Bottom`] or [`Quantiles`].
///
/// This trait is sealed.
pub trait Selection<T: Ordered>: sealed::Sealed {
    /// Each result.
    type Entry;

    /// The reducer that gives the keys and makes the results, and what is wanted of it.
    #[doc(hidden)]
    fn parts(&self) -> (impl Reducer<T, State = Picked<T::Key>, Output = Self::Entry>, Wanted<'_>);
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::Top {}
    impl Sealed for super::Bottom {}
    impl Sealed for super::Quantiles<'_> {}
}

/// The results of [`top_k`](Query::top_k), with exactly so many for each group.
///
/// If a group has fewer items, each place that is left has the index `usize::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Top(pub usize);

/// The results of [`bottom_k`](Query::bottom_k), laid out as those of [`Top`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bottom(pub usize);

/// The results of [`quantiles`](Query::quantiles) for these shares. The median is the share 0.5.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantiles<'a>(pub &'a [f64]);

impl<T: Ordered> Selection<T> for Top {
    type Entry = (usize, T);

    fn parts(&self) -> (impl Reducer<T, State = Picked<T::Key>, Output = (usize, T)>, Wanted<'_>) {
        (Leading(Max), Wanted::Padded(self.0))
    }
}

impl<T: Ordered> Selection<T> for Bottom {
    type Entry = (usize, T);

    fn parts(&self) -> (impl Reducer<T, State = Picked<T::Key>, Output = (usize, T)>, Wanted<'_>) {
        (Leading(Min), Wanted::Padded(self.0))
    }
}

impl<T: Interpolate> Selection<T> for Quantiles<'_> {
    type Entry = T::Float;

    fn parts(&self) -> (impl Reducer<T, State = Picked<T::Key>, Output = T::Float>, Wanted<'_>) {
        (Interpolating, Wanted::Quantiles(self.0))
    }
}

/// A grouping that a selection can follow.
pub trait Selects: Sequences + Grouping {
    /// What a terminal returns, given the groups that it has found and the result of each.
    fn assemble<O>(
        &self,
        found: Option<FoundGroups>,
        results: Vec<O>,
    ) -> Result<Self::Of<O>, Error>;
}

macro_rules! selects {
    ($([$($generics:tt)*] $ty:ty),+; |$results:ident| $assembled:expr) => {$(
        impl<$($generics)*> Selects for $ty {
            fn assemble<O>(&self, _: Option<FoundGroups>, $results: Vec<O>) -> Result<Self::Of<O>, Error> {
                Ok($assembled)
            }
        }
    )+};
}

selects!([] Whole, [] Shaped; |results| results.into_iter().next().expect("there is one group"));
selects!([] Along, [I: Integers] Segments<I>, [I: Integers] Keyed<I>; |results| results);

impl<K: Origin, const RUNS: bool> Selects for GroupBy<K, RUNS> {
    fn assemble<O>(
        &self,
        found: Option<FoundGroups>,
        results: Vec<O>,
    ) -> Result<Vec<(K::Key, O)>, Error> {
        let (found, mut entries) = (found.expect("the groups were found"), reserve(results.len())?);
        // SAFETY: the groups were found by this grouping.
        entries.extend(unsafe { found.keys_on_host::<K::Key>() }?.iter().copied().zip(results));
        Ok(entries)
    }
}

/// The type of a quantile of `T`s.
type Float<T> = <T as Interpolate>::Float;

/// A list for each group of `G`.
type Lists<G, T> = Result<<G as Grouping>::Of<Vec<T>>, Error>;

impl<S: Source, P: Pipeline<S::Item, Item: Ordered>, G: Selects> Query<S, P, G> {
    /// The `k` greatest items with their indices, from the greatest down, or all items if there are fewer.
    ///
    /// They are ordered as for [`ArgMax`](crate::ArgMax): NaNs come first, and so does the first of equals. The
    /// input is neither copied nor changed, and nearly always read once.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[3, 9, 1, 7]).top_k(2)?, [(1, 9), (3, 7)]);
    /// let rows = over(&[3, 9, 1, 7]).shape(&[2, 2]).axes(&[1]).top_k(1)?;
    /// assert_eq!(rows[1][..], [(1, 7)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    #[doc(alias("topk", "nlargest", "partial_sort", "argsort"))]
    pub fn top_k(self, k: usize) -> Lists<G, (usize, P::Item)> {
        self.rankings(Leading(Max), k)
    }

    /// The `k` least items with their indices, from the least up. NaNs come first here too, and all else is as for
    /// [`top_k`](Self::top_k).
    #[doc(alias = "nsmallest")]
    pub fn bottom_k(self, k: usize) -> Lists<G, (usize, P::Item)> {
        self.rankings(Leading(Min), k)
    }

    /// The middle item, or the point halfway between the two middle ones: [the quantile](Self::quantiles) at 0.5.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[100_i8, 121]).median()?, 110.5);
    /// assert_eq!(over(&[4.0_f32, f32::NAN, 1.0, 2.0]).skip_nan().median()?, 2.0);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn median(self) -> Result<G::Of<Float<P::Item>>, Error>
    where
        P::Item: Interpolate,
    {
        let (found, medians) = self.selected(Interpolating, Wanted::Quantiles(&[0.5]))?;
        self.grouping.assemble(found, medians)
    }

    /// The quantile at each of the `shares`, which are from 0 to 1 and in any order.
    ///
    /// Of n sorted items, the share q lies at the place (n - 1) q, on the line between the two items around it. That
    /// is NumPy's default rule. The result is an `f32` for floats of up to 32 bits, and else an `f64`. It never falls
    /// as the share grows. A NaN among the items, or no item, gives NaN.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[3, 1, 4, 1, 5, 9, 2, 6]).quantiles(&[0.0, 0.25, 1.0])?, [1.0, 1.75, 9.0]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`reduce`](Self::reduce), and [`Error::BadShare`].
    #[doc(alias("percentile", "nth_element", "select_nth"))]
    pub fn quantiles(self, shares: &[f64]) -> Lists<G, Float<P::Item>>
    where
        P::Item: Interpolate,
    {
        // With no share, one stands in so that the groups are counted.
        let asked = if shares.is_empty() { &[0.0] } else { shares };
        let (found, all) = self.selected(Interpolating, Wanted::Quantiles(asked))?;
        let mut lists = reserve(all.len() / asked.len())?;
        for list in all.chunks(asked.len()) {
            lists.push(copied(&list[..shares.len()])?);
        }
        self.grouping.assemble(found, lists)
    }

    /// Writes a selection from each group to the start of `destination`, and returns the number of results.
    ///
    /// Each group has the same number, and those of one group follow those of the one before. The keys of `group_by` and `runs`
    /// are left out. If the destination is on a GPU, the selection runs there and no result crosses to the host.
    ///
    /// ```
    /// use reducible::{Top, prelude::*};
    ///
    /// let mut best = Engine::auto().upload(&[(0, 0); 4])?;
    /// over(&[3, 9, 1, 7]).segments(&[0, 3, 4]).select_into(Top(2), &mut best)?;
    /// assert_eq!(best.to_vec()?, [(1, 9), (0, 3), (0, 7), (usize::MAX, i32::MIN)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`reduce_into`](Self::reduce_into), and [`Error::BadShare`].
    pub fn select_into<W: Selection<P::Item>>(
        self,
        selection: W,
        destination: &mut (impl Destination<W::Entry> + ?Sized),
    ) -> Result<usize, Error> {
        let (picker, wanted) = selection.parts();
        // SAFETY: the room is for the picker's outputs.
        unsafe {
            self.select(self.found()?.as_ref(), picker, wanted, Goal::write(destination.room()))
        }
    }

    fn rankings<R>(&self, picker: R, k: usize) -> Lists<G, (usize, P::Item)>
    where
        R: Reducer<P::Item, State = Picked<<P::Item as Ordered>::Key>, Output = (usize, P::Item)>,
    {
        let (found, entries) = self.selected(picker, Wanted::Counted(k))?;
        self.grouping.assemble(found, counted_lists(entries)?)
    }

    fn selected<R>(
        &self,
        picker: R,
        wanted: Wanted,
    ) -> Result<(Option<FoundGroups>, Vec<R::Output>), Error>
    where
        R: Reducer<P::Item, State = Picked<<P::Item as Ordered>::Key>>,
    {
        let found = self.found()?;
        // SAFETY: the room is for the picker's outputs.
        let results = unsafe {
            collect(|room| self.select(found.as_ref(), picker, wanted, Goal::write(room)))
        }?;
        Ok((found, results))
    }

    fn found(&self) -> Result<Option<FoundGroups>, Error> {
        self.grouping.found(
            &self.source,
            &self.pipeline,
            Scope { engine: self.engine.as_ref(), ..Scope::default() },
        )
    }

    /// # Safety
    ///
    /// The picker is the one for what is wanted, and any room in the goal is for its outputs.
    unsafe fn select<R>(
        &self,
        found: Option<&FoundGroups>,
        picker: R,
        wanted: Wanted,
        mut goal: Goal,
    ) -> Result<usize, Error>
    where
        R: Reducer<P::Item, State = Picked<<P::Item as Ordered>::Key>>,
    {
        check_sizes::<S::Table, P::Item, R>()?;
        let (fused, key_bits) = (fuse(self, picker), 8 * size_of::<P::Item>() as u32);
        let request = Request {
            source: &self.source,
            reducer: erase_picker::<S::Table, _, _>(&fused),
            cut: self.grouping.cut::<S>(found),
            stage: &Stage::Select(&backend::Selection { wanted, key_bits }),
            engine: self.engine.as_ref(),
        };
        // SAFETY: passed on from the caller. The fused reducer takes the source's rows.
        unsafe { execute(&request, &mut goal) }
    }
}

/// Takes apart the results of [`Wanted::Counted`].
fn counted_lists<T: Copy>(entries: Vec<(usize, T)>) -> Result<Vec<Vec<(usize, T)>>, Error> {
    let groups = || {
        let mut rest = &entries[..];
        std::iter::from_fn(move || {
            let (count, _) =
                std::iter::from_fn(|| rest.split_off_first()).find(|(count, _)| *count > 0)?;
            rest.split_off(..count - 1)
        })
    };
    let mut lists = reserve(groups().count())?;
    for list in groups() {
        lists.push(copied(list)?);
    }
    Ok(lists)
}

impl Queue {
    /// Queues [`select_into`](Query::select_into), as [`push`](Self::push) queues a reduction.
    ///
    /// # Errors
    ///
    /// Those of both.
    pub fn push_selection<
        S: Source,
        P: Pipeline<S::Item, Item: Ordered>,
        G: Selects,
        W: Selection<P::Item>,
    >(
        &mut self,
        query: Query<S, P, G>,
        selection: W,
        destination: &mut (impl Destination<W::Entry> + ?Sized),
    ) -> Result<usize, Error> {
        let (picker, wanted) = selection.parts();
        // SAFETY: the room is for the picker's outputs.
        self.submit(query, destination, |query, goal| unsafe {
            query.select(query.found()?.as_ref(), picker, wanted, goal)
        })
    }
}
