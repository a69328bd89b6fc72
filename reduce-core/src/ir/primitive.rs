//! The operations on scalars that a backend must supply.

/// An operation on scalars, with the meaning of the Rust operator or method of its name.
///
/// Integers wrap and shift counts are masked, as in a release build. A division that would
/// panic is a fault. `f16` and `bf16` compute in `f32` and round after each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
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
    /// `as`. A half float converts through `f32`.
    Cast,
    /// Whether a value and its cast are the same number, as `NumCast` judges it.
    Fits,
    /// The same bytes, as in `to_bits` and `from_bits`.
    Transmute,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Round,
    RoundTiesEven,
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
    CountOnes,
    LeadingZeros,
    ReverseBits,
    // From here on, the last bits of a result differ between platforms.
    Powi,
    Powf,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Cbrt,
    Hypot,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
}

impl Primitive {
    /// Whether every backend gives the same bits, but for a NaN's and for the sign of a zero.
    pub fn is_exact(self) -> bool {
        self < Self::Powi
    }

    /// Whether this is one of the six comparison operators.
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}
