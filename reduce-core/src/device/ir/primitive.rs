//! The operations on scalars that a backend must supply.

use std::cmp::Ordering;

/// An operation on scalars, with the meaning of the Rust operator or method of its name.
///
/// Unless it is checked, integers wrap and shift counts are masked. A division that would
/// panic is a fault. `f16` and `bf16` compute in `f32` and round after each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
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
    /// Converts as `as` does. A half float converts through `f32`.
    Cast,
    /// Tests whether a value and its cast are the same number, as `NumCast` judges it.
    Fits,
    /// Reinterprets the bytes of a value, as `to_bits` and `from_bits` do.
    Transmute,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Round,
    RoundTiesEven,
    Trunc,
    MulAdd,
    /// For floats, IEEE 754's `minimumNumber`: a NaN is ignored, and -0 is below +0.
    Min,
    /// For floats, IEEE 754's `maximumNumber`.
    Max,
    /// IEEE 754's `minimum`: NaN propagates, and -0 is below +0.
    Minimum,
    /// IEEE 754's `maximum`.
    Maximum,
    IsNan,
    IsFinite,
    IsInfinite,
    CountOnes,
    LeadingZeros,
    ReverseBits,
    // This and the following operators work on integers, and an overflow in them is a fault.
    CheckedAdd,
    CheckedSub,
    CheckedMul,
    CheckedNeg,
    CheckedShl,
    CheckedShr,
}

impl Primitive {
    /// Returns the operator on integers that faults where this one overflows.
    pub fn checked(self) -> Self {
        match self {
            Self::Add => Self::CheckedAdd,
            Self::Sub => Self::CheckedSub,
            Self::Mul => Self::CheckedMul,
            Self::Neg => Self::CheckedNeg,
            Self::Shl => Self::CheckedShl,
            Self::Shr => Self::CheckedShr,
            other => other,
        }
    }

    /// Returns whether this operation faults for some integer operands.
    pub fn can_fault(self) -> bool {
        matches!(self, Self::Div | Self::Rem) || self >= Self::CheckedAdd
    }

    /// Returns whether this is one of the six comparison operators.
    pub fn compares(self) -> bool {
        self.holds_for(Ordering::Equal).is_some()
    }

    /// Returns the result of a comparison operator, for operands in this `order`.
    pub fn holds_for(self, order: Ordering) -> Option<bool> {
        Some(match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
            _ => return None,
        })
    }
}
