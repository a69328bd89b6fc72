//! The run-time half of `#[device]`: from a function's twin to the typed IR.
//!
//! reduce-derive's `device` module says what a twin holds. Here, `slot` carries types out of its
//! shadow, `tree` is the form of its syntax, and `lower` joins the two. `overload` and `methods`
//! give twins to operators and to the methods of other crates.

mod builder;
mod lower;
pub mod methods;
pub mod overload;
mod slot;
mod tree;

pub use builder::{Builder, Callee, host_only, same_function};
pub use overload::{Composite, Operands, Overload};
pub use slot::{Call, Emit, Slot, Twin, dead, slot};
pub(crate) use slot::{conjure, twin_of};
pub use tree::{Arm, Fact, Node, Pattern, Tree};
