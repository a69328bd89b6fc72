//! The inputs of the suite: no array, one, or nested pairs of them.

use std::ops::Range;

use reducible::__private::view_of;
use reducible::{Buffer, Engine, RawView, Reducible, Source};

/// Each array has more than `start + len` items, and at least 6 more than `len`.
pub trait Arrays {
    type Row: Reducible;
    type Source: Source<Item = Self::Row>;
    /// The buffers behind a source.
    type Uploads;

    /// The bytes that are read for a row.
    const BYTES: usize;

    /// Uploads `len` rows from `start` on.
    ///
    /// # Safety
    ///
    /// The source is used only while the uploads live.
    unsafe fn upload(
        &self,
        engine: &Engine,
        start: usize,
        len: usize,
    ) -> (Self::Source, Self::Uploads);
}

/// A range.
impl Arrays for () {
    type Row = usize;
    type Source = Range<usize>;
    type Uploads = ();
    const BYTES: usize = 0;

    unsafe fn upload(&self, _: &Engine, _: usize, len: usize) -> (Range<usize>, ()) {
        (0..len, ())
    }
}

impl<T: Reducible> Arrays for Vec<T> {
    type Row = T;
    type Source = RawView<T>;
    type Uploads = Buffer<T>;
    const BYTES: usize = size_of::<T>();

    unsafe fn upload(&self, engine: &Engine, start: usize, len: usize) -> (RawView<T>, Buffer<T>) {
        // The upload ends with the last item, so that a sanitizer sees any read past it.
        let buffer = engine.upload(&self[..start + len]).unwrap();
        // SAFETY: the items lie in the buffer, which the caller keeps.
        (unsafe { view_of(&buffer, start * size_of::<T>(), len) }, buffer)
    }
}

/// The two start at different places, and at times only the first is unaligned.
impl<A: Arrays, B: Arrays> Arrays for (A, B) {
    type Row = (A::Row, B::Row);
    type Source = (A::Source, B::Source);
    type Uploads = (A::Uploads, B::Uploads);
    const BYTES: usize = A::BYTES + B::BYTES;

    unsafe fn upload(
        &self,
        engine: &Engine,
        start: usize,
        len: usize,
    ) -> (Self::Source, Self::Uploads) {
        // SAFETY: passed on from the caller.
        let (a, b) = unsafe {
            (self.0.upload(engine, start, len), self.1.upload(engine, start * 5 % 7, len))
        };
        ((a.0, b.0), (a.1, b.1))
    }
}
