//! Launches the kernels that select from each group.

use reduce_core::Error;
use reduce_core::backend::{self, Groups, ItemType, Job, Selection};

use super::Origin;
use super::grids::Common;
use super::walk::{Course, Surveyor};
use crate::compile::layout::Layout;
use crate::compile::parameters::{GridSlice, Searches, SelectParameters, Wanted};
use crate::compile::plan::profile::Profile;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::select::{MAX_TEAM, Population, ROWS_TO_LIST, SHORT, SelectPlan};
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::{Launch, Work};
use crate::launch::kernel_sets::SelectKernel;
use crate::launch::local_memory::Limit;

/// The `Format` of `select/picks.cuh`.
enum Format {
    Padded,
    Counted,
    Ranking,
    WholeRanking,
}

/// The `Step` of `entry/select.cuh`.
enum Step {
    Sample,
    Sift,
    Narrow,
    Collect,
    Sort,
    Merge,
}

/// Blocks that have segments take several each once there are more than this.
const SEGMENT_BLOCKS: usize = 16 << 10;

/// All kernels of a selection.
pub struct SelectKernels {
    /// The kernel for the groups that one block or one thread has, and that for the groups that are split.
    kernels: [Option<&'static SelectKernel>; 2],
    surveyor: Surveyor,
}

fn population_of(job: &Job) -> Population {
    Population { rows: job.pushed_rows(), groups: job.group_count() }
}

impl SelectKernels {
    /// Finds or compiles the kernels for the `selection` of `job`.
    pub fn load(
        cuda: &Cuda,
        job: &Job,
        profile: &Profile,
        selection: &Selection,
    ) -> Result<Self, Error> {
        let (reducer, (surveyor, sequences)) = (job.reducer.ty, Surveyor::load(cuda, job)?);
        let plans = SelectPlan::pair(
            (profile, reducer.descriptor.skips),
            cuda.tuning(),
            (sequences, population_of(job)),
            selection,
        );
        let [lone, split] = plans
            .map(|plan| plan.map(|plan| cuda.context.kernels.select(reducer, plan)).transpose());
        Ok(Self { kernels: [lone?, split?], surveyor })
    }

    /// Fails if `limit` does not allow the kernels.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        self.kernels.iter().flatten().try_for_each(|kernel| kernel.select.reservation.admit(limit))
    }

    /// Queues all kernels of a job that lies on the GPU.
    ///
    /// If the type of the `outputs` is not that of the reducer's, it is a `Ranking` of those for each group.
    ///
    /// # Safety
    ///
    /// The kernels, `common` and the selection are those of the job. There is room for so many outputs, which are all.
    pub unsafe fn start(
        &self,
        launch: &mut Launch,
        common: &Common,
        (selection, origin): (&Selection, Origin),
        (output, outputs): (&ItemType, usize),
    ) -> Result<(), Error> {
        let (job, size) = (common.job, output.size() as u64);
        let mut course = match job.groups {
            Groups::Whole => Course::whole(origin.position, job.len),
            // SAFETY: passed on from the caller.
            _ => unsafe { self.surveyor.start(launch, common, 1) }?,
        };
        course.walk.first_index = origin.index as u64;
        let wanted = Wanted {
            deviations: launch.cuda.tuning().deviations.into(),
            format: Format::Padded as u32,
            ..Wanted::default()
        };
        // SAFETY: passed on from the caller. Each format fits the outputs.
        unsafe {
            match selection.wanted {
                backend::Wanted::Quantiles(shares) => {
                    (0..).zip(shares).try_for_each(|(number, &share)| {
                        let (group_bytes, entries_offset) =
                            (shares.len() as u64 * size, number * size);
                        let wanted = Wanted { deviations: 0.75 * wanted.deviations, ..wanted };
                        self.search(
                            launch,
                            common,
                            &course,
                            Wanted { k: 1, share, group_bytes, entries_offset, ..wanted },
                        )
                    })
                }
                backend::Wanted::Counted(k) => {
                    launch.clear(common.results.outputs, outputs * output.size())?;
                    let k = k.min(job.pushed_rows()) as u64;
                    self.search(
                        launch,
                        common,
                        &course,
                        Wanted { k, format: Format::Counted as u32, ..wanted },
                    )
                }
                backend::Wanted::Padded(k) if output.size() == common.profile.output.size => self
                    .search(
                        launch,
                        common,
                        &course,
                        Wanted {
                            k: k as u64,
                            group_bytes: (k as u64).saturating_mul(size),
                            ..wanted
                        },
                    ),
                backend::Wanted::Padded(k) => {
                    let members = Layout::of(output.ty).members;
                    let [entries_offset, len_offset] =
                        [0, 1].map(|field| members[field].offset as u64);
                    let format = if let Groups::Whole = job.groups {
                        Format::WholeRanking
                    } else {
                        Format::Ranking
                    } as u32;
                    self.search(
                        launch,
                        common,
                        &course,
                        Wanted {
                            k: k as u64,
                            format,
                            group_bytes: size,
                            entries_offset,
                            len_offset,
                            ..wanted
                        },
                    )
                }
            }
        }
    }

    /// Queues the search of each group.
    ///
    /// # Safety
    ///
    /// As for [`Self::start`]. The course is that of the job, and its outputs have room for what is wanted.
    unsafe fn search(
        &self,
        launch: &mut Launch,
        common: &Common,
        course: &Course,
        wanted: Wanted,
    ) -> Result<(), Error> {
        let (population @ Population { rows, groups }, tuning) =
            (population_of(common.job), launch.cuda.tuning());
        let (k, split_from) = (wanted.k as usize, population.split_from(tuning));
        let longest = if course.walk.directory == 0 { rows / groups.max(1) } else { rows };
        let run = |launch: &mut Launch, kernel: &SelectKernel, searches: Searches, count: usize| {
            let (Course { walk, views: [groups, items, outputs, _], .. }, results) =
                (*course, common.results);
            let parameters = &mut SelectParameters {
                results,
                walk,
                wanted,
                searches,
                slice: GridSlice::default(),
                groups,
                items,
                outputs,
            };
            let work = Work {
                blocks: count.div_ceil(searches.each as usize),
                steps: 2 * rows + count,
                reducer: &common.profile.reducer,
            };
            // SAFETY: passed on from the caller. The searches have their working memory.
            unsafe { launch.run_grid(&kernel.select, work, common.operands, parameters) }
        };
        if groups == 0 {
            return Ok(());
        }

        // Both kernels find their memory in one region, which cannot grow between them.
        let [lone, split] = self.kernels;
        let slots = rows / split_from;
        let winner_bytes = |plan: &SelectPlan, groups: usize, longest: usize| {
            let room = plan.room(k).min(longest);
            let bytes = if plan.holds_winners(room) {
                0
            } else {
                groups.saturating_mul(room).min(rows) * plan.word_bytes()
            };
            [bytes, if plan.merges(room) > 0 { bytes } else { 0 }]
        };
        let lone_bytes = lone
            .map_or([0; 2], |kernel| winner_bytes(&kernel.plan, groups, longest.min(split_from)));
        let split_bytes = split.map_or([0; 4], |SelectKernel { plan, .. }| {
            let [winners, other] = winner_bytes(plan, slots, longest);
            let listed = rows / ROWS_TO_LIST + slots.saturating_mul(plan.spare(k)).min(rows);
            [winners, other, slots * plan.progress_bytes(), listed * plan.word_bytes()]
        });
        let start = launch
            .scratch
            .spilled
            .reserve(lone_bytes.iter().sum::<usize>().max(split_bytes.iter().sum()))?;
        let searches = Searches { split_from: split_from as u64, ..Searches::default() };

        if let Some(kernel @ SelectKernel { plan, .. }) = lone {
            let threads = plan.walk.threads;
            let each = match course.walk.directory {
                _ if longest <= SHORT => threads,
                0 => 1,
                _ => (groups / SEGMENT_BLOCKS).clamp(1, threads),
            };
            let [winners, other_winners] =
                if lone_bytes[0] > 0 { laid_out(start, lone_bytes) } else { [0; 2] };
            run(
                launch,
                kernel,
                Searches {
                    each: each as u64,
                    room: plan.room(k).min(split_from) as u64,
                    winners,
                    other_winners,
                    ..searches
                },
                groups,
            )?;
        }
        let Some(kernel @ SelectKernel { plan, .. }) = split else { return Ok(()) };
        let counters = launch.scratch.for_grid(ScratchSize {
            nodes: 0,
            node_bytes: 0,
            tickets: slots,
            total_bytes: slots * plan.bins() * size_of::<u64>(),
        })?;
        let [winners, other_winners, progress, lists] = laid_out(start, split_bytes);
        let (room, spare, totals, tickets) =
            (plan.room(k) as u64, plan.spare(k) as u64, counters.totals, counters.tickets);
        let searches = Searches {
            room,
            winners,
            other_winners,
            progress,
            totals,
            tickets,
            lists,
            spare,
            ..searches
        };

        let steps = [Step::Sample as usize, Step::Sift as usize]
            .into_iter()
            .chain(std::iter::repeat_n(Step::Narrow as usize, plan.rounds(k)));
        let merges =
            (0..plan.merges(plan.room(k).min(longest))).map(|round| Step::Merge as usize + round);
        steps.chain([Step::Collect as usize, Step::Sort as usize]).chain(merges).try_for_each(
            |step| {
                let each = rows.div_ceil(MAX_TEAM).max(tuning.sifted_rows / 8);
                let each = if step == Step::Sift as usize {
                    each.next_power_of_two().min(tuning.sifted_rows)
                } else {
                    each
                };
                run(
                    launch,
                    kernel,
                    Searches { each: each.min(split_from) as u64, step: step as u32, ..searches },
                    rows,
                )
            },
        )
    }
}

/// The addresses of arrays with these sizes, which follow each other from `start` on.
fn laid_out<const N: usize>(mut start: u64, sizes: [usize; N]) -> [u64; N] {
    sizes.map(|bytes| {
        start += bytes as u64;
        start - bytes as u64
    })
}
