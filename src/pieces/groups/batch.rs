//! One batch of a grouped query, with its types hidden.

use std::borrow::Cow;
use std::ops::Range;

use reduce_core::backend::check_sizes;
use reduce_core::shape::table::Table;
use reduce_core::shape::{Axes, View};

use crate::engine::{Cut, Shaped};
use crate::query::{Along, GroupBy, Keyed, Origin, Scope, len};
use crate::source::{FoundGroups, Inputs, Locate, Part, Purpose, check_lengths, check_on_host};
use crate::{Error, GroupKey, Integers, Many, Pipeline, Query, Reducer, Source};

/// A grouping whose groups can go on from one batch to the next: that of `group_by`, `by_key` or `axes`.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "the groups of this query cannot go on from one batch to the next",
    note = "those of `group_by`, `by_key` and `axes` can, and `Running` takes a query without groups"
)]
pub trait Batches: Many {
    /// The key of `group_by`, and else `()`.
    type Key: GroupKey;

    #[doc(hidden)]
    const HAS_AXES: bool = false;

    #[doc(hidden)]
    fn entry<O>(key: Self::Key, output: O) -> Self::Entry<O>;

    /// Checks the query's lengths and its shape.
    #[doc(hidden)]
    fn extent<S: Source, P: Pipeline<S::Item>>(query: &Query<S, P, Self>) -> Result<Extent, Error>;

    /// The batch of some places within the query's extent.
    #[doc(hidden)]
    fn batch<S: Source, P: Pipeline<S::Item>>(
        query: &Query<S, P, Self>,
        places: Range<usize>,
    ) -> Result<Batch<'_>, Error>;
}

/// What all batches of one whole have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// The lengths of all axes but the first, and the axes that are reduced.
    Axes {
        rest: Vec<usize>,
        axes: Vec<usize>,
    },
    Keys,
}

impl Layout {
    pub(super) fn check_continued_by(&self, next: &Self) -> Result<(), Error> {
        let text = |layout: &Self| match layout {
            Self::Axes { rest, axes } => {
                format!("the axes {axes:?} and the lengths {rest:?} after its first")
            }
            Self::Keys => "keys".to_owned(),
        };
        match self == next {
            true => Ok(()),
            false => Err(Error::BadShape(format!(
                "a batch with {} cannot follow one with {}",
                text(next),
                text(self)
            ))),
        }
    }
}

/// The size of a query.
pub struct Extent {
    pub(super) layout: Layout,
    /// The number of its rows, or of the places along its first axis.
    pub(super) places: usize,
    /// The bytes of each place, unless the source lies on a device.
    pub(super) host_bytes: usize,
}

/// Checks that `reducer` can take `query` in pieces, and gives its extent.
pub(super) fn extent<S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>>(
    query: &Query<S, P, G>,
    reducer: R,
) -> Result<Extent, Error> {
    check_sizes::<S::Table, P::Item, R>()?;
    check_on_host(&reducer)?;
    G::extent(query)
}

/// Some places of a query.
pub struct Batch<'a> {
    pub(super) groups: Groups<'a>,
    /// The number of its groups.
    pub(super) count: usize,
    /// The number of its indices: its rows, or for axes the items of each group.
    pub(super) len: usize,
}

pub(super) enum Groups<'a> {
    /// Along `axes` of a view, from a place along the first on. Each place has `each` items of a group. If the source `may_pack`, it
    /// gets the view as its own, so that a device is sent only the items of a part and not the gaps between them.
    Axes {
        view: View,
        may_pack: bool,
        axes: &'a [usize],
        first: usize,
        each: usize,
    },
    Given {
        keys: Part<'a>,
        rows: Range<usize>,
    },
    Found {
        found: FoundGroups,
        rows: Range<usize>,
    },
}

impl Batch<'_> {
    /// The key of each group.
    ///
    /// # Safety
    ///
    /// `K` is the key of the batch's grouping.
    pub(super) unsafe fn keys<K: GroupKey>(&self) -> Result<Cow<'_, [K]>, Error> {
        // SAFETY: passed on from the caller. Only groups that were found have keys with bytes.
        unsafe {
            match &self.groups {
                Groups::Found { found, .. } => found.keys_on_host(),
                _ => Ok(std::slice::from_raw_parts(std::ptr::dangling(), self.count).into()),
            }
        }
    }

    /// Calls `work` with the part of `source` that has the items with these `numbers`, and with its cut. For keys, those are all.
    pub(super) fn with_part<O>(
        &self,
        source: &dyn Locate,
        numbers: Range<usize>,
        work: &mut dyn FnMut(&Part, Cut) -> Result<O, Error>,
    ) -> Result<O, Error> {
        let part = |rows: &Range<usize>| Part { source, rows: Some(rows.clone()), view: None };
        match self.groups {
            Groups::Given { ref keys, ref rows } => {
                work(&part(rows), Cut::Keys { keys, count: self.count, may_lack_keys: false })
                    .map_err(|error| match error {
                        Error::BadKey { index, key, count } => {
                            Error::BadKey { index: rows.start + index, key, count }
                        }
                        error => error,
                    })
            }
            Groups::Found { ref found, ref rows } => work(&part(rows), found.cut()),
            Groups::Axes { ref view, may_pack, axes, first, each } => {
                let places = numbers.start / each..numbers.end.div_ceil(each);
                let (rows, slab) = view.slab(first + places.start..first + places.end);
                let strides = slab.dimensions().iter().map(|dimension| dimension.stride).collect();
                let shaped =
                    Shaped { shape: slab.shape(), strided: Some((slab.offset(), strides)) };
                let numbers =
                    &(numbers.start - places.start * each..numbers.end - places.start * each);
                let cut = Cut::PartOfAxes { shape: (!may_pack).then_some(&shaped), axes, numbers };
                work(&Part { view: may_pack.then_some(&slab), ..part(&rows) }, cut)
            }
        }
    }
}

/// The bytes of a row of `S` with so many more, unless the source lies on a device.
fn host_bytes<S: Source>(inputs: &Inputs, more: usize) -> usize {
    if inputs.arrays.iter().any(|array| array.device.is_some()) { 0 } else { S::Table::COST + more }
}

/// The extent of a source whose keys have so many bytes.
fn extent_of_rows<S: Source>(source: &S, key_bytes: usize) -> Result<Extent, Error> {
    let inputs = Inputs::of_sequence(source, Purpose::AnyBackend)?;
    Ok(Extent {
        layout: Layout::Keys,
        places: inputs.len(),
        host_bytes: host_bytes::<S>(&inputs, key_bytes),
    })
}

impl<I: Integers> Batches for Keyed<I> {
    type Key = ();

    fn entry<O>((): (), output: O) -> O {
        output
    }

    fn extent<S: Source, P: Pipeline<S::Item>>(query: &Query<S, P, Self>) -> Result<Extent, Error> {
        let extent = extent_of_rows(&query.source, size_of::<I::Item>())?;
        check_lengths(extent.places, len(&crate::over(&query.grouping.0))?).map(|()| extent)
    }

    fn batch<S: Source, P: Pipeline<S::Item>>(
        query: &Query<S, P, Self>,
        rows: Range<usize>,
    ) -> Result<Batch<'_>, Error> {
        let keys = Part { source: &query.grouping.0, rows: Some(rows.clone()), view: None };
        Ok(Batch { count: query.grouping.1, len: rows.len(), groups: Groups::Given { keys, rows } })
    }
}

impl<K: Origin> Batches for GroupBy<K, false> {
    type Key = K::Key;

    fn entry<O>(key: K::Key, output: O) -> (K::Key, O) {
        (key, output)
    }

    fn extent<S: Source, P: Pipeline<S::Item>>(query: &Query<S, P, Self>) -> Result<Extent, Error> {
        extent_of_rows(&query.source, size_of::<K::Key>())
    }

    fn batch<S: Source, P: Pipeline<S::Item>>(
        query: &Query<S, P, Self>,
        rows: Range<usize>,
    ) -> Result<Batch<'_>, Error> {
        let scope =
            Scope { engine: query.engine.as_ref(), rows: Some(rows.clone()), overwritten: None };
        let found = query.grouping.find(&query.source, &query.pipeline, scope)?;
        Ok(Batch {
            count: found.keys().len,
            len: rows.len(),
            groups: Groups::Found { found, rows },
        })
    }
}

impl Along {
    /// The arrays of `source`, its view, and its groups.
    fn locate<'a>(&self, source: &'a dyn Locate) -> Result<(Inputs<'a>, View, Axes), Error> {
        let mut inputs = Inputs::new(Purpose::AnyBackend);
        inputs.add_source(source)?;
        self.0.as_ref().map_or(Ok(()), |_| inputs.check_sequence())?;
        let view = inputs.view_in(self.0.as_ref())?;
        let axes = Axes::new(&view, &self.1)?;
        match self.1.contains(&0) {
            true => Ok((inputs, view, axes)),
            false => Err(Error::BadShape(format!(
                "batches follow each other along the axis 0, which {:?} lacks",
                self.1
            ))),
        }
    }
}

impl Batches for Along {
    type Key = ();
    const HAS_AXES: bool = true;

    fn entry<O>((): (), output: O) -> O {
        output
    }

    fn extent<S: Source, P: Pipeline<S::Item>>(query: &Query<S, P, Self>) -> Result<Extent, Error> {
        let ((inputs, view, _), mut axes) =
            (query.grouping.locate(&query.source)?, query.grouping.1.clone());
        let (places, rest) = (view.dimensions()[0].len, view.shape().split_off(1));
        axes.sort_unstable();
        let host_bytes =
            host_bytes::<S>(&inputs, 0).saturating_mul(view.span().len().div_ceil(places.max(1)));
        Ok(Extent { layout: Layout::Axes { rest, axes }, places, host_bytes })
    }

    fn batch<S: Source, P: Pipeline<S::Item>>(
        query: &Query<S, P, Self>,
        places: Range<usize>,
    ) -> Result<Batch<'_>, Error> {
        let (Self(shape, axes), (inputs, view, groups)) =
            (&query.grouping, query.grouping.locate(&query.source)?);
        let each = axes
            .iter()
            .filter(|&&axis| axis > 0)
            .map(|&axis| view.dimensions()[axis].len)
            .product();
        let (count, may_pack) = (
            groups.groups().count(),
            shape.is_none() && inputs.view.is_some()
                || !S::Table::HOLDS_POSITION && host_bytes::<S>(&inputs, 0) > 0,
        );
        Ok(Batch {
            count,
            len: places.len() * each,
            groups: Groups::Axes { view, may_pack, axes, first: places.start, each },
        })
    }
}
