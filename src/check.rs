//! Checks for your own tests. None but the GPU's part of [`backends_agree`] needs a GPU.
//!
//! Each takes a query, and the reducer that its terminal would run. [`laws`] and
//! [`backends_agree`] run it on the CPU, so a capture that you have put on a GPU is [`Error::WrongEngine`].
//!
//! ```
//! use reducible::{Error, check, prelude::*};
//!
//! /// The mean of two means is not the mean.
//! #[derive(Clone, Copy, Reducible)]
//! struct Halfway(Option<f32>);
//!
//! #[device]
//! impl Monoid for Halfway {
//!     fn identity() -> Self { Halfway(None) }
//!     fn combine(self, next: Self) -> Self {
//!         Halfway(self.0.zip(next.0).map(|(a, b)| (a + b) / 2.0).or(self.0).or(next.0))
//!     }
//! }
//!
//! let xs = [1.0, 2.0, 4.0, 8.0];
//! check::laws(over(&xs), (Sum, Max), 1e-6)?;
//!
//! let halfway = over(&xs).map(device_fn!(|x: f32| Halfway(Some(x))));
//! let broken = check::laws(halfway.clone(), Combine, 1e-6);
//! assert!(matches!(broken, Err(Error::BrokenLaw { law: "associativity", .. })));
//!
//! check::backends_agree(halfway.clone(), Combine)?;
//! assert!(check::cuda_source(halfway, Combine)?.contains("Halfway"));
//! # Ok::<(), Error>(())
//! ```

use reduce_core::algebra::order::Oracle;
use reduce_core::data::{bits, show};
use reduce_core::device::ir::Program;
use reduce_core::host::in_default_mode;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::{Backend, check_sizes};
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Compiler, Tuning, Waiver};

use crate::inputs::{Located, check_on_host};
use crate::partial::Latest;
use crate::query::fuse;
use crate::whole::with_whole;
use crate::{Engine, Error, Optional, Pipeline, Query, Reducer, Reducible, Source};

/// [`laws`] draws from this many items at most.
const SAMPLED_ITEMS: usize = 4096;

/// Looks among the query's first 4096 items for a few on which `reducer` breaks a law.
///
/// | Law | What must give the same output |
/// |---|---|
/// | identity | A state, and the state merged with `identity()` on either side |
/// | associativity | Three states, merged from the left and from the right |
/// | push against merge | Pushing items, and merging the states of their parts |
/// | `ANY_ORDER`, if it is set | Any order and grouping, by bits |
///
/// A float of the output may be off by `tolerance` times the largest value that it takes for any
/// one of the items or any beginning of them, or its median for three of the query's items. 1e-5
/// suits an `f32` sum, and 0 an exact operator. The search is seeded, so its result is the same each time.
///
/// # Errors
///
/// [`Error::BrokenLaw`] with a small counterexample, and [`Error::Empty`] if there is no item.
pub fn laws<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
    query: Query<S, P>,
    reducer: R,
    tolerance: f64,
) -> Result<(), Error> {
    check_sizes::<S::Table, P::Item, R>()?;
    let latest = fuse(&query, Latest);
    let items = on_host(&query.source, &latest, |rows| {
        let items = rows.between(0, rows.count()).filter_map(|(index, row)| {
            let mut state = latest.identity();
            latest.push(&mut state, row, index);
            latest.finish(state)
        });
        items.take(SAMPLED_ITEMS).collect::<Vec<_>>()
    })?;
    check_on_host(&reducer)?;
    in_default_mode(|| match const { R::__MAKEUP.may_lack_items } {
        true => reduce_core::algebra::laws::check(&Optional(reducer), &items, tolerance),
        false => reduce_core::algebra::laws::check(&reducer, &items, tolerance),
    })
}

/// Runs the query in the plainest way, on each instruction set of this CPU, and on a GPU if there
/// is one, and compares the results by bits. It returns the names of the backends that it compared.
///
/// The GPU is that of the data, that of the engine, or else the first. To demand one, pass
/// `query.on(&Engine::cuda(0)?)`. With no GPU, it still checks that one could run the code.
///
/// # Errors
///
/// [`Error::Disagreement`] with both results, and any error of the query but `Empty`.
pub fn backends_agree<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
    query: Query<S, P>,
    reducer: R,
) -> Result<Vec<String>, Error> {
    check_sizes::<S::Table, P::Item, R>()?;
    let reducer = fuse(&query, Optional(reducer));
    program::<S::Table, _>(&reducer)?;
    let (expected, mut outputs) = on_host(&query.source, &reducer, |rows| {
        let levels =
            Level::available().map(Cpu).map(|cpu| (cpu.to_string(), cpu.reduce(rows, &reducer)));
        (Oracle.reduce(rows, &reducer), levels.collect::<Vec<_>>())
    })?;
    let located = Located::new(&query.source, &reducer, query.engine.as_ref())?;
    if let Some(gpu) =
        located.gpu(query.engine.as_ref())?.cloned().or_else(|| Engine::first_gpu().ok())
    {
        let _waiver = Waiver::begin();
        outputs.push((gpu.to_string(), located.on_gpu(&gpu, |rows| gpu.reduce(rows, &reducer))));
    }

    let expected = expected?;
    let shown = |output: Option<R::Output>| output.as_ref().map_or("nothing".into(), show);
    let compare = |(name, output): (String, Result<_, Error>)| match output? {
        output if bits(&output) == bits(&expected) => Ok(name),
        output => Err(Error::Disagreement(format!(
            "{name} gives {}, and the order gives {}",
            shown(output),
            shown(expected),
        ))),
    };
    outputs.into_iter().map(compare).collect()
}

/// The CUDA C++ of the query's kernel, whole. The text is for reading, and may change.
///
/// # Errors
///
/// [`Error::HostOnly`] if a GPU cannot run the code.
pub fn cuda_source<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
    query: Query<S, P>,
    reducer: R,
) -> Result<String, Error> {
    check_sizes::<S::Table, P::Item, R>()?;
    let program = with_whole!(&query, reducer, |fused| program::<S::Table, _>(&fused));
    Ok(reduce_cuda::source(&program?, Tuning::DEFAULT, false))
}

/// Compiles the query's kernel for `sm_{architecture}`, such as 90 for an H100, and returns the
/// CUBIN, which `cuobjdump` reads. It needs NVRTC, and neither a GPU nor a driver.
///
/// # Errors
///
/// Those of [`cuda_source`], and [`Error::Unavailable`] if NVRTC is missing or does not know the
/// architecture.
pub fn compile_cuda<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
    query: Query<S, P>,
    reducer: R,
    architecture: u16,
) -> Result<Vec<u8>, Error> {
    let source = cuda_source(query, reducer)?;
    Compiler::for_architecture(architecture.into())?.compile(&source)
}

fn program<L: Table, R: Reducer<L::Row>>(_: &R) -> Result<Program, Error> {
    Program::of::<L, R>()
}

/// Calls `work` with the rows in host memory, to which resident ones are copied first.
fn on_host<S: Source, O>(
    source: &S,
    reducer: &impl Reducible,
    work: impl FnOnce(&Rows<S::Table>) -> O,
) -> Result<O, Error> {
    let work = |rows: &Rows<S::Table>| in_default_mode(|| work(rows));
    let for_cpu = Located::new(source, reducer, Some(&Engine::cpu()));
    let located = for_cpu.or_else(|_| Located::new(source, reducer, None))?;
    let Some(gpu) = located.inputs.gpu().cloned() else {
        return Ok(work(&located.host_rows()));
    };
    located.on_gpu(&gpu, |rows| match rows.has_captures() {
        true => Err(Error::WrongEngine { ordinal: gpu.ordinal(), engine: "the CPU".into() }),
        false => Ok(work(&rows.download()?.rows())),
    })
}
