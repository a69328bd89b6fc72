//! Tells a derived `==` or `<` from a hand-written one.
//!
//! No macro and no stable trait can see whether an impl was derived. So before a comparison is
//! lowered field by field, the host's own impl is tried on values that a hand-written one would
//! treat differently: equal ones, ones that differ in a single scalar by a little or a lot, and
//! ones made of a few small numbers, as two spellings of one fraction are.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind};

use half::{bf16, f16};

use super::callee::words;
use super::overload::{Equality, Order, Probes};
use crate::Reducible;
use crate::data::{Feed, Kind, Scalar, Shape, Type};

/// How many pairs of values are made of small numbers.
const MIXED_PAIRS: usize = 512;

/// Of a type with more scalars, this many at each end are varied singly.
const VARIED_SCALARS: usize = 256;

/// A comparison's [`Comparison::acts_as_derived`], if a type has the comparison.
pub type Probe = Option<fn() -> bool>;

pub trait Comparison<L, R> {
    fn acts_as_derived() -> bool;
}

impl<L: Reducible + PartialEq<R>, R: Reducible> Comparison<L, R> for Equality {
    fn acts_as_derived() -> bool {
        let agrees = |a: L, b: R, order| {
            let is_equal = order == Some(Ordering::Equal);
            [a == b, a != b] == [is_equal, !is_equal]
        };
        holds(agrees).unwrap_or(false)
    }
}

impl<L: Reducible + PartialOrd<R>, R: Reducible> Comparison<L, R> for Order {
    fn acts_as_derived() -> bool {
        let agrees = |a: L, b: R, order: Option<Ordering>| {
            let tests = [Ordering::is_lt, Ordering::is_le, Ordering::is_gt, Ordering::is_ge];
            a.partial_cmp(&b) == order
                && [a < b, a <= b, a > b, a >= b] == tests.map(|test| order.is_some_and(test))
        };
        holds(agrees).unwrap_or(false)
    }
}

/// `Ord`, which need only agree with `PartialOrd`. Both may be hand-written, and so may panic.
pub struct Total;

impl<T: Reducible + Ord> Comparison<T, T> for Total {
    fn acts_as_derived() -> bool {
        holds(|a: T, b: T, _| a.partial_cmp(&b).is_none_or(|order| order == a.cmp(&b)))
            .unwrap_or(true)
    }
}

/// A type of the user's within `ty` whose comparison is not known to be the derived one. It asks
/// the probe of the `whole` if there is one, and else those that the types list.
pub fn doubtful(ty: Type, whole: Probe, listed: fn(Probes) -> Probe) -> Option<Type> {
    // The probes hold no elements of a slice.
    let whole = whole.filter(|_| ty.find(&|ty| matches!(ty.shape, Shape::Slice(_))).is_none());
    let is_users = |ty: Type| ty.origin().filter(|origin| origin.is_derived);
    let found = match whole {
        Some(passes) => ty.find(&|ty| is_users(ty).is_some()).filter(|_| !passes()),
        None => ty.find(&|ty| {
            is_users(ty).is_some_and(|origin| {
                !listed(origin.overloads.probes).is_some_and(|passes| passes())
            })
        }),
    };
    found.map(|ty| Type::of(ty.shape))
}

/// Whether `agrees` is true of every probe and the order that the derive would give it, or `None`
/// if it panics, as a derived comparison never does.
fn holds<L: Reducible, R: Reducible>(agrees: fn(L, R, Option<Ordering>) -> bool) -> Option<bool> {
    let mut kinds = Kinds(Vec::new());
    L::__gather(&mut kinds);
    let test = |a: &[u128], b: &[u128]| {
        let (a, b) = (L::__gather(&mut a.iter()), R::__gather(&mut b.iter()));
        agrees(a, b, derived_order(L::TYPE, &mut words(&a).into_iter().zip(words(&b))))
    };
    catch_unwind(AssertUnwindSafe(|| L::TYPE == R::TYPE && on_every_probe(&kinds.0, &test))).ok()
}

fn on_every_probe(kinds: &[Kind], test: &dyn Fn(&[u128], &[u128]) -> bool) -> bool {
    let ones: Vec<_> = kinds.iter().map(|&kind| number(kind, 1.0)).collect();
    let with = |at: usize, word: u128| {
        let mut changed = ones.clone();
        changed[at] = word;
        changed
    };
    let mut ends = (0..kinds.len()).filter(|&at| at.min(kinds.len() - 1 - at) < VARIED_SCALARS);
    let singly = ends.all(|at| {
        let (kind, one) = (kinds[at], ones[at]);
        let [zero, negative_zero, nan] = [0.0, -0.0, f64::NAN].map(|value| number(kind, value));
        // 65 and 97 are 'A' and 'a'.
        let special = [(zero, negative_zero), (nan, nan), (zero, 1), (65, 97), (one, one)];
        let flips = (0..8 * kind.size()).map(|bit| (one, one ^ 1 << bit));
        special.into_iter().chain(flips).all(|(a, b)| test(&with(at, a), &with(at, b)))
    });

    let mut rng = fastrand::Rng::with_seed(1);
    let mut mixed =
        || -> Vec<_> { kinds.iter().map(|&kind| number(kind, f64::from(rng.i8(0..5)))).collect() };
    singly && (0..MIXED_PAIRS).all(|_| test(&mixed(), &mixed()))
}

/// The bits of `value` as a scalar of this kind.
fn number(kind: Kind, value: f64) -> u128 {
    match kind {
        Kind::Float(2) => f16::from_f64(value).to_word(),
        Kind::Float(4) => (value as f32).to_word(),
        Kind::Float(_) => value.to_word(),
        Kind::BrainFloat => bf16::from_f64(value).to_word(),
        _ => value as u128,
    }
}

/// Compares two values, given as pairs of scalars, field by field. It uses up their scalars.
fn derived_order(ty: Type, pairs: &mut dyn Iterator<Item = (u128, u128)>) -> Option<Ordering> {
    const EQUAL: Option<Ordering> = Some(Ordering::Equal);
    let then = |first, second| if first == EQUAL { second } else { first };
    match *ty.shape {
        Shape::Scalar(kind) => {
            let (a, b) = pairs.next()?;
            match kind {
                Kind::Float(_) | Kind::BrainFloat => kind.float(a).partial_cmp(&kind.float(b)),
                _ => Some((kind.signed(a), a).cmp(&(kind.signed(b), b))),
            }
        }
        Shape::Array(element, len) => {
            (0..len).map(|_| derived_order(element, pairs)).fold(EQUAL, then)
        }
        Shape::Struct { fields, .. } => {
            fields.iter().map(|field| derived_order(field.ty, pairs)).fold(EQUAL, then)
        }
        Shape::Option(value) => {
            let value = derived_order(value, pairs);
            then(pairs.next().map(|(a, b)| a.cmp(&b)), value)
        }
        // The probes hold no elements, so they show nothing.
        Shape::Slice(_) | Shape::Closure(_) | Shape::HostClosure => None,
    }
}

struct Kinds(Vec<Kind>);

impl Feed for Kinds {
    fn take<S: Scalar>(&mut self) -> S {
        self.0.push(S::KIND);
        S::from_word(0)
    }
}

impl Feed for std::slice::Iter<'_, u128> {
    fn take<S: Scalar>(&mut self) -> S {
        S::from_word(*self.next().expect("there is a word for each scalar"))
    }
}
