//! Memory on a GPU, and copies to and from it.

use std::mem::MaybeUninit;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaSlice, CudaStream, result};
use reduce_core::data::Kind;
use reduce_core::shape::table::Array;
use reduce_core::{Error, Reducible};

use crate::array::Item;
use crate::driver::{self, failed, keeping_deferred_error, not_allocated};
use crate::fork::ParentOwned;
use crate::{Cuda, DeviceArray, DeviceRoom, DeviceRows, fork};

/// Items in memory of their own.
pub struct DeviceBuffer {
    /// Bytes, because cudarc allocates only the types that it knows.
    bytes: ParentOwned<CudaSlice<u8>>,
    len: usize,
    item: Item,
}

impl DeviceBuffer {
    /// The number of items.
    pub fn count(&self) -> usize {
        self.len
    }

    /// The items, for work on the stream that uploaded them.
    pub fn array(&self) -> DeviceArray<'_> {
        DeviceArray::at_start_of(&*self.bytes, self.len, self.item)
    }

    /// The items, which are `T`s, as a whole input.
    pub fn rows<T: Reducible>(&self) -> DeviceRows<'_, Array<T>> {
        DeviceRows::new([self.array()], Vec::new(), self.len)
    }

    /// The items, which are `T`s, as room for results.
    pub fn room<T: Reducible>(&mut self) -> DeviceRoom<'_, T> {
        assert!(self.item == Item::of::<T>());
        DeviceRoom::at_start_of(&mut *self.bytes, self.len)
    }
}

/// An empty vector with room for `len` items that are to be downloaded.
pub(crate) fn on_host<T>(len: usize) -> Result<Vec<T>, Error> {
    let (mut items, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    items.try_reserve_exact(len).map(|()| items).map_err(|_| Error::HostOutOfMemory { bytes })
}

/// Fills `items` from `address`, after the work on `stream`.
///
/// # Safety
///
/// As many bytes lie there, and they are valid `T`s.
pub(crate) unsafe fn copy_to_host<T>(
    stream: &CudaStream,
    items: &mut [T],
    address: CUdeviceptr,
) -> Result<(), Error> {
    fork::check()?;
    driver::bind(stream.context())
        // SAFETY: passed on from the caller. The copy ends while `items` is borrowed.
        .and_then(|()| unsafe { result::memcpy_dtoh_async(items, address, stream.cu_stream()) })
        .and_then(|()| driver::synchronize(stream))
        .map_err(failed("downloading"))
}

impl Cuda {
    /// Copies `items` to the GPU, and waits until they are there.
    pub fn upload<T: Reducible>(&self, items: &[T]) -> Result<DeviceBuffer, Error> {
        const { reduce_core::shape::table::assert_readable::<T>() };
        // SAFETY: the buffer is handed out only once all of it has been written.
        let mut buffer = unsafe { self.allocate(items.len(), Item::of::<T>()) }?;
        self.overwrite(&mut buffer, items).map(|()| buffer)
    }

    /// Copies `items` to a buffer of this stream's with as many, and waits until they are there.
    pub fn overwrite<T: Reducible>(
        &self,
        buffer: &mut DeviceBuffer,
        items: &[T],
    ) -> Result<(), Error> {
        assert!(buffer.item == Item::of::<T>() && buffer.len == items.len());
        self.bind()?;
        // SAFETY: the buffer has room, and `items` stays borrowed until all of it has been written.
        unsafe { result::memcpy_htod_async(buffer.array().address, items, self.stream.cu_stream()) }
            .and_then(|()| driver::synchronize(&self.stream))
            .map_err(failed("uploading"))
    }

    /// Copies the items of a buffer of this stream's, which are `T`s, to the host.
    pub fn download<T: Reducible>(&self, buffer: &DeviceBuffer) -> Result<Vec<T>, Error> {
        let mut items = on_host(buffer.len)?;
        self.download_into(buffer, &mut items.spare_capacity_mut()[..buffer.len])?;
        // SAFETY: so many have just been written.
        unsafe { items.set_len(buffer.len) };
        Ok(items)
    }

    /// The same into `items`, which are as many.
    pub fn download_into<T: Reducible>(
        &self,
        buffer: &DeviceBuffer,
        items: &mut [MaybeUninit<T>],
    ) -> Result<(), Error> {
        assert!(buffer.item == Item::of::<T>() && buffer.len == items.len());
        // SAFETY: the buffer has so many valid items, which lie as on the host.
        unsafe { self.copy_to_host(items, buffer.array().address) }
    }

    /// # Safety
    ///
    /// Every item is written before it is read.
    pub(crate) unsafe fn allocate(&self, len: usize, item: Item) -> Result<DeviceBuffer, Error> {
        self.bind()?;
        let bytes = keeping_deferred_error(self.stream.context(), || match len * item.bytes {
            // A bad index into an empty slice falls back to this item.
            0 => self.stream.alloc_zeros(item.bytes.max(1)),
            // SAFETY: passed on from the caller.
            size => unsafe { self.stream.alloc::<u8>(size) },
        });
        let bytes = ParentOwned::new(bytes.map_err(not_allocated(len * item.bytes))?);
        Ok(DeviceBuffer { bytes, len, item })
    }

    /// Fills `items` from `address`, after the work on this stream.
    ///
    /// # Safety
    ///
    /// As many bytes lie there, and they are valid `T`s.
    pub(crate) unsafe fn copy_to_host<T>(
        &self,
        items: &mut [T],
        address: CUdeviceptr,
    ) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        unsafe { copy_to_host(&self.stream, items, address) }
    }

    /// One of an array of integers, or the nearest `i128`.
    ///
    /// # Panics
    ///
    /// Unless the array is of integers, and has this one.
    pub fn integer(&self, array: &DeviceArray, index: usize) -> Result<i128, Error> {
        // SAFETY: it is a part of the array.
        unsafe { self.integer_at(array.integer(), array.part(index..index + 1).address) }
    }

    /// The integer at `address`, or the nearest `i128`.
    ///
    /// # Safety
    ///
    /// One of this kind lies there.
    pub(crate) unsafe fn integer_at(
        &self,
        kind: Kind,
        address: CUdeviceptr,
    ) -> Result<i128, Error> {
        let mut bytes = [0_u8; 16];
        // SAFETY: passed on from the caller.
        unsafe { self.copy_to_host(&mut bytes[..kind.size()], address) }?;
        Ok(crate::report::nearest_i128(kind, bytes))
    }
}
