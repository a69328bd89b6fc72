//! The groupings by any keys, `group_by` and `runs`. A first job finds the groups, and a second reduces them.

use std::marker::PhantomData;
use std::ops::Range;

use reduce_core::algebra::adaptors::{Keying, Unnumbered, shifted};
use reduce_core::algebra::function::NoKey;
use reduce_core::backend::{Grouped, ItemType, Stage};
use reduce_core::shape::assert_key;
use reduce_core::shape::table::{Table, assert_few};

use crate::engine::{Cut, Request, erase_key_picker, visit};
use crate::source::{BeforeKeys, Beside, FoundGroups, Locate, Part, Room};
use crate::{
    Count, Engine, Error, Flagged, Function, Key, Last, Optional, Pipeline, Query, Reducer,
    Reducible, Source, device,
};

/// The [`Key`] of each item of the type `T`, for [`group_by`](Query::group_by) and [`runs`](Query::runs).
///
/// It is either a [`Source`] of keys, such as a slice or a tuple of columns, or a [`Function`] of the item. The compiler
/// infers `Form` from which it is. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` gives no keys for items of type `{T}`",
    note = "pass a column of keys, a tuple of columns, or `device_fn!(|item: {T}| ..)`",
    note = "a key is an integer, a `bool`, an enum without fields, or a tuple or an array of those"
)]
pub trait Keys<T: Reducible, Form>: sealed::Sealed<Form> {
    /// The type of a key.
    type Key: Key;

    /// What the grouping keeps.
    #[doc(hidden)]
    type Origin: Origin<Key = Self::Key>;

    /// What the pipeline keeps.
    #[doc(hidden)]
    type Function: Function<T>;

    #[doc(hidden)]
    fn split(self) -> (Self::Origin, Self::Function);
}

mod sealed {
    pub trait Sealed<Form> {}

    impl<C> Sealed<super::Columns<()>> for C {}
    impl<F> Sealed<super::Computed<()>> for F {}
}

/// Keys that are the items of a source.
#[derive(Clone, Copy)]
pub struct Columns<C>(C);

/// Keys that the pipeline computes.
#[derive(Clone, Copy)]
pub struct Computed<K>(PhantomData<K>);

#[diagnostic::do_not_recommend]
impl<T: Reducible, C: Source<Item: Key>> Keys<T, Columns<()>> for C {
    type Key = C::Item;
    type Origin = Columns<C>;
    type Function = NoKey;

    fn split(self) -> (Columns<C>, NoKey) {
        (Columns(self), NoKey)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Reducible, F: Function<T, Output: Key>> Keys<T, Computed<()>> for F {
    type Key = F::Output;
    type Origin = Computed<F::Output>;
    type Function = F;

    fn split(self) -> (Self::Origin, F) {
        (Computed(PhantomData), self)
    }
}

/// A group for each key that occurs, or if they are `RUNS` for each run of equal keys.
#[derive(Clone, Copy)]
pub struct GroupBy<O, const RUNS: bool>(O);

/// A query for the groups of the keys `K`.
type KeyedQuery<S, P, T, K, Form, const RUNS: bool> = Query<
    S,
    Keying<P, <K as Keys<T, Form>>::Function>,
    GroupBy<<K as Keys<T, Form>>::Origin, RUNS>,
>;

impl<S: Source, P: Pipeline<S::Item>> Query<S, P> {
    /// Gives the key and a result for each key that occurs, in ascending order, from the items that have it.
    ///
    /// The [`Keys`] are a column, a tuple of columns, or a function of the item. As in SQL, an item that a filter or a mask
    /// skips *before* this call is in no group, takes no place and makes no key. One that is skipped after it keeps its place.
    /// An item's index is its position in the source.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let prices = [4.0_f32, 7.0, 6.0, 2.0];
    /// assert_eq!(over(&prices).group_by(&[900_u64, 31, 900, 31]).sum()?, [(31, 9.0), (900, 10.0)]);
    /// let by_both = over(&prices).group_by((&[1_u8, 0, 1, 0], &[true, true, true, false]));
    /// assert_eq!(by_both.max()?, [((0, false), 2.0), ((0, true), 7.0), ((1, true), 6.0)]);
    /// assert_eq!(over(&prices).group_by(device_fn!(|x: f32| x > 5.0)).count()?, [(false, 2), (true, 2)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// The groups are found in a pass of their own. So if that pass needs the adaptors before this call, they run twice.
    #[doc(alias("groupby", "aggregate", "unique", "value_counts"))]
    pub fn group_by<K: Keys<P::Item, Form>, Form>(
        self,
        keys: K,
    ) -> KeyedQuery<BeforeKeys<S>, P, P::Item, K, Form, false>
    where
        P: Unnumbered,
    {
        let Query { source, pipeline, grouping, engine } = self.keyed(keys);
        Query { source: BeforeKeys(source), pipeline, grouping, engine }
    }

    /// Gives the key and a result for each run of neighbours with equal [`Keys`].
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[4, 7, 6, 2]).runs(&[9, 9, -3, 9]).min()?, [(9, 4), (-3, 6), (9, 2)]);
    /// let signs = over(&[4, 7, -6, 2]).runs(device_fn!(|x: i32| x < 0));
    /// assert_eq!(signs.count()?, [(false, 2), (true, 1), (false, 1)]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// Every item is in a run, even a skipped one. So a function of the item cannot follow a filter or a mask:
    ///
    /// ```compile_fail,E0080
    /// use reducible::prelude::*;
    ///
    /// over(&[4.0_f32]).skip_nan().runs(device_fn!(|x: f32| x < 0.0)).count();
    /// ```
    #[doc(alias("chunk_by", "reduce_by_key"))]
    pub fn runs<K: Keys<P::Item, Form>, Form>(
        self,
        keys: K,
    ) -> KeyedQuery<S, P, P::Item, K, Form, true>
    where
        P: Unnumbered,
    {
        const {
            let lacks_keys = <K::Origin as Origin>::IS_COMPUTED && (S::SKIPS || P::SKIPS);
            assert!(
                !lacks_keys,
                "a skipped item would have no key: put the filter or the mask after `runs`"
            );
        }
        self.keyed(keys)
    }

    fn keyed<K: Keys<P::Item, Form>, Form, const RUNS: bool>(
        self,
        keys: K,
    ) -> KeyedQuery<S, P, P::Item, K, Form, RUNS> {
        assert_key::<K::Key>();
        let (Self { source, pipeline, engine, .. }, (origin, function)) = (self, keys.split());
        Query { source, pipeline: Keying(pipeline, function), grouping: GroupBy(origin), engine }
    }
}

/// Where the groups of a query are looked for.
#[derive(Default)]
pub struct Scope<'a, 'room> {
    pub(crate) engine: Option<&'a Engine>,
    /// The rows, unless it is all.
    pub(crate) rows: Option<Range<usize>>,
    /// The destination, if the source stands for its items.
    pub(crate) overwritten: Option<&'a mut Room<'room>>,
}

/// Where keys come from.
pub trait Origin {
    type Key: Key;

    /// Whether the pipeline computes them.
    const IS_COMPUTED: bool;

    /// Finds the groups, given the source and the pipeline as they were when the items got their keys.
    fn find<const RUNS: bool, S: Source, P: Pipeline<S::Item>>(
        &self,
        source: &S,
        keys: &P,
        scope: Scope,
    ) -> Result<FoundGroups, Error>;
}

impl<C: Source<Item: Key>> Origin for Columns<C> {
    type Key = C::Item;
    const IS_COMPUTED: bool = false;

    fn find<const RUNS: bool, S: Source, P: Pipeline<S::Item>>(
        &self,
        source: &S,
        keys: &P,
        scope: Scope,
    ) -> Result<FoundGroups, Error> {
        let picker = self.0.fuse(Optional(Last).flagged());
        // SAFETY: each picker takes the rows of the arrays that are located for it.
        unsafe {
            if const { !RUNS && (S::SKIPS || P::SKIPS) } {
                let picker = IfKept { test: source.fuse(keys.fuse(Count)), inner: picker };
                find::<(S::Table, C::Table), _>(
                    &Beside { source, is_read: true, columns: &self.0 },
                    picker,
                    [RUNS, true],
                    scope,
                )
            } else {
                find::<C::Table, _>(
                    &Beside { source, is_read: false, columns: &self.0 },
                    picker,
                    [RUNS, false],
                    scope,
                )
            }
        }
    }
}

impl<K: Key> Origin for Computed<K> {
    type Key = K;
    const IS_COMPUTED: bool = true;

    fn find<const RUNS: bool, S: Source, P: Pipeline<S::Item>>(
        &self,
        source: &S,
        keys: &P,
        scope: Scope,
    ) -> Result<FoundGroups, Error> {
        let picker = source.fuse(keys.fuse(Optional(Last).flagged()));
        // SAFETY: the picker takes the source's rows.
        unsafe { find::<S::Table, _>(source, picker, [RUNS, S::SKIPS || P::SKIPS], scope) }
    }
}

impl<O: Origin, const RUNS: bool> GroupBy<O, RUNS> {
    /// Finds the groups of a query with this grouping. Their keys are those of `O`.
    pub(crate) fn find<S: Source, P: Pipeline<S::Item>>(
        &self,
        source: &S,
        pipeline: &P,
        scope: Scope,
    ) -> Result<FoundGroups, Error> {
        self.0.find::<RUNS, _, _>(&source.before_keys(), &pipeline.keys(), scope)
    }
}

/// # Safety
///
/// The source has the arrays of `L`.
unsafe fn find<L: Table, K: Reducible>(
    source: &dyn Locate,
    picker: impl Reducer<L::Row, Output = Flagged<K>>,
    [in_runs, skips]: [bool; 2],
    Scope { engine, rows, overwritten }: Scope,
) -> Result<FoundGroups, Error> {
    assert_few::<L>();
    let picker = shifted::<L, _>(picker, rows.as_ref().map_or(0, |rows| rows.start), 0);
    let (source, reducer) =
        (&Part { source, rows, view: None }, erase_key_picker::<L, K, _>(&picker));
    let (request, grouped) = (
        Request { source, reducer, cut: Cut::Unknown, stage: &Stage::Finished, engine },
        Grouped { key: ItemType::of::<K>(), in_runs },
    );
    // SAFETY: passed on from the caller. The reducer is a picker of such keys.
    unsafe {
        visit(&request, overwritten, |backend, job| {
            Ok(FoundGroups::new(backend.find(job, grouped)?, in_runs, skips, job.is_automatic))
        })
    }
}

/// A reducer of pairs. It gives the second of each to `inner`, if `test` counts the first.
#[derive(Clone, Copy, Reducible)]
struct IfKept<A, B> {
    test: A,
    inner: B,
}

#[device]
impl<T: Reducible, U: Reducible, A: Reducer<T, State = usize>, B: Reducer<U>> Reducer<(T, U)>
    for IfKept<A, B>
{
    type State = B::State;
    type Output = B::Output;

    fn identity(&self) -> B::State {
        self.inner.identity()
    }

    fn push(&self, state: &mut B::State, (first, second): (T, U), index: usize) {
        let mut count = 0;
        self.test.push(&mut count, first, index);
        if count > 0 {
            self.inner.push(state, second, index);
        }
    }

    fn merge(&self, state: &mut B::State, next: &B::State) {
        self.inner.merge(state, next);
    }

    fn finish(&self, state: B::State) -> B::Output {
        self.inner.finish(state)
    }
}
