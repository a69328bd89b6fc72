//! A backend's input: any number of equally long arrays, read side by side.
//!
//! A tuple of sources has an array for each member, and a mask adds one. A range needs none, only
//! each *row*'s position. The reducer that a backend gets turns each row into the user's item.

use std::marker::PhantomData;
use std::ops::Range;

use crate::Reducible;
use crate::algebra::order::LEAF;
use crate::data::Value;
use crate::device::ir::{Place, Step};

/// The most arrays that one reduction reads, masks included.
pub const MAX_ARRAYS: usize = 16;

/// The types of an input's arrays, and how they make up a row.
///
/// # Safety
///
/// The constants and the three walks must describe the same arrays, in the same order.
pub unsafe trait Table {
    /// One value from each array.
    type Row: Reducible;

    /// The number of arrays.
    const ARRAYS: usize;

    /// The bytes that are read for a row.
    const BYTES: usize;

    /// Whether each array holds scalars.
    const HOLDS_SCALARS: bool;

    /// Builds a row.
    fn row(cells: &mut impl Cells) -> Self::Row;

    /// Visits each array.
    fn visit(visitor: &mut impl Visitor);

    /// Lists the part of `row` that each array fills, and the parts that its position fills.
    fn places(row: Place, arrays: &mut Vec<Place>, positions: &mut Vec<Place>);
}

/// Supplies a row's values.
pub trait Cells {
    /// The value from the next array.
    fn next<T: Reducible>(&mut self) -> T;

    /// The row's position in the source.
    fn position(&self) -> usize;
}

/// Learns the type of each array.
pub trait Visitor {
    /// Visits the next array.
    fn next<T: Reducible>(&mut self);
}

/// One array of `T`.
pub struct Array<T>(PhantomData<T>);

// SAFETY: each walk has the one array.
unsafe impl<T: Reducible> Table for Array<T> {
    type Row = T;
    const ARRAYS: usize = 1;
    const BYTES: usize = size_of::<T>();
    const HOLDS_SCALARS: bool = T::TYPE.scalar().is_some();

    #[inline(always)]
    fn row(cells: &mut impl Cells) -> T {
        cells.next()
    }

    #[inline(always)]
    fn visit(visitor: &mut impl Visitor) {
        visitor.next::<T>();
    }

    fn places(row: Place, arrays: &mut Vec<Place>, _: &mut Vec<Place>) {
        arrays.push(row);
    }
}

/// No array: each row is its own position in the source.
pub struct Positions;

// SAFETY: no walk has an array.
unsafe impl Table for Positions {
    type Row = usize;
    const ARRAYS: usize = 0;
    const BYTES: usize = 0;
    const HOLDS_SCALARS: bool = true;

    #[inline(always)]
    fn row(cells: &mut impl Cells) -> usize {
        cells.position()
    }

    #[inline(always)]
    fn visit(_: &mut impl Visitor) {}

    fn places(row: Place, _: &mut Vec<Place>, positions: &mut Vec<Place>) {
        positions.push(row);
    }
}

macro_rules! tuple {
    ($($member:tt $parameter:ident)*) => {
        // SAFETY: each walk goes through the members in order.
        unsafe impl<$($parameter: Table),*> Table for ($($parameter,)*) {
            type Row = ($($parameter::Row,)*);
            const ARRAYS: usize = 0 $(+ $parameter::ARRAYS)*;
            const BYTES: usize = 0 $(+ $parameter::BYTES)*;
            const HOLDS_SCALARS: bool = true $(&& $parameter::HOLDS_SCALARS)*;

            #[inline(always)]
            fn row(cells: &mut impl Cells) -> Self::Row {
                ($($parameter::row(cells),)*)
            }

            #[inline(always)]
            fn visit(visitor: &mut impl Visitor) {
                $($parameter::visit(visitor);)*
            }

            fn places(row: Place, arrays: &mut Vec<Place>, positions: &mut Vec<Place>) {
                $(let member = row.clone().step(Step::Member($member), <$parameter::Row>::TYPE);
                $parameter::places(member, arrays, positions);)*
            }
        }
    };
}

for_each_tuple!(tuple);

/// The addresses of up to [`MAX_ARRAYS`] arrays.
pub type Addresses = [*const u8; MAX_ARRAYS];

/// The arrays of `L` in host memory. They need not be aligned.
pub struct Rows<'a, L> {
    arrays: Addresses,
    len: usize,
    /// The first row's position in the source.
    position: usize,
    /// The index that `push` gets with the first row. It is a multiple of a leaf.
    index: usize,
    table: PhantomData<fn() -> (&'a (), L)>,
}

// SAFETY: it is shared borrows of `Reducible` items, which are `Sync`.
unsafe impl<L> Sync for Rows<'_, L> {}

impl<'a, T: Reducible> Rows<'a, Array<T>> {
    /// One array.
    pub fn of(items: &'a [T]) -> Self {
        // SAFETY: the items are borrowed.
        unsafe { Self::from_addresses([items.as_ptr().cast(); _], items.len()) }
    }
}

impl Rows<'_, Positions> {
    /// The positions below `len`.
    pub fn counted(len: usize) -> Self {
        // SAFETY: there is no array.
        unsafe { Self::from_addresses([std::ptr::null(); _], len) }
    }
}

impl<'a, L: Table> Rows<'a, L> {
    /// # Safety
    ///
    /// For `'a`, each array of `L` has `len` items at its address, which do not change.
    #[inline]
    pub unsafe fn from_addresses(arrays: Addresses, len: usize) -> Self {
        Self { arrays, len, position: 0, index: 0, table: PhantomData }
    }

    /// Pairs of rows, as far as both go.
    pub fn zip<M: Table>(self, other: Rows<'a, M>) -> Rows<'a, (L, M)> {
        let mut arrays = self.arrays;
        arrays[L::ARRAYS..][..M::ARRAYS].copy_from_slice(&other.arrays[..M::ARRAYS]);
        let (len, Self { position, index, .. }) = (self.len.min(other.len), self);
        Rows { arrays, len, position, index, table: PhantomData }
    }

    /// Only the rows in `range`, as those of a group from `index` on.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, or no leaf starts at `index`.
    #[inline(always)]
    pub fn part(&self, range: Range<usize>, index: usize) -> Self {
        struct Mover<'a>(std::slice::IterMut<'a, *const u8>, usize);

        impl Visitor for Mover<'_> {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) {
                let address = self.0.next().expect("each array has an address");
                *address = address.wrapping_add(self.1 * size_of::<T>());
            }
        }

        assert!(range.start <= range.end && range.end <= self.len && index.is_multiple_of(LEAF));
        let (mut arrays, position) = (self.arrays, self.position + range.start);
        L::visit(&mut Mover(arrays.iter_mut(), range.start));
        Self { arrays, len: range.len(), position, index, table: PhantomData }
    }

    /// The position in the source of the row with this number.
    #[inline(always)]
    pub fn position(&self, number: usize) -> usize {
        self.position + number
    }

    /// The index that `push` gets with the row with this number.
    #[inline(always)]
    pub fn index(&self, number: usize) -> usize {
        self.index + number
    }

    /// The number of rows.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.len
    }

    /// Where each array starts.
    #[inline(always)]
    pub fn addresses(&self) -> &Addresses {
        &self.arrays
    }

    /// Each row from `start` up to `end`, with its index.
    ///
    /// # Panics
    ///
    /// If `end` is past the last row.
    #[inline(always)]
    pub fn between(&self, start: usize, end: usize) -> impl Iterator<Item = (usize, L::Row)> {
        assert!(end <= self.len);
        // SAFETY: the number is below `end`.
        (start..end).map(|number| (self.index(number), unsafe { self.get(number) }))
    }

    /// # Safety
    ///
    /// `number < self.count()`.
    #[inline(always)]
    pub unsafe fn get(&self, number: usize) -> L::Row {
        struct Reader<'a, L>(&'a Rows<'a, L>, usize, usize);

        impl<L: Table> Cells for Reader<'_, L> {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) -> T {
                let Self(rows, array, number) = self;
                *array += 1;
                // SAFETY: `Table` asks for this array's type, and the number is in bounds.
                unsafe { rows.arrays[*array - 1].cast::<T>().add(*number).read_unaligned() }
            }

            #[inline(always)]
            fn position(&self) -> usize {
                self.0.position(self.2)
            }
        }

        L::row(&mut Reader(self, 0, number))
    }
}

/// In a `const` block, fails the build unless every backend can read a `T` from an array.
pub const fn assert_readable<T: Reducible>() {
    assert!(
        T::TYPE.is_plain(),
        "an input's items cannot hold an `Option` or a slice: store a flag, and build it in `map`"
    );
    assert!(size_of::<T>() > 0, "an input's items cannot be zero-sized");
}

/// Fails the build if `L` has too many arrays.
#[inline(always)]
pub const fn assert_few<L: Table>() {
    const { assert!(L::ARRAYS <= MAX_ARRAYS, "a reduction reads at most 16 arrays, masks included") };
}
