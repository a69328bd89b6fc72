//! A process that has little memory, cannot make threads, or is a forked child. Each test runs in a
//! process of its own.

#![cfg(target_os = "linux")]

mod address_space;
#[path = "../api/child.rs"]
mod child;
mod fork;
mod memory;
mod threads;

#[test]
#[ignore = "needs a GPU"]
fn a_forked_child_is_refused_the_gpu() {
    child::in_environment(&[], || fork::a_child_is_refused_the_gpu().unwrap());
}
