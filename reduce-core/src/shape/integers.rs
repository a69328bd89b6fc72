//! Offsets and keys, of any integer type.

use std::ops::Range;

use num_traits::ToPrimitive;

use super::Key;
use crate::Error;
use crate::backend::RawArray;
use crate::data::{Kind, Scalar};
use crate::host::{map_tasks, task_len};

/// The type of an offset or a key. No other crate can name this trait.
#[diagnostic::on_unimplemented(message = "offsets and keys are integers, and `{Self}` is not one")]
pub trait Integral: Key + Scalar + num_traits::PrimInt {}

macro_rules! keys {
    ($($ty:ty)+) => {$(impl Integral for $ty {})+};
}

keys!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// An array of offsets or keys on the host. Its type is hidden, so that what reads it is compiled once.
#[derive(Clone, Copy)]
pub struct Integers<'a>(RawArray<'a>);

/// Evaluates `$body` with `$items` as a slice of the integers' own type.
macro_rules! with_items {
    ($integers:expr, |$items:ident| $body:expr) => {
        with_items!($integers.0, $items, $body;
            Unsigned: u8 1, u16 2, u32 4, u64 8, u128 16; Signed: i8 1, i16 2, i32 4, i64 8, i128 16)
    };
    ($array:expr, $items:ident, $body:expr; $($kind:ident: $($ty:ident $size:literal),+);+) => {
        match $array.item.ty.scalar() {
            $($(Some(Kind::$kind($size)) => {
                // SAFETY: the caller of `new` has vouched for the array, whose items are of this kind.
                let $items = unsafe { std::slice::from_raw_parts($array.address.cast::<$ty>(), $array.len) };
                $body
            })+)+
            _ => unreachable!("offsets and keys are integers"),
        }
    };
}

/// The number of integers that are converted at once.
pub const BLOCK: usize = 256;

/// Takes the index of a block's first integer, and the block.
type EachBlock<'a> = dyn FnMut(usize, &[usize]) -> Result<(), Error> + 'a;

impl<'a> Integers<'a> {
    /// # Safety
    ///
    /// The array holds aligned integers in host memory, which do not change for `'a`.
    pub unsafe fn new(array: RawArray<'a>) -> Self {
        Self(array)
    }

    /// The integers of a slice.
    pub fn of(items: &'a [usize]) -> Self {
        Self(RawArray::on_host(items))
    }

    /// The number of integers.
    #[inline]
    pub fn count(&self) -> usize {
        self.0.len
    }

    /// The bytes of each.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.item.size()
    }

    /// Where the integer at `index` lies, or would lie.
    #[inline]
    pub fn address_of(&self, index: usize) -> *const u8 {
        self.0.address.wrapping_add(index * self.size())
    }

    /// The integer at `index`, or the nearest `i128`.
    pub fn value(&self, index: usize) -> i128 {
        with_items!(self, |items| items[index].to_i128().unwrap_or(i128::MAX))
    }

    /// Calls `each` with the integers at `indices` in blocks, and with the index of each block's first, up
    /// to its first error. An integer that is no `usize` gives the greatest.
    pub fn for_each_block(&self, indices: Range<usize>, each: &mut EachBlock) -> Result<(), Error> {
        let mut block = [0; BLOCK];
        for start in indices.clone().step_by(BLOCK) {
            let block = &mut block[..BLOCK.min(indices.end - start)];
            with_items!(self, |items| {
                let items = &items[start..start + block.len()];
                for (place, integer) in block.iter_mut().zip(items) {
                    *place = integer.to_usize().unwrap_or(usize::MAX);
                }
            });
            each(start, block)?;
        }
        Ok(())
    }

    /// Up to [`BLOCK`] integers at `indices`, in place or in `room`. One that is outside `0..2^31` gives a number above that.
    #[inline]
    pub fn narrow<'b>(&'b self, indices: Range<usize>, room: &'b mut [u32; BLOCK]) -> &'b [u32] {
        if self.size() == size_of::<u32>() {
            // SAFETY: the caller of `new` has vouched for the array, and any integer of this size is a `u32`.
            return unsafe {
                std::slice::from_raw_parts(
                    self.0.part(indices.clone()).address.cast(),
                    indices.len(),
                )
            };
        }
        let room = &mut room[..indices.len()];
        with_items!(self, |items| room
            .iter_mut()
            .zip(&items[indices])
            .for_each(|(place, integer)| *place = integer.to_u32().unwrap_or(u32::MAX)));
        room
    }

    /// Checks that the offsets at `indices` ascend from the one before them, and stay within `len`.
    pub fn check_offsets(&self, indices: Range<usize>, len: usize) -> Result<(), Error> {
        let mut least = 0;
        self.for_each_block(indices.start.saturating_sub(1)..indices.end, &mut |start, offsets| {
            for (index, &offset) in (start..).zip(offsets) {
                if !(std::mem::replace(&mut least, offset)..=len).contains(&offset) {
                    return Err(Error::BadOffset { index, offset: self.value(index), len });
                }
            }
            Ok(())
        })
    }

    /// Checks all offsets as [`check_offsets`](Self::check_offsets) does, on many threads.
    pub fn check_all_offsets(&self, len: usize) -> Result<(), Error> {
        let check = &|indices| self.check_offsets(indices, len);
        map_tasks(self.count(), task_len(self.count(), size_of::<u32>()), check)
            .into_iter()
            .collect()
    }

    /// Calls `each` with the index and the value of the keys at `indices`, up to one that is not below
    /// `count`. It passes over such a key if the row with its index `is_masked`.
    #[inline(always)]
    pub fn for_each_key(
        &self,
        indices: Range<usize>,
        count: usize,
        is_masked: &dyn Fn(usize) -> bool,
        mut each: impl FnMut(usize, usize),
    ) -> Result<(), Error> {
        // With `each` moved into it, the closure keeps all that it captures in registers.
        self.for_each_block(indices, &mut move |start, keys| {
            for (offset, &key) in keys.iter().enumerate() {
                if key < count {
                    each(start + offset, key);
                } else {
                    self.check_masked(start + offset, count, is_masked)?;
                }
            }
            Ok(())
        })
    }

    #[cold]
    fn check_masked(
        &self,
        index: usize,
        count: usize,
        is_masked: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error> {
        match is_masked(index) {
            true => Ok(()),
            false => Err(Error::BadKey { index, key: self.value(index), count }),
        }
    }
}
