//! Finds the NVIDIA driver, and turns its errors into ours.

mod capture;
pub mod fork;
mod gpu;
mod streams;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod stub;

use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
use libloading::Library;
use reduce_core::Error;

pub use self::capture::Capture;
pub use self::gpu::{DEFAULT_SHARED_BYTES, Gpu};
pub use self::streams::{flush, is_capturing, join, keeping_deferred_error, synchronize};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const INSTALL: &str = "install an NVIDIA driver for CUDA 12 or later";

/// The major CUDA version that the driver supports.
///
/// cudarc panics if the library is missing, so nothing may call it before this has succeeded,
/// unless the user holds one of its objects.
pub fn major_version() -> Result<i32, Error> {
    library().map(|&(_, major)| major)
}

/// Looks up a function of the driver's.
///
/// # Safety
///
/// `F` is its signature.
unsafe fn symbol<F: Copy>(name: &str) -> Result<F, Error> {
    // SAFETY: passed on from the caller. The library is never unloaded.
    let function = unsafe { library()?.0.get::<F>(name) };
    function
        .map(|f| *f)
        .map_err(|_| Error::Unavailable(format!("{LIBRARY} has no {name}: {INSTALL}")))
}

fn library() -> Result<&'static (Library, i32), Error> {
    static DRIVER: OnceLock<Result<(Library, i32), Error>> = OnceLock::new();
    fork::check()?;
    let driver = DRIVER.get_or_init(|| {
        // SAFETY: this runs the initialisers of NVIDIA's driver, as every CUDA program does.
        let library = unsafe { Library::new(LIBRARY) }.map_err(|error| {
            Error::Unavailable(format!("found no driver ({}): {INSTALL}", loaders_words(&error)))
        })?;
        fork::watch();
        #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
        stub::bypass();
        // This asks the library that cudarc has opened.
        let mut version = 0;
        // SAFETY: the call writes one integer, and needs no initialised driver.
        let status = unsafe { sys::cuDriverGetVersion(&mut version) };
        match (status, version / 1000) {
            (CUresult::CUDA_SUCCESS, major @ 12..) => Ok((library, major)),
            (CUresult::CUDA_SUCCESS, major) => {
                Err(Error::Unavailable(format!("the driver is for CUDA {major}: {INSTALL}")))
            }
            (CUresult::CUDA_ERROR_STUB_LIBRARY, _) => Err(Error::Unavailable(format!(
                "a toolkit's stub stands in for {LIBRARY}: take its `stubs` folder off the library \
                 path, or {INSTALL}"
            ))),
            _ => Err(Error::Unavailable(format!("{LIBRARY} reports {status:?}: {INSTALL}"))),
        }
    });
    driver.as_ref().map_err(Error::clone)
}

/// The system loader's own description of `error`, which names the file.
pub fn loaders_words(error: &libloading::Error) -> &dyn std::error::Error {
    std::error::Error::source(error).unwrap_or(error)
}

/// Creates a stream on the primary context of the GPU `ordinal`.
pub fn open(ordinal: usize) -> Result<Arc<CudaStream>, Error> {
    major_version()?;
    let count = CudaContext::device_count().map_err(|DriverError(status)| {
        Error::Unavailable(format!(
            "the driver found no GPU that it can use ({status:?}): install an NVIDIA GPU, and \
             check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        ))
    })?;
    if usize::try_from(count).is_ok_and(|count| ordinal >= count) {
        return Err(Error::Unavailable(format!(
            "there is no GPU {ordinal}: ask for one below {count}, or check CUDA_VISIBLE_DEVICES"
        )));
    }
    let context = CudaContext::new(ordinal).map_err(failed("opening the GPU"))?;
    // SAFETY: this `CudaContext` object is ours. Work on one of its buffers starts after that on the
    // buffer's own stream, and then either the host or that stream waits for it.
    unsafe { context.disable_event_tracking() };
    context.new_stream().map_err(failed("creating a stream"))
}

/// Makes the context of `stream` current, unless this process is a forked child.
#[inline]
pub fn make_current(stream: &CudaStream) -> Result<(), Error> {
    fork::check()?;
    streams::bind(stream.context()).map_err(failed("binding the context"))
}

/// Calls `work`, and then makes current again whichever context was so on this thread.
pub fn keeping_context<O>(work: impl FnOnce() -> O) -> O {
    if library().is_err() {
        return work();
    }
    // Before the driver is initialised, there is none.
    let earlier = result::ctx::get_current().ok().flatten().unwrap_or(std::ptr::null_mut());
    let output = work();
    // SAFETY: `earlier` is null, or the context that the thread already had.
    let _ = unsafe { result::ctx::set_current(earlier) };
    output
}

/// A stream of the current context that cudarc does not know, as a second one would change how it
/// treats a user's slices. Dropping it waits for it.
pub struct SideStream(sys::CUstream);

// SAFETY: the driver takes calls from any thread.
unsafe impl Send for SideStream {}

// SAFETY: the driver also takes calls from several threads at once.
unsafe impl Sync for SideStream {}

impl SideStream {
    pub fn new() -> Result<Self, DriverError> {
        result::stream::create(result::stream::StreamKind::NonBlocking).map(Self)
    }

    pub fn handle(&self) -> sys::CUstream {
        self.0
    }

    pub fn wait(&self) -> Result<(), DriverError> {
        // SAFETY: the stream exists.
        unsafe { result::stream::synchronize(self.0) }
    }
}

impl Drop for SideStream {
    fn drop(&mut self) {
        // SAFETY: the stream is not used again. Either call fails only in a context that is lost.
        let _ = (self.wait(), unsafe { result::stream::destroy(self.0) });
    }
}

/// Returns a function for `map_err`, whose error names the `action` that failed.
pub fn failed(action: &'static str) -> impl Fn(DriverError) -> Error {
    move |DriverError(status)| match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::DeviceOutOfMemory { bytes: None },
        _ => Error::Cuda(format!("{status:?} while {action}")),
    }
}

/// Returns a function for `map_err` on an allocation of `bytes`.
pub fn not_allocated(bytes: usize) -> impl Fn(DriverError) -> Error {
    move |error| match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::DeviceOutOfMemory { bytes: Some(bytes) },
        _ => failed("allocating memory")(error),
    }
}
