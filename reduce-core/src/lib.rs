//! What every backend of `reducible` shares: the traits, the order and its oracle, the built-in
//! reducers, and the typed IR that device code is lowered to.

// Generated code names everything through `::reducible`.
extern crate self as reducible;

/// Calls `$each!` with the numbers and type parameters of the tuples of one to eight members.
macro_rules! for_each_tuple {
    ($each:ident) => {
        $each!(0 A);
        $each!(0 A 1 B);
        $each!(0 A 1 B 2 C);
        $each!(0 A 1 B 2 C 3 D);
        $each!(0 A 1 B 2 C 3 D 4 E);
        $each!(0 A 1 B 2 C 3 D 4 E 5 F);
        $each!(0 A 1 B 2 C 3 D 4 E 5 F 6 G);
        $each!(0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H);
    };
}

pub mod algebra;
pub mod backend;
pub mod data;
pub mod device;
mod error;
pub mod host;
#[cfg(any(feature = "glam-0_34", feature = "nalgebra-0_35"))]
mod linear;
pub mod math;
mod number;
pub mod reducers;
pub mod shape;

pub use algebra::monoid::Monoid;
pub use algebra::reducer::Reducer;
pub use data::Reducible;
pub use error::Error;
pub use number::Real;

/// What generated code calls into.
#[doc(hidden)]
pub mod __private {
    pub use crate::algebra::capture::{self, Captured};
    pub use crate::algebra::fieldwise::Fieldwise;
    pub use crate::algebra::function::device_fn;
    pub use crate::algebra::monoid::{Merge, operators};
    pub use crate::data::{
        Discriminant, Feed, Field, Foreign, Integer, Origin, Shape, Sink, StandsAs, Type, Value,
        Zeroed, lies_as,
    };
    pub use crate::device::ir::Primitive;
    pub use crate::device::twin::*;
    pub use crate::overloads_of;

    pub mod unrolling {
        pub use crate::device::unrolling::{Constant, probe};
    }

    pub mod portable {
        pub use crate::device::portable::{
            Portable, binary, functions, is_half, ternary, unary, widened_half,
        };
    }
}
