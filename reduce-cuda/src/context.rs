//! What is kept for each CUDA context: its compiled kernels and its idle scratch.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use cudarc::driver::{CudaContext, CudaFunction};
use cudarc::nvrtc::Ptx;
use reduce_core::Error;
use reduce_core::ir::Program;

use crate::driver::{self, failed};
use crate::layout::Codec;
use crate::plan::Plan;
use crate::scratch::Scratch;
use crate::{Nvrtc, Tuning, emit};

const OLDEST_ARCHITECTURE: i32 = 75;

/// It lives as long as the process and keeps its CUDA context alive, so that a reduction is
/// compiled once however many engines come and go.
pub struct Context {
    pub cuda: Arc<CudaContext>,
    pub name: String,
    pub multiprocessors: usize,
    pub tuning: Tuning,
    architecture: i32,
    nvrtc: &'static Nvrtc,
    kernels: Mutex<HashMap<Key, &'static Slot>>,
    pub idle_scratch: Mutex<Vec<Scratch>>,
}

/// Everything that a kernel depends on. A reducer's values are not part of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// That of the input and the reducer together.
    pub types: TypeId,
    pub tuning: Tuning,
    pub skewed: bool,
}

/// Threads that want one kernel wait for one compilation, and hold up no others.
type Slot = Mutex<Option<&'static Kernel>>;

pub struct Kernel {
    pub function: CudaFunction,
    pub plan: Plan,
    /// The blocks that a multiprocessor holds at once.
    pub resident: usize,
    pub reducer: Codec,
    pub output: Codec,
}

/// Nothing here is left half changed by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub fn of(cuda: &Arc<CudaContext>) -> Result<&'static Self, Error> {
        static CONTEXTS: Mutex<Vec<&Context>> = Mutex::new(Vec::new());
        let mut contexts = lock(&CONTEXTS);
        if let Some(known) = contexts.iter().find(|known| known.cuda == *cuda) {
            return Ok(known);
        }
        let context = Box::leak(Box::new(Self::new(cuda)?));
        contexts.push(context);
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

        static NVRTC: OnceLock<Result<Nvrtc, Error>> = OnceLock::new();
        let nvrtc = NVRTC.get_or_init(|| Nvrtc::load(Some(driver::major_version()?)));
        let nvrtc = nvrtc.as_ref().map_err(Error::clone)?;
        nvrtc.check(architecture)?;

        Ok(Self {
            cuda: cuda.clone(),
            name,
            multiprocessors: multiprocessors as usize,
            tuning: Tuning::for_bandwidth(bandwidth / multiprocessors),
            architecture,
            nvrtc,
            kernels: Mutex::default(),
            idle_scratch: Mutex::default(),
        })
    }

    pub fn kernel_count(&self) -> usize {
        lock(&self.kernels).len()
    }

    /// The kernel for `key`, compiled from `lower` on its first use.
    pub fn kernel(
        &self,
        key: Key,
        lower: fn() -> Result<Program, Error>,
    ) -> Result<&'static Kernel, Error> {
        let slot = *lock(&self.kernels).entry(key).or_insert_with(|| Box::leak(Box::default()));
        let mut slot = lock(slot);
        match *slot {
            Some(kernel) => Ok(kernel),
            None => Ok(slot.insert(Box::leak(Box::new(self.compile(&lower()?, key)?)))),
        }
    }

    fn compile(&self, program: &Program, key: Key) -> Result<Kernel, Error> {
        let plan = Plan::new(program, key.tuning, key.skewed);
        let cubin = self.nvrtc.compile(&emit::with_plan(program, &plan), self.architecture)?;
        let function = (self.cuda.load_module(Ptx::from_binary(cubin)))
            .and_then(|module| module.load_function(emit::KERNEL))
            .map_err(failed("loading a kernel"))?;
        let (reducer, output) = (Codec::of(program.reducer), Codec::of(program.output));
        let resident = function
            .occupancy_max_active_blocks_per_multiprocessor(plan.threads() as u32, 0, None)
            .map_err(failed("querying a kernel"))? as usize;
        Ok(Kernel { function, plan, resident, reducer, output })
    }
}
