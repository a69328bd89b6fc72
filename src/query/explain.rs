//! The terminals that reduce nothing.

use crate::engine::Goal;
use crate::{Error, Explanation, Grouping, Pipeline, Query, Reducer, Source};

impl<S: Source, P: Pipeline<S::Item>, G: Grouping> Query<S, P, G> {
    /// Tells where [`reduce`](Self::reduce) would run now, and why.
    ///
    /// For [`Engine::auto`](crate::Engine::auto) and a whole input on the host, this may time the reducer on a part of it.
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
        let mut explanation = None;
        // SAFETY: the goal has no room.
        unsafe { G::submit(&self, reducer, Goal::Explain(&mut explanation)) }?;
        Ok(explanation.expect("the goal was reached"))
    }

    /// Compiles the kernels that [`reduce`](Self::reduce) needs, and reduces nothing.
    ///
    /// For a whole input, only the query's types count, and where its arrays lie, so they may be empty. The
    /// kernels for groups also depend on the shape, and on the type of the offsets or keys. After `group_by` or
    /// `runs` they depend on the groups too, so this and [`explain`](Self::explain) read the keys.
    ///
    /// With [`Engine::auto`](crate::Engine::auto) and data on the host, it opens GPU 0 if that can run the code. Later calls then
    /// take the GPU as soon as it is faster. For the CPU it does nothing.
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
        // SAFETY: the goal has no room.
        unsafe { G::submit(&self, reducer, Goal::WarmUp) }.map(drop)
    }
}
