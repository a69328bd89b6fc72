//! Describes a job's arrays to kernels.

use cudarc::driver::sys::CUdeviceptr;
use reduce_core::backend::RawArray;
use reduce_core::data::Kind;

use crate::compile::parameters::Input;
use crate::compile::plan::LINE;
use crate::memory::transfer;

/// The address of the row `first` in each of `arrays`, which lie on the GPU. The number wraps around.
#[inline]
pub fn input_of(arrays: &[RawArray], first: usize) -> Input {
    let mut input = [0; _];
    for (address, array) in input.iter_mut().zip(arrays) {
        *address = transfer::address(array)
            .wrapping_add(first.wrapping_mul(array.item.size()) as CUdeviceptr);
    }
    input
}

/// Whether a kernel may start to read `array` in the middle of a cache line.
///
/// `steps` is the bitwise or of the offset and the strides, in items, that lead to each start. An array on
/// the host counts as aligned, because its upload will be.
#[inline]
pub fn is_skewed(array: &RawArray, steps: usize) -> bool {
    let start = if array.device.is_some() { array.address.addr() } else { 0 };
    !(start | (steps * array.item.size())).is_multiple_of(LINE)
}

/// The type of the offsets or keys in `array`.
pub fn integer_kind(array: &RawArray) -> Kind {
    let kind = array.item.ty.scalar();
    kind.filter(|kind| matches!(kind, Kind::Signed(_) | Kind::Unsigned(_)))
        .expect("offsets and keys are integers")
}
