//! Types as constant data.

use super::Kind;

/// A shape behind any number of references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// What lies behind the references.
    pub shape: &'static Shape,
    /// How many references there are.
    pub references: u8,
}

/// What a value is made of.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A number or a `bool`.
    Scalar(Kind),
    /// So many of one type.
    Array(Type, usize),
    /// A struct or a tuple.
    Struct {
        /// Its name, without its path or its generic arguments.
        name: &'static str,
        /// Its fields, as they are declared.
        fields: &'static [Field],
        /// Its size on the host.
        size: usize,
        /// Its alignment on the host.
        align: usize,
    },
    /// An `Option`. Its scalars are those of the value, all zero for `None`, and then a flag.
    Option(Type),
    /// A plain closure, which only the CPU can call.
    HostClosure,
}

/// A field of a struct or tuple.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name or its number.
    pub name: &'static str,
    /// Its type.
    pub ty: Type,
    /// Its offset on the host.
    pub offset: usize,
}

impl Shape {
    /// The shape of the struct `T`.
    pub const fn structure<T>(name: &'static str, fields: &'static [Field]) -> Self {
        Self::Struct { name, fields, size: size_of::<T>(), align: align_of::<T>() }
    }
}

/// Adds up `Type::$measure` over a struct's fields, in a `const fn`.
macro_rules! total {
    ($fields:expr, $measure:ident) => {{
        let (mut total, mut position) = (0, 0);
        while position < $fields.len() {
            total += $fields[position].ty.$measure();
            position += 1;
        }
        total
    }};
}

impl Type {
    /// A value of this shape.
    pub const fn of(shape: &'static Shape) -> Self {
        Self { shape, references: 0 }
    }

    /// A reference to this type.
    pub const fn borrowed(self) -> Self {
        Self { references: self.references + 1, ..self }
    }

    /// The kind of scalar that this is, if it is one.
    pub const fn scalar(self) -> Option<Kind> {
        match (self.references, self.shape) {
            (0, Shape::Scalar(kind)) => Some(*kind),
            _ => None,
        }
    }

    /// The size of all its scalars together, without padding.
    pub const fn packed_size(self) -> usize {
        match self.shape {
            _ if self.references > 0 => size_of::<u64>(),
            Shape::Scalar(kind) => kind.size(),
            Shape::Array(element, len) => element.packed_size() * *len,
            Shape::Struct { fields, .. } => total!(fields, packed_size),
            Shape::Option(value) => value.packed_size() + 1,
            Shape::HostClosure => 0,
        }
    }

    /// Whether another device can read a value from a copy of its bytes.
    pub const fn is_plain(self) -> bool {
        self.opaque_parts() == 0
    }

    const fn opaque_parts(self) -> usize {
        match self.shape {
            _ if self.references > 0 => 1,
            Shape::Scalar(_) => 0,
            Shape::Array(element, _) => element.opaque_parts(),
            Shape::Struct { fields, .. } => total!(fields, opaque_parts),
            Shape::Option(_) | Shape::HostClosure => 1,
        }
    }

    /// Whether a value holds a reference anywhere.
    pub fn borrows(self) -> bool {
        self.references > 0
            || match self.shape {
                Shape::Array(inner, _) | Shape::Option(inner) => inner.borrows(),
                Shape::Struct { fields, .. } => fields.iter().any(|field| field.ty.borrows()),
                Shape::Scalar(_) | Shape::HostClosure => false,
            }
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

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", "&".repeat(self.references.into()))?;
        match self.shape {
            Shape::Scalar(kind) => write!(f, "{kind}"),
            Shape::Array(element, len) => write!(f, "[{element}; {len}]"),
            Shape::Struct { name, .. } => write!(f, "{name}"),
            Shape::Option(value) => write!(f, "Option<{value}>"),
            Shape::HostClosure => write!(f, "closure"),
        }
    }
}
