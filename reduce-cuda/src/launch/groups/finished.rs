//! Loads and queues the kernels that reduce each group to one result.

use reduce_core::Error;
use reduce_core::backend::{Groups, Job};
use reduce_core::shape::Axes;

use super::apart::ApartKernels;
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
    AxesKernel, KeysKernels, LongSegmentsKernels, SegmentsKernels, SequenceKernel, StrandsKernel,
    Surveyed, TalliesKernel,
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
    LongSegments(&'static LongSegmentsKernels),
    StrandAxes(StrandAxes),
    StrandSegments(&'static Strands, &'static Surveyed<StrandSegmentsParameters>),
    Apart(ApartKernels),
    Keys(&'static KeysKernels),
    Tallies(&'static (TablePlan, TalliesKernel)),
}

impl FinishedKernels {
    /// Finds or compiles the kernels for `job`. If that is a whole input, its state is split into strands.
    pub fn load(cuda: &Cuda, job: &Job, profile: &'static Profile) -> Result<Self, Error> {
        let layout = match job.groups {
            Groups::Whole => {
                let kernel = StrandAxes::of_sequence(cuda, job, Written::Outputs)?
                    .expect("the state is split");
                return Ok(Self { axes: None, sorter: None, reduce: Reduce::StrandAxes(kernel) });
            }
            Groups::Axes(axes) => GroupLayout::Axes(axes),
            Groups::Segments(offsets) => {
                GroupLayout::Segments(integer_kind(&offsets), job.group_count())
            }
            Groups::Keys(keys, count) => GroupLayout::Keys(integer_kind(&keys), count),
        };
        Self::of_layout(cuda, job, profile, layout)
    }

    /// Finds or compiles the kernels for the rows of `job` in any `layout`.
    pub fn of_layout(
        cuda: &Cuda,
        job: &Job,
        profile: &'static Profile,
        layout: GroupLayout,
    ) -> Result<Self, Error> {
        let (cache, reducer, tuning) = (&cuda.context.kernels, job.reducer.ty, cuda.tuning());
        let tuning = Tuning {
            shared_bytes: tuning.shared_bytes.min(cuda.context.gpu.shared_bytes),
            ..tuning
        };
        let strands = cache.split(job.reducer, Written::Outputs)?;
        let (plan, axes) = Subject { reducer, profile, strands, may_lack_keys: job.may_lack_keys }
            .plan(layout, job.len, tuning);
        let is_apart = !matches!(plan, GroupsPlan::Contiguous)
            && profile.goes_apart(job.group_count(), job.len);
        if is_apart && let Some(kernels) = ApartKernels::load(cuda, job, layout)? {
            return Ok(Self { axes: None, sorter: None, reduce: Reduce::Apart(kernels) });
        }
        let sorter = match (job.groups, layout, plan.survey()) {
            (Groups::Keys(keys, _), GroupLayout::Keys(..), Some(survey)) => {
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
            (GroupsPlan::LongSegments(offset), _) => {
                Reduce::LongSegments(cache.long_segments(reducer, offset, tuning)?)
            }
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
            Reduce::Apart(ref kernels) => return kernels.admit(limit),
            Reduce::Keys(kernels) => return kernels.admit(limit),
            Reduce::Contiguous(kernel) => &kernel.reduce.reservation,
            Reduce::Axes(kernel, _) => &kernel.reduce.reservation,
            Reduce::Segments(kernels) => &kernels.reduce.reservation,
            Reduce::LongSegments(own) => &own.kernels.reduce.reservation,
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
        // SAFETY: passed on from the caller.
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
            self.reduce(launch, common, segments.as_ref())
        }
    }

    /// Queues the kernels that follow any partition.
    ///
    /// # Safety
    ///
    /// As for [`Self::start`]. If the kernels take segments, those are given, and have rows of the job.
    pub unsafe fn reduce(
        &self,
        launch: &mut Launch,
        common: &Common,
        segments: Option<&Segments>,
    ) -> Result<(), Error> {
        let job = common.job;
        let given = if let Groups::Axes(axes) = job.groups { Some(axes) } else { None };
        assert!(given.is_none_or(|axes| axes.span().end <= job.len));
        // SAFETY: passed on from the caller. Any other axes than the job's have the same items.
        unsafe {
            match (&self.reduce, self.axes.as_ref().or(given), segments, job.groups) {
                (Reduce::Apart(kernels), ..) => kernels.start(launch, common, segments),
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
                (Reduce::LongSegments(kernels), _, Some(segments), _) => {
                    grids::long_segments(launch, common, kernels, segments.offsets)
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
