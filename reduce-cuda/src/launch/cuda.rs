//! The two handles of a GPU: an opened one, and a user's bare stream.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use reduce_core::Error;
use reduce_core::backend::{Job, RawArray};

use super::context::Context;
use super::kernel_cache::Variant;
use crate::compile::parameters::Dimensions;
use crate::compile::tuning::Tuning;
use crate::driver::fork::{self, ParentOwned};
use crate::driver::{self, failed};

/// Reduces data on one GPU, on one stream.
#[derive(Clone)]
pub struct Cuda {
    pub(crate) stream: ParentOwned<Arc<CudaStream>>,
    pub(super) context: &'static Context,
    pub(super) tuning: Arc<Tuning>,
    /// The source that [`Cuda::with_operator`] has set.
    operator: Option<&'static str>,
}

impl Cuda {
    /// Opens the GPU `ordinal`, with a stream of its own.
    pub fn new(ordinal: usize) -> Result<Self, Error> {
        Self::on_stream(driver::open(ordinal)?)
    }

    /// Works on a stream of the user's, in order with whatever else is on it.
    pub fn on_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        let stream = ParentOwned::new(stream);
        let context = Context::of(stream.context())?;
        Ok(Self { stream, context, tuning: context.tuning.clone(), operator: None })
    }

    /// Changes the shape of the kernels and of their launches. Results keep their bits.
    pub fn with_tuning(self, tuning: Tuning) -> Self {
        Self { tuning: Arc::new(tuning), ..self }
    }

    /// Puts CUDA C++ in place of the generated `Reducer` and `Op`, so that a benchmark can compare the
    /// two in the same kernel. It applies to whole inputs, to nodes and to long contiguous groups.
    ///
    /// # Safety
    ///
    /// For each job that the result runs, `source` defines types with the layouts of the generated
    /// ones, touches no memory that they would not, and gives valid states and outputs.
    pub unsafe fn with_operator(self, source: &'static str) -> Self {
        Self { operator: Some(source), ..self }
    }

    /// The values that shape the kernels and their launches.
    pub fn tuning(&self) -> Tuning {
        *self.tuning
    }

    /// The stream that all work goes to.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// The GPU's product name.
    pub fn name(&self) -> &str {
        &self.context.gpu.name
    }

    /// How many kernels the context has been asked for.
    pub fn kernel_count(&self) -> usize {
        self.context.kernels.count()
    }

    /// The variant of a kernel for sequences that this handle launches.
    #[inline]
    pub(super) fn variant(&self, skewed: bool, dimensions: Dimensions) -> Variant {
        Variant {
            tuning: *self.tuning,
            operator: self.operator,
            skewed,
            chained: false,
            dimensions,
        }
    }

    /// Makes the context current. This comes before any other call of the driver.
    pub(crate) fn bind(&self) -> Result<(), Error> {
        driver::make_current(&self.stream)
    }

    /// Makes this stream wait for what is now queued on `streams`. The context must be current.
    pub(crate) fn follow<'a>(
        &self,
        streams: impl IntoIterator<Item = &'a CudaStream>,
    ) -> Result<(), Error> {
        (self.others_among(streams).try_for_each(|stream| driver::join(&self.stream, stream)))
            .map_err(failed("waiting for another stream"))
    }

    /// Leaves this handle's own stream out of `streams`.
    pub(crate) fn others_among<'a>(
        &self,
        streams: impl IntoIterator<Item = &'a CudaStream>,
    ) -> impl Iterator<Item = &'a CudaStream> {
        streams.into_iter().filter(|stream| {
            assert!(
                *stream.context() == self.context.gpu.context,
                "the items belong to another context"
            );
            stream.cu_stream() != self.stream.cu_stream()
        })
    }
}

impl fmt::Display for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CUDA {} ({})", self.stream.context().ordinal(), self.name())
    }
}

/// A stream of the user's as a device. Each use of it opens the stream's context.
#[derive(Clone)]
#[repr(transparent)]
pub struct UserStream(pub(crate) ParentOwned<Arc<CudaStream>>);

impl UserStream {
    /// Wraps `stream`, without a call of the driver.
    pub fn new(stream: Arc<CudaStream>) -> Self {
        Self(ParentOwned::new(stream))
    }

    /// Views a borrowed stream as a device.
    pub fn from_ref(stream: &Arc<CudaStream>) -> &Self {
        // SAFETY: `Self` and `ParentOwned` are both transparent wrappers.
        unsafe { &*std::ptr::from_ref(stream).cast() }
    }

    /// Opens the stream's context, which is slow only the first time.
    pub fn open(&self) -> Result<Cuda, Error> {
        Cuda::on_stream(Arc::clone(&self.0))
    }
}

impl fmt::Display for UserStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (!fork::is_forked()).then(|| self.open()) {
            Some(Ok(cuda)) => cuda.fmt(f),
            _ => write!(f, "CUDA {}", self.0.context().ordinal()),
        }
    }
}

/// The stream that `array` belongs to, unless the array lies on the host.
#[inline]
pub fn stream_of<'a>(array: &RawArray<'a>) -> Option<&'a CudaStream> {
    let device: &dyn Any = array.device?;
    Some(match device.downcast_ref::<Cuda>() {
        Some(cuda) => &cuda.stream,
        None => &device.downcast_ref::<UserStream>().expect("the array lies on a CUDA device").0,
    })
}

/// The stream of each array on a GPU that `job` reads, and that of `output`.
#[inline]
pub fn streams_of<'a>(
    job: &Job<'a>,
    output: &RawArray<'a>,
) -> impl Iterator<Item = &'a CudaStream> + Clone + use<'a> {
    let (integers, output) = (job.integers().as_ref().and_then(stream_of), stream_of(output));
    arrays_streams(job).chain(integers).chain(output)
}

/// The stream of each array of a job's rows and reducer that lies on a GPU. Neighbouring parts of a chain give theirs once.
#[inline]
pub fn arrays_streams<'a>(job: &Job<'a>) -> impl Iterator<Item = &'a CudaStream> + Clone + use<'a> {
    let owner = |part: &RawArray| part.device.map(|device| std::ptr::from_ref(device).addr());
    let handle = |part: &RawArray| stream_of(part).map(CudaStream::cu_stream);
    let neighbours = job.chains.iter().flat_map(|chain| chain.parts().array_windows());
    let parts = neighbours
        .filter(move |[first, next]| owner(first) != owner(next) && handle(first) != handle(next))
        .map(|[_, next]| next);
    job.arrays.iter().chain(job.captured).chain(parts).filter_map(stream_of)
}
