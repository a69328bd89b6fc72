//! Keeps the automatic choice from kernels that take much of a GPU for good.
//!
//! At a kernel's first launch, the driver reserves its local memory for every thread that the GPU can hold,
//! and keeps that for the life of the context. The size is known from the compiled function before then.

use reduce_core::Error;
use reduce_core::backend::{Job, ReducerType};

use crate::compile::parts::Part;

/// The most that a kernel may reserve on a GPU that the user has not asked for.
const MAX_BYTES: usize = 256 << 20;

/// Which large reservations a job is refused.
#[derive(Clone, Copy)]
pub enum Limit {
    /// No reservation is refused, because the user has asked for the GPU.
    Off,
    /// A reservation for tallies is allowed, so that resident data stays on its GPU for them.
    ExceptTallies,
    /// Every large reservation is refused.
    Strict,
}

impl Limit {
    /// The limit for `job`, before any of its arrays has been uploaded.
    #[inline]
    pub fn of(job: &Job) -> Self {
        let mut arrays = job.arrays.first().into_iter().chain(job.captured);
        match job.is_automatic {
            false => Self::Off,
            true if arrays.any(|array| array.device.is_some()) => Self::ExceptTallies,
            true => Self::Strict,
        }
    }
}

/// The local memory that the driver reserves for a kernel.
#[derive(Clone, Copy)]
pub struct Reservation {
    bytes: usize,
    /// Whether it is large only because of tallies, whose local memory is just copies for `finish`.
    is_for_tallies: bool,
}

impl Reservation {
    /// Describes a reservation of `bytes` for a kernel of `reducer`.
    pub fn new(bytes: usize, reducer: &ReducerType) -> Self {
        let is_for_tallies = bytes > MAX_BYTES
            && reducer.program().is_ok_and(|program| {
                !Part::tallies(&program).fits_registers() && Part::node(&program).fits_registers()
            });
        Self { bytes, is_for_tallies }
    }

    /// Fails if a job with this `limit` must not launch the kernel.
    #[inline]
    pub fn admit(self, limit: Limit) -> Result<(), Error> {
        match limit {
            _ if self.bytes <= MAX_BYTES => Ok(()),
            Limit::Off => Ok(()),
            Limit::ExceptTallies if self.is_for_tallies => Ok(()),
            _ => Err(self.refusal()),
        }
    }

    #[cold]
    fn refusal(self) -> Error {
        let [mib, limit] = [self.bytes, MAX_BYTES].map(|bytes| bytes.div_ceil(1 << 20));
        Error::HostOnly(format!(
            "its kernel would reserve {mib} MiB of the GPU for good, and the limit is {limit}"
        ))
    }
}
