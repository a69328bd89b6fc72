//! What is known of methods without `#[device]` that outrank ones with it.
//!
//! reduce-derive's `forwarder` and `outranking` modules say how the generated code uses this. The
//! CPU runs an outranking method that is known, and the GPU refuses the call. Where none is known,
//! both backends call the device method.

use std::marker::PhantomData;
use std::ops::{Add, Deref};

use num_complex::Complex;
use num_traits::{AsPrimitive, ToPrimitive, Zero};

use super::Composite;

/// For each method of the standard traits, whether an inherent method of a type may outrank it.
#[derive(Clone, Copy)]
pub struct Outranked {
    pub min: bool,
    pub max: bool,
    pub clamp: bool,
    pub cmp: bool,
    pub partial_cmp: bool,
    pub clone: bool,
}

impl Outranked {
    /// The assumption for a generic type, which cannot be probed. Such a type often has its own
    /// `min`, `max` and `clamp`, which work component by component.
    pub const OF_GENERIC_TYPE: Self =
        Self { min: true, max: true, clamp: true, ..Self::each(false) };

    const fn each(is: bool) -> Self {
        Self { min: is, max: is, clamp: is, cmp: is, partial_cmp: is, clone: is }
    }
}

/// Pairs the names of a trait's methods with what a probe has found.
pub const fn named<const N: usize>(names: [&str; N], found: [bool; N]) -> [(&str, bool); N] {
    let (mut pairs, mut position) = ([("", false); N], 0);
    while position < N {
        pairs[position] = (names[position], found[position]);
        position += 1;
    }
    pairs
}

/// Returns whether the probe behind these pairs has found `name`.
pub const fn is_among(pairs: &[(&str, bool)], name: &str) -> bool {
    const fn are_equal(a: &[u8], b: &[u8]) -> bool {
        match (a, b) {
            ([x, a @ ..], [y, b @ ..]) => *x == *y && are_equal(a, b),
            _ => a.len() == b.len(),
        }
    }

    let mut rest = pairs;
    while let [(probed, is_found), others @ ..] = rest {
        if *is_found && are_equal(probed.as_bytes(), name.as_bytes()) {
            return true;
        }
        rest = others;
    }
    false
}

/// Detects the traits of `T`. A constant of this struct exists only if `T` has that trait, and
/// otherwise the one of [`Lacks`] is found.
pub struct Has<T>(PhantomData<T>);

impl<T: Ord> Has<T> {
    pub const ORD: bool = true;
}

impl<T: PartialOrd> Has<T> {
    pub const PARTIAL_ORD: bool = true;
}

pub trait Lacks {
    const ORD: bool = false;
    const PARTIAL_ORD: bool = false;
}

impl<T> Lacks for T {}

/// Selects a type through [`Choice`]: `T` if the condition holds, and otherwise a type without
/// methods.
pub struct If<const CONDITION: bool, T>(PhantomData<T>);

pub trait Choice {
    type Type;
}

impl<T> Choice for If<true, T> {
    type Type = T;
}

impl<T> Choice for If<false, T> {
    type Type = ();
}

/// The type whose method is called, as the calling code knows it.
///
/// Generated code calls the methods below on a `&&Owner`. Lookup peels one `&` at a time, so it takes
/// the first trait of each pair if its bound is known to hold there.
pub struct Owner<T: ?Sized>(pub(super) PhantomData<T>);

#[inline(always)]
pub fn owner_of<T: ?Sized>(_: &T) -> Owner<T> {
    Owner(PhantomData)
}

/// Says whether a type has an inherent device method of some name, and whether that borrows `self`.
pub struct Own<const EXISTS: bool, const BORROWS: bool>;

impl<const EXISTS: bool, const BORROWS: bool> Own<EXISTS, BORROWS> {
    #[inline(always)]
    pub fn exists(self) -> bool {
        EXISTS
    }
}

reduce_derive::absent_marks!();

impl<T: ?Sized> Owner<T> {
    pub fn own_borrows<const EXISTS: bool, const BORROWS: bool>(
        self,
        _mark: impl FnOnce(&T) -> Own<EXISTS, BORROWS>,
    ) -> bool {
        BORROWS
    }
}

pub trait OfComposite {
    /// Returns the standard methods whose calls the GPU refuses.
    fn outranked(&self) -> Outranked;

    /// Returns the standard methods that the CPU calls as they are written.
    #[inline(always)]
    fn as_written(&self) -> Outranked {
        self.outranked()
    }
}

impl<T: Composite + ?Sized> OfComposite for &Owner<T> {
    #[inline(always)]
    fn outranked(&self) -> Outranked {
        T::OUTRANKED
    }
}

/// The fallback for types other than the user's. A user can give no inherent method to a foreign
/// type, and generic code sees none.
pub trait OfOthers {
    fn outranked(&self) -> Outranked {
        Outranked::each(false)
    }

    #[inline(always)]
    fn as_written(&self) -> Outranked {
        Outranked::each(true)
    }
}

impl<T: ?Sized> OfOthers for Owner<T> {}

/// A type that is not a generic parameter, so that calls on it see its inherent methods.
pub trait Concrete {}

impl<T: Composite> Concrete for T {}
impl<T> Concrete for [T] {}
impl<T, const N: usize> Concrete for [T; N] {}
impl<T> Concrete for Option<T> {}
impl<T> Concrete for Complex<T> {}

macro_rules! concrete {
    ($($ty:ty),+) => {$(impl Concrete for $ty {})+};
}

concrete!(bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
concrete!(half::f16, half::bf16, f32, f64, std::cmp::Ordering);

pub trait OfConcrete {
    fn is_concrete(&self) -> bool {
        true
    }
}

impl<T: Concrete + ?Sized> OfConcrete for &Owner<T> {}

pub trait OfParameter {
    fn is_concrete(&self) -> bool {
        false
    }
}

impl<T: ?Sized> OfParameter for Owner<T> {}

/// Shows whether a trait of `num_traits` is imported. If it is not, a method of that trait is found on
/// `Absent`, and a call of that name on a number is to a plain trait of the user's.
#[derive(Clone, Copy)]
pub struct Decoy;

#[derive(Clone, Copy)]
pub struct Absent;

pub fn is_absent<T>(_: T) -> bool {
    typeid::of::<T>() == typeid::of::<Absent>()
}

impl Deref for Decoy {
    type Target = Absent;

    fn deref(&self) -> &Absent {
        &Absent
    }
}

macro_rules! absent {
    ($($name:ident)+) => {
        #[allow(clippy::wrong_self_convention)]
        impl Absent {$(
            pub fn $name(self) -> Self {
                self
            }
        )+}
    };
}

absent!(is_zero as_ to_f32 to_f64 to_usize to_isize);
absent!(to_u8 to_u16 to_u32 to_u64 to_i8 to_i16 to_i32 to_i64);

impl Add for Decoy {
    type Output = Self;

    fn add(self, _: Self) -> Self {
        self
    }
}

impl Zero for Decoy {
    fn zero() -> Self {
        Self
    }

    fn is_zero(&self) -> bool {
        true
    }
}

impl ToPrimitive for Decoy {
    fn to_i64(&self) -> Option<i64> {
        None
    }

    fn to_u64(&self) -> Option<u64> {
        None
    }
}

impl AsPrimitive<Self> for Decoy {
    fn as_(self) -> Self {
        self
    }
}
