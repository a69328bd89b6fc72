//! A reducer as a kernel's argument.

use std::mem::MaybeUninit;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use reduce_core::Error;
use reduce_core::backend::Field;
use reduce_core::backend::Job;
use reduce_core::device::ir::Evaluated;

use crate::compile::parameters::MAX_REDUCER_BYTES;
use crate::compile::reducer::ReducerInfo;
use crate::memory::buffer::Buffer;
use crate::memory::transfer;

/// Room for any reducer, whose bytes lie at its start.
#[repr(transparent)]
pub struct Argument([MaybeUninit<u8>; MAX_REDUCER_BYTES]);

impl Argument {
    pub const EMPTY: Self = Self([MaybeUninit::uninit(); MAX_REDUCER_BYTES]);

    /// Encodes the reducer of `job` in place, because returning it would cost a short call a copy.
    ///
    /// Returns the uploads of the reducer's slices, which have to outlive the kernels.
    ///
    /// # Safety
    ///
    /// The job is valid.
    pub unsafe fn set(
        &mut self,
        job: &Job,
        ReducerInfo { codec, evaluated, .. }: &ReducerInfo,
        stream: &Arc<CudaStream>,
    ) -> Result<Vec<Buffer>, Error> {
        evaluated.iter().try_for_each(Evaluated::check)?;
        let (mut captured, mut uploads) = (job.captured.iter(), Ok(Vec::new()));
        let mut locate = |field: Field| {
            let array = match field {
                Field::Slice(array) => array,
                _ => *captured.next().expect("the job has an array for each opaque slice"),
            };
            // An empty view may point past the end of its allocation, so it gets one of its own.
            if array.device.is_some() && array.len > 0 {
                return [transfer::address(&array), array.len as u64];
            }
            let Ok(buffers) = &mut uploads else { return [0; 2] };
            // SAFETY: the array is one of a valid job. It is empty, or lies on the host.
            match unsafe { Buffer::upload(stream, array) } {
                Ok(buffer) => {
                    let location = [buffer.address, array.len as u64];
                    buffers.push(buffer);
                    location
                }
                Err(error) => {
                    uploads = Err(error);
                    [0; 2]
                }
            }
        };
        let bytes = self.0[..codec.size].write_copy_of_slice(&[0; MAX_REDUCER_BYTES][..codec.size]);
        codec.encode(&job.reducer, bytes, &mut locate);
        uploads
    }
}
