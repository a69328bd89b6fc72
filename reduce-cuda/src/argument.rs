//! A reducer as a kernel's argument.

use std::mem::MaybeUninit;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use reduce_core::Error;
use reduce_core::backend::{Field, Job, ReducerType};
use reduce_core::device::ir::{Evaluated, Program};

use crate::buffer::Buffer;
use crate::layout::{Codec, Layout};
use crate::{transfer, weight};

/// A kernel's arguments may take 4 KiB in all, of which those of axes take up to 0.8.
const LIMIT: usize = 3 << 10;

/// Refuses a reducer that is too large for an argument.
pub fn check_size(reducer: &ReducerType) -> Result<(), Error> {
    match Layout::of(reducer.value).size {
        ..=LIMIT => Ok(()),
        bytes => {
            Err(Error::TooLarge { role: "reducer", name: (reducer.name)(), bytes, limit: LIMIT })
        }
    }
}

/// What each launch has to know of a reducer.
pub struct Parameter {
    codec: Codec,
    evaluated: Vec<Evaluated>,
    /// Whether its code may record a fault.
    pub can_fault: bool,
    /// The instructions for a row or a group, by a rough count, unless the code has a loop.
    pub step_weight: Option<usize>,
}

impl Parameter {
    pub fn of(program: &Program) -> Self {
        let (codec, evaluated) = (Codec::of(program.reducer), program.evaluated.clone());
        Self {
            codec,
            evaluated,
            can_fault: program.can_fault(),
            step_weight: weight::of_step(program),
        }
    }
}

/// The reducer's bytes are at its start.
pub struct Argument(pub [MaybeUninit<u8>; LIMIT]);

impl Argument {
    pub const EMPTY: Self = Self([MaybeUninit::uninit(); LIMIT]);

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
        Parameter { codec, evaluated, .. }: &Parameter,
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
        let bytes = self.0[..codec.size].write_copy_of_slice(&[0; LIMIT][..codec.size]);
        codec.encode(&job.reducer, bytes, &mut locate);
        uploads
    }
}
