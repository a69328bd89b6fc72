//! Prints a reducer as CUDA C++, and sets it among the kernel templates.
//!
//! The C++ is dull on purpose: fresh names, one typed local for each operation, constants as bit
//! patterns, and a helper with Rust's meaning for each primitive.

mod function;
mod types;

use reduce_core::ir::Program;

use self::types::Types;
use crate::Tuning;
use crate::plan::Plan;

/// The name of the `__global__` function.
pub const KERNEL: &str = "reduce_whole";

const TEMPLATES: &str = concat!(
    include_str!("../../kernels/scalar.cuh"),
    include_str!("../../kernels/data.cuh"),
    include_str!("../../kernels/thread.cuh"),
    include_str!("../../kernels/warp.cuh"),
    include_str!("../../kernels/stage.cuh"),
    include_str!("../../kernels/run.cuh"),
    include_str!("../../kernels/block.cuh"),
    include_str!("../../kernels/grid.cuh"),
);

/// The source of the kernel for `program`. An input that is not aligned to 16 bytes is `skewed`.
pub fn source(program: &Program, tuning: Tuning, skewed: bool) -> String {
    with_plan(program, &Plan::new(program, tuning, skewed))
}

pub fn with_plan(program: &Program, plan: &Plan) -> String {
    let mut types = Types::default();
    let functions: String =
        (0..program.functions.len()).map(|n| function::print(program, n, &mut types)).collect();
    let [reducer, item, state, output] =
        [program.reducer, program.item, program.state, program.output].map(|ty| types.name(ty));
    let [identity, push, merge, finish] = program.entries.map(|n| function::name(program, n));
    let (definitions, any_order) = (types.into_definitions(), program.any_order);

    let Plan { warps, leaves, step_items, fan, staged, skewed, inlined, .. } = plan;
    let method = if *inlined { "DEVICE" } else { "__device__ __noinline__" };
    let only_sm_75 = u8::from(plan.tuning.only_sm_75);
    let kernel = include_str!("../../kernels/whole.cuh");
    format!(
        "#define ONLY_SM_75 {only_sm_75}
{TEMPLATES}
{definitions}{functions}typedef {reducer} Reducer;

struct Op {{
    typedef {item} Item;
    typedef {state} State;
    typedef {output} Output;
    static constexpr bool ANY_ORDER = {any_order};

    Reducer* reducer;
    u32 fault;

    {method} void identity(State& state) {{ state = {identity}(fault, reducer); }}
    {method} void push(State& state, const Item& item, u64 index) {{
        {push}(fault, reducer, &state, item, index);
    }}
    {method} void merge(State& state, State& next) {{ {merge}(fault, reducer, &state, &next); }}
    {method} void finish(Output& output, const State& state) {{
        rs::copy(output, {finish}(fault, reducer, state));
    }}
}};

struct Plan {{
    static constexpr u32 WARPS = {warps}, LEAVES = {leaves}, FAN = {fan};
    static constexpr u32 STEP_ITEMS = {step_items};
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
