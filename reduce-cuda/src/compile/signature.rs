//! Ties a kernel's parameters in C++ to a struct in Rust.

use std::fmt::Write;

use super::parameters::Dimensions;

/// The struct of one kernel's parameters.
pub trait Parameters: Fields {
    /// The kernel's name.
    const KERNEL: &str;
    /// The struct's name in C++.
    const NAME: &str;
    /// The types of the kernel's parameters before the fields, each with a comma.
    const LEADING: &str;
}

/// Marks the struct of a kernel that takes nothing else.
pub trait Alone: Parameters {}

/// Marks the struct of a kernel that first takes a reducer and an input.
pub trait AfterReducer: Parameters {}

/// The C++ that ties some kernels to their parameters.
#[derive(Default)]
pub struct Signature {
    /// Defines what `FIELDS_OF` expands to. This goes before the kernels.
    pub definitions: String,
    /// Asserts that the kernels take what a launch passes. This goes after them.
    pub assertions: String,
}

impl Signature {
    /// Adds the kernel of `P`. `dimensions` are those of its views, if it has any.
    pub fn with<P: Parameters>(mut self, dimensions: Dimensions) -> Self {
        let (kernel, name, leading) = (P::KERNEL, P::NAME, P::LEADING);
        let declare =
            |field: &Field| format!("{}decltype({name}::{1}) {1}", field.qualifiers, field.name);
        let fields = P::FIELDS.iter().map(declare).collect::<Vec<_>>().join(", ");
        let types = P::FIELDS.iter().map(|field| format!("decltype({name}::{})", field.name));
        let types = types.collect::<Vec<_>>().join(", ");
        self.definitions += &format!("#define {name}_FIELDS {fields}\n");
        if let [.., placed @ 1..=usize::MAX] = dimensions {
            self.definitions += &format!("#define ARRAY_DIMENSIONS {placed}\n");
        }
        self.assertions +=
            &format!("static_assert(rs::is_same<decltype({kernel}), void({leading}{types})>);\n");
        self.with_struct::<P>(name, dimensions)
    }

    /// Asserts that the C++ struct `name` has the size of `T`, and each field where `T` has it.
    pub fn with_struct<T: Mirror>(mut self, name: &str, dimensions: Dimensions) -> Self {
        let mut checks = Checks { name, dimensions, text: &mut self.assertions };
        let size = T::check(&mut checks, "", 0);
        self.assertions += &format!("static_assert(sizeof({name}) == {size});\n");
        self
    }
}

/// A field of a struct, as a kernel's parameter.
pub struct Field {
    pub name: &'static str,
    pub qualifiers: &'static str,
    pub offset: usize,
}

/// A mirror of a struct.
pub trait Fields: Mirror {
    /// The struct's fields, in their order.
    const FIELDS: &[Field];
}

/// A type with the layout of one in C++.
pub trait Mirror: Sized {
    /// What stands before the type where it is a kernel's parameter.
    const QUALIFIERS: &str = "";

    /// Checks the fields of a value at `offset`, whose paths start with `path`. Returns its size in C++.
    fn check(_checks: &mut Checks, _path: &str, _offset: usize) -> usize {
        size_of::<Self>()
    }
}

/// Collects the assertions for the fields of the C++ struct `name`.
pub struct Checks<'a> {
    name: &'a str,
    /// The dimensions of the struct's views, if it has any.
    pub dimensions: Dimensions,
    text: &'a mut String,
}

impl Checks<'_> {
    /// Checks a field of the type `T` and all within it, and returns the offset of its end.
    pub fn field<T: Mirror>(&mut self, path: &str, offset: usize) -> usize {
        let size = T::check(self, path, offset);
        let (name, path) = (self.name, path.trim_start_matches('.'));
        let is_there = format!("OFFSET_OF({name}, {path}) == {offset}");
        writeln!(self.text, "static_assert({is_there} && sizeof((({name}*)0)->{path}) == {size});")
            .expect("a string takes any text");
        offset + size
    }
}

impl Mirror for bool {}
impl Mirror for u8 {}
impl Mirror for u32 {}
impl Mirror for u64 {}
impl Mirror for f32 {}
impl Mirror for f64 {}

impl<T: Mirror, const N: usize> Mirror for [T; N] {
    fn check(checks: &mut Checks, path: &str, offset: usize) -> usize {
        checks.field::<T>(&format!("{path}[0]"), offset);
        size_of::<Self>()
    }
}

/// Declares structs whose fields have the names and the layout of those in C++.
macro_rules! mirrors {
    ($($(#[$meta:meta])* struct $name:ident $(as $qualifiers:literal)? {
        $($field:ident: $ty:ty),+ $(,)?
    })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $ty),+
        }

        impl Fields for $name {
            const FIELDS: &[Field] = &[$(Field {
                name: stringify!($field),
                qualifiers: <$ty>::QUALIFIERS,
                offset: offset_of!(Self, $field),
            }),+];
        }

        impl Mirror for $name {
            $(const QUALIFIERS: &str = $qualifiers;)?

            fn check(checks: &mut Checks, path: &str, offset: usize) -> usize {
                let [.., end] = [$(checks.field::<$ty>(
                    &format!("{path}.{}", stringify!($field)),
                    offset + offset_of!(Self, $field),
                )),+];
                (end - offset).next_multiple_of(align_of::<Self>())
            }
        }
    )+};
}

/// Ties each struct to its kernel.
macro_rules! kernels {
    ($marker:ident, $leading:literal: $($kernel:ident($name:ident)),+ $(,)?) => {$(
        impl Parameters for $name {
            const KERNEL: &str = stringify!($kernel);
            const NAME: &str = stringify!($name);
            const LEADING: &str = $leading;
        }

        impl $marker for $name {}
    )+};
}

pub(super) use {kernels, mirrors};
