//! Seeded values. They are distinct enough that a lost, repeated or moved item changes a result.

use fastrand::Rng;
use reducible::half::{bf16, f16};
use reducible::num_complex::Complex;

pub trait Sample: Sized {
    /// Any value. Floats are finite, and so far apart that each order of addition rounds its own way.
    fn any(rng: &mut Rng) -> Self;

    /// A value of which a long product neither vanishes nor overflows.
    fn factor(rng: &mut Rng) -> Self;

    /// A value for min and max: ties are common, and floats are now and then special.
    fn rival(rng: &mut Rng) -> Self {
        Self::any(rng)
    }
}

macro_rules! integers {
    ($($ty:ty),+) => {$(
        impl Sample for $ty {
            fn any(rng: &mut Rng) -> Self {
                rng.u128(..) as Self
            }

            fn factor(rng: &mut Rng) -> Self {
                Self::any(rng) | 1
            }

            fn rival(rng: &mut Rng) -> Self {
                Self::any(rng) & !(Self::MAX >> 7)
            }
        }
    )+};
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl Sample for bool {
    fn any(rng: &mut Rng) -> Self {
        rng.bool()
    }

    fn factor(rng: &mut Rng) -> Self {
        rng.u32(..3000) > 0
    }
}

macro_rules! floats {
    ($($ty:ty: $from:expr),+) => {$(
        impl Sample for $ty {
            fn any(rng: &mut Rng) -> Self {
                $from((rng.f64() - 0.5) * 2_f64.powi(rng.i32(-12..12)))
            }

            fn factor(rng: &mut Rng) -> Self {
                $from(((rng.f64() - 0.5) / 64.0).exp())
            }

            fn rival(rng: &mut Rng) -> Self {
                $from(match rng.u32(..60_000) {
                    0 => f64::NAN,
                    1..4 => f64::INFINITY,
                    4..7 => f64::NEG_INFINITY,
                    7..200 => f64::from(rng.i32(-40..40)),
                    _ => [0.0, -0.0][rng.usize(..2)],
                })
            }
        }
    )+};
}

floats!(f16: f16::from_f64, bf16: bf16::from_f64, f32: |x: f64| x as f32, f64: f64::from);

impl<T: Sample + num_traits::Float> Sample for Complex<T> {
    fn any(rng: &mut Rng) -> Self {
        Complex::new(T::any(rng), T::any(rng))
    }

    fn factor(rng: &mut Rng) -> Self {
        Complex::from_polar(T::factor(rng), T::any(rng))
    }
}

/// Any value of any type that has some.
pub fn any<T: Sample>(rng: &mut Rng) -> T {
    T::any(rng)
}

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn any(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::any(rng))
    }

    fn factor(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::factor(rng))
    }
}
