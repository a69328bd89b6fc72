//! What each grouping does with a terminal's reducer.

use super::{Along, Grouping, Keyed, Many, Runs, Segments, Shaped, Whole};
use crate::destination::Room;
use crate::inputs::Located;
use crate::query::{fuse, may_skip_all};
use crate::{Error, Integers, Pipeline, Query, Reducer, Source, many, queue};
use reduce_core::reducers::Required;
use reduce_core::shape::{Axes, Groups, View};
use reduce_cpu::kinds;

/// Evaluates `$call` with `$fused` as the query's one reducer, which shows if a group is empty.
macro_rules! with_fused {
    ($query:expr, $reducer:expr, |$fused:ident| $call:expr) => {
        if const { may_skip_all::<S, P, R>() } {
            let $fused = fuse($query, Required($reducer));
            $call
        } else {
            let $fused = fuse($query, $reducer);
            $call
        }
    };
}

/// Reduces along the `axes` of the source's own shape or of another. `None` is all axes.
fn along<S: Source, P: Pipeline<S::Item>, G, R: Reducer<P::Item>>(
    query: &Query<S, P, G>,
    shaped: Option<&Shaped>,
    axes: Option<&[usize]>,
    reducer: R,
    room: Room<R::Output>,
) -> Result<Vec<usize>, Error> {
    with_fused!(query, reducer, |fused| {
        let engine = query.engine.as_ref();
        let located = match shaped {
            Some(_) => Located::new(&query.source, &fused, engine)?,
            None => Located::in_any_layout(&query.source, &fused, engine)?,
        };
        let call = many::Call::new(located, engine, None, room)?;
        let view = match shaped {
            Some(Shaped { shape, strided: Some((offset, strides)) }) => {
                View::strided(*offset, shape, strides, call.len())?
            }
            Some(Shaped { shape, strided: None }) => View::dense(shape, call.len())?,
            None => call.view()?,
        };
        let axes = axes.map_or_else(|| Ok(Axes::all(&view)), |axes| Axes::new(&view, axes))?;
        call.axes(&axes, &fused).map(|()| axes.shape().to_vec())
    })
}

/// All items of the source's own shape, or of another, as one group.
fn as_one<S: Source, P: Pipeline<S::Item>, G, R: Reducer<P::Item>>(
    query: &Query<S, P, G>,
    shaped: Option<&Shaped>,
    reducer: R,
) -> Result<R::Output, Error> {
    let mut results = Vec::new();
    as_one_into(query, shaped, reducer, Room::New(&mut results)).map(|()| results[0])
}

fn as_one_into<S: Source, P: Pipeline<S::Item>, G, R: Reducer<P::Item>>(
    query: &Query<S, P, G>,
    shaped: Option<&Shaped>,
    reducer: R,
    room: Room<R::Output>,
) -> Result<(), Error> {
    match along(query, shaped, None, reducer, room) {
        Err(Error::Empty { .. }) => Err(Error::Empty { group: None }),
        outcome => outcome.map(drop),
    }
}

impl Grouping for Whole {
    type Of<O> = O;

    #[inline]
    fn reduce<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P>,
        reducer: R,
    ) -> Result<R::Output, Error> {
        if const { S::HAS_SHAPE } { as_one(query, None, reducer) } else { query.whole(reducer) }
    }

    type Each<O> = O;

    fn write<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        room: Room<Self::Each<R::Output>>,
    ) -> Result<usize, Error> {
        match room {
            Room::OnHost([]) => Err(Error::ShortDestination { results: 1, len: 0 }),
            Room::OnHost([result, ..]) => {
                Self::reduce(query, reducer).map(|output| *result = output)
            }
            room if const { S::HAS_SHAPE } => as_one_into(query, None, reducer, room),
            room => with_fused!(query, reducer, |fused| queue::whole(query, &fused, room)),
        }
        .map(|()| 1)
    }
}

impl Grouping for Shaped {
    type Of<O> = O;

    fn reduce<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
    ) -> Result<R::Output, Error> {
        as_one(query, Some(&query.grouping), reducer)
    }

    type Each<O> = O;

    fn write<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        room: Room<Self::Each<R::Output>>,
    ) -> Result<usize, Error> {
        as_one_into(query, Some(&query.grouping), reducer, room).map(|()| 1)
    }
}

impl<G: Many> Grouping for G {
    type Of<O> = Vec<G::Entry<O>>;

    fn reduce<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, G>,
        reducer: R,
    ) -> Result<Self::Of<R::Output>, Error> {
        let mut results = Vec::new();
        G::fill(query, reducer, Room::New(&mut results)).map(|_| results)
    }

    type Each<O> = G::Entry<O>;

    fn write<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        query: &Query<S, P, Self>,
        reducer: R,
        room: Room<Self::Each<R::Output>>,
    ) -> Result<usize, Error> {
        Ok(G::fill(query, reducer, room)?.into_iter().product())
    }
}

/// `impl Many`, with its entry and the body of `fill`.
macro_rules! many {
    ([$($generics:tt)*] $ty:ty, $entry:ty, |$query:ident, $reducer:ident, $room:ident| $fill:expr) => {
        impl<$($generics)*> Many for $ty {
            type Entry<O> = $entry;

            fn fill<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
                $query: &Query<S, P, Self>,
                $reducer: R,
                $room: Room<Self::Entry<R::Output>>,
            ) -> Result<Vec<usize>, Error> {
                $fill
            }
        }
    };
}

many!([] Along, O, |query, reducer, room| {
    let Along(shaped, axes) = &query.grouping;
    along(query, shaped.as_ref(), Some(axes), reducer, room)
});

many!([I: Integers] Segments<I>, O, |query, reducer, room| {
    with_fused!(query, reducer, |fused| {
        let groups = Groups::Segments(&query.grouping.0);
        many::listed::<{ kinds::SEGMENTS }, _, _, _, _>(query, groups, &fused, room)
    })
});

many!([I: Integers] Keyed<I>, O, |query, reducer, room| {
    let Keyed(keys, count) = &query.grouping;
    with_fused!(query, reducer, |fused| {
        many::listed::<{ kinds::KEYS }, _, _, _, _>(query, Groups::Keys(keys, *count), &fused, room)
    })
});

many!([I: Integers] Runs<I>, (I::Item, O), |query, reducer, room| {
    with_fused!(query, reducer, |fused| many::runs(query, &query.grouping.0, &fused, room))
});
