//! Where many results can go.

use std::mem::MaybeUninit;

use reduce_cuda::{Cuda, DeviceQueue, DeviceRoom, Results};

use crate::buffer::{OnDevice, Storage};
use crate::host_copy::HostCopy;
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
    /// No other crate can name the result, which seals the trait.
    #[doc(hidden)]
    fn room(&mut self) -> Result<Room<'_, T>, Error>;

    /// Calls `work` with the room, which for the CPU may be a copy that is then written back.
    #[doc(hidden)]
    fn with_room(&mut self, _is_for_cpu: bool, work: &mut Work<T>) -> Result<usize, Error> {
        work(self.room()?)
    }

    /// Keeps the items on their GPU for good, because a graph may change them with no borrow.
    #[doc(hidden)]
    fn pin_to_gpu(&mut self) {}
}

/// Writes results, and returns their number.
type Work<'a, T> = dyn FnMut(Room<T>) -> Result<usize, Error> + 'a;

pub enum Room<'a, T> {
    /// An empty vector, which grows to fit.
    New(&'a mut Vec<T>),
    OnHost(&'a mut [T]),
    OnDevice(DeviceRoom<'a, T>, Cuda),
    /// On the GPU of this queue, which gets the call.
    Queued(DeviceRoom<'a, T>, &'a mut DeviceQueue),
}

macro_rules! on_host {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        impl<T: Reducible, $($generics)*> Destination<T> for $ty {
            fn room(&mut self) -> Result<Room<'_, T>, Error> {
                Ok(Room::OnHost(self))
            }
        }
    )+};
}

on_host!([] [T], [] Vec<T>, [const N: usize] [T; N]);

impl<T: Reducible> Destination<T> for Buffer<T> {
    fn room(&mut self) -> Result<Room<'_, T>, Error> {
        Ok(match &mut self.0 {
            Storage::Host(items, _) => Room::OnHost(items),
            Storage::Device(device) => {
                device.copy.iter_mut().for_each(HostCopy::invalidate);
                Room::OnDevice(device.items.room(), device.cuda.clone())
            }
        })
    }

    fn with_room(&mut self, is_for_cpu: bool, work: &mut Work<T>) -> Result<usize, Error> {
        if let Storage::Device(device) = &mut self.0
            && let OnDevice { items, cuda, copy: Some(copy) } = &mut **device
            && is_for_cpu
        {
            return copy.change(items, cuda, |items| work(Room::OnHost(items)));
        }
        work(self.room()?)
    }

    fn pin_to_gpu(&mut self) {
        if let Storage::Device(device) = &mut self.0 {
            device.copy = None;
        }
    }
}

impl<T> Room<'_, T> {
    pub(crate) fn gpu(&self) -> Option<&Cuda> {
        match self {
            Self::New(_) | Self::OnHost(_) => None,
            Self::OnDevice(_, gpu) => Some(gpu),
            Self::Queued(_, queue) => Some(queue.cuda()),
        }
    }
}

impl<T: Reducible> Room<'_, T> {
    /// Calls `work` with room for `count` results.
    ///
    /// # Safety
    ///
    /// It writes only valid values, and all of them unless it fails.
    pub(crate) unsafe fn fill(
        self,
        count: usize,
        work: impl FnOnce(Results<T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let check = |len| {
            if len < count { Err(Error::ShortDestination { results: count, len }) } else { Ok(()) }
        };
        match self {
            Self::New(results) => {
                *results = reduce_core::host::reserve(count)?;
                work(Results::OnHost(&mut results.spare_capacity_mut()[..count]))?;
                // SAFETY: the caller has set them all.
                unsafe { results.set_len(count) };
                Ok(())
            }
            Self::OnHost(results) => {
                check(results.len())?;
                let results = std::ptr::from_mut(&mut results[..count]) as *mut [MaybeUninit<T>];
                // SAFETY: the caller leaves them valid, and no `T` has to be dropped.
                work(Results::OnHost(unsafe { &mut *results }))
            }
            Self::OnDevice(room, _) => {
                check(room.array().count())?;
                work(Results::OnDevice(&room))
            }
            Self::Queued(room, queue) => {
                check(room.array().count())?;
                work(Results::Queued(&room, queue))
            }
        }
    }
}
