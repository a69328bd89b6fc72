//! ndarray's arrays and views as sources, and as results.

use std::marker::PhantomData;

use ndarray::{ArrayBase, ArrayD, ArrayRef, Data, Dimension};
use reduce_core::decode::{Decode, Stored};
use reduce_core::groups::View;
use reduce_core::input::Array;

use crate::destination::Room;
use crate::inputs::Inputs;
use crate::{Error, Many, Pipeline, Query, Reducer, Reducible, Source};

fn locate<'a, T: Reducible, D: Dimension>(
    array: &'a ArrayRef<T, D>,
    inputs: &mut Inputs<'a>,
) -> Result<(), Error> {
    let backwards = array.shape().iter().zip(array.strides()).filter(|(_, stride)| **stride < 0);
    let offset = backwards.map(|(len, stride)| len.saturating_sub(1) * stride.unsigned_abs()).sum();
    let view = View::strided(offset, array.shape(), array.strides(), usize::MAX)?;
    let has_gaps = array.as_slice_memory_order().is_none();
    // SAFETY: the view has the array's own items, from the one with the least address on.
    unsafe { inputs.add_view(array.as_ptr().wrapping_sub(offset), view, has_gaps) }
}

macro_rules! sources {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        /// It has its own shape, and is read in place, in any layout.
        impl<T: Reducible, D: Dimension, $($generics)*> Source for $ty {
            type Item = T;
            type Table = Array<T>;
            const HAS_SHAPE: bool = true;

            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                locate(self, inputs)
            }

            fn on_host(&self) -> Option<&[T]> {
                self.as_slice()
            }

            fn decoder(&self) -> impl Decode<Row = T, Item = T> {
                Stored(PhantomData)
            }
        }
    )+};
}

sources!([] ArrayRef<T, D>, [S: Data<Elem = T>] ArrayBase<S, D, T>);

impl<S: Source, P: Pipeline<S::Item>, G: Many> Query<S, P, G> {
    /// Runs any reducer, and gives the results as an array: of the axes that are left, or else of
    /// one axis. It needs the feature `ndarray-0_17`.
    ///
    /// ```
    /// use reducible::ndarray::array;
    /// use reducible::prelude::*;
    ///
    /// let cube = array![[[1, 2], [3, 4]], [[8, 7], [6, 5]]];
    /// let maxima = over(cube.t()).axes(&[1]).reduce_array(Max)?;
    /// assert_eq!(maxima, array![[3, 8], [4, 7]].into_dyn());
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn reduce_array<R: Reducer<P::Item>>(
        self,
        reducer: R,
    ) -> Result<ArrayD<G::Entry<R::Output>>, Error> {
        let mut results = Vec::new();
        let shape = self.fill(reducer, Room::New(&mut results))?;
        Ok(ArrayD::from_shape_vec(shape, results).expect("the results have that shape"))
    }
}
