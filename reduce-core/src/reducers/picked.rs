//! The reducers through which a backend reads the keys of a selection, and makes its results.
//!
//! A backend selects by itself, and knows only [`Picked`]. It pushes one row to a fresh state to learn that
//! row's key, and finishes a state that it has filled in to get a result.

use half::{bf16, f16};
use reduce_derive::{Reducible, device};

use super::extreme::Direction;
use crate::Reducer;
use crate::data::Zeroed;
use crate::number::{Measure, Ordered, Real};

/// The state of a reducer for a selection. A greater key comes first.
#[derive(Clone, Copy, Default, Reducible)]
#[repr(C)]
pub struct Picked<K> {
    /// The key of the item that was pushed or selected.
    pub key: K,
    /// For a quantile, the key that follows it in the order.
    pub next: K,
    /// The index of a selected item.
    pub index: u64,
    /// For a quantile, how far it lies from the item to the next.
    pub fraction: f64,
    /// Whether there is an item.
    pub is_set: bool,
    /// For a quantile, whether any item of the group has the greatest key that there can be.
    pub has_greatest: bool,
}

/// Gives the items that win in the direction `D`, each with its index.
#[derive(Clone, Copy, Reducible)]
pub struct Leading<D>(pub D);

/// Gives quantiles. Its order is that of ascending items, after any NaNs.
#[derive(Clone, Copy, Reducible)]
pub struct Interpolating;

/// An item that quantiles are taken of.
#[device]
pub trait Interpolate: Ordered {
    /// The type that a quantile is given in.
    type Float: Real;

    /// Returns the nearest `f64`.
    fn nearest(self) -> f64;
}

#[device]
impl<T: Real> Interpolate for T {
    type Float = T;

    fn nearest(self) -> f64 {
        self.to_double()
    }
}

macro_rules! interpolate {
    ($($($ty:ty),+: $float:ty, |$x:ident| $nearest:expr;)+) => {$($(
        #[device]
        impl Interpolate for $ty {
            type Float = $float;

            fn nearest(self) -> f64 {
                let $x = self;
                $nearest
            }
        }
    )+)+};
}

interpolate! {
    f16, bf16: f32, |x| x.double();
    bool: f64, |x| x.double();
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize: f64, |x| x as f64;
}

/// `impl Reducer` whose state has the key of the last item, as `$turned` gives that item.
macro_rules! picker {
    ([$($generics:tt)+] $name:ty, |$item:ident| $turned:expr; $($rest:tt)+) => {
        #[device]
        impl<$($generics)+> Reducer<T> for $name {
            type State = Picked<T::Key>;

            fn identity(&self) -> Self::State {
                <Self::State>::all_zeros()
            }

            fn push(&self, state: &mut Self::State, $item: T, _index: usize) {
                state.key = $turned.key();
                state.is_set = true;
            }

            fn merge(&self, state: &mut Self::State, next: &Self::State) {
                if next.is_set {
                    *state = *next;
                }
            }

            $($rest)+
        }
    };
}

/// The item that has the same place from the top as `item` has in the direction `D`.
#[device]
pub(super) fn turned<D: Direction, T: Ordered>(item: T) -> T {
    if D::IS_UP { item } else { item.mirrored() }
}

picker!([T: Ordered, D: Direction] Leading<D>, |item| turned::<D, T>(item);
    type Output = (usize, T);

    /// A free place has the greatest index, and the item that beats no other.
    fn finish(&self, state: Self::State) -> (usize, T) {
        match state.is_set {
            true => (state.index as usize, turned::<D, T>(T::from_key(state.key))),
            false => (usize::MAX, D::worst()),
        }
    }
);

picker!([T: Interpolate] Interpolating, |item| item.mirrored();
    type Output = T::Float;

    fn finish(&self, state: Self::State) -> T::Float {
        let nearest = |key: T::Key| T::from_key(key).mirrored().nearest();
        // Only a float's greatest item is infinite, and only a NaN has a key above that.
        let has_nan = state.has_greatest && T::GREATEST.nearest() == f64::INFINITY;
        let value = between(nearest(state.key), nearest(state.next), state.fraction);
        T::Float::from_double(if state.is_set && !has_nan { value } else { f64::NAN })
    }
);

/// The point a `fraction` of the way from `low` up to `high`, by NumPy's rule. Unlike there, it neither overflows
/// nor falls as the fraction grows, and an infinite end gives itself.
#[device]
fn between(low: f64, high: f64, fraction: f64) -> f64 {
    if fraction == 0.0 || low == high {
        return low;
    } else if low.is_infinite() || high.is_infinite() {
        return low + high;
    }
    let scale = if (high - low).is_infinite() { 2.0 } else { 1.0 };
    let (low, high) = (low / scale, high / scale);
    let from_high = high - (high - low) * (1.0 - fraction.max(0.5));
    scale * if fraction < 0.5 { (low + (high - low) * fraction).min(from_high) } else { from_high }
}
