//! The backends that this crate is built with. Apart from the interop with cudarc, no other file names one.

use std::sync::{Arc, LazyLock, OnceLock};

use reduce_core::backend::{Backend, ErasedReducer, Oracle};
use reduce_core::reducers::{Picked, SortKey};
use reduce_core::shape::table::Table;
use reduce_cpu::{Cpu, Level, Loops};

use crate::{Error, Flagged, Reducer, Reducible};

/// The CPU, with the widest vectors that the chip has.
#[inline]
pub(super) fn cpu() -> &'static Cpu {
    static BEST: LazyLock<Cpu> = LazyLock::new(|| Cpu(Level::best()));
    &BEST
}

/// The CPU with each instruction set that the chip has.
pub(crate) fn cpu_levels() -> impl Iterator<Item = impl Backend> {
    Level::available().map(Cpu)
}

/// The sequential oracle, which defines the order.
pub(crate) fn oracle() -> impl Backend {
    Oracle
}

/// GPU 0, which the automatic choice opens once in a process.
pub(crate) fn first_gpu() -> Result<&'static Arc<dyn Backend>, Error> {
    static FIRST: OnceLock<Result<Arc<dyn Backend>, Error>> = OnceLock::new();
    cuda::check_usable()?;
    FIRST.get_or_init(|| cuda::keeping_context(|| cuda::open(0))).as_ref().map_err(Error::clone)
}

/// The kinds of job, as values of a const parameter. The CPU's loops for the others are not compiled.
pub(crate) struct LoopKind;

impl LoopKind {
    /// A job that pushes only a few rows, or that no CPU runs.
    pub const NONE: u8 = 0;
    pub const WHOLE: u8 = 1;
    pub const AXES: u8 = 2;
    pub const SEGMENTS: u8 = 3;
    pub const KEYS: u8 = 4;
    /// The prefixes of any groups.
    pub const PREFIXES: u8 = 5;
    /// The windows of any groups.
    pub const WINDOWS: u8 = 6;
    /// Axes of arrays that may each have a layout of their own.
    pub const MIXED_AXES: u8 = 7;
}

/// Hides the type of `reducer`, for jobs of one [`LoopKind`].
#[inline(always)]
pub(crate) fn erase<const KIND: u8, L: Table, R: Reducer<L::Row>>(
    reducer: &R,
) -> ErasedReducer<'_> {
    let loops = const {
        match KIND {
            LoopKind::WHOLE => Loops::whole::<L, R>(),
            LoopKind::AXES => Loops::axes::<L, R>(),
            LoopKind::MIXED_AXES => Loops::mixed_axes::<L, R>(),
            LoopKind::SEGMENTS => Loops::segments::<L, R>(),
            LoopKind::KEYS => Loops::keys::<L, R>(),
            LoopKind::PREFIXES => Loops::prefixes::<L, R>(),
            LoopKind::WINDOWS => Loops::windows::<L, R>(),
            _ => Loops::NONE,
        }
    };
    ErasedReducer::new::<L, R>(reducer, loops)
}

/// Hides the type of the reducer of a selection.
#[inline(always)]
pub(crate) fn erase_picker<L: Table, K: SortKey, R: Reducer<L::Row, State = Picked<K>>>(
    reducer: &R,
) -> ErasedReducer<'_> {
    ErasedReducer::new::<L, R>(reducer, Loops::selection::<L, K, R>())
}

/// Hides the type of a picker of keys.
#[inline(always)]
pub(crate) fn erase_key_picker<L: Table, K: Reducible, R: Reducer<L::Row, Output = Flagged<K>>>(
    reducer: &R,
) -> ErasedReducer<'_> {
    ErasedReducer::new::<L, R>(reducer, Loops::find::<L, K, R>())
}

/// What the crate needs of the CUDA backend, beyond the trait.
#[cfg(feature = "cuda")]
pub(crate) mod cuda {
    use reduce_core::backend::ReducerType;
    pub(crate) use reduce_cuda::header::source as header;
    use reduce_cuda::{Compiler, Cuda, Tuning};
    pub(crate) use reduce_cuda::{
        check_not_forked as check_usable, first_is_open, keeping_context,
    };

    use super::*;

    /// Whether [`check_usable`] would succeed.
    #[inline]
    pub(crate) fn is_usable() -> bool {
        !reduce_cuda::is_forked()
    }

    pub(crate) fn open(ordinal: usize) -> Result<Arc<dyn Backend>, Error> {
        Ok(Arc::new(Cuda::new(ordinal)?))
    }

    /// The source of the kernel for a whole, aligned input.
    pub(crate) fn source(reducer: &ReducerType) -> Result<String, Error> {
        Ok(reduce_cuda::source(&reducer.program()?, Tuning::DEFAULT, false))
    }

    pub(crate) fn compile(source: &str, architecture: u16) -> Result<Vec<u8>, Error> {
        Compiler::for_architecture(architecture.into())?.compile(source)
    }
}

/// Without the backend, each request for it is an error that names the feature.
#[cfg(not(feature = "cuda"))]
pub(crate) mod cuda {
    use reduce_core::backend::ReducerType;

    use super::*;

    fn missing<T>() -> Result<T, Error> {
        Err(Error::Unavailable(
            "`reducible` was built without its feature `cuda`: turn that on".into(),
        ))
    }

    pub(crate) fn open(_: usize) -> Result<Arc<dyn Backend>, Error> {
        missing()
    }

    pub(crate) fn source(_: &ReducerType) -> Result<String, Error> {
        missing()
    }

    pub(crate) fn header(_: &str, _: &ReducerType) -> Result<String, Error> {
        missing()
    }

    pub(crate) fn compile(_: &str, _: u16) -> Result<Vec<u8>, Error> {
        missing()
    }

    /// No process can use a GPU, so the automatic choice times nothing.
    pub(crate) fn check_usable() -> Result<(), Error> {
        missing()
    }

    pub(crate) fn is_usable() -> bool {
        false
    }

    pub(crate) fn first_is_open() -> bool {
        false
    }

    pub(crate) fn keeping_context<O>(work: impl FnOnce() -> O) -> O {
        work()
    }
}
