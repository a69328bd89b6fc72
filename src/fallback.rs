//! Runs a query on the CPU after all, if only [`Engine::auto`] had brought it to a GPU.
//!
//! A program then gives the same value, error or panic with and without a GPU.

use reduce_core::host::in_default_mode;
use reduce_cuda::{Reservation, Waiver};

use crate::{Engine, Error, Query};

impl<S, P, G> Query<S, P, G> {
    pub(crate) fn is_for_cpu(&self) -> bool {
        self.engine.as_ref().is_some_and(Engine::is_cpu)
    }

    /// Calls `attempt`, and calls it again with the CPU as the engine if a GPU could not do the work.
    ///
    /// Every terminal starts here, so this also sets the thread's floating-point mode aside.
    #[inline(always)]
    pub(crate) fn with_fallback<O>(
        mut self,
        mut attempt: impl FnMut(&Self) -> Result<O, Error>,
    ) -> Result<O, Error> {
        in_default_mode(|| {
            let mut retries = Retries::default();
            // With one call of `attempt`, its code is there once.
            loop {
                match attempt(&self) {
                    Ok(output) => return Ok(output),
                    Err(error) => retries.prepare(error, &mut self.engine)?,
                }
            }
        })
    }
}

/// What the attempts of one call have come to.
#[derive(Default)]
struct Retries {
    /// Once the CPU is tried: the GPU's error, and the engine that the user had named.
    first: Option<(Error, Option<Engine>)>,
    /// Once a kernel with a large reservation has turned out to be the user's own choice.
    waiver: Option<Waiver>,
}

impl Retries {
    /// Sets the `engine` for another attempt, if one is worth it after this `error`. Else it fails with
    /// the error to report, which may be that of the first attempt.
    #[cold]
    fn prepare(&mut self, error: Error, engine: &mut Option<Engine>) -> Result<(), Error> {
        use Error::*;
        match (&error, self.first.take()) {
            _ if self.waiver.is_some() => return Err(error),
            // The user has put some of the data on the GPU.
            (WrongEngine { .. } | DifferentDevices { .. }, Some((first, named))) => {
                if Reservation::refused_by(&first).is_none() {
                    return Err(first);
                }
                (*engine, self.waiver) = (named, Some(Waiver::begin()));
            }
            (
                HostOnly(_)
                | TooLarge { .. }
                | BadIndex
                | BadDivision
                | Panicked
                | DifferentDevices { .. }
                | NotQueued(_)
                | DeviceOutOfMemory { .. }
                | Unavailable(_)
                | Cuda(_),
                None,
            ) if !Engine::is_demanded(engine.as_ref()) => {
                log::info!(
                    "a reduction is tried on the CPU instead of the GPU: {}",
                    reason(&error)
                );
                self.first = Some((error, engine.replace(Engine::cpu())));
            }
            // The user has named the GPU for data that the automatic choice has put there.
            _ if Reservation::refused_by(&error).is_some() => self.waiver = Some(Waiver::begin()),
            _ => return Err(error),
        }
        Ok(())
    }
}

/// Why a GPU did not do the work, for people.
pub(crate) fn reason(error: &Error) -> String {
    Reservation::refused_by(error).map_or_else(|| error.to_string(), |refused| refused.to_string())
}
