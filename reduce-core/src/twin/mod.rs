//! The run-time half of `#[device]`: from a function's twin to the typed IR.
//!
//! reduce-derive's `device` module says what a twin holds. Here, `slot` carries types out of its
//! shadow, `tree` is the form of its syntax, and `lower` joins the two. `overload` finds the twins
//! of operators, `probe` tells a derived comparison, and `mirrors` has the twins of other crates.

mod builder;
mod callee;
mod lower;
pub mod mirrors;
pub mod overload;
mod probe;
mod slot;
mod tree;

pub(crate) use builder::Builder;
pub use callee::{Callee, Emitted, Target, from_known_crate, host_only, number, same_function};
pub(crate) use mirrors::complex_overloads;
pub use overload::{Compared, Composite, Operands, Overload, Overloads};
pub use slot::{Call, Emit, Slot, Twin, dead, dereferenced, indexed, position, slot};
pub(crate) use slot::{conjure, twin_of};
pub use tree::{Arm, Binding, Closure, Fact, Limit, Node, Pattern, Tree};
