//! The CUDA backend of `reducible`.
//!
//! `emit` prints a reducer's IR as CUDA C++ and puts it between the templates in `kernels/`,
//! shaped by a `plan`. `nvrtc` compiles the result, `context` keeps it as `planned`, and `launch` runs it,
//! for a `whole` array, for `groups`, or for the `nodes` of a longer sequence. Those on the host come
//! through a `ring` of buffers. A `queue` launches without waiting, also during a graph's `capture`.
//! `watchdog`, `local_memory` and `fork` keep all that from harming the rest of the machine.

mod argument;
mod backend;
mod buffer;
mod cache;
mod capture;
mod context;
mod cuda;
mod disk;
mod driver;
mod emit;
mod fork;
mod groups;
pub mod header;
mod job;
mod launch;
mod layout;
mod local_memory;
mod nodes;
mod nvrtc;
mod parts;
mod plan;
mod planned;
mod queue;
mod reducer_kernel;
mod region;
mod report;
mod ring;
mod scratch;
mod staging;
mod transfer;
mod tuning;
mod watchdog;
mod weight;
mod whole;

pub use context::first_is_open;
pub use cuda::{Cuda, UserStream};
pub use driver::keeping_context;
pub use emit::{node_source, scalar_source, source, without_int128};
pub use fork::{check as check_not_forked, is_forked};
pub use groups::{GroupLayout, sources as group_sources};
pub use layout::Codec;
pub use nvrtc::{Compiler, Nvrtc};
pub use report::{check_fault, source as report_source};
pub use tuning::Tuning;
pub use watchdog::Slicing;
