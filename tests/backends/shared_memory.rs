//! A classic mistake: shared memory is assumed to start at zero.

use cudarc::driver::{LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use reducible::prelude::*;

use crate::suite::{GPU, NVRTC};

/// Fills a block's shared memory with NaNs. The read keeps the compiler from dropping the writes.
const DIRTY: &str = r#"
extern "C" __global__ void dirty(unsigned* seen) {
    __shared__ unsigned words[12 * 1024];
    for (unsigned i = threadIdx.x; i < 12 * 1024; i += blockDim.x) words[i] = 0xffff0000 | i;
    __syncthreads();
    atomicOr(seen, words[blockIdx.x % (12 * 1024)]);
}"#;

#[test]
#[ignore = "needs a GPU"]
fn dirty_shared_memory_changes_nothing_on_the_gpu() {
    let (stream, context) = (GPU.stream(), GPU.stream().context());
    let (major, minor) = context.compute_capability().unwrap();
    let cubin = Ptx::from_binary(NVRTC.compile(DIRTY, 10 * major + minor).unwrap());
    let dirty = context.load_module(cubin).unwrap().load_function("dirty").unwrap();
    let mut seen = stream.alloc_zeros::<u32>(1).unwrap();
    let everywhere =
        LaunchConfig { grid_dim: (600, 1, 1), block_dim: (64, 1, 1), shared_mem_bytes: 0 };

    for len in [1_u32, 33, 2049, 5000, 300_001] {
        let items: Vec<f64> = (1..=len).map(f64::from).collect();
        let buffer = Engine::on_stream(stream).unwrap().upload(&items).unwrap();
        // The first call compiles, and the second follows the dirtying at once.
        for _ in 0..2 {
            // SAFETY: the kernel takes one pointer, to one word.
            unsafe { stream.launch_builder(&dirty).arg(&mut seen).launch(everywhere) }.unwrap();
            let last = f64::from(len);
            assert_eq!(over(&buffer).reduce((Sum, Max)), Ok((last * (last + 1.0) / 2.0, last)));
        }
    }
    assert_eq!(stream.clone_dtoh(&seen).unwrap()[0] >> 16, 0xffff);
}
