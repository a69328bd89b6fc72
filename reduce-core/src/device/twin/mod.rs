//! The run-time half of `#[device]`: from a function's twin to the typed IR.
//!
//! reduce-derive's `device` module says what a twin holds. Here, `slot` carries types out of its
//! shadow, `tree` is the form of its syntax, and `lower` joins the two. `overload` finds the twins
//! of operators, `derived` tells a derived comparison, and `mirrors` has the twins of other crates.
//! `site`, `identity` and `outranking` refuse a call whose twin stands for a different function than
//! the CPU calls.

mod builder;
mod callee;
mod derived;
mod evaluated;
mod identity;
mod lower;
pub mod mirrors;
mod outranking;
pub mod overload;
mod site;
mod slot;
mod tree;

#[cfg(feature = "nalgebra-0_35")]
pub(crate) use self::{lower::matrix::MATRIX, slot::Indexable};
pub(crate) use builder::Builder;
pub use callee::{Callee, Emitted, Target, host_only, number};
pub use derived::{Derivable, Variants};
pub use evaluated::Evaluated;
pub use identity::{
    FromCall, IntoCall, expect_device_function, expect_standard_function, function_id,
    static_function_id,
};
pub(crate) use mirrors::complex_overloads;
pub use mirrors::{host_methods as forwarders, macros};
pub use outranking::{
    Choice, Decoy, Has, If, Lacks, Outranked, Own, is_absent, is_among, named, owner_of,
};
pub use overload::{Compared, Composite, Operands, Overload, Overloads};
pub use site::{Site, StandsFor};
pub use slot::{
    Call, Emit, Slot, Twin, dead, dereferenced, indexed, position, slot, with_original_call,
};
pub(crate) use slot::{conjure, twin_of};
pub use tree::{Arm, Binding, Closure, Fact, Limit, Node, Pattern, Tree};
