//! The kernels of one context. Each is compiled and loaded when it is first asked for.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use reduce_core::Error;
use reduce_core::backend::{ErasedReducer, ReducerType};
use reduce_core::data::Kind;

use super::cache::Cache;
use super::kernel::{Kernel, Module, ReducerKernel};
use super::kernel_sets::{
    AtomicsKernels, AxesKernel, BucketsKernels, DirectoryKernels, KeysKernels, LabelsKernels,
    LeavesKernels, LongSegmentsKernels, PartitionKernels, PerRowKernel, RunsKernels,
    SegmentsKernels, SelectKernel, SequenceKernel, SortedLabelsKernels, StrandsKernel, Surveyed,
    TablesKernels, TalliesKernel,
};
use crate::compile::codec::Codec;
use crate::compile::nvrtc::Compiler;
use crate::compile::parameters::{
    CheckKeysParameters, ContiguousParameters, Dimensions, FinishStatesParameters, JoinParameters,
    NodeParameters, ReportParameters, SpreadParameters, StripsParameters, WholeParameters,
};
use crate::compile::plan::WARP;
use crate::compile::plan::atomics::{FILL_THREADS, FINISH_THREADS};
use crate::compile::plan::axes::AxesPlan;
use crate::compile::plan::find::{self, FindPlan};
use crate::compile::plan::groups;
use crate::compile::plan::keys::KeysPlan;
use crate::compile::plan::leaves::{COUNT_THREADS, GATHER_THREADS, HELPER_THREADS};
use crate::compile::plan::long_segments::LongSegmentsPlan;
use crate::compile::plan::partition::{self, PartitionPlan};
use crate::compile::plan::per_row::PerRowPlan;
use crate::compile::plan::profile::Profile;
use crate::compile::plan::segments::SegmentsPlan;
use crate::compile::plan::select::SelectPlan;
use crate::compile::plan::sequence::SequencePlan;
use crate::compile::plan::strands::{self, StrandsCut, StrandsPlan};
use crate::compile::plan::strips::StripsPlan;
use crate::compile::plan::survey::SURVEY_THREADS;
use crate::compile::plan::tallies::{TablePlan, TalliedCut, TalliesPlan};
use crate::compile::plan::walk::DIRECTORY_THREADS;
use crate::compile::reducer::{ReducerInfo, lower, lower_without_tallies};
use crate::compile::signature::AfterReducer;
use crate::compile::source::{self, SequenceEntry};
use crate::compile::strands::{Strands, Written};
use crate::compile::tuning::Tuning;
use crate::driver::Gpu;

/// The threads in a block of the kernel that checks keys.
pub const CHECK_KEYS_THREADS: usize = 256;

/// The threads in a block of the kernel that copies parts together.
const JOIN_THREADS: usize = 256;

pub struct KernelCache {
    gpu: Gpu,
    compiler: Compiler,
    wholes: Cache<SequenceKey, SequenceKernel<WholeParameters>>,
    nodes: Cache<SequenceKey, SequenceKernel<NodeParameters>>,
    contiguous: Cache<SequenceKey, SequenceKernel<ContiguousParameters>>,
    profiles: Cache<TypeId, Profile>,
    axes: Cache<(TypeId, AxesPlan), AxesKernel>,
    segments: Cache<(TypeId, SegmentsPlan), SegmentsKernels>,
    long_segments: Cache<(TypeId, Kind, Tuning), LongSegmentsKernels>,
    strips: Cache<(TypeId, StripsPlan), ReducerKernel<StripsParameters>>,
    splits: Cache<(TypeId, Written), Option<Strands>>,
    strands: Cache<(TypeId, StrandsPlan), StrandsKernel>,
    tallies: Cache<(TypeId, TalliesPlan), (TablePlan, TalliesKernel)>,
    keys: Cache<(TypeId, KeysPlan), KeysKernels>,
    finishes: Cache<TypeId, ReducerKernel<FinishStatesParameters>>,
    key_checks: Cache<(TypeId, Kind), Kernel<CheckKeysParameters>>,
    per_row: Cache<(TypeId, PerRowPlan), PerRowKernel>,
    selections: Cache<(TypeId, SelectPlan), SelectKernel>,
    labels: Cache<(TypeId, FindPlan), LabelsKernels>,
    runs: Cache<(TypeId, FindPlan), RunsKernels>,
    sorted_labels: Cache<(TypeId, FindPlan), SortedLabelsKernels>,
    spread: Cache<(), Kernel<SpreadParameters>>,
    join: Cache<(), Kernel<JoinParameters>>,
    directories: Cache<Kind, DirectoryKernels>,
    partitions: Cache<PartitionPlan, PartitionKernels>,
    report: Cache<(), Kernel<ReportParameters>>,
}

/// All that a kernel for sequences depends on, beside the type of its reducer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Variant {
    pub tuning: Tuning,
    /// The source that stands in for the generated operator.
    pub operator: Option<&'static str>,
    pub skewed: bool,
    pub chained: bool,
    pub dimensions: Dimensions,
}

#[derive(PartialEq, Eq)]
struct SequenceKey(TypeId, Variant);

/// Few keys share their type, and hashing the variant too would add 0.2 µs to each call.
impl Hash for SequenceKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// What the cache gives. Its values are never freed.
pub type Cached<T> = Result<&'static T, Error>;

impl KernelCache {
    pub fn new(gpu: Gpu, compiler: Compiler) -> Self {
        Self {
            gpu,
            compiler,
            wholes: Cache::default(),
            nodes: Cache::default(),
            contiguous: Cache::default(),
            profiles: Cache::default(),
            axes: Cache::default(),
            segments: Cache::default(),
            long_segments: Cache::default(),
            strips: Cache::default(),
            splits: Cache::default(),
            strands: Cache::default(),
            tallies: Cache::default(),
            keys: Cache::default(),
            finishes: Cache::default(),
            key_checks: Cache::default(),
            per_row: Cache::default(),
            selections: Cache::default(),
            labels: Cache::default(),
            runs: Cache::default(),
            sorted_labels: Cache::default(),
            spread: Cache::default(),
            join: Cache::default(),
            directories: Cache::default(),
            partitions: Cache::default(),
            report: Cache::default(),
        }
    }

    /// How many sources have been asked for, not counting the one for a queue's report.
    pub fn count(&self) -> usize {
        let sequences = self.wholes.count() + self.nodes.count() + self.contiguous.count();
        let keys = self.keys.count() + self.partitions.count() + self.key_checks.count();
        sequences
            + self.axes.count()
            + self.segments.count()
            + self.long_segments.count()
            + self.strips.count()
            + self.strands.count()
            + self.tallies.count()
            + keys
            + self.finishes.count()
            + self.per_row.count()
            + self.selections.count()
            + self.directories.count()
            + self.labels.count()
            + self.runs.count()
            + self.sorted_labels.count()
            + self.spread.count()
            + self.join.count()
    }

    #[inline]
    pub fn whole(
        &self,
        reducer: &ReducerType,
        variant: Variant,
    ) -> Cached<SequenceKernel<WholeParameters>> {
        self.sequence(&self.wholes, reducer, variant)
    }

    pub fn node(
        &self,
        reducer: &ReducerType,
        variant: Variant,
    ) -> Cached<SequenceKernel<NodeParameters>> {
        self.sequence(&self.nodes, reducer, variant)
    }

    pub fn contiguous(
        &self,
        reducer: &ReducerType,
        variant: Variant,
    ) -> Cached<SequenceKernel<ContiguousParameters>> {
        self.sequence(&self.contiguous, reducer, variant)
    }

    fn sequence<P: SequenceEntry + AfterReducer>(
        &self,
        cache: &Cache<SequenceKey, SequenceKernel<P>>,
        reducer: &ReducerType,
        variant: Variant,
    ) -> Cached<SequenceKernel<P>> {
        cache.get(SequenceKey((reducer.id)(), variant), &|| {
            let program = lower(reducer)?;
            let plan = SequencePlan::new(&program, variant.tuning, variant.skewed)
                .chained(variant.chained);
            let source =
                source::sequence::<P>(&program, &plan, variant.dimensions, variant.operator);
            Ok(SequenceKernel {
                reduce: self.load(&source)?.reducer_kernel(plan.threads(), reducer)?,
                plan,
                reducer: ReducerInfo::of(&program),
                result: Codec::of(P::result(&program)),
            })
        })
    }

    /// What the plans for groups need to know of `reducer`.
    pub fn profile(&self, reducer: &ReducerType) -> Cached<Profile> {
        self.profiles.get((reducer.id)(), &|| Profile::of_reducer(reducer))
    }

    pub fn axes(&self, reducer: &ReducerType, plan: AxesPlan) -> Cached<AxesKernel> {
        self.axes.get(((reducer.id)(), plan), &|| {
            let module = self.load(&source::axes(&lower_without_tallies(reducer)?, &plan))?;
            Ok(AxesKernel { plan, reduce: module.reducer_kernel(plan.threads(), reducer)? })
        })
    }

    pub fn segments(&self, reducer: &ReducerType, plan: SegmentsPlan) -> Cached<SegmentsKernels> {
        self.segments.get(((reducer.id)(), plan), &|| {
            let module = self.load(&source::segments(&lower_without_tallies(reducer)?, &plan))?;
            let reduce = module.reducer_kernel(plan.threads(), reducer)?;
            Ok(Surveyed { plan: plan.survey(), survey: module.kernel(SURVEY_THREADS)?, reduce })
        })
    }

    pub fn long_segments(
        &self,
        reducer: &ReducerType,
        offset: Kind,
        tuning: Tuning,
    ) -> Cached<LongSegmentsKernels> {
        self.long_segments.get(((reducer.id)(), offset, tuning), &|| {
            let program = lower_without_tallies(reducer)?;
            let plan = LongSegmentsPlan::new(&program, tuning, offset);
            let module = self.load(&source::long_segments(&program, &plan))?;
            let reduce = module.reducer_kernel(plan.sequence.threads(), reducer)?;
            let kernels =
                Surveyed { plan: plan.survey, survey: module.kernel(SURVEY_THREADS)?, reduce };
            Ok(LongSegmentsKernels { warps: plan.sequence.warps, kernels })
        })
    }

    pub fn strips(
        &self,
        reducer: &ReducerType,
        plan: StripsPlan,
    ) -> Cached<ReducerKernel<StripsParameters>> {
        self.strips.get(((reducer.id)(), plan), &|| {
            self.load(&source::strips(&lower_without_tallies(reducer)?, &plan))?
                .reducer_kernel(plan.threads(), reducer)
        })
    }

    /// The strands of `reducer`, if its state is split into any.
    #[inline]
    pub fn split(
        &self,
        ErasedReducer { ty, host, .. }: ErasedReducer,
        written: Written,
    ) -> Result<Option<&'static Strands>, Error> {
        if !Strands::may_suit(host.state_type().ty) {
            return Ok(None);
        }
        self.splits.get(((ty.id)(), written), &|| Strands::of(ty, written)).map(Option::as_ref)
    }

    pub fn strands(
        &self,
        reducer: &ReducerType,
        split: &Strands,
        plan: StrandsPlan,
    ) -> Cached<StrandsKernel> {
        self.strands.get(((reducer.id)(), plan), &|| {
            let module = self.load(&source::strands(split, &plan))?;
            Ok(match plan.cut {
                StrandsCut::Axes { .. } => {
                    StrandsKernel::Axes(module.reducer_kernel(strands::THREADS, reducer)?)
                }
                StrandsCut::Segments(plan) => StrandsKernel::Segments(Surveyed {
                    plan,
                    survey: module.kernel(SURVEY_THREADS)?,
                    reduce: module.reducer_kernel(strands::THREADS, reducer)?,
                }),
            })
        })
    }

    pub fn tallies(
        &self,
        reducer: &ReducerType,
        plan: TalliesPlan,
    ) -> Cached<(TablePlan, TalliesKernel)> {
        self.tallies.get(((reducer.id)(), plan), &|| {
            let module = self.load(&source::tallies(&lower(reducer)?, &plan))?;
            let (threads, bytes) = (plan.table.threads, plan.table.shared_bytes());
            let kernel = match plan.cut {
                TalliedCut::Axes(..) => {
                    TalliesKernel::Axes(module.reducer_kernel_sharing(threads, bytes, reducer)?)
                }
                TalliedCut::Keys(_) => {
                    TalliesKernel::Keys(module.reducer_kernel_sharing(threads, bytes, reducer)?)
                }
                TalliedCut::Segments(plan) => TalliesKernel::Segments(Surveyed {
                    plan,
                    survey: module.kernel(SURVEY_THREADS)?,
                    reduce: module.reducer_kernel_sharing(threads, bytes, reducer)?,
                }),
            };
            Ok((plan.table, kernel))
        })
    }

    pub fn keys(&self, reducer: &ReducerType, plan: KeysPlan) -> Cached<KeysKernels> {
        self.keys.get(((reducer.id)(), plan), &|| {
            let module = self.load(&source::keys(&lower_without_tallies(reducer)?, &plan))?;
            Ok(match plan {
                KeysPlan::Atomics(plan) => KeysKernels::Atomics(AtomicsKernels {
                    plan,
                    fill: module.reducer_kernel_sharing(
                        FILL_THREADS,
                        plan.shared_bytes(),
                        reducer,
                    )?,
                    finish: module.reducer_kernel(FINISH_THREADS, reducer)?,
                }),
                KeysPlan::Tables(plan) => KeysKernels::Tables(TablesKernels {
                    plan,
                    fill: module.reducer_kernel(plan.warps * WARP, reducer)?,
                    finish: module.reducer_kernel(plan.warps * WARP, reducer)?,
                }),
                KeysPlan::Leaves(plan) => KeysKernels::Leaves(LeavesKernels {
                    plan,
                    count: module.kernel(COUNT_THREADS)?,
                    buckets: match plan.has_buckets {
                        true => Some(BucketsKernels {
                            sort: module.reducer_kernel_sharing(
                                plan.threads(),
                                plan.sort_shared_bytes,
                                reducer,
                            )?,
                            cut: module.kernel(HELPER_THREADS)?,
                            gather: module.kernel(GATHER_THREADS)?,
                        }),
                        false => None,
                    },
                    place: module.kernel(HELPER_THREADS)?,
                    fold: module.reducer_kernel_sharing(
                        plan.threads(),
                        plan.shared_bytes,
                        reducer,
                    )?,
                    mend: module.reducer_kernel(HELPER_THREADS, reducer)?,
                    merge: module.reducer_kernel(HELPER_THREADS, reducer)?,
                }),
            })
        })
    }

    pub fn finish_states(
        &self,
        reducer: &ReducerType,
    ) -> Cached<ReducerKernel<FinishStatesParameters>> {
        self.finishes.get((reducer.id)(), &|| {
            self.load(&source::finish_states(lower_without_tallies(reducer)?))?
                .reducer_kernel(groups::FINISH_THREADS, reducer)
        })
    }

    pub fn per_row(
        &self,
        reducer: &ReducerType,
        split: Option<&Strands>,
        plan: PerRowPlan,
    ) -> Cached<PerRowKernel> {
        self.per_row.get(((reducer.id)(), plan), &|| {
            let module =
                self.load(&source::per_row(lower_without_tallies(reducer)?, split, &plan))?;
            let threads = plan.walk().threads;
            Ok(match plan {
                PerRowPlan::Prefixes(plan) => {
                    PerRowKernel::Prefixes(plan, module.reducer_kernel(threads, reducer)?)
                }
                PerRowPlan::Windows(plan) => {
                    PerRowKernel::Windows(plan, module.reducer_kernel(threads, reducer)?)
                }
                PerRowPlan::WidePrefixes(plan, _) => PerRowKernel::WidePrefixes(
                    plan,
                    module.reducer_kernel_sharing(threads, plan.shared_bytes(), reducer)?,
                ),
                PerRowPlan::WideWindows(plan) => PerRowKernel::WideWindows(
                    plan,
                    module.reducer_kernel_sharing(threads, plan.shared_bytes(), reducer)?,
                ),
            })
        })
    }

    pub fn select(&self, reducer: &ReducerType, plan: SelectPlan) -> Cached<SelectKernel> {
        self.selections.get(((reducer.id)(), plan), &|| {
            let module = self.load(&source::select(&lower_without_tallies(reducer)?, &plan))?;
            Ok(SelectKernel { plan, select: module.reducer_kernel(plan.walk.threads, reducer)? })
        })
    }

    pub fn labels(&self, picker: &ReducerType, plan: FindPlan) -> Cached<LabelsKernels> {
        self.labels.get(((picker.id)(), plan), &|| {
            let module = self.load(&source::find(&lower_without_tallies(picker)?, &plan))?;
            Ok(LabelsKernels {
                insert: module.reducer_kernel(find::THREADS, picker)?,
                order: module.kernel(find::THREADS)?,
                rank: module.kernel(find::THREADS)?,
                relabel: module.kernel(find::THREADS)?,
                pick: module.reducer_kernel(find::THREADS, picker)?,
            })
        })
    }

    pub fn runs(&self, picker: &ReducerType, plan: FindPlan) -> Cached<RunsKernels> {
        self.runs.get(((picker.id)(), plan), &|| {
            let module = self.load(&source::find(&lower_without_tallies(picker)?, &plan))?;
            Ok(RunsKernels {
                mark: module.reducer_kernel(find::THREADS, picker)?,
                list: module.kernel(find::THREADS)?,
                pick: module.reducer_kernel(find::THREADS, picker)?,
            })
        })
    }

    pub fn sorted_labels(
        &self,
        picker: &ReducerType,
        plan: FindPlan,
    ) -> Cached<SortedLabelsKernels> {
        self.sorted_labels.get(((picker.id)(), plan), &|| {
            let module = self.load(&source::find(&lower_without_tallies(picker)?, &plan))?;
            Ok(SortedLabelsKernels {
                list: module.reducer_kernel(find::THREADS, picker)?,
                count: module.kernel(find::THREADS)?,
                rank: module.kernel(find::THREADS)?,
                pick: module.reducer_kernel(find::THREADS, picker)?,
            })
        })
    }

    pub fn spread(&self) -> Cached<Kernel<SpreadParameters>> {
        self.spread.get((), &|| self.load(&source::zip())?.kernel(find::THREADS))
    }

    pub fn join(&self) -> Cached<Kernel<JoinParameters>> {
        self.join.get((), &|| self.load(&source::join())?.kernel(JOIN_THREADS))
    }

    pub fn directory(&self, offset: Kind) -> Cached<DirectoryKernels> {
        self.directories.get(offset, &|| {
            let module = self.load(&source::directory(offset))?;
            Ok(DirectoryKernels {
                make_directory: module.kernel(DIRECTORY_THREADS)?,
                number_windows: module.kernel(DIRECTORY_THREADS)?,
            })
        })
    }

    pub fn check_keys(
        &self,
        reducer: &ReducerType,
        key: Kind,
    ) -> Cached<Kernel<CheckKeysParameters>> {
        self.key_checks.get(((reducer.id)(), key), &|| {
            let source = source::check_keys(&lower_without_tallies(reducer)?, key);
            self.load(&source)?.kernel(CHECK_KEYS_THREADS)
        })
    }

    pub fn partition(&self, plan: PartitionPlan) -> Cached<PartitionKernels> {
        self.partitions.get(plan, &|| {
            let module = self.load(&source::partition(plan))?;
            Ok(PartitionKernels {
                plan,
                count: module.kernel(partition::THREADS)?,
                scan: module.kernel(partition::THREADS)?,
                scatter: module.kernel(partition::THREADS)?,
                find_offsets: module.kernel(partition::THREADS)?,
            })
        })
    }

    pub fn report(&self) -> Cached<Kernel<ReportParameters>> {
        self.report.get((), &|| self.load(&source::report_source())?.kernel(1))
    }

    /// Compiles `source` unless the disk has its code, and loads that.
    fn load(&self, source: &str) -> Result<Module<'_>, Error> {
        Module::load(&self.gpu, self.compiler.cached(source)?)
    }
}
