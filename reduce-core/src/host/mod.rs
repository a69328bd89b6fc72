//! The host's threads, memory and floating-point mode, which every backend uses.

mod allocate;
mod float_mode;
mod pool;
mod tasks;

pub(crate) use allocate::advise_huge_pages;
pub use allocate::{copied, filled, grow, reserve};
pub use float_mode::in_default_mode;
pub use pool::{thread_count, without_helpers};
pub use tasks::{is_short, map_tasks, run_tasks, task_len};
