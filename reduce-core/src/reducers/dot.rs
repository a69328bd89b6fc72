//! `Dot` and `SumOfSquares`.

use reduce_derive::Reducible;

use super::Sum;
use crate::number::Multiply;

/// The sum of the products of pairs, as in `over((&u, &v))`. No items give 0.
///
/// Of two complex numbers, the first is conjugated. A result of integers is exact, or else
/// `Error::Overflow`.
///
/// | Items | Accumulated in and returned as |
/// |---|---|
/// | integers of 8 or 16 bits | `u64` or `i64` |
/// | integers of 32 or 64 bits | `u128` or `i128` |
/// | `f16`, `bf16`, `f32` | `f32` |
/// | `f64`, `Complex<f32>`, `Complex<f64>` | the same type |
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over((&[1.0_f32, 2.0], &[3.0_f32, 4.0])).reduce(Dot)?, 11.0);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Dot;

/// The sum of the squares of the absolute values. No items give 0.
///
/// Its type is that of [`Dot`], but real for complex items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct SumOfSquares;

of_addends!([T: Multiply] Dot: |(a, b): (T, T)| -> T::Term { a.term(b) });
of_addends!([T: Multiply] SumOfSquares: |item: T| -> T::Square { item.square() });
