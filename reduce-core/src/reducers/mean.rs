//! `Mean`.

use reduce_derive::{Reducible, device};

use super::Sum;
use crate::Reducer;
use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::algebra::monoid::Merge;
use crate::number::Average;

/// The sum divided by the count, or NaN for no items. It is finite if the items are.
///
/// It has the type of their [`Sum`], but is an `f64` for integers and `bool`. Arrays go element by
/// element.
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over(&[f32::MAX; 3]).reduce((Sum, Mean))?, (f32::INFINITY, f32::MAX));
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Mean;

#[device]
impl<T: Average> Reducer<T> for Mean {
    type State = (T::Pool, usize);
    type Output = T::Mean;
    const ANY_ORDER: bool = <T::Pool as Merge<Sum>>::ANY_ORDER;
    const __FIELDWISE: Fieldwise = Fieldwise::Struct(&[
        <T::Pool as Merge<Sum>>::FIELDWISE,
        Fieldwise::Scalar(Operator::WrappingSum),
    ]);

    fn identity(&self) -> Self::State {
        (<T::Pool as Merge<Sum>>::neutral(), 0)
    }

    fn push(&self, (pool, count): &mut Self::State, item: T, _index: usize) {
        item.add_to_pool(pool);
        *count += 1;
    }

    fn merge(&self, (pool, count): &mut Self::State, next: &Self::State) {
        <T::Pool as Merge<Sum>>::absorb(pool, &next.0);
        *count += next.1;
    }

    fn finish(&self, (pool, count): Self::State) -> T::Mean {
        T::mean(pool, count as f64)
    }
}
