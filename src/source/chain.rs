//! Many arrays as one sequence.

use std::fmt;
use std::marker::PhantomData;

use reduce_core::algebra::decode::{Decode, Stored, Within};
use reduce_core::backend::RawArray;
use reduce_core::shape::MAX_ITEMS;
use reduce_core::shape::table::Array;

use super::{Inputs, Locate, apart, at_most};
use crate::{Error, Reducible, Source};

/// Arrays that follow each other, from [`chain`].
pub struct Chain<'a, S>(&'a [S]);

/// The items of all `arrays`, one after the other. Any query gives the bits that it gives for one array of them all.
///
/// The arrays are slices, vectors, buffers or any other source that is one array. They all lie on the host, or all on one GPU.
/// Otherwise the terminal gives [`Error::DifferentDevices`], unless only [`Engine::auto`](crate::Engine::auto) has put them there.
///
/// ```
/// use reducible::{chain, prelude::*};
///
/// let engine = Engine::auto();
/// let gradients = [engine.upload(&[3.0_f32, 4.0])?, engine.upload(&[12.0])?];
/// assert_eq!(over(chain(&gradients)).reduce((NormL2, ArgMax))?, (13.0, (2, 12.0)));
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// A reduction to one result reads the arrays in place, on a GPU in two launches however many they are. A query with groups,
/// prefixes, windows or a selection first copies them into one.
#[doc(alias("concat", "concatenate", "multi_tensor", "foreach"))]
pub fn chain<T, S: Source<Item = T, Table = Array<T>>>(arrays: &[S]) -> Chain<'_, S> {
    Chain(arrays)
}

impl<T: Reducible, S: Source<Item = T, Table = Array<T>>> Source for Chain<'_, S> {
    type Item = T;
    // As a tuple, the table is not that of a plain array, which offsets and captures have to be.
    type Table = (Array<T>,);

    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        add(
            inputs,
            &mut self.0.iter().map(|array| array as &dyn Locate),
            RawArray::on_host::<T>(&[]),
        )
    }

    #[inline]
    fn decoder(&self) -> impl Decode<Row = (T,), Item = T> {
        Within(Stored(PhantomData), Stored(PhantomData))
    }
}

/// Adds one array with the items of all `sources`, or `none` if there is no source.
fn add<'a>(
    inputs: &mut Inputs<'a>,
    sources: &mut dyn ExactSizeIterator<Item = &'a dyn Locate>,
    none: RawArray<'a>,
) -> Result<(), Error> {
    let (mut parts, mut len) = (reduce_core::host::reserve::<RawArray>(sources.len())?, 0);
    let mut each = Inputs::new(inputs.purpose);
    for source in sources {
        parts.push(each.take_only(source)?);
        len += parts[parts.len() - 1].len as u128;
    }
    inputs.add_owner_of(&each);
    let first = parts.first().copied().unwrap_or(none);
    let is_apart = |part: &&RawArray| match (first.device, part.device) {
        (Some(first), Some(other)) => {
            !std::ptr::addr_eq(first, other) && first.memory() != other.memory()
        }
        (first, other) => first.is_some() != other.is_some(),
    };
    if let Some(other) = parts.iter().find(is_apart) {
        inputs.apart = Some(Box::new(apart(first.device, other.device)));
    }
    inputs.add_length(at_most(MAX_ITEMS, len)?).map(|()| inputs.add_parts(parts, first))
}

impl<S> Clone for Chain<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Chain<'_, S> {}

impl<S> fmt::Debug for Chain<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chain").field("arrays", &self.0.len()).finish()
    }
}
