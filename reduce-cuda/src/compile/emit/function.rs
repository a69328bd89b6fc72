//! Prints C++ functions, statement for statement.

use reduce_core::data::{Kind, Shape, Type};
use reduce_core::device::ir::{
    Operation, Place, Primitive, Program, Rule, Statement, Step, for_each_statement,
};

use super::identifier;
use super::types::{Types, is_bulky, is_empty};
use crate::compile::instruction_estimate::Turns;
use crate::compile::layout::{Layout, scalar_count};

pub const LOOP: &str = "for (u32 turn = 0;; turn++) {";

/// The C++ name of the function with this number.
pub fn name(program: &Program, number: usize) -> String {
    identifier(program.functions[number].name, format_args!("fn{number}"))
}

/// The C++ type of a tally's rule, which `rules.cuh` explains.
pub fn rule_name(rule: Rule) -> String {
    let (bits, flipped) = match rule {
        Rule::Add => return "rs::Adds<false>".into(),
        Rule::CheckedAdd(_) => return "rs::Adds<true>".into(),
        Rule::Or => (1, 0),
        Rule::And => (1, u32::MAX),
        Rule::Max(kind) | Rule::Min(kind) => {
            let bits = 8 * kind.size();
            let signs: u32 = (bits - 1..32).step_by(bits).map(|bit| 1 << bit).sum();
            let ascending = if matches!(kind, Kind::Signed(_)) { signs } else { 0 };
            (bits, if rule == Rule::Max(kind) { ascending } else { !ascending })
        }
    };
    format!("rs::Raises<{bits}, {flipped:#x}u>")
}

/// The definition of the function with this number. Its first parameter records any fault.
pub fn print(program: &Program, number: usize, types: &mut Types) -> String {
    let function = &program.functions[number];
    let mut locals = function.locals.iter().enumerate().map(|(local, &ty)| {
        let is_lent = local < function.parameters
            && is_bulky(ty)
            && only_reads(program, &function.body, Some(local));
        let passing = if function.moved.contains(&local) {
            "&"
        } else if is_lent {
            " const&"
        } else {
            ""
        };
        format!("{}{passing} v{local}", types.name(ty))
    });
    let parameters: String =
        locals.by_ref().take(function.parameters).map(|p| format!(", {p}")).collect();
    let locals: String = locals.map(|local| format!("    {local};\n")).collect();
    let (result, name) = (types.name(function.result), name(program, number));

    let text = format!("DEVICE {result} {name}(u32& fault{parameters}) {{\n{locals}");
    // C++ builds a large result in place only if every `return` names the same local.
    let give_up = match only_returned(&function.body).filter(|&local| local >= function.parameters)
    {
        Some(local) if is_bulky(function.result) => {
            format!("{{ memset(&v{local}, 0, sizeof v{local}); return v{local}; }}")
        }
        _ => "return {};".into(),
    };
    let mut printer = Printer { program, types, text, depth: 0, give_up };
    printer.block(&function.body);
    printer.text + "}\n\n"
}

/// Whether the statements change nothing behind a pointer, and neither change nor borrow the
/// `parameter`. The parameter then needs no copy of its own.
fn only_reads(program: &Program, statements: &[Statement], parameter: Option<usize>) -> bool {
    let all = |statements| only_reads(program, statements, parameter);
    let is_other = |place: &Place| Some(place.local) != parameter;
    statements.iter().all(|statement| match statement {
        Statement::Assign(place, operation) => {
            let is_direct = place.path.iter().all(|(from, _)| from.references == 0);
            is_direct
                && is_other(place)
                && match operation {
                    Operation::Borrow(source) | Operation::Unsize(source) => is_other(source),
                    Operation::Call(number, _) => {
                        only_reads(program, &program.functions[*number].body, None)
                    }
                    _ => true,
                }
        }
        Statement::If(_, then, otherwise) => all(then) && all(otherwise),
        Statement::Loop(_, body) | Statement::Block(_, body) => all(body),
        Statement::Accumulate(..)
        | Statement::CheckedAccumulate(..)
        | Statement::Increment(_)
        | Statement::Update(..) => false,
        Statement::Panic | Statement::Break(_) | Statement::Continue(_) | Statement::Return(_) => {
            true
        }
    })
}

/// The local that each `return` among the statements gives whole, if there is just one.
fn only_returned(statements: &[Statement]) -> Option<usize> {
    let mut returned = Vec::new();
    for_each_statement(statements, &mut |statement| {
        if let Statement::Return(place) = statement {
            returned.push(place.path.is_empty().then_some(place.local));
        }
    });
    returned.dedup();
    if let [only] = returned[..] { only } else { None }
}

fn is_same_local(a: &Place, b: &Place) -> bool {
    a.local == b.local && a.path.is_empty() && b.path.is_empty()
}

struct Printer<'a> {
    program: &'a Program,
    types: &'a mut Types,
    text: String,
    depth: usize,
    /// The statement that leaves the function after a fault.
    give_up: String,
}

impl Printer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([&"    ".repeat(self.depth), line.as_ref(), "\n"]);
    }

    fn block(&mut self, statements: &[Statement]) {
        self.depth += 1;
        for (number, statement) in statements.iter().enumerate() {
            match (statements[..number].last(), statement) {
                // The compiler would copy a long array through local memory, so the target is filled instead.
                (
                    Some(Statement::Assign(array, repeat @ Operation::Repeat(element))),
                    Statement::Assign(target, Operation::Copy(source)),
                ) if is_same_local(array, source) && element.path.is_empty() => {
                    self.assign(target, repeat);
                }
                _ => self.statement(statement),
            }
        }
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(place, operation) => self.assign(place, operation),
            Statement::Accumulate(counter, amount) => {
                let (counter, amount) = (self.place(counter), self.place(amount));
                self.line(format!("rs::accumulate(&{counter}, {amount});"));
            }
            Statement::CheckedAccumulate(counter, amount) => {
                let (counter, amount) = (self.place(counter), self.place(amount));
                self.line(format!("rs::checked_accumulate(fault, &{counter}, {amount});"));
            }
            Statement::Update(rule, counter, value) => {
                let (counter, value) = (self.place(counter), self.place(value));
                self.line(format!("{}::update(&{counter}, {value});", rule_name(*rule)));
            }
            Statement::Increment(counter) => {
                let counter = self.place(counter);
                self.line(format!("rs::increment(&{counter});"));
            }
            Statement::If(condition, then, otherwise) => {
                let condition = self.place(condition);
                self.line(format!("if ({condition}) {{"));
                self.block(then);
                self.line("} else {");
                self.block(otherwise);
                self.line("}");
            }
            Statement::Loop(label, body) => {
                if Turns::of(body) == Turns::InMemory {
                    self.line(format!("#pragma unroll {}", Turns::UNROLLED_IN_MEMORY));
                }
                self.line(LOOP);
                self.block(body);
                self.line(format!("continue{label}:"));
                self.line(format!("    if (rs::gives_up(fault, turn)) {}", self.give_up));
                self.line("}");
                self.line(format!("break{label}:;"));
            }
            Statement::Panic => {
                self.line(format!("rs::record(fault, rs::PANIC); {}", self.give_up))
            }
            Statement::Block(label, body) => {
                self.block(body);
                self.line(format!("break{label}:;"));
            }
            Statement::Break(label) => self.line(format!("goto break{label};")),
            Statement::Continue(label) => self.line(format!("goto continue{label};")),
            Statement::Return(place) => {
                let value = self.value(place);
                self.line(format!("return {value};"));
            }
        }
    }

    fn assign(&mut self, place: &Place, operation: &Operation) {
        if is_empty(place.ty) {
            if let Operation::Call(number, arguments) = operation {
                let call = self.call(*number, arguments);
                self.line(call + ";");
            }
            return;
        }
        let target = self.place(place);
        let value = match operation {
            Operation::Copy(source) => self.place(source),
            Operation::Borrow(source) => match (source.ty.shape, source.ty.references) {
                (Shape::Slice(_), 0) => self.place(source),
                _ => format!("&{}", self.place(source)),
            },
            Operation::Zero => {
                return self.constant(&target, place.ty, &mut &vec![0; scalar_count(place.ty)][..]);
            }
            Operation::Static(words) => match *place.ty.shape {
                Shape::Slice(element) => {
                    let (table, len) = self.types.table(element, words);
                    format!("{{{table}, {len}}}")
                }
                _ => self.types.table(Type::of(place.ty.shape), words).0,
            },
            Operation::Unsize(array) => {
                let Shape::Array(element, len) = *array.ty.shape else {
                    unreachable!("only an array becomes a slice");
                };
                let first = array.clone().step(Step::Member(0), element);
                format!("{{&{}, {len}}}", self.place(&first))
            }
            Operation::Length(slice) => format!("{}.len", self.place(slice)),
            Operation::Subslice(operands) => {
                let operands = operands.each_ref().map(|operand| self.place(operand));
                format!("rs::subslice(fault, {})", operands.join(", "))
            }
            Operation::Constant(words) => return self.constant(&target, place.ty, &mut &words[..]),
            Operation::Repeat(element) => {
                let element = self.place(element);
                return self.line(format!("rs::fill({target}, {element});"));
            }
            Operation::Primitive(primitive, operands) => {
                self.primitive(*primitive, operands, place.ty)
            }
            // The call cannot see the place, so a large result can be built right there.
            Operation::Call(number, arguments) if is_bulky(place.ty) => {
                let call = self.call(*number, arguments);
                return self.line(format!("RS_BUILD({target}, {call});"));
            }
            Operation::Call(number, arguments) => self.call(*number, arguments),
            Operation::CheckIndex(index, len) => {
                format!("rs::check_index(fault, {}, {})", self.place(index), self.place(len))
            }
        };
        self.line(format!("{target} = {value};"));
    }

    fn call(&mut self, number: usize, arguments: &[Place]) -> String {
        let arguments: String = arguments.iter().map(|a| format!(", {}", self.value(a))).collect();
        format!("{}(fault{arguments})", name(self.program, number))
    }

    fn primitive(&mut self, primitive: Primitive, operands: &[Place], result: Type) -> String {
        let operands = operands.iter().map(|o| self.place(o)).collect::<Vec<_>>().join(", ");
        self::primitive(primitive, &operands, &self.types.name(result))
    }

    /// Stores the scalars of `ty` from the front of `words`.
    fn constant(&mut self, target: &str, ty: Type, words: &mut &[u128]) {
        match *ty.shape {
            _ if is_empty(ty) => {}
            _ if ty.references > 0 => {
                words.split_off_first();
                self.line(format!("{target} = {{}};"));
            }
            Shape::Scalar(kind) => {
                let word = words.split_off_first().expect("a constant has all its scalars");
                self.line(format!("{target} = {};", literal(kind, *word)));
            }
            Shape::Array(element, len) => {
                let (first, count) = (*words, scalar_count(element));
                if first[..count * len].chunks(count).all(|other| other == &first[..count]) {
                    self.constant(&format!("{target}.at[0]"), element, words);
                    self.line(format!("rs::fill({target}, {target}.at[0]);"));
                    *words = &first[count * len..];
                } else {
                    (0..len)
                        .for_each(|i| self.constant(&format!("{target}.at[{i}]"), element, words));
                }
            }
            _ => {
                let members = Layout::of(ty).members;
                for (position, member) in members.iter().enumerate() {
                    let name = self.types.member_name(&members, position);
                    self.constant(&format!("{target}.{name}"), member.ty, words);
                }
            }
        }
    }

    fn value(&mut self, place: &Place) -> String {
        if is_empty(place.ty) { "{}".into() } else { self.place(place) }
    }

    fn place(&mut self, at: &Place) -> String {
        place(at, self.types)
    }
}

/// The C++ lvalue of a place. For a slice, that is the reference to it.
pub fn place(place: &Place, types: &mut Types) -> String {
    let mut text = format!("v{}", place.local);
    if is_empty(place.ty) || place.path.iter().any(|&(from, _)| is_empty(from)) {
        return format!("rs::nowhere<{}>()", types.name(place.ty));
    }
    for &(from, step) in &place.path {
        let member = |position: usize| types.member_name(&Layout::of(from).members, position);
        text = match (step, from.shape) {
            (Step::Deref, Shape::Slice(_)) if from.references == 1 => text,
            (Step::Deref, _) => format!("(*{text})"),
            (Step::Index(local), _) => format!("{text}.at[v{local}]"),
            (Step::Member(position), Shape::Array(..)) => format!("{text}.at[{position}]"),
            (Step::Member(position), _) => format!("{text}.{}", member(position)),
            (Step::Value, _) => format!("{text}.{}", member(0)),
            (Step::IsSome, _) => format!("{text}.{}", member(1)),
        };
    }
    text
}

/// The call of a primitive with a list of `operands`, whose `result` has this type.
pub fn primitive(primitive: Primitive, operands: &str, result: &str) -> String {
    let helper = match primitive {
        Primitive::Not => "bit_not".into(),
        _ => snake_case(&format!("{primitive:?}")),
    };
    match primitive {
        _ if primitive.can_fault() => format!("rs::{helper}(fault, {operands})"),
        Primitive::Cast | Primitive::Transmute => format!("rs::{helper}<{result}>({operands})"),
        _ => format!("rs::{helper}({operands})"),
    }
}

pub fn literal(kind: Kind, word: u128) -> String {
    match kind.size() {
        16 => {
            of_bits(kind, format_args!("u128({:#x}ull) << 64 | {:#x}ull", word >> 64, word as u64))
        }
        _ => of_bits(kind, format_args!("{word:#x}ull")),
    }
}

/// The scalar whose bits an unsigned integer has.
pub fn of_bits(kind: Kind, bits: std::fmt::Arguments) -> String {
    match kind {
        Kind::Float(_) | Kind::BrainFloat => {
            format!("rs::transmute<{kind}>({}({bits}))", Kind::Unsigned(kind.size()))
        }
        _ => format!("{kind}({bits})"),
    }
}

fn snake_case(camel: &str) -> String {
    let words = camel.char_indices().flat_map(|(at, c)| {
        (at > 0 && c.is_ascii_uppercase())
            .then_some('_')
            .into_iter()
            .chain([c.to_ascii_lowercase()])
    });
    words.collect()
}
