//! The loaded kernels of each family, with the plan that shaped them.

use super::cuda::Cuda;
use super::kernel::{Kernel, ReducerKernel};
use crate::compile::codec::Codec;
use crate::compile::parameters::{
    AxesParameters, CountKeysParameters, CountParameters, CountSpansParameters,
    CutBucketsParameters, DirectoryParameters, FillTablesParameters, FillWordsParameters,
    FindOffsetsParameters, FinishTablesParameters, FinishWordsParameters, FoldSpansParameters,
    GatherSpansParameters, InsertKeysParameters, ListKeysParameters, ListRunsParameters,
    LongSegmentsParameters, MarkRunsParameters, MendLeavesParameters, MergeLeavesParameters,
    NumberWindowsParameters, OrderKeysParameters, PickRowsParameters, PlaceSpansParameters,
    PrefixesParameters, RankRowsParameters, RankSlotsParameters, RelabelParameters, ScanParameters,
    ScatterParameters, SegmentsParameters, SelectParameters, SortTilesParameters,
    StrandAxesParameters, StrandSegmentsParameters, SurveyParameters, TallyAxesParameters,
    TallyKeysParameters, TallySegmentsParameters, WidePrefixesParameters, WideWindowsParameters,
    WindowsParameters,
};
use crate::compile::plan::atomics::AtomicsPlan;
use crate::compile::plan::axes::AxesPlan;
use crate::compile::plan::leaves::LeavesPlan;
use crate::compile::plan::partition::PartitionPlan;
use crate::compile::plan::prefixes::PrefixesPlan;
use crate::compile::plan::select::SelectPlan;
use crate::compile::plan::sequence::{Extent, Grid, SequencePlan};
use crate::compile::plan::survey::SurveyPlan;
use crate::compile::plan::tables::TablesPlan;
use crate::compile::plan::wide::WidePlan;
use crate::compile::plan::windows::WindowsPlan;
use crate::compile::reducer::ReducerInfo;

/// A kernel that is built on `collective/sequence.cuh`.
pub struct SequenceKernel<P> {
    pub reduce: ReducerKernel<P>,
    pub plan: SequencePlan,
    pub reducer: ReducerInfo,
    /// The codec of what the kernel writes: a state for a node, and else an output.
    pub result: Codec,
}

impl<P> SequenceKernel<P> {
    /// The grid for one sequence of `len` rows.
    #[inline]
    pub fn grid(&self, cuda: &Cuda, len: usize) -> Grid {
        self.plan.grid(Extent::whole(len), cuda.context.gpu.multiprocessors, self.reduce.resident)
    }
}

pub struct AxesKernel {
    pub plan: AxesPlan,
    pub reduce: ReducerKernel<AxesParameters>,
}

/// A kernel for segments, and the survey that runs before it.
pub struct Surveyed<P> {
    pub plan: SurveyPlan,
    pub survey: Kernel<SurveyParameters>,
    pub reduce: ReducerKernel<P>,
}

pub type SegmentsKernels = Surveyed<SegmentsParameters>;

pub struct LongSegmentsKernels {
    /// The warps of a block, each of which has a share.
    pub warps: usize,
    pub kernels: Surveyed<LongSegmentsParameters>,
}

pub enum StrandsKernel {
    Axes(ReducerKernel<StrandAxesParameters>),
    Segments(Surveyed<StrandSegmentsParameters>),
}

pub enum TalliesKernel {
    Axes(ReducerKernel<TallyAxesParameters>),
    Segments(Surveyed<TallySegmentsParameters>),
    Keys(ReducerKernel<TallyKeysParameters>),
}

#[expect(
    clippy::large_enum_variant,
    reason = "the cache holds each value in place, and never moves it"
)]
pub enum KeysKernels {
    Atomics(AtomicsKernels),
    Tables(TablesKernels),
    Leaves(LeavesKernels),
}

pub struct AtomicsKernels {
    pub plan: AtomicsPlan,
    pub fill: ReducerKernel<FillWordsParameters>,
    pub finish: ReducerKernel<FinishWordsParameters>,
}

pub struct LeavesKernels {
    pub plan: LeavesPlan,
    pub count: Kernel<CountSpansParameters>,
    pub buckets: Option<BucketsKernels>,
    pub place: Kernel<PlaceSpansParameters>,
    pub fold: ReducerKernel<FoldSpansParameters>,
    pub mend: ReducerKernel<MendLeavesParameters>,
    pub merge: ReducerKernel<MergeLeavesParameters>,
}

pub struct BucketsKernels {
    pub sort: ReducerKernel<SortTilesParameters>,
    pub cut: Kernel<CutBucketsParameters>,
    pub gather: Kernel<GatherSpansParameters>,
}

pub struct TablesKernels {
    pub plan: TablesPlan,
    pub fill: ReducerKernel<FillTablesParameters>,
    pub finish: ReducerKernel<FinishTablesParameters>,
}

pub enum PerRowKernel {
    Prefixes(PrefixesPlan, ReducerKernel<PrefixesParameters>),
    Windows(WindowsPlan, ReducerKernel<WindowsParameters>),
    WidePrefixes(WidePlan, ReducerKernel<WidePrefixesParameters>),
    WideWindows(WidePlan, ReducerKernel<WideWindowsParameters>),
}

pub struct SelectKernel {
    pub plan: SelectPlan,
    pub select: ReducerKernel<SelectParameters>,
}

pub struct LabelsKernels {
    pub insert: ReducerKernel<InsertKeysParameters>,
    pub order: Kernel<OrderKeysParameters>,
    pub rank: Kernel<RankSlotsParameters>,
    pub relabel: Kernel<RelabelParameters>,
    pub pick: ReducerKernel<PickRowsParameters>,
}

pub struct SortedLabelsKernels {
    pub list: ReducerKernel<ListKeysParameters>,
    pub count: Kernel<CountKeysParameters>,
    pub rank: Kernel<RankRowsParameters>,
    pub pick: ReducerKernel<PickRowsParameters>,
}

pub struct RunsKernels {
    pub mark: ReducerKernel<MarkRunsParameters>,
    pub list: Kernel<ListRunsParameters>,
    pub pick: ReducerKernel<PickRowsParameters>,
}

pub struct DirectoryKernels {
    pub make_directory: Kernel<DirectoryParameters>,
    pub number_windows: Kernel<NumberWindowsParameters>,
}

pub struct PartitionKernels {
    pub plan: PartitionPlan,
    pub count: Kernel<CountParameters>,
    pub scan: Kernel<ScanParameters>,
    pub scatter: Kernel<ScatterParameters>,
    pub find_offsets: Kernel<FindOffsetsParameters>,
}
