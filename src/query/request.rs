//! Hides the types of a query. This is all the code of a terminal that is compiled for each reduction.

use std::mem::MaybeUninit;

use reduce_core::backend::{ItemType, RawArray, Stage, check_sizes};
use reduce_core::reducers::Required;
use reduce_core::shape::table::{RawRows, Table};

use super::grouping::{Along, Grouping, Keyed, Many, Segments, Whole};
use super::{GroupBy, Origin, Scope};
use crate::engine::{
    Cut, Goal, LoopKind, Request, Shaped, erase, execute, execute_beside, execute_whole,
};
use crate::source::{Inputs, Purpose, Room, Row};
use crate::{Error, Integers, Pipeline, Query, Reducer, Source};

/// The number of places in the source of `query`, skipped ones too.
pub fn len<S: Source, P>(query: &Query<S, P>) -> Result<usize, Error> {
    Inputs::of_sequence(&query.source, Purpose::AnyBackend).map(|inputs| inputs.len())
}

/// Whether `R` needs items that may all be skipped. Only then does it take a flag in the state to know
/// that none was pushed.
pub(crate) const fn may_skip_all<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>() -> bool {
    R::NEEDS_ITEMS && (S::SKIPS || P::SKIPS)
}

/// The one reducer that a backend gets for the source and adaptors of `query`, and `reducer`.
#[inline(always)]
pub fn fuse<S: Source, P: Pipeline<S::Item>, G, R: Reducer<P::Item>>(
    query: &Query<S, P, G>,
    reducer: R,
) -> impl Reducer<Row<S>, State = R::State, Output = R::Output> {
    query.source.fuse(query.pipeline.fuse(reducer))
}

impl<S: Source, P: Pipeline<S::Item>, G> Query<S, P, G> {
    /// The request for `fused`, which takes the rows of `L`, as a job of this [`LoopKind`].
    #[inline(always)]
    pub(crate) fn request<'a, const KIND: u8, L: Table, F: Reducer<L::Row>>(
        &'a self,
        fused: &'a F,
        cut: Cut<'a>,
    ) -> Request<'a> {
        let (reducer, engine) = (erase::<KIND, L, F>(fused), self.engine.as_ref());
        Request { source: &self.source, reducer, cut, stage: &Stage::Finished, engine }
    }
}

/// Checks the sizes of the types, and evaluates `$call` with `$fused` as the query's one reducer, which
/// shows if a group is empty.
macro_rules! with_fused {
    ($query:expr, $reducer:expr, |$fused:ident| $call:expr) => {{
        check_sizes::<S::Table, P::Item, R>()?;
        if const { may_skip_all::<S, P, R>() } {
            let $fused = fuse($query, Required($reducer));
            $call
        } else {
            let $fused = fuse($query, $reducer);
            $call
        }
    }};
}
pub(super) use with_fused;

/// # Safety
///
/// `KIND` is the [`LoopKind`] of the cut, and any room in the goal is for the outputs of `R`.
#[inline(always)]
unsafe fn submit<const KIND: u8, S: Source, P: Pipeline<S::Item>, G, R: Reducer<P::Item>>(
    query: &Query<S, P, G>,
    reducer: R,
    cut: Cut,
    mut goal: Goal,
) -> Result<usize, Error> {
    with_fused!(query, reducer, |fused| {
        // SAFETY: passed on from the caller. The fused reducer takes the source's rows.
        unsafe { execute(&query.request::<KIND, S::Table, _>(&fused, cut), &mut goal) }
    })
}

/// The vector that `submit` fills through a growing room.
///
/// # Safety
///
/// `submit` returns the number of `T`s that it has written there.
#[inline(always)]
pub(crate) unsafe fn collect<T>(
    submit: impl FnOnce(Room) -> Result<usize, Error>,
) -> Result<Vec<T>, Error> {
    fn reserver<T>(results: &mut Vec<T>) -> impl FnMut(usize) -> Result<*mut u8, Error> {
        |count| {
            // An earlier attempt's room is freed first.
            *results = Vec::new();
            *results = reduce_core::host::reserve(count)?;
            Ok(results.as_mut_ptr().cast())
        }
    }

    let mut results = Vec::new();
    let count = submit(Room::Growing(&mut reserver(&mut results)))?;
    // SAFETY: passed on from the caller.
    unsafe { results.set_len(count) };
    Ok(results)
}

/// The output that `write` leaves at an address.
///
/// # Safety
///
/// `write` writes an `O` there unless it fails.
#[inline(always)]
unsafe fn one_output<O>(
    write: impl FnOnce(*mut [O; 1]) -> Result<usize, Error>,
) -> Result<O, Error> {
    let mut output = MaybeUninit::<O>::uninit();
    match write(output.as_mut_ptr().cast()) {
        // SAFETY: passed on from the caller.
        Ok(_) => Ok(unsafe { output.assume_init() }),
        Err(error) => Err(error),
    }
}

impl Grouping for Whole {
    type Of<O> = O;
    type Each<O> = O;

    #[inline(always)]
    fn reduce<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P>,
        reducer: R,
    ) -> Result<R::Output, Error> {
        // SAFETY: the room is for one output, which is written unless the call fails.
        unsafe {
            one_output(
                #[inline(always)]
                |output| match const { S::HAS_SHAPE } {
                    true => Self::submit(
                        query,
                        reducer,
                        Goal::write(Room::Array(RawArray::on_host(output))),
                    ),
                    false => with_fused!(query, reducer, |fused| whole(query, &fused, output)),
                },
            )
        }
    }

    #[inline(always)]
    unsafe fn submit<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P>,
        reducer: R,
        goal: Goal,
    ) -> Result<usize, Error> {
        // SAFETY: passed on from the caller. Each cut has its kind of loops.
        unsafe {
            if const { S::HAS_SHAPE } {
                let cut = Cut::Axes { shape: None, axes: None };
                submit::<{ LoopKind::AXES }, S, P, _, R>(query, reducer, cut, goal)
            } else {
                submit::<{ LoopKind::WHOLE }, S, P, _, R>(query, reducer, Cut::Whole, goal)
            }
        }
    }
}

/// Reduces a whole input with no shape, by the driver's shortcut if it is plain host data.
///
/// # Safety
///
/// `output` may be written.
#[inline(always)]
unsafe fn whole<S: Source, P: Pipeline<S::Item>, F: Reducer<Row<S>>>(
    query: &Query<S, P>,
    fused: &F,
    output: *mut [F::Output; 1],
) -> Result<usize, Error> {
    let (request, mut rows) =
        (query.request::<{ LoopKind::WHOLE }, S::Table, F>(fused, Cut::Whole), RawRows::EMPTY);
    // SAFETY: the source has set the arrays of its table, which the fused reducer takes.
    unsafe {
        let len =
            if const { F::TYPE.borrows() } { None } else { query.source.plain_rows(&mut rows, 0) };
        execute_whole(&request, &mut rows, len, &RawArray::on_host(output))
    }
}

impl Grouping for Shaped {
    type Of<O> = O;
    type Each<O> = O;

    #[inline(always)]
    fn reduce<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
    ) -> Result<R::Output, Error> {
        // SAFETY: the room is for one output, which is written unless the call fails.
        unsafe {
            one_output(|output| {
                Self::submit(query, reducer, Goal::write(Room::Array(RawArray::on_host(output))))
            })
        }
    }

    #[inline(always)]
    unsafe fn submit<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        goal: Goal,
    ) -> Result<usize, Error> {
        let cut = Cut::Axes { shape: Some(&query.grouping), axes: None };
        // SAFETY: passed on from the caller. The cut has its kind of loops.
        unsafe { submit::<{ LoopKind::AXES }, S, P, _, R>(query, reducer, cut, goal) }
    }
}

impl<G: Many> Grouping for G {
    type Of<O> = Vec<G::Entry<O>>;
    type Each<O> = G::Entry<O>;

    #[inline(always)]
    fn reduce<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, G>,
        reducer: R,
    ) -> Result<Self::Of<R::Output>, Error> {
        // SAFETY: the room is for the grouping's entries.
        unsafe { collect(|room| G::submit_groups(query, reducer, Goal::write(room))) }
    }

    #[inline(always)]
    unsafe fn submit<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        goal: Goal,
    ) -> Result<usize, Error> {
        // SAFETY: passed on from the caller.
        unsafe { G::submit_groups(query, reducer, goal) }
    }
}

/// `impl Many`, with its entry and the body of `submit_groups`.
macro_rules! many {
    ([$($generics:tt)*] $ty:ty, $entry:ty, |$query:ident, $reducer:ident, $goal:ident| $submit:expr) => {
        impl<$($generics)*> Many for $ty {
            type Entry<O> = $entry;

            #[inline(always)]
            unsafe fn submit_groups<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
                $query: &Query<S, P, Self>,
                $reducer: R,
                $goal: Goal,
            ) -> Result<usize, Error> {
                // SAFETY: passed on from the caller. Each cut has its kind of loops.
                unsafe { $submit }
            }
        }
    };
}

many!([] Along, O, |query, reducer, goal| {
    let cut = Cut::Axes { shape: query.grouping.0.as_ref(), axes: Some(&query.grouping.1) };
    match const { S::HAS_SHAPE && S::Table::ARRAYS + S::Table::HOLDS_POSITION as usize > 1 } {
        true => submit::<{ LoopKind::MIXED_AXES }, S, P, _, R>(query, reducer, cut, goal),
        false => submit::<{ LoopKind::AXES }, S, P, _, R>(query, reducer, cut, goal),
    }
});

many!([I: Integers] Segments<I>, O, |query, reducer, goal| {
    submit::<{ LoopKind::SEGMENTS }, S, P, _, R>(query, reducer, Cut::Segments(&query.grouping.0), goal)
});

many!([I: Integers] Keyed<I>, O, |query, reducer, goal| {
    let Keyed(keys, count) = &query.grouping;
    let cut = Cut::Keys { keys, count: *count, may_lack_keys: false };
    submit::<{ LoopKind::KEYS }, S, P, _, R>(query, reducer, cut, goal)
});

many!([K: Origin, const RUNS: bool] GroupBy<K, RUNS>, (K::Key, O), |query, reducer, goal| with_fused!(query, reducer, |fused| {
    let scope = Scope { engine: query.engine.as_ref(), ..Scope::default() };
    let found = query.grouping.find(&query.source, &query.pipeline, scope)?;
    let request = match const { RUNS } {
        true => query.request::<{ LoopKind::SEGMENTS }, S::Table, _>(&fused, found.cut()),
        false => query.request::<{ LoopKind::KEYS }, S::Table, _>(&fused, found.cut()),
    };
    execute_beside(found.keys(), ItemType::of::<(K::Key, R::Output)>(), &request, goal)
}));
