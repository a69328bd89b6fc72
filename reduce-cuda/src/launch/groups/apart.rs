//! Reduces the groups of a tuple member by member, so that threads can share its large tallies. The last kernel finishes the states.

use reduce_core::Error;
use reduce_core::backend::{Job, MemberKind, Wanted};

use super::finished::FinishedKernels;
use super::grids::{Common, Segments};
use crate::compile::parameters::{Address, FinishStatesParameters, GridSlice, Results, Status};
use crate::compile::plan::groups::{FINISH_THREADS, GroupLayout};
use crate::launch::argument::Argument;
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel::{Operands, ReducerKernel};
use crate::launch::local_memory::Limit;
use crate::launch::members::for_each_member;
use crate::launch::zip::spread;

pub struct ApartKernels {
    /// The kernels of each member, and the size of their results.
    members: Vec<(FinishedKernels, usize)>,
    /// The number of a member whose results say whether a group has rows, and the offset of that flag.
    flag: (usize, usize),
    finish: &'static ReducerKernel<FinishStatesParameters>,
}

impl ApartKernels {
    /// Finds or compiles the kernels for `job`, unless no member would say which groups have rows.
    pub fn load(cuda: &Cuda, job: &Job, layout: GroupLayout) -> Result<Option<Self>, Error> {
        let (cache, mut members, mut flag) = (&cuda.context.kernels, Vec::new(), None);
        for_each_member(job, Wanted::Counted, &mut |member, job| {
            if let MemberKind::Other(offset) = member.kind {
                flag = Some((members.len(), offset));
            }
            let profile = cache.profile(job.reducer.ty)?;
            members.push((
                FinishedKernels::of_layout(cuda, job, profile, layout)?,
                profile.output.size,
            ));
            Ok(())
        })?;
        flag.map(|flag| Ok(Self { members, flag, finish: cache.finish_states(job.reducer.ty)? }))
            .transpose()
    }

    /// Fails if `limit` does not allow one of the kernels.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        self.members.iter().try_for_each(|(kernels, _)| kernels.admit(limit))?;
        self.finish.reservation.admit(limit)
    }

    /// Queues the kernels, for any `segments` or else for the job's groups.
    ///
    /// # Safety
    ///
    /// As for [`FinishedKernels::reduce`].
    pub unsafe fn start(
        &self,
        launch: &mut Launch,
        common: &Common,
        segments: Option<&Segments>,
    ) -> Result<(), Error> {
        let Common { job, profile, operands, results } = *common;
        let count =
            segments.map_or(job.group_count(), |segments| segments.offsets.segments as usize);
        let sizes = self.members.iter().map(|(_, size)| size * count);
        let sizes = [size_of::<u32>(), profile.state_bytes * count].into_iter().chain(sizes);
        let [fault, states, ref parts @ ..] =
            launch.scratch.members.reserve_zeroed_parts(sizes)?[..]
        else {
            unreachable!("each part has an address")
        };
        // A queue's own word may have the fault of an earlier call.
        let (status, mut members) =
            (Status { fault, ..results.status }, self.members.iter().zip(parts));
        // SAFETY: passed on from the caller. Each part has room for each group, and a plain state lies on a GPU as on the host.
        unsafe {
            launch.clear(fault, size_of::<u32>())?;
            // A member that is `None` has no job.
            if job.reducer.ty.descriptor.has_option {
                launch.clear(states, count * profile.state_bytes)?;
            }
            for_each_member(job, Wanted::Counted, &mut |member, job| {
                let (&(ref kernels, size), &outputs) =
                    members.next().expect("each member has kernels");
                let (own, mut argument) =
                    (launch.cuda.context.kernels.profile(job.reducer.ty)?, Argument::EMPTY);
                launch.uploads.extend(argument.set(job, &own.reducer, &launch.cuda.stream)?);
                let operands = Operands { reducer: &argument, ..operands };
                let common =
                    &Common { job, profile: own, operands, results: Results { outputs, status } };
                match segments {
                    Some(_) => kernels.reduce(launch, common, segments),
                    None => kernels.start(launch, common),
                }?;
                let (MemberKind::Other(bytes) | MemberKind::Table(bytes)) = member.kind else {
                    unreachable!("a long ranking takes another way")
                };
                spread(
                    launch,
                    [(outputs, size), (states + member.offset as Address, profile.state_bytes)],
                    bytes,
                    count,
                )?;
                // The next member may replace working memory, which only that of a queue or a graph allows while kernels use it.
                if launch.is_queued() { Ok(()) } else { launch.wait() }
            })?;
            let (member, offset) = self.flag;
            let parameters = &mut FinishStatesParameters {
                results,
                fault,
                states,
                count: count as u64,
                has_rows: parts[member] + offset as Address,
                pitch: self.members[member].1 as u64,
                slice: GridSlice::default(),
            };
            let work = Work {
                blocks: count.div_ceil(FINISH_THREADS).max(1),
                steps: count,
                reducer: &profile.reducer,
            };
            launch.run_grid(self.finish, work, operands, parameters)
        }
    }
}
