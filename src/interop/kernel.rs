#![doc = include_str!("../../docs/kernels.md")]

use reduce_core::backend::{ReducerType, check_sizes};
use reduce_core::shape::table::Array;

use crate::{Combine, Error, Monoid};

/// CUDA C++ for `M`, with warp and block reductions, in the namespace `name`.
///
/// It needs the feature `cuda`, but neither a GPU nor NVRTC. The [module](self) lists what the namespace holds.
///
/// # Errors
///
/// [`Error::BadName`] unless `name` is a C++ identifier and no keyword, [`Error::HostOnly`] if a
/// GPU cannot run the monoid, and [`Error::TooLarge`] if it is too large for an item.
pub fn source<M: Monoid>(name: &str) -> Result<String, Error> {
    check_sizes::<Array<M>, M, Combine>()?;
    crate::engine::cuda::header(name, ReducerType::of::<Array<M>, Combine>())
}
