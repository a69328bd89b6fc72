//! Keeps the automatic choice from kernels that take much of a GPU for good.
//!
//! At a kernel's first launch, the driver reserves its local memory for every thread that the GPU can hold,
//! and keeps that for the life of the context. The size is known from the compiled function before then.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use reduce_core::Error;
use reduce_core::device::ir::Program;

use crate::parts::Part;

/// The most that a kernel may reserve on a GPU that the user has not asked for.
const LIMIT: usize = 256 << 20;

/// The `role` of the [`Error::TooLarge`] that refuses a kernel. No user gets that error.
const ROLE: &str = "local memory";

thread_local!(static IS_WAIVED: Cell<bool> = const { Cell::new(false) });

/// What the driver reserves for a kernel.
#[derive(Clone, Copy)]
pub struct Reservation {
    bytes: usize,
}

impl Reservation {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { bytes }
    }

    /// The reservation for which `error` refuses a kernel, if it does.
    pub fn refused_by(error: &Error) -> Option<Self> {
        match *error {
            Error::TooLarge { role: ROLE, bytes, .. } => Some(Self { bytes }),
            _ => None,
        }
    }

    pub(crate) fn is_large(self) -> bool {
        self.bytes > LIMIT
    }

    /// Refuses a large one, unless this thread holds a [`Waiver`].
    pub(crate) fn check(self) -> Result<(), Error> {
        match self.is_large() && !IS_WAIVED.get() {
            true => {
                Err(Error::TooLarge { role: ROLE, name: "kernel", bytes: self.bytes, limit: LIMIT })
            }
            false => Ok(()),
        }
    }
}

impl fmt::Display for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [mib, limit] = [self.bytes, LIMIT].map(|bytes| bytes.div_ceil(1 << 20));
        write!(
            f,
            "its kernel would reserve {mib} MiB of the GPU for good, and the limit is {limit}"
        )
    }
}

/// Whether all that is large in the state is tallies. Their local memory is only copies for `finish`, and
/// resident data stays on its GPU for them.
pub fn has_only_large_tallies(program: &Program) -> bool {
    !Part::tallies(program).fits_registers() && Part::node(program).fits_registers()
}

/// While it lives, no kernel of this thread is refused. It serves calls in which the user has demanded the
/// GPU after all.
pub struct Waiver {
    was_waived: bool,
    thread: PhantomData<*const ()>,
}

impl Waiver {
    /// Starts one.
    pub fn begin() -> Self {
        Self { was_waived: IS_WAIVED.replace(true), thread: PhantomData }
    }
}

impl Drop for Waiver {
    fn drop(&mut self) {
        IS_WAIVED.set(self.was_waived);
    }
}
