//! `Histogram`.

use std::ops::RangeInclusive;

use reduce_derive::{Reducible, device};

use crate::float_mode::in_default_mode;
use crate::number::Measure;
use crate::{Error, Reducer};

/// The number of items in each of `BINS` equal parts of a range, as [`Bins`].
///
/// A bin includes its lower edge, and the last one also its upper edge. `BINS` is from 1 to 1024.
/// Bins are found in `f64`, so an item within its rounding of an edge may fall on either side.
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
    low: f64,
    high: f64,
    /// Bins per unit, rounded up, so that an item at an exact distance from `low` that is on an
    /// edge never falls short of it.
    scale: f64,
}

impl<const BINS: usize> Histogram<BINS> {
    /// The bins of `range`, as in `Histogram::<256>::new(0.0..=1.0)`. A new range compiles nothing.
    /// Its ends can be of any type that the items can.
    ///
    /// # Errors
    ///
    /// [`Error::BadRange`] unless the range's width is finite, and so far above zero that `BINS`
    /// divided by it is finite too.
    pub fn new<T: Measure>(range: RangeInclusive<T>) -> Result<Self, Error> {
        const { assert!(BINS > 0, "a histogram needs at least one bin") };
        const { assert!(BINS < 1 << 30, "a histogram has too many bins") };
        in_default_mode(|| Self::between(range.start().double(), range.end().double()))
    }

    fn between(low: f64, high: f64) -> Result<Self, Error> {
        let (width, bins) = (high - low, BINS as f64);
        let scale = bins / width;
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(Error::BadRange(format!("{low:?}..={high:?}")));
        }
        let is_short = scale.mul_add(width, -bins) < 0.0;
        Ok(Self { low, high, scale: if is_short { scale.next_up() } else { scale } })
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
impl<T: Measure, const BINS: usize> Reducer<T> for Histogram<BINS> {
    type State = Bins<BINS>;
    type Output = Bins<BINS>;
    const ANY_ORDER: bool = true;
    const __COUNTERS: u32 = BINS as u32 + 3;

    fn identity(&self) -> Bins<BINS> {
        Bins { counts: [0; BINS], below: 0, above: 0, nan: 0 }
    }

    fn push(&self, state: &mut Bins<BINS>, item: T, _index: usize) {
        let x = item.double();
        let bin = ((x - self.low) * self.scale) as u32 as usize;
        let mut counter =
            if bin < BINS { &mut state.counts[bin] } else { &mut state.counts[BINS - 1] };
        // As selections, these let a GPU work on several items at once.
        if x < self.low {
            counter = &mut state.below;
        }
        if x > self.high {
            counter = &mut state.above;
        }
        if x.is_nan() {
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

    /// The choice of `push`, as a number. The cast there saturates, which a CPU does one item at a time.
    #[__host]
    #[inline(always)]
    fn __counter(&self, item: T, _index: usize) -> u32 {
        let (x, bins) = (item.double(), BINS as f64);
        let bin = (x - self.low) * self.scale;
        let bin = if bin > 0.0 { bin } else { 0.0 };
        let mut counter = if bin < bins - 1.0 { bin } else { bins - 1.0 };
        for (is_outside, number) in [(x < self.low, 0.0), (x > self.high, 1.0), (x.is_nan(), 2.0)] {
            counter = if is_outside { bins + number } else { counter };
        }
        // SAFETY: it lies between 0 and `BINS + 2`, which `new` keeps within an `i32`.
        unsafe { counter.to_int_unchecked::<i32>() as u32 }
    }

    #[__host]
    fn __counted(&self, count: impl Fn(usize) -> usize) -> Bins<BINS> {
        let [below, above, nan] = [BINS, BINS + 1, BINS + 2].map(&count);
        Bins { counts: std::array::from_fn(count), below, above, nan }
    }
}
