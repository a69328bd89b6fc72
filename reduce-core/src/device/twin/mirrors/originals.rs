//! The functions that mirrors restate, but that their `#[originals]` cannot name.

use std::any::TypeId;
use std::ops::{Range, RangeFrom};

use half::{bf16, f16};
use num_complex::{Complex, ComplexFloat};
use num_traits::float::FloatCore;
use num_traits::real::Real;
use num_traits::{MulAdd, Pow};

use crate::device::twin::static_function_id;

/// Gives a slice of the `TypeId`s of the named functions, with `T` as each of the types in turn.
macro_rules! ids {
    (floats: $($rest:tt)+) => { ids!([f32, f64, f16, bf16]: $($rest)+) };
    (integers: $($rest:tt)+) => {
        ids!([u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize]: $($rest)+)
    };
    ([$($ty:ty),+]: $owner:tt $names:tt) => {
        [$({
            type T = $ty;
            ids!(@all $owner $names)
        }),+]
        .as_flattened()
    };
    (@all $owner:tt {$($name:ident)+}) => { [$(ids!(@one $owner $name)),+] };
    (@one ($($owner:tt)+) $name:ident) => { static_function_id(&<$($owner)+>::$name) };
}

/// Completes [`OTHER_ORIGINALS`] with the conversions from each of these types to each integer.
macro_rules! with_conversions {
    ([$($from:ty),+] $($group:expr,)+) => {&[
        $($group,)+
        $(ids!(integers: (T as TryFrom<$from>) { try_from }),)+
        $(ids!(integers: ($from as TryInto<T>) { try_into }),)+
    ]};
}

/// The `TypeId`s of those functions, in groups.
pub static OTHER_ORIGINALS: &[&[TypeId]] = with_conversions! {
    [u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize]

    // The half floats have only some of their mirrors' methods as inherent ones.
    ids!([f16, bf16]: (T) {
        is_nan is_finite is_infinite is_normal is_sign_negative is_sign_positive signum copysign
        min max clamp from_f32 to_f32 to_f64
    }),

    // These traits compute what `Float` and `PrimInt` do.
    ids!(floats: (T as Real) {
        abs signum recip sqrt mul_add floor ceil round trunc fract to_degrees to_radians
    }),
    ids!(floats: (T as FloatCore) {
        abs signum recip floor ceil round trunc fract to_degrees to_radians
        is_nan is_finite is_infinite is_normal is_subnormal
    }),
    ids!(floats: (T as ComplexFloat) { abs recip sqrt is_nan is_finite is_infinite is_normal }),
    ids!([f32, f64]: (T as MulAdd) { mul_add }),
    ids!(integers: (T as Pow<u32>) { pow }),

    // Some of these have bounds that `Float` does not imply.
    ids!(floats: (Complex<T>) { inv l1_norm norm arg cis from_polar is_nan is_finite }),
    ids!(floats: (Complex<T> as ComplexFloat) { l1_norm is_nan is_finite }),

    // Stable Rust has no bound that makes a range of a type parameter an iterator.
    ids!(integers: (Range<T>) { into_iter next next_back nth }),
    ids!(integers: (RangeFrom<T>) { into_iter next }),
    ids!([u8, u16, u32, usize, i8, i16, i32, isize]: (Range<T>) { len }),
};
