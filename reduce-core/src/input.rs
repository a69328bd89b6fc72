//! A backend's input: any number of equally long arrays, read side by side.
//!
//! A range needs no array, a tuple of sources has one for each member, and a mask adds one. The
//! reducer that a backend gets turns each *row* into the user's item.

use std::marker::PhantomData;

use crate::Reducible;
use crate::data::Value;
use crate::ir::{Place, Step};

/// The most arrays that one reduction reads, masks included.
pub const MOST_ARRAYS: usize = 16;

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

    /// Lists the part of `row` that each array fills.
    fn places(row: Place, places: &mut Vec<Place>);
}

/// Supplies a row's values.
pub trait Cells {
    /// The value from the next array.
    fn next<T: Reducible>(&mut self) -> T;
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

    fn places(row: Place, places: &mut Vec<Place>) {
        places.push(row);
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
            #[allow(clippy::unused_unit)]
            fn row(_cells: &mut impl Cells) -> Self::Row {
                ($($parameter::row(_cells),)*)
            }

            #[inline(always)]
            fn visit(_visitor: &mut impl Visitor) {
                $($parameter::visit(_visitor);)*
            }

            fn places(_row: Place, _places: &mut Vec<Place>) {
                $(let member = _row.clone().step(Step::Member($member), <$parameter::Row>::TYPE);
                $parameter::places(member, _places);)*
            }
        }
    };
}

tuple!();
for_each_tuple!(tuple);

/// The addresses of up to [`MOST_ARRAYS`] arrays.
pub type Addresses = [*const u8; MOST_ARRAYS];

/// The arrays of `L` in host memory. They need not be aligned.
pub struct Rows<'a, L> {
    arrays: Addresses,
    len: usize,
    table: PhantomData<fn() -> (&'a (), L)>,
}

// SAFETY: it is shared borrows of `Reducible` items, which are `Sync`.
unsafe impl<L> Sync for Rows<'_, L> {}

impl<'a, T: Reducible> Rows<'a, Array<T>> {
    /// One array.
    pub fn of(items: &'a [T]) -> Self {
        Self { arrays: [items.as_ptr().cast(); _], len: items.len(), table: PhantomData }
    }
}

impl Rows<'_, ()> {
    /// So many rows with nothing in them.
    pub fn counted(len: usize) -> Self {
        Self { arrays: [std::ptr::null(); _], len, table: PhantomData }
    }
}

impl<'a, L: Table> Rows<'a, L> {
    /// # Safety
    ///
    /// For `'a`, each array of `L` has `len` items at its address, which do not change.
    #[inline]
    pub unsafe fn from_addresses(arrays: Addresses, len: usize) -> Self {
        Self { arrays, len, table: PhantomData }
    }

    /// Pairs of rows, as far as both go.
    pub fn zip<M: Table>(self, other: Rows<'a, M>) -> Rows<'a, (L, M)> {
        let mut arrays = self.arrays;
        arrays[L::ARRAYS..][..M::ARRAYS].copy_from_slice(&other.arrays[..M::ARRAYS]);
        Rows { arrays, len: self.len.min(other.len), table: PhantomData }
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
        // SAFETY: the index is below `end`.
        (start..end).map(|index| (index, unsafe { self.get(index) }))
    }

    /// # Safety
    ///
    /// `index < self.count()`.
    #[inline(always)]
    pub unsafe fn get(&self, index: usize) -> L::Row {
        struct Reader<'a>(&'a Addresses, usize, usize);

        impl Cells for Reader<'_> {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) -> T {
                let Self(arrays, array, index) = self;
                *array += 1;
                // SAFETY: `Table` asks for this array's type, and the index is in bounds.
                unsafe { arrays[*array - 1].cast::<T>().add(*index).read_unaligned() }
            }
        }

        L::row(&mut Reader(&self.arrays, 0, index))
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
