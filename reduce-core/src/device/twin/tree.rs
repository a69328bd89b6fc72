//! A device function's syntax, as constant data, and the facts that give it types.

use super::evaluated::Evaluator;
use super::{Site, Twin};
use crate::data::Type;
use crate::device::ir::Primitive;

/// A whole function.
pub struct Tree {
    pub name: &'static str,
    /// Whether the function restates another crate's code.
    pub is_mirror: bool,
    /// Whether the function takes `&mut self`.
    pub changes_receiver: bool,
    /// Whether the function's crate is built with overflow checks.
    pub checks_overflow: bool,
    pub parameters: &'static [Pattern],
    pub body: Node,
}

/// What rustc found out about one node of one instantiation.
pub enum Fact {
    Type(Type),
    Constant(Type, Vec<u128>),
    /// A value that the host computes.
    Evaluated(Type, Evaluator),
    /// The function or method of a call.
    Call(Twin, Site),
    /// The impl of an operator or a conversion.
    Callee(Twin),
    /// Both operands are of rustc's own scalar types, even before generics are filled in.
    BuiltIn,
    /// No `#[device]` impl of the operator is in sight, so the operands' types must tell the rest.
    NotOverloaded,
}

/// The position of a fact.
type FactId = usize;
type Child = &'static Node;

/// An expression or a statement.
pub enum Node {
    Unit,
    Constant(FactId),
    /// The absent value of a `let` that is initialised later.
    Undefined(FactId),
    Variable(usize),
    Field(Child, &'static str),
    Index(Child, Child),
    Subslice {
        /// The type of a reference to the result.
        ty: FactId,
        base: Child,
        start: Option<Child>,
        end: Option<Child>,
        inclusive: bool,
    },
    Deref(Child),
    Borrow(Child),
    BorrowMut(Child),
    /// The value, at the type of a `let` annotation.
    Coerce(Child, FactId),
    Cast(Child, FactId),
    /// A call of `from` or `into`, with the value, the type of the result, and the impl.
    Convert(Child, FactId, FactId),
    /// An assignment, with a place and its new value.
    Assign(Child, Child),
    Operator(Primitive, FactId, &'static [Node]),
    /// A compound assignment.
    Update(Primitive, FactId, &'static [Node; 2]),
    And(Child, Child),
    Or(Child, Child),
    Call(FactId, &'static [Node]),
    Closure(&'static Closure),
    /// A call of a closure.
    Invoke(Child, &'static [Node]),
    /// A struct, tuple or array: its type, its members, and where the other members come from.
    Build(FactId, &'static [(&'static str, Node)], Option<Child>),
    /// A `Build` or a `Some` whose path is `Type::Name`, with that name. It may be a variant's.
    Named(&'static str, Child),
    Repeat(FactId, Child),
    Some(FactId, Child),
    None(FactId),
    /// A block, with its statements and the value after them.
    Block(&'static [Node], Child),
    /// A `let`, with its pattern, its value, and any `else` block.
    Let(Pattern, Child, Option<Child>),
    /// The `let` of a condition.
    Matches(Pattern, Child),
    If(Child, Child, Child),
    Match(Child, &'static [Arm]),
    For {
        pattern: Pattern,
        bounds: &'static [Node; 2],
        inclusive: bool,
        body: Child,
    },
    Loop(Child),
    /// A block with a label.
    Labelled(Child),
    /// Leaves this many inner loops and labelled blocks, and then one more with the value.
    Break(usize, Child),
    Continue(usize),
    Return(Child),
    Panic,
}

impl Node {
    /// Returns whether this node names a part of a constant.
    pub(super) fn is_within_constant(&self) -> bool {
        match self {
            Self::Index(base, _) | Self::Field(base, _) | Self::Subslice { base, .. } => {
                matches!(base, Self::Constant(_)) || base.is_within_constant()
            }
            _ => false,
        }
    }

    /// Returns whether evaluating this node certainly writes to no variable.
    pub(super) fn only_reads(&self) -> bool {
        match self {
            Self::Unit | Self::Constant(_) | Self::Variable(_) => true,
            Self::Field(inner, _)
            | Self::Deref(inner)
            | Self::Borrow(inner)
            | Self::BorrowMut(inner) => inner.only_reads(),
            Self::Index(array, index) => array.only_reads() && index.only_reads(),
            _ => false,
        }
    }
}

pub struct Closure {
    /// The closure's type. It is absent if the closure is an argument, because the parameter then
    /// has the type, and a slot would hide from rustc what signature is expected.
    pub ty: Option<FactId>,
    /// The outer variables that the closure may use.
    pub captured: &'static [usize],
    /// Whether the closure copies the variables that it captures. Otherwise it shares them.
    pub is_move: bool,
    pub parameters: &'static [Pattern],
    pub body: Node,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub value: Node,
}

pub enum Pattern {
    Any,
    Bind {
        variable: usize,
        binding: Binding,
        /// Whether an earlier alternative of an `Or` binds the same variable.
        again: bool,
    },
    Deref(&'static Pattern),
    Fields(&'static [(&'static str, Pattern)]),
    /// A pattern of members by position, with those before any `..` and those after it.
    Sequence(&'static [Pattern], Option<&'static [Pattern]>),
    /// `Fields` or a `Sequence` whose path is `Type::Name`, with that name. It may be a variant's.
    Named(&'static str, &'static Pattern),
    Some(&'static Pattern),
    None,
    /// A literal, a constant or a range, as comparisons that must all hold.
    Compare(&'static [(Primitive, Limit)]),
    /// The two sides of `@`.
    Both(&'static [Pattern; 2]),
    Or(&'static [Pattern]),
}

#[derive(Clone, Copy)]
pub enum Binding {
    /// Binds by reference if the name lies below a reference that no `&` matched, and otherwise by
    /// value.
    Default,
    /// By value, as `mut` binds before edition 2024. These two mean the same:
    ///
    /// ```edition2021
    /// # extern crate reduce_core as reducible;
    /// # use reducible::algebra::adaptors::{Direct, Map, Pipeline};
    /// # use reducible::{Reducer, device::ir::Program, reducers::Sum, shape::table::Array};
    /// # use reduce_derive::device_fn;
    /// # fn ir<R: Reducer<(u8,)>>(_: R) -> String {
    /// #     let functions = Program::of::<Array<(u8,)>, R>().unwrap().functions;
    /// #     let closure = functions.iter().find(|function| function.name == "closure");
    /// #     format!("{:?}", closure.unwrap().body)
    /// # }
    /// let implicit = device_fn!(|pair: (u8,)| { let (mut a,) = &pair; a += 1; a });
    /// let explicit = device_fn!(|pair: (u8,)| { let &(mut a,) = &pair; a += 1; a });
    /// assert_eq!(ir(Map(Direct, implicit).fuse(Sum)), ir(Map(Direct, explicit).fuse(Sum)));
    /// ```
    Value,
    Reference,
    /// Binds as `ref mut` does.
    Mutable,
}

/// A value that a pattern compares with. No slot fits into a pattern, so a literal has no type yet.
pub enum Limit {
    /// An integer or a `bool`, in two's complement.
    Integer(u128),
    /// The bits of a float literal, as an `f32` and as an `f64`.
    Float(u32, u64),
    Constant(FactId),
}
