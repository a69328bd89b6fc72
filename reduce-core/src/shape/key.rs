//! The keys of `group_by` and `runs`, and the words that backends compare in their place.

use num_traits::PrimInt;

use crate::Reducible;
use crate::data::{Kind, Scalar, Sink};
use crate::device::twin::Variants;

/// A key of a group or a run: an integer, a `bool`, an enum without fields, or a tuple or an array of those.
///
/// Its numbers take up to 16 bytes together. Keys are compared number by number, and an enum by its discriminant,
/// as a derived `Ord` does. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key",
    note = "a key is an integer, a `bool`, an enum without fields, or a tuple or an array of those",
    note = "for a float, use its `to_bits()` or round it to an integer"
)]
pub trait Key: Reducible + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! keys {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        impl<$($generics)*> sealed::Sealed for $ty {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Key for $ty {}
    )+};
}

keys!([] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize);
keys!([] bool, [] std::cmp::Ordering, [E: Variants] E, [K: Key, const N: usize] [K; N]);

macro_rules! tuple {
    ($($member:tt $parameter:ident)+) => { keys!([$($parameter: Key),+] ($($parameter,)+)); };
}

for_each_tuple!(tuple);

/// What stands beside the result of each group: a [`Key`], or `()` if groups are told by their places.
///
/// This trait is sealed.
pub trait GroupKey: Reducible + sealed::Sealed {
    /// A group's entry if its reducer gives an `O`: the key and that, or only that.
    type Entry<O>;

    #[doc(hidden)]
    fn entry<O>(self, output: O) -> Self::Entry<O>;
}

impl sealed::Sealed for () {}

impl GroupKey for () {
    type Entry<O> = O;

    fn entry<O>(self, output: O) -> O {
        output
    }
}

impl<K: Key> GroupKey for K {
    type Entry<O> = (K, O);

    fn entry<O>(self, output: O) -> (K, O) {
        (self, output)
    }
}

/// Fails the build unless a word has room for a `K`.
#[inline(always)]
pub const fn assert_key<K: Key>() {
    const { assert!(matches!(K::TYPE.packed_size(), 1..=16), "a key has from 1 to 16 bytes") };
}

/// An unsigned integer that stands for a key: a `u64` if that has room, and else a `u128`.
pub trait Word: PrimInt + Scalar + Reducible + Default {}

impl Word for u64 {}
impl Word for u128 {}

/// The word of `key`, which has room for it. Words are in the order of their keys.
#[inline(always)]
pub fn word_of<W: Word>(key: &impl Reducible) -> W {
    struct Packer(u128);

    impl Sink for Packer {
        #[inline(always)]
        fn put<S: Scalar>(&mut self, scalar: S) {
            let bits = 8 * S::KIND.size() as u32;
            let sign = u128::from(matches!(S::KIND, Kind::Signed(_))) << (bits - 1);
            self.0 = self.0.unbounded_shl(bits) | (S::KIND.truncate(scalar.to_word()) ^ sign);
        }
    }

    let mut packer = Packer(0);
    key.__scatter(&mut packer);
    W::from_word(packer.0)
}
