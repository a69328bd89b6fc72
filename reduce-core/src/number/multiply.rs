//! Products of two numbers, in a type that holds them. They then widen as the items of a sum do.

use half::{bf16, f16};
use num_complex::Complex;
use reduce_derive::device;

use super::{Addend, Real, Widen};
use crate::Reducible;

#[device]
pub trait Multiply: Reducible {
    type Term: Addend;

    type Square: Addend;

    /// Multiplies the conjugate of `self` by `other`.
    fn term(self, other: Self) -> Self::Term;

    /// Returns the square of the absolute value.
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
multiply!([] u8: u16, [] u16: u32, [] u32: u64, [] i8: i16, [] i16: i32, [] i32: i64;
    |a, b| Self::Term::from(a).wrapping_mul(b.into()));
multiply!([] u64: u128, [] usize: u128, [] i64: i128, [] isize: i128; |a, b| a.to_wide().wrapping_mul(b.to_wide()));
