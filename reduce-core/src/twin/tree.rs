//! A device function's syntax, as constant data, and the facts that give it types.

use super::Twin;
use crate::Reducible;
use crate::data::Type;
use crate::ir::Primitive;

/// A whole function.
pub struct Tree {
    pub name: &'static str,
    pub parameters: &'static [Pattern],
    pub body: Node,
}

/// What rustc found out about one node of one instantiation.
#[derive(Clone, Copy)]
pub enum Fact<'a> {
    Type(Type),
    Constant(Type, &'a dyn Constant),
    Callee(Twin),
    /// Both operands are of rustc's own scalar types, even before generics are filled in.
    BuiltIn,
    /// The operator has no `#[device]` impl, so its operands must be scalars.
    NotOverloaded,
}

/// A value of any `Reducible` type.
pub trait Constant {
    fn words(&self) -> Vec<u128>;
}

impl<T: Reducible> Constant for T {
    fn words(&self) -> Vec<u128> {
        let mut words = Vec::new();
        self.scatter(&mut words);
        words
    }
}

/// The position of a fact.
type FactId = usize;
type Child = &'static Node;

/// An expression or a statement.
pub enum Node {
    Unit,
    Constant(FactId),
    Variable(usize),
    Field(Child, &'static str),
    Index(Child, Child),
    Deref(Child),
    Borrow(Child),
    /// The value, at the type of a `let` annotation.
    Coerce(Child, FactId),
    Cast(Child, FactId),
    /// A place and its new value.
    Assign(Child, Child),
    Operator(Primitive, FactId, &'static [Node]),
    /// A compound assignment.
    Update(Primitive, FactId, &'static [Node; 2]),
    And(Child, Child),
    Or(Child, Child),
    Call(FactId, &'static [Node]),
    /// A struct, tuple or array: its type, its members, and where the other members come from.
    Build(FactId, &'static [(&'static str, Node)], Option<Child>),
    Repeat(FactId, Child),
    Some(FactId, Child),
    /// Statements, and the value after them.
    Block(&'static [Node], Child),
    /// A pattern, a value, and what to do if they do not match.
    Let(Pattern, Child, Child),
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
    /// Leaves this many inner loops and then one more.
    Break(usize),
    Continue(usize),
    Return(Child),
}

impl Node {
    /// Whether it is made of constants alone.
    pub(super) fn is_constant(&self) -> bool {
        match self {
            Self::Constant(_) => true,
            Self::Cast(inner, _) => inner.is_constant(),
            Self::Operator(_, _, operands) => operands.iter().all(Self::is_constant),
            _ => false,
        }
    }

    /// Whether evaluating it certainly writes to no variable.
    pub(super) fn only_reads(&self) -> bool {
        match self {
            Self::Unit | Self::Constant(_) | Self::Variable(_) => true,
            Self::Field(inner, _) | Self::Deref(inner) | Self::Borrow(inner) => inner.only_reads(),
            Self::Index(array, index) => array.only_reads() && index.only_reads(),
            _ => false,
        }
    }
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub value: Node,
}

pub enum Pattern {
    Any,
    Bind(usize),
    /// Binds by value, whatever the binding mode. These two mean the same:
    ///
    /// ```edition2021
    /// # extern crate reduce_core as reducible;
    /// # use reducible::adaptors::{Direct, Map, Pipeline};
    /// # use reducible::{Reducer, ir::Program, reducers::Sum};
    /// # use reduce_derive::device_fn;
    /// # fn ir<R: Reducer<(u8,)>>(_: R) -> String {
    /// #     format!("{:?}", Program::of::<(u8,), R>().unwrap())
    /// # }
    /// let implicit = device_fn!(|pair: (u8,)| { let (mut a,) = &pair; a += 1; a });
    /// let explicit = device_fn!(|pair: (u8,)| { let &(mut a,) = &pair; a += 1; a });
    /// assert_eq!(ir(Map(Direct, implicit).fuse(Sum)), ir(Map(Direct, explicit).fuse(Sum)));
    /// ```
    BindCopy(usize),
    Deref(&'static Pattern),
    Members(&'static [(&'static str, Pattern)]),
    Some(&'static Pattern),
    None,
    /// An integer or `bool` literal, in two's complement.
    Equals(u128),
}
