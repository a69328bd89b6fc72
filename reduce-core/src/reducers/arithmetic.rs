//! `Sum`, `Product` and `WrappingSum`.

use num_traits::PrimInt;
use reduce_derive::Reducible;

use crate::monoid::Merge;
use crate::number::Widen;

/// The sum, or +0 for no items.
///
/// | Items | Accumulated in and returned as |
/// |---|---|
/// | `bool`, `u8`, `u16`, `u32` | `u64` |
/// | `i8`, `i16`, `i32` | `i64` |
/// | `u64`, `usize` | `u128` |
/// | `i64`, `isize` | `i128` |
/// | `f16`, `bf16`, `f32` | `f32` |
/// | `f64`, `Complex<f32>`, `Complex<f64>` | the same type |
/// | an array of those | an array, element by element |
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Product;

/// The sum of integers in their own type, which wraps. No items give 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct WrappingSum;

of_terms!([T: Widen] Sum: |item: T| -> T::Wide { item.to_wide() } by Sum; const __ADDS: bool = true;);
of_terms!([T: Widen] Product: |item: T| -> T::Wide { item.to_wide() } by Product);
of_terms!([T: PrimInt + Merge<Sum>] WrappingSum: |item: T| -> T { item } by Sum);
