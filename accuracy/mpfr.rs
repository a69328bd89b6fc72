//! The few functions of MPFR that the oracle needs. They come with every installation of GCC.

use std::ffi::{c_int, c_long, c_ulong};
use std::mem::MaybeUninit;

const PRECISION: c_long = 96;
const NEAREST: c_int = 0;

/// An `mpfr_t`.
#[repr(C)]
pub struct Number {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_ulong,
}

#[derive(Clone, Copy)]
pub enum Function {
    Unary(unsafe extern "C" fn(*mut Number, *const Number, c_int) -> c_int),
    Binary(unsafe extern "C" fn(*mut Number, *const Number, *const Number, c_int) -> c_int),
}

macro_rules! declare {
    ($($unary:ident)+; $($binary:ident)+) => {
        #[link(name = "libmpfr.so.6", modifiers = "+verbatim")]
        unsafe extern "C" {
            fn mpfr_init2(x: *mut Number, precision: c_long);
            fn mpfr_clear(x: *mut Number);
            fn mpfr_set_d(x: *mut Number, value: f64, rounding: c_int) -> c_int;
            fn mpfr_get_d(x: *const Number, rounding: c_int) -> f64;
            fn mpfr_mul_2si(to: *mut Number, x: *const Number, by: c_long, rounding: c_int) -> c_int;
            $(pub fn $unary(to: *mut Number, x: *const Number, rounding: c_int) -> c_int;)+
            $(pub fn $binary(to: *mut Number, x: *const Number, y: *const Number, rounding: c_int)
                -> c_int;)+
        }
    };
}

declare! {
    mpfr_exp mpfr_exp2 mpfr_expm1 mpfr_log mpfr_log1p mpfr_log2 mpfr_log10 mpfr_cbrt mpfr_sin mpfr_cos
    mpfr_tan mpfr_asin mpfr_acos mpfr_atan mpfr_sinh mpfr_cosh mpfr_tanh mpfr_asinh mpfr_acosh
    mpfr_atanh mpfr_erf mpfr_erfc;
    mpfr_hypot mpfr_pow mpfr_atan2 mpfr_sub
}

impl Number {
    /// `value` times two to `power`.
    pub fn new(value: f64, power: i32) -> Self {
        let mut room = MaybeUninit::uninit();
        let at = room.as_mut_ptr();
        // SAFETY: the first call initialises it, and MPFR lets a result be an operand.
        unsafe {
            mpfr_init2(at, PRECISION);
            mpfr_set_d(at, value, NEAREST);
            mpfr_mul_2si(at, at, power.into(), NEAREST);
            room.assume_init()
        }
    }

    /// A unary function ignores `y`.
    pub fn of(function: Function, x: &Self, y: &Self) -> Self {
        let mut result = Self::new(0.0, 0);
        // SAFETY: all three are initialised.
        unsafe {
            match function {
                Function::Unary(function) => function(&mut result, x, NEAREST),
                Function::Binary(function) => function(&mut result, x, y, NEAREST),
            }
        };
        result
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::of(Function::Binary(mpfr_sub), self, other)
    }

    /// The nearest `f64` to this times two to `power`.
    pub fn scaled(&self, power: i32) -> f64 {
        let mut product = Self::new(0.0, 0);
        // SAFETY: both are initialised.
        unsafe {
            mpfr_mul_2si(&mut product, self, power.into(), NEAREST);
            mpfr_get_d(&product, NEAREST)
        }
    }

    /// The floor of the binary logarithm of a finite number that is not 0.
    pub fn binade(&self) -> i32 {
        (self.exponent - 1).clamp(-2000, 2000) as i32
    }
}

impl Drop for Number {
    fn drop(&mut self) {
        // SAFETY: it is initialised, and not used again.
        unsafe { mpfr_clear(self) }
    }
}
