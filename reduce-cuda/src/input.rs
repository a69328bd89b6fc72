//! An input in a GPU's memory.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use arrayvec::ArrayVec;
use reduce_core::shape::table::{MAX_ARRAYS, Rows, Table, Visitor};
use reduce_core::{Error, Reducible};

use crate::array::{DeviceArray, Item};
use crate::memory::{copy_to_host, on_host};

/// The arrays of one input. They lie in place, so that a call allocates nothing.
pub type DeviceArrays<'a> = ArrayVec<DeviceArray<'a>, MAX_ARRAYS>;

/// The arrays of `L` on one GPU. A launch checks their types and lengths.
pub struct DeviceRows<'a, L> {
    pub(crate) arrays: DeviceArrays<'a>,
    /// What stands behind each opaque slice of the reducer, in order.
    pub(crate) captured: Vec<DeviceArray<'a>>,
    pub(crate) len: usize,
    table: PhantomData<L>,
}

impl<'a, L: Table> DeviceRows<'a, L> {
    /// `len` rows of `arrays`, for a reducer that also borrows `captured`.
    pub fn new(
        arrays: impl IntoIterator<Item = DeviceArray<'a>>,
        captured: Vec<DeviceArray<'a>>,
        len: usize,
    ) -> Self {
        Self { arrays: arrays.into_iter().collect(), captured, len, table: PhantomData }
    }

    /// Pairs of rows, as far as both go.
    pub fn zip<M: Table>(mut self, other: DeviceRows<'a, M>) -> DeviceRows<'a, (L, M)> {
        self.arrays.extend(other.arrays);
        DeviceRows::new(self.arrays, self.captured, self.len.min(other.len))
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.len
    }

    /// The arrays.
    pub fn arrays(&self) -> &[DeviceArray<'a>] {
        &self.arrays
    }

    /// Whether the reducer borrows items that only the GPU has.
    pub fn has_captures(&self) -> bool {
        !self.captured.is_empty()
    }

    /// Only the rows in `range`, which are then counted from zero.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    pub fn part(&self, range: Range<usize>) -> DeviceRows<'_, L> {
        let arrays = self.arrays.iter().map(|array| array.part(range.clone()));
        let captured = self.captured.iter().map(DeviceArray::again);
        DeviceRows::new(arrays, captured.collect(), range.len())
    }

    /// Checks that the arrays are those of `L`, and long enough.
    pub(crate) fn assert_fit(&self) {
        struct Checker<'a>(std::slice::Iter<'a, DeviceArray<'a>>, usize);

        impl Visitor for Checker<'_> {
            fn next<T: Reducible>(&mut self) {
                assert!(
                    self.0
                        .next()
                        .is_some_and(|array| array.item == Item::of::<T>() && array.len >= self.1)
                );
            }
        }

        assert_eq!(self.arrays.len(), L::ARRAYS);
        L::visit(&mut Checker(self.arrays.iter(), self.len));
    }

    /// Copies the rows to the host.
    pub fn download(&self) -> Result<HostCopy<L>, Error> {
        self.assert_fit();
        let arrays = self.arrays.iter().map(|array| {
            let len = self.len * array.item.bytes;
            let mut bytes = on_host(len)?;
            // SAFETY: the array has this many bytes and the vector has room, which may hold anything.
            unsafe {
                bytes.set_len(len);
                copy_to_host(array.stream, &mut bytes, array.address).map(|()| bytes)
            }
        });
        let arrays = arrays.collect::<Result<_, _>>()?;
        Ok(HostCopy { arrays, len: self.len, table: PhantomData })
    }
}

/// Rows that were downloaded.
pub struct HostCopy<L> {
    arrays: Vec<Vec<MaybeUninit<u8>>>,
    len: usize,
    table: PhantomData<L>,
}

impl<L: Table> HostCopy<L> {
    /// The rows, for a backend on the host.
    pub fn rows(&self) -> Rows<'_, L> {
        let address =
            |n: usize| self.arrays.get(n).map_or(std::ptr::null(), |bytes| bytes.as_ptr().cast());
        // SAFETY: each is a copy of `len` items of its type.
        unsafe { Rows::from_addresses(std::array::from_fn(address), self.len) }
    }
}
