//! `BinCount`, on which every histogram is built.

use reduce_derive::{Reducible, device};

use crate::algebra::descriptor::Descriptor;
use crate::algebra::members::Visitor;
use crate::{Reducer, Reducible};

/// How often each bin number below `BINS` occurs, as [`Bins`]. Write `BinCount::<10>`.
///
/// The items are integers of up to 64 bits. A negative one counts as `below`, and one from `BINS` on as
/// `above`. `BINS` is from 1 to 1024. After a `map` from an item to its bin, this is a histogram with any
/// edges, at the speed of [`Histogram`](super::Histogram).
///
/// ```
/// use reducible::prelude::*;
///
/// let octaves = over(&[1_u32, 2, 3, 5, 900]).map(device_fn!(|x: u32| x.ilog2()));
/// let bins = octaves.reduce(BinCount::<4>)?;
/// assert_eq!((bins.counts, bins.above), ([1, 2, 1, 0], 1));
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct BinCount<const BINS: usize>;

/// What [`Histogram`](super::Histogram) and [`BinCount`] give. Every item is counted once.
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

impl<const BINS: usize> Bins<BINS> {
    /// The counter with this number: that of a bin, and after those `below`, `above` and `nan`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn counter_mut(&mut self, number: usize) -> Option<&mut usize> {
        match number.checked_sub(BINS) {
            None => Some(&mut self.counts[number]),
            Some(0) => Some(&mut self.below),
            Some(1) => Some(&mut self.above),
            Some(2) => Some(&mut self.nan),
            _ => None,
        }
    }
}

/// Where an item lies. Its bin means nothing if any of the flags is set, of which the last counts.
#[derive(Clone, Copy, Reducible)]
pub struct Place {
    /// Any number past the last bin stands for that one.
    pub(super) bin: u32,
    pub(super) is_below: bool,
    pub(super) is_above: bool,
    pub(super) is_nan: bool,
}

impl Place {
    /// The number of its counter, for [`Bins::counter_mut`].
    #[inline(always)]
    pub(super) fn counter<const BINS: usize>(self) -> u32 {
        let mut counter = self.bin.min(BINS as u32 - 1);
        counter = if self.is_below { BINS as u32 } else { counter };
        counter = if self.is_above { BINS as u32 + 1 } else { counter };
        if self.is_nan { BINS as u32 + 2 } else { counter }
    }
}

/// An item of [`BinCount`].
#[device]
#[diagnostic::on_unimplemented(message = "a bin's number is an integer, and `{Self}` is not one")]
pub trait BinNumber: Reducible {
    /// Where it lies among so many bins.
    fn among(self, bins: u32) -> Place;
}

#[device]
impl BinNumber for Place {
    fn among(self, _bins: u32) -> Place {
        self
    }
}

/// Each type is compared in the narrowest that holds both it and the number of bins.
macro_rules! bin_numbers {
    ($($($ty:ty)+ => $wide:ty, |$number:ident| $is_below:expr;)+) => {$($(
        #[device]
        impl BinNumber for $ty {
            fn among(self, bins: u32) -> Place {
                let $number = self as $wide;
                let is_above = $number >= bins as $wide;
                Place { bin: $number as u32, is_below: $is_below, is_above, is_nan: false }
            }
        }
    )+)+};
}

bin_numbers! {
    u8 u16 u32 => u32, |number| false;
    u64 usize => u64, |number| false;
    i8 i16 i32 => i32, |number| number < 0;
    i64 isize => i64, |number| number < 0;
}

#[device]
impl<T: BinNumber, const BINS: usize> Reducer<T> for BinCount<BINS> {
    type State = Bins<BINS>;
    type Output = Bins<BINS>;
    const ANY_ORDER: bool = true;
    const __DESCRIPTOR: Descriptor = {
        assert!(BINS > 0, "`BinCount` needs at least one bin");
        Descriptor { counts: true, ..Descriptor::member::<Bins<BINS>>(true, false) }
    };

    fn identity(&self) -> Bins<BINS> {
        Bins { counts: [0; BINS], below: 0, above: 0, nan: 0 }
    }

    fn push(&self, state: &mut Bins<BINS>, item: T, _index: usize) {
        let Place { bin, is_below, is_above, is_nan } = item.among(BINS as u32);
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
    fn __visit(&self, state: &mut Bins<BINS>, other: &mut Bins<BINS>, visitor: impl Visitor<T>) {
        visitor.counts(
            self,
            #[inline(always)]
            |item: T, _| item.among(BINS as u32).counter::<BINS>(),
            state,
            other,
        );
    }
}
