//! The methods of slices and arrays, and the iterators over their elements.

use reduce_derive::{forwarders, mirror};

use super::{IntoIter, Intrinsic, Iter};
use crate::Reducible;
use crate::data::Value;
use crate::device::twin::Target;

#[forwarders(of_slices)]
#[mirror(SliceMethods)]
#[originals(inherent)]
impl<T: Value> [T] {
    fn len(&self) -> usize {
        target!(Target::Length)
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn as_slice(&self) -> &[T] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    fn get(&self, index: usize) -> Option<&T> {
        (index < self.len()).then(|| &self[index])
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        (index < self.len()).then(|| &mut self[index])
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len().wrapping_sub(1))
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        (&self[..middle], &self[middle..])
    }

    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        (&mut self[..middle], &mut self[middle..])
    }

    fn swap(&mut self, a: usize, b: usize) {
        (self[a], self[b]) = (self[b], self[a]);
    }

    fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            self.swap(index, self.len() - 1 - index);
        }
    }

    fn fill(&mut self, value: T) {
        Intrinsic::expect_copy::<T>();
        for element in self {
            *element = value;
        }
    }

    fn copy_from_slice(&mut self, other: &[T]) {
        assert!(self.len() == other.len());
        for (element, source) in self.iter_mut().zip(other) {
            *element = *source;
        }
    }

    fn contains(&self, wanted: &T) -> bool
    where
        T: Reducible + PartialEq,
    {
        self.iter().any(|element| element == wanted)
    }

    /// Bisects exactly as `core` does, so that the two agree even on a slice that is not
    /// partitioned.
    fn partition_point<F: FnMut(&T) -> bool>(&self, mut is_before: F) -> usize {
        let (mut base, mut size) = (0, self.len());
        while size > 1 {
            let half = size / 2;
            if is_before(&self[base + half]) {
                base += half;
            }
            size -= half;
        }
        base + (size > 0 && is_before(&self[base])) as usize
    }

    fn iter(&self) -> Indexed<&[T]> {
        Indexed { parts: self, rest: 0..self.len() }
    }

    fn iter_mut(&mut self) -> Indexed<&mut [T]> {
        Indexed { parts: self, rest: 0..self.len() }
    }

    fn windows(&self, size: usize) -> Indexed<Pieces<&[T]>> {
        assert!(size > 0);
        let count = (self.len() + 1).saturating_sub(size);
        Indexed { parts: Pieces { whole: self, size, step: 1 }, rest: 0..count }
    }

    fn chunks(&self, size: usize) -> Indexed<Pieces<&[T]>> {
        assert!(size > 0);
        let count = self.len().div_ceil(size);
        Indexed { parts: Pieces { whole: self, size, step: size }, rest: 0..count }
    }

    fn chunks_exact(&self, size: usize) -> Indexed<Pieces<&[T]>> {
        assert!(size > 0);
        self[..self.len() / size * size].chunks(size)
    }
}

#[forwarders(of_arrays)]
#[mirror(ArrayMethods)]
#[originals(inherent)]
impl<T: Value, const N: usize> [T; N] {
    fn map<F: FnMut(T) -> U, U: Value>(self, mut function: F) -> [U; N] {
        std::array::from_fn(|index| function(self[index]))
    }
}

/// A sequence whose parts can be read by index.
#[mirror]
pub trait Parts: Value + Sized {
    type Part: Value;

    fn part(&self, index: usize) -> Self::Part;
}

macro_rules! elements {
    ($([$($generics:tt)*] $whole:ty, $part:ty, [$($borrow:tt)*];)+) => {$(
        #[mirror]
        impl<$($generics)*> Parts for $whole {
            type Part = $part;

            fn part(&self, index: usize) -> Self::Part {
                $($borrow)* self[index]
            }
        }

        #[mirror]
        #[originals(Self)]
        impl<$($generics)*> IntoIter for $whole {
            type Item = $part;
            type Iter = Indexed<Self>;

            fn into_iter(self) -> Indexed<Self> {
                Indexed { parts: self, rest: 0..self.len() }
            }
        }
    )+};
}

elements! {
    ['a, T: Value] &'a [T], &'a T, [&];
    ['a, T: Value] &'a mut [T], &'a mut T, [&mut];
    ['a, T: Value, const N: usize] &'a [T; N], &'a T, [&];
    ['a, T: Value, const N: usize] &'a mut [T; N], &'a mut T, [&mut];
}

/// An array that was moved into its iterator.
///
/// A GPU gets a reference to a copy. With the elements and the counter in one struct, NVRTC would
/// keep both in memory. The copy is renewed each time that its line runs, so lowering refuses to
/// assign such an iterator, which alone could keep it for that long.
#[derive(Clone)]
pub struct Moved<A> {
    array: A,
}

/// The name of [`Moved`] in the IR, which no struct of a user's can have.
pub(in crate::device::twin) const MOVED: &str = "array::IntoIter";

value!([A: Value] Moved<A>, MOVED { array: &A });

#[mirror]
impl<T: Value, const N: usize> Parts for Moved<[T; N]> {
    type Part = T;

    fn part(&self, index: usize) -> T {
        self.array[index]
    }
}

#[mirror]
#[originals(Self)]
impl<T: Value, const N: usize> IntoIter for [T; N] {
    type Item = T;
    type Iter = Indexed<Moved<Self>>;

    fn into_iter(self) -> Self::Iter {
        Indexed { parts: Moved { array: self }, rest: 0..N }
    }
}

/// Subslices of at most `size` elements, which begin `step` apart.
pub struct Pieces<W> {
    whole: W,
    size: usize,
    step: usize,
}

value!([W: Value] Pieces<W>, "Pieces" { whole: W, size: usize, step: usize });

#[mirror]
impl<'a, T: Value> Parts for Pieces<&'a [T]> {
    type Part = &'a [T];

    fn part(&self, index: usize) -> &'a [T] {
        let rest = &self.whole[index * self.step..];
        &rest[..self.size.min(rest.len())]
    }
}

/// An iterator over the parts whose indices are left in `rest`.
#[derive(Clone)]
pub struct Indexed<P> {
    parts: P,
    rest: std::ops::Range<usize>,
}

value!([P: Value] Indexed<P>, "Iter" { parts: P, rest: std::ops::Range<usize> });

#[mirror]
impl<P: Parts> Iter for Indexed<P> {
    type Item = P::Part;

    fn next(&mut self) -> Option<P::Part> {
        Some(self.parts.part(self.rest.next()?))
    }

    fn next_back(&mut self) -> Option<P::Part> {
        Some(self.parts.part(self.rest.next_back()?))
    }

    fn nth(&mut self, skipped: usize) -> Option<P::Part> {
        Some(self.parts.part(self.rest.nth(skipped)?))
    }

    fn len(&self) -> usize {
        self.rest.len()
    }
}
