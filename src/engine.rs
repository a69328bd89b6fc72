//! The choice of backend.

use std::fmt;
use std::sync::{Arc, OnceLock};

use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Cuda, DeviceQueue};

use crate::buffer::{OnDevice, Storage};
use crate::host_copy::HostCopy;
use crate::{Buffer, Error, Queue, Reducible, Stream};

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
    Cpu,
    Cuda(Arc<Cuda>),
    Auto,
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
    /// [`Error::Unavailable`] if the driver, that GPU or NVRTC is missing or too old.
    pub fn cuda(ordinal: usize) -> Result<Self, Error> {
        Ok(Self(Choice::Cuda(Arc::new(Cuda::new(ordinal)?))))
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
        Ok(Self(Choice::Cuda(Arc::new(Cuda::on_stream(stream.__handle().0)?))))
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

    #[inline]
    fn default_engine() -> Result<&'static Self, Error> {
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
        DEFAULT.get_or_init(read).as_ref().map_err(Error::clone)
    }

    /// Copies `items` to where this engine runs, so that later reductions need no copy.
    ///
    /// # Errors
    ///
    /// [`Error::DeviceOutOfMemory`] if the GPU has no room. [`auto`](Self::auto) then takes host memory.
    /// [`Error::HostOutOfMemory`] if the copy goes to host memory and that has no room.
    pub fn upload<T: Reducible>(&self, items: &[T]) -> Result<Buffer<T>, Error> {
        const { reduce_core::shape::table::assert_readable::<T>() };
        let is_auto = matches!(self.0, Choice::Auto);
        let on_host =
            || reduce_core::host::copied(items).map(|items| Storage::Host(items, Self::cpu()));
        Ok(Buffer(match self.home() {
            Some(cuda) => match cuda.upload(items) {
                Ok(uploaded) => {
                    let copy = is_auto.then(|| HostCopy::new(items.len()));
                    Storage::Device(Box::new(OnDevice { items: uploaded, cuda, copy }))
                }
                Err(error) if is_auto => {
                    log::warn!("an upload stays in host memory: {error}");
                    on_host()?
                }
                Err(error) => return Err(error),
            },
            None => on_host()?,
        }))
    }

    /// A queue that runs where [`upload`](Self::upload) copies to.
    ///
    /// # Errors
    ///
    /// [`Error::NotQueued`] on CUDA's per-thread stream, and [`Error::Cuda`] if the GPU has failed.
    pub fn queue(&self) -> Result<Queue, Error> {
        let on_gpu = self.home().map(DeviceQueue::new).transpose()?;
        Ok(Queue { on_gpu, is_auto: matches!(self.0, Choice::Auto) })
    }

    fn home(&self) -> Option<Cuda> {
        match &self.0 {
            Choice::Cpu => None,
            Choice::Cuda(cuda) => Some(Cuda::clone(cuda)),
            Choice::Auto => Self::first_gpu().ok(),
        }
    }

    pub(crate) fn first_gpu() -> Result<Cuda, Error> {
        static FIRST: OnceLock<Result<Cuda, Error>> = OnceLock::new();
        reduce_cuda::check_not_forked()?;
        FIRST.get_or_init(|| Cuda::new(0).map(Cuda::automatic)).clone()
    }

    /// Whether the backend for host data is ours to choose, given an engine or else the default one.
    pub(crate) fn is_auto(engine: Option<&Self>) -> bool {
        matches!(engine.or_else(|| Self::default_engine().ok()), Some(Self(Choice::Auto)))
    }

    /// Whether the user has asked for one backend: by the `named` engine, or for a GPU by default.
    pub(crate) fn is_demanded(named: Option<&Self>) -> bool {
        match named {
            Some(engine) => !matches!(engine.0, Choice::Auto),
            None => !matches!(Self::default_engine(), Ok(Self(Choice::Cpu | Choice::Auto))),
        }
    }

    #[inline]
    pub(crate) fn is_cpu(&self) -> bool {
        matches!(self.0, Choice::Cpu)
    }

    /// The GPU that reduces data which is `resident` on one, or which an engine is the `owner` of,
    /// given the engine that the user `named`. `None` is the CPU.
    #[inline(always)]
    pub(crate) fn gpu_for<'a>(
        named: Option<&'a Self>,
        resident: Option<&'a Cuda>,
        owner: Option<&'a Self>,
    ) -> Result<Option<&'a Cuda>, Error> {
        match (resident, named) {
            (Some(gpu), Some(engine)) => engine.check_reach(gpu).map(|()| Some(gpu)),
            (Some(gpu), _) => Ok(Some(gpu)),
            (None, _) => Ok(match &named.or(owner).map_or_else(|| Self::default_engine(), Ok)?.0 {
                Choice::Cpu | Choice::Auto => None,
                Choice::Cuda(gpu) => Some(gpu),
            }),
        }
    }

    fn check_reach(&self, gpu: &Cuda) -> Result<(), Error> {
        match &self.0 {
            Choice::Auto => Ok(()),
            Choice::Cuda(own) if own.ordinal() == gpu.ordinal() => Ok(()),
            _ => Err(Error::WrongEngine { ordinal: gpu.ordinal(), engine: self.to_string() }),
        }
    }
}

/// Names the hardware, as in `CPU (AVX2)`. The text is for people, and may change.
impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match &self.0 {
            Choice::Cpu => Cpu(Level::best()).to_string(),
            Choice::Cuda(cuda) => cuda.to_string(),
            Choice::Auto => "auto".to_owned(),
        })
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Engine({self})")
    }
}
