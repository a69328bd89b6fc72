//! Builds and loads `cub.cu`, so that CUB runs in this process, on our stream and our data.

use std::ffi::{c_int, c_void};
use std::process::Command;

use cudarc::driver::result::memcpy_dtoh_async;
use libloading::Library;
use reduce_cuda::Cuda;
use reducible::__private::address_of;
use reducible::Buffer;

use crate::Fallible;
use crate::events::time;

/// The `Call` of `cub.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Call {
    items: u64,
    bytes: u64,
    other: u64,
    other_bytes: u64,
    output: u64,
    scratch: u64,
    scratch_bytes: usize,
    stream: *mut c_void,
    variant: c_int,
}

type Entry = unsafe extern "C" fn(Call) -> c_int;

const NO_SUCH_VARIANT: c_int = -1;
const OUTPUT_BYTES: usize = 4096;
const SCRATCH_BYTES: usize = 256 << 20;

pub struct Peers {
    libraries: Vec<Library>,
    cuda: Cuda,
    memory: Buffer<u8>,
}

impl Peers {
    /// Loads the libraries in the list of paths `CUB_PEER`, or else builds one with nvcc. Each version of CUB among them
    /// adds its variants.
    pub fn load(cuda: &Cuda) -> Fallible<Self> {
        let folder = tempfile::tempdir()?;
        let paths = match std::env::var_os("CUB_PEER") {
            Some(built) => std::env::split_paths(&built).collect(),
            None => {
                let (source, built) = (folder.path().join("cub.cu"), folder.path().join("cub.so"));
                std::fs::write(&source, include_str!("cub.cu"))?;
                let status = Command::new("nvcc")
                    .args([
                        "-O3",
                        "-std=c++17",
                        "-arch=native",
                        "-shared",
                        "-Xcompiler=-fPIC",
                        "-o",
                    ])
                    .args([&built, &source])
                    .status()
                    .map_err(|error| format!("nvcc, which builds CUB, did not start: {error}"))?;
                status.success().then_some(vec![built]).ok_or("nvcc failed")?
            }
        };
        // SAFETY: it is `cub.cu`, whose only initialiser is that of the CUDA runtime.
        let libraries =
            paths.iter().map(|path| unsafe { Library::new(path) }).collect::<Result<_, _>>()?;
        let memory =
            crate::events::engine(cuda).upload(&vec![0_u8; OUTPUT_BYTES + SCRATCH_BYTES])?;
        Ok(Self { libraries, cuda: cuda.clone(), memory })
    }

    pub fn version(&self) -> Fallible<String> {
        let version = |library: &Library| {
            // SAFETY: this is the function's signature.
            let version = unsafe { library.get::<extern "C" fn() -> c_int>("cub_version") }?();
            Ok(format!("{}.{}.{}", version / 100_000, version / 100 % 1000, version % 100))
        };
        Ok(self.libraries.iter().map(version).collect::<Fallible<Vec<_>>>()?.join(" and "))
    }

    /// The microseconds of each variant of `entry`, whose launch `n` has the `arrays(n)`.
    ///
    /// # Safety
    ///
    /// Each array is a device address and the bytes that lie there. They are the one or two that the
    /// entry reads, and then room for its results if it has many.
    pub unsafe fn times<'a>(
        &self,
        entry: &str,
        launches: usize,
        arrays: impl Fn(usize) -> &'a [(u64, u64)],
    ) -> Fallible<Vec<f64>> {
        let mut times = Vec::new();
        // SAFETY: passed on from the caller, and `time` waits for the stream.
        let queue = |library, variant, n| unsafe { self.queue(library, entry, variant, arrays(n)) };
        for library in &self.libraries {
            for variant in 0.. {
                if !queue(library, variant, 0)? {
                    break;
                }
                times.push(time(&self.cuda, launches, |n| queue(library, variant, n))?);
            }
        }
        Ok(times)
    }

    /// Each variant of `entry` in the first library as a whole call: it copies so many `bytes` of its result to pinned memory,
    /// and waits.
    ///
    /// # Safety
    ///
    /// The array is as for [`Self::times`], for as long as they are called.
    pub unsafe fn whole_calls(
        &self,
        entry: &str,
        array: (u64, u64),
        bytes: usize,
    ) -> Fallible<Vec<impl Fn()>> {
        let (stream, mut calls) = (self.cuda.stream(), Vec::new());
        for variant in 0.. {
            // SAFETY: passed on from the caller. Every entry has this signature, and the pinned
            // memory is only written.
            unsafe {
                if !self.queue(&self.libraries[0], entry, variant, &[array])? {
                    break;
                }
                let (function, call) =
                    (*self.libraries[0].get::<Entry>(entry)?, self.call(variant, &[array]));
                let mut pinned = stream.context().alloc_pinned::<u8>(OUTPUT_BYTES)?;
                let value = std::ptr::slice_from_raw_parts_mut(pinned.as_mut_ptr()?, bytes);
                calls.push(move || {
                    assert!(function(call) == 0 && bytes <= pinned.len());
                    if bytes > 0 {
                        memcpy_dtoh_async(&mut *value, call.output, stream.cu_stream()).unwrap();
                    }
                    stream.synchronize().unwrap();
                });
            }
        }
        Ok(calls)
    }

    /// Queues one variant of `entry`, and returns whether there is such a variant.
    ///
    /// # Safety
    ///
    /// As for [`Self::times`], until the stream has been waited for.
    unsafe fn queue(
        &self,
        library: &Library,
        entry: &str,
        variant: c_int,
        arrays: &[(u64, u64)],
    ) -> Fallible<bool> {
        // SAFETY: every entry has this signature, and all the memory in the call exists.
        match unsafe { library.get::<Entry>(entry)?(self.call(variant, arrays)) } {
            0 => Ok(true),
            NO_SUCH_VARIANT => Ok(false),
            status => Err(format!("the peer {entry} failed with CUDA status {status}").into()),
        }
    }

    fn call(&self, variant: c_int, arrays: &[(u64, u64)]) -> Call {
        let memory = address_of(&self.memory);
        let ((items, bytes), (other, other_bytes)) = (arrays[0], *arrays.get(1).unwrap_or(&(0, 0)));
        Call {
            items,
            bytes,
            other,
            other_bytes,
            output: arrays.get(2).map_or(memory, |&(address, _)| address),
            scratch: memory + OUTPUT_BYTES as u64,
            scratch_bytes: SCRATCH_BYTES,
            stream: self.cuda.stream().cu_stream().cast(),
            variant,
        }
    }
}
