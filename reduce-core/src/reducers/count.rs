//! `Count`.

use reduce_derive::{Reducible, device};

use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::{Reducer, Reducible};

/// The number of items that no filter left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Count;

#[device]
impl<T: Reducible> Reducer<T> for Count {
    type State = usize;
    type Output = usize;
    const ANY_ORDER: bool = true;
    const __FIELDWISE: Fieldwise = Fieldwise::Scalar(Operator::WrappingSum);

    fn identity(&self) -> usize {
        0
    }

    fn push(&self, state: &mut usize, _item: T, _index: usize) {
        *state += 1;
    }

    fn merge(&self, state: &mut usize, next: &usize) {
        *state += *next;
    }

    fn finish(&self, state: usize) -> usize {
        state
    }
}
