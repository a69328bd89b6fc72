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

pub mod adaptors;
mod backend;
pub mod capture;
pub mod data;
pub mod decode;
mod error;
pub mod float_mode;
pub mod forest;
pub mod function;
pub mod groups;
pub mod input;
pub mod ir;
pub mod laws;
pub mod math;
pub mod members;
mod monoid;
mod number;
pub mod order;
#[doc(hidden)]
mod portable;
mod reducer;
pub mod reducers;
#[doc(hidden)]
mod twin;

pub use backend::{Backend, check_sizes, output};
pub use data::Reducible;
pub use error::Error;
pub use monoid::Monoid;
pub use reducer::Reducer;

/// What generated code calls into.
#[doc(hidden)]
pub mod __private {
    pub use crate::capture::{self, Captured};
    pub use crate::data::{
        Discriminant, Feed, Field, Integer, Origin, Shape, Sink, Type, Value, lies_as,
    };
    pub use crate::function::device_fn;
    pub use crate::ir::Primitive;
    pub use crate::monoid::{Merge, operators};
    pub use crate::overloads_of;
    pub use crate::twin::*;

    pub mod portable {
        pub use crate::portable::{
            Portable, binary, functions, is_half, ternary, unary, widened_half,
        };
    }
}
