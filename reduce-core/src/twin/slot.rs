//! How types get out of code that never runs.

use std::any::TypeId;
use std::marker::PhantomData;

use super::{Builder, Callee, Fact};
use crate::data::{Type, Value};
use crate::{Error, Reducible};

/// Takes on the type of an expression in a shadow, and reports it outside.
pub struct Slot<T>(PhantomData<fn() -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

pub fn slot<T>() -> Slot<T> {
    Slot(PhantomData)
}

/// Opens every shadow. The code after it is type-checked, but neither borrow-checked nor compiled.
pub fn dead() -> ! {
    unreachable!("a shadow never runs")
}

/// For use in a shadow.
impl<T> Slot<T> {
    pub fn returns(self, _shadow: impl FnOnce() -> T) {}

    pub fn get(self) -> T {
        dead()
    }

    pub fn at(self, value: T) -> T {
        value
    }

    pub fn place(self, place: &mut T) -> &mut T {
        place
    }

    pub fn call<R>(self, _: Call<R, T>) -> R {
        dead()
    }

    pub fn borrowed<'a>(self) -> Slot<&'a T> {
        slot()
    }
}

/// For use outside it.
impl<T> Slot<T> {
    pub fn ty(self) -> Type
    where
        T: Value,
    {
        T::TYPE
    }

    pub fn type_fact(self) -> Fact<'static>
    where
        T: Value,
    {
        Fact::Type(T::TYPE)
    }

    pub fn constant_fact(self, value: &T) -> Fact<'_>
    where
        T: Reducible,
    {
        Fact::Constant(T::TYPE, value)
    }

    pub fn callee_fact(self) -> Fact<'static>
    where
        T: Emit,
    {
        Fact::Callee(Twin::of::<T>())
    }
}

/// A closure that captures nothing and lowers one function.
pub trait Emit: Fn(&mut Builder) -> Result<Callee, Error> + Copy {}

impl<E: Fn(&mut Builder) -> Result<Callee, Error> + Copy> Emit for E {}

/// What a twin returns: the original's result type `R`, and its own emitter's type.
pub struct Call<R, E>(PhantomData<fn() -> (R, E)>);

impl<R, E: Fn(&mut Builder) -> Result<Callee, Error> + Copy> Call<R, E> {
    pub fn new(_emitter: E) -> Self {
        Self(PhantomData)
    }

    pub fn twin(self) -> Twin {
        Twin::of::<E>()
    }
}

/// An emitter with its type erased.
#[derive(Clone, Copy)]
pub struct Twin {
    /// The same for the same instantiation of the same function, and for no other.
    pub(super) id: fn() -> TypeId,
    pub(super) emit: fn(&mut Builder) -> Result<Callee, Error>,
}

impl Twin {
    fn of<E: Emit>() -> Self {
        Self { id: typeid::of::<E>, emit: |builder| conjure::<E>()(builder) }
    }
}

/// The twin that `shadow` would call.
pub(crate) fn twin_of<A, R, E: Emit>(_shadow: impl FnOnce(A) -> Call<R, E>) -> Twin {
    Twin::of::<E>()
}

/// The one value of a closure type that captures nothing.
///
/// A twin's arguments do not exist, so it cannot be called for its emitter.
#[inline(always)]
pub(crate) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "list what the closure captures: `[a, b] |x: T| ..`") };
    // SAFETY: `F` has no bytes. Every caller passes a closure type from the macros, which is
    // inhabited, and as it is `Copy`, one more value of it grants nothing.
    unsafe { std::mem::zeroed() }
}
