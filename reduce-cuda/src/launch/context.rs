//! What is kept for each CUDA context: its compiled kernels and its idle scratch.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use cudarc::driver::CudaContext;
use reduce_core::Error;

use super::kernel_cache::KernelCache;
use crate::compile::nvrtc::Compiler;
use crate::compile::slicing::Slicing;
use crate::compile::tuning::Tuning;
use crate::driver::{self, Gpu, fork, keeping_deferred_error};
use crate::lock::lock;
use crate::memory::pool::ScratchPool;

static FIRST_IS_OPEN: AtomicBool = AtomicBool::new(false);

/// Whether GPU 0 has been used, so that its start is paid for.
#[inline]
pub fn first_is_open() -> bool {
    FIRST_IS_OPEN.load(Ordering::Relaxed)
}

/// A context lives as long as the process and keeps its CUDA context alive, so that a reduction is
/// compiled once however many engines come and go.
pub struct Context {
    pub gpu: Gpu,
    /// The tuning that suits the GPU.
    pub tuning: Arc<Tuning>,
    pub kernels: KernelCache,
    pub pool: ScratchPool,
}

impl Context {
    /// Finds what is kept for `cuda`, or sets it up on the first call.
    pub fn of(cuda: &Arc<CudaContext>) -> Result<&'static Self, Error> {
        static CONTEXTS: Mutex<Vec<&Context>> = Mutex::new(Vec::new());
        fork::check()?;
        let mut contexts = lock(&CONTEXTS);
        if let Some(known) = contexts.iter().find(|known| known.gpu.context == *cuda) {
            return Ok(known);
        }
        let context = Box::leak(Box::new(keeping_deferred_error(cuda, || Self::new(cuda))?));
        contexts.push(context);
        FIRST_IS_OPEN.fetch_or(cuda.ordinal() == 0, Ordering::Relaxed);
        Ok(context)
    }

    fn new(cuda: &Arc<CudaContext>) -> Result<Self, Error> {
        let gpu = Gpu::query(cuda)?;
        let compiler =
            Compiler::for_gpu(driver::major_version()?, gpu.architecture, gpu.is_integrated)?;
        let mut tuning = Tuning::for_bandwidth(gpu.bandwidth / gpu.multiprocessors as u64)
            .for_system("/dev".as_ref());
        if gpu.has_watchdog {
            tuning.slicing = Slicing::WATCHDOG;
        }
        Ok(Self {
            tuning: Arc::new(tuning),
            kernels: KernelCache::new(gpu.clone(), compiler),
            pool: ScratchPool::new(gpu.memory_bytes),
            gpu,
        })
    }
}
