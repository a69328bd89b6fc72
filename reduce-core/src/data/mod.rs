//! Plain data: its layout, and a walk over the scalars in it.

mod enums;
mod foreign;
mod layout;
mod pod;
mod scalar;
mod show;

pub use enums::{Discriminant, Integer, lies_as};
pub use layout::{Field, Identity, Origin, Shape, Type};
pub use pod::{Foreign, StandsAs};
pub use scalar::{Kind, Scalar};
pub use show::show;

use crate::device::twin::{Call, Callee, Emit};

/// Anything that device code can hold: [`Reducible`] data, and references to it.
///
/// # Safety
///
/// `TYPE` must describe `Self`: a GPU reads memory by it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in device code",
    note = "for a type of your own, add `#[derive(Clone, Copy, Reducible)]`",
    note = "for another crate's type, turn on this crate's feature for it, or make it a field with `#[reducible(as = [u8; 4])]` or the like"
)]
pub unsafe trait Value {
    /// The description.
    #[doc(hidden)]
    const TYPE: Type;
}

/// Plain data whose layout every backend knows.
///
/// It is implemented for integers, `bool`, `f16`, `bf16`, `f32`, `f64` and `Complex`, and for
/// arrays, tuples and `Option`s of such data. Derive it for a struct or an enum:
/// neither `repr(C)` nor the absence of padding is needed.
///
/// Rust leaves the layout of an `Option` and of an enum with fields unspecified, so a type that holds one can be a state, an
/// output or the result of a `map`, but not the item of an input array. A slice `&[T]` can be a
/// reducer's field or a capture, but not part of a state or an output.
///
/// ```
/// use reducible::prelude::*;
///
/// #[derive(Clone, Copy, Reducible)]
/// struct Particle {
///     position: [f32; 3],
///     is_alive: bool,
/// }
///
/// let particles = [Particle { position: [1.0, 2.0, 3.0], is_alive: true }; 4];
/// let alive = over(&particles).filter(device_fn!(|p: Particle| p.is_alive));
/// assert_eq!(alive.map(device_fn!(|p: Particle| p.position)).mean()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// A field of another crate's type needs `#[reducible(as = Type)]`, where both types are bytemuck's `Pod` and have one
/// size. Device code can copy such a field, and `bytemuck::cast` gives it as that type.
///
/// ```
/// use reducible::prelude::*;
/// # mod other { #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)] #[repr(C)] pub struct Rgba(pub [u8; 4]); }
///
/// #[derive(Clone, Copy, Reducible)]
/// struct Pixel {
///     #[reducible(as = [u8; 4])]
///     colour: other::Rgba,
/// }
///
/// let pixels = [Pixel { colour: other::Rgba([9, 0, 4, 255]) }; 2];
/// let channels = device_fn!(|pixel: Pixel| -> [u8; 4] { bytemuck::cast(pixel.colour) });
/// assert_eq!(over(&pixels).map(channels).sum()?, [18, 0, 8, 510]);
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// # Safety
///
/// Use the derive. What a hand-written impl must uphold is not part of the stable API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Reducible`",
    note = "for a type of your own, add `#[derive(Clone, Copy, Reducible)]`",
    note = "for another crate's type, turn on this crate's feature for it, or make it a field with `#[reducible(as = [u8; 4])]` or the like"
)]
pub unsafe trait Reducible: Value + Copy + Send + Sync {
    /// Hands over exactly the scalars that `TYPE` lists, in its order.
    #[doc(hidden)]
    fn __scatter(&self, sink: &mut impl Sink);

    /// The inverse of `__scatter`. Any scalars of the right kinds must give a valid value.
    #[doc(hidden)]
    fn __gather(feed: &mut impl Feed) -> Self;
}

/// Takes a value apart.
pub trait Sink {
    /// Receives the next scalar.
    fn put<S: Scalar>(&mut self, scalar: S);

    /// Receives the next slice. Only a reducer holds any that matter.
    fn put_slice<T: Reducible>(&mut self, _slice: Slice<'_, T>) {}
}

/// The items that a reducer borrows.
pub enum Slice<'a, T> {
    /// In host memory.
    OnHost(&'a [T]),
    /// Anywhere. Only the crate that made the pointer knows what it points to. The items are a copy
    /// in host memory, or none if there is no such copy.
    Opaque(Opaque, &'a [T]),
}

impl<'a, T> Slice<'a, T> {
    /// The items, as far as the host has them. Those of a `&[T]` it always has.
    pub fn on_host(self) -> &'a [T] {
        let (Self::OnHost(items) | Self::Opaque(_, items)) = self;
        items
    }
}

/// Puts a value together.
pub trait Feed {
    /// Supplies the next scalar.
    fn take<S: Scalar>(&mut self) -> S;
}

/// The value whose scalars are all zero, to stand where there is no real one yet.
pub trait Zeroed: Reducible {
    /// Makes that value.
    #[inline(always)]
    fn all_zeros() -> Self {
        struct Zeros;

        impl Feed for Zeros {
            #[inline(always)]
            fn take<S: Scalar>(&mut self) -> S {
                S::from_word(0)
            }
        }

        Self::__gather(&mut Zeros)
    }

    /// The twin of `all_zeros`.
    fn all_zeros_on_device() -> Call<Self, impl Emit + use<Self>, Self, fn()> {
        Call::new(|| Ok(Callee::constant(Self::all_zeros())))
    }
}

impl<T: Reducible> Zeroed for T {}

impl Sink for Vec<u128> {
    fn put<S: Scalar>(&mut self, scalar: S) {
        self.push(scalar.to_word());
    }

    fn put_slice<T: Reducible>(&mut self, slice: Slice<'_, T>) {
        slice.on_host().iter().for_each(|item| item.__scatter(self));
    }
}

/// Each scalar of `value` that is a float, as an `f64`, and the bits of each other one.
pub fn numbers<T: Reducible>(value: &T) -> Vec<Result<f64, u128>> {
    struct Numbers(Vec<Result<f64, u128>>);

    impl Sink for Numbers {
        fn put<S: Scalar>(&mut self, scalar: S) {
            self.0.push(S::KIND.float(scalar.to_word()).ok_or(scalar.to_word()));
        }
    }

    let mut sink = Numbers(Vec::new());
    value.__scatter(&mut sink);
    sink.0
}

/// The bits of each scalar in `value`, with every NaN made the same.
///
/// Two results are "the same bits" exactly if these are equal.
pub fn bits<T: Reducible>(value: &T) -> Vec<u128> {
    struct Canonical(Vec<u128>);

    impl Sink for Canonical {
        fn put<S: Scalar>(&mut self, scalar: S) {
            let is_nan = scalar.partial_cmp(&scalar).is_none();
            self.0.push(if is_nan { u128::MAX } else { scalar.to_word() });
        }
    }

    let mut sink = Canonical(Vec::new());
    value.__scatter(&mut sink);
    sink.0
}

/// Stands for an array that may lie anywhere.
#[derive(Clone, Copy)]
pub struct Opaque {
    /// Points into the value that borrows the array. Only the crate that made it knows what it points to.
    pub handle: *const (),
    /// Is the same in every copy of that value.
    pub identity: usize,
}
