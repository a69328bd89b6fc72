//! Cuts one strand out of the traced methods, as C++ in which each offset and constant is a parameter.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use reduce_core::data::{Kind, Type};
use reduce_core::device::ir::Program;

use super::methods::Methods;
use super::terms::{Origin, Term};
use crate::compile::emit::function;

/// The most terms of one method of a strand. A result that needs more depends on much of the state or of the row.
const MAX_TERMS: usize = 1024;

/// The most bytes of a strand's state. Several of them wait in each thread for their merges.
const MAX_STATE_BYTES: usize = 64;

/// The numbers of the methods.
pub const IDENTITY: usize = 0;
pub const PUSH: usize = 1;
pub const MERGE: usize = 2;
pub const FINISH: usize = 3;
pub const TESTS: usize = 4;

/// The code of a strand. It calls its parameters `p0`, `p1` and so on.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Code {
    pub state: Vec<Kind>,
    /// The array, the type and the parameter with the offset of each scalar that is read from a row.
    pub reads: Vec<(usize, Kind, usize)>,
    /// The body of each method.
    pub bodies: [String; 5],
    /// The functions that `push` calls, once for each call.
    pub calls: Vec<usize>,
    /// The operations of `push`.
    pub operations: usize,
}

#[derive(Default)]
pub struct Strand {
    pub code: Code,
    pub parameters: Vec<u64>,
    /// The type of each scalar of its state.
    pub types: Vec<Type>,
    /// The number in the whole state of each of those.
    pub scalars: Vec<usize>,
    /// The terms that it evaluates, with the name of each.
    names: HashMap<Term, String>,
}

/// A strand would be larger than a thread can hold.
pub struct TooLarge;

/// Makes the strands of one reducer.
pub struct Cutter<'a> {
    program: &'a Program,
    methods: &'a Methods,
    /// The effects of each method that no result depends on. Every strand evaluates them.
    loose: [Vec<Term>; 5],
    /// The tests for an overflow and the panics of `finish`, each with its method, by each scalar of the state that they depend on.
    checks: HashMap<usize, Vec<(usize, Term)>>,
}

struct Cut<'a> {
    cutter: &'a Cutter<'a>,
    strand: Strand,
    /// The terms of each method so far, and the lines that follow those.
    counts: [usize; 5],
    ends: [String; 5],
}

impl<'a> Cutter<'a> {
    pub fn new(program: &'a Program, methods: &'a Methods) -> Result<Self, TooLarge> {
        let mut cutter =
            Self { program, methods, loose: Default::default(), checks: HashMap::new() };
        let (tests, mut checks) =
            (methods.tests.results.get(2..).unwrap_or(&[]), HashMap::<_, Vec<_>>::new());
        let panics = methods
            .finish
            .effects
            .iter()
            .filter(|&&effect| methods.terms[effect].origin == Origin::Panic);
        for (method, &term) in
            tests.iter().map(|test| (TESTS, test)).chain(panics.map(|panic| (FINISH, panic)))
        {
            let mut cut = Cut::new(&cutter);
            cut.name(method, term)?;
            cut.close()?;
            cut.strand
                .scalars
                .into_iter()
                .for_each(|scalar| checks.entry(scalar).or_default().push((method, term)));
        }
        cutter.checks = checks;

        let mut reached = HashSet::new();
        for result in 0..methods.offsets.len() {
            reached.extend(cutter.cut(&[result])?.names.into_keys());
        }
        if !tests.iter().all(|test| reached.contains(test)) {
            return Err(TooLarge);
        }
        // A loop may end only because a check before it has failed. So if there is one, each strand makes every check.
        let loops = program.looping_functions();
        if methods.terms.callees().any(|callee| loops[callee]) {
            reached.clear();
        }
        let all =
            [&methods.identity, &methods.push, &methods.merge, &methods.finish, &methods.tests];
        cutter.loose = all.map(|method| {
            method.effects.iter().copied().filter(|effect| !reached.contains(effect)).collect()
        });
        Ok(cutter)
    }

    /// The strand that gives the written scalars with these numbers.
    pub fn cut(&self, results: &[usize]) -> Result<Strand, TooLarge> {
        let (mut cut, Methods { finish, tests, offsets, terms, .. }) =
            (Cut::new(self), self.methods);
        for (method, effects) in self.loose.iter().enumerate() {
            effects.iter().try_for_each(|&effect| cut.name(method, effect).map(drop))?;
        }
        for &result in results {
            let term = finish.results[result];
            let (name, offset) = (cut.name(FINISH, term)?, cut.parameter(offsets[result] as u64));
            cut.ends[FINISH] += &format!(
                "        *({}*)((u8*)&output + p{offset}) = {name};\n",
                terms[term].kind()
            );
        }
        let is_empty = match tests.results[..] {
            [needs, lacks, ..] => format!(
                "{} && !fault && (!has_rows || {})",
                cut.name(TESTS, needs)?,
                cut.name(TESTS, lacks)?
            ),
            _ => "false".into(),
        };
        cut.close()?;
        cut.ends[TESTS] += &format!("        return {is_empty};\n");
        cut.strand.code.bodies.iter_mut().zip(cut.ends).for_each(|(body, end)| *body += &end);
        Ok(cut.strand)
    }
}

impl<'a> Cut<'a> {
    fn new(cutter: &'a Cutter) -> Self {
        Self { cutter, strand: Strand::default(), counts: [0; _], ends: Default::default() }
    }

    /// Adds what the methods do to each scalar of the strand's state, which may bring in more of those.
    fn close(&mut self) -> Result<(), TooLarge> {
        let (Cutter { methods, checks, .. }, mut own) = (self.cutter, 0);
        while let Some(&scalar) = self.strand.scalars.get(own) {
            for (method, traced) in
                [(IDENTITY, &methods.identity), (PUSH, &methods.push), (MERGE, &methods.merge)]
            {
                let name = self.name(method, traced.results[scalar])?;
                self.ends[method] += &format!("        state.v{own} = {name};\n");
            }
            for &(method, check) in checks.get(&scalar).into_iter().flatten() {
                if self.strand.names.contains_key(&check) {
                    continue;
                }
                let name = self.name(method, check)?;
                if method == TESTS {
                    self.ends[TESTS] +=
                        &format!("        if ({name}) rs::record(fault, rs::SUM_OVERFLOW);\n");
                }
            }
            own += 1;
        }
        Ok(())
    }

    fn parameter(&mut self, value: u64) -> usize {
        self.strand.parameters.push(value);
        self.strand.parameters.len() - 1
    }

    /// The number in the strand's state of a scalar of the whole state.
    fn scalar(&mut self, number: usize) -> Result<usize, TooLarge> {
        if let Some(own) = self.strand.scalars.iter().position(|&known| known == number) {
            return Ok(own);
        }
        let (ty, kinds) = (self.cutter.methods.state[number], &mut self.strand.code.state);
        kinds.extend(ty.scalar());
        self.strand.types.push(ty);
        self.strand.scalars.push(number);
        if kinds.iter().map(|kind| kind.size()).sum::<usize>() > MAX_STATE_BYTES {
            Err(TooLarge)
        } else {
            Ok(self.strand.scalars.len() - 1)
        }
    }

    /// Has a method evaluate a term, and returns the name of its value.
    ///
    /// A term with no operands is evaluated anew for each use. So strands that read one scalar twice have the code of those that
    /// read two.
    fn name(&mut self, method: usize, term: Term) -> Result<String, TooLarge> {
        // The operands come first. A chain of them may be too long for the stack.
        let terms = &self.cutter.methods.terms;
        let is_shared =
            |term: Term| !terms[term].operands.is_empty() || terms[term].guard.is_some();
        let mut open = vec![term];
        while let Some(&last) = open.last().filter(|&&last| is_shared(last)) {
            let mut needed = terms[last].guard.iter().chain(&terms[last].operands);
            match needed.find(|&&other| is_shared(other) && !self.strand.names.contains_key(&other))
            {
                _ if open.len() > MAX_TERMS => return Err(TooLarge),
                _ if self.strand.names.contains_key(&last) => _ = open.pop(),
                Some(&other) => open.push(other),
                None => {
                    let name = self.define(method, last)?;
                    self.strand.names.insert(last, name);
                }
            }
        }
        self.strand.names.get(&term).cloned().map_or_else(|| self.define(method, term), Ok)
    }

    /// Adds the line that evaluates a term, and returns the name of its value.
    fn define(&mut self, method: usize, term: Term) -> Result<String, TooLarge> {
        let (program, definition) = (self.cutter.program, &self.cutter.methods.terms[term]);
        let guard = definition.guard.map(|guard| self.name(method, guard)).transpose()?;
        let operands = definition.operands.iter().map(|&operand| self.name(method, operand));
        let (operands, kind) = (operands.collect::<Result<Vec<_>, _>>()?, definition.kind());
        let (name, list) = (format!("t{}", self.counts[method]), operands.join(", "));
        let value = match definition.origin {
            Origin::Constant(word) => match u64::try_from(word) {
                Ok(word) => function::of_bits(kind, format_args!("p{}", self.parameter(word))),
                Err(_) => function::literal(kind, word),
            },
            Origin::State(number) => format!("state.v{}", self.scalar(number)?),
            Origin::Next(number) => format!("next.v{}", self.scalar(number)?),
            Origin::Item { array, offset } => {
                let offset = self.parameter(offset as u64);
                self.strand.code.reads.push((array, kind, offset));
                format!("row.v{}", self.strand.code.reads.len() - 1)
            }
            Origin::Field(offset) => {
                format!("*(const {kind}*)((const u8*)reducer + p{})", self.parameter(offset as u64))
            }
            Origin::Index => "index".into(),
            Origin::Position => "position".into(),
            Origin::Primitive(primitive) => {
                function::primitive(primitive, &list, &kind.to_string())
            }
            Origin::CheckIndex => format!("rs::check_index(fault, {list})"),
            // The slice of a `None` has no address, and the panic that would keep a thread from it may be another strand's.
            Origin::Load => {
                let guard = guard.as_deref().unwrap_or("true");
                format!(
                    "rs::loaded_if({guard} & ({} != 0), (const {kind}*){})",
                    operands[1], operands[0]
                )
            }
            Origin::Call(number) => {
                let (function, mut scalars) = (&program.functions[number], operands.iter());
                let argument = |ty: &Type| {
                    ty.scalar()
                        .and_then(|_| scalars.next())
                        .map_or(", {}".into(), |name| format!(", {name}"))
                };
                self.strand.code.calls.extend((method == PUSH).then_some(number));
                let arguments: String =
                    function.locals[..function.parameters].iter().map(argument).collect();
                format!("{}(fault{arguments})", function::name(program, number))
            }
            Origin::Select => format!("{} ? {} : {}", operands[0], operands[1], operands[2]),
            Origin::Panic => "rs::unless(fault, true, false)".into(),
        };
        self.counts[method] += 1;
        self.strand.code.operations += usize::from(method == PUSH && !operands.is_empty());
        let body = &mut self.strand.code.bodies[method];
        match guard.filter(|_| definition.origin != Origin::Load) {
            Some(guard) => {
                writeln!(body, "        const {kind} {name} = {guard} ? {value} : {kind}{{}};")
            }
            None => writeln!(body, "        const {kind} {name} = {value};"),
        }
        .expect("a string takes any text");
        if self.counts[method] > MAX_TERMS { Err(TooLarge) } else { Ok(name) }
    }
}
