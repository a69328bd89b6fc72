//! Prints the classes of strands for `strands/classes.cuh` and `strands/piece.cuh`, which say what each member means.

use std::collections::HashMap;

use reduce_core::algebra::order::LEAF;
use reduce_core::data::{Type, Value};
use reduce_core::device::ir::Program;

use super::Class;
use super::strand::{FINISH, IDENTITY, MERGE, PUSH, TESTS};
use crate::compile::emit::function;
use crate::compile::emit::types::Types;
use crate::compile::instruction_estimate;
use crate::compile::layout::{Layout, scalar_count};
use crate::compile::plan::{LINE, power_within};
use crate::compile::tuning::MAX_SPAN_INSTRUCTIONS;

/// The registers for the rows that a thread reads at once, and for the states that it merges at once.
const HELD_WORDS: usize = 40;
const MERGED_WORDS: usize = 32;

/// The most nodes that a thread merges at once.
const MAX_FAN: usize = 16;

/// Prints the reducer's functions, its `Op`, and a struct for each class. They write values of the type `written`.
pub(super) fn print(program: &Program, written: Type, classes: &[Class], depth: u32) -> String {
    let mut types = Types::default();
    let functions: String =
        (0..program.functions.len()).map(|n| function::print(program, n, &mut types)).collect();
    let [reducer, output] = [program.reducer, written].map(|ty| types.name(ty));
    let columns = program.arrays.iter().enumerate();
    let columns = Vec::from_iter(
        columns.map(|(number, array)| format!("rs::Column<{number}, {}>", types.name(array.ty))),
    );
    let row_bytes: usize = program.arrays.iter().map(|array| Layout::of(array.ty).size).sum();
    let (estimates, reads_once) = (
        instruction_estimate::of_functions(program),
        super::reads(classes) <= scalar_count(program.item),
    );

    let (mut structs, mut first, mut bytes) = (String::new(), 0, 0);
    for (number, class) in classes.iter().enumerate() {
        let (code, count) = (&class.code, class.count());
        types.bundle(
            &format!("State{number}"),
            class.types.iter().enumerate().map(|(n, &ty)| (format!("v{n}"), ty)),
        );
        let (mut fields, mut loads, mut words) = (String::new(), String::new(), 0);
        for (read, (&(array, kind, offset), earlier)) in
            code.reads.iter().zip(class.first_reads()).enumerate()
        {
            fields += &format!(" {kind} v{read};");
            if earlier < read {
                loads += &format!("        row.v{read} = row.v{earlier};\n");
                continue;
            }
            let address =
                format!("(const u8*)static_cast<const {}&>(at).items + p{offset}", columns[array]);
            loads += &format!(
                "        rs::load_scalar<IS_PLAIN, {}>(exists, row.v{read}, (const {kind}*)({address}));\n",
                reads_once && class.reads() == 1
            );
            words += kind.size().div_ceil(size_of::<u32>());
        }
        let instructions = code
            .calls
            .iter()
            .fold(code.operations + words, |sum, &call| sum.saturating_add(estimates[call]));
        let unrolls = instructions <= MAX_SPAN_INSTRUCTIONS / LEAF;
        let batch = if unrolls { power_within(HELD_WORDS / words.max(1)).min(LEAF) } else { 1 };
        let fan =
            power_within(MERGED_WORDS * size_of::<u32>() / class.state_bytes()).clamp(2, MAX_FAN);
        let (prefetches, parameters) =
            ((1..=LINE).contains(&row_bytes) && count >= LEAF, parameters(class, &mut types));
        let [identity, push, merge, finish, tests] =
            [IDENTITY, PUSH, MERGE, FINISH, TESTS].map(|method| &code.bodies[method]);
        structs += &format!(
            "struct Strand{number} : Op, rs::Parts<State{number}> {{
    typedef State{number} State, Leaf, Node;
    typedef rs::Nothing Kept;
    struct Row {{{fields} }};
    static constexpr u32 FIRST = {first}, COUNT = {count}, BYTES_BEFORE = {bytes};
    static constexpr u32 SPAN = {LEAF}, DEPTH = {depth}, BATCH = {batch}, FAN = {fan};
    static constexpr bool UNROLLS = {unrolls}, SPREADS = false, PREFETCHES = {prefetches};
    using Parts::identity;
    using Parts::merge;

    const u32 number;
{parameters}
    DEVICE Strand{number}(const Reducer* reducer, u32 number) : Op{{reducer}}, number(number) {{}}
    template <bool IS_PLAIN = false> DEVICE void load(Row& row, bool exists, const Input& at) const {{\n{loads}    }}
    DEVICE void identity(State& state) {{\n{identity}    }}
    DEVICE void push(State& state, const Row& row, u64 index, u64 position) {{\n{push}    }}
    DEVICE void merge(State& state, const State& next) {{\n{merge}    }}
    DEVICE void finish(Output& output, const State& state) {{
        if (fault) return;
{finish}        if (fault) fault |= rs::IN_FINISH;
    }}
    DEVICE bool is_empty(const State& state, bool has_rows) {{\n{tests}    }}
    DEVICE void drop_after_fault(rs::Nothing&) {{}}
    DEVICE void drop_after_fault(State& state) {{
        if (fault) Strand{number}(reducer, number).identity(state);
    }}
}};
static_assert(sizeof(State{number}) == {});

",
            class.state_bytes()
        );
        (first, bytes) = (first + count, bytes + count * class.state_bytes());
    }
    let names = Vec::from_iter((0..classes.len()).map(|number| format!("Strand{number}")));
    format!(
        "{}{functions}typedef {reducer} Reducer;

struct Op {{
    typedef rs::Input<{}> Input;
    typedef {output} Output;
    typedef rs::Nothing State;

    const Reducer* reducer;
    u32 fault = rs::NO_FAULT;
}};

{structs}typedef rs::List<{}> Classes;
constexpr u32 STRANDS = {first};
",
        types.into_definitions(),
        columns.join(", "),
        names.join(", "),
    )
}

/// Defines each parameter of a class by the strand's `number`. Those that keep their distance share a term, which lets the compiler
/// put the distance into a load.
fn parameters(class: &Class, types: &mut Types) -> String {
    let mut known = HashMap::new();
    let define = |parameter: usize| {
        let start = class.parameters[0][parameter];
        let steps = Vec::from_iter(class.column(parameter).map(|value| value.wrapping_sub(start)));
        let step = steps.get(1).copied().unwrap_or(0);
        let varying = known.entry(steps).or_insert_with_key(|steps| {
            if steps.iter().zip(0..).all(|(&own, number)| own == step.wrapping_mul(number)) {
                return format!("number * {step:#x}ull");
            }
            let words = Vec::from_iter(steps.iter().map(|&own| own.into()));
            format!("({})[number]", types.table(u64::TYPE, &words).0)
        });
        format!("    const u64 p{parameter} = {varying} + {start:#x}ull;\n")
    };
    (0..class.parameters[0].len()).map(define).collect()
}
