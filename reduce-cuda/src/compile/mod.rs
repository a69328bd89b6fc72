//! Turns a reducer into the code of its kernels. Nothing here needs a GPU.
//!
//! A `plan` shapes a kernel, `emit` prints the reducer, and `source` sets both among the `templates`.
//! `nvrtc` compiles the result, unless the `disk` cache has it.

pub mod codec;
mod disk;
mod emit;
pub mod fields;
pub mod header;
mod instruction_estimate;
pub mod layout;
pub mod nvrtc;
pub mod offline;
pub mod parameters;
pub mod parts;
pub mod plan;
pub mod reducer;
pub mod signature;
pub mod slicing;
pub mod source;
pub mod strands;
pub mod templates;
pub mod tuning;
