//! The inputs of the suite: no array, one, or nested pairs of them.

use reduce_core::shape::table::{Array, Positions, Rows, Table};
use reduce_cuda::DeviceRows;
use reducible::Reducible;

use super::GPU;

/// Each array has more than `start + len` items, and at least 6 more than `len`.
pub trait Arrays {
    type Table: Table;

    fn rows(&self, start: usize, len: usize) -> Rows<'_, Self::Table>;

    /// Calls `work` with the same rows on the GPU.
    fn on_gpu<O>(
        &self,
        start: usize,
        len: usize,
        work: impl FnOnce(DeviceRows<Self::Table>) -> O,
    ) -> O;
}

/// A range.
impl Arrays for () {
    type Table = Positions;

    fn rows(&self, _: usize, len: usize) -> Rows<'_, Positions> {
        Rows::counted(len)
    }

    fn on_gpu<O>(&self, _: usize, len: usize, work: impl FnOnce(DeviceRows<Positions>) -> O) -> O {
        work(DeviceRows::new(Vec::new(), Vec::new(), len))
    }
}

impl<T: Reducible> Arrays for Vec<T> {
    type Table = Array<T>;

    fn rows(&self, start: usize, len: usize) -> Rows<'_, Array<T>> {
        Rows::of(&self[start..start + len])
    }

    fn on_gpu<O>(
        &self,
        start: usize,
        len: usize,
        work: impl FnOnce(DeviceRows<Array<T>>) -> O,
    ) -> O {
        // The upload ends with the last item, so that a sanitizer sees any read past it.
        let buffer = GPU.upload(&self[..start + len]).unwrap();
        work(buffer.rows().part(start..start + len))
    }
}

/// The two start at different places, and at times only the first is unaligned.
impl<A: Arrays, B: Arrays> Arrays for (A, B) {
    type Table = (A::Table, B::Table);

    fn rows(&self, start: usize, len: usize) -> Rows<'_, Self::Table> {
        self.0.rows(start, len).zip(self.1.rows(start * 5 % 7, len))
    }

    fn on_gpu<O>(
        &self,
        start: usize,
        len: usize,
        work: impl FnOnce(DeviceRows<Self::Table>) -> O,
    ) -> O {
        self.0.on_gpu(start, len, |a| self.1.on_gpu(start * 5 % 7, len, |b| work(a.zip(b))))
    }
}
