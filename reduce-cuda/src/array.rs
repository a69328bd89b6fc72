//! One array in a GPU's memory, to read or to write.

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop};
use reduce_core::Reducible;
use reduce_core::data::{Kind, Type};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use crate::fork::is_forked;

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
        // cudarc would call the driver here. A forked child is refused before it uses the address.
        let (address, _read) = (!is_forked()).then(|| slice.device_ptr(stream)).unzip();
        Self { address: address.unwrap_or(0), len, item, stream, _read }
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
        let lasting = unsafe { &*Arc::as_ptr(&stream) };
        // A forked child gets no address, as for a `DeviceArray`.
        let (address, _written) = (!is_forked()).then(|| slice.device_ptr_mut(lasting)).unzip();
        Self { address: address.unwrap_or(0), len, _written, stream, items: PhantomData }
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
