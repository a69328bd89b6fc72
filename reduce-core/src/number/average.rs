//! The sums behind means. None overflows, so a mean is finite if its items are.

use half::{bf16, f16};
use num_complex::Complex;
use reduce_derive::{Reducible, device};

use super::extended::two_to;
use super::total::CarrySum;
use super::{Addend, Real, Widen};
use crate::Reducible;
use crate::algebra::monoid::Merge;
use crate::reducers::Sum;

/// An item of a mean.
#[device]
pub trait Average: Reducible {
    /// The type that holds the sum of the items.
    type Pool: Merge<Sum>;

    type Mean: Reducible;

    fn add_to_pool(self, pool: &mut Self::Pool);

    fn mean(pool: Self::Pool, count: f64) -> Self::Mean;
}

/// A sum of floats for a mean. Each impl has room only for the floats that it was chosen for.
#[device]
pub trait Pool: Merge<Sum> {
    fn add_item(&mut self, x: f64);

    fn divided_by(self, count: f64) -> f64;
}

/// An `f64` holds the sum of any narrower floats.
#[device]
impl Pool for f64 {
    fn add_item(&mut self, x: f64) {
        *self += x;
    }

    fn divided_by(self, count: f64) -> f64 {
        self / count
    }
}

/// The sum of `f64`s, with the sum of the same items scaled down, which stands in if the first
/// overflows.
#[derive(Clone, Copy, Reducible)]
pub struct TwoScales([f64; 2]);

/// The scale of the second sum, which leaves room for as many items as a sequence can have.
const DOWN: f64 = two_to(-64);

#[device]
impl Merge<Sum> for TwoScales {
    const ANY_ORDER: bool = false;

    fn neutral() -> Self {
        TwoScales([0.0; 2])
    }

    fn absorb(&mut self, next: &Self) {
        *self = TwoScales([self.0[0] + next.0[0], self.0[1] + next.0[1]]);
    }
}

#[device]
impl Pool for TwoScales {
    fn add_item(&mut self, x: f64) {
        self.absorb(&TwoScales([x, x * DOWN]));
    }

    fn divided_by(self, count: f64) -> f64 {
        match self.0 {
            [sum, _] if sum.is_finite() => sum / count,
            // Rounding may have carried the mean of the greatest floats past them.
            [_, scaled] if scaled.is_finite() => (scaled / count / DOWN).clamp(f64::MIN, f64::MAX),
            [_, scaled] => scaled,
        }
    }
}

#[device]
impl<T: Real> Average for T {
    type Pool = <T as Real>::Pool;
    type Mean = T;

    fn add_to_pool(self, pool: &mut <T as Real>::Pool) {
        pool.add_item(self.to_double());
    }

    fn mean(pool: <T as Real>::Pool, count: f64) -> T {
        T::from_double(pool.divided_by(count))
    }
}

#[device]
impl<T: Real> Average for Complex<T> {
    type Pool = [<T as Real>::Pool; 2];
    type Mean = Self;

    fn add_to_pool(self, pool: &mut Self::Pool) {
        [self.re, self.im].add_to_pool(pool);
    }

    fn mean([re, im]: Self::Pool, count: f64) -> Self {
        Complex::new(T::mean(re, count), T::mean(im, count))
    }
}

#[device]
impl<T: Average, const N: usize> Average for [T; N] {
    type Pool = [T::Pool; N];
    type Mean = [T::Mean; N];

    fn add_to_pool(self, pools: &mut Self::Pool) {
        for i in 0..N {
            self[i].add_to_pool(&mut pools[i]);
        }
    }

    fn mean(pools: Self::Pool, count: f64) -> Self::Mean {
        pools.map(|pool| T::mean(pool, count))
    }
}

/// `(high + low) / count`, where `low` is what rounding a sum to `high` has left over.
#[device]
fn quotient(high: f64, low: f64, count: f64) -> f64 {
    let rough = high / count;
    if low == 0.0 { rough } else { rough + (rough.mul_add(-count, high) + low) / count }
}

/// Returns the mean of `count` integers with this sum. The mean is exact if an `f64` can hold it.
#[device]
fn of_integers(sum: i128, count: f64) -> f64 {
    // A conversion of 64 bits is one instruction.
    if sum.unsigned_abs() >> 53 == 0 {
        return sum as i64 as f64 / count;
    }
    let high = sum as f64;
    quotient(high, sum.wrapping_sub(high as i128) as f64, count)
}

/// Returns the mean of `count` integers whose sum is `wraps * 2^128 + low`.
#[device]
fn of_wide_integers(wraps: i64, low: i128, count: f64) -> f64 {
    if wraps == 0 {
        return of_integers(low, count);
    }
    // The last 64 bits of so large a sum lie far below the last place of its mean.
    of_integers((i128::from(wraps) << 64) + (low >> 64), count) * const { two_to(64) }
}

macro_rules! averages {
    ($($($ty:ty),+: $pool:ty => $mean:ty, |$x:ident, $sum:ident, $count:ident| $add:expr, $value:expr;)+) => {$($(
        #[device]
        impl Average for $ty {
            type Pool = $pool;
            type Mean = $mean;

            fn add_to_pool(self, $sum: &mut $pool) {
                let $x = self;
                $add;
            }

            fn mean($sum: $pool, $count: f64) -> $mean {
                $value
            }
        }
    )+)+};
}

averages! {
    f16: f32 => f32, |x, sum, count| x.add_to_total(sum), (sum as f64 / count) as f32;
    bf16: f64 => f32, |x, sum, count| sum.add_item(x.to_wide().into()), (sum / count) as f32;
    bool, u8, u16, u32: CarrySum<u64> => f64, |x, sum, count| x.add_to_total(sum),
        of_integers((i128::from(sum.wraps) << 64) + i128::from(sum.low), count);
    i8, i16, i32: CarrySum<i64> => f64, |x, sum, count| x.add_to_total(sum),
        of_integers((i128::from(sum.wraps) << 64) + i128::from(sum.low), count);
    u64, usize: u128 => f64, |x, sum, count| x.add_to_total(sum), of_integers(sum.cast_signed(), count);
    i64, isize: i128 => f64, |x, sum, count| x.add_to_total(sum), of_integers(sum, count);
    u128: CarrySum<u128> => f64, |x, sum, count| x.add_to_total(sum),
        of_wide_integers(sum.wraps + (sum.low >> 127) as i64, sum.low.cast_signed(), count);
    i128: CarrySum<i128> => f64, |x, sum, count| x.add_to_total(sum), of_wide_integers(sum.wraps, sum.low, count);
}
