//! Runs jobs on compiled kernels.
//!
//! `job` hands each job to `whole`, `nodes`, `groups` or `rankings`, once `chains` has joined what they cannot read in parts. They get their kernels from the `kernel_cache` of a
//! `context`, and queue them through `in_flight`. Only `kernel` asks the driver for a launch.

mod argument;
mod cache;
pub mod chains;
pub mod context;
mod copies;
pub mod cuda;
pub mod find;
pub mod groups;
pub mod held;
mod in_flight;
mod input;
pub mod job;
mod kernel;
mod kernel_cache;
mod kernel_sets;
mod local_memory;
mod members;
mod nodes;
pub mod queue;
mod rankings;
pub mod report;
mod strands;
mod uploads;
mod whole;
pub mod zip;
