//! Prints a reducer as CUDA C++, and sets it among the kernel templates.
//!
//! The C++ is dull on purpose: fresh names, one typed local for each operation, constants as bit
//! patterns, and a helper with Rust's meaning for each primitive.

mod function;
mod operator;
mod types;

use reduce_core::Error;
use reduce_core::ir::Program;

use crate::Tuning;
use crate::plan::Plan;

/// The name of the `__global__` function.
pub const KERNEL: &str = "reduce_whole";

const SCALARS: &str = concat!(
    include_str!("../../kernels/scalar.cuh"),
    include_str!("../../kernels/divide.cuh"),
    include_str!("../../kernels/data.cuh"),
    include_str!("../../kernels/parts.cuh"),
);

const HARDWARE: &str = include_str!("../../kernels/hardware.cuh");

const KERNEL_LAYERS: &str = concat!(
    include_str!("../../kernels/thread.cuh"),
    include_str!("../../kernels/warp.cuh"),
    include_str!("../../kernels/stage.cuh"),
    include_str!("../../kernels/run.cuh"),
    include_str!("../../kernels/tally.cuh"),
    include_str!("../../kernels/block.cuh"),
    include_str!("../../kernels/grid.cuh"),
);

/// The source of the kernel for `program`. An input that is not aligned to 16 bytes is `skewed`.
pub fn source(program: &Program, tuning: Tuning, skewed: bool) -> String {
    with_plan(program, &Plan::new(program, tuning, skewed))
}

/// The part of [`source`] that any C++ compiler takes, given what `hardware.cuh` defines.
pub fn scalar_source(program: &Program) -> String {
    format!("{SCALARS}\n{}", operator::print(program, true))
}

/// The error that a number of `Fault` in `scalar.cuh` stands for.
pub fn check_fault(fault: u32) -> Result<(), Error> {
    match fault {
        0 => Ok(()),
        1 => Err(Error::BadIndex),
        2 => Err(Error::BadDivision),
        _ => Err(Error::Panicked),
    }
}

pub fn with_plan(program: &Program, plan: &Plan) -> String {
    let Plan { warps, leaves, step_items, fan, tally_copies, staged, skewed, inlines_push, .. } =
        plan;
    let operator = plan
        .tuning
        .hand_written
        .map_or_else(|| operator::print(program, *inlines_push), String::from);
    let only_sm_75 = u8::from(plan.tuning.only_sm_75);
    let kernel = include_str!("../../kernels/whole.cuh");
    format!(
        "#define ONLY_SM_75 {only_sm_75}
{HARDWARE}
{SCALARS}
{KERNEL_LAYERS}
{operator}
struct Plan {{
    static constexpr u32 WARPS = {warps}, LEAVES = {leaves}, FAN = {fan};
    static constexpr u32 STEP_ITEMS = {step_items}, TALLY_COPIES = {tally_copies};
    static constexpr bool STAGED = {staged}, SKEWED = {skewed};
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
