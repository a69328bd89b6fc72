//! Sources that see a sequence in a shape, with any strides: `strided`, `broadcast` and `pairs`.

use std::fmt;

use reduce_core::algebra::decode::{Decode, Unravel, Within};
use reduce_core::shape::View;
use reduce_core::shape::table::Table;

use super::{Inputs, Locate, Purpose, Row};
use crate::{Error, Source};

/// A source with a shape and a layout of its own, from [`strided`] or [`broadcast`].
#[derive(Clone)]
pub struct Strided<S> {
    source: S,
    shape: Vec<usize>,
    layout: Layout,
}

#[derive(Clone, Debug)]
enum Layout {
    Strides { offset: usize, strides: Vec<isize> },
    Along { axes: Vec<usize> },
}

/// Sees some of `source` as an array of this shape, as [`Query::strided`](crate::Query::strided) does, but as a source.
///
/// So each member of a tuple can have a layout of its own, on the host as on a GPU.
///
/// ```
/// use reducible::{prelude::*, strided};
///
/// // The diagonal of the square of a matrix.
/// let matrix = [1.0_f32, 2.0, 3.0, 4.0];
/// let transposed = strided(&matrix, 0, &[2, 2], &[1, 2]);
/// assert_eq!(over((&matrix, transposed)).axes(&[1]).reduce(Dot)?, [7.0, 22.0]);
/// # Ok::<(), reducible::Error>(())
/// ```
pub fn strided<S: Source>(
    source: S,
    offset: usize,
    shape: &[usize],
    strides: &[isize],
) -> Strided<S> {
    Strided {
        source,
        shape: shape.to_vec(),
        layout: Layout::Strides { offset, strides: strides.to_vec() },
    }
}

/// Lays `source` along some `axes` of a shape, and repeats it along the others. Nothing is copied.
///
/// The source has an item for each place along those axes, of which the last in `axes` varies fastest. Otherwise the terminal
/// gives [`Error::BadShape`].
///
/// ```
/// use reducible::{broadcast, prelude::*};
///
/// let matrix = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0];
/// let times_vector = over((&matrix, broadcast(&[1.0_f32, 0.0, -1.0], &[2, 3], &[1])));
/// assert_eq!(times_vector.axes(&[1]).reduce(Dot)?, [-2.0, -2.0]);
/// # Ok::<(), reducible::Error>(())
/// ```
pub fn broadcast<S: Source>(source: S, shape: &[usize], axes: &[usize]) -> Strided<S> {
    Strided { source, shape: shape.to_vec(), layout: Layout::Along { axes: axes.to_vec() } }
}

/// Each item of one source with each of another, from [`pairs`].
#[derive(Clone, Copy)]
pub struct Pairs<A, B>(A, B);

/// The array of the shape `[a.len(), b.len()]` whose item at `[i, j]` is `(a[i], b[j])`. It takes no memory.
///
/// ```
/// use reducible::{pairs, prelude::*};
///
/// // The nearest centre to each point.
/// let (points, centres) = ([0.5_f32, 9.0, 4.0], [10.0_f32, 0.0]);
/// let distances = over(pairs(&points, &centres)).map(device_fn!(|(a, b): (f32, f32)| (a - b).abs()));
/// assert_eq!(distances.axes(&[1]).argmin()?, [(1, 0.5), (0, 1.0), (1, 4.0)]);
/// # Ok::<(), reducible::Error>(())
/// ```
#[doc(alias("outer", "cartesian_product", "cdist"))]
pub fn pairs<A: Source, B: Source>(a: A, b: B) -> Pairs<A, B> {
    Pairs(a, b)
}

/// Adds the arrays of a plain sequence in `view`.
fn add<'a, S: Source>(
    inputs: &mut Inputs<'a>,
    sequence: &Inputs<'a>,
    view: &View,
) -> Result<(), Error> {
    inputs.add_views_of(sequence, |_| view.clone());
    if S::Table::HOLDS_POSITION { inputs.add_numbers(view) } else { Ok(()) }
}

/// The decoder of `source` in a view. Only a source that computes items from their positions needs that view.
#[inline]
fn decoder<S: Source>(
    source: &S,
    view: impl FnOnce() -> Result<View, Error>,
) -> impl Decode<Row = (Row<S>,), Item = S::Item> {
    // A bad view is refused before any item is decoded.
    let view = S::Table::HOLDS_POSITION.then(view).and_then(Result::ok);
    Within(S::Table::repositioned(Unravel::new(view.as_ref())), source.decoder())
}

fn len(source: &dyn Locate) -> Result<usize, Error> {
    Inputs::of_sequence(source, Purpose::AnyBackend).map(|inputs| inputs.len())
}

impl<S> Strided<S> {
    fn view(&self, len: usize) -> Result<View, Error> {
        match &self.layout {
            Layout::Strides { offset, strides } => {
                View::strided(*offset, &self.shape, strides, len)
            }
            Layout::Along { axes } => View::broadcast(&self.shape, axes, len),
        }
    }
}

impl<S: Source> Source for Strided<S> {
    type Item = S::Item;
    // As a tuple, the table is not that of a plain array, which offsets and captures have to be.
    type Table = (S::Table,);
    const HAS_SHAPE: bool = true;

    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        let sequence = Inputs::of_sequence(&self.source, inputs.purpose)?;
        add::<S>(inputs, &sequence, &self.view(sequence.len())?)
    }

    #[inline]
    fn decoder(&self) -> impl Decode<Row = Row<Self>, Item = S::Item> {
        decoder(&self.source, || self.view(len(&self.source)?))
    }
}

impl<A: Source, B: Source> Source for Pairs<A, B> {
    type Item = (A::Item, B::Item);
    type Table = ((A::Table,), (B::Table,));
    const HAS_SHAPE: bool = true;

    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        let (a, b) = (
            Inputs::of_sequence(&self.0, inputs.purpose)?,
            Inputs::of_sequence(&self.1, inputs.purpose)?,
        );
        add::<A>(inputs, &a, &side([a.len(), b.len()], 0)?)?;
        add::<B>(inputs, &b, &side([a.len(), b.len()], 1)?)
    }

    #[inline]
    fn decoder(&self) -> impl Decode<Row = Row<Self>, Item = Self::Item> {
        let view = move |axis| side([len(&self.0)?, len(&self.1)?], axis);
        (decoder(&self.0, move || view(0)), decoder(&self.1, move || view(1)))
    }
}

/// The view of the source that lies along one axis of pairs.
fn side(shape: [usize; 2], axis: usize) -> Result<View, Error> {
    View::broadcast(&shape, &[axis], shape[axis])
}

impl<S> fmt::Debug for Strided<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Strided")
            .field("shape", &self.shape)
            .field("layout", &self.layout)
            .finish_non_exhaustive()
    }
}

impl<A, B> fmt::Debug for Pairs<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pairs").finish_non_exhaustive()
    }
}
