//! What is kept for each CUDA context: its compiled kernels and its idle scratch.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, CU_DEVICE_ATTRIBUTE_INTEGRATED,
    CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use cudarc::driver::{CudaContext, CudaFunction};
use cudarc::nvrtc::Ptx;
use reduce_core::Error;

use crate::cache::{Cache, lock};
use crate::capture::Owned;
use crate::driver::{self, failed, keeping_deferred_error};
use crate::planned::{Key, Planned};
use crate::scratch::Scratch;
use crate::{Compiler, Slicing, Tuning, fork, groups};

const OLDEST_ARCHITECTURE: i32 = 75;

/// The GPU has this many times the memory that idle scratch may take.
const MEMORY_TO_IDLE: usize = 16;

static FIRST_IS_OPEN: AtomicBool = AtomicBool::new(false);

/// Whether GPU 0 has been used, so that its start is paid for.
#[inline]
pub fn first_is_open() -> bool {
    FIRST_IS_OPEN.load(Ordering::Relaxed)
}

/// It lives as long as the process and keeps its CUDA context alive, so that a reduction is
/// compiled once however many engines come and go.
pub struct Context {
    pub cuda: Arc<CudaContext>,
    pub name: String,
    pub multiprocessors: usize,
    /// The threads that all multiprocessors hold at once.
    pub resident_threads: usize,
    pub tuning: Arc<Tuning>,
    compiler: Compiler,
    pub planned: Cache<Key, Planned>,
    pub groups: groups::Caches,
    pub reporter: Cache<(), [CudaFunction; 1]>,
    pub idle_scratch: Mutex<Vec<Scratch>>,
    /// The memory of graphs that are gone, which is still to be freed.
    pub released: Mutex<Vec<Owned>>,
    most_idle_bytes: usize,
}

impl Context {
    pub fn of(cuda: &Arc<CudaContext>) -> Result<&'static Self, Error> {
        static CONTEXTS: Mutex<Vec<&Context>> = Mutex::new(Vec::new());
        fork::check()?;
        let mut contexts = lock(&CONTEXTS);
        if let Some(known) = contexts.iter().find(|known| known.cuda == *cuda) {
            return Ok(known);
        }
        let context = Box::leak(Box::new(keeping_deferred_error(cuda, || Self::new(cuda))?));
        contexts.push(context);
        FIRST_IS_OPEN.fetch_or(cuda.ordinal() == 0, Ordering::Relaxed);
        Ok(context)
    }

    fn new(cuda: &Arc<CudaContext>) -> Result<Self, Error> {
        let unknown = failed("querying the GPU");
        let name = cuda.name().map_err(&unknown)?;
        let (major, minor) = cuda.compute_capability().map_err(&unknown)?;
        let attribute = |which| {
            cuda.attribute(which).map(|value| u64::from(value.unsigned_abs())).map_err(&unknown)
        };
        let multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        // The clock is in kHz and the width in bits, and memory transfers twice in each cycle.
        let bandwidth = 2
            * 1000
            * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?
            * attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)?
            / 8;
        let architecture = 10 * major + minor;
        if architecture < OLDEST_ARCHITECTURE {
            return Err(Error::Unavailable(format!(
                "the {name} has compute capability {major}.{minor}: install a GPU of 7.5 or later"
            )));
        }

        let is_integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0;
        let compiler = Compiler::for_gpu(driver::major_version()?, architecture, is_integrated)?;

        let threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        let mut tuning =
            Tuning::for_bandwidth(bandwidth / multiprocessors).for_system("/dev".as_ref());
        if attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0 {
            tuning.slicing = Slicing::WATCHDOG;
        }

        Ok(Self {
            cuda: cuda.clone(),
            name,
            multiprocessors: multiprocessors as usize,
            resident_threads: (multiprocessors * threads) as usize,
            tuning: Arc::new(tuning),
            compiler,
            planned: Cache::default(),
            groups: groups::Caches::default(),
            reporter: Cache::default(),
            idle_scratch: Mutex::default(),
            released: Mutex::default(),
            most_idle_bytes: cuda.total_mem().map_err(&unknown)? / MEMORY_TO_IDLE,
        })
    }

    /// Keeps `scratch` for later calls, or frees it if that would take too much of the GPU's memory.
    pub fn keep(&self, scratch: Scratch) {
        let mut idle = lock(&self.idle_scratch);
        if idle.iter().chain([&scratch]).map(Scratch::device_bytes).sum::<usize>()
            <= self.most_idle_bytes
        {
            idle.push(scratch);
        }
    }

    pub fn kernel_count(&self) -> usize {
        self.planned.count() + self.groups.kernel_count()
    }

    /// Compiles `source` unless the disk has its code, and finds the kernels with these names in it.
    pub fn load<const N: usize>(
        &self,
        source: &str,
        names: [&str; N],
    ) -> Result<[CudaFunction; N], Error> {
        let code = Ptx::from_binary(self.compiler.cached(source)?);
        let module = keeping_deferred_error(&self.cuda, || self.cuda.load_module(code));
        let functions: Result<Vec<_>, _> =
            module.and_then(|module| names.iter().map(|name| module.load_function(name)).collect());
        Ok(functions.map_err(failed("loading a kernel"))?.try_into().expect("each name has one"))
    }
}
