//! `First` and `Last`.

use reduce_derive::{Reducible, device};

use crate::algebra::descriptor::Descriptor;
use crate::algebra::monoid::Merge;
use crate::{Reducer, Reducible};

/// The first item that no filter left out. No items give `Error::Empty`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct First;

/// The last item that no filter left out. No items give `Error::Empty`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Last;

macro_rules! ends {
    ($($name:ident: $settles:literal),+) => {$(
        #[device]
        impl<T: Reducible> Reducer<T> for $name {
            type State = Option<T>;
            type Output = T;
            const NEEDS_ITEMS: bool = true;
            const __DESCRIPTOR: Descriptor = Descriptor { settles: $settles, ..Descriptor::member::<Self::State>(false, false) };

            fn identity(&self) -> Option<T> {
                None
            }

            fn push(&self, state: &mut Option<T>, item: T, _index: usize) {
                <Option<T> as Merge<Self>>::absorb(state, &Some(item));
            }

            fn merge(&self, state: &mut Option<T>, next: &Option<T>) {
                <Option<T> as Merge<Self>>::absorb(state, next);
            }

            fn finish(&self, state: Option<T>) -> T {
                state.expect("`finish` is called only if there are items")
            }
        }
    )+};
}

ends!(First: true, Last: false);
