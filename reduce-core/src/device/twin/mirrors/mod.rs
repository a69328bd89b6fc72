//! Twins for the methods and operators of `core`, `half`, `num_complex`, `num_traits`, glam and nalgebra.
//!
//! Each is restated in device code under `#[mirror]`, which keeps only the twins. A body of
//! `target!(..)` stands for something that lowering supplies, and one of `portable!()` for the function
//! of that name in `portable`. The traits are bounded like the methods that they stand for,
//! so rustc picks one exactly where it picked the original. `#[forwarders]` adds what the host copy
//! calls.
//!
//! A call by path, such as `f32::sqrt(x)`, is accepted only if it names a function that the mirror
//! restates. `#[originals(..)]` below `#[mirror]` lists the owners of those functions:
//!
//! - A concrete type, or `signed` or `unsigned` for those integers, has each method as an inherent one.
//! - `Self` has each method under the bounds of the impl.
//! - `inherent` says that the path can name nothing else, because the methods are inherent ones of the
//!   impl's own type. That never holds for a primitive, whose name can also be a user's module.
//!
//! `originals.rs` lists the functions that fit none of these.

/// Makes a struct a `Value`, though it may hold references, and closures in the fields after `;`.
macro_rules! value {
    ([$($generics:tt)*] $ty:ty, $name:tt { $($field:ident: $field_ty:ty),*
     $(; $closure:ident: $closure_ty:ty)? }) => {
        // SAFETY: the struct is not `Reducible`, so it never crosses between host and GPU.
        unsafe impl<$($generics)*> crate::data::Value for $ty {
            const TYPE: crate::data::Type = {
                use crate::data::{Field, Origin, Shape, Type};
                Type::of(&Shape::structure::<Self>(
                    $name,
                    &[
                        $(Field {
                            name: stringify!($field),
                            ty: <$field_ty>::TYPE,
                            offset: std::mem::offset_of!(Self, $field),
                        },)*
                        $(Field {
                            name: stringify!($closure),
                            ty: Type::closure::<$closure_ty>(),
                            offset: std::mem::offset_of!(Self, $closure),
                        })?
                    ],
                    Origin::known::<Self>(crate::device::twin::Overloads::NONE),
                ))
            };
        }
    };
}

mod adaptors;
mod compare;
mod complex;
mod float;
mod forwarders;
pub mod free;
#[cfg(feature = "glam-0_34")]
mod glam;
mod integer;
mod iterator;
#[cfg(feature = "nalgebra-0_35")]
mod nalgebra;
mod option;
mod originals;
mod range;
mod receiver;
mod refused;
mod slice;
mod try_from;

pub use compare::OrdMethods;
pub(crate) use complex::complex_overloads;
pub use float::{FloatMethods, HalfMethods};
pub use integer::IntegerMethods;
pub use iterator::{IntoIter, Iter};
pub(super) use originals::OTHER_ORIGINALS;
pub use range::Inclusive;
pub use receiver::{Receiver, receiver};
use reduce_derive::mirror;
pub(super) use slice::MOVED;

use super::Target;
use crate::Reducible;
use crate::data::Value;
use crate::device::ir::Primitive;

/// The standard macros that a twin restates.
pub mod macros {
    pub use std::{
        assert, assert_eq, assert_ne, cfg, debug_assert, debug_assert_eq, debug_assert_ne, matches,
        panic, todo, unimplemented, unreachable,
    };
}

/// The traits that every twin imports. No name here can hide one of the user's.
pub mod methods {
    pub use super::compare::{
        CloneMethods as _, OrdMethods as _, OrdOfReferences as _, OrderingMethods as _,
        PartialOrdMethods as _,
    };
    pub use super::complex::{ComplexMethods as _, ComplexOfFloats as _};
    pub use super::float::{
        AsMethods as _, Bits as _, FloatMethods as _, FloatsFirst as _, FromPrimitiveMethods as _,
        HalfMethods as _, HiddenOfFloats as _, SignedByBound as _, StdFloatMethods as _,
        ToPrimitiveMethods as _, ZeroMethods as _,
    };
    #[cfg(feature = "glam-0_34")]
    pub use super::glam::methods::*;
    pub use super::integer::{
        Bytes as _, IntegerMethods as _, IntegersFirst as _, SignedFirst as _, SignedMethods as _,
        SignedPairs as _, Signs as _, StdIntegerMethods as _, StdIntegersFirst as _,
        UnsignedMethods as _,
    };
    pub use super::iterator::{IntoIter as _, Iter as _};
    #[cfg(feature = "nalgebra-0_35")]
    pub use super::nalgebra::methods::*;
    pub use super::option::{BoolMethods as _, OptionMethods as _, OptionOfReference as _};
    pub use super::range::RangeMethods as _;
    pub use super::refused::{
        OnHeap as _, RefusedOfEquals as _, RefusedOfIterators as _, RefusedOfOrdered as _,
        RefusedOfSlices as _,
    };
    pub use super::slice::{ArrayMethods as _, SliceMethods as _};
    pub use super::try_from::{TriedMethods as _, TryMethods as _};
    pub use crate::device::twin::identity::conversions::*;
    pub use crate::device::twin::outranking::{
        AbsentMarks as _, OfComposite as _, OfConcrete as _, OfOthers as _, OfParameter as _,
    };
    pub use crate::device::twin::overload::steps::*;
}

/// The forwarders of all the mirrored methods, which every host copy imports.
pub mod host_methods {
    pub use super::compare::{of_clone::*, of_ord::*, of_orderings::*, of_partial_ord::*};
    pub use super::complex::{of_complex::*, of_complex_floats::*};
    pub use super::float::{
        of_as::*, of_float_bits::*, of_floats::*, of_halves::*, of_hidden::*, of_std_floats::*,
        of_zero::*,
    };
    pub use super::forwarders::{
        of_double_ended::*, of_exact_size::*, of_inclusive_ranges::*, of_into_iterators::*,
        of_open_ranges::*, of_ranges::*, of_refused_equals::*, of_refused_iterators::*,
        of_refused_ordered::*, of_refused_slices::*, of_results::*, of_signed_by_bound::*,
        of_to_primitive::*, of_tried_integers::*,
    };
    #[cfg(feature = "glam-0_34")]
    pub use super::glam::host_methods::*;
    pub use super::integer::{
        of_bytes::*, of_integers::*, of_signed::*, of_signed_pairs::*, of_signs::*,
        of_std_integers::*, of_unsigned::*,
    };
    pub use super::iterator::of_iterators::*;
    #[cfg(feature = "nalgebra-0_35")]
    pub use super::nalgebra::host_methods::*;
    pub use super::option::{of_bools::*, of_optional_references::*, of_options::*};
    pub use super::slice::{of_arrays::*, of_slices::*};
    pub use crate::device::twin::outranking::{AbsentMarks as _, OfComposite as _, OfOthers as _};
}

/// The operations that mirrors need, and that Rust has no generic way to write.
pub struct Intrinsic;

#[mirror]
impl Intrinsic {
    pub fn cast<To: Reducible, From: Reducible>(value: From) -> To {
        target!(Target::Primitive(Primitive::Cast))
    }

    pub fn abs<T: Reducible>(value: T) -> T {
        target!(Target::Primitive(Primitive::Abs))
    }

    pub fn is_less<T: Reducible>(a: T, b: T) -> bool {
        target!(Target::Primitive(Primitive::Lt))
    }

    // `add`, `mul` and `neg` overflow as the calling code's operators do.

    pub fn add<S: Value, Item: Value>(sum: S, item: Item) -> S {
        target!(Target::Operator(Primitive::Add))
    }

    pub fn mul<P: Value, Item: Value>(product: P, item: Item) -> P {
        target!(Target::Operator(Primitive::Mul))
    }

    pub fn neg<T: Value>(value: T) -> T {
        target!(Target::Operator(Primitive::Neg))
    }
}
