//! `Min` and `Max`.

use reduce_derive::{Reducible, device};

use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::number::Ordered;
use crate::{Reducer, Reducible};

/// The least item. NaN propagates, and -0 is below +0. No items give `Error::Empty`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Min;

/// The greatest item. NaN propagates, and -0 is below +0. No items give `Error::Empty`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Max;

/// Which end of the order wins.
#[device]
pub trait Direction: Reducible {
    /// Whether the greater wins.
    const IS_UP: bool;

    /// The value that beats no other.
    fn worst<T: Ordered>() -> T;

    fn winner<T: Ordered>(a: T, b: T) -> T;
}

macro_rules! extremes {
    ($($name:ident: $worst:ident, $winner:ident, $is_up:literal;)+) => {$(
        #[device]
        impl Direction for $name {
            const IS_UP: bool = $is_up;

            fn worst<T: Ordered>() -> T {
                T::$worst
            }

            fn winner<T: Ordered>(a: T, b: T) -> T {
                a.$winner(b)
            }
        }

        #[device]
        impl<T: Ordered> Reducer<T> for $name {
            type State = T;
            type Output = T;
            const ANY_ORDER: bool = true;
            const NEEDS_ITEMS: bool = true;
            const __FIELDWISE: Fieldwise = Fieldwise::Scalar(Operator::$name);

            fn identity(&self) -> T {
                Self::worst()
            }

            fn push(&self, state: &mut T, item: T, _index: usize) {
                *state = Self::winner(*state, item);
            }

            fn merge(&self, state: &mut T, next: &T) {
                *state = Self::winner(*state, *next);
            }

            fn finish(&self, state: T) -> T {
                state
            }
        }
    )+};
}

extremes! {
    Min: GREATEST, lesser, false;
    Max: LEAST, greater, true;
}
