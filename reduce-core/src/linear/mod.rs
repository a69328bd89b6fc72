//! The vectors and matrices of other crates, as data and as the items of sums and means.
//!
//! Each reduces as the array of its elements does. `device::twin::mirrors` has their methods and operators.

#[cfg(feature = "glam-0_34")]
mod glam;
#[cfg(feature = "nalgebra-0_35")]
mod nalgebra;
