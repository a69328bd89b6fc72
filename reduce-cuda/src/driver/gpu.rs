//! The properties of a GPU that shape its kernels.

use std::sync::Arc;

use cudarc::driver::CudaContext;
use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, CU_DEVICE_ATTRIBUTE_INTEGRATED,
    CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use reduce_core::Error;

use super::failed;

const OLDEST_ARCHITECTURE: i32 = 75;

/// The shared memory that a block of any GPU may have, unless its kernel opts in to more.
pub const DEFAULT_SHARED_BYTES: usize = 48 << 10;

/// A GPU that the kernels can run on, with one of its contexts.
#[derive(Clone)]
pub struct Gpu {
    pub context: Arc<CudaContext>,
    pub name: String,
    /// The compute capability, as 90 for 9.0.
    pub architecture: i32,
    pub is_integrated: bool,
    /// Whether the system ends a launch that runs too long.
    pub has_watchdog: bool,
    pub multiprocessors: usize,
    /// The threads that all multiprocessors hold at once.
    pub resident_threads: usize,
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
    pub memory_bytes: usize,
    /// The bytes that the memory delivers in a second.
    pub bandwidth: u64,
}

impl Gpu {
    /// Asks the driver about the GPU of `context`, and refuses one that is too old.
    pub fn query(context: &Arc<CudaContext>) -> Result<Self, Error> {
        let unknown = failed("querying the GPU");
        let name = context.name().map_err(&unknown)?;
        let (major, minor) = context.compute_capability().map_err(&unknown)?;
        let architecture = 10 * major + minor;
        if architecture < OLDEST_ARCHITECTURE {
            return Err(Error::Unavailable(format!(
                "the {name} has compute capability {major}.{minor}: install a GPU of 7.5 or later"
            )));
        }
        let attribute = |which| {
            context.attribute(which).map(|value| u64::from(value.unsigned_abs())).map_err(&unknown)
        };
        let multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        let shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        // The clock is in kHz and the width in bits, and memory transfers twice in each cycle.
        let transfers = 2 * 1000 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?;
        Ok(Self {
            context: context.clone(),
            name,
            architecture,
            is_integrated: attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
            has_watchdog: attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
            multiprocessors: multiprocessors as usize,
            resident_threads: (multiprocessors * threads) as usize,
            shared_bytes: DEFAULT_SHARED_BYTES.max(shared_bytes as usize),
            memory_bytes: context.total_mem().map_err(&unknown)?,
            bandwidth: transfers * attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 8,
        })
    }
}
