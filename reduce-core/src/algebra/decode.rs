//! From a row of the input to the user's item.

use std::marker::PhantomData;

use reduce_derive::{Reducible, device};

use crate::Reducible;
use crate::shape::{MAX_DIMENSIONS, View};

/// Makes an item of a row and its index.
#[device]
pub trait Decode: Reducible {
    /// What is read.
    type Row: Reducible;

    /// What is made of it.
    type Item: Reducible;

    /// Whether any row may not count.
    const MASKS: bool = false;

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
    type Row = usize;
    type Item = I;

    fn item(&self, position: usize, _index: usize) -> I {
        self.0.advanced(position)
    }
}

/// The position in a view of the item with each number.
#[derive(Clone, Copy, Reducible)]
pub struct Unravel {
    offset: usize,
    /// The length and the stride of each of so many dimensions, from the innermost on.
    dimensions: [(usize, usize); MAX_DIMENSIONS],
    count: usize,
}

impl Unravel {
    /// Without a view, every position is 0.
    pub fn new(view: Option<&View>) -> Self {
        let mut unravel =
            Self { offset: view.map_or(0, View::offset), dimensions: [(1, 0); _], count: 0 };
        for own in
            view.iter().flat_map(|view| view.dimensions().iter().rev()).filter(|own| own.len > 1)
        {
            unravel.dimensions[unravel.count] = (own.len, own.stride.cast_unsigned());
            unravel.count += 1;
        }
        unravel
    }
}

#[device]
impl Decode for Unravel {
    type Row = usize;
    type Item = usize;

    fn item(&self, number: usize, _index: usize) -> usize {
        let (mut position, mut rest) = (self.offset, number);
        for axis in 0..self.count {
            let (len, stride) = self.dimensions[axis];
            position = position.wrapping_add((rest % len).wrapping_mul(stride));
            rest /= len;
        }
        position
    }
}

/// What the second makes of the only member of a row, after the first.
#[derive(Clone, Copy, Reducible)]
pub struct Within<A, B>(pub A, pub B);

#[device]
impl<A: Decode, B: Decode<Row = A::Item>> Decode for Within<A, B> {
    type Row = (A::Row,);
    type Item = B::Item;

    fn item(&self, row: (A::Row,), index: usize) -> B::Item {
        self.1.item(self.0.item(row.0, index), index)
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

/// The first of a pair.
#[derive(Clone, Copy, Reducible)]
pub(crate) struct Left<A, B>(pub PhantomData<(A, B)>);

#[device]
impl<A: Reducible, B: Reducible> Decode for Left<A, B> {
    type Row = (A, B);
    type Item = A;

    fn item(&self, row: (A, B), _index: usize) -> A {
        row.0
    }
}

/// An index below [`MAX_ITEMS`](crate::shape::MAX_ITEMS), in as few bytes as that takes.
#[derive(Clone, Copy, Reducible)]
pub struct Index([u8; 5]);

impl Index {
    /// Packs it.
    #[inline(always)]
    pub fn new(index: usize) -> Self {
        Self(std::array::from_fn(|byte| (index as u64 >> (8 * byte)) as u8))
    }
}

/// Makes an item of a row, and gives it another index.
#[device]
pub(crate) trait Reindex: Decode {
    fn index(&self, row: Self::Row, index: usize) -> usize;

    /// What it adds to each index, unless the rows hold theirs.
    fn first_index(&self) -> usize {
        0
    }
}

#[device]
impl<T: Reducible> Reindex for Left<T, Index> {
    fn index(&self, (_, Index([a, b, c, d, e])): (T, Index), _index: usize) -> usize {
        let low = a as u32 | (b as u32) << 8 | (c as u32) << 16 | (d as u32) << 24;
        (low as u64 | (e as u64) << 32) as usize
    }
}

/// The items of `D`, with indices from this one on.
#[derive(Clone, Copy, Reducible)]
pub(crate) struct Shift<D>(pub D, pub usize);

#[device]
impl<D: Decode> Decode for Shift<D> {
    type Row = D::Row;
    type Item = D::Item;

    fn item(&self, row: D::Row, index: usize) -> D::Item {
        self.0.item(row, index)
    }
}

#[device]
impl<D: Decode> Reindex for Shift<D> {
    fn index(&self, _row: D::Row, index: usize) -> usize {
        self.1.wrapping_add(index)
    }

    fn first_index(&self) -> usize {
        self.1
    }
}

/// The items of `D`, where those of `M` are true.
#[derive(Clone, Copy, Reducible)]
pub struct Masking<D, M>(pub D, pub M);

#[device]
impl<D: Decode, M: Decode<Item = bool>> Decode for Masking<D, M> {
    type Row = (D::Row, M::Row);
    type Item = D::Item;
    const MASKS: bool = true;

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
