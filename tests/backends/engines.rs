//! The engines that the suite compares. Each is a backend that is plugged into an `Engine` from outside.

use std::fmt;
use std::sync::{Arc, OnceLock};

use reduce_core::backend::{Backend, Job, Oracle, Output, ReducerType};
use reduce_cpu::{Cpu, Level};
use reduce_cuda::Tuning;
use reducible::__private::engine_of;
use reducible::{Engine, Error};

use crate::suite::GPU;

/// An engine, with the name that a failure shows.
pub type Named = (String, Engine);

pub fn oracle() -> Engine {
    engine_of(Oracle)
}

pub fn named(backend: impl Backend) -> Named {
    (backend.to_string(), engine_of(backend))
}

pub fn cpu_levels() -> Vec<Named> {
    Level::available().map(|level| named(Cpu(level))).collect()
}

pub fn gpus(tunings: impl IntoIterator<Item = Tuning>) -> Vec<Named> {
    let gpu = |tuning| (format!("{tuning:?}"), engine_of(GPU.clone().with_tuning(tuning)));
    tunings.into_iter().map(gpu).collect()
}

/// The type of the reducer that a backend gets from `call`, which has to have a row.
pub fn reducer_of(call: &dyn Fn(&Engine)) -> &'static ReducerType {
    struct Observer(Arc<OnceLock<&'static ReducerType>>);

    impl Backend for Observer {
        unsafe fn run(&self, job: &Job, _: Output) -> Result<usize, Error> {
            self.0.get_or_init(|| job.reducer.ty);
            Err(Error::Unavailable("this backend only observes".into()))
        }
    }

    impl fmt::Display for Observer {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.pad("an observer")
        }
    }

    let seen = Arc::new(OnceLock::new());
    call(&engine_of(Observer(seen.clone())));
    seen.get().expect("the call reaches its backend")
}
