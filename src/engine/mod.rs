//! Engines, and the one path on which every query reaches a backend.
//!
//! `driver` takes a `request`, has `call` validate and place it, and asks `auto` if the place is free.
//! Only `backends` names any backend.

mod auto;
mod backends;
mod call;
mod driver;
mod entries;
mod explanation;
mod queue;
mod request;

use std::fmt;
use std::sync::{Arc, OnceLock};

use reduce_core::backend::{Backend, RawArray};

pub(crate) use self::backends::{
    LoopKind, cpu_levels, cuda, erase, erase_key_picker, erase_picker, first_gpu, oracle,
};
pub(crate) use self::call::{Call, Place};
pub(crate) use self::driver::{Goal, execute, execute_whole, visit};
pub(crate) use self::entries::execute_beside;
pub use self::explanation::Explanation;
pub use self::queue::Queue;
pub use self::request::Shaped;
pub(crate) use self::request::{Cut, Request};
use crate::source::{DeviceBuffer, Owner, Storage};
use crate::{Buffer, Error, Reducible, Stream};

/// Where reductions run. The choice never changes a result.
///
/// It is cheap to clone, and any number of threads can share one.
///
/// ```
/// use reducible::prelude::*;
///
/// let engine = Engine::cuda(0).unwrap_or_else(|_| Engine::cpu());
/// let resident = engine.upload(&[1.5_f32, 2.0])?;
/// assert_eq!(over(&resident).sum()?, 3.5);
/// assert_eq!(over(&[1, 2, 3]).on(&engine).max()?, 3);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone)]
pub struct Engine(Choice);

#[derive(Clone)]
enum Choice {
    /// The CPU has a variant of its own, so that a clone costs a short call nothing.
    Cpu,
    Backend(Arc<dyn Backend>),
    Auto,
}

/// An engine that runs on `backend`.
pub fn engine_of(backend: impl Backend) -> Engine {
    Engine(Choice::Backend(Arc::new(backend)))
}

impl Engine {
    /// The CPU, with the widest vectors that the chip has. A call from within a rayon pool runs in that
    /// pool, and any other beside the library's own threads.
    pub fn cpu() -> Self {
        Self(Choice::Cpu)
    }

    /// The NVIDIA GPU `ordinal`, counted from 0. Host data is copied to it for each call.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if the driver, that GPU or NVRTC is missing or too old, or if the crate was
    /// built without its feature `cuda`.
    pub fn cuda(ordinal: usize) -> Result<Self, Error> {
        cuda::open(ordinal).map(|gpu| Self(Choice::Backend(gpu)))
    }

    /// The GPU of a stream of yours. Uploads, [queues](Self::queue) and the reductions of host data run on
    /// that stream and in its context, in order with the other work there.
    ///
    /// ```no_run
    /// use reducible::cudarc_0_19::cudarc::driver::CudaContext;
    /// use reducible::prelude::*;
    ///
    /// let stream = CudaContext::new(0)?.new_stream()?;
    /// let xs = Engine::on_stream(&stream)?.upload(&[1.0_f32, 2.0])?;
    /// assert_eq!(over(&xs).sum()?, 3.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if the GPU is too old, or NVRTC is missing.
    pub fn on_stream(stream: &impl Stream) -> Result<Self, Error> {
        stream.__handle().open().map(|gpu| Self(Choice::Backend(gpu)))
    }

    /// Data on a GPU is reduced there. Host data and ranges are reduced on the CPU, unless timing shows
    /// that GPU 0 is faster with the copy counted. [`explain`](crate::Query::explain) tells which.
    ///
    /// [`upload`](Self::upload) copies to GPU 0 if it can be used, and else to host memory. Whatever
    /// that GPU cannot do with such a buffer, the CPU does with a copy of it. So the choice never
    /// changes a value, an error or whether a call panics.
    ///
    /// A reduction with a large state, such as a long top-k list, runs on the CPU if its kernel would
    /// reserve more than 256 MiB of the GPU. Only a histogram or its like on uploaded data is exempt.
    pub fn auto() -> Self {
        Self(Choice::Auto)
    }

    /// The default engine: `REDUCIBLE_BACKEND` is `cpu`, `cuda` (GPU 0) or `auto`, and unset or
    /// empty means `auto`. The variable is read once in a process.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownBackend`] for any other value, and those of [`cuda`](Self::cuda).
    pub fn from_env() -> Result<Self, Error> {
        Self::default_engine().cloned()
    }

    fn default_engine() -> Result<&'static Self, Error> {
        Self::default_or_error().as_ref().map_err(Error::clone)
    }

    #[inline]
    fn default_or_error() -> &'static Result<Self, Error> {
        static DEFAULT: OnceLock<Result<Engine, Error>> = OnceLock::new();
        let read = || {
            let value = std::env::var_os("REDUCIBLE_BACKEND").unwrap_or_default();
            match &*value.to_string_lossy() {
                "" | "auto" => Ok(Self::auto()),
                "cpu" => Ok(Self::cpu()),
                "cuda" => Self::cuda(0).map_err(|error| match error {
                    Error::Unavailable(text) => {
                        Error::Unavailable(format!("{text}, or unset REDUCIBLE_BACKEND"))
                    }
                    error => error,
                }),
                other => Err(Error::UnknownBackend(other.to_owned())),
            }
        };
        DEFAULT.get_or_init(read)
    }

    /// Copies `items` to where this engine runs, so that later reductions need no copy.
    ///
    /// # Errors
    ///
    /// [`Error::DeviceOutOfMemory`] if the GPU has no room. [`auto`](Self::auto) then takes host memory.
    /// [`Error::HostOutOfMemory`] if the copy goes to host memory and that has no room.
    pub fn upload<T: Reducible>(&self, items: &[T]) -> Result<Buffer<T>, Error> {
        const { reduce_core::shape::table::assert_readable::<T>() };
        // SAFETY: the slice holds valid items on the host.
        let on_device = unsafe { self.upload_to_device(RawArray::on_host(items)) }?;
        Ok(Buffer(match on_device {
            Some(buffer) => Storage::Device(buffer),
            None => Storage::Host(reduce_core::host::copied(items)?, self.owner()),
        }))
    }

    /// Gives `None` if the items are to stay on the host.
    ///
    /// # Safety
    ///
    /// The items lie on the host, and are valid.
    unsafe fn upload_to_device(&self, items: RawArray) -> Result<Option<Box<DeviceBuffer>>, Error> {
        let Some(device) = self.device() else { return Ok(None) };
        // SAFETY: passed on from the caller.
        match unsafe { DeviceBuffer::new(device, items, self.is_auto()) } {
            Err(error) if self.is_auto() => {
                log::warn!("an upload stays in host memory: {error}");
                Ok(None)
            }
            buffer => buffer.map(|buffer| Some(Box::new(buffer))),
        }
    }

    /// A queue that runs where [`upload`](Self::upload) copies to.
    ///
    /// # Errors
    ///
    /// [`Error::NotQueued`] on CUDA's per-thread stream during its capture, and [`Error::Cuda`] if the GPU has failed.
    pub fn queue(&self) -> Result<Queue, Error> {
        Queue::new(self)
    }

    /// The device that uploads and queues go to, if any.
    fn device(&self) -> Option<Arc<dyn Backend>> {
        match &self.0 {
            Choice::Cpu => None,
            Choice::Backend(backend) => backend.as_device().map(|_| backend.clone()),
            Choice::Auto => first_gpu().ok().cloned(),
        }
    }

    /// The backend that reduces an upload which stays on the host.
    fn owner(&self) -> Owner {
        match &self.0 {
            Choice::Backend(backend) => Owner::Other(backend.clone()),
            Choice::Cpu | Choice::Auto => Owner::Cpu,
        }
    }

    /// The backend, unless it is chosen for each call.
    #[inline]
    fn backend(&self) -> Option<&dyn Backend> {
        match &self.0 {
            Choice::Cpu => Some(backends::cpu()),
            Choice::Backend(backend) => Some(&**backend),
            Choice::Auto => None,
        }
    }

    #[inline]
    fn is_auto(&self) -> bool {
        matches!(self.0, Choice::Auto)
    }

    /// Whether the engine's backend reads only host memory.
    #[inline]
    pub(crate) fn is_on_host(&self) -> bool {
        match &self.0 {
            Choice::Cpu => true,
            Choice::Backend(backend) => backend.as_device().is_none(),
            Choice::Auto => false,
        }
    }

    /// Whether the user has asked for one backend: by the `named` engine, or for a GPU by default.
    fn is_demanded(named: Option<&Self>) -> bool {
        match named {
            Some(engine) => !engine.is_auto(),
            None => !matches!(Self::default_engine(), Ok(Self(Choice::Cpu | Choice::Auto))),
        }
    }
}

/// Names the hardware, as in `CPU (AVX2)`. The text is for people, and may change.
impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.backend().map_or_else(|| "auto".to_owned(), ToString::to_string))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Engine({self})")
    }
}
