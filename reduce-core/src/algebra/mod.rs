//! What a reduction is: the traits, the adaptors that wrap a reducer, the order and the laws.

pub mod adaptors;
pub mod capture;
pub mod decode;
pub mod descriptor;
pub mod fieldwise;
pub mod forest;
pub mod function;
pub mod laws;
pub mod members;
pub(crate) mod monoid;
pub mod order;
pub(crate) mod reducer;
