//! Finds out whether a user's comparisons and `Clone` are the derived ones.
//!
//! No macro and no stable trait can see that. A struct says so with `#[device]` above its derives.
//! A small enum needs no mark, because its impls can be run on all of its values.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::callee::words;
use super::mirrors::MOVED;
use super::overload::{Equality, Order, Total};
use crate::Reducible;
use crate::data::{Shape, Type};

/// The most variants that an enum may have to be tested. `clamp` takes three values, so the time to
/// test it grows with the cube of their number.
const MAX_TESTED_VARIANTS: usize = 256;

/// A standard trait whose derived impl device code can restate field by field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Derivable {
    Clone,
    PartialEq,
    PartialOrd,
    Ord,
}

impl fmt::Display for Derivable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// An enum without fields.
pub trait Variants: Reducible + 'static {
    const ALL: &'static [Self];
}

/// Stands for `Clone`, as the markers in `overload` do for the comparisons.
pub struct Cloning;

/// A trait that the enum `T` implements.
pub trait Tested<T> {
    /// Returns whether the impl gives what the derived one would, for all values.
    fn acts_as_derived() -> bool;
}

/// A [`Tested::acts_as_derived`], if the type is an enum that has the trait.
pub type Test = Option<fn() -> bool>;

impl<T: Variants> Tested<T> for Cloning {
    #[allow(clippy::clone_on_copy)]
    fn acts_as_derived() -> bool {
        holds::<T>(|all| all.iter().all(|&(a, rank)| self::rank(a.clone()) == rank))
    }
}

impl<T: Variants + PartialEq> Tested<T> for Equality {
    fn acts_as_derived() -> bool {
        holds::<T>(|all| pairs(all).all(|((a, i), (b, j))| [a == b, a != b] == [i == j, i != j]))
    }
}

impl<T: Variants + PartialOrd> Tested<T> for Order {
    fn acts_as_derived() -> bool {
        holds::<T>(|all| {
            pairs(all).all(|((a, i), (b, j))| {
                a.partial_cmp(&b) == i.partial_cmp(&j)
                    && [a < b, a <= b, a > b, a >= b] == [i < j, i <= j, i > j, i >= j]
            })
        })
    }
}

impl<T: Variants + Ord> Tested<T> for Total {
    fn acts_as_derived() -> bool {
        holds::<T>(|all| {
            pairs(all).all(|((a, i), (b, j))| {
                let clamps = |&(c, k): &(T, Rank)| rank(c.clamp(a, b)) == k.clamp(i, j);
                a.cmp(&b) == i.cmp(&j)
                    && [rank(a.min(b)), rank(a.max(b))] == [i.min(j), i.max(j)]
                    && (i > j || all.iter().all(clamps))
            })
        })
    }
}

/// A discriminant, in a form that is ordered as its value is.
type Rank = (Option<i128>, u128);

fn rank<T: Variants>(variant: T) -> Rank {
    let kind = T::TYPE.find(&|ty| ty.scalar().is_some()).and_then(Type::scalar);
    let word = words(&variant)[0];
    (kind.and_then(|kind| kind.signed(word)), word)
}

fn pairs<T: Copy>(all: &[T]) -> impl Iterator<Item = (T, T)> {
    all.iter().flat_map(move |&a| all.iter().map(move |&b| (a, b)))
}

/// Returns whether `test` passes for the variants with their ranks. A panic counts as a failure,
/// because a derived impl never panics.
fn holds<T: Variants>(test: fn(&[(T, Rank)]) -> bool) -> bool {
    let all: Vec<_> = T::ALL.iter().map(|&variant| (variant, rank(variant))).collect();
    all.len() <= MAX_TESTED_VARIANTS
        && catch_unwind(AssertUnwindSafe(|| test(&all))).unwrap_or(false)
}

impl Derivable {
    /// Returns whether `ty`, apart from any types within it, is known to have the derived impl.
    pub(super) fn is_derived_for(self, ty: Type) -> bool {
        ty.origin().filter(|origin| origin.is_derived).is_none_or(|origin| {
            origin.overloads.derived.contains(&self)
                || origin.overloads.tests[self as usize].is_some_and(|passes| passes())
        })
    }

    /// Returns the error's text for a type that has neither a derived impl nor one with
    /// `#[device]`.
    pub(super) fn advice(self, ty: Type) -> String {
        let otherwise = match self {
            Self::Clone => "or copy the value, with `*` or `copied`".into(),
            _ => format!(
                "or above its `impl {self}`, which generic code sees only for a type without parameters"
            ),
        };
        format!(
            "`{self}` of `{}` is not known to be derived: put `#[device]` above the type's \
             `#[derive({self})]`, {otherwise}",
            Type::of(ty.shape)
        )
    }
}

/// Returns a type within `ty`, and not behind a reference, whose `Clone` may do more than copy.
pub(super) fn uncopied_part(ty: Type) -> Option<Type> {
    match ty.shape {
        _ if ty.references > 0 => None,
        _ if !Derivable::Clone.is_derived_for(ty) => Some(ty),
        Shape::Array(inner, _) | Shape::Option(inner) => uncopied_part(*inner),
        // The standard iterator owns the array to which this stand-in only refers.
        Shape::Struct { name: MOVED, fields: [array], .. } => {
            uncopied_part(Type::of(array.ty.shape))
        }
        Shape::Struct { fields, .. } => fields.iter().find_map(|field| uncopied_part(field.ty)),
        _ => None,
    }
}
