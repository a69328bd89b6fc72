//! Where a type's scalars lie on a GPU.
//!
//! Plain data lies as on the host, so an input is read in place. Anything with an `Option` or a
//! reference in it lies as C would lay it out, with an `Option` as its value and then a `bool`, and
//! a slice as its address and then its length.

use reduce_core::data::{Shape, Type, Value};
use reduce_core::device::ir::{Place, Step};

/// The layout of a type on a GPU.
pub struct Layout {
    pub size: usize,
    pub align: usize,
    /// The members of a struct or an `Option`, in the order of `Reducible::scatter`.
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: &'static str,
    pub ty: Type,
    pub offset: usize,
}

impl Layout {
    pub fn of(ty: Type) -> Self {
        let solid = |size, align| Self { size, align, members: Vec::new() };
        match *ty.shape {
            Shape::Slice(_) if ty.references <= 1 => solid(16, 8),
            _ if ty.references > 0 => solid(8, 8),
            Shape::Scalar(kind) => solid(kind.size(), kind.size()),
            Shape::Slice(_) | Shape::Closure(_) | Shape::HostClosure => solid(0, 1),
            Shape::Array(element, len) => {
                let Self { size, align, .. } = Self::of(element);
                solid(size * len, align)
            }
            Shape::Struct { fields, size, align, .. } if ty.is_plain() => {
                let members =
                    fields.iter().map(|f| Member { name: f.name, ty: f.ty, offset: f.offset });
                Self { size, align, members: members.collect() }
            }
            Shape::Struct { fields, .. } => Self::in_order(fields.iter().map(|f| (f.name, f.ty))),
            Shape::Option(value) => Self::in_order([("value", value), ("is_some", bool::TYPE)]),
        }
    }

    /// Lays `members` out as C lays out a struct.
    pub fn in_order(members: impl IntoIterator<Item = (&'static str, Type)>) -> Self {
        let mut layout = Self { size: 0, align: 1, members: Vec::new() };
        for (name, ty) in members {
            let Self { size, align, .. } = Self::of(ty);
            let offset = layout.size.next_multiple_of(align);
            layout.members.push(Member { name, ty, offset });
            (layout.size, layout.align) = (offset + size, layout.align.max(align));
        }
        layout.size = layout.size.next_multiple_of(layout.align);
        layout
    }
}

/// The offset of a member's place within the whole state.
pub fn offset_of(member: &Place) -> usize {
    let offsets = member.path.iter().map(|&(from, step)| match step {
        Step::Member(position) => Layout::of(from).members[position].offset,
        _ => unreachable!("only fields lead to a member"),
    });
    offsets.sum()
}

/// How many scalars and references a value of this type is made of.
pub fn scalar_count(ty: Type) -> usize {
    match *ty.shape {
        _ if ty.references > 0 => 1,
        Shape::Scalar(_) => 1,
        Shape::Array(element, len) => len * scalar_count(element),
        _ => Layout::of(ty).members.iter().map(|member| scalar_count(member.ty)).sum(),
    }
}
