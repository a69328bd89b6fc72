//! Runs a query on the CPU after all, if only [`Engine::auto`] had brought it to a GPU.
//!
//! A program then gives the same value, error or panic with and without a GPU.

use reduce_core::float_mode::in_default_mode;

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
            let mut failure = None;
            // With one call of `attempt`, its code is there once.
            loop {
                match attempt(&self) {
                    Ok(output) => return Ok(output),
                    Err(error) => failure = Some(retry(error, failure, &mut self.engine)?),
                }
            }
        })
    }
}

/// Makes the CPU the `engine` and gives the `error` back if that is worth a try. Else it fails with
/// the error to report, which may be that of the `first` attempt.
#[cold]
fn retry(error: Error, first: Option<Error>, engine: &mut Option<Engine>) -> Result<Error, Error> {
    use Error::*;
    match (&error, first) {
        // The user has put some of the data on the GPU.
        (WrongEngine { .. } | DifferentDevices { .. }, Some(first)) => Err(first),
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
            log::info!("a reduction is tried on the CPU instead of the GPU: {error}");
            *engine = Some(Engine::cpu());
            Ok(error)
        }
        _ => Err(error),
    }
}
