//! Working memory that outlasts the call of the backend which has taken it.

use std::panic::AssertUnwindSafe;

use cudarc::driver::result;
use reduce_core::Error;
use reduce_core::backend::Allocation;

use super::cuda::Cuda;
use crate::driver::{self, failed, fork};
use crate::memory::scratch::Scratch;

/// A scratch that goes back to its pool once the work on the stream has ended.
pub struct Held {
    pub cuda: Cuda,
    scratch: Scratch,
}

impl Held {
    pub fn new(cuda: &Cuda, scratch: Scratch) -> Self {
        Self { cuda: cuda.clone(), scratch }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if !fork::is_forked()
            && self.cuda.bind().is_ok()
            && driver::synchronize(&self.cuda.stream).is_ok()
        {
            self.cuda.context.pool.keep(std::mem::take(&mut self.scratch));
        }
    }
}

/// Room for results that a call needs only until it returns. The driver would take far longer to map new memory than kernels take to fill it.
pub struct Spare(AssertUnwindSafe<Held>);

impl Spare {
    /// Makes room for so many zeros.
    pub fn zeros(cuda: &Cuda, bytes: usize) -> Result<Self, Error> {
        cuda.bind()?;
        let mut held = Held::new(cuda, cuda.context.pool.take());
        let address = held.scratch.outputs.reserve_zeros(bytes)?;
        // SAFETY: the region has so many bytes, and stays until the work on the stream has ended.
        unsafe { result::memset_d8_async(address, 0, bytes, cuda.stream.cu_stream()) }
            .map_err(failed("clearing working memory"))?;
        Ok(Self(AssertUnwindSafe(held)))
    }
}

impl Allocation for Spare {
    fn address(&self) -> *mut u8 {
        std::ptr::without_provenance_mut(self.0.scratch.outputs.address() as usize)
    }
}
