//! Enums without fields, which lie in memory as one integer.
//!
//! Rust promises that only under a `repr`. The derive therefore measures it: the enum's size
//! picks the integer, and the build fails unless each variant's bytes are its discriminant.

use std::cmp::Ordering;

use super::{Feed, Field, Origin, Reducible, Scalar, Shape, Sink, Type, Value};
use crate::device::twin::Overloads;

/// Names the integer type with this size and sign, through [`Integer`].
pub struct Discriminant<const BYTES: usize, const SIGNED: bool>;

/// Names an integer type.
#[diagnostic::on_unimplemented(
    message = "this enum is not the size of an integer",
    note = "give it `#[repr(u8)]` or another integer, and no other `repr`"
)]
pub trait Integer {
    /// The integer type.
    type Type: Scalar + Value;
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        impl Integer for Discriminant<{ size_of::<$ty>() }, { <$ty>::MIN != 0 }> {
            type Type = $ty;
        }
    )+};
}

integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);

/// Returns the bytes of `variant` as the integer `I`.
///
/// # Safety
///
/// It must be called only at compile time, where rustc rejects bytes that make no `I`, such as
/// padding.
pub const unsafe fn lies_as<E: Copy, I: Scalar>(variant: E) -> I {
    assert!(size_of::<E>() == size_of::<I>());
    // SAFETY: the sizes are equal, and the rest is passed on from the caller.
    unsafe { std::mem::transmute_copy(&variant) }
}

// SAFETY: `Ordering` is `repr(i8)`.
unsafe impl Value for Ordering {
    const TYPE: Type = Type::of(&Shape::structure::<Self>(
        "Ordering",
        &[Field { name: "discriminant", ty: i8::TYPE, offset: 0 }],
        Origin::known::<Self>(Overloads::NONE).of_enum(),
    ));
}

// SAFETY: both walks visit the discriminant.
unsafe impl Reducible for Ordering {
    #[inline(always)]
    fn __scatter(&self, sink: &mut impl Sink) {
        sink.put(*self as i8);
    }

    #[inline(always)]
    fn __gather(feed: &mut impl Feed) -> Self {
        feed.take::<i8>().cmp(&0)
    }
}
