//! The closures that adaptors take: `device_fn!`s for every backend, and plain ones for the CPU.

use std::marker::PhantomData;

use reduce_derive::{Reducible, device};

use crate::algebra::capture::Capture;
use crate::data::{Feed, Scalar, Shape, Sink, Slice, Type, Value, Zeroed};
use crate::device::twin::{Call, Callee, Emit, Slot, Target, conjure, slot};
use crate::{Error, Reducible};

/// A closure from `A`: one made by `device_fn!`, or a plain `Fn(A) -> _ + Sync` for the CPU.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "this is not a closure that takes `{A}`",
    note = "items arrive by value: write `device_fn!(|item: {A}| ..)`"
)]
pub trait Function<A: Reducible>: sealed::Sealed<A> {
    /// What it returns.
    type Output: Reducible;

    /// The closure as a field for a reducer.
    #[doc(hidden)]
    fn as_field(&self) -> impl Callable<A, Output = Self::Output>;

    /// The function by value, with no borrow, as an adaptor stores it.
    #[doc(hidden)]
    fn into_field(self) -> impl Callable<A, Output = Self::Output>
    where
        Self: Copy + Send;
}

mod sealed {
    pub trait Sealed<A> {}
}

/// A closure that is plain data.
#[device]
pub trait Callable<A: Reducible>: Reducible {
    /// What it returns.
    type Output: Reducible;

    /// Calls it.
    fn call(&self, argument: A) -> Self::Output;
}

/// What `device_fn!` makes: the captured values `C`. The types hold all the rest: `F` is the
/// closure, which takes the captures as its first parameter, and `E` emits its twin.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct DeviceFn<C, F, E>(C, PhantomData<fn() -> (F, E)>);

/// The call that `device_fn!` expands to.
pub fn device_fn<C, A, R, F, E>(captures: C, _closure: F, _emitter: E) -> DeviceFn<C, F, E>
where
    C: Capture,
    F: Fn(C::Seen, A) -> R + Copy + Send + Sync,
    E: Fn(Slot<C>, Slot<R>) -> Result<Callee, Error> + Copy + Send + Sync,
{
    DeviceFn(captures, PhantomData)
}

// SAFETY: the struct is transparent.
unsafe impl<C: Reducible, F, E> Value for DeviceFn<C, F, E> {
    const TYPE: Type = C::TYPE;
}

// SAFETY: the closure's scalars are those of its captures, `C`.
unsafe impl<C: Reducible, F: Copy, E: Copy> Reducible for DeviceFn<C, F, E> {
    fn __scatter(&self, sink: &mut impl Sink) {
        self.0.__scatter(sink);
    }

    fn __gather(feed: &mut impl Feed) -> Self {
        Self(C::__gather(feed), PhantomData)
    }
}

impl<C: Capture, A: Reducible, R: Reducible, F, E> Callable<A> for DeviceFn<C, F, E>
where
    F: Fn(C::Seen, A) -> R + Copy,
    E: Fn(Slot<C>, Slot<R>) -> Result<Callee, Error> + Copy,
{
    type Output = R;

    #[inline(always)]
    fn call(&self, argument: A) -> R {
        conjure::<F>()(self.0.seen(), argument)
    }

    fn call_on_device(&self, _: A) -> Call<R, impl Emit + use<C, A, R, F, E>, Self, fn(&Self, A)> {
        Call::new(|| conjure::<E>()(slot(), slot()))
    }
}

impl<C, A, F, E> sealed::Sealed<A> for DeviceFn<C, F, E> {}

impl<C: Capture, A: Reducible, F, E> Function<A> for DeviceFn<C, F, E>
where
    Self: Callable<A>,
{
    type Output = <Self as Callable<A>>::Output;

    #[inline]
    fn as_field(&self) -> impl Callable<A, Output = <Self as Callable<A>>::Output> {
        *self
    }

    #[inline]
    fn into_field(self) -> impl Callable<A, Output = <Self as Callable<A>>::Output> {
        // The user gets the reducer, and can call its methods.
        Self(self.0.ready_for_cpu(), PhantomData)
    }
}

/// A plain closure, or a reference to one.
#[derive(Clone, Copy)]
struct HostFn<F>(F);

// SAFETY: a plain closure's shape is not that of plain data, so nothing reads its bytes.
unsafe impl<F> Value for HostFn<F> {
    const TYPE: Type = Type::of(&Shape::HostClosure);
}

// SAFETY: a plain closure shows no scalars.
unsafe impl<F: Copy + Send + Sync> Reducible for HostFn<F> {
    fn __scatter(&self, _: &mut impl Sink) {}

    fn __gather(_: &mut impl Feed) -> Self {
        unreachable!("only states and outputs are gathered, and this type is in neither")
    }
}

impl<A: Reducible, R: Reducible, F: Fn(A) -> R + Copy + Send + Sync> Callable<A> for HostFn<F> {
    type Output = R;

    #[inline(always)]
    fn call(&self, argument: A) -> R {
        self.0(argument)
    }

    fn call_on_device(&self, _: A) -> Call<R, impl Emit + use<A, R, F>, Self, fn(&Self, A)> {
        Call::new(|| {
            let closure = std::any::type_name::<F>().trim_start_matches('&');
            Err(Error::HostOnly(format!("wrap `{closure}` in `device_fn!(|item: T| ..)`")))
        })
    }
}

impl<A, R, F: Fn(A) -> R> sealed::Sealed<A> for F {}

impl<A: Reducible, R: Reducible, F: Fn(A) -> R + Sync> Function<A> for F {
    type Output = R;

    #[inline]
    fn as_field(&self) -> impl Callable<A, Output = R> {
        HostFn(self)
    }

    #[inline]
    fn into_field(self) -> impl Callable<A, Output = R>
    where
        Self: Copy + Send,
    {
        HostFn(self)
    }
}

/// The test of `skip_nan`: whether no float within an item is NaN.
#[derive(Clone, Copy, Debug, Reducible)]
pub struct NoNan;

impl<A: Reducible> Callable<A> for NoNan {
    type Output = bool;

    #[inline(always)]
    fn call(&self, item: A) -> bool {
        struct Ordered(bool);

        impl Sink for Ordered {
            #[inline(always)]
            fn put<S: Scalar>(&mut self, scalar: S) {
                self.0 &= scalar.partial_cmp(&scalar).is_some();
            }

            fn put_slice<T: Reducible>(&mut self, slice: Slice<T>) {
                self.0 &= slice.on_host().iter().all(|&item| NoNan.call(item));
            }
        }

        let mut all = Ordered(true);
        item.__scatter(&mut all);
        all.0
    }

    fn call_on_device(&self, _: A) -> Call<bool, impl Emit + use<A>, Self, fn(&Self, A)> {
        Call::new(|| Ok(Callee::new(Target::EqualsItself, &[<&Self>::TYPE, A::TYPE], bool::TYPE)))
    }
}

/// Stands where keys are columns, and no function of the item.
#[derive(Clone, Copy, Debug, Reducible)]
pub struct NoKey;

#[device]
impl<A: Reducible> Callable<A> for NoKey {
    type Output = bool;

    fn call(&self, _item: A) -> bool {
        true
    }
}

/// The test of `filter_map`.
#[derive(Clone, Copy, Reducible)]
pub(crate) struct IsSome;

#[device]
impl<A: Reducible> Callable<Option<A>> for IsSome {
    type Output = bool;

    fn call(&self, item: Option<A>) -> bool {
        item.is_some()
    }
}

/// Follows [`IsSome`]. Unlike `Option::unwrap`, it adds no test for a fault to a kernel.
#[derive(Clone, Copy, Reducible)]
pub(crate) struct Unwrap;

#[device]
impl<A: Reducible> Callable<Option<A>> for Unwrap {
    type Output = A;

    fn call(&self, item: Option<A>) -> A {
        item.unwrap_or(A::all_zeros())
    }
}

macro_rules! own_fields {
    ($($name:ident),+) => {$(
        impl<A> sealed::Sealed<A> for $name {}

        impl<A: Reducible> Function<A> for $name {
            type Output = bool;

            #[inline]
            fn as_field(&self) -> impl Callable<A, Output = bool> {
                Self
            }

            #[inline]
            fn into_field(self) -> impl Callable<A, Output = bool> {
                Self
            }
        }
    )+};
}

own_fields!(NoNan, NoKey);
