//! The copies on the GPU of a call's arrays on the host.

use reduce_core::Error;
use reduce_core::backend::RawArray;

use super::cuda::Cuda;
use crate::memory::buffer::Buffer;

/// Each copy is freed after the work that is on the stream when this is dropped.
pub struct Uploads<'a> {
    cuda: &'a Cuda,
    buffers: Vec<Buffer>,
}

impl<'a> Uploads<'a> {
    pub fn new(cuda: &'a Cuda) -> Self {
        Self { cuda, buffers: Vec::new() }
    }

    /// The array itself if it lies on the GPU, and else a copy of it.
    ///
    /// # Safety
    ///
    /// The items are valid.
    pub unsafe fn on_gpu(&mut self, array: RawArray<'a>) -> Result<RawArray<'a>, Error> {
        if array.device.is_some() {
            return Ok(array);
        }
        // SAFETY: passed on from the caller. The items lie on the host.
        self.buffers.push(unsafe { Buffer::upload(&self.cuda.stream, array) }?);
        Ok(self.buffers[self.buffers.len() - 1].array(self.cuda))
    }

    /// # Safety
    ///
    /// As for [`on_gpu`](Self::on_gpu).
    pub unsafe fn all_on_gpu(
        &mut self,
        arrays: &[RawArray<'a>],
    ) -> Result<Vec<RawArray<'a>>, Error> {
        // SAFETY: passed on from the caller.
        arrays.iter().map(|&array| unsafe { self.on_gpu(array) }).collect()
    }
}
