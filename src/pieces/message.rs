//! Values as bytes for another process of the same build. Each scalar is little-endian with no padding, and a checksum comes last.

use reduce_core::data::{Feed, Scalar, Sink, Slice};
use reduce_core::host::reserve;
use reduce_core::shape::MAX_ITEMS;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Reducible};

/// Hands the bytes of each scalar to a function.
pub(super) struct Writer<F>(pub F);

impl<F: FnMut(&[u8])> Sink for Writer<F> {
    #[inline(always)]
    fn put<S: Scalar>(&mut self, scalar: S) {
        self.0(&scalar.to_word().to_le_bytes()[..S::KIND.size()]);
    }

    fn put_slice<T: Reducible>(&mut self, slice: Slice<T>) {
        let items = slice.on_host();
        self.put(items.len());
        items.iter().for_each(|item| item.__scatter(self));
    }
}

/// Values on their way to another process.
#[derive(Default)]
pub(super) struct Message(Vec<u8>);

impl Message {
    /// The bytes of what `write` puts in a message.
    pub fn of(write: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<Vec<u8>, Error> {
        let mut message = Self::default();
        write(&mut message).map(|()| message.sealed())
    }

    #[inline(always)]
    pub fn put(&mut self, value: &impl Reducible) {
        value.__scatter(&mut Writer(|scalar: &[u8]| self.0.extend_from_slice(scalar)));
    }

    /// Adds the number of `values`, and then each.
    pub fn put_list<X: Reducible>(&mut self, values: &[X]) -> Result<(), Error> {
        // This leaves room for the checksum.
        let bytes = values.len() * X::TYPE.packed_size() + 2 * size_of::<u64>();
        self.0.try_reserve(bytes).map_err(|_| Error::HostOutOfMemory { bytes })?;
        self.put(&values.len());
        values
            .iter()
            .take(if X::TYPE.packed_size() == 0 { 0 } else { usize::MAX })
            .for_each(|value| self.put(value));
        Ok(())
    }

    /// The bytes, with their checksum.
    pub fn sealed(mut self) -> Vec<u8> {
        self.0.extend(xxh3_64(&self.0).to_le_bytes());
        self.0
    }
}

/// What is left of a message.
pub(super) struct Received<'a>(&'a [u8]);

impl<'a> Received<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let checked = bytes
            .split_last_chunk()
            .filter(|(body, checksum)| xxh3_64(body).to_le_bytes() == **checksum);
        checked.map(|(body, _)| Self(body)).ok_or(Error::BadPartial)
    }

    /// The number of bytes that are left.
    pub fn rest(&self) -> usize {
        self.0.len()
    }

    /// Reads what [`Message::put_list`] has added.
    pub fn take_list<X: Reducible>(&mut self) -> Result<Vec<X>, Error> {
        let count = (self.0.len() >= size_of::<usize>()).then(|| usize::__gather(self));
        let fits = |count: &usize| {
            *count <= MAX_ITEMS
                && count
                    .checked_mul(X::TYPE.packed_size())
                    .is_some_and(|bytes| bytes <= self.0.len())
        };
        let count = count.filter(fits).ok_or(Error::BadPartial)?;
        let mut values = reserve(count)?;
        match X::TYPE.packed_size() {
            // SAFETY: the vector has room, and a value without scalars has no bytes to set.
            0 if size_of::<X>() == 0 => unsafe { values.set_len(count) },
            _ => values.extend((0..count).map(|_| X::__gather(self))),
        }
        Ok(values)
    }

    /// Reads a list that has to have so many values.
    pub fn take_exactly<X: Reducible>(&mut self, count: usize) -> Result<Vec<X>, Error> {
        Some(self.take_list()?).filter(|values| values.len() == count).ok_or(Error::BadPartial)
    }
}

impl Feed for Received<'_> {
    #[inline(always)]
    fn take<S: Scalar>(&mut self) -> S {
        let (bytes, mut word) = (self.0.split_off(..S::KIND.size()), [0; 16]);
        word[..S::KIND.size()].copy_from_slice(bytes.expect("the length was checked"));
        S::from_word(u128::from_le_bytes(word))
    }
}
