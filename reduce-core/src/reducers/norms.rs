//! `NormL1` and `NormL2`.

use num_complex::Complex;
use reduce_derive::{Reducible, device};

use super::Sum;
use crate::algebra::monoid::Merge;
use crate::number::{Magnitude, Measure, Real, Squares};
use crate::{Reducer, Reducible};

/// The sum of the absolute values. No items give 0.
///
/// It widens as [`Sum`] does, to an unsigned type for integers and a real one for complex numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct NormL1;

of_addends!([T: Magnitude] NormL1: |item: T| -> T::Absolute { item.magnitude() });

/// The Euclidean norm. No items give 0.
///
/// It neither overflows nor underflows if the answer fits. It is an `f32` for floats and complex
/// parts of up to 32 bits, and else an `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct NormL2;

/// A number with one or two real coordinates.
#[device]
pub trait Point: Reducible {
    type Float: Real;
    type Squares: Squares;

    fn add_to(self, squares: &mut Self::Squares);
}

#[device]
impl<T: Measure> Point for T {
    type Float = T::Float;
    type Squares = T::Squares;

    fn add_to(self, squares: &mut T::Squares) {
        squares.add_square(self.double());
    }
}

#[device]
impl<T: Real> Point for Complex<T> {
    type Float = T;
    type Squares = <T as Real>::Squares;

    fn add_to(self, squares: &mut <T as Real>::Squares) {
        self.re.add_to(squares);
        self.im.add_to(squares);
    }
}

#[device]
impl<T: Point> Reducer<T> for NormL2 {
    type State = T::Squares;
    type Output = T::Float;

    fn identity(&self) -> T::Squares {
        T::Squares::neutral()
    }

    fn push(&self, state: &mut T::Squares, item: T, _index: usize) {
        item.add_to(state);
    }

    fn merge(&self, state: &mut T::Squares, next: &T::Squares) {
        state.absorb(next);
    }

    fn finish(&self, state: T::Squares) -> T::Float {
        T::Float::from_double(state.root())
    }
}
