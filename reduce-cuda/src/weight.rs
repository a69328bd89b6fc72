//! A rough count of the instructions that a reducer's code compiles to.

use reduce_core::data::Kind;
use reduce_core::ir::{Operation, Primitive, Program, Statement};

/// The compiler unrolls a short loop, and most loops of device code are short.
const TURNS: usize = 3;

/// The weight of `push`, with all that it calls.
pub fn of_push(program: &Program) -> usize {
    let mut functions = Vec::new();
    for function in &program.functions {
        functions.push(of_list(&function.body, &functions));
    }
    let [_, push, ..] = program.entries;
    functions[push]
}

fn of_list(statements: &[Statement], functions: &[usize]) -> usize {
    let of = |statements| of_list(statements, functions);
    let weights = statements.iter().map(|statement| match statement {
        Statement::Assign(_, Operation::Call(number, _)) => functions[*number],
        Statement::Assign(place, Operation::Primitive(primitive, _)) => {
            of_primitive(*primitive, place.ty.scalar())
        }
        Statement::If(_, then, otherwise) => of(then).saturating_add(of(otherwise)),
        Statement::Loop(_, body) => of(body).saturating_mul(TURNS),
        Statement::Block(_, body) => of(body),
        _ => 0,
    });
    weights.fold(0, usize::saturating_add)
}

fn of_primitive(primitive: Primitive, result: Option<Kind>) -> usize {
    let words = result.map_or(1, |kind| kind.size().div_ceil(4));
    match primitive {
        Primitive::Div | Primitive::Rem | Primitive::Sqrt => 16 * words,
        _ if !primitive.is_exact() => 32 * words,
        _ => 1,
    }
}
