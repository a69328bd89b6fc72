//! nalgebra's vectors and matrices of fixed size.

use std::mem::offset_of;

use nalgebra::{ArrayStorage, SMatrix};
use reduce_derive::device;

use crate::Reducible;
use crate::algebra::fieldwise::Fieldwise;
use crate::algebra::monoid::{Elementwise, Merge};
use crate::data::{Feed, Field, Origin, Shape, Sink, Type, Value};
use crate::device::twin::{MATRIX, Overloads};
use crate::number::{Addend, Average, Total};

/// Implements the traits of data for a struct with one field.
macro_rules! wrapper {
    ($name:expr, $ty:ty, $member:tt: $field:ty, $new:expr) => {
        // SAFETY: rustc supplies the layout, and any other field has no bytes.
        unsafe impl<T: Value, const R: usize, const C: usize> Value for $ty {
            const TYPE: Type = Type::of(&Shape::structure::<Self>(
                $name,
                &[Field {
                    name: stringify!($member),
                    ty: <$field>::TYPE,
                    offset: offset_of!(Self, $member),
                }],
                Origin::known::<Self>(Overloads::NONE),
            ));
        }

        // SAFETY: both walks visit that field.
        unsafe impl<T: Reducible, const R: usize, const C: usize> Reducible for $ty {
            #[inline(always)]
            fn __scatter(&self, sink: &mut impl Sink) {
                self.$member.__scatter(sink);
            }

            #[inline(always)]
            fn __gather(feed: &mut impl Feed) -> Self {
                $new(Reducible::__gather(feed))
            }
        }
    };
}

wrapper!("ArrayStorage", ArrayStorage<T, R, C>, 0: [[T; R]; C], ArrayStorage);
wrapper!(MATRIX, SMatrix<T, R, C>, data: ArrayStorage<T, R, C>, Self::from_array_storage);

#[device]
fn from_columns<T: Reducible, const R: usize, const C: usize>(
    columns: [[T; R]; C],
) -> SMatrix<T, R, C> {
    SMatrix::<T, R, C>::from_array_storage(ArrayStorage(columns))
}

#[device]
impl<O: Elementwise, T: Merge<O>, const R: usize, const C: usize> Merge<O> for SMatrix<T, R, C> {
    const ANY_ORDER: bool = T::ANY_ORDER;
    const FIELDWISE: Fieldwise = Fieldwise::Struct(&[Fieldwise::Struct(&[T::FIELDWISE])]);

    fn neutral() -> Self {
        from_columns([[T::neutral(); R]; C])
    }

    fn absorb(&mut self, next: &Self) {
        <[[T; R]; C] as Merge<O>>::absorb(&mut self.data.0, &next.data.0);
    }
}

#[device]
impl<T: Total, const R: usize, const C: usize> Total for SMatrix<T, R, C> {
    type Value = SMatrix<T::Value, R, C>;
    const CAN_OVERFLOW: bool = T::CAN_OVERFLOW;

    fn overflows(&self) -> bool {
        self.data.0.overflows()
    }

    fn value(self) -> Self::Value {
        from_columns(self.data.0.value())
    }
}

#[device]
impl<T: Addend, const R: usize, const C: usize> Addend for SMatrix<T, R, C> {
    type Sum = SMatrix<T::Sum, R, C>;
    type Total = SMatrix<T::Total, R, C>;
    const TOTAL_FIELDWISE: Fieldwise =
        Fieldwise::Struct(&[Fieldwise::Struct(&[T::TOTAL_FIELDWISE])]);

    fn add_to_total(self, total: &mut Self::Total) {
        self.data.0.add_to_total(&mut total.data.0);
    }
}

#[device]
impl<T: Average, const R: usize, const C: usize> Average for SMatrix<T, R, C> {
    type Pool = [[T::Pool; R]; C];
    type Mean = SMatrix<T::Mean, R, C>;

    fn add_to_pool(self, pool: &mut Self::Pool) {
        self.data.0.add_to_pool(pool);
    }

    fn mean(pool: Self::Pool, count: f64) -> Self::Mean {
        from_columns(<[[T; R]; C] as Average>::mean(pool, count))
    }
}
