//! Describes types as constant data.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use super::Kind;
use crate::device::twin::Overloads;

/// A shape behind any number of references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The shape behind the references.
    pub shape: &'static Shape,
    /// The number of references.
    pub references: u8,
}

/// The structure of a value.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A number or a `bool`.
    Scalar(Kind),
    /// An array, with its element type and its length.
    Array(Type, usize),
    /// A slice, with its element type. A reference to a slice also holds its length.
    Slice(Type),
    /// A struct, a tuple, or an enum. An enum's first field is its discriminant. Those of all its variants follow, with
    /// names such as `Span.lo`, and only the present variant's are not zero.
    Struct {
        /// The type's name, without its path or its generic arguments.
        name: &'static str,
        /// The fields, in the order of their declaration.
        fields: &'static [Field],
        /// The size on the host, in bytes.
        size: usize,
        /// The alignment on the host, in bytes.
        align: usize,
        /// The Rust type that this shape describes, and who wrote its impls.
        origin: Origin,
    },
    /// An `Option`. Its scalars are those of the value, all zero for `None`, and then a flag.
    Option(Type),
    /// A closure within device code. It has no bytes, as its body is lowered where it is called.
    Closure(Identity),
    /// A plain closure, which only the CPU can call.
    HostClosure,
}

/// A field of a struct or tuple.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The field's name or number.
    pub name: &'static str,
    /// The field's type.
    pub ty: Type,
    /// The field's offset on the host, in bytes.
    pub offset: usize,
}

/// Tells a Rust type from every other, whatever their names.
#[derive(Clone, Copy, Debug)]
pub struct Identity(fn() -> TypeId);

impl Identity {
    /// Returns the identity of the type `T`.
    pub const fn of<T>() -> Self {
        Self(typeid::of::<T>)
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0() == other.0()
    }
}

impl Eq for Identity {}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0().hash(state);
    }
}

/// The facts about a struct or an enum that its layout does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The identity of the Rust type.
    pub identity: Identity,
    /// Whether the type is a user's, whose impls may do anything.
    pub is_derived: bool,
    /// Whether the type is an enum.
    pub is_enum: bool,
    /// The names of an enum's variants, if any of them has fields. Each discriminant is then a position here.
    pub variants: &'static [&'static str],
    /// The operators that generic code can use on the type.
    pub overloads: Overloads,
}

impl Origin {
    /// Returns the origin of a struct of this library, or of a crate that it knows.
    pub const fn known<T>(overloads: Overloads) -> Self {
        Self {
            identity: Identity::of::<T>(),
            is_derived: false,
            is_enum: false,
            variants: &[],
            overloads,
        }
    }

    /// Returns the origin of a user's struct.
    pub const fn derived<T>(overloads: Overloads) -> Self {
        Self { is_derived: true, ..Self::known::<T>(overloads) }
    }

    /// Marks this origin as that of an enum.
    pub const fn of_enum(self) -> Self {
        Self { is_enum: true, ..self }
    }

    /// Marks this origin as that of an enum with fields.
    pub const fn of_variants(self, variants: &'static [&'static str]) -> Self {
        Self { variants, ..self.of_enum() }
    }
}

impl Shape {
    /// Returns the shape of the struct `T`.
    pub const fn structure<T>(
        name: &'static str,
        fields: &'static [Field],
        origin: Origin,
    ) -> Self {
        Self::Struct { name, fields, size: size_of::<T>(), align: align_of::<T>(), origin }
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
    /// Returns whether this type is a plain closure, which may do anything when it is called.
    pub const fn is_host_closure(self) -> bool {
        matches!(self.shape, Shape::HostClosure)
    }

    /// Returns whether a value has a plain closure anywhere in it.
    pub const fn holds_host_closure(self) -> bool {
        self.host_closures() > 0
    }

    const fn host_closures(self) -> usize {
        match self.shape {
            Shape::HostClosure => 1,
            Shape::Array(inner, _) | Shape::Option(inner) => inner.host_closures(),
            Shape::Struct { fields, .. } => total!(fields, host_closures),
            _ => 0,
        }
    }

    /// Returns the type of a value with this shape.
    pub const fn of(shape: &'static Shape) -> Self {
        Self { shape, references: 0 }
    }

    /// Returns the type of the closure `F`, which is written within device code.
    pub const fn closure<F>() -> Self {
        Self::of(const { &Shape::Closure(Identity::of::<F>()) })
    }

    /// Returns the type of a reference to this type.
    pub const fn borrowed(self) -> Self {
        Self { references: self.references + 1, ..self }
    }

    /// Returns the kind of scalar that this is, if it is one.
    pub const fn scalar(self) -> Option<Kind> {
        match (self.references, self.shape) {
            (0, Shape::Scalar(kind)) => Some(*kind),
            _ => None,
        }
    }

    /// Returns the total size of this type's scalars, without padding.
    pub const fn packed_size(self) -> usize {
        match self.shape {
            _ if self.references > 0 => size_of::<u64>(),
            Shape::Scalar(kind) => kind.size(),
            Shape::Array(element, len) => element.packed_size() * *len,
            Shape::Struct { fields, .. } => total!(fields, packed_size),
            Shape::Option(value) => value.packed_size() + 1,
            Shape::Slice(_) | Shape::Closure(_) | Shape::HostClosure => 0,
        }
    }

    /// Returns the part of the [packed size](Self::packed_size) that lies in enums with fields.
    pub const fn variant_bytes(self) -> usize {
        match self.shape {
            Shape::Struct { origin: Origin { variants: [_, ..], .. }, .. } => self.packed_size(),
            Shape::Struct { fields, .. } => total!(fields, variant_bytes),
            Shape::Array(element, len) => element.variant_bytes() * *len,
            Shape::Option(value) => value.variant_bytes(),
            _ => 0,
        }
    }

    /// Returns whether a value has an array anywhere in it.
    pub const fn holds_array(self) -> bool {
        self.arrays() > 0
    }

    const fn arrays(self) -> usize {
        match self.shape {
            Shape::Array(..) => 1,
            Shape::Struct { fields, .. } => total!(fields, arrays),
            Shape::Option(value) => value.arrays(),
            _ => 0,
        }
    }

    /// Returns whether another device can read a value from a copy of its bytes.
    pub const fn is_plain(self) -> bool {
        self.opaque_parts() == 0
    }

    const fn opaque_parts(self) -> usize {
        match self.shape {
            _ if self.references > 0 => 1,
            Shape::Scalar(_) => 0,
            Shape::Array(element, _) => element.opaque_parts(),
            Shape::Struct { origin: Origin { variants: [_, ..], .. }, .. } => 1,
            Shape::Struct { fields, .. } => total!(fields, opaque_parts),
            Shape::Option(_) | Shape::Slice(_) | Shape::Closure(_) | Shape::HostClosure => 1,
        }
    }

    /// Returns whether a value holds a reference anywhere, or a closure, which may hold some.
    pub const fn borrows(self) -> bool {
        self.borrowing_parts() > 0
    }

    const fn borrowing_parts(self) -> usize {
        match self.shape {
            _ if self.references > 0 => 1,
            Shape::Array(inner, _) | Shape::Slice(inner) | Shape::Option(inner) => {
                inner.borrowing_parts()
            }
            Shape::Struct { fields, .. } => total!(fields, borrowing_parts),
            Shape::Closure(_) => 1,
            Shape::Scalar(_) | Shape::HostClosure => 0,
        }
    }

    /// Returns the origin of the struct or enum behind any references.
    pub fn origin(self) -> Option<&'static Origin> {
        match self.shape {
            Shape::Struct { origin, .. } => Some(origin),
            _ => None,
        }
    }

    /// Returns the names of the variants, if an enum with fields lies behind any references.
    pub fn variants(self) -> &'static [&'static str] {
        self.origin().map_or(&[], |origin| origin.variants)
    }

    /// Returns the fields of a variant of such an enum, each with its position among all and its own name.
    pub fn fields_of(self, variant: &str) -> impl Iterator<Item = (usize, &'static str)> {
        let fields = if let Shape::Struct { fields, .. } = *self.shape { fields } else { &[] };
        let own = move |field: &Field| field.name.strip_prefix(variant)?.strip_prefix('.');
        fields.iter().enumerate().filter_map(move |(position, field)| Some((position, own(field)?)))
    }

    /// Returns whether a value holds an enum, and so cannot be made of just any scalars.
    pub fn holds_enum(self) -> bool {
        self.find(&|ty| ty.origin().is_some_and(|origin| origin.is_enum)).is_some()
    }

    /// Returns the outermost type within this one, itself included, that passes `test`.
    pub fn find(self, test: &impl Fn(Self) -> bool) -> Option<Self> {
        match self.shape {
            _ if test(self) => Some(self),
            Shape::Array(inner, _) | Shape::Slice(inner) | Shape::Option(inner) => inner.find(test),
            Shape::Struct { fields, .. } => fields.iter().find_map(|field| field.ty.find(test)),
            Shape::Scalar(_) | Shape::Closure(_) | Shape::HostClosure => None,
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", "&".repeat(self.references.into()))?;
        match self.shape {
            Shape::Scalar(kind) => write!(f, "{kind}"),
            Shape::Array(element, len) => write!(f, "[{element}; {len}]"),
            Shape::Slice(element) => write!(f, "[{element}]"),
            Shape::Struct { name, .. } => write!(f, "{name}"),
            Shape::Option(value) => write!(f, "Option<{value}>"),
            Shape::Closure(_) | Shape::HostClosure => write!(f, "closure"),
        }
    }
}
