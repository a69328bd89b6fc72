//! Calls that are captured in a CUDA graph, which then owns their memory.

use std::ffi::c_void;
use std::ptr::null_mut;

use cudarc::driver::CudaStream;
use cudarc::driver::sys::{self, CUgraph, CUresult, CUstream, CUstreamCaptureMode};
use cudarc::driver::sys::{CUstreamCaptureStatus, CUuserObject_flags, CUuserObjectRetain_flags};
use reduce_core::Error;

use super::{failed, is_capturing, symbol};

/// A stream's capture. While it lives, this thread may allocate, which a capture otherwise forbids.
pub struct Capture {
    graph: CUgraph,
    earlier_mode: CUstreamCaptureMode,
}

/// A function that runs once a graph is gone. The driver forbids it to make any CUDA call.
type Release = Box<dyn FnOnce() + Send>;

/// `cuStreamGetCaptureInfo_v2`, with the outputs for the dependencies left untyped.
type GetCaptureInfo = unsafe extern "C" fn(
    CUstream,
    *mut CUstreamCaptureStatus,
    *mut u64,
    *mut CUgraph,
    *mut c_void,
    *mut usize,
) -> CUresult;

impl Capture {
    /// Returns the capture of `stream`, if the stream is being captured.
    pub fn of(stream: &CudaStream) -> Result<Option<Self>, Error> {
        if !is_capturing(stream) {
            return Ok(None);
        }
        let (mut status, mut graph) =
            (CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE, null_mut());
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the signature is that of `cuda.h`, and the null outputs are optional. Every driver
        // from CUDA 12 on has this version, but cudarc declares none under all of its features.
        unsafe {
            let get = symbol::<GetCaptureInfo>("cuStreamGetCaptureInfo_v2")?;
            get(stream.cu_stream(), &mut status, null_mut(), &mut graph, null_mut(), null_mut())
                .result()
                .and_then(|()| sys::cuThreadExchangeStreamCaptureMode(&mut mode).result())
                .map_err(failed("querying a capture"))?;
        }
        Ok(Some(Self { graph, earlier_mode: mode }))
    }

    /// Calls `release` once the graph and all that is made from it are gone, and have ended.
    pub fn on_release(&self, release: Release) -> Result<(), Error> {
        unsafe extern "C" fn call(release: *mut c_void) {
            // SAFETY: the pointer is the box from below, and the driver calls this function once.
            let release = unsafe { Box::from_raw(release.cast::<Release>()) };
            release();
        }

        let (mut object, release) = (null_mut(), Box::into_raw(Box::new(release)).cast());
        let no_sync = CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        let moved = CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
        // SAFETY: the graph lives until its capture ends, and takes over the object's one reference.
        // After a failure the function leaks with all that it owns, as the graph may still run.
        unsafe {
            (sys::cuUserObjectCreate(&mut object, release, Some(call), 1, no_sync).result())
                .and_then(|()| sys::cuGraphRetainUserObject(self.graph, object, 1, moved).result())
                .map_err(failed("giving memory to a graph"))
        }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        // SAFETY: the call exchanges one value, and fails only for an invalid one.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.earlier_mode) };
    }
}
