//! Tuples of reducers.

use reduce_derive::device;

use crate::algebra::descriptor::Descriptor;
use crate::algebra::members::{List, Visitor};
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
            const SELECTS: bool = true $(&& $parameter::SELECTS)+;
            const __DESCRIPTOR: Descriptor = Descriptor::NO_MEMBERS $(.beside($parameter::__DESCRIPTOR))+;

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

            fn may_change(&self, state: &Self::State, item: T, index: usize) -> bool {
                $(self.$member.may_change(&state.$member, item, index))|+
            }

            fn __needs_items(&self) -> bool {
                $(self.$member.__needs_items())|+
            }

            fn __lacks_items(&self, state: &Self::State) -> bool {
                $(self.$member.__lacks_items(&state.$member))|+
            }

            fn __overflows(&self, state: &Self::State) -> bool {
                $(self.$member.__overflows(&state.$member))|+
            }

            #[__host]
            #[inline(always)]
            fn __visit(&self, state: &mut Self::State, other: &mut Self::State, visitor: impl Visitor<T>) {
                $(self.$member.__visit(&mut state.$member, &mut other.$member, visitor);)+
            }

            #[__host]
            fn __list(mut list: List) {
                $($parameter::__list(list.within(Some($member), Some($member)));)+
            }
        }
    };
}

for_each_tuple!(tuple);
