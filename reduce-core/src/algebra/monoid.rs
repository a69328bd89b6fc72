//! The `Monoid` trait, and the operators that a derived one is made of.

use half::{bf16, f16};
use num_complex::Complex;
use num_traits::{One, Zero};
use reduce_derive::device;

use self::operators::{And, First, Last, Max, Min, Or, Own, Product, Sum, Xor};
use crate::Reducible;
use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::number::{Ordered, Real};

/// A type with an associative operation and its identity.
///
/// The operation need not commute: `self` always stands before `next` in the input. Put
/// `#[device]` on a hand-written impl to run it on a GPU.
///
/// The derive merges field by field. `#[monoid(..)]` gives a field's operator, and an unmarked
/// field uses its own `Monoid`. Each field keeps its type, and an array is merged element by
/// element.
///
/// | Operator | Fields | Notes |
/// |---|---|---|
/// | `sum`, `product` | numbers, `Complex` | Integers wrap. |
/// | `min`, `max` | numbers, `bool` | NaN propagates, and -0 is below +0. |
/// | `and`, `or`, `xor` | integers, `bool` | |
/// | `first`, `last` | `Option<T>` | The first or last that is `Some`. |
///
/// ```
/// use reducible::prelude::*;
///
/// /// A number, and ten to the power of its count of digits.
/// #[derive(Clone, Copy, Reducible)]
/// struct Digits(u64, u64);
///
/// #[device]
/// impl Monoid for Digits {
///     fn identity() -> Self { Digits(0, 1) }
///     fn combine(self, next: Self) -> Self { Digits(self.0 * next.1 + next.0, self.1 * next.1) }
/// }
///
/// assert_eq!(over(&[4, 0, 7]).map(device_fn!(|digit: u64| Digits(digit, 10))).combine()?.0, 407);
/// # Ok::<(), reducible::Error>(())
/// ```
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Monoid`",
    note = "derive `Monoid` for it, or give a field of this type an operator: `#[monoid(sum)]`"
)]
pub trait Monoid: Reducible {
    /// Whether the result is exactly the same for any order and grouping of the values.
    ///
    /// If so, a backend walks them as it likes. The derive works it out from the fields.
    const ANY_ORDER: bool = false;

    /// How the value merges field by field. Only this library and its derive override this.
    #[doc(hidden)]
    const __FIELDWISE: Fieldwise = Fieldwise::Opaque;

    /// The value that changes nothing when it is combined.
    fn identity() -> Self;

    /// `self`, followed by `next`.
    fn combine(self, next: Self) -> Self;
}

/// The operators of `#[monoid(..)]`, as types.
pub mod operators {
    use reduce_derive::Reducible;

    pub use crate::reducers::{
        BitAnd as And, BitOr as Or, BitXor as Xor, First, Last, Max, Min, Product, Sum,
    };

    /// The operation of a field which is a `Monoid` itself.
    #[derive(Clone, Copy, Reducible)]
    pub struct Own;
}

/// The monoid that `Self` forms under the operator `O`. It works in place, as states can be large.
#[device]
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be merged in this way",
    note = "`sum` and `product` take numbers; `min` and `max` also `bool`; `and`, `or` and `xor` \
            take integers and `bool`; `first` and `last` take an `Option`",
    note = "a field without `#[monoid(..)]` must be a `Monoid` itself"
)]
pub trait Merge<O: Reducible>: Reducible {
    /// As `Monoid::ANY_ORDER`.
    const ANY_ORDER: bool;

    /// How the value merges field by field.
    const FIELDWISE: Fieldwise = Fieldwise::Opaque;

    /// The identity.
    fn neutral() -> Self;

    /// Becomes `self`, followed by `next`.
    fn absorb(&mut self, next: &Self);
}

/// `impl Merge`, in one line: generics, operator, type, `ANY_ORDER`, identity, operation, and any `FIELDWISE`.
macro_rules! merge {
    ([$($generics:tt)*] $operator:ty, $ty:ty, $any_order:expr, $neutral:expr,
     |$a:ident, $b:ident| $merged:expr $(, $fieldwise:expr)?) => {
        #[device]
        impl<$($generics)*> Merge<$operator> for $ty {
            const ANY_ORDER: bool = $any_order;
            $(const FIELDWISE: Fieldwise = $fieldwise;)?

            fn neutral() -> Self {
                $neutral
            }

            fn absorb(&mut self, next: &Self) {
                let ($a, $b) = (&*self, next);
                *self = $merged;
            }
        }
    };
}

merge!([M: Monoid] Own, M, <M as Monoid>::ANY_ORDER, M::identity(), |a, b| M::combine(*a, *b), M::__FIELDWISE);
merge!([T: Ordered] Min, T, true, T::GREATEST, |a, b| a.lesser(*b), Fieldwise::Scalar(Operator::Min));
merge!([T: Ordered] Max, T, true, T::LEAST, |a, b| a.greater(*b), Fieldwise::Scalar(Operator::Max));
merge!([T: Reducible] First, Option<T>, false, None, |a, b| a.or(*b));
merge!([T: Reducible] Last, Option<T>, false, None, |a, b| b.or(*a));
merge!([T: Real] Sum, Complex<T>, false, Self::zero(), |a, b| *a + *b);
merge!([T: Real] Product, Complex<T>, false, Self::one(), |a, b| *a * *b);

macro_rules! floats {
    ($($ty:ty),+) => {$(
        merge!([] Sum, $ty, false, Self::zero(), |a, b| *a + *b);
        merge!([] Product, $ty, false, Self::one(), |a, b| *a * *b);
    )+};
}

macro_rules! bitwise {
    ($none:expr; $ty:ty) => {
        merge!([] And, $ty, true, !$none, |a, b| *a & *b, Fieldwise::Scalar(Operator::And));
        merge!([] Or, $ty, true, $none, |a, b| *a | *b, Fieldwise::Scalar(Operator::Or));
        merge!([] Xor, $ty, true, $none, |a, b| *a ^ *b, Fieldwise::Scalar(Operator::Xor));
    };
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        merge!([] Sum, $ty, true, 0, |a, b| a.wrapping_add(*b), Fieldwise::Scalar(Operator::WrappingSum));
        merge!([] Product, $ty, true, 1, |a, b| a.wrapping_mul(*b));
        bitwise!(0; $ty);
    )+};
}

floats!(f16, bf16, f32, f64);
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
bitwise!(false; bool);

/// Every operator but `Own`, which reaches arrays through their `Monoid`.
pub trait Elementwise: Reducible {}

macro_rules! elementwise {
    ($($operator:ty),+) => {$(impl Elementwise for $operator {})+};
}

elementwise!(Sum, Product, Min, Max, And, Or, Xor, First, Last);

#[device]
impl<O: Elementwise, T: Merge<O>, const N: usize> Merge<O> for [T; N] {
    const ANY_ORDER: bool = T::ANY_ORDER;
    const FIELDWISE: Fieldwise = T::FIELDWISE;

    fn neutral() -> Self {
        [T::neutral(); N]
    }

    fn absorb(&mut self, next: &Self) {
        for i in 0..N {
            self[i].absorb(&next[i]);
        }
    }
}

/// Element by element.
#[device]
impl<M: Monoid, const N: usize> Monoid for [M; N] {
    const ANY_ORDER: bool = <M as Monoid>::ANY_ORDER;
    const __FIELDWISE: Fieldwise = M::__FIELDWISE;

    fn identity() -> Self {
        [M::identity(); N]
    }

    fn combine(mut self, next: Self) -> Self {
        for i in 0..N {
            self[i] = self[i].combine(next[i]);
        }
        self
    }
}

macro_rules! tuple {
    ($($member:tt $parameter:ident)+) => {
        /// Member by member.
        #[device]
        impl<$($parameter: Monoid),+> Monoid for ($($parameter,)+) {
            const ANY_ORDER: bool = true $(&& <$parameter as Monoid>::ANY_ORDER)+;
            const __FIELDWISE: Fieldwise = Fieldwise::Struct(&[$($parameter::__FIELDWISE),+]);

            fn identity() -> Self {
                ($($parameter::identity(),)+)
            }

            fn combine(self, next: Self) -> Self {
                ($(self.$member.combine(next.$member),)+)
            }
        }
    };
}

for_each_tuple!(tuple);
