//! Arrow's buffers as sources.

use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use reduce_core::algebra::decode::Decode;
use reduce_core::shape::table::{Positions, RawRows};

use crate::source::{Bits, Inputs, array};
use crate::{Error, Reducer, Reducible, Source};

macro_rules! values {
    ($($ty:ty),+) => {$(array!([] $ty where [T: ArrowNativeType] {
        #[inline]
        fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
            self[..].locate(inputs)
        }

        #[inline(always)]
        fn plain_rows(&self, rows: &mut RawRows, first: usize) -> Option<usize> {
            self[..].plain_rows(rows, first)
        }

        fn on_host(&self) -> Option<&[T]> {
            Some(self)
        }
    });)+};
}

values!(ScalarBuffer<T>, OffsetBuffer<T>);

macro_rules! bits {
    ($($(#[$doc:meta])* $ty:ty, |$buffer:ident| $booleans:expr;)+) => {$(
        $(#[$doc])*
        impl Source for $ty {
            type Item = bool;
            type Table = Positions;

            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                inputs.add_length(self.len())
            }

            #[inline]
            fn decoder(&self) -> impl Decode<Row = usize, Item = bool> {
                let $buffer = self;
                Bits::on_host($booleans.values(), $booleans.offset(), self.len())
            }
        }
    )+};
}

bits! {
    BooleanBuffer, |buffer| buffer;
    /// An item is true where the value is valid, so this is the mask of its column.
    NullBuffer, |buffer| buffer.inner();
}
