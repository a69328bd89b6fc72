//! What a `device_fn!` keeps of the variables that it lists.
//!
//! The macro calls `(&&Captured(&variable)).capture()`. Plain data is copied by the trait here,
//! and for anything else the lookup goes on to one that borrows an array.

use crate::Reducible;
use crate::data::{Feed, Sink, Type, Value};

/// A variable that is about to be captured.
pub struct Captured<'a, T>(pub &'a T);

/// Captured values, as nested pairs. A GPU sees the same types in `Self` as in `Seen`.
pub trait Capture: Reducible {
    /// What the closure's body gets.
    type Seen;

    /// The values for one call.
    fn seen(&self) -> Self::Seen;

    /// Makes the captured values fit for calls on the CPU that no query has prepared.
    fn ready_for_cpu(self) -> Self {
        self
    }
}

impl Capture for () {
    type Seen = ();

    #[inline(always)]
    fn seen(&self) {}
}

impl<A: Capture, B: Capture> Capture for (A, B) {
    type Seen = (A::Seen, B::Seen);

    #[inline(always)]
    fn seen(&self) -> Self::Seen {
        (self.0.seen(), self.1.seen())
    }

    fn ready_for_cpu(self) -> Self {
        (self.0.ready_for_cpu(), self.1.ready_for_cpu())
    }
}

/// A copy of plain data.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Copied<T>(T);

// SAFETY: the struct is transparent.
unsafe impl<T: Value> Value for Copied<T> {
    const TYPE: Type = T::TYPE;
}

// SAFETY: the wrapper's scalars are those of `T`.
unsafe impl<T: Reducible> Reducible for Copied<T> {
    fn __scatter(&self, sink: &mut impl Sink) {
        self.0.__scatter(sink);
    }

    fn __gather(feed: &mut impl Feed) -> Self {
        Self(T::__gather(feed))
    }
}

impl<T: Reducible> Capture for Copied<T> {
    type Seen = T;

    #[inline(always)]
    fn seen(&self) -> T {
        self.0
    }
}

/// The first step of the lookup.
pub trait CapturesByCopy<T> {
    /// Copies the variable.
    fn capture(&self) -> Copied<T>;
}

impl<T: Reducible> CapturesByCopy<T> for &Captured<'_, T> {
    #[inline(always)]
    fn capture(&self) -> Copied<T> {
        Copied(*self.0)
    }
}
