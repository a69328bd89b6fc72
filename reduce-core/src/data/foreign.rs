//! The compound types of `core` and of `num_complex`.

use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};

use num_complex::Complex;

use super::{Feed, Field, Origin, Reducible, Shape, Sink, Slice, Type, Value, Zeroed};
use crate::device::twin::{Overloads, complex_overloads};

// SAFETY: the type is one reference to a `T`.
unsafe impl<T: Value + ?Sized> Value for &T {
    const TYPE: Type = T::TYPE.borrowed();
}

// SAFETY: the type is one reference to a `T`.
unsafe impl<T: Value + ?Sized> Value for &mut T {
    const TYPE: Type = T::TYPE.borrowed();
}

// SAFETY: an array's elements lie side by side.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    const TYPE: Type = Type::of(&Shape::Array(T::TYPE, N));
}

// SAFETY: both walks visit the elements in order.
unsafe impl<T: Reducible, const N: usize> Reducible for [T; N] {
    #[inline(always)]
    fn __scatter(&self, sink: &mut impl Sink) {
        let mut index = 0;
        while index < N {
            self[index].__scatter(sink);
            index += 1;
        }
    }

    /// A plain loop takes less time to compile than `array::from_fn`, and this stands in each vector loop.
    #[inline(always)]
    fn __gather(feed: &mut impl Feed) -> Self {
        let (mut array, mut index) = (MaybeUninit::<Self>::uninit(), 0);
        // SAFETY: each element is set once.
        unsafe {
            while index < N {
                array.as_mut_ptr().cast::<T>().add(index).write(T::__gather(feed));
                index += 1;
            }
            array.assume_init()
        }
    }
}

// SAFETY: a slice's elements lie side by side.
unsafe impl<T: Value> Value for [T] {
    const TYPE: Type = Type::of(&Shape::Slice(T::TYPE));
}

// SAFETY: the type is one slice and no scalars, and an empty slice is valid for any lifetime.
unsafe impl<T: Reducible> Reducible for &[T] {
    #[inline(always)]
    fn __scatter(&self, sink: &mut impl Sink) {
        sink.put_slice(Slice::OnHost(self));
    }

    fn __gather(_: &mut impl Feed) -> Self {
        &[]
    }
}

// SAFETY: this shape is not plain, so nothing reads its bytes.
unsafe impl<T: Value> Value for Option<T> {
    const TYPE: Type = Type::of(&Shape::Option(T::TYPE));
}

// SAFETY: both walks visit a value and then the flag, as `Shape::Option` says.
unsafe impl<T: Reducible> Reducible for Option<T> {
    #[inline(always)]
    fn __scatter(&self, sink: &mut impl Sink) {
        match *self {
            Some(value) => value,
            // No device takes a plain closure, and nothing can stand in for one.
            None if const { T::TYPE.holds_host_closure() } => return sink.put(false),
            None => T::all_zeros(),
        }
        .__scatter(sink);
        sink.put(self.is_some());
    }

    #[inline(always)]
    fn __gather(feed: &mut impl Feed) -> Self {
        let value = T::__gather(feed);
        feed.take::<bool>().then_some(value)
    }
}

// SAFETY: `PhantomData` has no bytes and no fields.
unsafe impl<T: ?Sized> Value for PhantomData<T> {
    const TYPE: Type = Type::of(&Shape::structure::<Self>(
        "PhantomData",
        &[],
        Origin::known::<Self>(Overloads::NONE),
    ));
}

// SAFETY: `PhantomData` has no scalars.
unsafe impl<T: ?Sized + Send + Sync> Reducible for PhantomData<T> {
    #[inline(always)]
    fn __scatter(&self, _: &mut impl Sink) {}

    #[inline(always)]
    fn __gather(_: &mut impl Feed) -> Self {
        Self
    }
}

/// Writes the impls that the derive would, given the fields' types and a constructor to gather
/// into.
macro_rules! structure {
    ($name:literal, $ty:ty, [$($parameter:ident),*], { $($member:tt: $field:ty),* },
     |$feed:pat_param| $gather:expr, $overloads:expr) => {
        // SAFETY: rustc supplies the layout.
        unsafe impl<$($parameter: Value),*> Value for $ty {
            const TYPE: Type = Type::of(&Shape::structure::<Self>($name, &[$(Field {
                name: stringify!($member),
                ty: <$field>::TYPE,
                offset: offset_of!(Self, $member),
            }),*], Origin::known::<Self>($overloads)));
        }

        // SAFETY: both walks visit the fields in the order of the list above.
        unsafe impl<$($parameter: Reducible),*> Reducible for $ty {
            #[inline(always)]
            fn __scatter(&self, _sink: &mut impl Sink) {
                $(self.$member.__scatter(_sink);)*
            }

            #[inline(always)]
            fn __gather($feed: &mut impl Feed) -> Self {
                $gather
            }
        }
    };
}

structure!("Complex", Complex<T>, [T], { re: T, im: T },
    |feed| Complex::new(T::__gather(feed), T::__gather(feed)), complex_overloads(T::TYPE));
structure!("Unit", (), [], {}, |_| {}, Overloads::NONE);

macro_rules! tuple {
    ($($member:tt $parameter:ident)+) => {
        structure!("Tuple", ($($parameter,)+), [$($parameter),+], { $($member: $parameter),+ },
            |feed| ($($parameter::__gather(feed),)+), Overloads::NONE);
    };
}

for_each_tuple!(tuple);
