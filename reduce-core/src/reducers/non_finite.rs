//! `CountNonFinite`.

use num_complex::Complex;
use reduce_derive::{Reducible, device};

use super::Sum;
use crate::Reducible;
use crate::number::{Real, Widen};

/// The number of floats, or of complex numbers, that are NaN or infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct CountNonFinite;

#[device]
pub trait Finite: Reducible {
    fn is_number(self) -> bool;
}

#[device]
impl<T: Real> Finite for T {
    fn is_number(self) -> bool {
        self.is_finite()
    }
}

#[device]
impl<T: Real> Finite for Complex<T> {
    fn is_number(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }
}

of_terms! {
    [T: Widen<Wide: Finite>] CountNonFinite: |item: T| -> usize {
        usize::from(!item.to_wide().is_number())
    } by Sum
}
