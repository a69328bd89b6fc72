//! Copies that follow the work on a stream, and are waited for.

use std::mem::MaybeUninit;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaStream, result};
use reduce_core::Error;
use reduce_core::backend::RawArray;

use crate::driver::{self, failed};

/// The address of an array that lies on a GPU, as the driver takes it.
#[inline]
pub fn address(array: &RawArray) -> CUdeviceptr {
    array.address.addr() as CUdeviceptr
}

/// The bytes of an array on the host, whose items may have padding.
fn bytes_of(array: RawArray) -> *mut [MaybeUninit<u8>] {
    // The address of an empty array may be null.
    let start = if array.bytes() == 0 { std::ptr::dangling_mut() } else { array.address.cast() };
    std::ptr::slice_from_raw_parts_mut(start, array.bytes())
}

/// Copies an array from the host to the GPU.
///
/// # Safety
///
/// `from` can be read. `to` has room for it, and nothing else uses that room.
pub unsafe fn upload(stream: &CudaStream, from: RawArray, to: CUdeviceptr) -> Result<(), Error> {
    driver::make_current(stream)?;
    // SAFETY: passed on from the caller. The copy ends before this function returns.
    unsafe { result::memcpy_htod_async(to, &*bytes_of(from), stream.cu_stream()) }
        .and_then(|()| driver::synchronize(stream))
        .map_err(failed("uploading"))
}

/// Fills an array on the host from the GPU.
///
/// # Safety
///
/// As many valid items lie at `from`. `to` can be written, and nothing else uses it.
pub unsafe fn download(stream: &CudaStream, from: CUdeviceptr, to: RawArray) -> Result<(), Error> {
    driver::make_current(stream)?;
    // SAFETY: passed on from the caller. The copy ends before this function returns.
    unsafe { result::memcpy_dtoh_async(&mut *bytes_of(to), from, stream.cu_stream()) }
        .and_then(|()| driver::synchronize(stream))
        .map_err(failed("downloading"))
}

/// Reads the integer of `bytes` bytes at `from`, and extends it with zeros.
///
/// # Safety
///
/// `bytes` bytes can be read at `from`.
pub unsafe fn read_integer(
    stream: &CudaStream,
    from: CUdeviceptr,
    bytes: usize,
) -> Result<u128, Error> {
    let mut word = [0_u8; 16];
    // SAFETY: passed on from the caller.
    unsafe { download(stream, from, RawArray::on_host(&raw mut word[..bytes])) }?;
    Ok(u128::from_le_bytes(word))
}

/// Copies results from working memory over an array on the same GPU.
///
/// # Safety
///
/// As many valid items lie at `from`, and nothing else uses `to`.
pub unsafe fn copy_on_gpu(
    stream: &CudaStream,
    from: CUdeviceptr,
    to: RawArray,
) -> Result<(), Error> {
    driver::make_current(stream)?;
    // SAFETY: passed on from the caller.
    unsafe { result::memcpy_dtod_async(address(&to), from, to.bytes(), stream.cu_stream()) }
        .and_then(|()| driver::synchronize(stream))
        .map_err(failed("copying the results"))
}
