//! Carries types out of a shadow, which is code that never runs.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use super::callee::words;
use super::evaluated::Evaluator;
use super::outranking::Owner;
use super::{Callee, Emitted, Fact, Site, expect_standard_function};
use crate::algebra::capture::Capture;
use crate::data::{Identity, Type, Value};
use crate::device::portable::Portable;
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

/// A type that device code may index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be indexed in device code",
    note = "index the array inside it, as in `v.0[i]`, or call a `#[device]` method"
)]
pub trait Indexable {}

impl<T, const N: usize> Indexable for [T; N] {}
impl<T> Indexable for [T] {}
impl<T: Indexable + ?Sized> Indexable for &T {}
impl<T: Indexable + ?Sized> Indexable for &mut T {}

/// A type that device code may use as an index.
#[diagnostic::on_unimplemented(
    message = "an index in device code is a `usize`, and not `{Self}`",
    note = "write a range out in the brackets, as in `a[range.start..range.end]`"
)]
pub trait Position {}

#[diagnostic::do_not_recommend]
impl Position for usize {}

/// A constant that stands where a standard method takes a closure.
#[diagnostic::on_unimplemented(
    message = "device code cannot pass `{Self}` by its name",
    note = "call a constructor in a closure, as in `.map(|x| Metres(x))`"
)]
pub trait Passed: Reducible {}

#[diagnostic::do_not_recommend]
impl<T: Reducible> Passed for T {}

/// A type that device code may dereference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be dereferenced in device code",
    note = "name the field that its `Deref` leads to"
)]
pub trait Reference {}

impl<T: ?Sized> Reference for &T {}
impl<T: ?Sized> Reference for &mut T {}

// In a shadow, `indexed`, `dereferenced` and `position` keep out a user's own `Index` and `Deref`.

#[allow(clippy::mut_from_ref)]
pub fn indexed<T: Indexable + ?Sized>(_: &T) -> &mut T {
    dead()
}

#[allow(clippy::mut_from_ref)]
pub fn dereferenced<T: Reference>(_: &T) -> &mut T {
    dead()
}

pub fn position(_: impl Position) -> usize {
    dead()
}

/// These methods are called within a shadow.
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

    pub fn seen(self) -> Slot<T::Seen>
    where
        T: Capture,
    {
        slot()
    }
}

/// These methods are called outside the shadow, to report the slot's type.
impl<T> Slot<T> {
    pub fn ty(self) -> Type
    where
        T: Value,
    {
        T::TYPE
    }

    pub fn type_fact(self) -> Fact
    where
        T: Value,
    {
        Fact::Type(T::TYPE)
    }

    pub fn closure_fact(self) -> Fact {
        Fact::Type(Type::closure::<T>())
    }

    /// Checks that the function `T`, which is called `name`, is one of the `standard` functions.
    pub fn expect_standard(self, name: &str, standard: &[TypeId]) -> Result<(), Error> {
        expect_standard_function::<T>(name, standard)
    }

    pub fn constant_fact(self, value: &T) -> Fact
    where
        T: Reducible,
    {
        Fact::Constant(T::TYPE, words(value))
    }

    pub fn passed_fact(self, value: &T) -> Fact
    where
        T: Passed,
    {
        self.constant_fact(value)
    }

    pub fn evaluated_fact(self, text: &'static str, call: impl Fn() -> T + Copy) -> Fact
    where
        T: Reducible,
    {
        Fact::Evaluated(T::TYPE, Evaluator::of(text, call))
    }

    pub fn is_replaced_by<P: Portable>(self, _: P) -> bool {
        P::replaces::<T>()
    }
}

/// The slot of a call holds the type of its twin's emitter, and the type that the twin belongs to.
impl<E, O: ?Sized> Slot<(E, Owner<O>)> {
    pub fn call<R, P>(self, _: Call<R, E, O, P>) -> R {
        dead()
    }

    pub fn owner(self) -> Owner<O> {
        Owner(PhantomData)
    }

    pub fn call_fact(self, site: Site) -> Fact
    where
        E: Emit,
    {
        Fact::Call(Twin::of::<E>(), site)
    }

    /// Describes a call of the function `F` by its path. [`Site::Path`] explains the arguments.
    #[inline(always)]
    pub fn path_call_fact<F>(
        self,
        _function: Slot<F>,
        name: &'static str,
        is_recognised: bool,
        is_replaced: Option<bool>,
    ) -> Fact
    where
        E: Emit,
    {
        let (function, path) = (typeid::of::<F>(), type_name::<F>());
        let is_original = E::is_original(function);
        let site = Site::Path { name, function, path, is_original, is_recognised, is_replaced };
        Fact::Call(Twin::of::<E>(), site)
    }
}

/// In a shadow, gives the `original` call the parameters and the result of the twin's.
pub fn with_original_call<R, E, O: ?Sized, P>(
    call: Call<R, E, O, P>,
    _original: impl FnOnce(P) -> R,
) -> Call<R, E, O, P> {
    call
}

/// An emitter, which describes one function. Only its type is ever used.
pub trait Emit {
    fn emit() -> Emitted;

    /// Returns whether this is the emitter of a mirror that restates the given function.
    fn is_original(_function: TypeId) -> bool {
        false
    }
}

impl<E: Fn() -> Emitted + Copy> Emit for E {
    fn emit() -> Emitted {
        conjure::<E>()()
    }
}

/// The emitter `E` of a mirror, with a closure `F` that recognises the functions that it restates.
///
/// `F` is kept apart from `E` so that only a call by path instantiates it.
pub struct Mirrored<E, F>(PhantomData<(E, F)>);

impl<E: Fn() -> Emitted + Copy, F: Fn(TypeId) -> bool + Copy> Emit for Mirrored<E, F> {
    fn emit() -> Emitted {
        conjure::<E>()()
    }

    fn is_original(function: TypeId) -> bool {
        conjure::<F>()(function)
    }
}

/// The result of a twin. It carries the original's result type `R`, the emitter's type `E`, the
/// type `O` that the function belongs to, and its parameters `P` as those of a function pointer.
pub struct Call<R, E, O: ?Sized = (), P = ()>(Slot<(R, E, P)>, PhantomData<O>);

impl<R, E: Fn() -> Result<Callee, Error> + Copy, O: ?Sized, P> Call<R, E, O, P> {
    pub fn new(_emitter: E) -> Self {
        Self(slot(), PhantomData)
    }

    /// Adds the closure that recognises a mirror's original functions.
    pub fn with_originals<F: Fn(TypeId) -> bool + Copy>(
        self,
        _: F,
    ) -> Call<R, Mirrored<E, F>, O, P> {
        Call(slot(), PhantomData)
    }

    pub fn twin(self) -> Twin {
        Twin::of::<E>()
    }
}

/// An emitter with its type erased.
#[derive(Clone, Copy)]
pub struct Twin {
    /// The emitter's type, which differs for each instantiation of each function.
    pub(super) identity: Identity,
    pub(super) emit: fn() -> Result<Callee, Error>,
}

impl Twin {
    fn of<E: Emit>() -> Self {
        Self { identity: Identity::of::<E>(), emit: E::emit }
    }

    /// Returns the twin's callee, marked as taking the place of a float's own method.
    pub(crate) fn portable(self) -> Emitted {
        (self.emit)().map(|callee| Callee { is_portable: true, ..callee })
    }
}

/// Returns the twin that `shadow` would call.
pub(crate) fn twin_of<A, R, E: Emit, O: ?Sized, P>(
    _shadow: impl FnOnce(A) -> Call<R, E, O, P>,
) -> Twin {
    Twin::of::<E>()
}

/// Returns the only value of a closure type that captures nothing.
///
/// A twin's arguments do not exist, so the twin cannot be called to obtain its emitter.
#[inline(always)]
pub(crate) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "list what the closure captures: `[a, b] |x: T| ..`") };
    // SAFETY: `F` has no bytes. Every caller passes a closure type from the macros, which is
    // inhabited, and as it is `Copy`, one more value of it grants nothing.
    unsafe { std::mem::zeroed() }
}
