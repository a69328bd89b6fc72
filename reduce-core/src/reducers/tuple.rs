//! Tuples of reducers.

use reduce_derive::device;

use crate::{Reducer, Reducible};

macro_rules! tuple {
    ($($member:tt $parameter:ident)+) => {
        /// All members in one pass. Each gives the bits that it gives alone.
        #[device]
        impl<T: Reducible, $($parameter: Reducer<T>),+> Reducer<T> for ($($parameter,)+) {
            type State = ($($parameter::State,)+);
            type Output = ($($parameter::Output,)+);
            const ANY_ORDER: bool = true $(&& $parameter::ANY_ORDER)+;
            const NEEDS_ITEMS: bool = false $(|| $parameter::NEEDS_ITEMS)+;

            fn identity(&self) -> Self::State {
                ($(self.$member.identity(),)+)
            }

            fn push(&self, state: &mut Self::State, item: T, index: usize) {
                $(self.$member.push(&mut state.$member, item, index);)+
            }

            fn merge(&self, state: &mut Self::State, next: &Self::State) {
                $(self.$member.merge(&mut state.$member, &next.$member);)+
            }

            fn finish(&self, state: Self::State) -> Self::Output {
                ($(self.$member.finish(state.$member),)+)
            }
        }
    };
}

for_each_tuple!(tuple);
