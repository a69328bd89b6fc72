//! The least that a call on a GPU can cost: a kernel that only writes one word to the host, which polls.

use cudarc::driver::{LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use reduce_cuda::{Cuda, Nvrtc};

use crate::Fallible;

const SOURCE: &str = r#"extern "C" __global__ void answer(volatile int* word) { *word = 1; }"#;

/// They take far longer than a launch that is not held back.
const POLLS: usize = 1 << 20;

pub fn call(cuda: &Cuda) -> Fallible<impl Fn()> {
    let (stream, context) = (cuda.stream(), cuda.stream().context());
    let (major, minor) = context.compute_capability()?;
    let cubin = Nvrtc::load(None)?.compile(SOURCE, 10 * major + minor)?;
    let function = context.load_module(Ptx::from_binary(cubin))?.load_function("answer")?;
    // SAFETY: the word is set before it is read. It is not write-combined, which is slow to read.
    let mut pinned = unsafe { context.alloc_pinned_with_flags::<i32>(1, 0) }?;
    let word = pinned.as_mut_ptr()?;
    let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
    Ok(move || {
        assert_eq!(pinned.len(), 1);
        // SAFETY: the closure owns the word, which has the same address on the GPU. Once the kernel has
        // written it, that touches no memory.
        unsafe {
            word.write_volatile(0);
            stream.launch_builder(&function).arg(&word.addr()).launch(config).unwrap();
            if (0..POLLS).all(|_| word.read_volatile() == 0) {
                stream.synchronize().unwrap();
            }
        }
    })
}
