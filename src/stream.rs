//! A user's CUDA stream, whichever crate it comes from.

use std::sync::Arc;

use cudarc::driver::CudaStream;

/// A CUDA stream: with the feature `cudarc-0_19`, an `Arc<CudaStream>` or a reference to one.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a CUDA stream",
    note = "an `Arc<CudaStream>` of cudarc 0.19 is one, with the feature `cudarc-0_19`"
)]
pub trait Stream {
    /// No other crate can name the result, which seals the trait.
    #[doc(hidden)]
    fn __handle(&self) -> Handle;
}

pub struct Handle(pub(crate) Arc<CudaStream>);

impl<S: Stream> Stream for &S {
    fn __handle(&self) -> Handle {
        S::__handle(self)
    }
}
