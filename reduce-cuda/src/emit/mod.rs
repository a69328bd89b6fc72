//! Prints a reducer as CUDA C++, and sets it among the kernel templates.
//!
//! The C++ is dull on purpose: fresh names, one typed local for each operation, constants as bit
//! patterns, and a helper with Rust's meaning for each primitive.

mod function;
pub mod names;
pub mod operator;
pub mod types;

use reduce_core::device::ir::Program;

use crate::plan::Plan;
use crate::planned::Kernel;
use crate::{Slicing, Tuning};

pub use self::operator::print as operator;

pub const SCALARS: &str = concat!(
    include_str!("../../kernels/types.cuh"),
    include_str!("../../kernels/int128.cuh"),
    include_str!("../../kernels/scalar.cuh"),
    include_str!("../../kernels/divide.cuh"),
    include_str!("../../kernels/checked.cuh"),
    include_str!("../../kernels/data.cuh"),
    include_str!("../../kernels/parts.cuh"),
);

pub const HARDWARE: &str = include_str!("../../kernels/hardware.cuh");

const TREE_LAYERS: &str = concat!(
    include_str!("../../kernels/thread.cuh"),
    include_str!("../../kernels/warp.cuh"),
    include_str!("../../kernels/cells.cuh"),
    include_str!("../../kernels/post.cuh"),
    include_str!("../../kernels/grid.cuh"),
);

const ROW_LAYERS: &str = concat!(
    include_str!("../../kernels/copy.cuh"),
    include_str!("../../kernels/unpack.cuh"),
    include_str!("../../kernels/stage.cuh"),
    include_str!("../../kernels/ragged.cuh"),
    include_str!("../../kernels/run.cuh"),
    include_str!("../../kernels/tally.cuh"),
    include_str!("../../kernels/block.cuh"),
    include_str!("../../kernels/row.cuh"),
);

pub const GROUP_LAYERS: &str = concat!(
    include_str!("../../kernels/groups/status.cuh"),
    include_str!("../../kernels/groups/results.cuh"),
    include_str!("../../kernels/groups/view.cuh"),
    include_str!("../../kernels/groups/piece.cuh"),
    include_str!("../../kernels/groups/climb.cuh"),
);

/// The source of the kernel for `program`. An input that is not aligned to 128 bytes is `skewed`.
pub fn source(program: &Program, tuning: Tuning, skewed: bool) -> String {
    with_plan(program, &Plan::new(program, tuning, skewed), Kernel::Whole, None)
}

/// The same for the kernel that gives a node's state.
pub fn node_source(program: &Program, tuning: Tuning, skewed: bool) -> String {
    with_plan(program, &Plan::new(program, tuning, skewed), Kernel::Node, None)
}

/// The part of [`source`] that any C++ compiler takes, given what `hardware.cuh` defines.
pub fn scalar_source(program: &Program) -> String {
    format!("{SCALARS}\n{}", operator::print(program, true))
}

/// A kernel that is made of the layers for a row.
pub fn with_plan(
    program: &Program,
    plan: &Plan,
    kernel: Kernel,
    hand_written: Option<&str>,
) -> String {
    let Plan {
        warps,
        leaves,
        step_items,
        batch,
        fan,
        tally_copies,
        staged,
        skewed,
        inlines_push,
        tuning,
        ..
    } = plan;
    let operator = hand_written.map_or_else(|| operator(program, *inlines_push), String::from);
    let is_sliced = tuning.slicing != Slicing::Off;
    let mut plan = format!(
        "static constexpr u32 WARPS = {warps}, LEAVES = {leaves}, FAN = {fan};
    static constexpr u32 STEP_ITEMS = {step_items}, BATCH = {batch}, TALLY_COPIES = {tally_copies};
    static constexpr bool STAGED = {staged}, SKEWED = {skewed}, SLICED = {is_sliced};"
    );
    let mut layers = ROW_LAYERS.to_owned();
    let kernel = match kernel {
        Kernel::Whole => include_str!("../../kernels/whole.cuh"),
        Kernel::Node => include_str!("../../kernels/node.cuh"),
        Kernel::Rows { dimensions: [groups, items] } => {
            plan += &format!(
                "\n    static constexpr u32 GROUP_DIMENSIONS = {groups}, ITEM_DIMENSIONS = {items};"
            );
            layers += GROUP_LAYERS;
            include_str!("../../kernels/groups/rows.cuh")
        }
    };
    let source = assemble(tuning.only_sm_75, &layers, &operator, &plan, kernel);
    if tuning.no_int128 { without_int128(&source) } else { source }
}

/// `source` with its 128-bit integers as two words, as a compiler without `__int128` has them.
pub fn without_int128(source: &str) -> String {
    format!("#define NO_INT128\n{source}")
}

/// A whole source: the templates, the generated code, the body of `Plan`, and the kernel.
pub fn assemble(
    only_sm_75: bool,
    layers: &str,
    generated: &str,
    plan: &str,
    kernel: &str,
) -> String {
    let only_sm_75 = u8::from(only_sm_75);
    format!(
        "#define ONLY_SM_75 {only_sm_75}
{HARDWARE}
{SCALARS}
{TREE_LAYERS}
{layers}
{generated}
struct Plan {{
    {plan}
}};

{kernel}"
    )
}

/// A C++ name that shows the Rust one. `tag` makes it unique and keeps it from being a keyword.
fn identifier(rust: &str, tag: std::fmt::Arguments) -> String {
    let kept = rust.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_');
    let stem: String = kept.skip_while(|c| !c.is_ascii_alphabetic()).collect();
    if stem.is_empty() { tag.to_string() } else { format!("{stem}_{tag}") }
}
