//! Loads and queues the kernels that reduce each group to one result.

use reduce_core::Error;
use reduce_core::backend::{Groups, Job};
use reduce_core::shape::Axes;

use super::grids::{self, Common, Segments};
use super::partition::Sorter;
use super::{strands, tallies};
use crate::compile::parameters::{
    ContiguousParameters, StrandSegmentsParameters, StripsParameters,
};
use crate::compile::plan::groups::{GroupLayout, GroupsPlan, Subject};
use crate::compile::plan::profile::Profile;
use crate::compile::plan::strips::StripsPlan;
use crate::compile::plan::tallies::TablePlan;
use crate::compile::strands::{Strands, Written};
use crate::compile::tuning::Tuning;
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::Launch;
use crate::launch::input::{input_of, integer_kind};
use crate::launch::kernel::ReducerKernel;
use crate::launch::kernel_sets::{
    AxesKernel, KeysKernels, SegmentsKernels, SequenceKernel, StrandsKernel, Surveyed,
    TalliesKernel,
};
use crate::launch::local_memory::Limit;
use crate::launch::strands::StrandAxes;

pub struct FinishedKernels {
    /// The axes that the kernel takes in place of the job's.
    axes: Option<Axes>,
    /// The partition that makes segments of keys, and whether it moves the rows.
    sorter: Option<(Sorter, bool)>,
    reduce: Reduce,
}

enum Reduce {
    Contiguous(&'static SequenceKernel<ContiguousParameters>),
    Axes(&'static AxesKernel, usize),
    Strips(StripsPlan, &'static ReducerKernel<StripsParameters>),
    Segments(&'static SegmentsKernels),
    StrandAxes(StrandAxes),
    StrandSegments(&'static Strands, &'static Surveyed<StrandSegmentsParameters>),
    Keys(&'static KeysKernels),
    Tallies(&'static (TablePlan, TalliesKernel)),
}

impl FinishedKernels {
    /// Finds or compiles the kernels for `job`. If that is a whole input, its state is split into strands.
    pub fn load(
        cuda: &Cuda,
        job: &Job,
        profile: &'static Profile,
        tuning: Tuning,
    ) -> Result<Self, Error> {
        let (cache, reducer) = (&cuda.context.kernels, job.reducer.ty);
        let layout = match job.groups {
            Groups::Whole => {
                let kernel = StrandAxes::of_sequence(cuda, job, Written::Outputs)?
                    .expect("the state is split");
                return Ok(Self { axes: None, sorter: None, reduce: Reduce::StrandAxes(kernel) });
            }
            Groups::Axes(axes) => GroupLayout::Axes(axes),
            Groups::Segments(offsets) => GroupLayout::Segments(integer_kind(&offsets)),
            Groups::Keys(keys, count) => GroupLayout::Keys(integer_kind(&keys), count),
        };
        let strands = cache.split(job.reducer, Written::Outputs)?;
        let (plan, axes) = Subject { reducer, profile, strands, may_lack_keys: job.may_lack_keys }
            .plan(layout, job.len, tuning);
        let sorter = match (job.groups, plan.survey()) {
            (Groups::Keys(keys, _), Some(survey)) => {
                Some((Sorter::load(cuda, job, &keys)?, !survey.reorders))
            }
            _ => None,
        };
        let reduce = match (plan, layout) {
            (GroupsPlan::Contiguous, GroupLayout::Axes(given)) => {
                let axes = axes.as_ref().unwrap_or(given);
                Reduce::Contiguous(grids::contiguous_kernel(
                    cuda,
                    job,
                    axes,
                    profile.is_small(axes, tuning),
                )?)
            }
            (GroupsPlan::Contiguous, _) => unreachable!("only axes are contiguous"),
            (GroupsPlan::Axes(plan, strips), _) => Reduce::Axes(cache.axes(reducer, plan)?, strips),
            (GroupsPlan::Strips(plan), _) => Reduce::Strips(plan, cache.strips(reducer, plan)?),
            (GroupsPlan::Segments(plan), _) => Reduce::Segments(cache.segments(reducer, plan)?),
            (GroupsPlan::Strands(strands, plan), _) => match cache
                .strands(reducer, strands, plan)?
            {
                StrandsKernel::Axes(kernel) => Reduce::StrandAxes(StrandAxes { strands, kernel }),
                StrandsKernel::Segments(kernels) => Reduce::StrandSegments(strands, kernels),
            },
            (GroupsPlan::Keys(plan), _) => Reduce::Keys(cache.keys(reducer, plan)?),
            (GroupsPlan::Tallies(plan), _) => Reduce::Tallies(cache.tallies(reducer, plan)?),
        };
        Ok(Self { axes, sorter, reduce })
    }

    /// Fails if `limit` does not allow the kernel that reduces.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        let reservation = match self.reduce {
            Reduce::Keys(kernels) => return kernels.admit(limit),
            Reduce::Contiguous(kernel) => &kernel.reduce.reservation,
            Reduce::Axes(kernel, _) => &kernel.reduce.reservation,
            Reduce::Segments(kernels) => &kernels.reduce.reservation,
            Reduce::Strips(_, kernel) => &kernel.reservation,
            Reduce::StrandAxes(own) => &own.kernel.reservation,
            Reduce::StrandSegments(_, kernels) => &kernels.reduce.reservation,
            Reduce::Tallies((_, TalliesKernel::Axes(kernel))) => &kernel.reservation,
            Reduce::Tallies((_, TalliesKernel::Segments(kernels))) => &kernels.reduce.reservation,
            Reduce::Tallies((_, TalliesKernel::Keys(kernel))) => &kernel.reservation,
        };
        reservation.admit(limit)
    }

    /// Queues the kernels.
    ///
    /// # Safety
    ///
    /// The kernels and `common` are those of a job that lies on the GPU, and the outputs have room for each group.
    pub unsafe fn start(&self, launch: &mut Launch, common: &Common) -> Result<(), Error> {
        let job = common.job;
        let given = if let Groups::Axes(axes) = job.groups { Some(axes) } else { None };
        assert!(given.is_none_or(|axes| axes.span().end <= job.len));
        // SAFETY: passed on from the caller. Any other axes than the job's have the same items.
        unsafe {
            let segments = match (job.groups, &self.sorter) {
                (Groups::Segments(offsets), _) => {
                    Some(Segments::of(input_of(job.arrays, 0), &offsets))
                }
                (Groups::Keys(keys, count), Some((sorter, moves_rows))) => {
                    Some(sorter.start(launch, common, (&keys, count), *moves_rows)?)
                }
                _ => None,
            };
            match (&self.reduce, self.axes.as_ref().or(given), &segments, job.groups) {
                (Reduce::Contiguous(kernel), Some(axes), ..) => {
                    grids::contiguous(launch, common, kernel, axes)
                }
                (Reduce::Axes(kernel, strips), Some(axes), ..) => {
                    grids::axes(launch, common, kernel, (axes, *strips))
                }
                (Reduce::Tallies((plan, TalliesKernel::Axes(kernel))), Some(axes), ..) => {
                    tallies::axes(launch, common, (plan, kernel), axes)
                }
                (Reduce::Segments(kernels), _, Some(segments), _) => {
                    grids::segments(launch, common, kernels, segments)
                }
                (Reduce::Strips(plan, kernel), Some(axes), ..) => {
                    grids::strips(launch, common, (plan, kernel), axes)
                }
                (Reduce::StrandAxes(kernel), axes, ..) => {
                    strands::axes(launch, common, *kernel, axes)
                }
                (Reduce::StrandSegments(own, kernels), _, Some(segments), _) => {
                    strands::segments(launch, common, (own, kernels), segments)
                }
                (
                    Reduce::Tallies((plan, TalliesKernel::Segments(kernels))),
                    _,
                    Some(segments),
                    _,
                ) => tallies::segments(launch, common, (plan, kernels), segments),
                (Reduce::Keys(kernels), .., Groups::Keys(keys, count)) => {
                    kernels.start(launch, common, &keys, count)
                }
                (
                    Reduce::Tallies((plan, TalliesKernel::Keys(kernel))),
                    ..,
                    Groups::Keys(keys, count),
                ) => tallies::keys(launch, common, (plan, kernel), (&keys, count)),
                _ => unreachable!("the kernels were loaded for these groups"),
            }
        }
    }
}
