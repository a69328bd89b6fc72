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

use std::mem::MaybeUninit;

use reduce_core::backend::{
    Backend, Chain, Groups, Job, Output, RawArray, ReducerType, Values, check_sizes,
};
use reduce_core::data::{bits, show};
use reduce_core::host::in_default_mode;
use reduce_core::reducers::Required;
use reduce_core::shape::table::Table;

use crate::engine::{Call, Cut, LoopKind, Place, Request, cpu_levels, cuda, first_gpu, oracle};
use crate::pieces::Latest;
use crate::query::{fuse, may_skip_all};
use crate::source::{Purpose, check_on_host};
use crate::{Engine, Error, Optional, Pipeline, Query, Reducer, Source};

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
/// | `SELECTS`, if it is set | Any grouping, by bits |
/// | `may_change`, with `SELECTS` | All items, and all but those that an earlier state turns away, by bits |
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
    let (latest, mut items) = (fuse(&query, Latest), Vec::new());
    on_host(
        &query.request::<{ LoopKind::NONE }, S::Table, _>(&latest, all_of::<S>()),
        &mut |job| {
            let item = |index| {
                let (mut item, row) = match job.groups {
                    Groups::Axes(all) => (
                        None::<P::Item>,
                        all.groups().offset().wrapping_add(all.items().position(index)),
                    ),
                    _ => (None, index),
                };
                // SAFETY: the job is valid and on the host, and the reducer's state is such an item.
                unsafe {
                    job.reducer.host.push(
                        (&raw mut item).cast(),
                        &job.host_rows(row..row + 1, index),
                        0..1,
                    )
                };
                item
            };
            items.extend((0..job.pushed_rows()).filter_map(item).take(SAMPLED_ITEMS));
        },
    )?;
    check_on_host(&reducer)?;
    in_default_mode(|| match const { R::__DESCRIPTOR.may_lack_items } {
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
    let request = match const { S::HAS_SHAPE } {
        true => query.request::<{ LoopKind::AXES }, S::Table, _>(&reducer, all_of::<S>()),
        false => query.request::<{ LoopKind::WHOLE }, S::Table, _>(&reducer, all_of::<S>()),
    };
    let mut outputs = Vec::new();
    on_each_backend(&request, &mut |backend, job| {
        let mut output = MaybeUninit::<[Option<R::Output>; 1]>::uninit();
        // SAFETY: the job is valid for the backend, and its one result is written unless it fails.
        let output = unsafe {
            let count = backend.run(job, Output::Array(RawArray::on_host(output.as_mut_ptr())));
            count.map(|_| output.assume_init()[0])
        };
        outputs.push((backend.to_string(), output));
    })?;

    let expected = outputs.remove(0).1?;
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
/// [`Error::HostOnly`] if a GPU cannot run the code, and [`Error::Unavailable`] without the feature `cuda`.
pub fn cuda_source<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
    query: Query<S, P>,
    reducer: R,
) -> Result<String, Error> {
    check_sizes::<S::Table, P::Item, R>()?;
    cuda::source(match const { may_skip_all::<S, P, R>() } {
        true => type_of::<S::Table, _>(&fuse(&query, Required(reducer))),
        false => type_of::<S::Table, _>(&fuse(&query, reducer)),
    })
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
    cuda::compile(&cuda_source(query, reducer)?, architecture)
}

/// The cut that makes one group of all items.
fn all_of<S: Source>() -> Cut<'static> {
    if S::HAS_SHAPE { Cut::Axes { shape: None, axes: None } } else { Cut::Whole }
}

fn type_of<L: Table, R: Reducer<L::Row>>(_: &R) -> &'static ReducerType {
    ReducerType::of::<L, R>()
}

/// Calls `work` with the request's job for the oracle, for each level of the CPU, and for a GPU if there is
/// one.
fn on_each_backend(
    request: &Request,
    work: &mut dyn FnMut(&dyn Backend, &Job),
) -> Result<(), Error> {
    request.reducer.ty.program()?;
    on_host(request, &mut |job| {
        work(&oracle(), job);
        cpu_levels().for_each(|cpu| work(&cpu, job));
    })?;
    let purpose = if request.engine.is_some_and(Engine::is_on_host) {
        Purpose::Host
    } else {
        Purpose::AnyBackend
    };
    let mut call = Call::new(request, purpose);
    call.validate()?;
    let gpu: Option<&dyn Backend> = match call.place(request.engine, None, None)? {
        Place::WithData(device) => Some(device),
        Place::OfEngine(backend) if backend.as_device().is_some() => Some(backend),
        _ => first_gpu().ok().map(|gpu| &**gpu),
    };
    gpu.map_or(Ok(()), |gpu| {
        call.with_job(gpu, false, |job| {
            in_default_mode(|| work(gpu, job));
            Ok(())
        })
    })
}

/// Calls `work` with the request's job in host memory, to which resident arrays are copied first.
fn on_host(request: &Request, work: &mut dyn FnMut(&Job)) -> Result<(), Error> {
    let mut call = Call::new(request, Purpose::Host);
    call.validate()?;
    call.inputs.check_no_captures()?;
    let (job, mut copies) = (call.job(), Vec::new());
    let mut arrays = job.arrays.to_vec();
    for (number, array) in arrays.iter_mut().enumerate() {
        let parts = job.chain(number).map_or(&job.arrays[number..=number], Chain::parts);
        if parts.len() == 1 && array.device.is_none() {
            continue;
        }
        let (copy, mut end) = (Values::new(array.item, array.len)?, 0);
        for part in parts {
            let to = copy.array().part(end..end + part.len);
            // SAFETY: that part of the copy has the type and the length of the source's.
            unsafe {
                match part.device {
                    Some(device) => device.copy(*part, to)?,
                    None => to.address.copy_from_nonoverlapping(part.address, part.bytes()),
                }
            }
            end += part.len;
        }
        *array = copy.array();
        copies.push(copy);
    }
    in_default_mode(|| work(&Job { arrays: &arrays, chains: &[], ..job }));
    Ok(())
}
