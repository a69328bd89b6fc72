//! Blocks, branches and loops.

use super::pattern::Test;
use super::{Exit, Flow, Halt, Lowering};
use crate::data::{Type, Value};
use crate::device::ir::{Operation, Place, Primitive, Statement};
use crate::device::twin::{Arm, Node};

impl Lowering<'_> {
    /// Lowers a control-flow node. A block or a branch gives its value at the type `wanted`, if
    /// there is one.
    pub(super) fn control(&mut self, node: &Node, wanted: Option<Type>) -> Flow<Place> {
        match *node {
            Node::Block(statements, tail) => {
                self.run(statements)?;
                self.value(tail, wanted).map(|value| self.snapshot(value))
            }
            Node::Let(ref pattern, value, None) => {
                self.expression(value).and_then(|value| self.bind(pattern, value))?;
                Ok(self.unit())
            }
            Node::Let(ref pattern, value, Some(otherwise)) => {
                let value = self.expression(value)?;
                if let Some(matched) = self.matches(pattern, value)? {
                    let (leave, _) = self.nested(|lowering| lowering.expression(otherwise))?;
                    self.statements.push(Statement::If(matched, Vec::new(), leave));
                }
                Ok(self.unit())
            }
            Node::Matches(ref pattern, value) => {
                let value = self.expression(value)?;
                Ok(self.matches(pattern, value)?.unwrap_or_else(|| self.scalar(bool::TYPE, 1)))
            }
            Node::And(a, b) => {
                let a = self.expression(a)?;
                self.choose(a, |l| l.expression(b), |l| Ok(l.scalar(bool::TYPE, 0)))
            }
            Node::Or(a, b) => {
                let a = self.expression(a)?;
                self.choose(a, |l| Ok(l.scalar(bool::TYPE, 1)), |l| l.expression(b))
            }
            Node::If(condition, then, otherwise) => {
                let condition = self.expression(condition)?;
                self.choose(condition, |l| l.value(then, wanted), |l| l.value(otherwise, wanted))
            }
            Node::Match(value, arms) => {
                self.expression(value).and_then(|on| self.arms(&on, arms, wanted))
            }
            Node::For { ref pattern, bounds: [start, end], inclusive, body } => {
                let start = self.expression(start).map(|start| self.snapshot(start))?;
                let end = self.expression(end).map(|end| self.snapshot(end))?;
                self.count(start, end, inclusive, |lowering, current| {
                    lowering.bind(pattern, current)?;
                    lowering.expression(body)
                })
            }
            Node::Loop(body) => self.repeat(|lowering| lowering.expression(body)),
            Node::Labelled(block) => self.breakable(None, |lowering| lowering.expression(block)),
            Node::Break(depth, value) => {
                let value = self.expression(value)?;
                self.break_out(self.exits.len() - 1 - depth, value)
            }
            Node::Continue(depth) => {
                self.jump(Statement::Continue(self.exits[self.exits.len() - 1 - depth].label))
            }
            Node::Return(value) => match self.returns_to {
                Some(exit) => self
                    .value(value, self.exits[exit].ty)
                    .and_then(|value| self.break_out(exit, value)),
                None => self.leave(value),
            },
            Node::Panic => self.jump(Statement::Panic),
            _ => unreachable!("`expression` lowers every other node"),
        }
    }

    pub(super) fn value(&mut self, node: &Node, wanted: Option<Type>) -> Flow<Place> {
        match wanted {
            Some(ty) => self.coerced(node, ty),
            None => self.expression(node),
        }
    }

    /// Lowers a `return` of the value of `node`.
    pub(super) fn leave(&mut self, node: &Node) -> Flow<Place> {
        // A `return` copies its value, so a block around that value need not copy it first.
        if let Node::Block(statements, tail) = node {
            self.run(statements)?;
            return self.leave(tail);
        }
        let value = self.coerced(node, self.result)?;
        self.jump(Statement::Return(value))
    }

    fn run(&mut self, statements: &[Node]) -> Flow<()> {
        statements.iter().try_for_each(|statement| self.expression(statement).map(drop))
    }

    fn jump(&mut self, jump: Statement) -> Flow<Place> {
        self.statements.push(jump);
        Err(Halt::Diverges)
    }

    /// Leaves `self.exits[exit]` with `value`.
    pub(super) fn break_out(&mut self, exit: usize, value: Place) -> Flow<Place> {
        let Exit { label, value: result, ty } = &self.exits[exit];
        let (label, ty) = (*label, ty.unwrap_or(value.ty));
        let result = result.clone().unwrap_or_else(|| self.declare(ty));
        self.store(&result, value)?;
        self.exits[exit].value = Some(result);
        self.jump(Statement::Break(label))
    }

    fn open_exit(&mut self, ty: Option<Type>) -> usize {
        self.labels += 1;
        self.exits.push(Exit { label: self.labels, value: None, ty });
        self.exits.len() - 1
    }

    /// Lowers `body` as something that a jump can leave. The value is that of `body`, or that of
    /// the jump.
    pub(super) fn breakable(
        &mut self,
        ty: Option<Type>,
        body: impl FnOnce(&mut Self) -> Flow<Place>,
    ) -> Flow<Place> {
        let exit = self.open_exit(ty);
        let (statements, unbroken) = self.nested(|lowering| {
            let value = body(lowering)?;
            if lowering.exits[exit].value.is_some() {
                return lowering.break_out(exit, value);
            }
            let ty = ty.unwrap_or(value.ty);
            lowering.coerce(value, ty).map(|value| lowering.snapshot(value))
        })?;
        let Exit { label, value, .. } = self.exits.pop().expect("it was opened above");
        match value {
            Some(_) => self.statements.push(Statement::Block(label, statements)),
            None => self.statements.extend(statements),
        }
        value.or(unbroken).ok_or(Halt::Diverges)
    }

    fn repeat(&mut self, body: impl FnOnce(&mut Self) -> Flow<Place>) -> Flow<Place> {
        self.open_exit(None);
        let (statements, _) = self.nested(body)?;
        let Exit { label, value, .. } = self.exits.pop().expect("it was opened above");
        self.statements.push(Statement::Loop(label, statements));
        value.ok_or(Halt::Diverges)
    }

    /// Lowers a choice between two branches. The first branch that has a value decides the type of
    /// the result.
    pub(super) fn choose(
        &mut self,
        condition: Place,
        then: impl FnOnce(&mut Self) -> Flow<Place>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Place>,
    ) -> Flow<Place> {
        let mut result = None;
        let mut keep = |lowering: &mut Self, value: Place| {
            let result = result.get_or_insert_with(|| lowering.declare(value.ty));
            lowering.store(result, value)
        };
        let (then, _) = self.nested(|l| then(l).and_then(|value| keep(l, value)))?;
        let (otherwise, _) = self.nested(|l| otherwise(l).and_then(|value| keep(l, value)))?;
        self.statements.push(Statement::If(condition, then, otherwise));
        result.ok_or(Halt::Diverges)
    }

    fn arms(&mut self, value: &Place, arms: &[Arm], wanted: Option<Type>) -> Flow<Place> {
        let (arm, rest) = arms.split_first().ok_or(Halt::Diverges)?;
        let test = match (&arm.guard, rest) {
            // rustc has checked that the last arm takes all that is left.
            (_, []) => self.bind(&arm.pattern, value.clone()).map(|()| None)?,
            (None, _) => self.matches(&arm.pattern, value.clone())?,
            (Some(guard), _) => {
                let test = self.matches(&arm.pattern, value.clone())?;
                self.and_then(test, |lowering| lowering.guard(guard))?
            }
        };
        match test {
            Some(matched) => self.choose(
                matched,
                |l| l.value(&arm.value, wanted),
                |l| l.arms(value, rest, wanted),
            ),
            None => self.value(&arm.value, wanted).map(|value| self.snapshot(value)),
        }
    }

    fn guard(&mut self, guard: &Node) -> Flow<Test> {
        self.expression(guard).map(|held| Some(self.snapshot(held)))
    }

    /// Lowers a loop that counts the temporary `next` up to `end`. The counter advances before the
    /// body runs, so that `continue` needs no special handling.
    pub(super) fn count(
        &mut self,
        next: Place,
        end: Place,
        inclusive: bool,
        body: impl FnOnce(&mut Self, Place) -> Flow<Place>,
    ) -> Flow<Place> {
        // `..=` may end at the type's maximum, where the counter wraps, so the loop keeps a flag
        // for whether more follows.
        let more = inclusive.then(|| self.test(Primitive::Le, &next, &end)).transpose()?;
        let exit = self.exits.len();
        self.repeat(|lowering| {
            let below = lowering.test(Primitive::Lt, &next, &end)?;
            let (goes_on, unit) = (more.clone().unwrap_or(below.clone()), lowering.unit());
            lowering.choose(goes_on, |l| Ok(l.unit()), |l| l.break_out(exit, unit))?;
            if let Some(more) = &more {
                lowering.store(more, below)?;
            }
            let current = lowering.compute(next.ty, Operation::Copy(next.clone()));
            lowering.increment(&next);
            body(lowering, current)
        })
    }
}
