//! Device code: the twins that `#[device]` writes, and the IR that they are lowered to.

pub mod ir;
#[doc(hidden)]
pub(crate) mod portable;
#[doc(hidden)]
pub(crate) mod twin;
#[doc(hidden)]
pub(crate) mod unrolling;
