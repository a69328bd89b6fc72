//! What `over` accepts.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut, DeviceSlice};
use reduce_cuda::{Cuda, DeviceItems};

use crate::{Engine, Error, Reducible};

/// A sequence of items: a slice, an array, a `Vec`, a [`Buffer`](crate::Buffer), a cudarc slice
/// or view, or a reference, `Box` or `Arc` to one of those.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sequence of `Reducible` items",
    note = "`over` takes slices, arrays, vectors, uploaded buffers, and cudarc slices and views"
)]
pub trait Source {
    /// The type of its items.
    type Item: Reducible;

    // No other crate can name the result, which seals the trait.
    #[doc(hidden)]
    fn locate(&self) -> Result<Location<'_, Self::Item>, Error>;
}

/// Where a source's items are.
pub enum Location<'a, T> {
    /// In host memory, with the engine that they were uploaded to, if any.
    Host(&'a [T], Option<&'a Engine>),
    Device(DeviceItems<'a, T>, Cuda),
}

impl<T> Location<'_, T> {
    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Host(items, _) => items.is_empty(),
            Self::Device(items, _) => items.is_empty(),
        }
    }
}

macro_rules! on_host {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        impl<T: Reducible, $($generics)*> Source for $ty {
            type Item = T;

            #[inline]
            fn locate(&self) -> Result<Location<'_, T>, Error> {
                Ok(Location::Host(self, None))
            }
        }
    )+};
}

on_host!([] [T], [] Vec<T>, [const N: usize] [T; N]);

macro_rules! on_device {
    ($($ty:ty),+) => {$(
        /// It is reduced on its own stream, after the work that is already queued there.
        impl<T: Reducible> Source for $ty {
            type Item = T;

            fn locate(&self) -> Result<Location<'_, T>, Error> {
                let cuda = Cuda::on_stream(DeviceSlice::stream(self).clone())?;
                Ok(Location::Device(DeviceItems::of(self), cuda))
            }
        }
    )+};
}

on_device!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);

macro_rules! behind {
    ($($ty:ty),+) => {$(
        impl<S: Source + ?Sized> Source for $ty {
            type Item = S::Item;

            #[inline]
            fn locate(&self) -> Result<Location<'_, S::Item>, Error> {
                (**self).locate()
            }
        }
    )+};
}

behind!(&S, &mut S, Box<S>, Arc<S>);
