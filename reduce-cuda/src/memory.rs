//! Inputs in a GPU's memory.

use std::marker::PhantomData;
use std::ops::Range;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, SyncOnDrop, result};
use reduce_core::{Error, Reducible};

use crate::Cuda;
use crate::driver::{failed, not_allocated};

/// Borrowed items on a GPU, ready for work on one stream.
pub struct DeviceItems<'a, T> {
    pub(crate) address: CUdeviceptr,
    pub(crate) len: usize,
    pub(crate) stream: &'a CudaStream,
    /// Tells cudarc, when it is dropped, that the stream has read the items.
    _read: SyncOnDrop<'a>,
    items: PhantomData<&'a [T]>,
}

impl<'a, T> DeviceItems<'a, T> {
    /// The items of a cudarc slice or view, for work on its own stream.
    pub fn of(slice: &'a impl DevicePtr<T>) -> Self {
        Self::at_start_of(slice, slice.len())
    }

    fn at_start_of<E>(slice: &'a impl DevicePtr<E>, len: usize) -> Self {
        let stream = slice.stream();
        let (address, _read) = slice.device_ptr(stream);
        Self { address, len, stream, _read, items: PhantomData }
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device address of the first item.
    pub fn address(&self) -> CUdeviceptr {
        self.address
    }

    /// Only the items in `range`.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} is out of bounds");
        let address = self.address + (range.start * size_of::<T>()) as CUdeviceptr;
        Self { address, len: range.len(), ..self }
    }
}

/// Items that were uploaded. They never change.
pub struct DeviceBuffer<T> {
    /// Bytes, because cudarc allocates only the types that it knows.
    bytes: CudaSlice<u8>,
    len: usize,
    items: PhantomData<T>,
}

impl<T> DeviceBuffer<T> {
    /// The number of items.
    pub fn count(&self) -> usize {
        self.len
    }

    /// The items, for work on the stream that uploaded them.
    pub fn items(&self) -> DeviceItems<'_, T> {
        DeviceItems::at_start_of(&self.bytes, self.len)
    }
}

impl Cuda {
    /// Copies `items` to the GPU, and waits until they are there.
    pub fn upload<T: Reducible>(&self, items: &[T]) -> Result<DeviceBuffer<T>, Error> {
        let (stream, size) = (&self.stream, size_of_val(items));
        // SAFETY: every byte of every item is written below. The driver refuses a size of zero.
        let bytes = unsafe { stream.alloc::<u8>(size.max(1)) }.map_err(not_allocated(size))?;
        let (address, read) = bytes.device_ptr(stream);
        // SAFETY: the buffer has room, and `items` stays borrowed until the copy has ended.
        unsafe { result::memcpy_htod_async(address, items, stream.cu_stream()) }
            .and_then(|()| stream.synchronize())
            .map_err(failed("uploading"))?;
        drop(read);
        Ok(DeviceBuffer { bytes, len: items.len(), items: PhantomData })
    }
}
