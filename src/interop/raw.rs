//! Items on a GPU that something other than cudarc owns.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use reduce_core::backend::{Backend, ItemType, RawArray};
use reduce_core::shape::table::assert_readable;

use crate::source::{Inputs, Room, Storage, array};
use crate::{Buffer, Destination, Error, Reducer, Reducible, Source, Stream};

/// Items behind a raw device pointer, as a [`Source`](crate::Source) or a [`Destination`].
///
/// ```
/// use reducible::{Error, RawView, Stream, prelude::*};
///
/// /// # Safety
/// ///
/// /// `len` floats lie at `address` on the GPU of `stream`, and nothing changes them.
/// unsafe fn norm(address: u64, len: usize, stream: &impl Stream) -> Result<f32, Error> {
///     over(unsafe { RawView::<f32>::new(address, len, stream) }).reduce(NormL2)
/// }
/// ```
pub struct RawView<T> {
    address: u64,
    len: usize,
    backend: Arc<dyn Backend>,
    items: PhantomData<T>,
}

impl<T: Reducible> RawView<T> {
    /// The `len` items from the `CUdeviceptr` `address` on, for work on `stream`.
    ///
    /// # Safety
    ///
    /// For each call that is given the view, from its place in the order of `stream` until its work has
    /// ended there:
    ///
    /// - `len` valid items lie at `address`, in memory that kernels of the stream's context can reach.
    ///   Each number in them is aligned to its size.
    /// - Nothing else writes to them or frees them.
    /// - If the view is the destination, they may be written, and nothing else reads them.
    pub unsafe fn new(address: u64, len: usize, stream: &impl Stream) -> Self {
        const { assert_readable::<T>() };
        Self { address, len, backend: stream.__handle().backend, items: PhantomData }
    }

    fn array(&self) -> RawArray<'_> {
        let address = std::ptr::with_exposed_provenance_mut(self.address as usize);
        RawArray {
            address,
            len: self.len,
            item: ItemType::of::<T>(),
            device: self.backend.as_device(),
        }
    }
}

array!([] RawView<T> {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        inputs.owner = inputs.owner.or(Some(&*self.backend));
        inputs.add_pinned(self.array())
    }
});

impl<T: Reducible> Destination<T> for RawView<T> {
    fn room(&mut self) -> Room<'_> {
        Room::Array(self.array())
    }
}

/// The address of a buffer's items, in the memory where they lie.
pub fn address_of<T>(buffer: &Buffer<T>) -> u64 {
    match &buffer.0 {
        Storage::Host(items, _) => items.as_ptr().expose_provenance() as u64,
        Storage::Device(buffer) => buffer.array().address.addr() as u64,
    }
}

/// The `len` items from the byte `start` of a buffer on, for the backend that has the buffer.
///
/// # Safety
///
/// As for [`RawView::new`].
pub unsafe fn view_of<T: Reducible, U>(buffer: &Buffer<U>, start: usize, len: usize) -> RawView<T> {
    assert!(start + len * size_of::<T>() <= buffer.len() * size_of::<U>());
    let backend = match &buffer.0 {
        Storage::Host(_, backend) => backend.clone(),
        Storage::Device(buffer) => buffer.backend.clone(),
    };
    RawView { address: address_of(buffer) + start as u64, len, backend, items: PhantomData }
}

impl<T> fmt::Debug for RawView<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawView({} items at {:#x})", self.len, self.address)
    }
}
