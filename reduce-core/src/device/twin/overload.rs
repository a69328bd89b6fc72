//! Finds the `#[device]` impl of an operator or of `From`.
//!
//! Generated code calls `(&&&&Operands(..)).overload_fact()`. Method lookup peels one `&` at a
//! time, so the first of the traits below that applies wins. In generic code only the last does,
//! and lowering then asks the type's own list of [`Overloads`].

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Deref;

use crate::data::{Type, Value};

pub use super::derived::Cloning;
use super::derived::{Derivable, Test, Tested};
use super::{Fact, Outranked, Slot, Twin};
use crate::device::ir::Primitive;

/// A trait whose impl can have a twin.
#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Plain(Primitive),
    Assigning(Primitive),
    PartialEq,
    PartialOrd,
    Ord,
    From,
}

/// A type that stands for an [`Operator`].
pub trait Marker {
    const OPERATOR: Operator;
}

macro_rules! markers {
    ($($name:ident = $operator:expr;)+) => {$(
        pub struct $name;

        impl Marker for $name {
            const OPERATOR: Operator = $operator;
        }
    )+};
    ($($plain:ident $($assigning:ident)?),+) => {markers! {$(
        $plain = Operator::Plain(Primitive::$plain);
        $($assigning = Operator::Assigning(Primitive::$plain);)?
    )+}};
}

markers!(Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign, Neg, Not);
markers!(BitAnd BitAndAssign, BitOr BitOrAssign, BitXor BitXorAssign, Shl ShlAssign, Shr ShrAssign);
markers! {
    Equality = Operator::PartialEq;
    Order = Operator::PartialOrd;
    Total = Operator::Ord;
    Conversion = Operator::From;
}

/// Holds the twin of `Self Operator Right`. A unary operator's `Right` is `()`.
#[diagnostic::on_unimplemented(
    message = "this operator or conversion of `{Self}` cannot be used in device code",
    note = "add `#[device]` to its impl"
)]
pub trait Overload<Operator, Right> {
    /// The operator's own `Output`, so that `Self::Output` keeps its meaning in the twin.
    type Output;

    fn twin() -> Twin;
}

macro_rules! through_references {
    ($($operator:ty),+) => {$(
        impl<L: Overload<$operator, R>, R> Overload<$operator, &R> for &L {
            type Output = ();

            fn twin() -> Twin {
                L::twin()
            }
        }
    )+};
}

through_references!(Equality, Order);

/// A struct or enum of the user's.
pub trait Composite {
    const OUTRANKED: Outranked;
}

pub struct Operands<Operator, Left, Right>(pub Operator, pub Slot<Left>, pub Slot<Right>);

/// The operands of a comparison, which may be derived and so need no twin.
pub struct Compared<Operator, Left, Right>(pub Operator, pub Slot<Left>, pub Slot<Right>);

/// The scalars whose operators rustc compiles itself, and not as calls.
pub trait BuiltIn {}

macro_rules! built_in {
    ($($ty:ty)+) => {$(impl BuiltIn for $ty {})+};
}

built_in!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// Declares steps of the lookup, and `steps` to import them all.
macro_rules! lookup {
    ($($(#[$doc:meta])* $name:ident for $ty:ty where [$($bounds:tt)*] $(demands [$($demand:tt)+])?
       => $fact:expr;)+) => {
        $($(#[$doc])*
        pub trait $name<O, L, R> {
            fn overload_fact(&self) -> Fact $(where $($demand)+)?;
        }

        impl<O, L, R> $name<O, L, R> for $ty where $($bounds)* {
            fn overload_fact(&self) -> Fact $(where $($demand)+)? {
                $fact
            }
        })+

        pub mod steps {
            pub use super::{$($name as _),+};
        }
    };
}

lookup! {
    /// Only between two built-in scalars does a compound assignment evaluate its right side first.
    OfBuiltIns for &&&Operands<O, L, R> where [L: BuiltIn, R: BuiltIn] => Fact::BuiltIn;
    /// An operator on a user's type must have a twin, which makes a missing one a compile error.
    OfComposite for &&Operands<O, L, R> where [L: Composite] demands [L: Overload<O, R>]
        => Fact::Callee(L::twin());
    /// An operator on any other type may have a twin, as in `f64 * Vector`.
    OfOverloaded for &Operands<O, L, R> where [L: Overload<O, R>] => Fact::Callee(L::twin());
    OfOthers for Operands<O, L, R> where [] => Fact::NotOverloaded;

    ComparesBuiltIns for &&&Compared<O, L, R> where [L: BuiltIn, R: BuiltIn] => Fact::BuiltIn;
    ComparesOverloaded for &&Compared<O, L, R> where [L: Overload<O, R>]
        => Fact::Callee(L::twin());
    ComparesOthers for Compared<O, L, R> where [] => Fact::NotOverloaded;
}

/// An operator, and its twin if it has one.
pub type Entry = (Operator, Option<fn() -> Twin>);

/// The operators of one type. The type's identity decides them, so any two lists count as equal.
#[derive(Clone, Copy)]
pub struct Overloads {
    pub entries: &'static [Entry],
    /// The traits that the type is marked to derive.
    pub derived: &'static [Derivable],
    /// For an enum, the test of each [`Derivable`] in turn.
    pub tests: [Test; 4],
    /// The target of the type's `Deref` impl.
    pub target: Option<fn() -> Type>,
    /// The fields that some code cannot see. There, their names mean those of the `target`.
    pub private: &'static [&'static str],
}

impl Overloads {
    pub const NONE: Self =
        Self { entries: &[], derived: &[], tests: [None; 4], target: None, private: &[] };

    pub const fn deriving(self, derived: &'static [Derivable]) -> Self {
        Self { derived, ..self }
    }

    pub const fn dereferencing(
        self,
        target: Option<fn() -> Type>,
        private: &'static [&'static str],
    ) -> Self {
        Self { target, private, ..self }
    }

    pub(super) fn twins(self, wanted: Operator) -> impl Iterator<Item = Twin> {
        self.entries
            .iter()
            .filter(move |entry| entry.0 == wanted)
            .filter_map(|entry| Some(entry.1?()))
    }
}

impl PartialEq for Overloads {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Overloads {}

impl Hash for Overloads {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for Overloads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Detects an impl. A constant of this struct exists only if its bounds hold, and otherwise the one
/// of [`Absent`] is found.
pub struct Find<Operator, Left, Right>(PhantomData<(Operator, Left, Right)>);

impl<O: Marker, L: Overload<O, R>, R> Find<O, L, R> {
    pub const ENTRY: Entry = (O::OPERATOR, Some(L::twin));
}

impl<O: Tested<L>, L> Find<O, L, L> {
    pub const TEST: Test = Some(O::acts_as_derived);
}

impl<L: Deref<Target: Value>> Find<(), L, L> {
    pub const TARGET: Option<fn() -> Type> = Some(|| <L::Target>::TYPE);
}

pub trait Absent {
    const TARGET: Option<fn() -> Type> = None;
    const TEST: Test = None;
    const ENTRY: Entry = (Operator::From, None);
}

impl<T> Absent for T {}

/// Gives the [`Overloads`] of a type that is named in full: its operators with itself, and with a
/// float on either side.
#[doc(hidden)]
#[macro_export]
macro_rules! overloads_of {
    ($ty:ty) => {
        $crate::overloads_of! {
            @listing $ty;
            $ty, (): Neg Not;
            $ty, $ty: Add Sub Mul Div Rem BitAnd BitOr BitXor Equality Order Total
                AddAssign SubAssign MulAssign DivAssign RemAssign
                BitAndAssign BitOrAssign BitXorAssign;
            $ty, f32: Add Sub Mul Div AddAssign SubAssign MulAssign DivAssign Conversion;
            $ty, f64: Add Sub Mul Div AddAssign SubAssign MulAssign DivAssign Conversion;
            f32, $ty: Add Sub Mul Div Conversion;
            f64, $ty: Add Sub Mul Div Conversion;
        }
    };
    (@listing $ty:ty; $($left:ty, $right:ty: $($operator:ident)+;)+) => {{
        use $crate::__private::overload::{self as __overload, Absent as _};
        __overload::Overloads {
            entries: &[$($(__overload::Find::<__overload::$operator, $left, $right>::ENTRY,)+)+],
            tests: [
                __overload::Find::<__overload::Cloning, $ty, $ty>::TEST,
                __overload::Find::<__overload::Equality, $ty, $ty>::TEST,
                __overload::Find::<__overload::Order, $ty, $ty>::TEST,
                __overload::Find::<__overload::Total, $ty, $ty>::TEST,
            ],
            ..__overload::Overloads::NONE
        }
    }};
}
