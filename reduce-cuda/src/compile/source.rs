//! The complete source of each kernel: its templates, its generated code, and the checks of its parameters.

use reduce_core::data::{Kind, Type};
use reduce_core::device::ir::Program;

use super::emit::operator;
use super::fields::Fields;
use super::parameters::{
    AxesParameters, CheckKeysParameters, ContiguousParameters, CountKeysParameters,
    CountParameters, CountSpansParameters, CutBucketsParameters, Dimensions, DirectoryParameters,
    FillTablesParameters, FillWordsParameters, FindOffsetsParameters, FinishStatesParameters,
    FinishTablesParameters, FinishWordsParameters, FoldSpansParameters, GatherSpansParameters,
    InsertKeysParameters, JoinParameters, LeafPiece, ListKeysParameters, ListRunsParameters,
    LongSegmentsParameters, MAX_MOVES, MarkRunsParameters, MendLeavesParameters,
    MergeLeavesParameters, NodeParameters, NumberWindowsParameters, OrderKeysParameters,
    PickRowsParameters, PlaceSpansParameters, PrefixesParameters, RankRowsParameters,
    RankSlotsParameters, RelabelParameters, Report, ReportParameters, ScanParameters,
    ScatterParameters, SegmentsParameters, SelectParameters, SortTilesParameters, SpreadParameters,
    Start, StrandAxesParameters, StrandSegmentsParameters, StripsParameters, SurveyParameters,
    Taken, TallyAxesParameters, TallyKeysParameters, TallySegmentsParameters, WholeParameters,
    WidePrefixesParameters, WideWindowsParameters, WindowsParameters,
};
use super::plan::axes::AxesPlan;
use super::plan::find::{FindPlan, Search};
use super::plan::keys::{KeysPlan, RowsPlan};
use super::plan::long_segments::LongSegmentsPlan;
use super::plan::partition::PartitionPlan;
use super::plan::per_row::PerRowPlan;
use super::plan::profile::PiecePlan;
use super::plan::segments::SegmentsPlan;
use super::plan::select::SelectPlan;
use super::plan::sequence::SequencePlan;
use super::plan::strands::{StrandsCut, StrandsPlan};
use super::plan::strips::StripsPlan;
use super::plan::tallies::{TalliedCut, TalliesPlan};
use super::plan::walk::WalkPlan;
use super::signature::{Parameters, Signature};
use super::strands::Strands;
use super::templates::{Expander, HARDWARE, RUNTIME, without_int128};

/// The dimensions of a kernel that has no views.
pub const NO_VIEWS: Dimensions = [0; _];

/// The part of a kernel that any C++ compiler takes, given what `hardware.cuh` defines.
pub fn scalar_source(program: &Program) -> String {
    let mut templates = Expander::new("");
    // The caller has its own stand-in for this template.
    templates.expand(HARDWARE);
    templates.expand(RUNTIME) + &operator::print(program, true)
}

/// The source of the kernel that reports a queue's errors.
pub fn report_source() -> String {
    let signature = Signature::default()
        .with::<ReportParameters>(NO_VIEWS)
        .with_struct::<Report>("Report", NO_VIEWS);
    assemble("entry/report.cuh", "", &signature, false, false)
}

/// Marks the parameters of a kernel that is built on `collective/sequence.cuh`.
pub trait SequenceEntry: Parameters {
    /// The kernel's template.
    const PATH: &str;

    /// The type of what the kernel writes.
    fn result(program: &Program) -> Type {
        program.output
    }
}

impl SequenceEntry for WholeParameters {
    const PATH: &str = "entry/whole.cuh";
}

impl SequenceEntry for NodeParameters {
    const PATH: &str = "entry/node.cuh";

    fn result(program: &Program) -> Type {
        program.state
    }
}

impl SequenceEntry for ContiguousParameters {
    const PATH: &str = "entry/contiguous.cuh";
}

/// The source of the kernel of `P`, with any `hand_written` operator in place of the generated one.
pub fn sequence<P: SequenceEntry>(
    program: &Program,
    plan: &SequencePlan,
    dimensions: Dimensions,
    hand_written: Option<&str>,
) -> String {
    let operator =
        hand_written.map_or_else(|| operator::print(program, plan.inlines_push), String::from);
    let mut members = plan.members();
    if dimensions != NO_VIEWS {
        let [groups, items, _] = dimensions;
        members += &format!(
            "\n    static constexpr u32 GROUP_DIMENSIONS = {groups}, ITEM_DIMENSIONS = {items};"
        );
    }
    let (generated, signature) =
        (with_plan(&operator, &members), Signature::default().with::<P>(dimensions));
    assemble(P::PATH, &generated, &signature, plan.tuning.only_sm_75, plan.tuning.no_int128)
}

/// The source of the kernel for equally long groups in any layout.
pub fn axes(program: &Program, plan: &AxesPlan) -> String {
    let signature = Signature::default().with::<AxesParameters>(plan.dimensions());
    of_pieces("entry/axes.cuh", program, &plan.piece, &plan.members(), &signature)
}

/// The source of the kernel for segments, and of the survey that runs before it.
pub fn segments(program: &Program, plan: &SegmentsPlan) -> String {
    let signature = after_survey::<SegmentsParameters>();
    of_pieces("entry/segments.cuh", program, &plan.piece, &plan.members(), &signature)
}

/// The source of the kernel for long segments, and of the survey that runs before it.
pub fn long_segments(program: &Program, plan: &LongSegmentsPlan) -> String {
    let SequencePlan { inlines_push, tuning, .. } = plan.sequence;
    let generated = with_plan(&operator::print(program, inlines_push), &plan.members());
    let signature = after_survey::<LongSegmentsParameters>();
    assemble("entry/long_segments.cuh", &generated, &signature, tuning.only_sm_75, tuning.no_int128)
}

/// The source of the kernel for transposed views whose strips cannot be cut into nodes.
pub fn strips(program: &Program, plan: &StripsPlan) -> String {
    let signature = Signature::default().with::<StripsParameters>(plan.dimensions);
    of_pieces("entry/strips.cuh", program, &plan.piece, &plan.members(), &signature)
}

/// The source of a kernel for strands, and of any survey that runs before it.
pub fn strands(strands: &Strands, plan: &StrandsPlan) -> String {
    let (entry, signature) = match plan.cut {
        StrandsCut::Axes { dimensions, .. } => {
            ("entry/strand_axes.cuh", Signature::default().with::<StrandAxesParameters>(dimensions))
        }
        StrandsCut::Segments(_) => {
            ("entry/strand_segments.cuh", after_survey::<StrandSegmentsParameters>())
        }
    };
    assemble(
        entry,
        &with_plan(&strands.source, &plan.members()),
        &signature,
        plan.only_sm_75,
        plan.no_int128,
    )
}

/// The source of the kernel for groups whose members are all tallies, and of any survey that runs before it.
pub fn tallies(program: &Program, plan: &TalliesPlan) -> String {
    let (entry, signature) = match plan.cut {
        TalliedCut::Axes(dimensions, _) => {
            ("entry/tally_axes.cuh", Signature::default().with::<TallyAxesParameters>(dimensions))
        }
        TalliedCut::Segments(_) => {
            ("entry/tally_segments.cuh", after_survey::<TallySegmentsParameters>())
        }
        TalliedCut::Keys(_) => {
            ("entry/tally_keys.cuh", Signature::default().with::<TallyKeysParameters>(NO_VIEWS))
        }
    };
    let generated = with_plan(&operator::print(program, true), &plan.members());
    assemble(entry, &generated, &signature, plan.table.only_sm_75, plan.table.no_int128)
}

/// The signature of the survey and of the kernel of `P`.
fn after_survey<P: Parameters>() -> Signature {
    Signature::default()
        .with::<SurveyParameters>(NO_VIEWS)
        .with::<P>(NO_VIEWS)
        .with_struct::<Start>("rs::Start", NO_VIEWS)
}

/// The source of the kernels that reduce by keys with no partition.
pub fn keys(program: &Program, plan: &KeysPlan) -> String {
    let signature = Signature::default();
    match plan {
        KeysPlan::Atomics(plan) => {
            let fields = Fields::of(program).expect("the plan has found fields");
            let signature = signature
                .with::<FillWordsParameters>(NO_VIEWS)
                .with::<FinishWordsParameters>(NO_VIEWS);
            of_keyed_rows(
                "entry/atomics.cuh",
                program,
                &plan.rows,
                &plan.members(&fields.words()),
                &signature,
            )
        }
        KeysPlan::Tables(plan) => {
            let signature = signature
                .with::<FillTablesParameters>(NO_VIEWS)
                .with::<FinishTablesParameters>(NO_VIEWS);
            of_keyed_rows("entry/tables.cuh", program, &plan.rows, &plan.members(), &signature)
        }
        KeysPlan::Leaves(plan) => {
            let signature = signature
                .with::<CountSpansParameters>(NO_VIEWS)
                .with::<PlaceSpansParameters>(NO_VIEWS)
                .with::<FoldSpansParameters>(NO_VIEWS)
                .with::<MendLeavesParameters>(NO_VIEWS)
                .with::<MergeLeavesParameters>(NO_VIEWS)
                .with_struct::<LeafPiece>("rs::LeafPiece", NO_VIEWS)
                .with_struct::<Taken>("rs::Taken", NO_VIEWS);
            let (entry, signature) = match plan.has_buckets {
                true => (
                    "entry/buckets.cuh",
                    signature
                        .with::<SortTilesParameters>(NO_VIEWS)
                        .with::<CutBucketsParameters>(NO_VIEWS)
                        .with::<GatherSpansParameters>(NO_VIEWS),
                ),
                false => ("entry/leaves.cuh", signature),
            };
            of_keyed_rows(entry, program, &plan.rows, &plan.members(), &signature)
        }
    }
}

/// The source of the kernels that find runs or labels, and pick the keys of the groups.
pub fn find(program: &Program, plan: &FindPlan) -> String {
    let signature = Signature::default().with::<PickRowsParameters>(NO_VIEWS);
    let (entry, signature) = match plan.search {
        Search::Sort => (
            "entry/sorted_labels.cuh",
            signature
                .with::<ListKeysParameters>(NO_VIEWS)
                .with::<CountKeysParameters>(NO_VIEWS)
                .with::<RankRowsParameters>(NO_VIEWS),
        ),
        Search::Runs => (
            "entry/runs.cuh",
            signature.with::<MarkRunsParameters>(NO_VIEWS).with::<ListRunsParameters>(NO_VIEWS),
        ),
        Search::SmallTable | Search::Table => {
            let signature = signature
                .with::<InsertKeysParameters>(NO_VIEWS)
                .with::<OrderKeysParameters>(NO_VIEWS);
            (
                "entry/labels.cuh",
                signature.with::<RankSlotsParameters>(NO_VIEWS).with::<RelabelParameters>(NO_VIEWS),
            )
        }
    };
    let generated = with_plan(&operator::print(program, true), &plan.members());
    assemble(entry, &generated, &signature, plan.only_sm_75, plan.no_int128)
}

/// The source of the kernel that finishes states in global memory.
pub fn finish_states(program: Program) -> String {
    let signature = Signature::default().with::<FinishStatesParameters>(NO_VIEWS);
    assemble(
        "entry/finish_states.cuh",
        &operator::print(&program.with_moved_state(), false),
        &signature,
        false,
        false,
    )
}

/// The source of the kernel that puts items together from their members.
pub fn zip() -> String {
    assemble(
        "entry/zip.cuh",
        "",
        &Signature::default().with::<SpreadParameters>(NO_VIEWS),
        false,
        false,
    )
}

/// The source of the kernel that copies the parts of arrays together.
pub fn join() -> String {
    assemble(
        "entry/join.cuh",
        "",
        &Signature::default().with::<JoinParameters>(NO_VIEWS),
        false,
        false,
    )
}

/// The source of a kernel for prefixes or windows, of a program that may have `strands`.
pub fn per_row(program: Program, strands: Option<&Strands>, plan: &PerRowPlan) -> String {
    let walk = plan.walk();
    let operator = match (plan, strands.filter(|_| plan.is_split())) {
        (_, Some(strands)) => strands.source.clone(),
        (PerRowPlan::Prefixes(_) | PerRowPlan::Windows(_), _) => {
            operator::print(&program, walk.inlines_push)
        }
        _ => {
            operator::print(&program.with_moved_state(), walk.inlines_push)
                + "\ntypedef rs::List<rs::Unsplit<Op>> Classes;\nconstexpr u32 STRANDS = 1;\n"
        }
    };
    match plan {
        PerRowPlan::Prefixes(plan) => {
            of_walk::<PrefixesParameters>("entry/prefixes.cuh", &operator, walk, &plan.members())
        }
        PerRowPlan::Windows(plan) => {
            of_walk::<WindowsParameters>("entry/windows.cuh", &operator, walk, &plan.members())
        }
        PerRowPlan::WidePrefixes(_, leaf) => of_walk::<WidePrefixesParameters>(
            "entry/wide_prefixes.cuh",
            &operator,
            walk,
            &leaf.members(),
        ),
        PerRowPlan::WideWindows(_) => {
            of_walk::<WideWindowsParameters>("entry/wide_windows.cuh", &operator, walk, "")
        }
    }
}

/// The source of the kernel that selects.
pub fn select(program: &Program, plan: &SelectPlan) -> String {
    let operator = operator::print(program, plan.walk.inlines_push);
    of_walk::<SelectParameters>("entry/select.cuh", &operator, &plan.walk, &plan.members())
}

/// The source of the kernels that prepare segments, whose offsets have this type, for a walk.
pub fn directory(offset: Kind) -> String {
    let signature = Signature::default()
        .with::<DirectoryParameters>(NO_VIEWS)
        .with::<NumberWindowsParameters>(NO_VIEWS);
    assemble(
        "entry/directory.cuh",
        &format!("typedef {offset} Offset;\n"),
        &signature,
        false,
        false,
    )
}

/// The source of a kernel that is built on `load/walk.cuh`, and whose `Plan` also has `members`.
fn of_walk<P: Parameters>(
    entry: &'static str,
    operator: &str,
    walk: &WalkPlan,
    members: &str,
) -> String {
    let members = format!("{}\n    {members}", walk.members());
    let generated = with_plan(operator, &members);
    assemble(
        entry,
        &generated,
        &Signature::default().with::<P>(walk.dimensions),
        walk.only_sm_75,
        walk.no_int128,
    )
}

/// The source of the four kernels of a partition.
pub fn partition(PartitionPlan { key, position }: PartitionPlan) -> String {
    let generated = format!(
        "typedef {key} Key;\ntypedef {position} Position;\nconstexpr u32 MAX_MOVES = {MAX_MOVES};\n"
    );
    let signature = Signature::default()
        .with::<CountParameters>(NO_VIEWS)
        .with::<ScanParameters>(NO_VIEWS)
        .with::<ScatterParameters>(NO_VIEWS)
        .with::<FindOffsetsParameters>(NO_VIEWS);
    assemble("entry/partition.cuh", &generated, &signature, false, false)
}

/// The source of the kernel that checks the keys of rows with a mask.
pub fn check_keys(program: &Program, key: Kind) -> String {
    let generated = format!("{}\ntypedef {key} Key;\n", operator::print(program, false));
    let signature = Signature::default().with::<CheckKeysParameters>(NO_VIEWS);
    assemble("entry/check_keys.cuh", &generated, &signature, false, false)
}

/// The source of a kernel that is built on `collective/piece.cuh`, and whose `Plan` also has `members`.
fn of_pieces(
    entry: &'static str,
    program: &Program,
    piece: &PiecePlan,
    members: &str,
    signature: &Signature,
) -> String {
    let members = format!("{}\n    {members}", piece.members());
    let generated = with_plan(&operator::print(program, piece.inlines_push), &members);
    assemble(entry, &generated, signature, piece.only_sm_75, piece.no_int128)
}

/// The source of kernels that are built on `keys/rows.cuh`, and whose `Plan` also has `members`.
fn of_keyed_rows(
    entry: &'static str,
    program: &Program,
    rows: &RowsPlan,
    members: &str,
    signature: &Signature,
) -> String {
    let members = format!("{}\n    {members}", rows.members());
    let generated = with_plan(&operator::print(program, true), &members);
    assemble(entry, &generated, signature, rows.only_sm_75, rows.no_int128)
}

fn with_plan(operator: &str, members: &str) -> String {
    format!("{operator}\nstruct Plan {{\n    {members}\n}};\n")
}

fn assemble(
    entry: &'static str,
    generated: &str,
    signature: &Signature,
    only_sm_75: bool,
    no_int128: bool,
) -> String {
    let (only_sm_75, code) = (u8::from(only_sm_75), Expander::new(generated).expand(entry));
    let Signature { definitions, assertions } = signature;
    let source = format!(
        "#define ONLY_SM_75 {only_sm_75}\n{definitions}\n{code}// The host passes parameters of this layout.\n{assertions}"
    );
    if no_int128 { without_int128(&source) } else { source }
}
