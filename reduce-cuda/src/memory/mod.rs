//! Memory on a GPU, pinned memory on the host, and the copies between them.

pub mod buffer;
pub mod pool;
pub mod region;
pub mod ring;
pub mod scratch;
pub mod staging;
pub mod transfer;
