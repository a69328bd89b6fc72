//! From a row of the input to the user's item.

use std::marker::PhantomData;

use reduce_derive::{Reducible, device};

use crate::Reducible;

/// Makes an item of a row and its index.
#[device]
pub trait Decode: Reducible {
    /// What is read.
    type Row: Reducible;

    /// What is made of it.
    type Item: Reducible;

    /// Whether the row counts.
    fn keeps(&self, _row: &Self::Row, _index: usize) -> bool {
        true
    }

    /// The row's item.
    fn item(&self, row: Self::Row, index: usize) -> Self::Item;
}

/// The row itself.
#[derive(Clone, Copy, Reducible)]
pub struct Stored<T>(pub PhantomData<T>);

#[device]
impl<T: Reducible> Decode for Stored<T> {
    type Row = T;
    type Item = T;

    fn item(&self, row: T, _index: usize) -> T {
        row
    }
}

/// An integer that a range can count in.
#[device]
#[diagnostic::on_unimplemented(message = "a range of `{Self}` cannot be reduced: use integers")]
pub trait Step: Reducible + num_traits::PrimInt {
    /// `self + count`, which wraps.
    fn advanced(self, count: usize) -> Self;
}

macro_rules! steps {
    ($($ty:ty)+) => {$(
        #[device]
        impl Step for $ty {
            fn advanced(self, count: usize) -> Self {
                self.wrapping_add(count as Self)
            }
        }
    )+};
}

steps!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The integers from this one on.
#[derive(Clone, Copy, Reducible)]
pub struct Counter<I>(pub I);

#[device]
impl<I: Step> Decode for Counter<I> {
    type Row = ();
    type Item = I;

    fn item(&self, _row: (), index: usize) -> I {
        self.0.advanced(index)
    }
}

/// The row with its index.
#[derive(Clone, Copy, Reducible)]
pub struct Numbered<T>(pub PhantomData<T>);

#[device]
impl<T: Reducible> Decode for Numbered<T> {
    type Row = T;
    type Item = (usize, T);

    fn item(&self, row: T, index: usize) -> (usize, T) {
        (index, row)
    }
}

/// The items of `D`, where those of `M` are true.
#[derive(Clone, Copy, Reducible)]
pub struct Masking<D, M>(pub D, pub M);

#[device]
impl<D: Decode, M: Decode<Item = bool>> Decode for Masking<D, M> {
    type Row = (D::Row, M::Row);
    type Item = D::Item;

    fn keeps(&self, row: &Self::Row, index: usize) -> bool {
        self.0.keeps(&row.0, index) & self.1.item(row.1, index)
    }

    fn item(&self, row: Self::Row, index: usize) -> D::Item {
        self.0.item(row.0, index)
    }
}

macro_rules! tuple {
    ($($member:tt $parameter:ident)+) => {
        #[device]
        impl<$($parameter: Decode),+> Decode for ($($parameter,)+) {
            type Row = ($($parameter::Row,)+);
            type Item = ($($parameter::Item,)+);

            fn item(&self, row: Self::Row, index: usize) -> Self::Item {
                ($(self.$member.item(row.$member, index),)+)
            }
        }
    };
}

for_each_tuple!(tuple);
