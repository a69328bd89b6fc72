//! `Histogram`. `floats` and `integers` each find the bins of their kind of item.

mod floats;
mod integers;

use std::ops::RangeInclusive;

use reduce_derive::{Reducible, device};

use self::floats::FloatEdges;
use self::integers::IntegerEdges;
use crate::host::in_default_mode;
use crate::number::Measure;
use crate::{Error, Reducer};

/// The number of items in each of `BINS` equal parts of a range, as [`Bins`].
///
/// A bin includes its lower edge, and the last one also its upper edge. `BINS` is from 1 to 1024.
/// Integers are compared with the exact edges. Floats are compared with those edges rounded to their
/// own type, as in NumPy. [`edges`](Self::edges) gives either kind.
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

/// Where an item lies. Its bin means nothing if any of the flags is set, of which the last counts.
#[derive(Clone, Copy, Reducible)]
pub struct Place {
    /// Any number past the last bin stands for that one.
    bin: u32,
    is_below: bool,
    is_above: bool,
    is_nan: bool,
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
            Ok(Self { floats: FloatEdges::between(low, high), integers })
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

/// What [`Histogram`] gives. Every item is counted once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reducible)]
#[non_exhaustive]
pub struct Bins<const BINS: usize> {
    /// The items in each bin.
    pub counts: [usize; BINS],
    /// The items below the range.
    pub below: usize,
    /// The items above the range.
    pub above: usize,
    /// The NaNs.
    pub nan: usize,
}

#[device]
impl<T: Binnable, const BINS: usize> Reducer<T> for Histogram<BINS> {
    type State = Bins<BINS>;
    type Output = Bins<BINS>;
    const ANY_ORDER: bool = true;
    const __COUNTERS: u32 = BINS as u32 + 3;

    fn identity(&self) -> Bins<BINS> {
        Bins { counts: [0; BINS], below: 0, above: 0, nan: 0 }
    }

    fn push(&self, state: &mut Bins<BINS>, item: T, _index: usize) {
        let Place { bin, is_below, is_above, is_nan } = item.place(self);
        let bin = bin as usize;
        let mut counter =
            if bin < BINS { &mut state.counts[bin] } else { &mut state.counts[BINS - 1] };
        // As selections, these let a GPU work on several items at once.
        if is_below {
            counter = &mut state.below;
        }
        if is_above {
            counter = &mut state.above;
        }
        if is_nan {
            counter = &mut state.nan;
        }
        *counter += 1;
    }

    fn merge(&self, state: &mut Bins<BINS>, next: &Bins<BINS>) {
        for bin in 0..BINS {
            state.counts[bin] += next.counts[bin];
        }
        state.below += next.below;
        state.above += next.above;
        state.nan += next.nan;
    }

    fn finish(&self, state: Bins<BINS>) -> Bins<BINS> {
        state
    }

    #[__host]
    #[inline(always)]
    fn __counter(&self, item: T, _index: usize) -> u32 {
        let Place { bin, is_below, is_above, is_nan } = item.place(self);
        let mut counter = bin.min(BINS as u32 - 1);
        for (is_outside, number) in [(is_below, 0), (is_above, 1), (is_nan, 2)] {
            counter = if is_outside { BINS as u32 + number } else { counter };
        }
        counter
    }

    #[__host]
    fn __counted(&self, count: impl Fn(usize) -> usize) -> Bins<BINS> {
        let [below, above, nan] = [BINS, BINS + 1, BINS + 2].map(&count);
        Bins { counts: std::array::from_fn(count), below, above, nan }
    }
}
