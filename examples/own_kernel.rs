//! Calls a monoid's block reduction from a device function of a hand-written kernel.
//!
//! Each block finds where a moving average ends after one row of samples. The steps do not
//! commute, and the results have the bits of the library's own reduction on the CPU.

use std::error::Error;

use reducible::cudarc_0_19::cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use reducible::cudarc_0_19::cudarc::nvrtc;
use reducible::kernel;
use reducible::prelude::*;

const ROWS: usize = 4;
const ROW_LEN: usize = 1500;
const WEIGHT: f32 = 0.002;

/// Turns an average into `keep * average + add`.
#[derive(Clone, Copy, Reducible)]
struct Step {
    keep: f32,
    add: f32,
}

#[device]
impl Monoid for Step {
    fn identity() -> Self {
        Step { keep: 1.0, add: 0.0 }
    }

    fn combine(self, next: Self) -> Self {
        Step { keep: self.keep * next.keep, add: self.add * next.keep + next.add }
    }
}

const KERNEL: &str = r#"
// The storage is a parameter, so this works with any kernel's shared memory.
__device__ float average(const float* row, unsigned len, float weight, steps::Value* storage) {
    steps::Value mine = steps::identity();
    for (unsigned i = 16 * threadIdx.x; i < min(16 * threadIdx.x + 16, len); i++) {
        steps::Value step;
        step.keep = 1 - weight;
        step.add = weight * row[i];
        mine = steps::combine(mine, step);
    }
    return steps::block_reduce(mine, (len + 15) / 16, storage).add;
}

extern "C" __global__ void averages(const float* rows, unsigned len, float weight, float* results) {
    extern __shared__ steps::Value storage[];
    const float result = average(rows + blockIdx.x * len, len, weight, storage);
    if (threadIdx.x == 0) results[blockIdx.x] = result;
}
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let source = kernel::source::<Step>("steps")? + KERNEL;

    // cudarc panics if a library is missing.
    // SAFETY: this runs the initialisers of NVRTC.
    if !unsafe { nvrtc::sys::is_culib_present() } {
        println!("NVRTC is not on the library path, so the kernel is neither compiled nor run.");
        return Ok(());
    }
    let ptx = nvrtc::compile_ptx(source)?;
    if let Err(error) = Engine::cuda(0) {
        println!("{error}\nThe kernel compiled, but there is no GPU to run it.");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let (stream, module) = (context.default_stream(), context.load_module(ptx)?);
    let averages = module.load_function("averages")?;

    let samples: Vec<_> = (0..ROWS * ROW_LEN).map(|i| (i as f32 / 700.0).sin()).collect();
    let (rows, mut results) = (stream.clone_htod(&samples)?, stream.alloc_zeros::<f32>(ROWS)?);
    let (len, weight, threads) = (ROW_LEN as u32, WEIGHT, ROW_LEN.div_ceil(16) as u32);
    let shape = LaunchConfig {
        grid_dim: (ROWS as u32, 1, 1),
        block_dim: (threads, 1, 1),
        shared_mem_bytes: threads.div_ceil(32) * size_of::<Step>() as u32,
    };
    let mut launch = stream.launch_builder(&averages);
    launch.arg(&rows).arg(&len).arg(&weight).arg(&mut results);
    // SAFETY: these are the kernel's parameters, with a row and a result for each block.
    unsafe { launch.launch(shape) }?;

    let step = device_fn!(|x: f32| Step { keep: 1.0 - WEIGHT, add: WEIGHT * x });
    for (row, found) in samples.chunks(ROW_LEN).zip(stream.clone_dtoh(&results)?) {
        let expected = over(row).on(&Engine::cpu()).map(step).combine()?.add;
        println!("the kernel gives {found:>12}, and the CPU {expected:>12}");
        assert_eq!(found.to_bits(), expected.to_bits());
    }
    Ok(())
}
