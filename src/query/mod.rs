//! `over`, its adaptors and its terminals.

mod explain;
mod grouping;
mod keys;
mod queue;
mod request;
mod selection;
mod sequences;

use reduce_core::algebra::adaptors::{Direct, Enumerate, Filter, FilterMap, Map};
use reduce_core::algebra::function::NoNan;
use reduce_core::reducers::{ByKey, Ordered};

pub use self::grouping::{Along, Grouping, Keyed, Many, Segments, Whole};
pub use self::keys::{Columns, Computed, GroupBy, Keys};
pub(crate) use self::keys::{Origin, Scope};
pub(crate) use self::request::{collect, may_skip_all};
pub use self::request::{fuse, len};
pub use self::selection::{Bottom, Quantiles, Selection, Top};
pub use self::sequences::{Prefixes, Windows};
use crate::source::Masked;
use crate::{
    ArgMax, ArgMin, Combine, Count, Engine, Error, Function, Max, Mean, Min, Monoid, Pipeline,
    Product, Reducer, Reducible, Source, Sum,
};

/// Starts a reduction over the items of `source`.
///
/// ```
/// use reducible::prelude::*;
///
/// let xs = vec![1.0, 4.0, 2.5];
/// let total: f32 = over(&xs).sum()?;
/// assert_eq!(total, 7.5);
/// assert_eq!(over(&xs).reduce((Min, ArgMax))?, (1.0, (1, 4.0)));
///
/// // Ranges and tuples are sources too, and make no temporary array.
/// let weighted = over((1..=3, &xs)).map(device_fn!(|(n, x): (u8, f32)| f32::from(n) * x));
/// assert_eq!(weighted.sum()?, 16.5);
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// Every backend reads the items in place, and Rust does not say how an `Option` lies in memory.
/// So an item type that holds one does not build:
///
/// ```compile_fail,E0080
/// reducible::over(&[Some(1), None]).count();
/// ```
pub fn over<S: Source>(source: S) -> Query<S, Direct> {
    Query { source, pipeline: Direct, grouping: Whole, engine: None }
}

/// A source `S`, the adaptors `P` after it, and a [`Grouping`] `G`. Nothing runs until a terminal is
/// called, and then everything runs in one pass.
///
/// Each terminal computes in one fixed order, so its result has the same bits on every backend,
/// for any number of threads. Each fails as [`reduce`](Self::reduce) does.
#[derive(Clone)]
#[must_use = "a query does nothing until a terminal such as `sum` is called"]
pub struct Query<S, P, G = Whole> {
    pub(crate) source: S,
    pub(crate) pipeline: P,
    pub(crate) grouping: G,
    pub(crate) engine: Option<Engine>,
}

/// What `R` makes of the items that the pipeline `P` gives for the source `S`.
type Reduced<S, P, G, R> = Result<<G as Grouping>::Of<<R as Reducer<Item<S, P>>>::Output>, Error>;

type Item<S, P> = <P as Pipeline<<S as Source>::Item>>::Item;

impl<S: Source, P: Pipeline<S::Item>, G: Grouping> Query<S, P, G> {
    /// Runs on `engine` instead of [the default one](Engine::from_env).
    ///
    /// Data that you have put on a GPU is always reduced there, and an engine that runs elsewhere is an
    /// error. The CPU can also take what [`Engine::auto`] has uploaded.
    pub fn on(self, engine: &Engine) -> Self {
        Self { engine: Some(engine.clone()), ..self }
    }

    /// Replaces each item with `function` of it.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[1, -3, 2]).map(device_fn!(|x: i32| x * x)).max()?, 9);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn map<F: Function<P::Item>>(self, function: F) -> Query<S, Map<P, F>, G> {
        self.adapted(|pipeline| Map(pipeline, function))
    }

    /// Skips each item for which `keep` is false.
    ///
    /// A skipped item keeps its place: indices still count it, and a float sum may differ in its
    /// last bits from that of the kept items alone.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[9, 4, 6]).filter(device_fn!(|x: i32| x % 2 == 0)).argmax()?, (2, 6));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn filter<F: Function<P::Item, Output = bool>>(self, keep: F) -> Query<S, Filter<P, F>, G> {
        self.adapted(|pipeline| Filter(pipeline, keep))
    }

    /// Replaces each item with the value that `function` gives for it, and skips it for `None`, as
    /// [`filter`](Self::filter) does.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let quotients = over((&[6, 1, 8], &[3, 0, 2])).filter_map(device_fn!(|(a, b): (u8, u8)| a.checked_div(b)));
    /// assert_eq!(quotients.reduce((Count, ArgMax))?, (2, (2, 4)));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn filter_map<U: Reducible, F: Function<P::Item, Output = Option<U>>>(
        self,
        function: F,
    ) -> Query<S, FilterMap<P, F>, G> {
        self.adapted(|pipeline| FilterMap(pipeline, function))
    }

    /// Pairs each item with its index: in its group, or else in the source. Skipped items count.
    ///
    /// A shape or a grouping has to come before it.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let rising = over(&[0, 1, 5]).enumerate().map(device_fn!(|(index, x): (usize, usize)| x >= index));
    /// assert!(rising.reduce(All)?);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn enumerate(self) -> Query<S, Enumerate<P>, G> {
        self.adapted(Enumerate)
    }

    /// Skips each item whose place in `mask` is false, as [`filter`](Self::filter) does.
    ///
    /// The mask is as long as the source and lies where that lies. Unless it has a shape of its own, it is addressed as the source is. Wherever
    /// it stands among the adaptors, none of them is run for an item that it skips, except to find that item's key.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[4, 9, 5]).mask(&[true, false, true]).argmax()?, (2, 5));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn mask<M: Source<Item = bool>>(self, mask: M) -> Query<Masked<S, M>, P, G> {
        let Self { source, pipeline, grouping, engine } = self;
        Query { source: Masked(source, mask), pipeline, grouping, engine }
    }

    /// Skips each item that is NaN or holds one in any field, as [`filter`](Self::filter) does.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[1.0, f32::NAN, 3.0]).skip_nan().mean()?, 2.0);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn skip_nan(self) -> Query<S, Filter<P, NoNan>, G> {
        self.filter(NoNan)
    }

    /// Runs any reducer, or a tuple of up to eight.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[3.0_f32, -4.0]).reduce((NormL2, AbsMax, ArgMin))?, (5.0, 4.0, (1, -4.0)));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::Empty`] if the reducer needs an item and gets none.
    /// - [`Error::Overflow`] if an integer sum does not fit its type.
    /// - One that names the bad value, if the inputs, the shape, the offsets or the keys do not fit.
    /// - [`Error::TooLarge`] or [`Error::TooLong`] past a limit.
    /// - On a GPU that you have asked for, [`Error::HostOnly`] for code that it cannot run, [`Error::Panicked`] and its kin for code
    ///   that would panic, and [`Error::DeviceOutOfMemory`].
    ///
    /// # Panics
    ///
    /// On the CPU, a panic of the adaptors or the reducer reaches the caller.
    pub fn reduce<R: Reducer<P::Item>>(self, reducer: R) -> Result<G::Of<R::Output>, Error> {
        G::reduce(&self, reducer)
    }

    /// The [`Sum`], which widens integers and half floats.
    ///
    /// If the items are integer literals without a suffix, name the result's type, as in
    /// `let total: i64 = over(&[1, 2]).sum()?`: rustc makes them `i32` too late to infer it.
    pub fn sum(self) -> Reduced<S, P, G, Sum>
    where
        Sum: Reducer<P::Item>,
    {
        self.reduce(Sum)
    }

    /// The [`Product`].
    pub fn product(self) -> Reduced<S, P, G, Product>
    where
        Product: Reducer<P::Item>,
    {
        self.reduce(Product)
    }

    /// The [`Mean`], or NaN for no items.
    pub fn mean(self) -> Reduced<S, P, G, Mean>
    where
        Mean: Reducer<P::Item>,
    {
        self.reduce(Mean)
    }

    /// The least item: see [`Min`].
    pub fn min(self) -> Reduced<S, P, G, Min>
    where
        Min: Reducer<P::Item>,
    {
        self.reduce(Min)
    }

    /// The greatest item: see [`Max`].
    pub fn max(self) -> Reduced<S, P, G, Max>
    where
        Max: Reducer<P::Item>,
    {
        self.reduce(Max)
    }

    /// The index and value of the first least item: see [`ArgMin`].
    pub fn argmin(self) -> Reduced<S, P, G, ArgMin>
    where
        ArgMin: Reducer<P::Item>,
    {
        self.reduce(ArgMin)
    }

    /// The index and value of the first greatest item: see [`ArgMax`].
    pub fn argmax(self) -> Reduced<S, P, G, ArgMax>
    where
        ArgMax: Reducer<P::Item>,
    {
        self.reduce(ArgMax)
    }

    /// The first item with the least `key`, which is a number or a `bool`, ordered as for
    /// [`ArgMin`].
    pub fn min_by_key<F: Function<P::Item, Output: Ordered>>(
        self,
        key: F,
    ) -> Result<G::Of<P::Item>, Error> {
        self.reduce(ByKey(Min, key.as_field()))
    }

    /// The first item with the greatest `key`, which is a number or a `bool`, ordered as for
    /// [`ArgMax`].
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[2, -7, 7]).max_by_key(device_fn!(|x: i32| x.abs()))?, -7);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn max_by_key<F: Function<P::Item, Output: Ordered>>(
        self,
        key: F,
    ) -> Result<G::Of<P::Item>, Error> {
        self.reduce(ByKey(Max, key.as_field()))
    }

    /// The number of items that no filter skipped.
    pub fn count(self) -> Result<G::Of<usize>, Error> {
        self.reduce(Count)
    }

    /// All items combined by their [`Monoid`](trait@Monoid), or its identity for no items.
    pub fn combine(self) -> Result<G::Of<P::Item>, Error>
    where
        P::Item: Monoid,
    {
        self.reduce(Combine)
    }
}

impl<S, P, G> Query<S, P, G> {
    fn adapted<Q>(self, adapt: impl FnOnce(P) -> Q) -> Query<S, Q, G> {
        let Self { source, pipeline, grouping, engine } = self;
        Query { source, pipeline: adapt(pipeline), grouping, engine }
    }

    pub(crate) fn grouped<H>(self, group: impl FnOnce(G) -> H) -> Query<S, P, H> {
        let Self { source, pipeline, grouping, engine } = self;
        Query { source, pipeline, grouping: group(grouping), engine }
    }
}

impl<S, P, G> std::fmt::Debug for Query<S, P, G> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Query").field("engine", &self.engine).finish_non_exhaustive()
    }
}
