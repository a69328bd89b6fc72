//! Products of two numbers, in the type that their sum accumulates in.

use half::{bf16, f16};
use num_complex::Complex;
use reduce_derive::device;

use super::{Real, Widen};
use crate::Reducible;
use crate::monoid::Merge;
use crate::reducers::Sum;

#[device]
pub trait Multiply: Reducible {
    type Term: Merge<Sum>;

    type Square: Merge<Sum>;

    /// The conjugate of `self`, times `other`.
    fn term(self, other: Self) -> Self::Term;

    /// The square of the absolute value.
    fn square(self) -> Self::Square;
}

#[device]
impl<T: Real> Multiply for Complex<T> {
    type Term = Self;
    type Square = T;

    fn term(self, other: Self) -> Self {
        let (a, b) = (self, other);
        Complex::new(a.re * b.re + a.im * b.im, a.re * b.im - a.im * b.re)
    }

    fn square(self) -> T {
        self.norm_sqr()
    }
}

macro_rules! multiply {
    ($([$($generics:tt)*] $ty:ty: $term:ty),+; |$a:ident, $b:ident| $product:expr) => {$(
        #[device]
        impl<$($generics)*> Multiply for $ty {
            type Term = $term;
            type Square = $term;

            fn term(self, other: Self) -> $term {
                let ($a, $b) = (self, other);
                $product
            }

            fn square(self) -> $term {
                self.term(self)
            }
        }
    )+};
}

multiply!([T: Real] T: T; |a, b| a * b);
multiply!([] f16: f32, [] bf16: f32; |a, b| a.to_wide() * b.to_wide());
// A product is twice as wide as its factors, and then widens as the item of a sum does.
multiply!([] u8: u64, [] u16: u64; |a, b| (a as u32 * b as u32).to_wide());
multiply!([] i8: i64, [] i16: i64; |a, b| (a as i32 * b as i32).to_wide());
multiply!([] u32: u128, [] i32: i128; |a, b| (a.to_wide() * b.to_wide()).to_wide());
multiply!([] u64: u128, [] usize: u128, [] i64: i128, [] isize: i128; |a, b| a.to_wide() * b.to_wide());
