//! Mirrors of `Ord`, `PartialOrd`, `Ordering` and `Clone`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use reduce_derive::{forwarders, mirror};

use super::Intrinsic;
use crate::data::{Origin, Type, Value};
use crate::device::ir::Primitive;
use crate::device::twin::overload::Operator;
use crate::device::twin::{Derivable, Target, derived};
use crate::{Error, Reducible};

/// Declares the methods that a value and a reference to one both need.
macro_rules! extremes {
    ($(#[$forwarders:meta])? $name:ident, $ty:ty, { $($more:tt)* }) => {
        $(#[$forwarders])?
        #[mirror($name)]
        #[originals(Self)]
        impl<T: Reducible + Ord> $ty {
            fn min(self, other: Self) -> Self {
                Intrinsic::expect_provided_extremes::<Self>();
                if other < self { other } else { self }
            }

            fn max(self, other: Self) -> Self {
                Intrinsic::expect_provided_extremes::<Self>();
                if other < self { self } else { other }
            }

            $($more)*
        }
    };
}

extremes!(OrdOfReferences, &T, {});
extremes!(
    #[forwarders(of_ord, Ord)]
    OrdMethods,
    T,
    {
        fn clamp(self, min: Self, max: Self) -> Self {
            Intrinsic::expect_provided_extremes::<Self>();
            assert!(min <= max);
            if self < min {
                min
            } else if self > max {
                max
            } else {
                self
            }
        }

        fn cmp(&self, other: &Self) -> Ordering {
            if Intrinsic::precedes(self, other) {
                Less
            } else if Intrinsic::follows(self, other) {
                Greater
            } else {
                Equal
            }
        }
    }
);

#[mirror]
impl Intrinsic {
    /// Returns whether `a.cmp(b)` is `Less`.
    fn precedes<T: Value>(a: &T, b: &T) -> bool {
        target!(Target::TotalOrder(Primitive::Lt))
    }

    /// Returns whether `a.cmp(b)` is `Greater`.
    pub(super) fn follows<T: Value>(a: &T, b: &T) -> bool {
        target!(Target::TotalOrder(Primitive::Gt))
    }

    /// Refuses an impl of `Ord` that may have a `min`, a `max` or a `clamp` of its own.
    fn expect_provided_extremes<T: Value>() {
        target!(expect(Derivable::Ord, Some(T::TYPE).filter(|&ty| has_unknown_order(ty)))?)
    }

    /// Refuses an impl of `Clone` that may do more than copy.
    pub(super) fn expect_copy<T: Value>() {
        target!(expect(Derivable::Clone, derived::uncopied_part(T::TYPE))?)
    }
}

fn has_unknown_order(ty: Type) -> bool {
    let has_twin = |origin: &Origin| origin.overloads.twins(Operator::Ord).next().is_some();
    ty.references == 0 && !ty.origin().is_some_and(has_twin) && !Derivable::Ord.is_derived_for(ty)
}

fn expect(derivable: Derivable, doubtful: Option<Type>) -> Result<Target, Error> {
    doubtful.map_or(Ok(Target::constant(&())), |ty| Err(Error::HostOnly(derivable.advice(ty))))
}

#[forwarders(of_partial_ord, PartialOrd)]
#[mirror(PartialOrdMethods)]
#[originals(Self)]
impl<T: Reducible + PartialOrd> T {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self <= other, self >= other) {
            (true, true) => Some(Equal),
            (true, false) => Some(Less),
            (false, true) => Some(Greater),
            (false, false) => None,
        }
    }
}

#[forwarders(of_orderings)]
#[mirror(OrderingMethods)]
#[originals(Self)]
impl Ordering {
    fn is_eq(self) -> bool {
        self == Equal
    }

    fn is_ne(self) -> bool {
        self != Equal
    }

    fn is_lt(self) -> bool {
        self == Less
    }

    fn is_le(self) -> bool {
        self != Greater
    }

    fn is_gt(self) -> bool {
        self == Greater
    }

    fn is_ge(self) -> bool {
        self != Less
    }

    fn reverse(self) -> Self {
        Equal.cmp(&self)
    }

    fn then(self, other: Self) -> Self {
        if self.is_eq() { other } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Self {
        if self.is_eq() { other() } else { self }
    }
}

#[forwarders(of_clone, Clone)]
#[mirror(CloneMethods)]
#[originals(Self)]
impl<T: Value + Clone> T {
    fn clone(&self) -> Self {
        Intrinsic::expect_copy::<Self>();
        *self
    }
}
