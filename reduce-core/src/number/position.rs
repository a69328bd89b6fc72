//! Points on a line, between which distances are measured.

use reduce_derive::device;

use crate::Reducible;

/// An `f64`, or an integer that is too long for one.
#[device]
pub trait Position: Reducible {
    const ZERO: Self;

    /// The distance from `origin`, rounded once.
    fn since(self, origin: Self) -> f64;

    /// The nearest position to that `step` further on.
    fn after(self, step: f64) -> Self;
}

#[device]
impl Position for f64 {
    const ZERO: Self = 0.0;

    fn since(self, origin: Self) -> f64 {
        self - origin
    }

    fn after(self, step: f64) -> Self {
        self + step
    }
}

macro_rules! positions {
    ($($ty:ty),+) => {$(
        #[device]
        impl Position for $ty {
            const ZERO: Self = 0;

            fn since(self, origin: Self) -> f64 {
                let distance = self.abs_diff(origin) as f64;
                if self < origin { -distance } else { distance }
            }

            fn after(self, step: f64) -> Self {
                let exact = self as i128 + step.round() as i128;
                exact.clamp(Self::MIN as i128, Self::MAX as i128) as Self
            }
        }
    )+};
}

positions!(u64, usize, i64, isize);
