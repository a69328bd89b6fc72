//! The scratch of a context that no call is using.

use std::sync::{Arc, Mutex};

use super::region::Region;
use super::scratch::Scratch;
use crate::driver::{self, is_capturing};
use crate::lock::lock;

/// The GPU has this many times the memory that idle scratch may take.
const MEMORY_TO_IDLE: usize = 16;

pub struct ScratchPool {
    idle: Mutex<Vec<Scratch>>,
    max_idle_bytes: usize,
    /// The scratch and the report of each graph or queue that is gone, but could not free them.
    released: Mutex<Vec<(Scratch, Arc<Region>)>>,
}

impl ScratchPool {
    /// An empty pool for a GPU with so much memory.
    pub fn new(memory_bytes: usize) -> Self {
        let max_idle_bytes = memory_bytes / MEMORY_TO_IDLE;
        Self { idle: Mutex::default(), max_idle_bytes, released: Mutex::default() }
    }

    /// Takes an idle scratch, or makes an empty one.
    #[inline]
    pub fn take(&self) -> Scratch {
        lock(&self.idle).pop().unwrap_or_default()
    }

    /// Keeps `scratch` for later calls, or frees it if that would take too much of the GPU's memory.
    pub fn keep(&self, scratch: Scratch) {
        let mut idle = lock(&self.idle);
        let bytes: usize = idle.iter().chain([&scratch]).map(Scratch::device_bytes).sum();
        if bytes <= self.max_idle_bytes {
            idle.push(scratch);
        }
    }

    /// Takes over memory that cannot be freed now. This makes no call of the driver.
    pub fn release(&self, scratch: Scratch, report: Arc<Region>) {
        lock(&self.released).push((scratch, report));
    }

    /// Frees the released memory that no capture still needs. The context must be current.
    pub fn free_released(&self) {
        let released = std::mem::take(&mut *lock(&self.released));
        for (scratch, report) in released {
            match scratch.queue() {
                Some(stream) if is_capturing(stream) => self.release(scratch, report),
                // A wait fails only in a context that is lost.
                Some(stream) => _ = driver::synchronize(stream),
                None => {}
            }
        }
    }
}
