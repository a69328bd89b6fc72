//! The built-in reducers. Each is ordinary `#[device]` code, as a user would write it.

mod arithmetic;
mod best;
mod combine;
mod count;
mod extreme;
mod optional;
mod tuple;

pub use arithmetic::{Product, Sum};
pub use best::{ArgMax, ArgMin, ByKey};
pub use combine::Combine;
pub use count::Count;
pub use extreme::{Max, Min};
pub use optional::Optional;

pub use crate::number::Ordered;
