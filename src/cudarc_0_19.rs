//! cudarc 0.19, with the feature `cudarc-0_19`, which is on by default.
//!
//! Its slices and views are [sources](Source), its slices and mutable views are
//! [destinations](Destination), and an `Arc<CudaStream>` is a [`Stream`].
//!
#![doc = include_str!("../docs/streams.md")]

use std::sync::Arc;

pub use cudarc;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DeviceSlice};
use reduce_core::shape::table::assert_readable;
use reduce_cuda::{Cuda, DeviceArray, DeviceRoom};

use crate::destination::Room;
use crate::inputs::Inputs;
use crate::source::array;
use crate::stream::Handle;
use crate::{Destination, Error, Reducer, Reducible, Source, Stream};

impl Stream for Arc<CudaStream> {
    fn __handle(&self) -> Handle {
        Handle(self.clone())
    }
}

macro_rules! sources {
    ($($ty:ty),+) => {$(array!(
        /// It is reduced on its own stream, after the work that is already queued there.
        [] $ty {
            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                const { assert_readable::<T>() };
                let cuda = Cuda::on_stream(DeviceSlice::stream(self).clone())?;
                inputs.add_on_device(DeviceArray::of(self), &cuda)
            }
        }
    );)+};
}

sources!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);

macro_rules! destinations {
    ($($ty:ty),+) => {$(
        impl<T: Reducible> Destination<T> for $ty {
            fn room(&mut self) -> Result<Room<'_, T>, Error> {
                const { assert_readable::<T>() };
                let cuda = Cuda::on_stream(DeviceSlice::stream(self).clone())?;
                Ok(Room::OnDevice(DeviceRoom::of(self), cuda))
            }
        }
    )+};
}

destinations!(CudaSlice<T>, CudaViewMut<'_, T>);
