//! Blocks, branches and loops.

use super::pattern::Test;
use super::{Flow, Halt, Lowering};
use crate::data::Value;
use crate::ir::{Operation, Place, Primitive, Statement};
use crate::twin::{Arm, Node, Pattern};

impl Lowering<'_> {
    pub(super) fn control(&mut self, node: &Node) -> Flow<Place> {
        match *node {
            Node::Block(statements, tail) => {
                self.run(statements)?;
                self.expression(tail).map(|value| self.snapshot(value))
            }
            Node::Let(ref pattern, value, otherwise) => {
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
                self.choose(condition, |l| l.expression(then), |l| l.expression(otherwise))
            }
            Node::Match(value, arms) => self.expression(value).and_then(|on| self.arms(&on, arms)),
            Node::For { ref pattern, bounds, inclusive, body } => {
                self.count(pattern, bounds, inclusive, body)
            }
            Node::Loop(body) => self.repeat(|lowering| {
                lowering.stop_after_fault();
                lowering.expression(body)
            }),
            Node::Break(depth) => self.break_out(depth),
            Node::Continue(depth) => {
                let (label, _) = self.loops[self.loops.len() - 1 - depth];
                self.jump(Statement::Continue(label))
            }
            Node::Return(value) => self.leave(value),
            _ => unreachable!("`expression` lowers every other node"),
        }
    }

    /// Returns the value of `node` from the function.
    pub(super) fn leave(&mut self, node: &Node) -> Flow<Place> {
        // Returning copies the value, so a block need not.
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

    fn break_out(&mut self, depth: usize) -> Flow<Place> {
        let position = self.loops.len() - 1 - depth;
        self.loops[position].1 = true;
        self.jump(Statement::Break(self.loops[position].0))
    }

    /// The value of one of two branches. The first that has a value decides its type.
    fn choose(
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

    fn arms(&mut self, value: &Place, arms: &[Arm]) -> Flow<Place> {
        let (arm, rest) = arms.split_first().ok_or(Halt::Diverges)?;
        let test = self.matches(&arm.pattern, value.clone())?;
        let test = match &arm.guard {
            Some(guard) => self.and_then(test, |lowering| lowering.guard(guard))?,
            None => test,
        };
        match test {
            // rustc has checked that the last arm takes all that is left.
            Some(matched) if !rest.is_empty() => {
                self.choose(matched, |l| l.expression(&arm.value), |l| l.arms(value, rest))
            }
            _ => self.expression(&arm.value).map(|value| self.snapshot(value)),
        }
    }

    fn guard(&mut self, guard: &Node) -> Flow<Test> {
        self.expression(guard).map(|held| Some(self.snapshot(held)))
    }

    fn stop_after_fault(&mut self) {
        // No reference will do as "any value".
        if !self.result.borrows() {
            self.statements.push(Statement::StopAfterFault);
        }
    }

    fn repeat(&mut self, body: impl FnOnce(&mut Self) -> Flow<Place>) -> Flow<Place> {
        self.labels += 1;
        self.loops.push((self.labels, false));
        let (statements, _) = self.nested(body)?;
        let (label, is_left) = self.loops.pop().expect("it was pushed above");
        self.statements.push(Statement::Loop(label, statements));
        if is_left { Ok(self.unit()) } else { Err(Halt::Diverges) }
    }

    /// `for` over a range. The bounds are read once, and the counter moves on before the body
    /// runs, so that `continue` needs no care.
    fn count(
        &mut self,
        pattern: &Pattern,
        [start, end]: &[Node; 2],
        inclusive: bool,
        body: &Node,
    ) -> Flow<Place> {
        let is_fixed = start.is_constant() && end.is_constant();
        let next = self.expression(start).map(|start| self.snapshot(start))?;
        let end = self.expression(end).map(|end| self.snapshot(end))?;
        let compare = |lowering: &mut Self, comparison| {
            lowering.primitive(comparison, vec![next.clone(), end.clone()], bool::TYPE)
        };
        // `..=` may end at the type's maximum, where the counter wraps, so it looks ahead.
        let more = inclusive.then(|| compare(self, Primitive::Le)).transpose()?;
        self.repeat(|lowering| {
            if !is_fixed {
                lowering.stop_after_fault();
            }
            let goes_on = more.clone().map_or_else(|| compare(lowering, Primitive::Lt), Ok)?;
            lowering.choose(goes_on, |l| Ok(l.unit()), |l| l.break_out(0))?;
            if let Some(more) = &more {
                compare(lowering, Primitive::Lt).and_then(|below| lowering.store(more, below))?;
            }
            let current = lowering.compute(next.ty, Operation::Copy(next.clone()));
            let one = lowering.scalar(next.ty, 1);
            lowering.assign(&next, Operation::Primitive(Primitive::Add, vec![next.clone(), one]));
            lowering.matches(pattern, current)?;
            lowering.expression(body)
        })
    }
}
