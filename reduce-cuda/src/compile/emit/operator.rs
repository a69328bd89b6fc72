//! The `Op` through which the kernel templates reach a reducer's functions.

use reduce_core::data::{Kind, Shape, Value};
use reduce_core::device::ir::{Member, Place, Program, Rule, Step, counter_of};

use super::function;
use super::types::{Types, is_bulky, is_empty};
use crate::compile::layout::{Layout, offset_of};
use crate::compile::parts::Part;
use crate::compile::strands::finish_copies;

/// Prints the reducer's types and functions, and its `Op`.
pub fn print(program: &Program, inlines_push: bool) -> String {
    print_with(program, inlines_push, Types::default())
}

/// Prints what [`print()`] does, with fields named as `types` names them.
pub fn print_with(program: &Program, inlines_push: bool, mut types: Types) -> String {
    let functions: String =
        (0..program.functions.len()).map(|n| function::print(program, n, &mut types)).collect();
    let [reducer, state, output] =
        [program.reducer, program.state, program.output].map(|ty| types.name(ty));

    let mut op = Printer { program, types, text: String::new(), is_inlined: true };
    let columns = op.push(inlines_push);
    let finish = function::name(program, program.finish);
    let set = if is_bulky(program.output) { "RS_BUILD" } else { "rs::copy" };
    op.method(
        "finish",
        &[
            "Output& output",
            if program.functions[program.finish].moved.is_empty() {
                "const State& state"
            } else {
                "State& state"
            },
        ],
        &[format!("{set}(output, {finish}(fault, reducer, state));")],
        Part::node(program).fits_registers() && Part::tallies(program).fits_registers(),
    );
    let (leaf, kept) = (Part::leaf(program), Part::kept(program));
    let (leaf_name, kept_name) = (op.part("Ordered", &leaf), op.part("Unordered", &kept));
    let node_name = match (leaf.is_empty(), kept.is_empty()) {
        (_, true) => leaf_name.clone(),
        (true, _) => kept_name.clone(),
        _ => op.part("Unshared", &Part::node(program)),
    };
    op.tallies();
    if program.may_stop() {
        op.is_settled();
    }
    let [needs_items, lacks_items, overflows] =
        [program.needs_items, program.lacks_items, program.overflows]
            .map(|number| function::name(program, number));

    // A state made of stand-ins might keep a loop from ending in a thread that knows of no fault.
    // And after a fault, a method that is not inlined leaves the state unset.
    let drops = functions.contains(function::LOOP) || !op.is_inlined;
    let (definitions, methods) = (op.types.into_definitions(), op.text);
    format!(
        "{definitions}{functions}typedef {reducer} Reducer;

struct Op : rs::Parts<{state}> {{
    typedef rs::Input<{columns}> Input;
    typedef {state} State;
    typedef {leaf_name} Leaf;
    typedef {kept_name} Kept;
    typedef {node_name} Node;
    typedef {output} Output;
    using Parts::identity;
    using Parts::merge;
    using Parts::take;
    using Parts::put;

    Reducer* reducer;
    State* tallies = nullptr;
    u32 fault = rs::NO_FAULT;

    // The generated code has no `const`, but never writes to the reducer.
    DEVICE Op(const Reducer* reducer) : reducer(const_cast<Reducer*>(reducer)) {{}}
{methods}    DEVICE bool is_empty(State& state, bool has_rows) {{
        if ({overflows}(fault, reducer, &state)) rs::record(fault, rs::SUM_OVERFLOW);
        return {needs_items}(fault, reducer) && !fault && (!has_rows || {lacks_items}(fault, reducer, &state));
    }}
    template <class Part> DEVICE void drop_after_fault(Part& part) {{
        if ({drops} && fault) Op(reducer).identity(part);
    }}
}};
"
    )
}

struct Printer<'a> {
    program: &'a Program,
    types: Types,
    text: String,
    /// Whether every method so far is inlined.
    is_inlined: bool,
}

impl Printer<'_> {
    /// Prints `push`, and returns the list of the input's columns.
    fn push(&mut self, is_inlined: bool) -> String {
        let program = self.program;
        let mut parameters =
            vec!["State& state".to_owned(), "u64 index".to_owned(), "u64 position".to_owned()];
        let mut body = vec![format!("{} v0;", self.types.name(program.item))];
        let mut columns = Vec::new();
        for (number, place) in program.arrays.iter().enumerate() {
            let ty = self.types.name(place.ty);
            columns.push(format!("rs::Column<{number}, {ty}>"));
            parameters.push(format!("const {ty}& cell{number}"));
            body.push(format!("{} = cell{number};", function::place(place, &mut self.types)));
        }
        for place in &program.positions {
            body.push(format!("{} = position;", function::place(place, &mut self.types)));
        }
        if let Some(is_masked) = program.is_masked.map(|number| function::name(program, number)) {
            self.text += &format!(
                "    DEVICE bool is_masked({}) {{\n        {}\n        return {is_masked}(fault, reducer, v0, index);\n    }}\n",
                parameters[1..].join(", "),
                body.join("\n        "),
            );
        }
        let tallies = if Part::tallies(program).is_empty() { "" } else { " tallies," };
        let push = function::name(program, program.push);
        body.push(format!("{push}(fault,{tallies} reducer, &state, v0, index);"));
        self.method("push", &parameters, &body, is_inlined);
        columns.join(", ")
    }

    /// Prints the methods for a part, and returns its type, which is `name` if it needs a new one.
    fn part(&mut self, name: &str, part: &Part) -> String {
        if part.is_empty() {
            return "rs::Nothing".into();
        }
        let stored = || part.members.iter().filter(|(_, member)| !is_empty(member.state.ty));
        let name = match part.is_whole {
            true => self.types.name(self.program.state),
            false => {
                self.types.bundle(name, stored().map(|(n, m)| (format!("m{n}"), m.state.ty)));
                let (mut takes, mut puts) = (String::new(), String::new());
                for (number, member) in stored() {
                    let place = self.place(&member.state, 1);
                    takes += &format!(" rs::copy(part.m{number}, {place});");
                    puts += &format!(" rs::copy({place}, part.m{number});");
                }
                self.text += &format!(
                    "    DEVICE void take({name}& part, const State& v1) {{{takes} }}\n    \
                     DEVICE void put(State& v1, const {name}& part) {{{puts} }}\n"
                );
                name.into()
            }
        };

        let (mut identities, mut merges) = (Vec::new(), Vec::new());
        for &(number, member) in &part.members {
            let [state, next] =
                [1, 2].map(|local| match part.is_whole || is_empty(member.state.ty) {
                    true => self.place(&member.state, local),
                    false => format!("v{local}.m{number}"),
                });
            identities.push(self.identity(member, &state));
            let (merge, reducer) =
                (function::name(self.program, member.merge), self.reducer(member));
            let guard = self.guard(member).unwrap_or_default();
            merges.push(format!("{guard}{merge}(fault, {reducer}, &{state}, &{next});"));
        }
        let [first, second] = [1, 2].map(|local| format!("{name}& v{local}"));
        self.method("identity", &[&first], &identities, part.fits_registers());
        self.method("merge", &[first, second], &merges, part.fits_registers());
        name
    }

    fn tallies(&mut self) {
        let (tallies, mut identities, mut listed) = (Part::tallies(self.program), vec![], vec![]);
        for (_, member) in &tallies.members {
            let state = self.place(&member.state, 1);
            identities.push(self.identity(member, &state));
            let counter = match member.rule {
                Rule::Add => counter_of(member.state.ty).expect("a tally is made of counters"),
                Rule::CheckedAdd(counter) => counter,
                _ => Kind::Unsigned(size_of::<u32>()),
            };
            let (word, bytes) = (offset_of(&member.state) / 4, Layout::of(member.state.ty).size);
            let count = bytes / counter.size();
            listed.push(format!(
                "rs::Tally<{counter}, {word}, {count}, {}>",
                function::rule_name(member.rule)
            ));
        }
        if !tallies.is_empty() {
            self.method("start_tallies", &["State& v1"], &identities, true);
            self.text += &format!("    typedef rs::List<{}> Tallied;\n", listed.join(", "));
            let (planes, copies) =
                (tallies.sharing().planes, tallies.is_whole && finish_copies(self.program));
            self.text += &format!(
                "    static constexpr u32 PLANES = {planes};\n    static constexpr bool FINISH_COPIES = {copies};\n"
            );
        }
    }

    /// Prints the test whether each member that is present has left its identity. Its state is a scalar or an `Option`.
    fn is_settled(&mut self) {
        let members = &self.program.members;
        let test = |member: &Member| {
            let own = match member.state.ty.shape {
                Shape::Option(_) => {
                    self.place(&member.state.clone().step(Step::IsSome, bool::TYPE), 1)
                }
                _ => {
                    let identity = function::name(self.program, member.identity);
                    format!(
                        "{} != {identity}(fault, {})",
                        self.place(&member.state, 1),
                        self.reducer(member)
                    )
                }
            };
            format!("        {}all &= {own};\n", self.guard(member).unwrap_or_default())
        };
        let tests: String = members.iter().map(test).collect();
        self.text += &format!(
            "    DEVICE bool is_settled(const State& v1) {{\n        bool all = true;\n{tests}        return all;\n    }}\n"
        );
    }

    /// The statement that sets `state` to a member's identity.
    fn identity(&mut self, member: &Member, state: &str) -> String {
        let (identity, reducer) =
            (function::name(self.program, member.identity), self.reducer(member));
        let statement = match member.state.ty {
            ty if is_empty(ty) => format!("{identity}(fault, {reducer});"),
            ty if is_bulky(ty) => format!("RS_BUILD({state}, {identity}(fault, {reducer}));"),
            _ => format!("{state} = {identity}(fault, {reducer});"),
        };
        match self.guard(member) {
            None => statement,
            Some(guard) if is_empty(member.state.ty) => guard + &statement,
            Some(guard) => format!("{guard}{statement} else memset(&{state}, 0, sizeof {state});"),
        }
    }

    /// The `if` before each call of a member that lies in an `Option`.
    fn guard(&mut self, member: &Member) -> Option<String> {
        let flags: Vec<_> = member.guards.iter().map(|flag| self.in_reducer(flag)).collect();
        (!flags.is_empty()).then(|| format!("if ({}) ", flags.join(" && ")))
    }

    /// A pointer to a member within the reducer.
    fn reducer(&mut self, member: &Member) -> String {
        format!("&{}", self.in_reducer(&member.reducer))
    }

    fn in_reducer(&mut self, place: &Place) -> String {
        self.place(place, 0).replacen("v0", "(*reducer)", 1)
    }

    /// Prints `place` as if it lay within another local.
    fn place(&mut self, place: &Place, local: usize) -> String {
        function::place(&Place { local, ..place.clone() }, &mut self.types)
    }

    /// Prints a method. If it is not inlined, its fault starts as a constant, so that code which cannot
    /// fail has no test.
    fn method(
        &mut self,
        name: &str,
        parameters: &[impl AsRef<str>],
        body: &[String],
        is_inlined: bool,
    ) {
        let parameters: Vec<_> = parameters.iter().map(AsRef::as_ref).collect();
        let passed: Vec<_> = parameters.iter().filter_map(|p| p.rsplit(' ').next()).collect();
        let (declared, passed, body) =
            (parameters.join(", "), passed.join(", "), body.join("\n        "));
        self.is_inlined &= is_inlined;
        self.text += &match is_inlined {
            true => format!("    DEVICE void {name}({declared}) {{\n        {body}\n    }}\n"),
            false => format!(
                "    static __device__ __noinline__ u32 {name}_outlined(
        u32 earlier, Reducer* reducer, State* tallies, {declared}) {{
        if (earlier) return earlier;
        u32 fault = rs::NO_FAULT;
        {body}
        return fault;
    }}
    DEVICE void {name}({declared}) {{
        fault = {name}_outlined(fault, reducer, tallies, {passed});
    }}
"
            ),
        };
    }
}
