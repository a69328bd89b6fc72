//! Contexts and streams, without cudarc's deferred error.
//!
//! cudarc stores the error of a failed drop in its `CudaContext`, and the next safe call takes it and returns
//! it *instead* of doing its work. That error is the user's, and a wait that is skipped would leave
//! kernels running on memory that is then freed. So these functions call the driver directly.

use cudarc::driver::sys::{self, CUevent_flags, CUevent_wait_flags, CUstreamCaptureStatus};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};

/// Makes `context` current.
#[inline]
pub fn bind(context: &CudaContext) -> Result<(), DriverError> {
    match result::ctx::get_current()? {
        Some(current) if current == context.cu_ctx() => Ok(()),
        // SAFETY: the context lives as long as cudarc's object.
        _ => unsafe { result::ctx::set_current(context.cu_ctx()) },
    }
}

/// Waits for all work on `stream`.
pub fn synchronize(stream: &CudaStream) -> Result<(), DriverError> {
    bind(stream.context())?;
    // SAFETY: the stream lives as long as cudarc's object.
    unsafe { result::stream::synchronize(stream.cu_stream()) }
}

/// Makes `stream` wait for what is now queued on `other`. Their context must be current.
pub fn join(stream: &CudaStream, other: &CudaStream) -> Result<(), DriverError> {
    let event = result::event::create(CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
    let flags = CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT;
    // SAFETY: both streams exist. The driver keeps a destroyed event until its waits have ended.
    unsafe {
        let joined = result::event::record(event, other.cu_stream())
            .and_then(|()| result::stream::wait_event(stream.cu_stream(), event, flags));
        joined.and(result::event::destroy(event))
    }
}

/// Whether the work on `stream` goes into a graph. Its context must be current.
pub fn is_capturing(stream: &CudaStream) -> bool {
    // SAFETY: the stream lives as long as cudarc's object.
    let status = unsafe { result::stream::is_capturing(stream.cu_stream()) };
    status == Ok(CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE)
}

/// Hands the launches on `stream` to the GPU. Windows' driver would else send several as one batch, which
/// its watchdog times as a whole. The context must be current.
pub fn flush(stream: &CudaStream) {
    // A query would end a capture.
    if !is_capturing(stream) {
        // SAFETY: the stream lives as long as cudarc's object. Any failure shows at the next wait.
        unsafe { sys::cuStreamQuery(stream.cu_stream()) };
    }
}

/// Calls `work`, which may use cudarc's safe calls on `context`, with any deferred error set aside.
pub fn keeping_deferred_error<O>(context: &CudaContext, work: impl FnOnce() -> O) -> O {
    let deferred = context.check_err();
    let output = work();
    context.record_err(deferred);
    output
}
