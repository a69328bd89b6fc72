//! The numbers that statistics are taken of. All of them compute in `f64`.

use half::{bf16, f16};
use reduce_derive::device;

use super::{Real, Squares, Widen};
use crate::Reducible;

#[device]
pub trait Measure: Reducible {
    /// What a statistic is returned as.
    type Float: Real;

    /// What has room for a sum of its squares.
    type Squares: Squares;

    /// Whether it is an `f64`, beside which an `f64` has no room to spare.
    const FILLS_DOUBLE: bool = false;

    /// The nearest `f64`.
    fn double(self) -> f64;

    /// What [`double`](Self::double) rounded away. Adding -0 changes nothing, and is compiled out.
    fn remainder(self) -> f64 {
        -0.0
    }
}

#[device]
impl<T: Real> Measure for T {
    type Float = T;
    type Squares = <T as Real>::Squares;
    const FILLS_DOUBLE: bool = size_of::<T>() == size_of::<f64>();

    fn double(self) -> f64 {
        self.to_double()
    }
}

macro_rules! measures {
    ($float:ty: $($ty:ty),+; |$x:ident| $double:expr $(, $remainder:expr)?) => {
        measures!(@each $float: $($ty),+; {
            fn double(self) -> f64 {
                let $x = self;
                $double
            }

            $(fn remainder(self) -> f64 {
                let $x = self;
                $remainder
            })?
        });
    };
    (@each $float:ty: $($ty:ty),+; $methods:tt) => {$(measures!(@one $float: $ty; $methods);)+};
    (@one $float:ty: $ty:ty; { $($methods:tt)+ }) => {
        #[device]
        impl Measure for $ty {
            type Float = $float;
            type Squares = f64;

            $($methods)+
        }
    };
}

measures!(f32: f16, bf16; |x| x.widen() as f64);
measures!(f64: bool; |x| x as u8 as f64);
measures!(f64: u8, u16, u32, i8, i16, i32; |x| x as f64);
// The upper 53 bits and the lower 11 are each an `f64` exactly.
measures!(f64: u64, usize, i64, isize; |x| x as f64, (x & !0x7ff) as f64 - x as f64 + (x & 0x7ff) as f64);
