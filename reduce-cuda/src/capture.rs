//! Calls that are captured in a CUDA graph, which then owns their memory.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use cudarc::driver::sys::{self, CUgraph, CUresult, CUstream, CUstreamCaptureMode};
use cudarc::driver::sys::{CUstreamCaptureStatus, CUuserObject_flags, CUuserObjectRetain_flags};
use reduce_core::Error;

use crate::cache::lock;
use crate::context::Context;
use crate::driver::{self, failed, is_capturing};
use crate::region::Region;
use crate::scratch::Scratch;

/// A stream's capture. While it lives, this thread may allocate, which a capture otherwise forbids.
pub struct Capture {
    graph: CUgraph,
    earlier_mode: CUstreamCaptureMode,
}

/// What the kernels of one captured call use, or those of a queue that was dropped during a capture.
pub struct Owned {
    pub context: &'static Context,
    pub scratch: Scratch,
    pub _report: Arc<Region>,
}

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
    /// That of `stream`, if it is being captured.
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
            let get = driver::symbol::<GetCaptureInfo>("cuStreamGetCaptureInfo_v2")?;
            get(stream.cu_stream(), &mut status, null_mut(), &mut graph, null_mut(), null_mut())
                .result()
                .and_then(|()| sys::cuThreadExchangeStreamCaptureMode(&mut mode).result())
                .map_err(failed("querying a capture"))?;
        }
        Ok(Some(Self { graph, earlier_mode: mode }))
    }

    /// Keeps `owned` until the graph and all that is made from it are gone, and have ended.
    pub fn keep(&self, owned: Owned) -> Result<(), Error> {
        /// The driver forbids calls from here, so the memory is freed later.
        unsafe extern "C" fn release(owned: *mut c_void) {
            // SAFETY: it is the box from below, and the driver calls this once.
            let owned = *unsafe { Box::from_raw(owned.cast::<Owned>()) };
            let context = owned.context;
            lock(&context.released).push(owned);
        }

        let (mut object, owned) = (null_mut(), Box::into_raw(Box::new(owned)).cast());
        let no_sync = CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        let moved = CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
        // SAFETY: the graph lives until its capture ends, and takes over the object's one reference.
        // After a failure the memory leaks, as the graph may still run.
        unsafe {
            (sys::cuUserObjectCreate(&mut object, owned, Some(release), 1, no_sync).result())
                .and_then(|()| sys::cuGraphRetainUserObject(self.graph, object, 1, moved).result())
                .map_err(failed("giving memory to a graph"))
        }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        // SAFETY: it exchanges one value, and fails only for an invalid one.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.earlier_mode) };
    }
}
