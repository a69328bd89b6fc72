//! What a query reads and writes: sources, captured arrays and destinations.

mod bitmap;
mod borrowed;
mod buffer;
mod chain;
mod destination;
mod found;
mod host_copy;
mod in_place;
mod inputs;
mod part;
mod strided;

use std::ops::{Deref, Range, RangeInclusive};
use std::sync::Arc;

use reduce_core::algebra::adaptors::decoded;
use reduce_core::algebra::decode::{Counter, Decode, Masking, Step};
use reduce_core::backend::RawArray;
use reduce_core::shape::Integral;
use reduce_core::shape::table::{Array, Positions, RawRows, Table};

pub use self::bitmap::Bitmap;
#[cfg(feature = "arrow-60")]
pub(crate) use self::bitmap::Bits;
pub use self::borrowed::CapturesByBorrow;
pub(crate) use self::borrowed::check_on_host;
pub use self::buffer::Buffer;
pub(crate) use self::buffer::{DeviceBuffer, Owner, Storage};
pub use self::chain::{Chain, chain};
pub use self::destination::Destination;
pub(crate) use self::destination::Room;
pub(crate) use self::found::FoundGroups;
use self::host_copy::HostCopy;
pub(crate) use self::in_place::InPlace;
pub(crate) use self::inputs::{Inputs, Locate, Purpose, apart, check_lengths};
pub(crate) use self::part::{Beside, Part};
pub use self::strided::{Pairs, Strided, broadcast, pairs, strided};
use crate::{Error, Reducer, Reducible};

/// The most items in a range. A GPU's grid has room for no more.
const LONGEST_RANGE: usize = reduce_core::shape::limit(44);

/// What a backend reads for one item of `S`.
pub(crate) type Row<S> = <<S as Source>::Table as Table>::Row;

/// A sequence of items.
///
/// - A slice, an array, a `Vec`, a [`Buffer`](crate::Buffer) or a [`RawView`](crate::RawView).
/// - With the feature `cudarc-0_19`, which is on by default, a slice or a view of cudarc's.
/// - A [`Bitmap`](crate::Bitmap), whose items are its bits.
/// - A range of integers, `a..b` or `a..=b`, which takes no memory.
/// - With the feature `ndarray-0_17`, an array or a view of ndarray's, in row-major order.
/// - With the feature `arrow-60`, a buffer of Arrow's values, booleans or nulls.
/// - What [`chain`](fn@chain), [`pairs`], [`broadcast`] and [`strided`](fn@strided) make of other sources.
/// - A tuple of up to six equally long sources, whose items are tuples. Those that have a shape have the same one, each in any
///   layout, and the others take it in row-major order.
/// - A reference, `Box` or `Arc` to any of those.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sequence of `Reducible` items",
    note = "`over` takes slices, arrays, vectors, uploaded buffers, cudarc slices and views, \
            integer ranges, and tuples of up to six of those"
)]
pub trait Source {
    /// The type of its items.
    type Item: Reducible;

    /// The types of the arrays that it reads.
    #[doc(hidden)]
    type Table: Table;

    /// Whether an item may be left out.
    #[doc(hidden)]
    const SKIPS: bool = false;

    /// Whether the source has a shape of its own, in which its items may lie in any way.
    #[doc(hidden)]
    const HAS_SHAPE: bool = false;

    /// Adds its arrays. No other crate can name the parameter, which seals the trait.
    #[doc(hidden)]
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error>;

    /// Sets the addresses of its arrays in `rows`, from the array `first` on, and gives their length. This
    /// serves short calls, so it gives `None` for all that needs more: an error, a device, a view or a capture.
    #[doc(hidden)]
    #[inline(always)]
    fn plain_rows(&self, _rows: &mut RawRows, _first: usize) -> Option<usize> {
        None
    }

    /// The source's items, if it is one array in host memory.
    #[doc(hidden)]
    fn on_host(&self) -> Option<&[Self::Item]> {
        None
    }

    /// The copy for the CPU, if it is a buffer that `Engine::auto` has put on a GPU.
    #[doc(hidden)]
    fn host_copy(&self) -> Option<&HostCopy> {
        None
    }

    /// The source without the masks that follow `group_by`, or else without any.
    #[doc(hidden)]
    fn before_keys(&self) -> impl Source<Item = Self::Item> {
        self
    }

    /// Makes an item of each row.
    #[doc(hidden)]
    fn decoder(&self) -> impl Decode<Row = Row<Self>, Item = Self::Item>;

    /// A reducer of rows that gives `reducer` the items.
    #[doc(hidden)]
    #[inline]
    fn fuse<R: Reducer<Self::Item>>(
        &self,
        reducer: R,
    ) -> impl Reducer<Row<Self>, State = R::State, Output = R::Output> {
        decoded(self.decoder(), reducer)
    }
}

/// Offsets or keys: a [`Source`] that is one array of integers, of any type.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of integers",
    note = "offsets and keys are slices, arrays, vectors or buffers of integers: collect a range first"
)]
pub trait Integers: Source<Item: Integral, Table = Array<<Self as Source>::Item>> {}

#[diagnostic::do_not_recommend]
impl<K: Integral, S: Source<Item = K, Table = Array<K>> + ?Sized> Integers for S {}

/// `impl Source` for one array, with the methods that say where it is.
macro_rules! array {
    ($(#[$doc:meta])* [$($generics:tt)*] $ty:ty $(where [$($bounds:tt)+])? { $($methods:tt)+ }) => {
        $(#[$doc])*
        impl<T: Reducible, $($generics)*> Source for $ty $(where $($bounds)+)? {
            type Item = T;
            type Table = reduce_core::shape::table::Array<T>;

            $($methods)+

            fn decoder(&self) -> impl reduce_core::algebra::decode::Decode<Row = T, Item = T> {
                reduce_core::algebra::decode::Stored(std::marker::PhantomData)
            }

            #[inline]
            fn fuse<R: Reducer<T>>(&self, reducer: R) -> impl Reducer<T, State = R::State, Output = R::Output> {
                reducer
            }
        }
    };
}

pub(crate) use array;

macro_rules! on_host {
    ($([$($generics:tt)*] $ty:ty),+) => {$(array!([$($generics)*] $ty {
        #[inline]
        fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
            const { reduce_core::shape::table::assert_readable::<T>() };
            inputs.add(RawArray::on_host::<T>(&raw const self[..]))
        }

        #[inline(always)]
        fn plain_rows(&self, rows: &mut RawRows, first: usize) -> Option<usize> {
            rows.set_array(first, self.as_ptr().cast());
            Some(self.len())
        }

        fn on_host(&self) -> Option<&[T]> {
            Some(self)
        }
    });)+};
}

on_host!([] [T], [] Vec<T>, [const N: usize] [T; N]);

array!([] Buffer<T> {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        match &self.0 {
            Storage::Host(items, owner) => {
                inputs.owner = inputs.owner.or(Some(owner));
                inputs.add(RawArray::on_host::<T>(&**items))
            }
            Storage::Device(buffer) => buffer.locate(inputs),
        }
    }

    #[inline(always)]
    fn plain_rows(&self, rows: &mut RawRows, first: usize) -> Option<usize> {
        match &self.0 {
            Storage::Host(items, Owner::Cpu) => items.plain_rows(rows, first),
            _ => None,
        }
    }

    fn host_copy(&self) -> Option<&HostCopy> {
        match &self.0 {
            Storage::Host(..) => None,
            Storage::Device(buffer) => buffer.copy.as_ref(),
        }
    }

    fn on_host(&self) -> Option<&[T]> {
        match &self.0 {
            Storage::Host(items, _) => Some(items),
            Storage::Device(..) => None,
        }
    }
});

macro_rules! ranges {
    ($($ty:ty, |$range:ident| $bounds:expr, $included:literal;)+) => {$(
        impl<I: Step> Source for $ty {
            type Item = I;
            type Table = Positions;

            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                let $range = self;
                inputs.add_length(if self.is_empty() { 0 } else { length($bounds, $included)? })
            }

            #[inline(always)]
            fn plain_rows(&self, _: &mut RawRows, _: usize) -> Option<usize> {
                let $range = self;
                if self.is_empty() { Some(0) } else { length($bounds, $included).ok() }
            }

            fn decoder(&self) -> impl Decode<Row = usize, Item = I> {
                let $range = self;
                Counter($bounds.0)
            }
        }
    )+};
}

ranges! {
    Range<I>, |range| (range.start, range.end), 0;
    RangeInclusive<I>, |range| (*range.start(), *range.end()), 1;
}

/// `end - start + included`, for `start <= end`.
fn length<I: Step>((start, end): (I, I), included: u128) -> Result<usize, Error> {
    // In two's complement, the difference is right even if it is too large for `I`.
    let word = |bound: I| bound.to_u128().or(bound.to_i128().map(i128::cast_unsigned)).unwrap_or(0);
    at_most(LONGEST_RANGE, word(end).wrapping_sub(word(start)).saturating_add(included))
}

/// `len`, unless it is above `limit`.
pub(crate) fn at_most(limit: usize, len: u128) -> Result<usize, Error> {
    if len <= limit as u128 { Ok(len as usize) } else { Err(Error::TooLong { len, limit }) }
}

macro_rules! tuple {
    ($($member:tt $parameter:ident)+) => {
        impl<$($parameter: Source),+> Source for ($($parameter,)+) {
            type Item = ($($parameter::Item,)+);
            type Table = ($($parameter::Table,)+);
            const HAS_SHAPE: bool = $($parameter::HAS_SHAPE)||+;

            #[inline]
            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                $(self.$member.locate(inputs)?;)+
                Ok(())
            }

            #[inline(always)]
            fn plain_rows(&self, rows: &mut RawRows, mut first: usize) -> Option<usize> {
                let mut common = None;
                $(let len = self.$member.plain_rows(rows, first)?;
                first += $parameter::Table::ARRAYS;
                if *common.get_or_insert(len) != len {
                    return None;
                })+
                let _ = first;
                common
            }

            #[inline]
            fn decoder(&self) -> impl Decode<Row = Row<Self>, Item = Self::Item> {
                ($(self.$member.decoder(),)+)
            }
        }
    };
}

tuple!(0 A);
tuple!(0 A 1 B);
tuple!(0 A 1 B 2 C);
tuple!(0 A 1 B 2 C 3 D);
tuple!(0 A 1 B 2 C 3 D 4 E);
tuple!(0 A 1 B 2 C 3 D 4 E 5 F);

/// A source and its mask. Only a query holds one, so none is ever the member of a tuple.
#[derive(Clone, Copy)]
pub struct Masked<S, M>(pub(crate) S, pub(crate) M);

impl<S: Source, M: Source<Item = bool>> Source for Masked<S, M> {
    type Item = S::Item;
    type Table = (S::Table, M::Table);
    const SKIPS: bool = true;
    const HAS_SHAPE: bool = S::HAS_SHAPE || M::HAS_SHAPE;

    #[inline]
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        self.0.locate(inputs)?;
        self.1.locate(inputs)
    }

    #[inline(always)]
    fn plain_rows(&self, rows: &mut RawRows, first: usize) -> Option<usize> {
        (&self.0, &self.1).plain_rows(rows, first)
    }

    #[inline]
    fn decoder(&self) -> impl Decode<Row = Row<Self>, Item = S::Item> {
        Masking(self.0.decoder(), self.1.decoder())
    }

    fn before_keys(&self) -> impl Source<Item = S::Item> {
        self.0.before_keys()
    }
}

/// A source as it was when its items got their keys. A mask within it takes them out of their groups.
#[derive(Clone, Copy)]
pub struct BeforeKeys<S: ?Sized>(pub(crate) S);

impl<S: ?Sized> Deref for BeforeKeys<S> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        &self.0
    }
}

macro_rules! behind {
    ($($ty:ty),+) => {$(
        impl<S: Source + ?Sized> Source for $ty {
            type Item = S::Item;
            type Table = S::Table;
            const SKIPS: bool = S::SKIPS;
            const HAS_SHAPE: bool = S::HAS_SHAPE;

            #[inline]
            fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
                (**self).locate(inputs)
            }

            #[inline(always)]
            fn plain_rows(&self, rows: &mut RawRows, first: usize) -> Option<usize> {
                (**self).plain_rows(rows, first)
            }

            fn on_host(&self) -> Option<&[S::Item]> {
                (**self).on_host()
            }

            fn host_copy(&self) -> Option<&HostCopy> {
                (**self).host_copy()
            }

            #[inline]
            fn decoder(&self) -> impl Decode<Row = Row<S>, Item = S::Item> {
                (**self).decoder()
            }

            #[inline]
            fn fuse<R: Reducer<S::Item>>(&self, reducer: R) -> impl Reducer<Row<S>, State = R::State, Output = R::Output> {
                (**self).fuse(reducer)
            }
        }
    )+};
}

behind!(&S, &mut S, Box<S>, Arc<S>, BeforeKeys<S>);
