//! Makes many copies within a GPU's memory, with one launch.

use cudarc::driver::result;
use reduce_core::Error;

use super::in_flight::Launch;
use crate::compile::parameters::{Address, JoinParameters};
use crate::driver::failed;

/// The most bytes that one block copies.
const COPY_BYTES: usize = 64 << 10;

/// The words of each `Copy` of `entry/join.cuh`.
#[derive(Default)]
pub struct Copies(Vec<[u64; 3]>);

impl Copies {
    pub fn with_capacity(copies: usize) -> Self {
        Self(Vec::with_capacity(copies))
    }

    pub fn add(&mut self, from: Address, to: Address, bytes: usize) {
        let copy =
            |done| [from + done as u64, to + done as u64, COPY_BYTES.min(bytes - done) as u64];
        self.0.extend((0..bytes).step_by(COPY_BYTES).map(copy));
    }

    /// Queues the copies. Some other `words` go to the GPU along with their list, and it returns the address of those.
    ///
    /// # Safety
    ///
    /// Each copy is of valid items, to room that nothing else uses.
    pub unsafe fn run(self, launch: &mut Launch, mut words: Vec<u64>) -> Result<Address, Error> {
        let (cuda, before) = (launch.cuda, size_of_val(&words[..]));
        let kernel = cuda.context.kernels.join()?;
        words.extend(self.0.as_flattened());
        let address = launch.scratch.starts.reserve(size_of_val(&words[..]))?;
        // SAFETY: the scratch has room. The driver has taken the words out of pageable memory when it returns.
        unsafe {
            result::memcpy_htod_async(address, &words, cuda.stream.cu_stream())
                .map_err(failed("uploading"))?;
            if !self.0.is_empty() {
                launch.run(
                    kernel,
                    self.0.len(),
                    &JoinParameters { copies: address + before as Address },
                )?;
            }
        }
        Ok(address)
    }
}
