//! Absolute values.

use half::{bf16, f16};
use num_complex::Complex;
use reduce_derive::device;

use super::{Ordered, Real, Squares, Widen};
use crate::Reducible;
use crate::algebra::monoid::Merge;

#[device]
pub trait Magnitude: Reducible {
    /// A type that holds every absolute value.
    type Absolute: Ordered + Widen;

    fn magnitude(self) -> Self::Absolute;
}

#[device]
impl<T: Real> Magnitude for T {
    type Absolute = T;

    fn magnitude(self) -> T {
        self.abs()
    }
}

/// This impl does not call `hypot`, which differs between platforms.
#[device]
impl<T: Real> Magnitude for Complex<T> {
    type Absolute = T;

    fn magnitude(self) -> T {
        let mut squares = T::Squares::neutral();
        squares.add_square(self.re.to_double());
        squares.add_square(self.im.to_double());
        T::from_double(squares.root())
    }
}

macro_rules! magnitudes {
    ($($ty:ty: $absolute:ty),+; |$x:ident| $magnitude:expr) => {$(
        #[device]
        impl Magnitude for $ty {
            type Absolute = $absolute;

            fn magnitude(self) -> $absolute {
                let $x = self;
                $magnitude
            }
        }
    )+};
}

magnitudes!(u8: u8, u16: u16, u32: u32, u64: u64, usize: usize; |x| x);
magnitudes!(i8: u8, i16: u16, i32: u32, i64: u64, isize: usize; |x| x.unsigned_abs());
magnitudes!(f16: f16, bf16: bf16; |x| Self::from_bits(x.to_bits() & 0x7fff));
