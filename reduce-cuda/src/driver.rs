//! Finds the NVIDIA driver, and turns its errors into ours.

use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError};
use libloading::Library;
use reduce_core::Error;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const INSTALL: &str = "install an NVIDIA driver for CUDA 12 or later";

/// The major CUDA version that the driver supports.
///
/// cudarc panics if the library is missing, so nothing may call it before this has succeeded,
/// unless the user holds one of its objects.
pub fn major_version() -> Result<i32, Error> {
    static DRIVER: OnceLock<Result<(Library, i32), Error>> = OnceLock::new();
    let driver = DRIVER.get_or_init(|| {
        // SAFETY: this runs the initialisers of NVIDIA's driver, as every CUDA program does.
        let library = unsafe { Library::new(LIBRARY) }
            .map_err(|_| Error::Unavailable(format!("{LIBRARY} could not be loaded: {INSTALL}")))?;
        let mut version = 0;
        // SAFETY: it writes one integer, and needs no initialised driver.
        let status = unsafe { sys::cuDriverGetVersion(&mut version) };
        match (status, version / 1000) {
            (CUresult::CUDA_SUCCESS, major @ 12..) => Ok((library, major)),
            (CUresult::CUDA_SUCCESS, major) => {
                Err(Error::Unavailable(format!("the driver is for CUDA {major}: {INSTALL}")))
            }
            _ => Err(Error::Unavailable(format!("{LIBRARY} reports {status:?}: {INSTALL}"))),
        }
    });
    driver.as_ref().map(|&(_, major)| major).map_err(Error::clone)
}

/// A new stream on the primary context of the GPU `ordinal`.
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
            "there is no GPU {ordinal}: the driver found {count}, numbered from 0"
        )));
    }
    let context = CudaContext::new(ordinal).map_err(failed("opening the GPU"))?;
    // SAFETY: this `CudaContext` object is ours. Every write to its buffers is awaited while the
    // buffer is borrowed mutably, and every launch before its input can be freed.
    unsafe { context.disable_event_tracking() };
    context.new_stream().map_err(failed("creating a stream"))
}

/// For `map_err`: names what was being done.
pub fn failed(action: &'static str) -> impl Fn(DriverError) -> Error {
    move |DriverError(status)| Error::Cuda(format!("{status:?} while {action}"))
}

/// For `map_err` on an allocation of `bytes`.
pub fn not_allocated(bytes: usize) -> impl Fn(DriverError) -> Error {
    move |error| match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory(bytes),
        _ => failed("allocating memory")(error),
    }
}
