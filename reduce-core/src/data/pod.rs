//! Fields of other crates' types, which `#[reducible(as = ..)]` lets stand as a type of the same bytes.

use bytemuck::Pod;

use super::{Feed, Field, Origin, Reducible, Shape, Sink, Type, Value};
use crate::device::twin::Overloads;

/// What a GPU sees in such a field. No code can spell the name of its content, so the foreign type's own fields are
/// never mistaken for those of `T`.
pub struct Foreign<T>(#[allow(dead_code)] T);

// SAFETY: the struct is one `T`.
unsafe impl<T: Value> Value for Foreign<T> {
    const TYPE: Type = Type::of(&Shape::structure::<Self>(
        "Foreign",
        &[Field { name: "as", ty: T::TYPE, offset: 0 }],
        Origin::derived::<Self>(Overloads::NONE),
    ));
}

/// A type whose bytes are a `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand as `{T}`",
    note = "`#[reducible(as = ..)]` needs bytemuck's `Pod` for both types, and `Reducible` for the second"
)]
pub trait StandsAs<T: Reducible>: Copy {
    /// The field's type for a GPU.
    const TYPE: Type;

    /// Hands over the scalars of that `T`.
    fn scatter(&self, sink: &mut impl Sink);

    /// The inverse of `scatter`.
    fn gather(feed: &mut impl Feed) -> Self;
}

#[diagnostic::do_not_recommend]
impl<F: Pod, T: Pod + Reducible> StandsAs<T> for F {
    const TYPE: Type = {
        assert!(
            size_of::<F>() == size_of::<T>(),
            "the type after `as` needs the size of its field"
        );
        assert!(
            align_of::<F>() >= align_of::<T>(),
            "the type after `as` is more aligned than its field: use smaller numbers"
        );
        Foreign::<T>::TYPE
    };

    #[inline(always)]
    fn scatter(&self, sink: &mut impl Sink) {
        bytemuck::cast::<F, T>(*self).__scatter(sink);
    }

    #[inline(always)]
    fn gather(feed: &mut impl Feed) -> Self {
        bytemuck::cast(T::__gather(feed))
    }
}
