//! Where a type's scalars lie on a GPU, and values to and from those bytes.
//!
//! Plain data lies as on the host, so an input is read in place. Anything with an `Option` or a
//! reference in it lies as C would lay it out, with an `Option` as its value and then a `bool`.

use reduce_core::Reducible;
use reduce_core::data::{Feed, Scalar, Shape, Sink, Type, Value};

/// A type on a GPU.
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
            _ if ty.references > 0 => solid(8, 8),
            Shape::Scalar(kind) => solid(kind.size(), kind.size()),
            Shape::HostClosure => solid(0, 1),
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

    fn in_order(members: impl IntoIterator<Item = (&'static str, Type)>) -> Self {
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

/// How many scalars a value of this type is made of.
pub fn scalar_count(ty: Type) -> usize {
    match *ty.shape {
        Shape::Scalar(_) => 1,
        Shape::Array(element, len) => len * scalar_count(element),
        _ => Layout::of(ty).members.iter().map(|member| scalar_count(member.ty)).sum(),
    }
}

/// Converts the values of one type, scalar by scalar, so that no padding is read.
pub struct Codec {
    /// The size in C++, where no type is empty.
    pub size: usize,
    offsets: Vec<usize>,
}

impl Codec {
    pub fn of(ty: Type) -> Self {
        fn collect(ty: Type, at: usize, offsets: &mut Vec<usize>) {
            match *ty.shape {
                Shape::Scalar(_) => offsets.push(at),
                Shape::Array(element, len) => {
                    let size = Layout::of(element).size;
                    (0..len).for_each(|i| collect(element, at + i * size, offsets));
                }
                _ => (Layout::of(ty).members.iter())
                    .for_each(|member| collect(member.ty, at + member.offset, offsets)),
            }
        }
        let mut offsets = Vec::new();
        collect(ty, 0, &mut offsets);
        Self { size: Layout::of(ty).size.max(1), offsets }
    }

    pub fn encode<T: Reducible>(&self, value: &T, bytes: &mut [u8]) {
        value.scatter(&mut Walk { offsets: self.offsets.iter(), bytes });
    }

    pub fn decode<T: Reducible>(&self, bytes: &[u8]) -> T {
        T::gather(&mut Walk { offsets: self.offsets.iter(), bytes })
    }
}

struct Walk<'a, B> {
    offsets: std::slice::Iter<'a, usize>,
    bytes: B,
}

impl<B> Walk<'_, B> {
    fn next<S>(&mut self) -> std::ops::Range<usize> {
        let offset = *self.offsets.next().expect("the codec is that of the value's type");
        offset..offset + size_of::<S>()
    }
}

impl Sink for Walk<'_, &mut [u8]> {
    fn put<S: Scalar>(&mut self, scalar: S) {
        let range = self.next::<S>();
        self.bytes[range].copy_from_slice(&scalar.to_word().to_le_bytes()[..size_of::<S>()]);
    }
}

impl Feed for Walk<'_, &[u8]> {
    fn take<S: Scalar>(&mut self) -> S {
        let (range, mut word) = (self.next::<S>(), [0; 16]);
        word[..size_of::<S>()].copy_from_slice(&self.bytes[range]);
        S::from_word(u128::from_le_bytes(word))
    }
}
