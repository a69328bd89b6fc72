//! A backend's input: any number of equally long arrays, read side by side.
//!
//! A tuple of sources has an array for each member, and a mask adds one. A range needs none, only
//! each *row*'s position. The reducer that a backend gets turns each row into the user's item.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use crate::Reducible;
use crate::algebra::decode::{Decode, Stored};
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

    /// What a row costs to read. One that is computed, as a range's is, counts as the bytes of its position.
    const COST: usize = if Self::BYTES == 0 { size_of::<usize>() } else { Self::BYTES };

    /// Whether each array holds scalars.
    const HOLDS_SCALARS: bool;

    /// Whether a row holds its position, and so cannot be moved.
    const HOLDS_POSITION: bool;

    /// Builds a row.
    fn row(cells: &mut impl Cells) -> Self::Row;

    /// Visits each array.
    fn visit(visitor: &mut impl Visitor);

    /// Lists the part of `row` that each array fills, and the parts that its position fills.
    fn places(row: Place, arrays: &mut Vec<Place>, positions: &mut Vec<Place>);

    /// Replaces each position in a row with what `map` makes of it.
    fn repositioned(map: impl Reposition) -> impl Decode<Row = Self::Row, Item = Self::Row>;
}

/// Makes one position of another.
pub trait Reposition: Decode<Row = usize, Item = usize> {}

impl<D: Decode<Row = usize, Item = usize>> Reposition for D {}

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
    const HOLDS_POSITION: bool = false;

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

    fn repositioned(_: impl Reposition) -> impl Decode<Row = T, Item = T> {
        Stored(PhantomData)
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
    const HOLDS_POSITION: bool = true;

    #[inline(always)]
    fn row(cells: &mut impl Cells) -> usize {
        cells.position()
    }

    #[inline(always)]
    fn visit(_: &mut impl Visitor) {}

    fn places(row: Place, _: &mut Vec<Place>, positions: &mut Vec<Place>) {
        positions.push(row);
    }

    fn repositioned(map: impl Reposition) -> impl Decode<Row = usize, Item = usize> {
        map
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
            const HOLDS_POSITION: bool = false $(|| $parameter::HOLDS_POSITION)*;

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

            fn repositioned(map: impl Reposition) -> impl Decode<Row = Self::Row, Item = Self::Row> {
                ($($parameter::repositioned(map),)*)
            }
        }
    };
}

for_each_tuple!(tuple);

/// The addresses of up to [`MAX_ARRAYS`] arrays. Only those of a table's own arrays are set.
type Addresses = [MaybeUninit<*const u8>; MAX_ARRAYS];

/// The arrays of `L` in host memory. They need not be aligned.
#[repr(C)]
pub struct Rows<'a, L> {
    arrays: Addresses,
    len: usize,
    /// The first row's position in the source.
    position: usize,
    /// The index that `push` gets with the first row.
    index: usize,
    table: PhantomData<fn() -> (&'a (), L)>,
}

/// Rows whose table is known only at run time.
pub type RawRows<'a> = Rows<'a, ()>;

// SAFETY: `Rows` holds only shared borrows of `Reducible` items, which are `Sync`.
unsafe impl<L> Sync for Rows<'_, L> {}

impl<'a> RawRows<'a> {
    /// `len` rows, of which the first has this `position` in the source and gets this `index`.
    ///
    /// # Safety
    ///
    /// For `'a`, `len` items that do not change lie at each address.
    #[inline(always)]
    pub unsafe fn new(
        addresses: impl IntoIterator<Item = *const u8>,
        len: usize,
        position: usize,
        index: usize,
    ) -> Self {
        let mut arrays = [MaybeUninit::uninit(); MAX_ARRAYS];
        for (place, address) in arrays.iter_mut().zip(addresses) {
            place.write(address);
        }
        Self { arrays, len, position, index, table: PhantomData }
    }

    /// No rows and no arrays yet.
    pub const EMPTY: Self = Self {
        arrays: [MaybeUninit::uninit(); MAX_ARRAYS],
        len: 0,
        position: 0,
        index: 0,
        table: PhantomData,
    };

    /// Sets the address of the array `number`. A reader has to be sure that all of its table's are set.
    #[inline(always)]
    pub fn set_array(&mut self, number: usize, address: *const u8) {
        self.arrays[number].write(address);
    }

    /// Sets the number of rows.
    ///
    /// # Safety
    ///
    /// For `'a`, `len` items that do not change lie at each address.
    #[inline(always)]
    pub unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// The same rows, among which the one with this `number` gets `index`. Those before it are not pushed.
    pub fn with_index_at(&self, number: usize, index: usize) -> Self {
        Self { index: index.wrapping_sub(number), ..*self }
    }

    /// The rows with their type.
    ///
    /// # Safety
    ///
    /// The arrays are those of `L`.
    #[inline(always)]
    pub unsafe fn typed<L>(&self) -> &Rows<'a, L> {
        // SAFETY: the layout does not depend on the table.
        unsafe { &*(&raw const *self).cast() }
    }
}

impl<'a, L> Rows<'a, L> {
    /// The rows without their type.
    #[inline(always)]
    pub fn raw(&self) -> &RawRows<'a> {
        // SAFETY: the layout does not depend on the table.
        unsafe { &*(&raw const *self).cast() }
    }

    /// The position in the source of the row with this number.
    #[inline(always)]
    pub fn position(&self, number: usize) -> usize {
        self.position + number
    }

    /// The index that `push` gets with the row with this number.
    #[inline(always)]
    pub fn index(&self, number: usize) -> usize {
        self.index.wrapping_add(number)
    }

    /// The number of rows.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.len
    }
}

impl<L: Table> Rows<'_, L> {
    /// Only the rows in `range`, as those of a group from `index` on.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    #[inline(always)]
    pub fn part(&self, range: Range<usize>, index: usize) -> Self {
        struct Mover<'a>(&'a [*const u8], &'a mut Addresses, usize, usize);

        impl Visitor for Mover<'_> {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) {
                let Self(from, to, array, rows) = self;
                to[*array].write(from[*array].wrapping_add(*rows * size_of::<T>()));
                *array += 1;
            }
        }

        assert!(range.start <= range.end && range.end <= self.len);
        let mut arrays = [MaybeUninit::uninit(); MAX_ARRAYS];
        L::visit(&mut Mover(self.addresses(), &mut arrays, 0, range.start));
        let (len, position) = (range.end - range.start, self.position + range.start);
        Self { arrays, len, position, index, table: PhantomData }
    }

    /// Where each array starts.
    #[inline(always)]
    pub fn addresses(&self) -> &[*const u8] {
        // SAFETY: the addresses of the table's arrays are set.
        unsafe { &*std::ptr::slice_from_raw_parts(self.arrays.as_ptr().cast(), L::ARRAYS) }
    }

    /// The row with this number.
    ///
    /// # Safety
    ///
    /// `number < self.count()`.
    #[inline(always)]
    pub unsafe fn get(&self, number: usize) -> L::Row {
        /// The next array's address, the row's number, and the first row's position.
        struct Reader(*const *const u8, usize, usize);

        impl Cells for Reader {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) -> T {
                #[repr(C, packed)]
                struct Unaligned<T>(T);

                // SAFETY: `Table` asks for this array's type, and the number is in bounds. A debug build
                // would make calls for each item out of `add` and `read_unaligned`.
                unsafe {
                    let start = *self.0 as *const Unaligned<T>;
                    self.0 = self.0.wrapping_offset(1);
                    if cfg!(debug_assertions) {
                        let offset = self.1 as isize;
                        (*start.wrapping_offset(offset)).0
                    } else {
                        (*start.add(self.1)).0
                    }
                }
            }

            #[inline(always)]
            fn position(&self) -> usize {
                self.2 + self.1
            }
        }

        L::row(&mut Reader(&raw const self.arrays as *const *const u8, number, self.position))
    }
}

/// In a `const` block, fails the build unless every backend can read a `T` from an array.
pub const fn assert_readable<T: Reducible>() {
    assert!(
        T::TYPE.is_plain(),
        "an input's items cannot hold an `Option`, an enum with fields or a slice: store a flag, and build it in `map`"
    );
    assert!(size_of::<T>() > 0, "an input's items cannot be zero-sized");
}

/// Fails the build if `L` has too many arrays.
#[inline(always)]
pub const fn assert_few<L: Table>() {
    const { assert!(L::ARRAYS <= MAX_ARRAYS, "a reduction reads at most 16 arrays, masks included") };
}
