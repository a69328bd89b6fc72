//! Estimates the instructions that a reducer's code compiles to.

use reduce_core::data::{Kind, Shape, Type};
use reduce_core::device::ir::{
    Operation, Place, Primitive, Program, Statement, Step, constant_after,
};

use super::layout::Layout;
use super::parts::MAX_REGISTER_BYTES;

/// How far a loop is unrolled, judged by the arrays that it indexes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turns {
    /// The loop indexes no array. The compiler unrolls a short loop, and most loops of device code are short.
    Unknown,
    /// The compiler unrolls the loop to keep an array of this length in registers.
    Over(usize),
    /// An array lies in local memory anyway. Left alone, the compiler would still unroll the loop whole,
    /// and take minutes over two nested ones.
    InMemory,
}

impl Turns {
    /// A loop over memory is unrolled this far, which is enough to remove one over a pixel's channels.
    pub const UNROLLED_IN_MEMORY: usize = 4;

    pub fn of(body: &[Statement]) -> Self {
        let of_statement = |statement: &Statement| match statement {
            Statement::Assign(target, Operation::Copy(source) | Operation::Borrow(source)) => {
                Self::of_place(target).max(Self::of_place(source))
            }
            Statement::Assign(_, Operation::Primitive(_, places) | Operation::Call(_, places)) => {
                places.iter().map(Self::of_place).max().unwrap_or(Self::Unknown)
            }
            Statement::If(_, then, otherwise) => Self::of(then).max(Self::of(otherwise)),
            Statement::Block(_, body) | Statement::Loop(_, body) => Self::of(body),
            _ => Self::Unknown,
        };
        body.iter().map(of_statement).max().unwrap_or(Self::Unknown)
    }

    fn of_place(place: &Place) -> Self {
        let is_large = |&(ty, _): &(Type, Step)| Layout::of(ty).size > MAX_REGISTER_BYTES;
        let length = |&(ty, step): &(Type, Step)| match (ty.shape, step) {
            (Shape::Array(_, len), Step::Index(_)) => Some(*len),
            _ => None,
        };
        match place.path.iter().filter_map(length).max() {
            None => Self::Unknown,
            Some(_) if place.path.iter().any(is_large) => Self::InMemory,
            Some(len) => Self::Over(len),
        }
    }

    fn copies(self) -> usize {
        match self {
            Self::Unknown => 3,
            Self::Over(len) => len,
            // This count keeps the function from being inlined, after which the compiler takes minutes too.
            Self::InMemory => 1024,
        }
    }
}

/// Estimates the instructions of each function, with all that it calls.
pub fn of_functions(program: &Program) -> Vec<usize> {
    let mut functions = Vec::new();
    for function in &program.functions {
        functions.push(of_list(&function.body, &functions));
    }
    functions
}

/// Estimates the instructions of all work for a row or a group, unless the code has a loop.
pub fn of_step(program: &Program) -> Option<usize> {
    /// The instructions that read a row and walk the tree.
    const OVERHEAD: usize = 8;

    let estimates = (!program.has_loop()).then(|| of_functions(program))?;
    let merges = program.members.iter().map(|member| member.merge);
    let functions = merges.chain([program.push, program.finish]).map(|number| estimates[number]);
    let bytes = program.arrays.iter().map(|array| Layout::of(array.ty).size);
    Some(functions.chain(bytes).fold(OVERHEAD, usize::saturating_add))
}

fn of_list(statements: &[Statement], functions: &[usize]) -> usize {
    let of = |statements| of_list(statements, functions);
    let estimates = statements.iter().enumerate().map(|(position, statement)| match statement {
        Statement::Assign(_, Operation::Call(number, _)) => functions[*number],
        Statement::Assign(place, Operation::Primitive(primitive, _)) => {
            of_primitive(*primitive, place.ty.scalar())
        }
        // A value that is too large for registers is copied word by word.
        Statement::Assign(place, _) => match Layout::of(place.ty).size {
            ..=MAX_REGISTER_BYTES => 0,
            bytes => bytes,
        },
        Statement::Accumulate(counter, _) | Statement::CheckedAccumulate(counter, _) => {
            Layout::of(counter.ty).size
        }
        Statement::Increment(_) => 2,
        Statement::Update(..) => 16,
        // The compiler drops the other branch of a constant condition.
        Statement::If(condition, then, otherwise) => {
            match constant_after(&statements[..position], condition) {
                Some(holds) => of(if holds { then } else { otherwise }),
                None => of(then).saturating_add(of(otherwise)),
            }
        }
        Statement::Loop(_, body) => of(body).saturating_mul(Turns::of(body).copies()),
        Statement::Block(_, body) => of(body),
        _ => 0,
    });
    estimates.fold(0, usize::saturating_add)
}

fn of_primitive(primitive: Primitive, result: Option<Kind>) -> usize {
    let words = result.map_or(1, |kind| kind.size().div_ceil(4));
    match primitive {
        Primitive::Div | Primitive::Rem | Primitive::Sqrt => 16 * words,
        _ if primitive.can_fault() => 4 * words,
        _ => 1,
    }
}
