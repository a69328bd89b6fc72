//! cudarc 0.19, with the feature `cudarc-0_19`, which is on by default.
//!
//! Its slices and views are [sources](Source), its slices and mutable views are
//! [destinations](Destination), and an `Arc<CudaStream>` is a [`Stream`].
//!
#![doc = include_str!("../../docs/streams.md")]

use std::any::Any;
use std::sync::Arc;

pub use cudarc;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut};
use cudarc::driver::{DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};
use reduce_core::backend::{Backend, ItemType, RawArray};
use reduce_core::shape::table::assert_readable;
use reduce_cuda::{UserStream, is_forked};

use super::stream::Handle;
use crate::source::{Inputs, Purpose, Room, array};
use crate::{Destination, Error, Reducer, Reducible, Source, Stream};

impl Stream for Arc<CudaStream> {
    fn __handle(&self) -> Handle {
        fn open(stream: &dyn Backend) -> Result<Arc<dyn Backend>, Error> {
            let stream = (stream as &dyn Any).downcast_ref::<UserStream>();
            Ok(Arc::new(stream.expect("the handle was made of one").open()?))
        }
        Handle { backend: Arc::new(UserStream::new(self.clone())), open }
    }
}

/// The address that cudarc gives once it has made the slice's stream wait for earlier uses.
///
/// Dropping its guard records a use on that stream, for later work on others to wait for. A call that is
/// waited for needs no such record, and a queued call makes one after its kernels.
///
/// cudarc would call the driver, so a forked child gets no address. It is refused before it uses one.
fn address<'a>(lend: impl FnOnce() -> (u64, SyncOnDrop<'a>), records_use: bool) -> *mut u8 {
    let (address, guard) = (!is_forked()).then(lend).unzip();
    if !records_use {
        std::mem::forget(guard);
    }
    std::ptr::without_provenance_mut(address.unwrap_or(0) as usize)
}

fn array_at<T: Reducible>(address: *mut u8, slice: &impl DeviceSlice<T>) -> RawArray<'_> {
    const { assert_readable::<T>() };
    let device = UserStream::from_ref(slice.stream());
    RawArray { address, len: slice.len(), item: ItemType::of::<T>(), device: Some(device) }
}

macro_rules! sources {
    ($($ty:ty),+) => {$(array!(
        /// A cudarc array is reduced on its own stream, after the work that is already queued there.
        [] $ty {
            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                let lend = || self.device_ptr(DeviceSlice::stream(self));
                inputs.add_pinned(array_at(address(lend, inputs.purpose == Purpose::Queued), self))
            }
        }
    );)+};
}

sources!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);

fn address_to_write<T>(slice: &mut impl DevicePtrMut<T>, records_use: bool) -> *mut u8 {
    let stream = &slice.stream().clone();
    address(move || slice.device_ptr_mut(stream), records_use)
}

macro_rules! destinations {
    ($($ty:ty),+) => {$(
        impl<T: Reducible> Destination<T> for $ty {
            fn room(&mut self) -> Room<'_> {
                Room::Array(array_at(address_to_write(self, false), self))
            }

            fn record_write(&mut self) {
                address_to_write(self, true);
            }
        }
    )+};
}

destinations!(CudaSlice<T>, CudaViewMut<'_, T>);
