//! The CUDA backend of `reducible`.
//!
//! Each of its modules uses only those before it:
//!
//! - `driver` finds NVIDIA's driver, and wraps the calls that cudarc does not offer in a usable form.
//! - `compile` prints a reducer's IR as CUDA C++ among the templates in `kernels/`, and runs NVRTC.
//! - `memory` has the buffers, the working memory of kernels, and the copies between host and GPU.
//! - `launch` keeps the compiled kernels, and runs a job on them.
//! - `backend` implements the traits of `reduce-core`.

mod backend;
mod compile;
mod driver;
mod launch;
mod lock;
mod memory;

pub use compile::codec::Codec;
pub use compile::header;
pub use compile::nvrtc::{Compiler, Nvrtc};
pub use compile::offline::{
    chain_sources, find_sources, group_sources, node_source, per_row_sources, selection_sources,
    source, strand_sources,
};
pub use compile::plan::groups::GroupLayout;
pub use compile::plan::walk::Sequences;
pub use compile::slicing::Slicing;
pub use compile::source::{report_source, scalar_source};
pub use compile::templates::without_int128;
pub use compile::tuning::Tuning;
pub use driver::fork::{check as check_not_forked, is_forked};
pub use driver::keeping_context;
pub use launch::context::first_is_open;
pub use launch::cuda::{Cuda, UserStream};
pub use launch::report::check_fault;
