//! The functions that take the place of std's float methods in device code, on every backend.
//!
//! Each has a marker type in [`functions`]. A twin gets the function's code through it, and so does
//! the host copy, where only the types can tell whether a call is to a float's own method.

mod complex;
mod signs;

use std::mem::ManuallyDrop;

use half::{bf16, f16};
use num_complex::Complex;
use num_traits::Float;

use crate::Error;
use crate::data::{Type, Value};
use crate::device::twin::{Emitted, twin_of};
use crate::math;

/// One portable function, for the four types of floats.
pub trait Portable {
    /// Calls the function if `arguments` are its arguments for one of the float types. Otherwise it
    /// returns them as the error.
    fn call<A, R>(arguments: A) -> Result<R, A>;

    /// Returns whether `F` is the type of a function of std, `half` or `num_traits` that this one
    /// replaces.
    fn replaces<F>() -> bool;

    /// Returns the function's twin for the type `float`.
    fn callee(float: Type) -> Emitted;
}

/// Declares `$name`, which puts the portable function in the place of a `function` that it replaces.
macro_rules! replacements {
    ($($name:ident($($argument:ident: $ty:ident),+);)+) => {$(
        #[inline(always)]
        pub fn $name<P: Portable, F: Fn($($ty),+) -> R + Copy, $($ty,)+ R>(
            _: P,
            function: F,
        ) -> impl Fn($($ty),+) -> R + Copy {
            #[inline(always)]
            move |$($argument),+| {
                let arguments = ($($argument,)+);
                match if P::replaces::<F>() { P::call(arguments) } else { Err(arguments) } {
                    Ok(result) => result,
                    Err(($($argument,)+)) => function($($argument),+),
                }
            }
        }
    )+};
}

replacements! {
    unary(a: A);
    binary(a: A, b: B);
    ternary(a: A, b: B, c: C);
}

/// Returns whether `A` and `B` are the same type, apart from lifetimes. An optimised build decides
/// that at compile time.
#[inline(always)]
fn is_same<A, B>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

#[inline(always)]
fn is_type_of<A, B>(_: B) -> bool {
    is_same::<A, B>()
}

#[inline(always)]
pub fn is_half<T>() -> bool {
    is_same::<T, f16>() || is_same::<T, bf16>()
}

/// Converts `value` to `R`, if `value` is a half float and `R` is `f32` or `f64`.
#[inline(always)]
pub fn widened_half<T, R>(value: &T) -> Option<R> {
    try_call(value, |x: &f16| (*x).to_f32())
        .or_else(|value| try_call(value, |x: &f16| (*x).to_f64()))
        .or_else(|value| try_call(value, |x: &bf16| (*x).to_f32()))
        .or_else(|value| try_call(value, |x: &bf16| (*x).to_f64()))
        .ok()
}

/// Calls `function` if `A` and `R` are its argument and result types. Otherwise it returns
/// `arguments` as the error.
///
/// `Own` may hold references, which only live for the call. `Output` holds none.
#[inline(always)]
#[allow(clippy::collapsible_if)]
fn try_call<A, R, Own, Output: 'static>(
    arguments: A,
    function: impl FnOnce(Own) -> Output,
) -> Result<R, A> {
    // The first test is a constant, so the function is not even compiled for floats of other sizes.
    if const { size_of::<A>() == size_of::<Own>() && size_of::<R>() == size_of::<Output>() } {
        if is_same::<A, Own>() && is_same::<R, Output>() {
            // SAFETY: each pair of types is one type, and each value is read once.
            return Ok(unsafe {
                let output = function(std::mem::transmute_copy(&ManuallyDrop::new(arguments)));
                std::mem::transmute_copy(&ManuallyDrop::new(output))
            });
        }
    }
    Err(arguments)
}

/// Evaluates `$body` with `$float` as each type of floats in turn.
macro_rules! for_each_float {
    ($float:ident => $body:expr) => { for_each_float!($float => $body; f32, f64, f16, bf16) };
    ($float:ident => $body:expr; $($ty:ty),+) => {$({
        type $float = $ty;
        $body;
    })+};
}

/// Declares the markers. In each group, `T` is the type of floats, the brackets hold the owners of the
/// functions that are replaced, and the module holds the portable ones.
macro_rules! functions {
    ($($owners:tt $parameters:tt in $module:ident: $($name:ident)+;)+) => {
        #[allow(non_camel_case_types)]
        pub mod functions {
            $($(pub struct $name;)+)+
        }

        $($(functions!(@one $name, $module, $owners, $parameters);)+)+
    };
    (@one $name:ident, $module:ident, [$($owner:ty $(as $via:ident)?),+], ($($argument:ident: $ty:ty),+)) => {
        impl Portable for functions::$name {
            #[inline(always)]
            fn call<A, R>(mut arguments: A) -> Result<R, A> {
                for_each_float!(T => match try_call(
                    arguments,
                    #[inline(always)] |($($argument,)+): ($($ty,)+)| $module::$name::<T>($($argument),+),
                ) {
                    Ok(result) => return Ok(result),
                    Err(unused) => arguments = unused,
                });
                Err(arguments)
            }

            #[inline(always)]
            fn replaces<F>() -> bool {
                let mut is_replaced = false;
                for_each_float!(T => is_replaced |= $(is_type_of::<F, _>(<$owner $(as $via)?>::$name))|+);
                is_replaced
            }

            fn callee(float: Type) -> Emitted {
                for_each_float!(T => if float == T::TYPE {
                    let twin = twin_of(|($($argument,)+): ($($ty,)+)| {
                        $module::$name::on_device::<T>($module::$name::<T>, $($argument),+)
                    });
                    return twin.portable();
                });
                Err(Error::HostOnly(format!(
                    "`{float}` is used as a built-in float: give it `#[device]` methods of its own"
                )))
            }
        }
    };
}

// reduce-derive's `known::portable_arity` lists these names too.
functions! {
    [T, T as Float] (x: T) in math: exp exp2 exp_m1 ln ln_1p log2 log10 cbrt;
    [T, T as Float] (x: T) in math: sin cos sin_cos tan asin acos atan sinh cosh tanh asinh acosh atanh;
    [T, T as Float] (x: T, y: T) in math: powf hypot atan2;
    [T, T as Float] (x: T, exponent: i32) in math: powi;
    [T, T as Float] (x: T) in signs: is_sign_negative is_sign_positive;
    [T, T as Float] (x: T, y: T) in signs: min max copysign;
    [T, T as Float] (x: T, least: T, greatest: T) in signs: clamp;
    [T] (x: &T, y: &T) in signs: total_cmp;
    [Complex<T>] (z: Complex<T>) in complex: norm arg;
    [Complex<T>] (phase: T) in complex: cis;
    [Complex<T>] (radius: T, phase: T) in complex: from_polar;
}
