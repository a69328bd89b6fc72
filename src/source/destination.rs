//! Where many results can go.

use reduce_core::backend::RawArray;

use super::{DeviceBuffer, Storage};
use crate::{Buffer, Error, Reducible};

/// Items that [`reduce_into`](crate::Query::reduce_into) or a [`Queue`](crate::Queue) can overwrite: a
/// slice, an array, a `Vec`, a [`Buffer`], a cudarc slice or mutable view, or a
/// [`RawView`](crate::RawView). Its length never changes.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take results of type `{T}`",
    note = "a slice, an array, a vector, an uploaded buffer, or a cudarc slice or mutable view can"
)]
pub trait Destination<T> {
    /// The items to overwrite. No other crate can name the result, which seals the trait.
    #[doc(hidden)]
    fn room(&mut self) -> Room<'_>;

    /// Records that a queued job writes the items, if their owner tracks their uses.
    #[doc(hidden)]
    fn record_write(&mut self) {}
}

/// Where results go, with their type hidden.
pub enum Room<'a> {
    /// Items on the host, or on a device where the user has put them.
    Array(RawArray<'a>),
    Buffer(&'a mut DeviceBuffer),
    /// A new vector. The function reserves it for so many results, and gives its start.
    Growing(&'a mut dyn FnMut(usize) -> Result<*mut u8, Error>),
}

impl Room<'_> {
    /// Whether the user has put the items on a device.
    pub(crate) fn is_pinned(&self) -> bool {
        match self {
            Self::Array(array) => array.device.is_some(),
            Self::Buffer(buffer) => !buffer.is_automatic(),
            Self::Growing(_) => false,
        }
    }

    /// Lets `work` overwrite the items of a destination, as [`DeviceBuffer::write`] does.
    pub(crate) fn with_array(
        &mut self,
        on_host: bool,
        work: &mut dyn FnMut(RawArray) -> Result<usize, Error>,
    ) -> Result<usize, Error> {
        match self {
            Self::Array(array) => work(*array),
            Self::Buffer(buffer) => buffer.write(on_host, work),
            Self::Growing(_) => unreachable!("a new vector has no items yet"),
        }
    }
}

macro_rules! on_host {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        impl<T: Reducible, $($generics)*> Destination<T> for $ty {
            fn room(&mut self) -> Room<'_> {
                Room::Array(RawArray::on_host::<T>(&raw mut self[..]))
            }
        }
    )+};
}

on_host!([] [T], [] Vec<T>, [const N: usize] [T; N]);

impl<T: Reducible> Destination<T> for Buffer<T> {
    fn room(&mut self) -> Room<'_> {
        match &mut self.0 {
            Storage::Host(items, _) => items.room(),
            Storage::Device(buffer) => Room::Buffer(buffer),
        }
    }
}
