//! Sends a fresh `None` straight to the jump that it leads to.
//!
//! An iterator's `next` makes an `Option`, and its loop then tests that. NVRTC does not join the
//! two branches, so it would find no count for the loop, not unroll it, and keep the arrays that
//! it indexes in memory instead of registers.

use std::collections::HashSet;

use crate::data::Shape;
use crate::device::ir::{Label, Operation, Place, Statement, Step};

/// The code that runs when a list of statements ends.
#[derive(Clone, Copy)]
enum Frame<'a> {
    /// The statements after a branch, or after the block with this label.
    Rest(&'a [Statement], Option<Label>),
    /// The next iteration of a loop, which the search does not follow.
    NextIteration,
}

/// Returns `body` with each fresh `None` sent straight to its jump.
pub(super) fn take_shortcuts(body: &[Statement]) -> Vec<Statement> {
    rewrite(body, &[])
}

fn rewrite(statements: &[Statement], outer: &[Frame]) -> Vec<Statement> {
    let mut rewritten = Vec::new();
    for (position, statement) in statements.iter().enumerate() {
        let rest = &statements[position + 1..];
        let within = |body, frames: &[Frame]| rewrite(body, &[outer, frames].concat());
        rewritten.push(match statement {
            Statement::If(condition, then, otherwise) => {
                let after = [Frame::Rest(rest, None)];
                Statement::If(condition.clone(), within(then, &after), within(otherwise, &after))
            }
            Statement::Block(label, body) => {
                Statement::Block(*label, within(body, &[Frame::Rest(rest, Some(*label))]))
            }
            Statement::Loop(label, body) => Statement::Loop(
                *label,
                within(body, &[Frame::Rest(rest, Some(*label)), Frame::NextIteration]),
            ),
            _ => match shortcut(&statements[position..], outer) {
                Some(way) => return [rewritten, way].concat(),
                None => statement.clone(),
            },
        });
    }
    rewritten
}

/// Finds the shortcut for `statements`, if they begin by making a `None`. It consists of the copies
/// on that value's way, and then the last jump that the tests of the value lead to.
fn shortcut<'a>(mut statements: &'a [Statement], outer: &[Frame<'a>]) -> Option<Vec<Statement>> {
    let Statement::Assign(Place { ty, .. }, Operation::Zero) = statements[0] else { return None };
    let Shape::Option(_) = ty.shape else { return None };

    // This set holds the locals that are known to be `None` or `false`.
    let mut zeros = HashSet::new();
    let is_zero = |zeros: &HashSet<_>, place: &Place| {
        zeros.contains(&place.local) && matches!(place.path[..], [] | [(_, Step::IsSome)])
    };
    // The walk enters no block and no loop, so each jump on it can also be made from its start.
    let (mut frames, mut copies, mut has_branched, mut found) =
        (outer.to_vec(), vec![], false, None);
    loop {
        let Some(statement) = statements.split_off_first() else {
            let Some(Frame::Rest(rest, _)) = frames.pop() else { return found };
            statements = rest;
            continue;
        };
        match statement {
            Statement::Assign(place, operation) if place.path.is_empty() => {
                match operation {
                    Operation::Zero => zeros.insert(place.local),
                    Operation::Copy(source) if is_zero(&zeros, source) => zeros.insert(place.local),
                    Operation::Copy(_) | Operation::Constant(_) => zeros.remove(&place.local),
                    _ => return found,
                };
                copies.push(statement.clone());
            }
            Statement::If(condition, _, otherwise) if is_zero(&zeros, condition) => {
                frames.push(Frame::Rest(statements, None));
                (statements, has_branched) = (otherwise, true);
            }
            Statement::Break(label) => {
                if std::mem::take(&mut has_branched) {
                    found = Some([&copies[..], std::slice::from_ref(statement)].concat());
                }
                let is_left =
                    |frame: &Frame| matches!(frame, Frame::Rest(_, Some(own)) if own == label);
                frames.truncate(frames.iter().rposition(is_left)? + 1);
                statements = &[];
            }
            _ => return found,
        }
    }
}
