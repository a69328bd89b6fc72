//! Items that stay with an engine.

use std::fmt;

use reduce_cuda::{Cuda, DeviceBuffer};

use crate::host_copy::HostCopy;
use crate::{Engine, Error, Reducible};

/// Items that [`Engine::upload`] copied to where that engine runs. They are reduced there.
///
/// One can also take the results of [`reduce_into`](crate::Query::reduce_into).
///
/// ```
/// use reducible::prelude::*;
///
/// let xs = Engine::auto().upload(&[1.0_f32, 4.0])?;
/// assert_eq!((over(&xs).sum()?, over(&xs).max()?), (5.0, 4.0));
/// assert_eq!(xs.to_vec()?, [1.0, 4.0]);
/// # Ok::<(), reducible::Error>(())
/// ```
pub struct Buffer<T>(pub(crate) Storage<T>);

pub(crate) enum Storage<T> {
    Host(Vec<T>, Engine),
    Device(Box<OnDevice<T>>),
}

pub(crate) struct OnDevice<T> {
    pub(crate) items: DeviceBuffer,
    pub(crate) cuda: Cuda,
    /// Only a buffer of `Engine::auto` has one.
    pub(crate) copy: Option<HostCopy<T>>,
}

impl<T> Buffer<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Host(items, _) => items.len(),
            Storage::Device(device) => device.items.count(),
        }
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the items to the host.
    ///
    /// # Errors
    ///
    /// [`Error::HostOutOfMemory`] if the host has no room, and [`Error::Cuda`] if the GPU has failed.
    pub fn to_vec(&self) -> Result<Vec<T>, Error>
    where
        T: Reducible,
    {
        match &self.0 {
            Storage::Host(items, _) => reduce_core::host::copied(items),
            Storage::Device(device) => device.cuda.download(&device.items),
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match &self.0 {
            Storage::Host(..) => "host memory",
            Storage::Device(device) => device.cuda.name(),
        };
        f.debug_struct("Buffer").field("len", &self.len()).field("in", &place).finish()
    }
}
