//! Installations and GPUs that no test machine has.
//!
//! The driver and NVRTC are mocks, which `rustc` builds.

#![cfg(target_os = "linux")]

#[macro_use]
mod machine;

mod automatic;
#[path = "../api/child.rs"]
mod child;
mod driver;
#[path = "../limits/fork.rs"]
mod fork;
mod libraries;
mod local_memory;
mod refusals;
mod watchdog;
