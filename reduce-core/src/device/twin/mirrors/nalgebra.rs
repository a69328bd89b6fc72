//! Mirrors of nalgebra's matrices of fixed size. Each sum has the order of nalgebra's own.

use nalgebra::{ArrayStorage, SMatrix, SVector};
use reduce_derive::{forwarders, mirror};

use crate::device::twin::Indexable;
use crate::{Real, Reducible};

impl<T, const R: usize> Indexable for SVector<T, R> {}

#[forwarders(of_matrices)]
#[mirror(Matrices)]
#[originals(inherent)]
impl<T: Reducible, const R: usize, const C: usize> SMatrix<T, R, C> {
    fn from_array_storage(storage: ArrayStorage<T, R, C>) -> Self {
        let mut matrix: Self;
        matrix.data = storage;
        matrix
    }

    fn repeat(element: T) -> Self {
        Self::from_array_storage(ArrayStorage([[element; R]; C]))
    }

    fn transpose(&self) -> SMatrix<T, C, R> {
        SMatrix::<T, C, R>::from_array_storage(ArrayStorage(std::array::from_fn(|row| {
            std::array::from_fn(|column| self.data.0[column][row])
        })))
    }
}

/// What the mirrors below share. No user's code can call these, as they have no forwarders.
#[mirror(Shared)]
impl<T: Real, const R: usize, const C: usize> SMatrix<T, R, C> {
    fn zipped<F: Fn(T, T) -> T>(&self, other: &Self, operation: F) -> Self {
        let mut result = *self;
        for column in 0..C {
            for row in 0..R {
                result.data.0[column][row] =
                    operation(self.data.0[column][row], other.data.0[column][row]);
            }
        }
        result
    }
}

#[forwarders(of_real_matrices)]
#[mirror(RealMatrices)]
#[originals(inherent)]
impl<T: Real, const R: usize, const C: usize> SMatrix<T, R, C> {
    fn zeros() -> Self {
        Self::repeat(T::zero())
    }

    fn identity() -> Self {
        let mut matrix = Self::zeros();
        for place in 0..R.min(C) {
            matrix.data.0[place][place] = T::one();
        }
        matrix
    }

    fn component_mul(&self, other: &Self) -> Self {
        self.zipped(other, |a, b| a * b)
    }

    fn component_div(&self, other: &Self) -> Self {
        self.zipped(other, |a, b| a / b)
    }

    fn scale(&self, factor: T) -> Self {
        self.component_mul(&Self::repeat(factor))
    }

    fn unscale(&self, divisor: T) -> Self {
        self.component_div(&Self::repeat(divisor))
    }

    fn sum(&self) -> T {
        self.data
            .0
            .iter()
            .fold(T::zero(), |sum, column| column.iter().fold(sum, |sum, &element| sum + element))
    }

    fn trace(&self) -> T {
        assert!(R == C);
        (0..R).fold(T::zero(), |sum, place| sum + self.data.0[place][place])
    }

    fn dot(&self, other: &Self) -> T {
        let products = self.component_mul(other).data.0;
        if C == 1 && matches!(R, 2..=4) {
            return match *products[0].as_slice() {
                [a, b] => a + b,
                [a, b, c] => a + b + c,
                [a, b, c, d] => (a + c) + (b + d),
                _ => T::zero(),
            };
        }
        let mut sum = T::zero();
        for column in &products {
            let mut lanes = [T::zero(); 8];
            for row in 0..R - R % 8 {
                lanes[row % 8] = lanes[row % 8] + column[row];
            }
            for lane in 0..4 {
                sum = sum + (lanes[lane] + lanes[lane + 4]);
            }
            for row in R - R % 8..R {
                sum = sum + column[row];
            }
        }
        sum
    }

    fn norm_squared(&self) -> T {
        let columns = self
            .data
            .0
            .iter()
            .map(|&column| SVector::<T, R>::from_array_storage(ArrayStorage([column])));
        columns.fold(T::zero(), |sum, column| sum + column.dot(&column))
    }

    fn norm(&self) -> T {
        self.norm_squared().sqrt()
    }

    fn magnitude_squared(&self) -> T {
        self.norm_squared()
    }

    fn magnitude(&self) -> T {
        self.norm()
    }

    fn normalize(&self) -> Self {
        self.unscale(self.norm())
    }

    fn try_normalize(&self, least: T) -> Option<Self> {
        let norm = self.norm();
        if norm <= least { None } else { Some(self.unscale(norm)) }
    }
}

#[forwarders(of_space)]
#[mirror(InSpace)]
#[originals(inherent)]
impl<T: Real> SVector<T, 3> {
    fn cross(&self, other: &Self) -> Self {
        let ([[ax, ay, az]], [[bx, by, bz]]) = (self.data.0, other.data.0);
        Self::from_array_storage(ArrayStorage([[
            ay * bz - az * by,
            az * bx - ax * bz,
            ax * by - ay * bx,
        ]]))
    }
}

/// Declares `new` for each size. It takes the elements row by row, and they are listed again column by column.
macro_rules! constructors {
    ($($name:ident $rows:literal $columns:literal: $($element:ident)+ => $storage:expr;)+) => {
        $(#[mirror($name)]
        #[originals(inherent)]
        impl<T: Reducible> SMatrix<T, $rows, $columns> {
            fn new($($element: T),+) -> Self {
                Self::from_array_storage(ArrayStorage($storage))
            }
        })+

        pub mod methods {
            pub use super::{InSpace as _, Matrices as _, RealMatrices as _, $($name as _),+};
        }
    };
}

constructors! {
    Vector2 2 1: x y => [[x, y]];
    Vector3 3 1: x y z => [[x, y, z]];
    Vector4 4 1: x y z w => [[x, y, z, w]];
    Vector5 5 1: x y z w a => [[x, y, z, w, a]];
    Vector6 6 1: x y z w a b => [[x, y, z, w, a, b]];
    Matrix2 2 2: a b c d => [[a, c], [b, d]];
    Matrix3 3 3: a b c d e f g h i => [[a, d, g], [b, e, h], [c, f, i]];
}

pub mod host_methods {
    pub use super::{of_matrices::*, of_real_matrices::*, of_space::*};
}

#[mirror]
impl<T: Reducible, const R: usize> From<[T; R]> for SVector<T, R> {
    fn from(elements: [T; R]) -> Self {
        let mut vector: Self;
        vector.data.0 = [elements];
        vector
    }
}

#[mirror]
impl<T: Reducible, const R: usize> From<SVector<T, R>> for [T; R] {
    fn from(vector: SVector<T, R>) -> Self {
        vector.data.0[0]
    }
}

#[mirror]
impl<T: Real, const R: usize, const C: usize> Neg for SMatrix<T, R, C> {
    fn neg(self) -> Self {
        self.zipped(&self, |element, _| -element)
    }
}

/// Declares an operator, its compound form, and the operator on references.
macro_rules! operators {
    ($($name:ident $assigning:ident $right:ty: |$a:ident, $b:ident| $result:expr;)+) => {$(
        #[mirror]
        impl<T: Real, const R: usize, const C: usize> $name<$right> for SMatrix<T, R, C> {
            fn operate(self, $b: $right) -> Self {
                let $a = self;
                $result
            }
        }

        #[mirror]
        impl<T: Real, const R: usize, const C: usize> $name<$right> for &SMatrix<T, R, C> {
            fn operate(self, $b: $right) -> SMatrix<T, R, C> {
                let $a = *self;
                $result
            }
        }

        #[mirror]
        impl<T: Real, const R: usize, const C: usize> $assigning<$right> for SMatrix<T, R, C> {
            fn operate(&mut self, $b: $right) {
                let $a = *self;
                *self = $result;
            }
        }
    )+};
}

operators! {
    Add AddAssign SMatrix<T, R, C>: |a, b| a.zipped(&b, |x, y| x + y);
    Sub SubAssign SMatrix<T, R, C>: |a, b| a.zipped(&b, |x, y| x - y);
    Add AddAssign &SMatrix<T, R, C>: |a, b| a.zipped(b, |x, y| x + y);
    Sub SubAssign &SMatrix<T, R, C>: |a, b| a.zipped(b, |x, y| x - y);
    Mul MulAssign T: |a, b| a.scale(b);
    Div DivAssign T: |a, b| a.unscale(b);
}

macro_rules! after_floats {
    ($($float:ty),+) => {$(
        #[mirror]
        impl<const R: usize, const C: usize> Mul<SMatrix<$float, R, C>> for $float {
            fn operate(self, matrix: SMatrix<$float, R, C>) -> SMatrix<$float, R, C> {
                matrix.scale(self)
            }
        }
    )+};
}

after_floats!(f32, f64);

#[mirror]
impl<T: Real, const R: usize, const K: usize, const C: usize> Mul<SMatrix<T, K, C>>
    for SMatrix<T, R, K>
{
    fn operate(self, other: SMatrix<T, K, C>) -> SMatrix<T, R, C> {
        let mut product: SMatrix<T, R, C>;
        for column in 0..C {
            for row in 0..R {
                let terms =
                    (0..K).map(|inner| self.data.0[inner][row] * other.data.0[column][inner]);
                product.data.0[column][row] =
                    terms.reduce(|sum, term| term + sum).unwrap_or(T::zero());
            }
        }
        product
    }
}
