//! Loads and queues the kernels that reduce each group to one result.

use std::borrow::Cow;

use reduce_core::Error;
use reduce_core::backend::{Groups, Job};
use reduce_core::shape::{Axes, View};

use super::grids::{self, Common, Segments};
use super::partition::Sorter;
use super::tallies;
use crate::compile::parameters::{ContiguousParameters, ElementsParameters};
use crate::compile::plan::groups::{GroupLayout, GroupsPlan, Task};
use crate::compile::plan::profile::Profile;
use crate::compile::plan::tallies::TablePlan;
use crate::compile::tuning::Tuning;
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::Launch;
use crate::launch::input::{input_of, integer_kind};
use crate::launch::kernel_cache::{
    AxesKernel, KeysKernels, SegmentsKernels, SequenceKernel, Surveyed, TalliesKernel,
};
use crate::launch::local_memory::Limit;

pub struct FinishedKernels {
    /// The profile of the reducer that the kernel runs, which may be that of one element.
    profile: &'static Profile,
    /// The axes that the kernel takes in place of the job's groups.
    axes: Option<Axes>,
    /// The partition that makes segments of keys, and whether it moves the rows.
    sorter: Option<(Sorter, bool)>,
    reduce: Reduce,
}

enum Reduce {
    Contiguous(&'static SequenceKernel<ContiguousParameters>),
    Axes(&'static AxesKernel, usize),
    Segments(&'static SegmentsKernels),
    Elements(&'static Surveyed<ElementsParameters>, usize),
    Keys(&'static KeysKernels),
    Tallies(&'static (TablePlan, TalliesKernel)),
}

impl FinishedKernels {
    /// Finds or compiles the kernels for `job`. If that is a whole input, it has wide arrays, whose elements are the groups.
    pub fn load(cuda: &Cuda, job: &Job, tuning: Tuning) -> Result<Self, Error> {
        let cache = &cuda.context.kernels;
        let whole;
        let layout = match job.groups {
            Groups::Whole => {
                whole = Axes::all(&View::dense(&[job.len], job.len)?);
                GroupLayout::Axes(&whole)
            }
            Groups::Axes(axes) => GroupLayout::Axes(axes),
            Groups::Segments(offsets) => GroupLayout::Segments(integer_kind(&offsets)),
            Groups::Keys(keys, count) => GroupLayout::Keys(integer_kind(&keys), count),
        };
        let mut task = Task::new(job.reducer.ty, layout);
        let (reducer, profile) = (task.reducer, cache.profile(task.reducer)?);
        let plan = task.plan(profile, tuning, job.len, job.may_lack_keys);
        let sorter = match (job.groups, plan.survey()) {
            (Groups::Keys(keys, _), Some(survey)) => {
                Some((Sorter::load(cuda, job, &keys)?, !survey.reorders))
            }
            _ => None,
        };
        let reduce = match plan {
            GroupsPlan::Contiguous => {
                let axes = task.axes.as_deref().expect("only axes are contiguous");
                Reduce::Contiguous(grids::contiguous_kernel(cuda, job, axes)?)
            }
            GroupsPlan::Axes(plan, strips) => Reduce::Axes(cache.axes(reducer, plan)?, strips),
            GroupsPlan::Segments(plan) => Reduce::Segments(cache.segments(reducer, plan)?),
            GroupsPlan::Elements(plan) => Reduce::Elements(
                cache.elements(reducer, plan)?,
                task.width.expect("it has elements"),
            ),
            GroupsPlan::Keys(plan) => Reduce::Keys(cache.keys(reducer, plan)?),
            GroupsPlan::Tallies(plan) => Reduce::Tallies(cache.tallies(reducer, plan)?),
        };
        let is_new = |axes: &Cow<Axes>| {
            matches!((axes, job.groups), (Cow::Owned(_), _) | (_, Groups::Whole))
        };
        Ok(Self { profile, axes: task.axes.filter(is_new).map(Cow::into_owned), sorter, reduce })
    }

    /// Fails if `limit` does not allow the kernel that reduces.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        let reservation = match self.reduce {
            Reduce::Keys(kernels) => return kernels.admit(limit),
            Reduce::Contiguous(kernel) => &kernel.reduce.reservation,
            Reduce::Axes(kernel, _) => &kernel.reduce.reservation,
            Reduce::Segments(kernels) => &kernels.reduce.reservation,
            Reduce::Elements(kernels, _) => &kernels.reduce.reservation,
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
        let (job, common) = (common.job, &Common { profile: self.profile, ..*common });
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
                (Reduce::Elements(kernels, width), _, Some(segments), _) => {
                    grids::elements(launch, common, (kernels, *width), segments)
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
