//! The typed IR: a reducer and all that it calls, as monomorphic functions over typed locals.
//!
//! Rust's evaluation order, auto-ref, patterns and overloading are already resolved here, so a
//! backend prints each statement as it stands.

mod primitive;

pub use primitive::Primitive;

use crate::data::{Type, Value};
use crate::input::Table;
use crate::twin::{Builder, twin_of};
use crate::{Error, Reducer};

/// A reducer's code.
#[derive(Debug)]
pub struct Program {
    /// Every function, each after those that it calls.
    pub functions: Vec<Function>,
    /// The type of the items that `push` receives.
    pub item: Type,
    /// Where in an item, taken as local 0, the value from each of the input's arrays goes.
    pub arrays: Vec<Place>,
    /// The type of the reducer itself.
    pub reducer: Type,
    /// `Reducer::State`.
    pub state: Type,
    /// `Reducer::Output`.
    pub output: Type,
    /// `Reducer::ANY_ORDER`.
    pub any_order: bool,
    /// Whether all its primitives give the same bits on every backend.
    pub is_exact: bool,
    /// Where `identity`, `push`, `merge` and `finish` stand among the functions.
    pub entries: [usize; 4],
}

impl Program {
    /// Lowers `R`, or names the part of it that only the CPU can run.
    pub fn of<L: Table, R: Reducer<L::Row>>() -> Result<Self, Error> {
        let mut builder = Builder::default();
        let entries = builder.entries([
            twin_of(|r: &R| r.identity_on_device()),
            twin_of(|(r, state, item): (&R, &mut R::State, L::Row)| {
                r.push_on_device(state, item, 0)
            }),
            twin_of(|(r, a, b): (&R, &mut R::State, &R::State)| r.merge_on_device(a, b)),
            twin_of(|(r, state): (&R, R::State)| r.finish_on_device(state)),
        ])?;
        let (item, mut arrays) = (<L::Row as Value>::TYPE, Vec::new());
        L::places(Place { local: 0, path: Vec::new(), ty: item }, &mut arrays);
        Ok(Self {
            is_exact: builder.is_exact(),
            functions: builder.into_functions(),
            item,
            arrays,
            reducer: R::TYPE,
            state: <R::State as Value>::TYPE,
            output: <R::Output as Value>::TYPE,
            any_order: R::ANY_ORDER,
            entries,
        })
    }
}

/// One instantiation of a device function.
#[derive(Debug)]
pub struct Function {
    /// Its name in Rust, which need not be unique.
    pub name: &'static str,
    /// The type of each local. All live as long as the call, and start with no value.
    pub locals: Vec<Type>,
    /// How many of the first locals are parameters.
    pub parameters: usize,
    /// The type of its result, which holds no reference.
    pub result: Type,
    /// Its statements.
    pub body: Vec<Statement>,
}

/// A step of a function.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Stores a result.
    Assign(Place, Operation),
    /// Runs the first list if the `bool` is true, and else the second.
    If(Place, Vec<Statement>, Vec<Statement>),
    /// Repeats its body until a `Break` with its label. The stand-in for a failed operation may
    /// keep that from coming, so after a fault a backend has to end the loop itself.
    Loop(Label, Vec<Statement>),
    /// Runs its body once, or up to a `Break` with its label.
    Block(Label, Vec<Statement>),
    /// Records a fault, and leaves the function with any value.
    Panic,
    /// Leaves a loop or a block.
    Break(Label),
    /// Starts a loop's next turn.
    Continue(Label),
    /// Leaves the function.
    Return(Place),
}

/// Tells the loops and blocks of a function apart.
pub type Label = usize;

/// What gives a value. Its type is that of the place that receives it.
#[derive(Clone, Debug)]
pub enum Operation {
    /// The value in a place.
    Copy(Place),
    /// A reference to a place.
    Borrow(Place),
    /// The bits of each scalar, in the order of `Reducible::scatter`.
    Constant(Vec<u128>),
    /// A value whose scalars and references are all zero.
    Zero,
    /// A reference to a constant array, or to a slice of as many elements as the bits make.
    Static(Vec<u128>),
    /// A whole array as a slice.
    Unsize(Place),
    /// The length of an array or a slice.
    Length(Place),
    /// A slice from a start to an end. If they are out of bounds, a fault and an empty slice.
    Subslice([Place; 3]),
    /// An array full of one value.
    Repeat(Place),
    /// An operation on scalars.
    Primitive(Primitive, Vec<Place>),
    /// A call of the function with this number.
    Call(usize, Vec<Place>),
    /// The index if it is below the length, and else a fault and zero. A backend therefore keeps
    /// element zero of every slice readable, even of an empty one.
    CheckIndex(Place, Place),
}

/// A local, or something reached from one.
#[derive(Clone, Debug)]
pub struct Place {
    /// The local's number.
    pub local: usize,
    /// The way from there, each step with the type that it starts from.
    pub path: Vec<(Type, Step)>,
    /// The type of what is reached.
    pub ty: Type,
}

/// One step into a value.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Through a reference.
    Deref,
    /// To a struct's field or an array's element, by position.
    Member(usize),
    /// To the element of an array or a slice, by the checked index in this local.
    Index(usize),
    /// To the value of an `Option`.
    Value,
    /// To the flag of an `Option`.
    IsSome,
}
