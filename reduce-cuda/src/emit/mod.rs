//! Prints a reducer as CUDA C++, and sets it among the kernel templates.
//!
//! The C++ is dull on purpose: fresh names, one typed local for each operation, constants as bit
//! patterns, and a helper with Rust's meaning for each primitive.

mod function;
mod types;

use reduce_core::Error;
use reduce_core::ir::Program;

use self::types::Types;
use crate::Tuning;
use crate::plan::Plan;

/// The name of the `__global__` function.
pub const KERNEL: &str = "reduce_whole";

const SCALARS: &str = concat!(
    include_str!("../../kernels/scalar.cuh"),
    include_str!("../../kernels/divide.cuh"),
    include_str!("../../kernels/data.cuh")
);

const HARDWARE: &str = include_str!("../../kernels/hardware.cuh");

const KERNEL_LAYERS: &str = concat!(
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

/// The part of [`source`] that any C++ compiler takes, given what `hardware.cuh` defines.
pub fn scalar_source(program: &Program) -> String {
    format!("{SCALARS}\n{}", operator(program, true))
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
    let Plan { warps, leaves, step_items, fan, staged, skewed, inlined, .. } = plan;
    let operator =
        plan.tuning.hand_written.map_or_else(|| operator(program, *inlined), String::from);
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
    static constexpr u32 STEP_ITEMS = {step_items};
    static constexpr bool STAGED = {staged}, SKEWED = {skewed};
}};

{kernel}"
    )
}

/// The reducer's types and functions, and the `Op` through which the templates reach them.
fn operator(program: &Program, inlined: bool) -> String {
    let mut types = Types::default();
    let functions: String =
        (0..program.functions.len()).map(|n| function::print(program, n, &mut types)).collect();
    let [reducer, item, state, output] =
        [program.reducer, program.item, program.state, program.output].map(|ty| types.name(ty));
    let [identity, push, merge, finish] = program.entries.map(|n| function::name(program, n));

    let (mut columns, mut cells, mut row) = (Vec::new(), Vec::new(), String::new());
    for (number, place) in program.arrays.iter().enumerate() {
        let ty = types.name(place.ty);
        columns.push(format!("rs::Column<{number}, {ty}>"));
        cells.push((format!("const {ty}&"), format!("cell{number}")));
        row += &format!("        {} = cell{number};\n", function::place(place, &mut types));
    }
    let (columns, any_order) = (columns.join(", "), program.any_order);
    // A state made of stand-ins might keep a loop from ending in a thread that knows of no fault.
    let may_hang = functions.contains(function::LOOP);
    // After a fault, a method that is not inlined leaves the state unset.
    let drops = may_hang || !inlined;
    let named = |ty: &str, name: &str| (ty.to_owned(), name.to_owned());
    let methods = [
        (
            "identity",
            vec![named("State&", "state")],
            format!("state = {identity}(fault, reducer);"),
        ),
        (
            "push",
            [vec![named("State&", "state"), named("u64", "index")], cells].concat(),
            format!("{item} v0;\n{row}        {push}(fault, reducer, &state, v0, index);"),
        ),
        (
            "merge",
            vec![named("State&", "state"), named("State&", "next")],
            format!("{merge}(fault, reducer, &state, &next);"),
        ),
        (
            "finish",
            vec![named("Output&", "output"), named("const State&", "state")],
            format!("rs::copy(output, {finish}(fault, reducer, state));"),
        ),
    ];
    let methods =
        methods.map(|(name, parameters, body)| method(name, &parameters, &body, inlined)).concat();
    let definitions = types.into_definitions();
    format!(
        "{definitions}{functions}typedef {reducer} Reducer;

struct Op {{
    typedef rs::Input<{columns}> Input;
    typedef {state} State;
    typedef {output} Output;
    static constexpr bool ANY_ORDER = {any_order};

    Reducer* reducer;
    u32 fault;

{methods}    DEVICE void drop_after_fault(State& state) {{
        if ({drops} && fault) Op{{reducer, rs::NO_FAULT}}.identity(state);
    }}
}};
"
    )
}

/// A method of `Op`, from the type and the name of each parameter.
///
/// If it is not inlined, its fault starts as a constant, so that code which cannot fail has no test.
fn method(name: &str, parameters: &[(String, String)], body: &str, inlined: bool) -> String {
    let (declared, passed): (Vec<_>, Vec<_>) =
        parameters.iter().map(|(ty, name)| (format!("{ty} {name}"), name.as_str())).unzip();
    let (declared, passed) = (declared.join(", "), passed.join(", "));
    if inlined {
        return format!("    DEVICE void {name}({declared}) {{\n        {body}\n    }}\n");
    }
    format!(
        "    static __device__ __noinline__ u32 {name}_apart(u32 earlier, Reducer* reducer, {declared}) {{
        if (earlier) return earlier;
        u32 fault = rs::NO_FAULT;
        {body}
        return fault;
    }}
    DEVICE void {name}({declared}) {{
        fault = {name}_apart(fault, reducer, {passed});
    }}
"
    )
}

/// A C++ name that shows the Rust one. `tag` makes it unique and keeps it from being a keyword.
fn identifier(rust: &str, tag: std::fmt::Arguments) -> String {
    let kept = rust.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_');
    let stem: String = kept.skip_while(|c| !c.is_ascii_alphabetic()).collect();
    if stem.is_empty() { tag.to_string() } else { format!("{stem}_{tag}") }
}
