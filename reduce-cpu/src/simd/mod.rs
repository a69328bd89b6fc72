//! Vector code.
//!
//! `lanes` reduces a tile `batch` by batch, with one leaf in each vector lane. `transpose` arranges the items
//! for that, and `columns` holds the states. Each loop is compiled once for each `level`.

pub mod batch;
pub mod columns;
pub mod lanes;
pub mod level;
pub mod transpose;

/// Whether the build is optimised. In any other the compiler makes no vector code, so plain loops are
/// several times faster, both to run and to compile.
pub const IS_AVAILABLE: bool = !cfg!(unoptimised);
