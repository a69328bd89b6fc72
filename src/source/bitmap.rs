//! Booleans that are packed eight to a byte, as Arrow keeps its nulls.

use std::fmt;

use reduce_core::__private::{Call, Emit};
use reduce_core::algebra::capture::Capture;
use reduce_core::algebra::decode::Decode;
use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::Positions;

use super::Inputs;
use super::borrowed::Borrowed;
use crate::{Error, Integers, Reducible, Source, device};

/// The bytes that the CPU reads at once. They hold the bits of a leaf, wherever it starts.
const WORD: usize = size_of::<u32>();
const _: () = assert!(WORD <= super::host_copy::READABLE_BYTES);

/// A [`Source`] of `bool`s that are bits, with the least significant bit of each byte first.
///
/// That is how Arrow marks the items of a column that are not null, so such a column is reduced in
/// place with this as its [`mask`](crate::Query::mask).
///
/// ```
/// use reducible::{Bitmap, prelude::*};
///
/// // From bit 6 on: true, false, true, true.
/// let valid = Bitmap::new(&[0b0100_0000, 0b0000_0011], 6, 4);
/// let column = [1.0, f32::NAN, 4.0, 2.0];
/// assert_eq!(over(&column).mask(valid).reduce((Sum, ArgMax))?, (7.0, (2, 4.0)));
/// assert_eq!(over(&column).mask(valid).segments(&[0, 2, 4]).count()?, [1, 2]);
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// The bytes are a slice, an array, a `Vec`, a [`Buffer`](crate::Buffer), or a cudarc slice or
/// view. As with an array that [`device_fn!`](crate::device_fn) captures, bytes on a GPU make the
/// reduction run there, and bytes on the host are copied for each call that runs on a GPU.
#[derive(Clone, Copy)]
pub struct Bitmap<B> {
    bytes: B,
    offset: usize,
    len: usize,
}

impl<B: Integers<Item = u8> + Sync> Bitmap<B> {
    /// The `len` bits of `bytes` from bit `offset` on.
    ///
    /// If the bytes end before those do, the terminal gives [`Error::ShortBitmap`].
    pub fn new(bytes: B, offset: usize, len: usize) -> Self {
        Self { bytes, offset, len }
    }
}

/// The number of bytes up to the last of so many bits.
fn end(offset: usize, len: usize) -> Option<usize> {
    Some(offset.checked_add(len)?.div_ceil(8))
}

impl<B: Integers<Item = u8> + Sync> Source for Bitmap<B> {
    type Item = bool;
    type Table = Positions;

    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        let located = Inputs::of_sequence(&self.bytes, inputs.purpose)?;
        let (Self { offset, len, .. }, bytes) = (self, located.len());
        if end(*offset, *len).is_none_or(|end| end > bytes) {
            return Err(Error::ShortBitmap { offset: *offset, len: *len, bytes });
        }
        inputs.owner = inputs.owner.or(located.owner);
        inputs.add_length(*len)
    }

    #[inline]
    fn decoder(&self) -> impl Decode<Row = usize, Item = bool> {
        let Some(bytes) = self.bytes.on_host() else {
            return Bits {
                bytes: Borrowed::resident(&self.bytes).padded(),
                offset: self.offset,
                short: 0,
            };
        };
        Bits::on_host(bytes, self.offset, self.len)
    }
}

impl<B> fmt::Debug for Bitmap<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, len, .. } = self;
        f.debug_struct("Bitmap").field("offset", offset).field("len", len).finish_non_exhaustive()
    }
}

/// Makes bit `offset + position` of each position.
#[derive(Clone, Copy, Reducible)]
pub(crate) struct Bits<'a> {
    bytes: Borrowed<'a, u8>,
    offset: usize,
    /// The bytes as a word, if the host has fewer than that. Otherwise it is 0.
    short: u32,
}

impl<'a> Bits<'a> {
    /// The `len` bits from `offset` on. A GPU is sent only the bytes that hold them.
    #[inline]
    pub(crate) fn on_host(bytes: &'a [u8], offset: usize, len: usize) -> Self {
        let used = end(offset, len).and_then(|end| bytes.get(offset / 8..end)).unwrap_or(&[]);
        let short = if used.len() < WORD {
            used.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))
        } else {
            0
        };
        Self { bytes: Borrowed::on_host(used), offset: offset % 8, short }
    }
}

#[device]
impl Decode for Bits<'_> {
    type Row = usize;
    type Item = bool;

    fn item(&self, position: usize, index: usize) -> bool {
        self.bytes.bit(self.short, self.offset, position, index)
    }
}

impl<'a> Borrowed<'a, u8> {
    /// Bit `offset + position`, for the CPU. Any `index` gives the same.
    ///
    /// In the vector lanes the compiler knows an item's place in its leaf, from the index. All but the
    /// last line is then the same for a whole leaf, which takes one read and no branch.
    #[inline(always)]
    fn bit(&self, short: u32, offset: usize, position: usize, index: usize) -> bool {
        let bytes = if self.seen().len() >= WORD { self.seen() } else { &[0; WORD] };
        let place = index % LEAF;
        // Where a group's items lie apart, this may be up to a leaf below zero.
        let first = position.wrapping_sub(place).wrapping_add(offset);
        let start = (first.wrapping_add(LEAF) / 8).saturating_sub(LEAF / 8).min(bytes.len() - WORD);
        // SAFETY: `start` is at least a word before the end.
        let word =
            u32::from_le(unsafe { bytes.as_ptr().add(start).cast::<u32>().read_unaligned() });
        (word | short).rotate_right(first.wrapping_sub(8 * start) as u32) & 1 << place != 0
    }

    /// The twin of `bit` is that of the slice, which is what a GPU sees in `self`.
    fn bit_on_device(
        &self,
        _: u32,
        _: usize,
        _: usize,
        _: usize,
    ) -> Call<bool, impl Emit + use<'a>, (), impl Sized + use<'a>> {
        plain_bit::on_device(plain_bit, &self.seen(), 0, 0, 0, 0)
    }

    /// The forwarder of `bit`.
    #[inline(always)]
    fn bit_on_host(
        &self,
        short: u32,
        offset: usize,
        position: usize,
        index: usize,
        _: impl FnOnce(&Self, u32, usize, usize, usize) -> bool,
    ) -> bool {
        self.bit(short, offset, position, index)
    }
}

/// What a GPU runs for [`Borrowed::bit`]. All but the last line is the same for eight neighbours, and is done once for them.
#[device]
fn plain_bit(bytes: &&[u8], _short: u32, offset: usize, position: usize, index: usize) -> bool {
    let place = index & 7;
    // Where a group's items lie apart, the eight may reach past either end. The bits that are read in their place are not used.
    let (first, last) =
        (offset.wrapping_add(position.wrapping_sub(place)), bytes.len().wrapping_sub(1));
    let (low, high) =
        (bytes[(first >> 3).min(last)], bytes[(first.wrapping_add(7) >> 3).min(last)]);
    (u32::from(low) | u32::from(high) << 8).wrapping_shr(first as u32 & 7) & 1 << place != 0
}
