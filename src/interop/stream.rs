//! A user's CUDA stream, whichever crate it comes from.

use std::sync::Arc;

use reduce_core::backend::Backend;

use crate::Error;

/// A CUDA stream: with the feature `cudarc-0_19`, an `Arc<CudaStream>` or a reference to one.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a CUDA stream",
    note = "an `Arc<CudaStream>` of cudarc 0.19 is one, with the feature `cudarc-0_19`"
)]
pub trait Stream {
    /// Hides the stream's type. No other crate can name the result, which seals the trait.
    #[doc(hidden)]
    fn __handle(&self) -> Handle;
}

type OpenFn = fn(&dyn Backend) -> Result<Arc<dyn Backend>, Error>;

/// A stream whose type is hidden.
pub struct Handle {
    /// The stream as a backend that looks its context up for each use.
    pub(crate) backend: Arc<dyn Backend>,
    /// Looks that context up once.
    pub(super) open: OpenFn,
}

impl Handle {
    /// The backend for an engine on the stream.
    pub(crate) fn open(&self) -> Result<Arc<dyn Backend>, Error> {
        (self.open)(&*self.backend)
    }
}

impl<S: Stream> Stream for &S {
    fn __handle(&self) -> Handle {
        S::__handle(self)
    }
}
