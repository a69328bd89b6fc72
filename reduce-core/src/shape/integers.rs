//! Offsets and keys, of any integer type.

use std::ops::Range;

use crate::algebra::monoid::Merge;
use crate::data::Scalar;
use crate::reducers::BitOr;
use crate::{Error, Reducible};

/// The type of an offset or a key. No other crate can name this trait.
#[diagnostic::on_unimplemented(message = "offsets and keys are integers, and `{Self}` is not one")]
pub trait Key: Reducible + Scalar + Merge<BitOr> + num_traits::PrimInt {}

macro_rules! keys {
    ($($ty:ty)+) => {$(impl Key for $ty {})+};
}

keys!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// An array of them on the host. Its type is hidden, so that what reads it is compiled once.
pub trait HostIntegers: Sync {
    /// Their number.
    fn count(&self) -> usize;

    /// One of them, or the nearest `i128`.
    fn value(&self, index: usize) -> i128;

    /// Fills `places` with those from `start` on. One that is no `usize` gives the greatest.
    fn read(&self, start: usize, places: &mut [usize]);

    /// The number of runs of equal ones that start in `range`.
    fn count_runs(&self, range: Range<usize>) -> usize;

    /// Calls `each` with the start of each of those.
    fn for_each_run(&self, range: Range<usize>, each: &mut dyn FnMut(usize));
}

impl<K: Key> HostIntegers for &[K] {
    fn count(&self) -> usize {
        self.len()
    }

    fn value(&self, index: usize) -> i128 {
        self[index].to_i128().unwrap_or(i128::MAX)
    }

    fn read(&self, start: usize, places: &mut [usize]) {
        let integers = &self[start..start + places.len()];
        for (place, integer) in places.iter_mut().zip(integers) {
            *place = integer.to_usize().unwrap_or(usize::MAX);
        }
    }

    fn count_runs(&self, range: Range<usize>) -> usize {
        run_starts(self, range).count()
    }

    fn for_each_run(&self, range: Range<usize>, each: &mut dyn FnMut(usize)) {
        run_starts(self, range).for_each(each);
    }
}

fn run_starts<K: Key>(keys: &[K], range: Range<usize>) -> impl Iterator<Item = usize> {
    let first = range.contains(&0).then_some(0);
    let before = range.start.saturating_sub(1);
    let pairs = keys[before..range.end].windows(2).zip(before + 1..);
    first.into_iter().chain(pairs.filter(|(pair, _)| pair[0] != pair[1]).map(|(_, index)| index))
}

/// Checks that the offsets at `indices` ascend from the one before them, and stay within `len`.
pub fn check_offsets(
    offsets: &dyn HostIntegers,
    indices: Range<usize>,
    len: usize,
) -> Result<(), Error> {
    let mut least = 0;
    for_each_in(offsets, indices.start.saturating_sub(1)..indices.end, |index, offset| {
        match (std::mem::replace(&mut least, offset)..=len).contains(&offset) {
            true => Ok(()),
            false => Err(Error::BadOffset { index, offset: offsets.value(index), len }),
        }
    })
}

/// Calls `each` with the index and the value of the keys at `indices`, up to one that is out of range.
/// It passes over such a key if the row with its index `is_masked`.
#[inline(always)]
pub fn for_each_key(
    keys: &dyn HostIntegers,
    indices: Range<usize>,
    count: usize,
    is_masked: impl Fn(usize) -> bool,
    mut each: impl FnMut(usize, usize),
) -> Result<(), Error> {
    for_each_in(keys, indices, |index, key| {
        if key < count {
            each(index, key);
        } else if !is_masked(index) {
            return Err(Error::BadKey { index, key: keys.value(index), count });
        }
        Ok(())
    })
}

/// Calls `each` with the index and the value of the integers at `indices`, up to its first error.
#[inline(always)]
pub fn for_each_in<E>(
    integers: &dyn HostIntegers,
    indices: Range<usize>,
    mut each: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    let mut block = [0; 256];
    for start in indices.clone().step_by(block.len()) {
        let len = block.len().min(indices.end - start);
        integers.read(start, &mut block[..len]);
        for (index, &value) in (start..).zip(&block[..len]) {
            each(index, value)?;
        }
    }
    Ok(())
}
