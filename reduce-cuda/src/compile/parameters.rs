//! The parameters of each kernel, as `repr(C)` mirrors of the structs in `kernels/`.
//!
//! The C++ structs say what each field means. A kernel's `Signature` gives it one parameter for each field,
//! and asserts that both sides have the same layout, so a mismatch fails to compile. A reducer and the
//! addresses of its input vary in size, so they are two more parameters, which come first.

use std::mem::offset_of;

use reduce_core::shape::table::MAX_ARRAYS;
use reduce_core::shape::{self, Axes, MAX_DIMENSIONS};

use super::signature::{
    AfterReducer, Alone, Checks, Field, Fields, Mirror, Parameters, kernels, mirrors,
};

/// An address in a GPU's memory, or 0.
pub type Address = u64;

/// The address of each array of an input. A kernel reads only as many as its `Input` has.
pub type Input = [Address; MAX_ARRAYS];

/// The bytes of the largest reducer, which leaves room for the other parameters.
pub const MAX_REDUCER_BYTES: usize = 3 << 10;

/// The most nodes of a longer sequence that one grid reduces.
pub const BATCH_NODES: usize = 32;

/// A partition moves the arrays and the keys.
pub const MAX_MOVES: usize = MAX_ARRAYS + 1;

// A kernel's parameters may take 4 KiB in all. The kernels with views have the largest, which peak when
// the groups have every dimension and the items are left with one of length 1.
const _: () = {
    let views = 2 * view_bytes(MAX_DIMENSIONS) + view_bytes(1);
    let room = (4 << 10) - MAX_REDUCER_BYTES - size_of::<Input>() - views;
    assert!(offset_of!(AxesParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(offset_of!(ContiguousParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(offset_of!(StripsParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(offset_of!(StrandAxesParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(offset_of!(TallyAxesParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(offset_of!(SelectParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(size_of::<NodeParameters>() <= room + views);
    // A walk also has a view of the items' results.
    let room = room - view_bytes(1);
    assert!(offset_of!(PrefixesParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(offset_of!(WidePrefixesParameters, slice) + size_of::<GridSlice>() <= room);
    assert!(offset_of!(WideWindowsParameters, slice) + size_of::<GridSlice>() <= room);
};

/// Marks the struct of a kernel whose grid can be launched in slices.
pub trait Sliced: AfterReducer {
    /// The field that tells a launch which blocks it has.
    fn slice(&mut self) -> &mut GridSlice;
}

macro_rules! sliced {
    ($($name:ident),+) => {$(
        impl Sliced for $name {
            fn slice(&mut self) -> &mut GridSlice {
                &mut self.slice
            }
        }
    )+};
}

kernels! { AfterReducer, "Reducer, Op::Input, ":
    reduce(WholeParameters),
    reduce_node(NodeParameters),
    reduce_contiguous(ContiguousParameters),
    reduce_axes(AxesParameters),
    reduce_segments(SegmentsParameters),
    reduce_long_segments(LongSegmentsParameters),
    reduce_strips(StripsParameters),
    strand_axes(StrandAxesParameters),
    strand_segments(StrandSegmentsParameters),
    tally_axes(TallyAxesParameters),
    tally_segments(TallySegmentsParameters),
    tally_keys(TallyKeysParameters),
    check_keys(CheckKeysParameters),
    reduce_prefixes(PrefixesParameters),
    reduce_wide_prefixes(WidePrefixesParameters),
    reduce_windows(WindowsParameters),
    reduce_wide_windows(WideWindowsParameters),
    select_items(SelectParameters),
    insert_keys(InsertKeysParameters),
    list_keys(ListKeysParameters),
    mark_runs(MarkRunsParameters),
    pick_rows(PickRowsParameters),
    finish_states(FinishStatesParameters),
    fill_tables(FillTablesParameters),
    finish_tables(FinishTablesParameters),
    fill_words(FillWordsParameters),
    finish_words(FinishWordsParameters),
    sort_tiles(SortTilesParameters),
    fold_spans(FoldSpansParameters),
    mend_leaves(MendLeavesParameters),
    merge_leaves(MergeLeavesParameters),
}

kernels! { Alone, "":
    survey(SurveyParameters),
    count(CountParameters),
    scan(ScanParameters),
    scatter(ScatterParameters),
    find_offsets(FindOffsetsParameters),
    count_spans(CountSpansParameters),
    cut_buckets(CutBucketsParameters),
    gather_spans(GatherSpansParameters),
    place_spans(PlaceSpansParameters),
    report(ReportParameters),
    order_keys(OrderKeysParameters),
    rank_slots(RankSlotsParameters),
    relabel(RelabelParameters),
    count_keys(CountKeysParameters),
    rank_rows(RankRowsParameters),
    list_runs(ListRunsParameters),
    spread(SpreadParameters),
    join_parts(JoinParameters),
    make_directory(DirectoryParameters),
    number_windows(NumberWindowsParameters),
}

sliced!(WholeParameters, NodeParameters, ContiguousParameters, AxesParameters, SegmentsParameters);
sliced!(PrefixesParameters, WindowsParameters, WideWindowsParameters, SelectParameters);
sliced!(TallyAxesParameters, TallySegmentsParameters, TallyKeysParameters);
sliced!(StripsParameters, StrandAxesParameters, StrandSegmentsParameters);
sliced!(LongSegmentsParameters, FinishStatesParameters, WidePrefixesParameters);
sliced!(InsertKeysParameters, ListKeysParameters, MarkRunsParameters, PickRowsParameters);

mirrors! {
    struct WholeParameters {
        len: u64,
        run: u32,
        scratch: GridScratch,
        host_result: Address,
        output: Address,
        fault: Address,
        stretches: Stretches,
        slice: GridSlice,
    }

    struct Batch {
        rows: [u64; BATCH_NODES + 1],
        blocks: [u32; BATCH_NODES + 1],
    }

    struct NodeParameters {
        batch: Batch,
        run: u32,
        scratch: GridScratch,
        total_words: u32,
        outputs: Address,
        fault: Address,
        first_index: u64,
        first_position: u64,
        slice: GridSlice,
    }

    struct ContiguousParameters {
        results: Results,
        len: u64,
        run: u32,
        blocks: u32,
        scratch: GridScratch,
        group_nodes: u64,
        group_tickets: u64,
        group_totals: u64,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
    }

    struct AxesParameters {
        results: Results,
        shape: AxesShape,
        scratch: GridScratch,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
    }

    struct SegmentsParameters {
        results: Results,
        offsets: Offsets,
        order: Address,
        starts: Address,
        scratch: GridScratch,
        slice: GridSlice,
    }

    struct LongSegmentsParameters { results: Results, offsets: Offsets, starts: Address, shares: u64, scratch: GridScratch, slice: GridSlice }
    struct StripsParameters { results: Results, shape: StripsShape, scratch: GridScratch, slice: GridSlice, groups: View, items: View, outputs: View }

    struct StrandAxesParameters {
        results: Results,
        shape: StrandShape,
        scratch: StrandScratch,
        stretches: Stretches,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
    }
    struct StrandSegmentsParameters {
        results: Results,
        offsets: Offsets,
        order: Address,
        starts: Address,
        shares: u64,
        scratch: StrandScratch,
        slice: GridSlice,
    }

    struct TallyAxesParameters { results: Results, shape: TallyShape, scratch: GridScratch, slice: GridSlice, groups: View, items: View, outputs: View }
    struct TallySegmentsParameters {
        results: Results,
        offsets: Offsets,
        order: Address,
        starts: Address,
        shares: u64,
        scratch: GridScratch,
        usual_copies: u32,
        slice: GridSlice,
    }
    struct TallyKeysParameters { results: Results, keys: Address, len: u64, each: u64, scratch: GridScratch, count: u32, copies: u32, slice: GridSlice }

    struct PrefixesParameters {
        results: Results,
        walk: Walk,
        tiling: Tiling,
        board: Address,
        carry: Address,
        goes_on: bool,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
        output_items: View,
    }
    struct WidePrefixesParameters {
        results: Results,
        walk: Walk,
        nodes: CellNodes,
        carry: Address,
        goes_on: bool,
        builds: bool,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
        output_items: View,
    }
    struct WindowsParameters {
        results: Results,
        walk: Walk,
        windows: Windows,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
        output_items: View,
    }
    struct WideWindowsParameters {
        results: Results,
        walk: Walk,
        windows: Windows,
        level: Level,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
        output_items: View,
    }
    struct SelectParameters {
        results: Results,
        walk: Walk,
        wanted: Wanted,
        searches: Searches,
        slice: GridSlice,
        groups: View,
        items: View,
        outputs: View,
    }
    struct FinishStatesParameters { results: Results, fault: Address, states: Address, count: u64, has_rows: Address, pitch: u64, slice: GridSlice }
    struct FillTablesParameters { status: Status, keys: Address, len: u64, each: u64, partials: Partials, copies: u32 }
    struct FinishTablesParameters { results: Results, partials: Partials }
    struct FillWordsParameters { status: Status, keys: Address, len: u64, table: GlobalTable, count: u32, copies: u32 }
    struct FinishWordsParameters { results: Results, table: GlobalTable, count: u32 }
    struct CountSpansParameters { keys: Address, spans: Spans }
    struct SortTilesParameters { status: Status, keys: Address, sorted: SortedTiles, spans: Spans }
    struct CutBucketsParameters { sorted: SortedTiles, spans: Spans }
    struct GatherSpansParameters { sorted: SortedTiles, spans: Spans, gathered: Gathered }
    struct PlaceSpansParameters { spans: Spans }
    struct FoldSpansParameters { status: Status, keys: Address, gathered: Gathered, spans: Spans, leaves: Leaves }
    struct MendLeavesParameters { status: Status, spans: Spans, leaves: Leaves }
    struct MergeLeavesParameters { results: Results, spans: Spans, leaves: Leaves, scratch: GridScratch }
    struct InsertKeysParameters {
        status: Status,
        table: HashTable,
        distinct: Distinct,
        labels: Address,
        len: u64,
        each: u64,
        slice: GridSlice,
    }

    struct ListKeysParameters { status: Status, list: KeyList, listed: Address, len: u64, each: u64, slice: GridSlice }
    struct CountKeysParameters { sorted: SortedKeys }
    struct RankRowsParameters { sorted: SortedKeys, skipped: Address, skipped_len: u64, count: u64, labels: Address, rows: Address }
    struct PickRowsParameters { status: Status, positions: Numbers, count: u64, outputs: Address, slice: GridSlice }
    struct OrderKeysParameters { distinct: Distinct, order: Address, count: u64 }
    struct RankSlotsParameters { distinct: Distinct, order: Address, count: u64, ranks: Address, rows: Address }
    struct RelabelParameters { labels: Address, len: u64, ranks: Address, slots: u64, count: u64, bytes: Address }
    struct MarkRunsParameters { status: Status, marks: Marks, slice: GridSlice }
    struct ListRunsParameters { marks: Marks, offsets: Address }
    struct SpreadParameters { from: Address, to: Address, len: u64, words: Divisor, bytes: u32, from_pitch: u32, to_pitch: u32 }
    struct JoinParameters { copies: Address }

    struct DirectoryParameters { offsets: Offsets, len: u64, directory: Address, status: Status }
    struct NumberWindowsParameters {
        offsets: Offsets,
        width: u64,
        in_block: Address,
        before_block: Address,
        ticket: Address,
    }
    struct CheckKeysParameters { keys: Address, len: u64, count: u64, status: Status }
    struct SurveyParameters { offsets: Offsets, len: u64, starts: Address, shares: u64, status: Status }
    struct CountParameters { pass: Pass, checks: bool, status: Status }
    struct ScanParameters { pass: Pass, tiles: u32 }
    struct ScatterParameters { pass: Pass, moves: Moves }
    struct FindOffsetsParameters { keys: Keys, count: u64, offsets: Address }

    struct ReportParameters {
        first_errors: Address,
        integers: Address,
        context: ErrorContext,
        to: Address,
    }

    // The next structs are defined in `collective/grid.cuh`.
    struct GridScratch { nodes: Address, tickets: Address, totals: Address }
    #[derive(Default)]
    struct GridSlice { first_block: u32, grid_blocks: u32 }

    // The next struct is defined in `load/chain.cuh`.
    #[derive(Default)]
    struct Stretches { words: Address, count: u64 }

    // The next structs are defined in `entry/status.cuh` and `entry/results.cuh`.
    struct Status { first_errors: Address, fault: Address, has_errors: Address }
    struct Results { outputs: Address, status: Status }

    // The next structs are defined in `strands/piece.cuh`, `entry/strand_axes.cuh` and `entry/strips.cuh`.
    struct StrandScratch { scratch: GridScratch, places: u64 }
    struct StrandShape { groups: Divisor, len: u64, skipped: u64, pieces: u64, first_index: u64, first_position: u64, piece: u32, is_whole: bool }
    struct StripsShape { len: u64, strip: u64, ranges: Divisor, bands: Divisor }

    // The next structs are defined in `entry/axes.cuh` and `load/view.cuh`.
    struct TallyShape { groups: u64, len: u64, skipped: u64, sets: Divisor, parts: u32, part_len: u32, taken: u32, copies: u32, width: u32 }
    struct AxesShape { groups: u64, len: u64, skipped: u64, taken: u32, tiles: u32, pieces: u64, neighbours: Divisor, strips: u64 }
    #[derive(Default)]
    struct Divisor { value: u64, inverse: u64 }
    #[derive(Default)]
    struct Dimension { len: Divisor, stride: u64 }

    // The next structs are defined in `load/walk.cuh`, `collective/starts.cuh` and the kernels that take them.
    struct Walk {
        places: u64,
        groups: u64,
        len: Divisor,
        offsets: Offsets,
        directory: Address,
        order: Address,
        first_index: u64,
    }
    struct Tiling { places: u32, ahead: u32, neighbours: Divisor }
    struct Windows { width: u64, count: Divisor, in_block: Address, before_block: Address }
    struct Level {
        first: u64,
        end: u64,
        size: u64,
        phases: u32,
        phase: u32,
        states: Address,
        places: u64,
        halves: u64,
        nodes: u64,
        later: u64,
    }
    struct CellNodes { scratch: GridScratch, cells: u64, depth: u32 }

    // The next structs are defined in `select/picks.cuh` and `entry/select.cuh`.
    #[derive(Default)]
    struct Wanted {
        k: u64,
        share: f64,
        deviations: f32,
        format: u32,
        group_bytes: u64,
        entries_offset: u64,
        len_offset: u64,
    }
    #[derive(Default)]
    struct Searches {
        split_from: u64,
        each: u64,
        room: u64,
        winners: Address,
        other_winners: Address,
        progress: Address,
        totals: Address,
        tickets: Address,
        lists: Address,
        spare: u64,
        step: u32,
    }

    // The next structs are defined in `load/offsets.cuh` and `entry/survey.cuh`.
    #[derive(Default)]
    struct Offsets { offsets: Address, segments: u64 }
    struct Start { segment: u64, position: u64 }

    // The next struct is defined in `entry/tables.cuh`.
    struct Partials { states: Address, has_rows: Address, count: u32, blocks: u32 }

    // The next struct is defined in `keys/words.cuh`.
    struct GlobalTable { bytes: Address, entries: u64 }

    // The next structs are defined in `keys/spans.cuh`, `entry/leaves.cuh` and `entry/buckets.cuh`.
    struct Bucket { start: u32, len: u32, spans: u32, each: u32, first_border: u32, first_slots: u32 }
    struct LeafPiece { key: u32, number: u32 }
    struct Taken { rows: u32, borders: u32, slots: u32, leaves: u32, pieces: u32 }
    struct Spans {
        slots: Address,
        taken: Address,
        pieces: Address,
        buckets: Address,
        owners: Address,
        whole: Bucket,
        count: u32,
    }
    struct Gathered { columns: Address, keys: Address, positions: Address, room: u64 }
    struct SortedTiles { columns: Address, tags: Address, firsts: Address, befores: Address, tiles: u32 }
    struct Leaves { states: Address, rows: Address, positions: Address }

    // The next structs are defined in `find/table.cuh`, `entry/sorted_labels.cuh`, `entry/runs.cuh` and `entry/pick.cuh`.
    struct HashTable { slots: Address, bits: u32, mask: u64, multipliers: [u64; 2] }
    struct Distinct { count: Address, capacity: u64, halves: Address, slots: Address, rows: Address }
    struct KeyList { halves: [Address; 2], rows: Address }
    struct SortedKeys { list: KeyList, len: u64, each: u64, counts: Address }
    struct Marks { words: Address, counts: Address, len: u64, each: u64 }
    struct Numbers { address: Address, bytes: u64 }

    // The next structs are defined in `entry/partition.cuh`.
    struct Keys { keys: Address, order: Address, len: u64 }
    struct Pass { keys: Keys, bound: u64, table: Address, totals: Address, shift: u32, bits: u32 }
    #[derive(Default)]
    struct Move { from: Address, to: Address, bytes: u32, words: u32 }
    // A kernel indexes the moves at run time, which would else copy them to local memory.
    struct Moves as "const __grid_constant__ " { count: u64, at: [Move; MAX_MOVES] }

    // The next structs are defined in `entry/report.cuh`. A report of all zeros holds no error.
    struct ErrorContext { count: u64, len: u64, integer_bytes: u64, is_signed: u64 }
    struct Report {
        fault: u32,
        has_errors: u32,
        first_errors: [u64; 3],
        context: ErrorContext,
        integer: [u8; 16],
    }
}

impl Divisor {
    pub fn new(value: usize) -> Self {
        let value = value.max(1) as u64;
        Self { value, inverse: u64::MAX / value }
    }
}

/// The `View` of `load/view.cuh`, with the alignment `VIEW_SLOT`.
///
/// A kernel is compiled for the number of its dimensions, and takes only so many.
#[derive(Clone, Copy)]
#[repr(C, align(512))]
pub struct View {
    offset: u64,
    /// The dimensions, from the innermost.
    dimensions: [Dimension; MAX_DIMENSIONS],
}

/// The size in C++ of a view with so many `dimensions`.
const fn view_bytes(dimensions: usize) -> usize {
    offset_of!(View, dimensions) + dimensions * size_of::<Dimension>()
}

/// The numbers of dimensions of the groups, of the items, and of any placements. The outputs have as many as the groups.
pub type Dimensions = [usize; 3];

pub fn dimensions_of(axes: &Axes) -> Dimensions {
    let placed = axes.placements().iter().map(|own| own.view.dimensions().len()).max();
    [axes.groups().dimensions().len(), axes.items().dimensions().len(), placed.unwrap_or(0)]
}

/// The `Placement` of `load/input.cuh` for each array, which follow the addresses in an `Input`.
pub fn placements_of(axes: &Axes) -> Vec<u64> {
    let (mut words, [.., count]) = (Vec::new(), dimensions_of(axes));
    for own in axes.placements() {
        // The dimensions that an array lacks have the stride 0.
        let View { offset, dimensions } = View::new(&own.view);
        words.push(offset);
        words.extend(
            dimensions[..count]
                .iter()
                .flat_map(|Dimension { len, stride }| [len.value, len.inverse, *stride]),
        );
        words.extend([own.group_step as u64, own.item_step as u64]);
    }
    words
}

impl View {
    /// The view of consecutive positions from `first` on.
    pub fn line(first: usize) -> Self {
        let mut dimensions = [Dimension::default(); _];
        dimensions[0].stride = 1;
        Self { offset: first as u64, dimensions }
    }

    #[inline]
    pub fn new(view: &shape::View) -> Self {
        let mut dimensions = [Dimension::default(); _];
        for (place, own) in dimensions.iter_mut().zip(view.dimensions().iter().rev()) {
            *place = Dimension { len: Divisor::new(own.len), stride: own.stride as u64 };
        }
        Self { offset: view.offset() as u64, dimensions }
    }
}

impl Mirror for View {
    fn check(checks: &mut Checks, path: &str, offset: usize) -> usize {
        checks.field::<u64>(&format!("{path}.offset"), offset + offset_of!(Self, offset));
        let first = offset + offset_of!(Self, dimensions);
        checks.field::<Dimension>(&format!("{path}.dimensions[0]"), first);
        let [groups, items, _] = checks.dimensions;
        view_bytes(if path.ends_with("items") { items } else { groups })
    }
}
