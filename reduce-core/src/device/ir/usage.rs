//! Finds out what a function uses: a parameter, other functions, or an operation that may fail.

use super::{Function, Operation, Place, Statement, Step};
use crate::data::Kind;

/// Returns whether the function `number` uses its `local`. Passing it to a local or a parameter
/// that is itself unused does not count.
pub(super) fn reads(functions: &[Function], number: usize, local: usize) -> bool {
    Search { functions, seen: Vec::new() }.reads(number, local)
}

struct Search<'a> {
    functions: &'a [Function],
    /// The pairs of a function and a local that the search has visited.
    seen: Vec<(usize, usize)>,
}

impl Search<'_> {
    fn reads(&mut self, number: usize, local: usize) -> bool {
        let is_new = !self.seen.contains(&(number, local));
        self.seen.push((number, local));
        is_new && self.any_reads(&self.functions[number].body, number, local)
    }

    fn any_reads(&mut self, statements: &[Statement], number: usize, local: usize) -> bool {
        let is_index =
            |place: &Place| place.path.iter().any(|&(_, step)| step == Step::Index(local));
        let touches = |place: &Place| place.local == local || is_index(place);
        let is_it = |place: &Place| place.local == local && place.path.is_empty();
        statements.iter().any(|statement| match statement {
            Statement::Assign(target, _) if !target.path.is_empty() && touches(target) => true,
            Statement::Assign(target, Operation::Copy(source))
                if is_it(source) && target.path.is_empty() =>
            {
                self.reads(number, target.local)
            }
            Statement::Assign(_, Operation::Call(callee, arguments)) => (arguments.iter().zip(0..))
                .any(
                    |(it, place)| if is_it(it) { self.reads(*callee, place) } else { touches(it) },
                ),
            Statement::Assign(_, operation) => {
                operation.clone().operands_mut().into_iter().any(|place| touches(place))
            }
            Statement::Accumulate(counter, amount)
            | Statement::Update(_, counter, amount)
            | Statement::CheckedAccumulate(counter, amount) => touches(counter) || touches(amount),
            Statement::Increment(place) | Statement::Return(place) => touches(place),
            Statement::If(condition, then, otherwise) => {
                touches(condition)
                    || self.any_reads(then, number, local)
                    || self.any_reads(otherwise, number, local)
            }
            Statement::Loop(_, body) | Statement::Block(_, body) => {
                self.any_reads(body, number, local)
            }
            Statement::Panic | Statement::Break(_) | Statement::Continue(_) => false,
        })
    }
}

/// Calls `each` with the statements, and with all those within them.
pub fn for_each_statement<'a>(statements: &'a [Statement], each: &mut dyn FnMut(&'a Statement)) {
    for statement in statements {
        each(statement);
        match statement {
            Statement::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|list| for_each_statement(list, each))
            }
            Statement::Loop(_, body) | Statement::Block(_, body) => for_each_statement(body, each),
            _ => {}
        }
    }
}

/// Returns whether any of the statements may be a fault, apart from the functions that they call.
pub(super) fn can_fault(statements: &[Statement]) -> bool {
    statements.iter().enumerate().any(|(position, statement)| match statement {
        Statement::Assign(place, Operation::Primitive(primitive, _)) => {
            primitive.can_fault()
                && matches!(place.ty.scalar(), Some(Kind::Signed(_) | Kind::Unsigned(_)))
        }
        Statement::Assign(_, operation) => {
            matches!(operation, Operation::CheckIndex(..) | Operation::Subslice(_))
        }
        Statement::If(condition, then, otherwise) => {
            match constant_after(&statements[..position], condition) {
                Some(holds) => can_fault(if holds { then } else { otherwise }),
                None => can_fault(then) || can_fault(otherwise),
            }
        }
        Statement::Loop(_, body) | Statement::Block(_, body) => can_fault(body),
        other => matches!(other, Statement::Panic | Statement::CheckedAccumulate(..)),
    })
}

/// Returns the value of a `condition` that the last of some statements has set to a constant.
pub fn constant_after(statements: &[Statement], condition: &Place) -> Option<bool> {
    match statements {
        [.., Statement::Assign(place, Operation::Constant(words))] if place == condition => {
            Some(words[..] == [1])
        }
        _ => None,
    }
}
