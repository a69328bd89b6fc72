//! `Sum`, `Product` and `WrappingSum`.

use num_traits::PrimInt;
use reduce_derive::{Reducible, device};

use crate::Reducer;
use crate::algebra::descriptor::Descriptor;
use crate::algebra::monoid::Merge;
use crate::number::{Addend, Factor, Widen};

/// The sum, or +0 for no items. That of integers is exact, or else `Error::Overflow`.
///
/// | Items | Accumulated in and returned as |
/// |---|---|
/// | `bool`, `u8`, `u16`, `u32` | `u64` |
/// | `i8`, `i16`, `i32` | `i64` |
/// | `u64`, `usize`, `u128` | `u128` |
/// | `i64`, `isize`, `i128` | `i128` |
/// | `f16`, `bf16`, `f32` | `f32` |
/// | `f64`, `Complex<f32>`, `Complex<f64>` | the same type |
/// | an array of those, or a matrix of nalgebra's | the same kind, element by element |
/// | a vector of glam's | the same type, but an array for integers |
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over(&[200_u8, 100]).reduce((Sum, WrappingSum))?, (300_u64, 44_u8));
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Sum;

/// The product, or 1 for no items. It widens as [`Sum`] does, and then integers wrap.
///
/// That of real floats neither overflows nor underflows on the way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Product;

/// The sum of integers in their own type, which wraps. No items give 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct WrappingSum;

of_addends!([T: Addend] Sum: |item: T| -> T { item }
    const __DESCRIPTOR: Descriptor =
        Descriptor { adds: true, ..Descriptor::member::<Self::State>(<Self as Reducer<T>>::ANY_ORDER, false) };
);
of_terms!([T: PrimInt + Merge<Sum>] WrappingSum: |item: T| -> T { item } by Sum);

#[device]
impl<T: Widen> Reducer<T> for Product {
    type State = <T::Wide as Factor>::Running;
    type Output = T::Wide;
    const ANY_ORDER: bool = <Self::State as Merge<Product>>::ANY_ORDER;

    fn identity(&self) -> Self::State {
        <Self::State as Merge<Product>>::neutral()
    }

    fn push(&self, state: &mut Self::State, item: T, _index: usize) {
        item.to_wide().multiply_into(state);
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        <Self::State as Merge<Product>>::absorb(state, next);
    }

    fn finish(&self, state: Self::State) -> T::Wide {
        <T::Wide as Factor>::from_running(state)
    }
}
