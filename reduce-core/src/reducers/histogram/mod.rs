//! `Histogram`. `floats`, `integers` and `bytes` each find the bins of their kind of item.

mod bytes;
mod floats;
mod integers;

use std::ops::RangeInclusive;

use reduce_derive::{Reducible, device};

use self::bytes::ByteEdges;
use self::floats::FloatEdges;
use self::integers::IntegerEdges;
use super::bin_count::{BinCount, Bins, Place};
use crate::algebra::descriptor::Descriptor;
use crate::algebra::members::Visitor;
use crate::host::in_default_mode;
use crate::number::Measure;
use crate::{Error, Reducer};

/// The number of items in each of `BINS` equal parts of a range, as [`Bins`].
///
/// A bin includes its lower edge, and the last one also its upper edge. `BINS` is from 1 to 1024.
/// Integers are compared with the exact edges. Floats are compared with those edges rounded to their
/// own type, as in NumPy. [`edges`](Self::edges) gives either kind. For other edges, map each item to the
/// number of its bin, and use [`BinCount`].
///
/// ```
/// use reducible::prelude::*;
///
/// let bins = over(&[0.1_f32, 0.7, 1.0, 5.0]).reduce(Histogram::<2>::new(0.0..=1.0)?)?;
/// assert_eq!((bins.counts, bins.above), ([1, 2], 1));
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
pub struct Histogram<const BINS: usize> {
    floats: FloatEdges<BINS>,
    integers: IntegerEdges<BINS>,
    bytes: ByteEdges,
}

/// An item of a histogram.
#[device]
pub trait Binnable: Measure {
    /// The type of the edges that it is compared with.
    type Edge;

    /// The item itself, if it is an integer.
    #[__host]
    fn integer(self) -> Option<i128>;

    #[__host]
    fn edge<const BINS: usize>(histogram: &Histogram<BINS>, number: usize) -> Self::Edge;

    fn place<const BINS: usize>(self, histogram: &Histogram<BINS>) -> Place;
}

impl<const BINS: usize> Histogram<BINS> {
    /// The bins of `range`, as in `Histogram::<256>::new(0.0..=1.0)`. A new range compiles nothing.
    /// Its ends can be of any type that the items can.
    ///
    /// # Errors
    ///
    /// [`Error::BadRange`] unless the range's width is finite, and so far above zero that `BINS`
    /// divided by it is finite too.
    pub fn new<T: Binnable>(range: RangeInclusive<T>) -> Result<Self, Error> {
        const { assert!(BINS > 0, "a histogram needs at least one bin") };
        const { assert!(BINS < 1 << 20, "a histogram has too many bins") };
        let (start, end) = range.into_inner();
        in_default_mode(|| {
            let (low, high) = (start.double(), end.double());
            let scale = BINS as f64 / (high - low);
            let integers = match start.integer().zip(end.integer()) {
                Some((low, high)) if low < high => IntegerEdges::between_integers(low, high),
                None if scale > 0.0 && scale.is_finite() => IntegerEdges::between_floats(low, high),
                _ => return Err(Error::BadRange(format!("{low:?}..={high:?}"))),
            };
            Ok(Self {
                floats: FloatEdges::between(low, high),
                integers,
                bytes: integers.of_bytes(),
            })
        })
    }

    /// The `BINS + 1` edges for items of the type `T`.
    ///
    /// Bin `i` has the items from edge `i` up to edge `i + 1`, which only the last bin includes. For floats
    /// the edges are of the type `T`, and an infinity lies outside even if they round to one. For integers they
    /// are `i128`s: the least integer of each bin, and then the greatest of the range.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let histogram = Histogram::<4>::new(0..=10)?;
    /// assert_eq!(histogram.edges::<f32>(), [0.0, 2.5, 5.0, 7.5, 10.0]);
    /// assert_eq!(histogram.edges::<u8>(), [0, 3, 5, 8, 10]);
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn edges<T: Binnable>(&self) -> Vec<T::Edge> {
        in_default_mode(|| (0..=BINS).map(|number| T::edge(self, number)).collect())
    }
}

#[device]
impl<T: Binnable, const BINS: usize> Reducer<T> for Histogram<BINS> {
    type State = Bins<BINS>;
    type Output = Bins<BINS>;
    const ANY_ORDER: bool = true;
    const __DESCRIPTOR: Descriptor = <BinCount<BINS> as Reducer<Place>>::__DESCRIPTOR;

    fn identity(&self) -> Bins<BINS> {
        <BinCount<BINS> as Reducer<Place>>::identity(&BinCount)
    }

    fn push(&self, state: &mut Bins<BINS>, item: T, index: usize) {
        BinCount::<BINS>.push(state, item.place(self), index);
    }

    fn merge(&self, state: &mut Bins<BINS>, next: &Bins<BINS>) {
        <BinCount<BINS> as Reducer<Place>>::merge(&BinCount, state, next);
    }

    fn finish(&self, state: Bins<BINS>) -> Bins<BINS> {
        state
    }

    #[__host]
    #[inline(always)]
    fn __visit(&self, state: &mut Bins<BINS>, other: &mut Bins<BINS>, visitor: impl Visitor<T>) {
        visitor.counts(
            self,
            #[inline(always)]
            |item: T, _| item.place(self).counter::<BINS>(),
            state,
            other,
        );
    }
}
