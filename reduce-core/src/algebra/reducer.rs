//! The `Reducer` trait.

use reduce_derive::device;

use crate::Reducible;
use crate::algebra::descriptor::Descriptor;
use crate::algebra::fieldwise::Fieldwise;
use crate::algebra::members::{List, Visitor};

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

    /// Whether the reducer keeps a few items and turns most away, as an argmax or a top-k list does.
    ///
    /// If so, the CPU asks [`may_change`](Self::may_change) about many items at once, and pushes only
    /// those that may. Any grouping of the items, in their order, then has to give exactly the same result.
    const SELECTS: bool = false;

    /// The state of no items. Merging it into any state must change nothing.
    fn identity(&self) -> Self::State;

    /// Adds `item`, which stands at `index` in the input or its group, after the items of `state`.
    fn push(&self, state: &mut Self::State, item: T, index: usize);

    /// Adds the items of `next` after those of `state`.
    fn merge(&self, state: &mut Self::State, next: &Self::State);

    /// The result for the items of `state`. It may run on either backend.
    fn finish(&self, state: Self::State) -> Self::Output;

    /// Whether pushing `item` may change `state`. It is asked only if [`SELECTS`](Self::SELECTS) is set.
    ///
    /// If it is false, pushing the item must change neither this state nor any that more items make of
    /// it. `true` is always right. It may be asked about an item several times, and it is fastest as one
    /// comparison with no branch. `check::laws` tests it.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// /// The index and the value of the last of the greatest items.
    /// #[derive(Clone, Copy, Reducible)]
    /// struct LastPeak;
    ///
    /// #[device]
    /// impl Reducer<u32> for LastPeak {
    ///     type State = (usize, u32);
    ///     type Output = (usize, u32);
    ///     const SELECTS: bool = true;
    ///
    ///     fn identity(&self) -> (usize, u32) { (0, 0) }
    ///     fn push(&self, state: &mut (usize, u32), item: u32, index: usize) { self.merge(state, &(index, item)) }
    ///     fn merge(&self, state: &mut (usize, u32), next: &(usize, u32)) {
    ///         if next.1 > state.1 || next.1 == state.1 && next.0 > state.0 { *state = *next }
    ///     }
    ///     fn finish(&self, state: (usize, u32)) -> (usize, u32) { state }
    ///     fn may_change(&self, state: &(usize, u32), item: u32, _index: usize) -> bool { item >= state.1 }
    /// }
    ///
    /// reducible::check::laws(over(&[4, 9, 2, 9, 1]), LastPeak, 0.0)?;
    /// assert_eq!(over(&[4, 9, 2, 9, 1]).reduce(LastPeak)?, (3, 9));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    fn may_change(&self, _state: &Self::State, _item: T, _index: usize) -> bool {
        true
    }

    // The rest serves a reducer that is made of others, and only this library overrides it. The methods
    // cannot move into the descriptor, because they have twins or are generic.

    #[doc(hidden)]
    const __DESCRIPTOR: Descriptor = Descriptor {
        members_borrow: Self::TYPE.borrows(),
        ..Descriptor::member::<Self::State>(Self::ANY_ORDER, Self::SELECTS)
    };

    /// How the state of a reducer that is one member merges field by field.
    #[doc(hidden)]
    const __FIELDWISE: Fieldwise = Fieldwise::Opaque;

    /// [`NEEDS_ITEMS`](Self::NEEDS_ITEMS) for this value, in which a member may be `None`.
    #[doc(hidden)]
    fn __needs_items(&self) -> bool {
        Self::NEEDS_ITEMS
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

    /// Whether a mask skips this item.
    #[doc(hidden)]
    fn __is_masked(&self, _item: T, _index: usize) -> bool {
        false
    }

    /// Shows `visitor` each member, with its part of two states.
    #[doc(hidden)]
    #[__host]
    #[inline(always)]
    fn __visit(&self, state: &mut Self::State, other: &mut Self::State, visitor: impl Visitor<T>) {
        visitor.member(self, state, other);
    }

    /// Lists the members for the IR, without the adaptors before them.
    #[doc(hidden)]
    #[__host]
    fn __list(list: List) {
        list.add::<T, Self>();
    }
}
