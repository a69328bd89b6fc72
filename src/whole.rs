//! Brings a query with one result to its backend.

use reduce_core::Backend;
use reduce_core::algebra::forest::Forest;
use reduce_core::device::ir::Program;
use reduce_core::host::run_tasks;
use reduce_core::shape::table::Table;
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{AnyRows, Cuda};

use crate::auto::Work;
use crate::inputs::Located;
use crate::query::{fuse, may_skip_all};
use crate::source::Row;
use crate::{Engine, Error, Explanation, Optional, Pipeline, Query, Reducer, Source};

/// The driver copies a shorter input before other threads would wake.
const STREAMED_ABOVE_BYTES: usize = 1 << 20;

/// Evaluates `$call` with `$fused` as the reducer that a backend gets for a whole query. Its output is
/// an `Option` if the query needs a flag.
macro_rules! with_whole {
    ($query:expr, $reducer:expr, |$fused:ident| $call:expr) => {
        if const { Query::<S, P>::needs_flag::<R>() } {
            let $fused = fuse($query, Optional($reducer));
            $call
        } else {
            let $fused = fuse($query, $reducer);
            $call
        }
    };
}

pub(crate) use with_whole;

impl<S: Source, P: Pipeline<S::Item>> Query<S, P> {
    /// Tells where [`reduce`](Self::reduce) would run now, and why.
    ///
    /// For [`Engine::auto`] and a large input on the host, this may time the reducer on a part of it.
    /// It starts CUDA, or compiles a kernel, only if the reduction would.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let choice = over(&[1.0_f32, 2.0]).on(&Engine::auto()).explain(Sum)?;
    /// assert!(!choice.is_gpu());
    /// println!("{choice}"); // CPU (AVX2): the input is too small to gain from a GPU
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those that [`reduce`](Self::reduce) would give for the engine and for the inputs' places and lengths, and
    /// [`Error::HostOnly`] if the code cannot run where you have put the data.
    pub fn explain<R: Reducer<P::Item>>(self, reducer: R) -> Result<Explanation, Error> {
        reduce_core::check_sizes::<S::Table, P::Item, R>()?;
        let named = self.engine.clone();
        self.with_fallback(|query| {
            with_whole!(query, reducer, |fused| query.explanation(&fused, named.as_ref()))
        })
    }

    /// The engine that the user `named` differs from the query's own after a fallback.
    fn explanation<R: Reducer<Row<S>>>(
        &self,
        reducer: &R,
        named: Option<&Engine>,
    ) -> Result<Explanation, Error> {
        let engine = self.engine.as_ref();
        let located = Located::in_any_layout(&self.source, reducer, engine)?;
        Ok(match located.gpu(engine)? {
            gpu if located.inputs.gpu().is_some() => {
                Program::of::<S::Table, R>()?;
                // Only the compiled kernel shows whether the automatic choice may launch it.
                if gpu.is_some_and(Cuda::is_automatic) && !S::HAS_SHAPE {
                    self.compile(reducer)?;
                }
                Explanation::new(gpu, "the data lies there")
            }
            None if !named.is_some_and(Engine::is_cpu) && self.is_for_cpu() => {
                Explanation::new(None, "the GPU that has the data cannot do the work")
            }
            gpu if !located.is_auto(engine) => Explanation::new(gpu, "the engine says so"),
            _ if S::HAS_SHAPE => Explanation::new(None, "the input has a shape, and lies there"),
            _ => Work::of(&located, reducer, |work| work.explain()),
        })
    }

    /// Compiles the kernels that [`reduce`](Self::reduce) needs, and reduces nothing.
    ///
    /// Only the query's types count, and where its arrays lie, so they may be empty. With
    /// [`Engine::auto`] and data on the host, it opens GPU 0 if that can run the code. Later calls then
    /// take the GPU as soon as it is faster. For the CPU, and for ndarray's arrays, it does nothing.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let engine = Engine::cuda(0).unwrap_or_else(|_| Engine::cpu());
    /// over(engine.upload::<f32>(&[])?).warm_up(LogSumExp)?;
    /// assert_eq!(over(engine.upload(&[2.0_f32])?).reduce(LogSumExp)?, 2.0); // compiles nothing
    /// # Ok::<(), reducible::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those that [`reduce`](Self::reduce) would give before it reads an item.
    pub fn warm_up<R: Reducer<P::Item>>(self, reducer: R) -> Result<(), Error> {
        reduce_core::check_sizes::<S::Table, P::Item, R>()?;
        self.with_fallback(|query| {
            with_whole!(query, reducer, |fused| if S::HAS_SHAPE {
                Ok(())
            } else {
                query.compile(&fused)
            })
        })
    }

    fn compile<R: Reducer<Row<S>>>(&self, reducer: &R) -> Result<(), Error> {
        let engine = self.engine.as_ref();
        let located = Located::new(&self.source, reducer, engine)?;
        match located.gpu(engine)? {
            Some(gpu) if located.on_host().is_some() => gpu.warm_up::<S::Table, R>(None),
            Some(gpu) => located.on_gpu(gpu, |rows| gpu.warm_up::<S::Table, R>(Some(rows))),
            None if located.is_auto(engine) => {
                Work::of(&located, reducer, |work| work.warm_up());
                Ok(())
            }
            None => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn whole<R: Reducer<P::Item>>(&self, reducer: R) -> Result<R::Output, Error> {
        if const { Self::needs_flag::<R>() } {
            self.run(&fuse(self, Optional(reducer)), false)?.ok_or(Error::Empty { group: None })
        } else {
            self.run(&fuse(self, reducer), R::NEEDS_ITEMS)
        }
    }

    /// Whether the query's filters, or a member's own, may leave the reducer without an item that it needs.
    pub(crate) const fn needs_flag<R: Reducer<P::Item>>() -> bool {
        may_skip_all::<S, P, R>() || R::NEEDS_ITEMS && R::__MAKEUP.may_lack_items
    }

    #[inline]
    fn run<R: Reducer<Row<S>>>(&self, reducer: &R, needs_rows: bool) -> Result<R::Output, Error> {
        let mut located = Located::empty(self.engine.as_ref());
        located.fill(&self.source, reducer)?;
        let gpu = located.gpu(self.engine.as_ref())?;
        if needs_rows && located.len() == 0 {
            return Err(Error::Empty { group: None });
        }
        dispatch(&located, gpu, self.engine.as_ref(), reducer, |gpu| match gpu {
            None => Cpu(Level::best()).reduce(&located.host_rows(), reducer),
            Some(gpu) => on_gpu(gpu, &located, reducer),
        })
    }
}

/// Calls `reduce` with the `gpu` that the data or the `engine` demands, or else with the one that is
/// faster. `None` is the CPU.
#[inline]
pub(crate) fn dispatch<L: Table, R: Reducer<L::Row>, O>(
    located: &Located<L>,
    gpu: Option<&Cuda>,
    engine: Option<&Engine>,
    reducer: &R,
    reduce: impl Fn(Option<&Cuda>) -> Result<O, Error>,
) -> Result<O, Error> {
    if gpu.is_some() || Work::is_slight::<L, R>(located.len()) || !located.is_auto(engine) {
        return reduce(gpu);
    }
    let mut output = None;
    let reduce = &mut |gpu: Option<&Cuda>| reduce(gpu).map(|value| output = Some(value));
    Work::of(located, reducer, |work| work.run(reduce))?;
    Ok(output.expect("it has run"))
}

/// Long rows on the host stream through the GPU, and the host joins the chunks.
fn on_gpu<L: Table, R: Reducer<L::Row>>(
    gpu: &Cuda,
    located: &Located<L>,
    reducer: &R,
) -> Result<R::Output, Error> {
    let (len, chunk) = (located.len(), gpu.chunk_len::<L>());
    let Some(rows) = located.on_host().filter(|_| len * L::BYTES > STREAMED_ABOVE_BYTES) else {
        return located.on_gpu(gpu, |rows| gpu.reduce(rows, reducer));
    };
    let chunks: Vec<_> =
        (0..len).step_by(chunk).map(|start| start..len.min(start + chunk)).collect();
    let mut forest = Forest::default();
    let take = &mut |chunk, state| forest.push(reducer, chunk, state);
    gpu.reduce_nodes(AnyRows::OnHost(&rows, run_tasks), 0, &chunks, reducer, take)?;
    reduce_core::output(reducer, forest.root(reducer, None))
}
