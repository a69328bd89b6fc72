//! Runs functions of the IR on terms in place of values.
//!
//! Each loop is unrolled, and each branch on data is taken both ways. What is left is a term for each scalar. Code whose indices
//! depend on data cannot be traced.

use std::rc::Rc;

use reduce_core::data::{Kind, Shape, Type, Value};
use reduce_core::device::ir::{Label, Operation, Program, Statement};

use super::memory::{Cell, Path, Target};
use super::terms::{Origin, Term, Terms};
use crate::compile::layout::{Layout, scalar_count};

/// The statements that one method may take, which leaves about a hundred for each element of the largest state.
const FUEL: usize = 1 << 20;

/// The most terms of all methods, which take about 50 MiB. Where paths join, one statement makes a term for each cell that differs.
const MAX_TERMS: usize = 1 << 19;

/// So many cells that are copied count as one statement.
pub const CELLS_AS_ONE: usize = 64;

/// The most tests of data that may lead to a statement. A loop that only data can end soon has more.
const MAX_TESTS: usize = 2048;

/// The code does something that no term can stand for, or takes too long.
pub struct Untraceable;

pub type Traced<T> = Result<T, Untraceable>;

pub struct Tracer<'a> {
    pub program: &'a Program,
    pub terms: Terms,
    /// The terms that may be a fault, in the order of their evaluation.
    pub effects: Vec<Term>,
    /// Each constant table, beside the words that it was made of.
    pub tables: Vec<(*const u128, Vec<Cell>)>,
    /// Whether each function may fail.
    can_fault: Vec<bool>,
    fuel: usize,
}

#[derive(PartialEq)]
enum Exit {
    Break(Label),
    Continue(Label),
    Return,
}

/// One call.
pub struct Frame<'a> {
    /// The number of its first local among those of all calls. Its result follows its locals.
    pub base: usize,
    pub locals: &'a [Type],
    /// The paths that have jumped, and wait for the trace to reach their exits.
    jumps: Vec<(Exit, Path)>,
}

impl<'a> Tracer<'a> {
    pub fn new(program: &'a Program) -> Self {
        let can_fault = program.faulting_functions();
        Self {
            program,
            terms: Terms::default(),
            effects: Vec::new(),
            tables: Vec::new(),
            can_fault,
            fuel: 0,
        }
    }

    /// Runs a `body` whose first `locals` start with these `values`. Returns what each local holds in the end.
    pub fn run(
        &mut self,
        locals: &[Type],
        body: &[Statement],
        values: Vec<Vec<Cell>>,
    ) -> Traced<Vec<Vec<Cell>>> {
        self.fuel = FUEL;
        let mut path = Path::default();
        let mut frame = Frame::enter(&mut path, locals, values);
        let path = self.list(&mut frame, body, path)?.ok_or(Untraceable)?;
        Ok(path
            .locals
            .into_iter()
            .map(|local| local.map(Rc::unwrap_or_clone).unwrap_or_default())
            .collect())
    }

    pub fn spend(&mut self, fuel: usize) -> Traced<()> {
        let left = self.fuel.checked_sub(fuel).filter(|_| self.terms.count() <= MAX_TERMS);
        left.map(|left| self.fuel = left).ok_or(Untraceable)
    }

    /// Returns the path that reaches the end of the statements, if any does.
    fn list(
        &mut self,
        frame: &mut Frame,
        statements: &[Statement],
        mut path: Path,
    ) -> Traced<Option<Path>> {
        for statement in statements {
            self.spend(1)?;
            match self.statement(frame, statement, path)? {
                Some(next) => path = next,
                None => return Ok(None),
            }
        }
        Ok(Some(path))
    }

    fn statement(
        &mut self,
        frame: &mut Frame,
        statement: &Statement,
        mut path: Path,
    ) -> Traced<Option<Path>> {
        let earlier = frame.jumps.len();
        let exit = match statement {
            Statement::Assign(place, Operation::Call(number, arguments)) => {
                let arguments = arguments.iter().map(|argument| self.read(frame, &path, argument));
                let arguments = arguments.collect::<Traced<_>>()?;
                let Some((mut path, value)) = self.call(*number, arguments, path)? else {
                    return Ok(None);
                };
                return self.write(frame, &mut path, place, value).map(|()| Some(path));
            }
            Statement::Assign(place, _) if scalar_count(place.ty) == 0 => return Ok(Some(path)),
            Statement::Assign(place, operation) => {
                let value = self.evaluate(frame, &path, operation, place.ty)?;
                return self.write(frame, &mut path, place, value).map(|()| Some(path));
            }
            Statement::If(condition, then, otherwise) => {
                let test = self.scalar(frame, &path, condition)?;
                return self.branch(frame, test, [then, otherwise], path);
            }
            Statement::Loop(label, body) => {
                let mut next = Some(path);
                while let Some(path) = next {
                    let before = frame.jumps.len();
                    self.spend(1)?;
                    next = self.list(frame, body, path)?;
                    next = self.gather(frame, before, Exit::Continue(*label), next);
                }
                return Ok(self.gather(frame, earlier, Exit::Break(*label), None));
            }
            Statement::Block(label, body) => {
                let end = self.list(frame, body, path)?;
                return Ok(self.gather(frame, earlier, Exit::Break(*label), end));
            }
            Statement::Panic => {
                // An assertion about all elements is one about each, which a single strand can make.
                let guards = match path.guard() {
                    Some(guard) => {
                        Vec::from_iter(self.terms.alternatives(guard).into_iter().map(Some))
                    }
                    None => vec![None],
                };
                self.spend(guards.len())?;
                self.effects.extend(
                    guards
                        .into_iter()
                        .map(|guard| self.terms.add(Origin::Panic, &[], bool::TYPE, guard)),
                );
                return Ok(None);
            }
            Statement::Break(label) => Exit::Break(*label),
            Statement::Continue(label) => Exit::Continue(*label),
            Statement::Return(place) => {
                let value = self.read(frame, &path, place)?;
                path.locals[frame.base + frame.locals.len()] = Some(Rc::new(value));
                Exit::Return
            }
            Statement::Accumulate(..)
            | Statement::CheckedAccumulate(..)
            | Statement::Increment(_)
            | Statement::Update(..) => {
                return Err(Untraceable);
            }
        };
        frame.jumps.push((exit, path));
        Ok(None)
    }

    fn branch(
        &mut self,
        frame: &mut Frame,
        test: Term,
        [then, otherwise]: [&[Statement]; 2],
        path: Path,
    ) -> Traced<Option<Path>> {
        if let Some(holds) =
            self.terms.integer(test).map(|value| value != 0).or_else(|| path.outcome(test))
        {
            return self.list(frame, if holds { then } else { otherwise }, path);
        }
        let (earlier, depth) = (frame.jumps.len(), path.depth());
        if depth == MAX_TESTS {
            return Err(Untraceable);
        }
        self.spend((depth + path.locals.len()) / CELLS_AS_ONE)?;
        let (first, second) = (
            path.clone().assuming(&mut self.terms, test, true),
            path.assuming(&mut self.terms, test, false),
        );
        let ends = [self.list(frame, then, first)?, self.list(frame, otherwise, second)?];
        let mut end = ends.into_iter().flatten().reduce(|a, b| a.join(&mut self.terms, b));
        // With no jump, any path that has ended was a panic, after which no value matters.
        if let Some(end) = end.as_mut().filter(|_| frame.jumps.len() == earlier) {
            end.forget(depth);
        }
        Ok(end)
    }

    /// Joins a path with those that have taken an `exit`, among all but the `earlier` jumps.
    fn gather(
        &mut self,
        frame: &mut Frame,
        earlier: usize,
        exit: Exit,
        path: Option<Path>,
    ) -> Option<Path> {
        let jumps = Vec::from_iter(frame.jumps.extract_if(earlier.., |(own, _)| *own == exit));
        // The last to part are the first to meet.
        let paths = path.into_iter().chain(jumps.into_iter().rev().map(|(_, path)| path));
        paths.reduce(|a, b| a.join(&mut self.terms, b))
    }

    /// Returns the path after a call and its result, unless it panics.
    fn call(
        &mut self,
        number: usize,
        arguments: Vec<Vec<Cell>>,
        mut path: Path,
    ) -> Traced<Option<(Path, Vec<Cell>)>> {
        let function = &self.program.functions[number];
        let is_empty = |ty: &Type| Layout::of(Type::of(ty.shape)).size == 0;
        let parameters = &function.locals[..function.parameters];
        if function.result.scalar().is_some()
            && parameters.iter().all(|ty| ty.scalar().is_some() || is_empty(ty))
        {
            let scalars = parameters.iter().zip(&arguments).filter(|(ty, _)| !is_empty(ty));
            let operands =
                scalars.map(|(&ty, cells)| self.term(cells[0], ty)).collect::<Traced<Vec<_>>>()?;
            if operands.iter().any(|&operand| self.terms.integer(operand).is_none()) {
                let result =
                    self.terms.add(Origin::Call(number), &operands, function.result, path.guard());
                self.effects.extend(self.can_fault[number].then_some(result));
                return Ok(Some((path, vec![Cell::Scalar(result)])));
            }
        }
        let depth = path.depth();
        let mut frame = Frame::enter(&mut path, &function.locals, arguments);
        let end = self.list(&mut frame, &function.body, path)?;
        Ok(self.gather(&mut frame, 0, Exit::Return, end).map(|mut path| {
            let result = path.locals.pop().flatten().map(Rc::unwrap_or_clone);
            path.locals.truncate(frame.base);
            path.forget(depth);
            (path, result.unwrap_or_else(|| vec![Cell::Unset; scalar_count(function.result)]))
        }))
    }

    fn effect(&mut self, origin: Origin, operands: &[Term], ty: Type, path: &Path) -> Term {
        let term = self.terms.add(origin, operands, ty, path.guard());
        self.effects.push(term);
        term
    }

    fn evaluate(
        &mut self,
        frame: &Frame,
        path: &Path,
        operation: &Operation,
        ty: Type,
    ) -> Traced<Vec<Cell>> {
        let cell = match operation {
            Operation::Copy(source) => return self.read(frame, path, source),
            Operation::Constant(words) => return Ok(self.constants(ty, words.iter().copied())),
            Operation::Zero => {
                return Ok(self.constants(ty, std::iter::repeat_n(0, scalar_count(ty))));
            }
            Operation::Repeat(element) => {
                let cells = self.read(frame, path, element)?;
                return Ok(cells.repeat(scalar_count(ty) / cells.len()));
            }
            Operation::Borrow(place) => {
                self.locate(frame, path, place)?.map_or(Cell::Unset, Cell::Reference)
            }
            Operation::Static(words) => Cell::Reference(self.table(ty, words)?),
            Operation::Unsize(array) => {
                let (Shape::Array(_, len), Some(target)) =
                    (array.ty.shape, self.locate(frame, path, array)?)
                else {
                    return Err(Untraceable);
                };
                Cell::Reference(Target { len: Some(self.terms.size(*len)), ..target })
            }
            Operation::Length(slice) => Cell::Scalar(self.slice(frame, path, slice)?.1),
            Operation::Subslice([slice, start, end]) => {
                let (Shape::Slice(element), (whole, len)) =
                    (ty.shape, self.slice(frame, path, slice)?)
                else {
                    return Err(Untraceable);
                };
                let bounds =
                    [self.scalar(frame, path, start)?, self.scalar(frame, path, end)?, len];
                match bounds.map(|bound| self.terms.natural(bound)) {
                    [Some(first), Some(end), Some(len)] if first < end && end <= len => {
                        let start = self.element(whole, *element, bounds[0])?;
                        Cell::Reference(Target { start, len: Some(self.terms.size(end - first)) })
                    }
                    _ => return Err(Untraceable),
                }
            }
            Operation::Primitive(primitive, operands) => {
                let operands = operands.iter().map(|operand| self.scalar(frame, path, operand));
                let operands = operands.collect::<Traced<Vec<_>>>()?;
                let kind = ty.scalar().ok_or(Untraceable)?;
                let can_fault =
                    primitive.can_fault() && matches!(kind, Kind::Signed(_) | Kind::Unsigned(_));
                Cell::Scalar(match self.terms.fold(*primitive, &operands, ty) {
                    Some(constant) => constant,
                    None if can_fault => {
                        self.effect(Origin::Primitive(*primitive), &operands, ty, path)
                    }
                    None => self.terms.apply(*primitive, &operands, ty),
                })
            }
            Operation::CheckIndex(index, len) => {
                let operands = [self.scalar(frame, path, index)?, self.scalar(frame, path, len)?];
                Cell::Scalar(match operands.map(|operand| self.terms.natural(operand)) {
                    [Some(index), Some(len)] if index < len => operands[0],
                    _ => self.effect(Origin::CheckIndex, &operands, ty, path),
                })
            }
            Operation::Call(..) => unreachable!("a call is traced as a statement"),
        };
        Ok(vec![cell])
    }
}

impl<'a> Frame<'a> {
    fn enter(path: &mut Path, locals: &'a [Type], arguments: Vec<Vec<Cell>>) -> Self {
        let base = path.locals.len();
        path.locals.extend(arguments.into_iter().map(|cells| Some(Rc::new(cells))));
        path.locals.resize(base + locals.len() + 1, None);
        Self { base, locals, jumps: Vec::new() }
    }
}
