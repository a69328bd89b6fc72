//! ndarray's arrays and views as sources, and its arrays as results, with the feature `ndarray-0_17`.
//!
//! An array brings its own shape, and is read in place in any layout. Arrays in one tuple or mask need
//! the same shape, but each may have strides of its own, so a broadcast is never copied. To go with offsets or keys,
//! or to get another shape, an array has to be in standard layout. Otherwise the call gives [`Error::BadShape`].
//!
//! ```
//! use reducible::ndarray_0_17::{ReduceArray, ndarray::array};
//! use reducible::prelude::*;
//!
//! let cube = array![[[1, 2], [3, 4]], [[8, 7], [6, 5]]];
//! assert_eq!(over(cube.t()).argmax()?, (1, 8));
//! let maxima = over(cube.t()).axes(&[1]).reduce_array(Max)?;
//! assert_eq!(maxima, array![[3, 8], [4, 7]].into_dyn());
//! # Ok::<(), reducible::Error>(())
//! ```

pub use ndarray;
use ndarray::{ArrayBase, ArrayD, ArrayRef, Data, Dimension};
use reduce_core::backend::RawArray;
use reduce_core::shape::View;
use reduce_core::shape::table::assert_readable;

use crate::engine::Goal;
use crate::query::collect;
use crate::source::{Inputs, array};
use crate::{Error, Many, Pipeline, Query, Reducer, Reducible, Source};

fn locate<'a, T: Reducible, D: Dimension>(
    array: &'a ArrayRef<T, D>,
    inputs: &mut Inputs<'a>,
) -> Result<(), Error> {
    let backwards = array.shape().iter().zip(array.strides()).filter(|(_, stride)| **stride < 0);
    let offset = backwards.map(|(len, stride)| len.saturating_sub(1) * stride.unsigned_abs()).sum();
    let view = View::strided(offset, array.shape(), array.strides(), usize::MAX)?;
    const { assert_readable::<T>() };
    // The view has the array's own items, from the one with the least address on.
    let span = std::ptr::slice_from_raw_parts(array.as_ptr().wrapping_sub(offset), view.span().end);
    inputs.add_view(RawArray::on_host(span), view);
    Ok(())
}

macro_rules! sources {
    ($([$($generics:tt)*] $ty:ty),+) => {$(array!(
        /// An ndarray array has a shape of its own: see [the module](self).
        [D: Dimension, $($generics)*] $ty {
            const HAS_SHAPE: bool = true;

            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                locate(self, inputs)
            }

            fn on_host(&self) -> Option<&[T]> {
                self.as_slice()
            }
        }
    );)+};
}

sources!([] ArrayRef<T, D>, [S: Data<Elem = T>] ArrayBase<S, D, T>);

/// The terminal that gives an array, for a [`Query`] of the items `T` with [`Many`] results.
///
/// This trait is sealed.
pub trait ReduceArray<T: Reducible, G: Many>: sealed::Sealed {
    /// Runs any reducer, and gives the results as an array: of the axes that are left, of the source's
    /// shape for its prefixes or windows, or else of one axis.
    ///
    /// # Errors
    ///
    /// Those of [`Query::reduce`].
    fn reduce_array<R: Reducer<T>>(self, reducer: R) -> Result<ArrayD<G::Entry<R::Output>>, Error>;
}

mod sealed {
    pub trait Sealed {}
    impl<S, P, G> Sealed for crate::Query<S, P, G> {}
}

impl<S: Source, P: Pipeline<S::Item>, G: Many> ReduceArray<P::Item, G> for Query<S, P, G> {
    fn reduce_array<R: Reducer<P::Item>>(
        self,
        reducer: R,
    ) -> Result<ArrayD<G::Entry<R::Output>>, Error> {
        let mut kept = None;
        // SAFETY: the room is for the grouping's entries.
        let results = unsafe {
            collect(|room| {
                G::submit_groups(
                    &self,
                    reducer,
                    Goal::Write { room, queue: None, shape: Some(&mut kept) },
                )
            })
        }?;
        let shape = kept.unwrap_or_else(|| vec![results.len()]);
        Ok(ArrayD::from_shape_vec(shape, results).expect("the results have that shape"))
    }
}
