//! Where a type's scalars lie on a GPU, and values to and from those bytes.
//!
//! Plain data lies as on the host, so an input is read in place. Anything with an `Option` or a
//! reference in it lies as C would lay it out, with an `Option` as its value and then a `bool`, and
//! a slice as its address and then its length.

use std::ops::Range;

use reduce_core::Reducible;
use reduce_core::data::{Feed, Scalar, Shape, Sink, Slice, Type, Value};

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

    /// That of a C struct.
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

/// How many scalars and references a value of this type is made of.
pub fn scalar_count(ty: Type) -> usize {
    match *ty.shape {
        _ if ty.references > 0 => 1,
        Shape::Scalar(_) => 1,
        Shape::Array(element, len) => len * scalar_count(element),
        _ => Layout::of(ty).members.iter().map(|member| scalar_count(member.ty)).sum(),
    }
}

/// Converts the values of one type, scalar by scalar, so that no padding is read.
pub struct Codec {
    /// The size in C++, where no type is empty.
    pub size: usize,
    /// The bytes of each scalar and each slice.
    parts: Vec<Range<usize>>,
}

/// Finds the items that a reducer borrows.
pub trait Slices {
    /// Their address on the GPU, and their number.
    fn locate<T: Reducible>(&mut self, slice: Slice<T>) -> [u64; 2];
}

impl Codec {
    /// The codec of `ty`.
    pub fn of(ty: Type) -> Self {
        fn collect(ty: Type, at: usize, parts: &mut Vec<Range<usize>>) {
            match *ty.shape {
                Shape::Scalar(_) | Shape::Slice(_) => parts.push(at..at + Layout::of(ty).size),
                Shape::Array(element, len) => {
                    let size = Layout::of(element).size;
                    (0..len).for_each(|i| collect(element, at + i * size, parts));
                }
                _ => (Layout::of(ty).members.iter())
                    .for_each(|member| collect(member.ty, at + member.offset, parts)),
            }
        }
        let mut parts = Vec::new();
        collect(ty, 0, &mut parts);
        Self { size: Layout::of(ty).size.max(1), parts }
    }

    /// Writes `value` to the start of `bytes`.
    pub fn encode<T: Reducible>(&self, value: &T, bytes: &mut [u8], slices: &mut impl Slices) {
        value.__scatter(&mut Walk { parts: self.parts.iter(), bytes: (bytes, slices) });
    }

    /// Reads a value from the start of `bytes`.
    pub fn decode<T: Reducible>(&self, bytes: &[u8]) -> T {
        T::__gather(&mut Walk { parts: self.parts.iter(), bytes })
    }

    /// The bytes of as many values as `words` has scalars for.
    pub(crate) fn table(&self, words: &[u128]) -> Vec<u8> {
        let mut table = vec![0; words.len() / self.parts.len() * self.size];
        for (bytes, words) in table.chunks_mut(self.size).zip(words.chunks(self.parts.len())) {
            self.parts.iter().zip(words).for_each(|(part, &word)| write(bytes, part, word));
        }
        table
    }
}

fn write(bytes: &mut [u8], part: &Range<usize>, word: u128) {
    bytes[part.clone()].copy_from_slice(&word.to_le_bytes()[..part.len()]);
}

struct Walk<'a, B> {
    parts: std::slice::Iter<'a, Range<usize>>,
    bytes: B,
}

impl<'a, B> Walk<'a, B> {
    fn next(&mut self) -> &'a Range<usize> {
        self.parts.next().expect("the codec is that of the value's type")
    }
}

impl<L: Slices> Sink for Walk<'_, (&mut [u8], &mut L)> {
    fn put<S: Scalar>(&mut self, scalar: S) {
        let part = self.next();
        write(self.bytes.0, part, scalar.to_word());
    }

    fn put_slice<T: Reducible>(&mut self, slice: Slice<T>) {
        let (part, [address, len]) = (self.next(), self.bytes.1.locate(slice));
        write(self.bytes.0, part, u128::from(len) << 64 | u128::from(address));
    }
}

impl Feed for Walk<'_, &[u8]> {
    fn take<S: Scalar>(&mut self) -> S {
        let (part, mut word) = (self.next(), [0; 16]);
        word[..part.len()].copy_from_slice(&self.bytes[part.clone()]);
        S::from_word(u128::from_le_bytes(word))
    }
}
