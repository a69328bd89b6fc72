//! Finds the statements that make up `cell = cell.max(x)`, or the same with `min`, `|` or `&`.

use std::collections::HashMap;

use super::{Function, Operation, Place, Primitive, Rule, Statement, Step};
use crate::data::Kind;

/// One such update of an integer behind a pointer, by the positions of its statements in their list.
///
/// Nothing between those writes through a pointer, or leaves the list.
#[derive(Clone, Copy)]
pub(super) struct Update<'a> {
    /// Reads the cell. It is the statement that combines, or else it copies the cell to a local for that.
    pub read: usize,
    /// Sets a local to the result.
    pub combine: usize,
    /// Copies that local to the cell.
    pub store: usize,
    pub rule: Rule,
    /// The cell, as it is read.
    pub cell: &'a Place,
    /// The other operand.
    pub operand: &'a Place,
}

/// Returns the updates in a list of statements, but not those in any inner list.
pub(super) fn find<'a>(functions: &[Function], statements: &'a [Statement]) -> Vec<Update<'a>> {
    let (mut run, mut found) = (Run::default(), Vec::new());
    for (position, statement) in statements.iter().enumerate() {
        let Statement::Assign(target, operation) = statement else {
            run = Run::default();
            continue;
        };
        if !is_indirect(target) && !may_write_elsewhere(operation) {
            run.assign(functions, position, target, operation);
            continue;
        }
        if let Operation::Copy(source) = operation
            && source.path.is_empty()
            && let Some((address, update)) = run.combined.remove(&source.local)
            && address == run.address(target)
        {
            found.push(Update { store: position, ..update });
        }
        run = Run::default();
    }
    found
}

fn is_indirect(place: &Place) -> bool {
    place.path.iter().any(|(from, _)| from.references > 0)
}

fn may_write_elsewhere(operation: &Operation) -> bool {
    matches!(operation, Operation::Call(_, arguments) if arguments.iter().any(|argument| argument.ty.scalar().is_none()))
}

/// A place behind a pointer, with the number of a value in place of each local.
type Address = (usize, Vec<Step>);

/// How a value was computed from those with lower numbers.
#[derive(PartialEq, Eq, Hash)]
enum Origin {
    Constant(Kind, Vec<u128>),
    Primitive(Kind, Primitive, Vec<usize>),
    CheckedIndex(usize, usize),
    Member(usize, usize),
}

/// Consecutive statements that change nothing but the locals which they assign. Values that must be equal get one number.
#[derive(Default)]
struct Run<'a> {
    count: usize,
    of_locals: HashMap<usize, usize>,
    of_origins: HashMap<Origin, usize>,
    /// The locals that hold a cell, each with the position of its read.
    read: HashMap<usize, (Address, usize, &'a Place)>,
    /// The locals that hold what an update would store.
    combined: HashMap<usize, (Address, Update<'a>)>,
}

impl<'a> Run<'a> {
    fn assign(
        &mut self,
        functions: &[Function],
        position: usize,
        target: &Place,
        operation: &'a Operation,
    ) {
        let kind = target.ty.scalar();
        let number = match (operation, kind) {
            _ if !target.path.is_empty() => self.fresh(),
            (Operation::Copy(source), _) => self.value(source),
            (Operation::Constant(words), Some(kind)) => {
                self.of(Origin::Constant(kind, words.clone()))
            }
            (Operation::Primitive(primitive, operands), Some(kind)) => {
                let operands = operands.iter().map(|operand| self.value(operand)).collect();
                self.of(Origin::Primitive(kind, *primitive, operands))
            }
            (Operation::CheckIndex(index, len), _) => {
                let origin = Origin::CheckedIndex(self.value(index), self.value(len));
                self.of(origin)
            }
            _ => self.fresh(),
        };
        let read = match operation {
            Operation::Copy(cell) if is_indirect(cell) => {
                Some((self.address(cell), position, cell))
            }
            _ => None,
        };
        let combined = rule_of(functions, operation, kind)
            .and_then(|(rule, operands)| self.combine(position, rule, operands));

        self.of_locals.insert(target.local, number);
        self.read.remove(&target.local);
        self.combined.remove(&target.local);
        if target.path.is_empty() {
            self.read.extend(read.map(|read| (target.local, read)));
            self.combined.extend(combined.map(|combined| (target.local, combined)));
        }
    }

    /// Returns the update that begins if one of the operands is a cell. Of two, it takes the first.
    fn combine(
        &mut self,
        combine: usize,
        rule: Rule,
        [a, b]: &'a [Place; 2],
    ) -> Option<(Address, Update<'a>)> {
        [(a, b), (b, a)].into_iter().find_map(|(own, operand)| {
            let (address, read, cell) = match is_indirect(own) {
                true => (self.address(own), combine, own),
                false => self.read.get(&own.local).filter(|_| own.path.is_empty())?.clone(),
            };
            Some((address, Update { read, combine, store: combine, rule, cell, operand }))
        })
    }

    fn address(&mut self, place: &Place) -> Address {
        // A pointer that is itself read through another may change unseen.
        let is_direct = place.path.iter().filter(|(from, _)| from.references > 0).count() == 1;
        let start = if is_direct { self.local(place.local) } else { self.fresh() };
        let numbered = |&(_, step): &(_, Step)| {
            if let Step::Index(local) = step { Step::Index(self.local(local)) } else { step }
        };
        (start, place.path.iter().map(numbered).collect())
    }

    fn value(&mut self, place: &Place) -> usize {
        let whole = self.local(place.local);
        place.path.iter().fold(whole, |outer, &(from, step)| match step {
            Step::Member(member) if from.references == 0 => self.of(Origin::Member(outer, member)),
            _ => self.fresh(),
        })
    }

    fn local(&mut self, local: usize) -> usize {
        let fresh = self.fresh();
        *self.of_locals.entry(local).or_insert(fresh)
    }

    fn of(&mut self, origin: Origin) -> usize {
        let fresh = self.fresh();
        *self.of_origins.entry(origin).or_insert(fresh)
    }

    fn fresh(&mut self) -> usize {
        self.count += 1;
        self.count
    }
}

/// Returns the rule that an operation with a result of this `kind` applies, and its operands.
fn rule_of<'a>(
    functions: &[Function],
    operation: &'a Operation,
    kind: Option<Kind>,
) -> Option<(Rule, &'a [Place; 2])> {
    let kind = kind.filter(|kind| matches!(kind, Kind::Signed(_) | Kind::Unsigned(_)))?;
    let (Operation::Primitive(_, operands) | Operation::Call(_, operands)) = operation else {
        return None;
    };
    let operands: &[Place; 2] = operands[..].try_into().ok()?;
    let rule = match *operation {
        _ if operands.iter().any(|operand| operand.ty.scalar() != Some(kind)) => return None,
        Operation::Primitive(Primitive::BitOr, _) => Rule::Or,
        Operation::Primitive(Primitive::BitAnd, _) => Rule::And,
        Operation::Call(callee, _) if kind.size() <= size_of::<u32>() => {
            let result = |a, b| result_of(functions, callee, &[Known::Rank(a), Known::Rank(b)]);
            match [result(0, 1)?, result(1, 0)?, result(0, 0)?] {
                [Known::Rank(1), Known::Rank(1), Known::Rank(0)] => Rule::Max(kind),
                [Known::Rank(0), Known::Rank(0), Known::Rank(0)] => Rule::Min(kind),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((rule, operands))
}

/// What a local holds in a function that only compares its integers and passes them on.
#[derive(Clone, Copy)]
enum Known {
    /// One of the integers, of which only the order is known.
    Rank(u8),
    Truth(bool),
    Other,
}

/// Returns what a function gives for these arguments, if it does no more than compare and copy them.
fn result_of(functions: &[Function], number: usize, arguments: &[Known]) -> Option<Known> {
    /// The inner `Option` is the function's result, if the statements return.
    fn run(
        functions: &[Function],
        statements: &[Statement],
        locals: &mut [Known],
    ) -> Option<Option<Known>> {
        for statement in statements {
            let known = |place: &Place| place.path.is_empty().then(|| locals[place.local]);
            match statement {
                Statement::Assign(target, operation) if target.path.is_empty() => {
                    locals[target.local] = match operation {
                        Operation::Copy(source) => known(source)?,
                        Operation::Constant(_) | Operation::Zero => Known::Other,
                        Operation::Call(callee, arguments) => result_of(
                            functions,
                            *callee,
                            &arguments.iter().map(known).collect::<Option<Vec<_>>>()?,
                        )?,
                        Operation::Primitive(primitive, operands) if primitive.compares() => {
                            let (Known::Rank(a), Known::Rank(b)) =
                                (known(&operands[0])?, known(&operands[1])?)
                            else {
                                return None;
                            };
                            Known::Truth(primitive.holds_for(a.cmp(&b))?)
                        }
                        _ => return None,
                    };
                }
                Statement::If(condition, then, otherwise) => {
                    let Known::Truth(truth) = known(condition)? else { return None };
                    if let Some(result) =
                        run(functions, if truth { then } else { otherwise }, locals)?
                    {
                        return Some(Some(result));
                    }
                }
                Statement::Return(place) => return known(place).map(Some),
                _ => return None,
            }
        }
        Some(None)
    }

    let mut locals = arguments.to_vec();
    locals.resize(functions[number].locals.len(), Known::Other);
    run(functions, &functions[number].body, &mut locals)?
}
