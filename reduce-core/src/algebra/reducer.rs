//! The `Reducer` trait.

use reduce_derive::device;

use crate::Reducible;
use crate::algebra::members::{List, Makeup, Visitor};

/// Turns items of type `T` into a state, and the state into an output.
///
/// Each leaf of 16 consecutive items starts from [`identity`](Self::identity) and
/// [`push`](Self::push)es them left to right. Neighbouring states are then
/// [`merge`](Self::merge)d, left with right, in a fixed tree. So `merge` must be associative,
/// up to rounding, and need not commute.
///
/// Put `#[device]` on the impl to run it on a GPU. The reducer's fields are kernel arguments:
/// a new value compiles nothing.
///
/// ```
/// use reducible::prelude::*;
///
/// #[derive(Clone, Copy, Reducible)]
/// struct Above {
///     limit: f32,
/// }
///
/// #[device]
/// impl Reducer<f32> for Above {
///     type State = u64;
///     type Output = u64;
///     const ANY_ORDER: bool = true;
///
///     fn identity(&self) -> u64 { 0 }
///     fn push(&self, state: &mut u64, item: f32, _index: usize) { *state += u64::from(item > self.limit) }
///     fn merge(&self, state: &mut u64, next: &u64) { *state += *next }
///     fn finish(&self, state: u64) -> u64 { state }
/// }
///
/// assert_eq!(over(&[0.5, 2.0, 3.0]).reduce(Above { limit: 1.0 })?, 2);
/// # Ok::<(), reducible::Error>(())
/// ```
#[device]
#[diagnostic::on_unimplemented(message = "`{Self}` cannot reduce items of type `{T}`")]
pub trait Reducer<T: Reducible>: Reducible {
    /// What is known about a run of items. That of a built-in may change, so name it only as `R::State`.
    type State: Reducible;

    /// The result.
    type Output: Reducible;

    /// Whether the result is exactly the same for any order and grouping of the items.
    ///
    /// If so, a backend walks them as it likes, which is often faster. This holds for integer
    /// sums, counts and extremes. It does not hold for float sums.
    const ANY_ORDER: bool = false;

    /// Whether there is no result without an item.
    ///
    /// If so, and nothing was pushed, the call gives `Error::Empty` and
    /// [`finish`](Self::finish) is not called.
    const NEEDS_ITEMS: bool = false;

    /// The state of no items. Merging it into any state must change nothing.
    fn identity(&self) -> Self::State;

    /// Adds `item`, which stands at `index` in the input or its group, after the items of `state`.
    fn push(&self, state: &mut Self::State, item: T, index: usize);

    /// Adds the items of `next` after those of `state`.
    fn merge(&self, state: &mut Self::State, next: &Self::State);

    /// The result for the items of `state`. It may run on either backend.
    fn finish(&self, state: Self::State) -> Self::Output;

    // The rest describes a reducer that is made of others. Only this library's override it.

    #[doc(hidden)]
    const __MAKEUP: Makeup = Makeup::single::<Self::State>(Self::ANY_ORDER);

    /// Whether a push does nothing but widen the item and add it.
    #[doc(hidden)]
    const __ADDS: bool = false;

    /// Whether it keeps a few items and turns most away. Any grouping of the items then gives the same
    /// result, and nothing notices if one is looked at twice.
    #[doc(hidden)]
    const __SELECTS: bool = false;

    /// If this is false, pushing `item` changes neither `state` nor any that follows from it.
    #[doc(hidden)]
    #[__host]
    #[inline(always)]
    fn __may_take(&self, _state: &Self::State, _item: T, _index: usize) -> bool {
        true
    }

    /// The number of its counters, if a push does nothing but add 1 to one of them. Else it is 0.
    #[doc(hidden)]
    const __COUNTERS: u32 = 0;

    /// The counter that pushing `item` adds to, or `__COUNTERS` for none.
    #[doc(hidden)]
    #[__host]
    #[inline(always)]
    fn __counter(&self, _item: T, _index: usize) -> u32 {
        Self::__COUNTERS
    }

    /// The state in which each counter has this count.
    #[doc(hidden)]
    #[__host]
    fn __counted(&self, _count: impl Fn(usize) -> usize) -> Self::State {
        self.identity()
    }

    /// Whether a member needs items, and its own filter has left it none.
    #[doc(hidden)]
    fn __lacks_items(&self, _state: &Self::State) -> bool {
        false
    }

    /// Whether a member's exact result does not fit its type.
    #[doc(hidden)]
    fn __overflows(&self, _state: &Self::State) -> bool {
        false
    }

    /// Whether a mask may skip an item, whose key then need not be valid.
    #[doc(hidden)]
    const __MASKS: bool = false;

    /// Whether a mask skips this item.
    #[doc(hidden)]
    fn __is_masked(&self, _item: T, _index: usize) -> bool {
        false
    }

    /// Shows `visitor` each member, with its part of two states.
    #[doc(hidden)]
    #[__host]
    #[inline(always)]
    fn __visit(&self, state: &mut Self::State, other: &mut Self::State, visitor: impl Visitor) {
        visitor.member(self, state, other);
    }

    /// Lists the same members.
    #[doc(hidden)]
    #[__host]
    fn __list(list: List) {
        list.add::<T, Self>();
    }
}
