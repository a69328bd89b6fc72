//! Finds the `#[device]` impl of an operator.
//!
//! Generated code calls `(&&&&Operands(..)).overload_fact()`. Method lookup peels one `&` at a
//! time, so the first of the four traits below that applies wins.

use super::{Fact, Slot, Twin};

macro_rules! markers {
    ($($name:ident)+) => {$(pub struct $name;)+};
}

markers!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Eq Ne Lt Le Gt Ge);
markers!(AddAssign SubAssign MulAssign DivAssign RemAssign);
markers!(BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);

/// Holds the twin of `Self Operator Right`. A unary operator's `Right` is `()`.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` cannot be used in device code",
    note = "add `#[device]` to its impl, or use it field by field"
)]
pub trait Overload<Operator, Right> {
    /// The operator's own, so that `Self::Output` keeps its meaning in the twin.
    type Output;

    fn twin() -> Twin;
}

/// A type that is certainly no scalar.
pub trait Composite {}

pub struct Operands<Operator, Left, Right>(pub Operator, pub Slot<Left>, pub Slot<Right>);

/// The scalars whose operators rustc compiles itself, and not as calls.
pub trait BuiltIn {}

macro_rules! built_in {
    ($($ty:ty)+) => {$(impl BuiltIn for $ty {})+};
}

built_in!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// Only between two of those does a compound assignment evaluate its right side first.
pub trait OfBuiltIns {
    fn overload_fact(&self) -> Fact<'static> {
        Fact::BuiltIn
    }
}

impl<O, L: BuiltIn, R: BuiltIn> OfBuiltIns for &&&Operands<O, L, R> {}

/// A composite must have a twin, which makes a missing one a compile error.
pub trait OfComposite<O, L, R> {
    fn overload_fact(&self) -> Fact<'static>
    where
        L: Overload<O, R>,
    {
        Fact::Callee(L::twin())
    }
}

impl<O, L: Composite, R> OfComposite<O, L, R> for &&Operands<O, L, R> {}

/// Anything else may have one, as in `f64 * Vector`.
pub trait OfOverloaded {
    fn overload_fact(&self) -> Fact<'static>;
}

impl<O, L: Overload<O, R>, R> OfOverloaded for &Operands<O, L, R> {
    fn overload_fact(&self) -> Fact<'static> {
        Fact::Callee(L::twin())
    }
}

/// What is left are half floats, references and type parameters, which lowering tells apart.
pub trait OfScalars {
    fn overload_fact(&self) -> Fact<'static> {
        Fact::NotOverloaded
    }
}

impl<O, L, R> OfScalars for Operands<O, L, R> {}
