//! The operations on scalars that a backend must supply.

/// An operation on scalars, with the meaning of the Rust operator or method of its name.
///
/// Integers wrap and shift counts are masked, as in a release build. A division that would
/// panic is a fault. `f16` and `bf16` compute in `f32` and round after each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Primitive {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Not,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// `as`, and the conversions between `f32` and the half floats.
    Cast,
    /// `to_bits` and `from_bits`.
    Transmute,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Round,
    Trunc,
    MulAdd,
    Copysign,
    Min,
    Max,
    /// IEEE 754's `minimum`: NaN propagates, and -0 is below +0.
    Minimum,
    /// IEEE 754's `maximum`.
    Maximum,
    IsNan,
    IsFinite,
    IsInfinite,
    IsSignNegative,
}

impl Primitive {
    /// Whether this is one of the six comparison operators.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}
