//! `Mean`.

use num_complex::Complex;
use reduce_derive::{Reducible, device};

use super::Sum;
use crate::number::{Real, Widen};
use crate::{Reducer, Reducible};

/// The [`Sum`] divided by the count, or NaN for no items.
///
/// It has the sum's type, but is an `f64` for integers and `bool`. Arrays go element by element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Mean;

/// A sum.
#[device]
pub trait Total: Reducible {
    type Mean: Reducible;

    fn shared_by(self, count: f64) -> Self::Mean;
}

macro_rules! totals {
    ($([$($generics:tt)*] $ty:ty: $mean:ty),+; |$sum:ident, $count:ident| $value:expr) => {$(
        #[device]
        impl<$($generics)*> Total for $ty {
            type Mean = $mean;

            fn shared_by(self, $count: f64) -> $mean {
                let $sum = self;
                $value
            }
        }
    )+};
}

totals!([T: Real] T: T; |sum, count| T::from_double(sum.to_double() / count));
totals!([] u64: f64, [] i64: f64, [] u128: f64, [] i128: f64; |sum, count| sum as f64 / count);
totals!([T: Real] Complex<T>: Self; |z, count| Self::new(z.re.shared_by(count), z.im.shared_by(count)));
totals!([T: Total, const N: usize] [T; N]: [T::Mean; N]; |sums, count| sums.map(|sum| sum.shared_by(count)));

#[device]
impl<T: Widen<Wide: Total>> Reducer<T> for Mean {
    type State = (T::Wide, usize);
    type Output = <T::Wide as Total>::Mean;
    const ANY_ORDER: bool = <Sum as Reducer<T>>::ANY_ORDER;

    fn identity(&self) -> Self::State {
        (<Sum as Reducer<T>>::identity(&Sum), 0)
    }

    fn push(&self, (sum, count): &mut Self::State, item: T, index: usize) {
        Sum.push(sum, item, index);
        *count += 1;
    }

    fn merge(&self, (sum, count): &mut Self::State, next: &Self::State) {
        <Sum as Reducer<T>>::merge(&Sum, sum, &next.0);
        *count += next.1;
    }

    fn finish(&self, (sum, count): Self::State) -> Self::Output {
        sum.shared_by(count as f64)
    }
}
