//! Items that stay with an engine.

use std::fmt;
use std::sync::Arc;

use reduce_core::backend::{Allocation, Backend, Device, ItemType, RawArray};
use reduce_core::host::{copied, reserve};

use super::{HostCopy, Inputs, Purpose};
use crate::{Error, Reducible};

/// Items that [`Engine::upload`](crate::Engine::upload) copied to where that engine runs. They are reduced there.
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
    Host(Vec<T>, Owner),
    Device(Box<DeviceBuffer>),
}

/// The backend that items were uploaded for.
#[derive(Clone)]
pub(crate) enum Owner {
    Cpu,
    Other(Arc<dyn Backend>),
}

/// The items of a buffer on a device.
pub struct DeviceBuffer {
    allocation: Box<dyn Allocation>,
    pub(crate) backend: Arc<dyn Backend>,
    item: &'static ItemType,
    len: usize,
    /// Only a buffer of `Engine::auto` has a copy, and so can be reduced on the host.
    pub(super) copy: Option<HostCopy>,
}

impl DeviceBuffer {
    /// Copies `items` to the device that `backend` is.
    ///
    /// # Safety
    ///
    /// The items lie on the host, and are valid.
    pub(crate) unsafe fn new(
        backend: Arc<dyn Backend>,
        items: RawArray,
        is_automatic: bool,
    ) -> Result<Self, Error> {
        // SAFETY: passed on from the caller.
        let allocation = unsafe { backend.as_device().expect("it is a device").upload(items) }?;
        let copy = is_automatic.then(|| HostCopy::new(items.item, items.len));
        Ok(Self { allocation, backend, item: items.item, len: items.len, copy })
    }

    /// A buffer in the same place, with so many items whose bytes are zero.
    pub(crate) fn another(&self, item: &'static ItemType, len: usize) -> Result<Self, Error> {
        let (allocation, copy) = (
            self.device().allocate(item, len)?,
            self.is_automatic().then(|| HostCopy::new(item, len)),
        );
        Ok(Self { allocation, backend: self.backend.clone(), item, len, copy })
    }

    fn device(&self) -> &dyn Device {
        self.backend.as_device().expect("it is a device")
    }

    /// The items on the device.
    pub(crate) fn array(&self) -> RawArray<'_> {
        let address = self.allocation.address();
        RawArray { address, len: self.len, item: self.item, device: Some(self.device()) }
    }

    /// Whether the host may take over from the device.
    pub(crate) fn is_automatic(&self) -> bool {
        self.copy.is_some()
    }

    /// Keeps the items on the device for good.
    pub(crate) fn pin(&mut self) {
        self.copy = None;
    }

    pub(super) fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        match &self.copy {
            Some(copy) if inputs.purpose == Purpose::Host => inputs.add(copy.fill(self.array())?),
            Some(_) => inputs.add(self.array()),
            None => inputs.add_pinned(self.array()),
        }
    }

    /// Lets `work` overwrite the items. If it runs `on_host` and the buffer has a copy there, it gets that
    /// copy, which is then written back.
    pub(crate) fn write(
        &mut self,
        on_host: bool,
        work: &mut dyn FnMut(RawArray) -> Result<usize, Error>,
    ) -> Result<usize, Error> {
        let copy = self.copy.as_ref().filter(|_| on_host).map(|copy| copy.fill(self.array()));
        let copy = copy.transpose()?;
        self.copy.iter_mut().for_each(HostCopy::invalidate);
        let count = work(copy.unwrap_or(self.array()))?;
        // SAFETY: the copy has the buffer's type and length, and `&mut self` keeps all others out.
        copy.map_or(Ok(()), |copy| unsafe { self.device().copy(copy, self.array()) })
            .map(|()| count)
    }
}

impl<T> Buffer<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Host(items, _) => items.len(),
            Storage::Device(buffer) => buffer.len,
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
            Storage::Host(items, _) => copied(items),
            Storage::Device(buffer) => {
                let mut items = reserve::<T>(buffer.len)?;
                let room = std::ptr::slice_from_raw_parts(items.as_mut_ptr(), buffer.len);
                // SAFETY: the vector has room for the buffer's items, which are valid `T`s.
                unsafe {
                    buffer.device().copy(buffer.array(), RawArray::on_host(room))?;
                    items.set_len(buffer.len);
                }
                Ok(items)
            }
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match &self.0 {
            Storage::Host(..) => "host memory".to_owned(),
            Storage::Device(buffer) => buffer.backend.to_string(),
        };
        f.debug_struct("Buffer").field("len", &self.len()).field("in", &place).finish()
    }
}
