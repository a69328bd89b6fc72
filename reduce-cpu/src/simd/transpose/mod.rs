//! Turns a batch of leaves on its side, so that each word of a leaf lies next to the same word
//! of its neighbours. It moves bytes, and cares only for an item's size and alignment.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::marker::PhantomData;
use std::mem::MaybeUninit;

pub use portable::Portable;
use reduce_core::Reducible;
use reduce_core::algebra::order::LEAF;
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

    /// The same for 64-bit words.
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

    /// The row at `POSITION` in the leaf `lane`, which starts at `first` in the source.
    #[inline(always)]
    pub fn row<const POSITION: usize>(&self, lane: usize, first: usize) -> L::Row {
        struct Reader<const POSITION: usize>(*const u8, usize, usize);

        impl<const POSITION: usize> Cells for Reader<POSITION> {
            #[inline(always)]
            fn next<T: Reducible>(&mut self) -> T {
                // SAFETY: `new` has filled the batches in the same order.
                unsafe {
                    let turned = &*self.0.cast::<Turned<T>>();
                    self.0 = self.0.add(size_of::<Turned<T>>());
                    turned.item::<POSITION>(self.1)
                }
            }

            #[inline(always)]
            fn position(&self) -> usize {
                self.2 + POSITION
            }
        }

        L::row(&mut Reader::<POSITION>(self.0.as_ptr().cast(), lane, first))
    }
}

/// A batch, with word `w` of leaf `lane` at word `w * LANES + lane`.
#[repr(align(64))]
struct Turned<T>(MaybeUninit<[T; BATCH]>);

impl<T: Reducible> Turned<T> {
    /// Words are as wide as the widest field can be, so that none has to be put together.
    const WIDE: bool = align_of::<T>() >= 8;

    const PADDED: bool = !T::TYPE.is_plain() || T::TYPE.packed_size() < size_of::<T>();

    /// # Safety
    ///
    /// The chip has the instruction set of `V`, and the batch lies in an array.
    #[inline(always)]
    unsafe fn turn<V: Vector>(batch: &Batch<T>, room: &mut MaybeUninit<Self>) {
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

    /// The item at `POSITION` in the leaf `lane`.
    #[inline(always)]
    fn item<const POSITION: usize>(&self, lane: usize) -> T {
        if const { Self::WIDE } {
            self.read::<u64, POSITION>(lane)
        } else {
            self.read::<u32, POSITION>(lane)
        }
    }

    #[inline(always)]
    fn read<Word, const POSITION: usize>(&self, lane: usize) -> T {
        assert!(POSITION < LEAF && lane < LANES);
        let first = const { POSITION * size_of::<T>() / size_of::<Word>() };
        let skip = const { POSITION * size_of::<T>() % size_of::<Word>() };
        let count = (skip + size_of::<T>()).div_ceil(size_of::<Word>());

        let mut copy = MaybeUninit::<(T, [Word; 2])>::uninit();
        let from = self.0.as_ptr().cast::<MaybeUninit<Word>>();
        let to = copy.as_mut_ptr().cast::<MaybeUninit<Word>>();
        // SAFETY: these are the words of the leaf that the item overlaps. They are less than two
        // words longer than it, and from `skip` on they are its bytes.
        unsafe {
            for word in 0..count {
                to.add(word).write(from.add((first + word) * LANES + lane).read());
            }
            to.byte_add(skip).cast::<T>().read_unaligned()
        }
    }
}
