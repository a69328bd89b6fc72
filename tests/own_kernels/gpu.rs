//! Compiles `kernels.cu` and launches its kernels.

use std::process::Command;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use reduce_cuda::Nvrtc;
use reducible::Engine;
use reducible::cudarc_0_19::cudarc::driver::{
    CudaContext, CudaModule, CudaSlice, CudaStream, LaunchConfig, PushKernelArg, sys,
};
use reducible::cudarc_0_19::cudarc::nvrtc::Ptx;

use crate::monoids::source;

pub type Shape = (u32, u32, u32);

/// What nvcc makes of the source.
pub fn nvcc(options: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernels.cu"), source()).unwrap();
    let mut command = Command::new("nvcc");
    command.current_dir(&folder).args(options).args(["-o", "built", "kernels.cu"]);
    let run = command.output().expect("nvcc starts");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    std::fs::read(folder.path().join("built")).unwrap()
}

pub struct Kernels {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
}

impl Kernels {
    /// Built with `--fmad=false`.
    pub fn from_nvrtc() -> Self {
        Self::load(|architecture| {
            let mut version = 0;
            // SAFETY: it writes one integer.
            unsafe { sys::cuDriverGetVersion(&mut version) }.result().unwrap();
            Nvrtc::load(Some(version / 1000)).unwrap().compile(&source(), architecture).unwrap()
        })
    }

    /// Built with the default options, which fuse multiplications and additions.
    pub fn from_nvcc() -> Self {
        Self::load(|architecture| nvcc(&["-cubin", &format!("-arch=sm_{architecture}")]))
    }

    fn load(compile: impl FnOnce(i32) -> Vec<u8>) -> Self {
        Engine::cuda(0).unwrap();
        let context = CudaContext::new(0).unwrap();
        let (major, minor) = context.compute_capability().unwrap();
        let module = context.load_module(Ptx::from_binary(compile(10 * major + minor))).unwrap();
        Self { stream: context.default_stream(), module }
    }

    /// For each count and each thread: the block's result and flag, and then the warp's.
    pub fn sweep<M: Pod>(
        &self,
        name: &str,
        items: &[M],
        counts: &[u32],
        shape: Shape,
        is_dynamic: bool,
    ) -> Vec<(M, bool)> {
        let threads = shape.0 * shape.1 * shape.2;
        assert_eq!(items.len(), threads as usize + 1);
        let len = 2 * counts.len() * threads as usize;
        let (rounds, is_dynamic) = (counts.len() as u32, u32::from(is_dynamic));
        let (items, counts) = (self.upload(items), self.upload(counts));
        let (mut results, mut failures) = (self.zeros::<M>(len), self.zeros::<u8>(len));

        let kernel = self.module.load_function(&format!("sweep_{name}")).unwrap();
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&items).arg(&counts).arg(&rounds).arg(&is_dynamic);
        launch.arg(&mut results).arg(&mut failures);
        let bytes = is_dynamic * threads.div_ceil(32) * size_of::<M>() as u32;
        // SAFETY: these are the kernel's parameters, and each array is as long as it expects.
        unsafe { launch.launch(config(1, shape, bytes)) }.unwrap();
        let failures = self.download::<u8>(&failures).into_iter().map(|flag| flag != 0);
        self.download(&results).into_iter().zip(failures).collect()
    }

    /// The result of each run of `threads` items.
    pub fn blocks<M: Pod>(&self, name: &str, items: &[M], threads: u32) -> Vec<M> {
        let len = items.len() as u32;
        let blocks = len.div_ceil(threads);
        let (items, mut results) = (self.upload(items), self.zeros::<M>(blocks as usize));
        let kernel = self.module.load_function(&format!("blocks_{name}")).unwrap();
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&items).arg(&len).arg(&mut results);
        // SAFETY: these are the kernel's parameters, with a result for each block.
        unsafe { launch.launch(config(blocks, (threads, 1, 1), 0)) }.unwrap();
        self.download(&results)
    }

    pub fn fields(&self) -> Vec<u32> {
        let mut results = self.zeros::<u32>(8);
        let kernel = self.module.load_function("fields").unwrap();
        let mut launch = self.stream.launch_builder(&kernel);
        // SAFETY: the kernel takes room for eight words.
        unsafe { launch.arg(&mut results).launch(config(1, (32, 1, 1), 0)) }.unwrap();
        self.download(&results)
    }

    fn upload<T: Pod>(&self, items: &[T]) -> CudaSlice<u8> {
        self.stream.clone_htod(cast_slice::<T, u8>(items)).unwrap()
    }

    fn zeros<T>(&self, len: usize) -> CudaSlice<u8> {
        self.stream.alloc_zeros(len * size_of::<T>()).unwrap()
    }

    fn download<T: Pod>(&self, bytes: &CudaSlice<u8>) -> Vec<T> {
        let bytes = self.stream.clone_dtoh(bytes).unwrap();
        self.stream.synchronize().unwrap();
        pod_collect_to_vec(&bytes)
    }
}

fn config(blocks: u32, block_dim: Shape, shared_mem_bytes: u32) -> LaunchConfig {
    LaunchConfig { grid_dim: (blocks, 1, 1), block_dim, shared_mem_bytes }
}
