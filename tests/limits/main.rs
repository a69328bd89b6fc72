//! A process that has little memory, cannot make threads, or is a forked child. Each test runs in a
//! process of its own.

#![cfg(target_os = "linux")]

#[path = "../api/child.rs"]
mod child;
mod memory;
mod process;
mod threads;
