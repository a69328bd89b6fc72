//! Uploads.

use cudarc::driver::{CudaSlice, DevicePtr, result};
use reduce_core::input::Array;
use reduce_core::{Error, Reducible};

use crate::driver::{failed, not_allocated};
use crate::input::Item;
use crate::{Cuda, DeviceArray, DeviceRows};

/// Items that were uploaded. They never change.
pub struct DeviceBuffer {
    /// Bytes, because cudarc allocates only the types that it knows.
    bytes: CudaSlice<u8>,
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
        DeviceArray::at_start_of(&self.bytes, self.len, self.item)
    }

    /// The items, which are `T`s, as a whole input.
    pub fn rows<T: Reducible>(&self) -> DeviceRows<'_, Array<T>> {
        DeviceRows::new(vec![self.array()], Vec::new(), self.len)
    }
}

impl Cuda {
    /// Copies `items` to the GPU, and waits until they are there.
    pub fn upload<T: Reducible>(&self, items: &[T]) -> Result<DeviceBuffer, Error> {
        const { reduce_core::input::assert_readable::<T>() };
        let (stream, size) = (&self.stream, size_of_val(items));
        let bytes = match size {
            // A bad index into an empty slice falls back to this item.
            0 => stream.alloc_zeros(size_of::<T>().max(1)),
            // SAFETY: every byte is written below.
            _ => unsafe { stream.alloc::<u8>(size) },
        };
        let bytes = bytes.map_err(not_allocated(size))?;
        let (address, read) = bytes.device_ptr(stream);
        // SAFETY: the buffer has room, and `items` stays borrowed until the copy has ended.
        unsafe { result::memcpy_htod_async(address, items, stream.cu_stream()) }
            .and_then(|()| stream.synchronize())
            .map_err(failed("uploading"))?;
        drop(read);
        Ok(DeviceBuffer { bytes, len: items.len(), item: Item::of::<T>() })
    }
}
