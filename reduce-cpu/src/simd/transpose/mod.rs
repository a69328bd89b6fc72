//! Turns a batch of leaves on its side, so that each word of a leaf lies next to the same word
//! of its neighbours. It moves bytes, and cares only for an item's size and alignment.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::marker::PhantomData;
use std::mem::MaybeUninit;

pub use portable::Portable;
use reduce_core::Reducible;
use reduce_core::shape::table::{Cells, Table, Visitor};

use crate::simd::batch::{BATCH, Batch, Batches, LANES};

/// The bytes of a leaf that move together. Every leaf is a whole number of pieces.
const PIECE: usize = 16;

/// A register of one or more pieces. Every shuffle works within each piece.
///
/// All methods need the instruction set of the type.
pub trait Vector: Copy {
    const PIECES: usize;

    /// Reads each piece from the address that `piece` gives for its number.
    unsafe fn load(piece: impl Fn(usize) -> *const u8) -> Self;

    /// Alternates the 32-bit words of two vectors: their low halves, and their high halves.
    unsafe fn zip32(self, other: Self) -> [Self; 2];

    /// Alternates the 64-bit words of two vectors: their low halves, and their high halves.
    unsafe fn zip64(self, other: Self) -> [Self; 2];
}

/// The batches of all arrays, each [`Turned`], one after the other. A row has room for a value of
/// each, and a batch is a multiple of 64 bytes long.
#[repr(align(64))]
pub struct Transposed<L: Table>(MaybeUninit<[L::Row; BATCH]>);

impl<L: Table> Transposed<L> {
    /// # Safety
    ///
    /// The chip has the instruction set of `V`, and `batches` lie in arrays of `L`.
    #[inline(always)]
    pub unsafe fn new<'a, V: Vector>(
        batches: Batches,
        room: &'a mut MaybeUninit<Self>,
    ) -> &'a Self {
        struct Filler<'a, V>(Batches<'a>, *mut u8, PhantomData<V>);

        impl<V: Vector> Visitor for Filler<'_, V> {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) {
                // SAFETY: passed on from the caller of `new`. The room is this array's own.
                unsafe {
                    Turned::<T>::turn::<V>(&self.0.next(), &mut *self.1.cast());
                    self.1 = self.1.add(size_of::<Turned<T>>());
                }
            }
        }

        L::visit(&mut Filler::<V>(batches, room.as_mut_ptr().cast(), PhantomData));
        // SAFETY: `Self` may hold any bytes.
        unsafe { room.assume_init_ref() }
    }

    /// The row at `position` in the leaf `lane`, which starts at `first` in the source.
    ///
    /// # Safety
    ///
    /// The position is below `LEAF`, and the lane below `LANES`.
    #[inline(always)]
    pub unsafe fn row(&self, position: usize, lane: usize, first: usize) -> L::Row {
        struct Reader {
            batch: *const u8,
            position: usize,
            lane: usize,
            first: usize,
        }

        impl Cells for Reader {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) -> T {
                // SAFETY: `new` has filled the batches in the same order, and the rest is passed on from
                // the caller.
                unsafe {
                    let turned = &*self.batch.cast::<Turned<T>>();
                    self.batch = self.batch.add(size_of::<Turned<T>>());
                    turned.item(self.position, self.lane)
                }
            }

            #[inline(always)]
            fn position(&self) -> usize {
                self.first + self.position
            }
        }

        L::row(&mut Reader { batch: self.0.as_ptr().cast(), position, lane, first })
    }
}

/// A batch, with word `w` of leaf `lane` at word `w * LANES + lane`.
#[repr(align(64))]
pub struct Turned<T>(MaybeUninit<[T; BATCH]>);

impl<T: Reducible> Turned<T> {
    /// Words are as wide as the widest field can be, so that none has to be put together.
    const WIDE: bool = align_of::<T>() >= 8;

    const PADDED: bool = !T::TYPE.is_plain() || T::TYPE.packed_size() < size_of::<T>();

    /// # Safety
    ///
    /// The chip has the instruction set of `V`, and the batch lies in an array.
    #[inline(always)]
    pub unsafe fn turn<V: Vector>(batch: &Batch<T>, room: &mut MaybeUninit<Self>) {
        // SAFETY: only the portable vector sees padding.
        unsafe {
            if const { Self::PADDED } {
                Self::fill::<Portable>(batch, room);
            } else {
                Self::fill::<V>(batch, room);
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::turn`], and `V` may hold the bytes of a `T`.
    #[inline(always)]
    unsafe fn fill<V: Vector>(batch: &Batch<T>, room: &mut MaybeUninit<Self>) {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { Self::WIDE } {
                Self::by_squares(
                    batch,
                    room,
                    #[inline(always)]
                    |[a, b]: [V; 2]| a.zip64(b),
                );
            } else {
                Self::by_squares(
                    batch,
                    room,
                    #[inline(always)]
                    |[a, b, c, d]: [V; 4]| {
                        let ([ab_low, ab_high], [cd_low, cd_high]) = (a.zip32(b), c.zip32(d));
                        let ([w0, w1], [w2, w3]) = (ab_low.zip64(cd_low), ab_high.zip64(cd_high));
                        [w0, w1, w2, w3]
                    },
                );
            }
        }
    }

    /// A piece from each of `N` neighbouring leaves is a square of `N` by `N` words, which `turn`
    /// transposes. A vector holds `V::PIECES` such squares, of the leaves that come next.
    ///
    /// # Safety
    ///
    /// As for [`Self::fill`].
    #[inline(always)]
    unsafe fn by_squares<V: Vector, const N: usize>(
        batch: &Batch<T>,
        room: &mut MaybeUninit<Self>,
        turn: impl Fn([V; N]) -> [V; N],
    ) {
        // A chunk has as many cache lines as a leaf has pieces.
        for piece in 0..Batch::<T>::LINES {
            batch.prefetch(piece);
            for group in 0..LANES / (N * V::PIECES) {
                let first = group * N * V::PIECES;
                // SAFETY: each piece of each leaf is read once. Each column is whole words of one
                // row, from a multiple of its own length on, so it is in bounds and aligned.
                unsafe {
                    let at = |lane: usize| batch.leaf(first + lane).add(piece * PIECE);
                    let mut rows = [V::load(|square| at(square * N)); N];
                    for (leaf, row) in rows.iter_mut().enumerate().skip(1) {
                        *row = V::load(|square| at(square * N + leaf));
                    }
                    for (word, column) in turn(rows).into_iter().enumerate() {
                        let offset = ((piece * N + word) * LANES + first) * (PIECE / N);
                        room.as_mut_ptr().byte_add(offset).cast::<V>().write(column);
                    }
                }
            }
        }
    }

    /// The item at `position` in the leaf `lane`.
    ///
    /// # Safety
    ///
    /// The position is below `LEAF`, and the lane below `LANES`.
    #[inline(always)]
    pub unsafe fn item(&self, position: usize, lane: usize) -> T {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { Self::WIDE } {
                self.read_words::<u64>(position, lane)
            } else if const { size_of::<T>().is_multiple_of(size_of::<u32>()) } {
                self.read_words::<u32>(position, lane)
            } else {
                self.read_bytes(position, lane)
            }
        }
    }

    /// Reads an item that is whole words.
    ///
    /// Inlining it is left to the compiler, which then unrolls its loop once and not for each use.
    ///
    /// # Safety
    ///
    /// As for [`Self::item`].
    #[inline]
    unsafe fn read_words<Word>(&self, position: usize, lane: usize) -> T {
        let (count, mut item) = (size_of::<T>() / size_of::<Word>(), MaybeUninit::<T>::uninit());
        let (from, to) = (
            self.0.as_ptr().cast::<MaybeUninit<Word>>(),
            item.as_mut_ptr().cast::<MaybeUninit<Word>>(),
        );
        // SAFETY: the loop reads only the words of the item.
        unsafe {
            let from = from.add(position * count * LANES + lane);
            for word in 0..count {
                to.add(word).write_unaligned(from.add(word * LANES).read());
            }
            item.assume_init()
        }
    }

    /// Reads an item that starts or ends within a word.
    ///
    /// # Safety
    ///
    /// As for [`Self::item`].
    #[inline(always)]
    unsafe fn read_bytes(&self, position: usize, lane: usize) -> T {
        const WORD: usize = size_of::<u32>();
        let (first, skip) = (position * size_of::<T>() / WORD, position * size_of::<T>() % WORD);
        let mut copy = MaybeUninit::<(T, [u32; 2])>::uninit();
        let from = self.0.as_ptr().cast::<MaybeUninit<u32>>();
        let to = copy.as_mut_ptr().cast::<MaybeUninit<u32>>();
        // SAFETY: these are the words of the leaf that the item overlaps. They are less than two
        // words longer than it, and from `skip` on they are its bytes.
        unsafe {
            let mut word = 0;
            while word * WORD < skip + size_of::<T>() {
                to.add(word).write(from.add((first + word) * LANES + lane).read());
                word += 1;
            }
            to.byte_add(skip).cast::<T>().read_unaligned()
        }
    }
}
