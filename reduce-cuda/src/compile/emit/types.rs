//! Prints C++ types, each with the layout of its Rust one.

use std::collections::HashMap;

use reduce_core::data::{Shape, Type};

use super::{identifier, names};
use crate::compile::codec::Codec;
use crate::compile::layout::{Layout, Member};

/// A larger struct is copied scalar by scalar, for the reason that `rs::Array` gives.
const BULKY_BYTES: usize = 512;

/// The structs and constant tables defined so far.
#[derive(Default)]
pub struct Types {
    names: HashMap<Type, String>,
    definitions: String,
    tables: HashMap<(Type, Vec<u8>), usize>,
    keeps_names: bool,
}

/// Whether a value of this type has no bytes.
pub fn is_empty(ty: Type) -> bool {
    Layout::of(ty).size == 0
}

/// Whether a copy of a value of this type is a loop through local memory.
pub fn is_bulky(ty: Type) -> bool {
    Layout::of(ty).size > BULKY_BYTES
}

impl Types {
    /// Starts a set of types whose fields a user's C++ can name.
    pub fn with_rust_names() -> Self {
        Self { keeps_names: true, ..Self::default() }
    }

    /// The C++ name of the member at `position`.
    pub fn member_name(&self, members: &[Member], position: usize) -> String {
        match self.keeps_names {
            true => names::field(members, position),
            false => identifier(members[position].name, format_args!("m{position}")),
        }
    }

    /// The C++ type for `ty`, defined if this is its first use.
    pub fn name(&mut self, ty: Type) -> String {
        match *ty.shape {
            // The first reference is the slice itself.
            Shape::Slice(element) => {
                let stars = "*".repeat(ty.references.saturating_sub(1).into());
                format!("rs::Slice<{}>{stars}", self.name(element))
            }
            _ if ty.references > 0 => {
                self.name(Type::of(ty.shape)) + &"*".repeat(ty.references.into())
            }
            _ if is_empty(ty) => "rs::Unit".into(),
            Shape::Scalar(kind) => kind.to_string(),
            Shape::Array(element, len) => format!("rs::Array<{}, {len}>", self.name(element)),
            _ => self.names.get(&ty).cloned().unwrap_or_else(|| self.define(ty)),
        }
    }

    /// A pointer to constant values of `ty` with these scalars, and their number.
    pub fn table(&mut self, ty: Type, words: &[u128]) -> (String, usize) {
        let (name, codec) = (self.name(ty), Codec::of(ty));
        let (bytes, next) = (codec.table(words), self.tables.len());
        let len = bytes.len() / codec.size;
        let number = *self.tables.entry((ty, bytes)).or_insert_with_key(|(_, bytes)| {
            // An empty slice still has an element to fall back to.
            let (align, size) = (Layout::of(ty).align.max(16), bytes.len().max(codec.size));
            let list: String = bytes.iter().map(|byte| format!("{byte},")).collect();
            self.definitions += &format!(
                "alignas({align}) __device__ const u8 table{next}[{size}] = {{{list}}};\n\n"
            );
            next
        });
        (format!("({name}*)table{number}"), len)
    }

    /// Defines a struct that no Rust type stands behind.
    pub fn bundle(&mut self, name: &str, members: impl Iterator<Item = (String, Type)>) {
        let (mut fields, mut copies) = (String::new(), String::new());
        for (field, ty) in members {
            fields += &format!("    {} {field};\n", self.name(ty));
            copies += &copy_of(&field);
        }
        self.definitions += &format!("struct {name} {{\n{fields}}};\n{}", each_of(name, &copies));
    }

    pub fn into_definitions(self) -> String {
        self.definitions
    }

    fn define(&mut self, ty: Type) -> String {
        let Layout { size, align, members: all } = Layout::of(ty);
        let mut members: Vec<_> = all.iter().enumerate().filter(|(_, m)| !is_empty(m.ty)).collect();
        members.sort_by_key(|(_, member)| member.offset);

        let (mut fields, mut checks, mut copies) = (String::new(), Vec::new(), String::new());
        let mut end = 0_usize;
        for (position, member) in members {
            let (name, offset, layout) =
                (self.member_name(&all, position), member.offset, Layout::of(member.ty));
            if end.next_multiple_of(layout.align) < offset {
                fields += &format!("    u8 __padding{position}[{}];\n", offset - end);
            }
            fields += &format!("    {} {name};\n", self.name(member.ty));
            copies += &copy_of(&name);
            checks.push((name, offset));
            end = offset + layout.size;
        }

        let rust = if let Shape::Struct { name, .. } = ty.shape { name } else { "Option" };
        let name = identifier(rust, format_args!("t{}", self.names.len()));
        let checks: String = (checks.iter())
            .map(|(field, offset)| {
                format!("static_assert(OFFSET_OF({name}, {field}) == {offset});\n")
            })
            .collect();
        if size > BULKY_BYTES {
            fields += &format!(
                "    {name}() = default;\n    \
                 DEVICE {name}(const {name}& from) {{ *this = from; }}\n    \
                 DEVICE void operator=(const {name}& from) {{ rs::copy(*this, from); }}\n"
            );
        }
        self.definitions += &format!(
            "struct {name};\n\
             template <class Map> DEVICE void each({name}&, const {name}&, Map);\n\
             struct alignas({align}) {name} {{\n{fields}}};\n\
             static_assert(sizeof({name}) == {size});\n{checks}{}",
            each_of(&name, &copies)
        );
        self.names.insert(ty, name.clone());
        name
    }
}

/// The line of a struct's `each` for one field.
fn copy_of(field: &str) -> String {
    format!("    each(to.{field}, from.{field}, f);\n")
}

fn each_of(name: &str, copies: &str) -> String {
    format!(
        "template <class Map> DEVICE void each({name}& to, const {name}& from, Map f) {{\n{copies}}}\n\n"
    )
}
