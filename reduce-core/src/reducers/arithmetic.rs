//! `Sum` and `Product`.

use reduce_derive::{Reducible, device};

use crate::Reducer;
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
#[derive(Clone, Copy, Debug, Reducible)]
pub struct Sum;

/// The product, or 1 for no items. It widens as [`Sum`] does, and then integers wrap.
#[derive(Clone, Copy, Debug, Reducible)]
pub struct Product;

macro_rules! widening {
    ($($operator:ident),+) => {$(
        #[device]
        impl<T: Widen> Reducer<T> for $operator {
            type State = T::Wide;
            type Output = T::Wide;
            const ANY_ORDER: bool = <T::Wide as Merge<Self>>::ANY_ORDER;

            fn identity(&self) -> T::Wide {
                <T::Wide as Merge<Self>>::neutral()
            }

            fn push(&self, state: &mut T::Wide, item: T, _index: usize) {
                <T::Wide as Merge<Self>>::absorb(state, &item.widen());
            }

            fn merge(&self, state: &mut T::Wide, next: &T::Wide) {
                <T::Wide as Merge<Self>>::absorb(state, next);
            }

            fn finish(&self, state: T::Wide) -> T::Wide {
                state
            }
        }
    )+};
}

widening!(Sum, Product);
