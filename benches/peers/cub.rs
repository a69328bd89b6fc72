//! Builds and loads `cub.cu`, so that CUB runs in this process, on our stream and our data.

use std::ffi::{c_int, c_void};
use std::path::PathBuf;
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
    library: Library,
    cuda: Cuda,
    memory: Buffer<u8>,
}

impl Peers {
    /// Loads the library that `CUB_PEER` names, or else builds it with nvcc.
    pub fn load(cuda: &Cuda) -> Fallible<Self> {
        let folder = tempfile::tempdir()?;
        let path = match std::env::var_os("CUB_PEER") {
            Some(built) => PathBuf::from(built),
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
                status.success().then_some(built).ok_or("nvcc failed")?
            }
        };
        // SAFETY: it is `cub.cu`, whose only initialiser is that of the CUDA runtime.
        let library = unsafe { Library::new(&path) }?;
        let memory =
            crate::events::engine(cuda).upload(&vec![0_u8; OUTPUT_BYTES + SCRATCH_BYTES])?;
        Ok(Self { library, cuda: cuda.clone(), memory })
    }

    pub fn version(&self) -> Fallible<String> {
        // SAFETY: this is the function's signature.
        let version = unsafe { self.library.get::<extern "C" fn() -> c_int>("cub_version") }?();
        Ok(format!("{}.{}.{}", version / 100_000, version / 100 % 1000, version % 100))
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
        let queue = |variant, n| unsafe { self.queue(entry, variant, arrays(n)) };
        for variant in 0.. {
            if !queue(variant, 0)? {
                break;
            }
            times.push(time(&self.cuda, launches, |n| queue(variant, n))?);
        }
        Ok(times)
    }

    /// Each variant of `entry` as a whole call: it copies so many `bytes` of its result to pinned memory,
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
                if !self.queue(entry, variant, &[array])? {
                    break;
                }
                let (function, call) =
                    (*self.library.get::<Entry>(entry)?, self.call(variant, &[array]));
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
    unsafe fn queue(&self, entry: &str, variant: c_int, arrays: &[(u64, u64)]) -> Fallible<bool> {
        // SAFETY: every entry has this signature, and all the memory in the call exists.
        match unsafe { self.library.get::<Entry>(entry)?(self.call(variant, arrays)) } {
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
