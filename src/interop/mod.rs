//! Other crates' arrays and streams, and users' own GPU code.

#[cfg(feature = "arrow-60")]
mod arrow_60;
#[cfg(feature = "cudarc-0_19")]
pub mod cudarc_0_19;
pub mod kernel;
#[cfg(feature = "ndarray-0_17")]
pub mod ndarray_0_17;
mod raw;
mod stream;

pub use self::raw::{RawView, address_of, view_of};
pub use self::stream::Stream;
