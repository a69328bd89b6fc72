//! The one thing in which the CPU's code and the GPU's differ.

use std::marker::PhantomData;

use crate::device::twin::{Call, Callee, Emit};

/// Returns whether this is the generated code, which has a fused multiply-add and cheap branches.
///
/// It may only choose between two ways to the same bits.
#[inline(always)]
pub fn on_gpu() -> bool {
    false
}

/// The twin of [`on_gpu()`], in the form that `#[device]` gives to that of a free function.
#[allow(non_camel_case_types)]
pub struct on_gpu<Called> {
    called: PhantomData<Called>,
}

impl<Called> on_gpu<Called> {
    pub fn on_device(_: Called) -> Call<bool, impl Emit + use<Called>> {
        Call::new(|| Ok(Callee::constant(true)))
    }
}
