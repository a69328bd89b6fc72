//! What calls take, keep and give back, on the heap and on a GPU.
//!
//! The tests with `gpu` in their name are ignored unless asked for. They need the GPU to themselves.

mod early_drops;
mod exhaustion;
mod heap;
mod leaks;
mod reservations;
mod warm_calls;

use std::sync::{Mutex, MutexGuard, PoisonError};

use reducible::cudarc_0_19::cudarc::driver::{CudaContext, result};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The tests take turns, as each would count the others' memory.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Once all work on GPU 0 has ended.
fn free_on_the_gpu() -> usize {
    let context = CudaContext::new(0).unwrap();
    context.synchronize().and_then(|()| result::mem_get_info()).unwrap().0
}
