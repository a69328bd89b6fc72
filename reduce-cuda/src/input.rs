//! An input in a GPU's memory.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;
use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop, result};
use reduce_core::data::{Kind, Type};
use reduce_core::input::{MOST_ARRAYS, Rows, Table, Visitor};
use reduce_core::{Error, Reducible};

use crate::driver::failed;

/// The type of an array's items.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Item {
    ty: Type,
    pub(crate) bytes: usize,
}

impl Item {
    pub(crate) fn of<T: Reducible>() -> Self {
        Self { ty: T::TYPE, bytes: size_of::<T>() }
    }
}

/// Borrowed items on a GPU, ready for work on one stream.
pub struct DeviceArray<'a> {
    pub(crate) address: CUdeviceptr,
    pub(crate) len: usize,
    pub(crate) item: Item,
    pub(crate) stream: &'a CudaStream,
    /// Tells cudarc, when it is dropped, that the stream has read the items.
    _read: Option<SyncOnDrop<'a>>,
}

impl<'a> DeviceArray<'a> {
    /// The items of a cudarc slice or view.
    pub fn of<T: Reducible>(slice: &'a impl DevicePtr<T>) -> Self {
        Self::at_start_of(slice, slice.len(), Item::of::<T>())
    }

    pub(crate) fn at_start_of<E>(slice: &'a impl DevicePtr<E>, len: usize, item: Item) -> Self {
        let stream = slice.stream();
        let (address, read) = slice.device_ptr(stream);
        Self { address, len, item, stream, _read: Some(read) }
    }

    /// `len` items at `address`.
    ///
    /// # Safety
    ///
    /// They are valid and aligned, in the context of `stream`. From the point of a call in that stream's
    /// order until the call has ended there, nothing else changes or frees them.
    pub unsafe fn from_raw<T: Reducible>(address: u64, len: usize, stream: &'a CudaStream) -> Self {
        Self { address, len, item: Item::of::<T>(), stream, _read: None }
    }

    /// The number of items.
    pub fn count(&self) -> usize {
        self.len
    }

    /// The size of all items together.
    pub fn bytes(&self) -> usize {
        self.len * self.item.bytes
    }

    /// The device address of the first item.
    pub fn address(&self) -> CUdeviceptr {
        self.address
    }

    /// All of it, borrowed once more.
    pub fn again(&self) -> DeviceArray<'_> {
        self.part(0..self.len)
    }

    /// The type of the items, which are offsets or keys.
    pub(crate) fn integer(&self) -> Kind {
        let kind = self
            .item
            .ty
            .scalar()
            .filter(|kind| matches!(kind, Kind::Signed(_) | Kind::Unsigned(_)));
        kind.expect("offsets and keys are integers")
    }

    pub(crate) fn part(&self, range: Range<usize>) -> DeviceArray<'_> {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} is out of bounds");
        let address = self.address + (range.start * self.item.bytes) as CUdeviceptr;
        DeviceArray { address, len: range.len(), _read: None, ..*self }
    }
}

/// Borrowed items on a GPU that may be overwritten.
pub struct DeviceRoom<'a, T> {
    address: CUdeviceptr,
    len: usize,
    /// Tells cudarc, when it is dropped, that the stream has written the items. It borrows the next field.
    _written: Option<SyncOnDrop<'a>>,
    stream: Arc<CudaStream>,
    items: PhantomData<&'a mut T>,
}

impl<'a, T: Reducible> DeviceRoom<'a, T> {
    /// The items of a cudarc slice or mutable view.
    pub fn of(slice: &'a mut impl DevicePtrMut<T>) -> Self {
        let len = slice.len();
        Self::at_start_of(slice, len)
    }

    pub(crate) fn at_start_of<E>(slice: &'a mut impl DevicePtrMut<E>, len: usize) -> Self {
        let stream = slice.stream().clone();
        // SAFETY: the `Arc` keeps the stream in place, and is dropped after the guard.
        let (address, written) = slice.device_ptr_mut(unsafe { &*Arc::as_ptr(&stream) });
        Self { address, len, _written: Some(written), stream, items: PhantomData }
    }

    /// Room for `len` items at `address`.
    ///
    /// # Safety
    ///
    /// As for [`DeviceArray::from_raw`], and nothing else reads them meanwhile.
    pub unsafe fn from_raw(address: u64, len: usize, stream: Arc<CudaStream>) -> Self {
        Self { address, len, _written: None, stream, items: PhantomData }
    }

    /// The items.
    pub fn array(&self) -> DeviceArray<'_> {
        let Self { address, len, .. } = *self;
        DeviceArray { address, len, item: Item::of::<T>(), stream: &self.stream, _read: None }
    }
}

/// The arrays of one input. They lie in place, so that a call allocates nothing.
pub type DeviceArrays<'a> = ArrayVec<DeviceArray<'a>, MOST_ARRAYS>;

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
            let mut bytes = Box::new_uninit_slice(self.len * array.item.bytes);
            array.stream.context().bind_to_thread()?;
            // SAFETY: the array has this many bytes, and the copy ends before `bytes` moves.
            unsafe {
                result::memcpy_dtoh_async(&mut bytes, array.address, array.stream.cu_stream())
            }?;
            array.stream.synchronize().map(|()| bytes)
        });
        let arrays = arrays.collect::<Result<_, _>>().map_err(failed("downloading"))?;
        Ok(HostCopy { arrays, len: self.len, table: PhantomData })
    }
}

/// Rows that were downloaded.
pub struct HostCopy<L> {
    arrays: Vec<Box<[MaybeUninit<u8>]>>,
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
