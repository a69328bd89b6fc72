//! The numbers that all data is made of.

use half::{bf16, f16};

use super::{Feed, Reducible, Shape, Sink, Type, Value};

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A `bool`.
    Bool,
    /// An unsigned integer of this many bytes.
    Unsigned(usize),
    /// A signed integer of this many bytes.
    Signed(usize),
    /// An IEEE 754 float of this many bytes.
    Float(usize),
    /// A `bf16`.
    BrainFloat,
}

impl Kind {
    /// Returns the size in bytes, which on a GPU is also the alignment.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Unsigned(size) | Self::Signed(size) | Self::Float(size) => size,
            Self::BrainFloat => 2,
        }
    }

    /// Keeps the low bits of `word`, as many as this kind has.
    pub const fn truncate(self, word: u128) -> u128 {
        word & (u128::MAX >> (128 - 8 * self.size()))
    }

    /// Returns the value of `word`, if this is a float.
    pub fn float(self, word: u128) -> Option<f64> {
        match self {
            Self::Float(2) => Some(f16::from_word(word).into()),
            Self::Float(4) => Some(f32::from_word(word).into()),
            Self::Float(_) => Some(f64::from_word(word)),
            Self::BrainFloat => Some(bf16::from_word(word).into()),
            _ => None,
        }
    }

    /// Returns the value of `word`, if this is a signed integer.
    pub fn signed(self, word: u128) -> Option<i128> {
        let unused = 128 - 8 * self.size();
        matches!(self, Self::Signed(_)).then(|| (word << unused).cast_signed() >> unused)
    }

    /// Returns whether this is `f16` or `bf16`.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::Float(2) | Self::BrainFloat)
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Unsigned(size) => write!(f, "u{}", 8 * size),
            Self::Signed(size) => write!(f, "i{}", 8 * size),
            Self::Float(size) => write!(f, "f{}", 8 * size),
            Self::BrainFloat => write!(f, "bf16"),
        }
    }
}

/// A number or a `bool`.
pub trait Scalar: Copy + PartialOrd {
    /// The kind of this scalar.
    const KIND: Kind;

    /// Returns the scalar's bits, extended with zeros.
    fn to_word(self) -> u128;

    /// Returns the value with the low bits of `word`.
    fn from_word(word: u128) -> Self;
}

macro_rules! scalars {
    ($kind:expr, $($ty:ty),+: |$value:ident| $to:expr, |$word:ident| $from:expr) => {$(
        impl Scalar for $ty {
            const KIND: Kind = $kind;

            #[inline(always)]
            fn to_word(self) -> u128 {
                let $value = self;
                Self::KIND.truncate($to as u128)
            }

            #[inline(always)]
            fn from_word($word: u128) -> Self {
                $from
            }
        }

        // SAFETY: `KIND` gives the type's size and meaning.
        unsafe impl Value for $ty {
            const TYPE: Type = Type::of(&Shape::Scalar(Self::KIND));
        }

        // SAFETY: both walks visit the value itself, which is its only scalar.
        unsafe impl Reducible for $ty {
            #[inline(always)]
            fn __scatter(&self, sink: &mut impl Sink) {
                sink.put(*self);
            }

            #[inline(always)]
            fn __gather(feed: &mut impl Feed) -> Self {
                feed.take()
            }
        }
    )+};
}

scalars!(Kind::Bool, bool: |value| value, |word| word as u8 != 0);
scalars!(Kind::Unsigned(size_of::<Self>()), u8, u16, u32, u64, u128, usize:
    |value| value, |word| word as Self);
scalars!(Kind::Signed(size_of::<Self>()), i8, i16, i32, i64, i128, isize:
    |value| value, |word| word as Self);
scalars!(Kind::Float(size_of::<Self>()), f16, f32, f64:
    |value| value.to_bits(), |word| Self::from_bits(word as _));
scalars!(Kind::BrainFloat, bf16: |value| value.to_bits(), |word| Self::from_bits(word as _));
