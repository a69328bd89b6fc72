//! `Ord`, `PartialOrd`, `Ordering` and `Clone`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use reduce_derive::mirror;

use super::Intrinsic;
use crate::data::Value;
use crate::twin::Target;
use crate::twin::probe::{self, Comparison, Probe, Total};
use crate::{Error, Reducible};

/// Declares the methods that a value and a reference to one both need.
macro_rules! extremes {
    ($name:ident, $ty:ty, { $($more:tt)* }) => {
        #[mirror($name)]
        impl<T: Reducible + Ord> $ty {
            fn min(self, other: Self) -> Self {
                if other < self { other } else { self }
            }

            fn max(self, other: Self) -> Self {
                if other < self { self } else { other }
            }

            $($more)*
        }
    };
}

extremes!(OrdOfReferences, &T, {});
extremes!(OrdMethods, T, {
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max);
        self.max(min).min(max)
    }

    fn cmp(&self, other: &Self) -> Ordering {
        Intrinsic::expect_one_order::<Self>();
        self.partial_cmp(other).unwrap_or(Equal)
    }
});

/// `cmp` is restated through `<`, so the two must agree.
#[mirror]
impl Intrinsic {
    fn expect_one_order<T: Reducible + Ord>() {
        target!(one_order::<T>(Some(<Total as Comparison<T, T>>::acts_as_derived))?)
    }

    pub(super) fn expect_one_order_within<T: Value>() {
        target!(one_order::<T>(None)?)
    }
}

fn one_order<T: Value>(probe: Probe) -> Result<Target, Error> {
    match probe::doubtful(T::TYPE, probe, |probes| probes.total) {
        None => Ok(Target::constant(&())),
        Some(ty) => Err(Error::HostOnly(format!(
            "`Ord` may differ from `PartialOrd` for `{ty}`: derive both, or give both `#[device]`"
        ))),
    }
}

#[mirror(PartialOrdMethods)]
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

#[mirror(OrderingMethods)]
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

/// All that device code can hold is cloned by a copy.
#[mirror(CloneMethods)]
impl<T: Value + Clone> T {
    fn clone(&self) -> Self {
        *self
    }
}
