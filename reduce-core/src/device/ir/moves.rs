//! Saves the copies of large values that Rust moves. A GPU would make each in local memory, which the driver reserves for every thread.

use super::usage::for_each_statement;
use super::{Function, Operation, Place, Statement, Step};

/// A smaller value is copied in registers.
const LARGE_BYTES: usize = 256;

/// Has each call with a large result write that straight to the place to which it would be copied next.
pub(super) fn build_in_place(function: &mut Function) {
    fn rewrite(original: &Function, statements: &mut Vec<Statement>) {
        for position in (0..statements.len()).rev() {
            match &mut statements[position..] {
                [Statement::If(_, then, otherwise), ..] => {
                    [then, otherwise].into_iter().for_each(|list| rewrite(original, list))
                }
                [Statement::Loop(_, body) | Statement::Block(_, body), ..] => {
                    rewrite(original, body)
                }
                [
                    Statement::Assign(result, Operation::Call(_, arguments)),
                    Statement::Assign(target, Operation::Copy(source)),
                    ..,
                ] if is_large(result)
                    && (&*result, result.path.len()) == (&*source, 0)
                    && mentions(original, result.local).len() == 2
                    && is_private(original, target)
                    && arguments.iter().all(|argument| argument.local != target.local) =>
                {
                    *result = target.clone();
                    statements.remove(position + 1);
                }
                _ => {}
            }
        }
    }

    if function.locals.iter().any(|ty| ty.packed_size() > LARGE_BYTES) {
        rewrite(&function.clone(), &mut function.body);
    }
}

/// Marks the large state that `finish` takes as moved, and so each parameter that gets nothing but a part of such a one for good.
pub(super) fn move_state(functions: &mut [Function], finish: usize) {
    const STATE: usize = 1;

    // Each function stands after those that it calls.
    for callee in (0..=finish).rev() {
        let mut calls = Vec::new();
        for caller in &functions[callee + 1..] {
            for_each_statement(&caller.body, &mut |statement| match statement {
                Statement::Assign(_, Operation::Call(number, arguments)) if *number == callee => {
                    calls.push((caller, statement, arguments))
                }
                _ => {}
            });
        }
        let is_moved = |&parameter: &usize| {
            let is_given = |&(caller, call, arguments): &(&Function, &Statement, &Vec<Place>)| {
                let argument = &arguments[parameter];
                let overlaps = |other: &&Place| {
                    argument
                        .path
                        .iter()
                        .zip(&other.path)
                        .all(|((_, a), (_, b))| a == b || matches!(b, Step::Index(_)))
                };
                caller.moved.contains(&argument.local)
                    && is_private(caller, argument)
                    && mentions(caller, argument.local)
                        .iter()
                        .map(|(place, _)| place)
                        .filter(overlaps)
                        .count()
                        == 1
                    && !is_repeated(caller, call)
            };
            let is_reached = if callee == finish { parameter == STATE } else { !calls.is_empty() };
            is_reached
                && functions[callee].locals[parameter].packed_size() > LARGE_BYTES
                && calls.iter().all(is_given)
        };
        functions[callee].moved = (0..functions[callee].parameters).filter(is_moved).collect();
    }
}

fn is_large(place: &Place) -> bool {
    place.ty.packed_size() > LARGE_BYTES
}

/// Whether only fields lead to a place, from a local to which no pointer exists.
fn is_private(function: &Function, place: &Place) -> bool {
    place.path.iter().all(|&(_, step)| matches!(step, Step::Member(_) | Step::Value))
        && mentions(function, place.local).iter().all(|&(_, is_borrowed)| !is_borrowed)
}

/// Whether a statement of `function` stands in a loop.
fn is_repeated(function: &Function, statement: &Statement) -> bool {
    let mut is_found = false;
    for_each_statement(&function.body, &mut |outer| {
        if let Statement::Loop(_, body) = outer {
            for_each_statement(body, &mut |inner| is_found |= std::ptr::eq(inner, statement));
        }
    });
    is_found
}

/// Each place within a `local` that a function names, and whether it borrows that.
fn mentions(function: &Function, local: usize) -> Vec<(Place, bool)> {
    let mut all = Vec::new();
    for_each_statement(&function.body, &mut |statement| match statement {
        Statement::Assign(target, operation) => {
            let is_borrowed = matches!(operation, Operation::Borrow(_) | Operation::Unsize(_));
            all.push((target.clone(), false));
            all.extend(
                operation
                    .clone()
                    .operands_mut()
                    .into_iter()
                    .map(|place| (place.clone(), is_borrowed)),
            );
        }
        Statement::Accumulate(a, b)
        | Statement::CheckedAccumulate(a, b)
        | Statement::Update(_, a, b) => {
            all.extend([(a.clone(), false), (b.clone(), false)]);
        }
        Statement::Increment(place) | Statement::If(place, ..) | Statement::Return(place) => {
            all.push((place.clone(), false))
        }
        Statement::Loop(..)
        | Statement::Block(..)
        | Statement::Panic
        | Statement::Break(_)
        | Statement::Continue(_) => {}
    });
    all.retain(|(place, _)| place.local == local);
    all
}
