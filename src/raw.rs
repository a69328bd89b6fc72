//! Items on a GPU that something other than cudarc owns.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use reduce_core::shape::table::assert_readable;
use reduce_cuda::{Cuda, DeviceArray, DeviceRoom};

use crate::destination::Room;
use crate::inputs::Inputs;
use crate::{Destination, Error, Reducible, Stream};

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
    stream: Arc<CudaStream>,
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
        Self { address, len, stream: stream.__handle().0, items: PhantomData }
    }

    pub(crate) fn add_to<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        // SAFETY: the caller of `new` has promised it.
        let array = unsafe { DeviceArray::from_raw::<T>(self.address, self.len, &self.stream) };
        inputs.add_on_device(array, &Cuda::on_stream(self.stream.clone())?)
    }
}

impl<T: Reducible> Destination<T> for RawView<T> {
    fn room(&mut self) -> Result<Room<'_, T>, Error> {
        // SAFETY: the caller of `new` has promised it.
        let room = unsafe { DeviceRoom::from_raw(self.address, self.len, self.stream.clone()) };
        Ok(Room::OnDevice(room, Cuda::on_stream(self.stream.clone())?))
    }
}

impl<T> fmt::Debug for RawView<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawView({} items at {:#x})", self.len, self.address)
    }
}
