//! The result of a twin's emitter: the thing to call, or the reason why a GPU cannot call it.

use std::any::type_name;
use std::rc::Rc;

use super::{Fact, StandsFor, Tree};
use crate::data::{Type, Value};
use crate::device::ir::Primitive;
use crate::{Error, Reducible};

/// The result of an emitter.
pub type Emitted = Result<Callee, Error>;

/// Something that can be called, with its signature.
pub struct Callee {
    pub(super) target: Target,
    pub(super) parameters: Vec<Type>,
    pub(super) result: Type,
    pub(super) stands_for: StandsFor,
    /// Whether the callee takes the place of a float's own method.
    pub(super) is_portable: bool,
}

/// The operation that a call performs.
pub enum Target {
    /// Runs a function, with the facts of one instantiation.
    Body(&'static Tree, Rc<[Fact]>),
    Primitive(Primitive),
    /// Applies an operator, which is found from the types of its operands as in generic code. It
    /// overflows as the operators of the calling code do.
    Operator(Primitive),
    /// Gives whether the `cmp` of two values has this relation to `Equal`.
    TotalOrder(Primitive),
    /// Converts a value, as `From` or `NumCast` does.
    Convert,
    /// Gives the value with these scalars.
    Constant(Vec<u128>),
    /// Gives the length of a slice.
    Length,
    /// Gives the one field of a struct.
    Content,
    /// Compares its last argument with itself, field by field, which only a NaN fails.
    EqualsItself,
}

impl Target {
    pub fn body<const N: usize>(tree: &'static Tree, facts: [Fact; N]) -> Self {
        Self::Body(tree, facts.into())
    }

    pub(crate) fn constant<T: Reducible>(value: &T) -> Self {
        Self::Constant(words(value))
    }
}

pub(super) fn words<T: Reducible>(value: &T) -> Vec<u128> {
    let mut words = Vec::new();
    value.__scatter(&mut words);
    words
}

impl Callee {
    pub fn new(target: Target, parameters: &[Type], result: Type) -> Self {
        let parameters = parameters.to_vec();
        Self { target, parameters, result, stands_for: StandsFor::Itself, is_portable: false }
    }

    pub fn standing_for(self, stands_for: StandsFor) -> Self {
        Self { stands_for, ..self }
    }

    /// Returns a function of no parameters that gives `value`.
    pub(crate) fn constant<T: Reducible>(value: T) -> Self {
        Self::new(Target::constant(&value), &[], T::TYPE)
    }
}

/// Returns the error that the twin of a trait's method gives for an impl without `#[device]`.
pub fn host_only<T: ?Sized>(implemented: &str) -> Result<Callee, Error> {
    let ty = type_name::<T>();
    Err(Error::HostOnly(format!("add `#[device]` to `impl {implemented} for {ty}`")))
}

/// Checks that `T` is a built-in number, and not a user's struct with its own impl of a trait of
/// `num_traits`.
pub fn number<T: Value>() -> Result<(), Error> {
    T::TYPE.scalar().map(drop).ok_or_else(|| {
        let ty = type_name::<T>();
        Error::HostOnly(format!(
            "`{ty}` is used as a built-in number: give it `#[device]` methods of its own"
        ))
    })
}
