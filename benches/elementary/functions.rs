//! Each function as a sum over an array, beside std's form of it and CUDA's.

use rayon::prelude::*;
use reducible::__private::fuse;
use reducible::prelude::*;
use reducible::{Buffer, Error, Queue, math, num_traits};

/// The items are uniform between these. No sum nearly cancels.
pub type Domain = (f64, f64);

const SIGNED: Domain = (-3.0, 5.0);
const POSITIVE: Domain = (0.001, 8.0);
const UNIT: Domain = (-0.8, 0.999);
const ABOVE_ONE: Domain = (1.0, 9.0);

pub trait Real: Reducible + num_traits::Float + Into<f64> {
    const NAME: &str;
    /// How far a peer's sum may be from ours, as a share of it.
    const TOLERANCE: f64;
}

impl Real for f32 {
    const NAME: &str = "f32";
    const TOLERANCE: f64 = 1e-5;
}

impl Real for f64 {
    const NAME: &str = "f64";
    const TOLERANCE: f64 = 1e-13;
}

pub fn items<T: Real>((low, high): Domain, len: usize) -> Vec<T> {
    let mut items = vec![T::zero(); len];
    items.par_chunks_mut(1 << 16).enumerate().for_each(|(seed, chunk)| {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        chunk.fill_with(|| T::from(low + (high - low) * rng.f64()).expect("it is in range"));
    });
    items
}

/// A reducer from `T` to `T`, with its type hidden.
pub trait Reduction<T>: Sync {
    fn reduce(&self, engine: &Engine, items: &[T]) -> Result<T, Error>;

    fn push(
        &self,
        queue: &mut Queue,
        items: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<usize, Error>;
}

impl<T: Reducible, R: Reducer<T, Output = T>> Reduction<T> for R {
    fn reduce(&self, engine: &Engine, items: &[T]) -> Result<T, Error> {
        over(items).on(engine).reduce(*self)
    }

    fn push(
        &self,
        queue: &mut Queue,
        items: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<usize, Error> {
        queue.push(over(items), *self, output)
    }
}

pub struct Row<T> {
    pub name: &'static str,
    pub domain: Domain,
    pub ours: Box<dyn Reduction<T>>,
    /// The same result by the platform's functions.
    pub by_std: fn(&[T]) -> f64,
    /// The term of the item `x` in CUDA C++, if the row is a sum.
    pub by_cuda: Option<&'static str>,
}

pub struct Functions<T> {
    pub rows: Vec<Row<T>>,
    pub plain_sum: Box<dyn Reduction<T>>,
}

/// The sum of `term` over the items. Sixteen sums in turn keep the additions off the critical path.
fn sum_of<T: Real>(items: &[T], term: impl Fn(T) -> T) -> f64 {
    let mut sums = [0.0; 16];
    for chunk in items.chunks(sums.len()) {
        sums.iter_mut().zip(chunk).for_each(|(sum, &x)| *sum += term(x).into());
    }
    sums.iter().sum()
}

// std has no stable error function, so the peer is the C library's, as for its other methods.
unsafe extern "C" {
    safe fn erff(x: f32) -> f32;
    safe fn erfcf(x: f32) -> f32;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
}

macro_rules! row {
    ($ty:ident $name:ident $domain:ident $cuda:literal) => {
        row!($ty $name $domain $cuda |x| math::$name(x), x.$name())
    };
    ($ty:ident $name:ident $domain:ident $cuda:literal |$x:ident| $ours:expr, $std:expr) => {
        Row {
            name: stringify!($name),
            domain: $domain,
            ours: Box::new(fuse(
                Box::leak(Box::new(over(&[] as &[$ty]).map(device_fn!(|$x: $ty| $ours)))),
                Sum,
            )),
            by_std: |items| sum_of(items, |$x: $ty| $std),
            by_cuda: Some($cuda),
        }
    };
}

macro_rules! functions {
    ($name:ident: $ty:ident, $erf:ident, $erfc:ident) => {
        pub fn $name() -> Functions<$ty> {
            let rows = vec![
                row!($ty exp SIGNED "exp(x)"),
                row!($ty exp2 SIGNED "exp2(x)"),
                row!($ty exp_m1 SIGNED "expm1(x)"),
                row!($ty ln POSITIVE "log(x)"),
                row!($ty ln_1p POSITIVE "log1p(x)"),
                row!($ty log2 POSITIVE "log2(x)"),
                row!($ty log10 POSITIVE "log10(x)"),
                row!($ty powf POSITIVE "pow(x, x - 1)" |x| math::powf(x, x - 1.0), x.powf(x - 1.0)),
                row!($ty powi SIGNED "x * ((x * x) * (x * x))" |x| math::powi(x, 5), x.powi(5)),
                row!($ty cbrt SIGNED "cbrt(x)"),
                row!($ty hypot SIGNED "hypot(x, x - 1)" |x| math::hypot(x, x - 1.0), x.hypot(x - 1.0)),
                row!($ty sin SIGNED "sin(x)"),
                row!($ty cos SIGNED "cos(x)"),
                row!($ty sin_cos SIGNED "sin_plus_cos(x)" |x| {
                    let (sin, cos) = math::sin_cos(x);
                    sin + cos
                }, x.sin_cos().0 + x.sin_cos().1),
                row!($ty tan SIGNED "fabs(tan(x))" |x| math::tan(x).abs(), x.tan().abs()),
                row!($ty atan SIGNED "atan(x)"),
                row!($ty atan2 SIGNED "atan2(x, x - 1)" |x| math::atan2(x, x - 1.0), x.atan2(x - 1.0)),
                row!($ty asin UNIT "asin(x)"),
                row!($ty acos UNIT "acos(x)"),
                row!($ty sinh SIGNED "sinh(x)"),
                row!($ty cosh SIGNED "cosh(x)"),
                row!($ty tanh SIGNED "tanh(x)"),
                row!($ty asinh SIGNED "asinh(x)"),
                row!($ty acosh ABOVE_ONE "acosh(x)"),
                row!($ty atanh UNIT "atanh(x)"),
                row!($ty erf SIGNED "erf(x)" |x| math::erf(x), $erf(x)),
                row!($ty erfc SIGNED "erfc(x)" |x| math::erfc(x), $erfc(x)),
                Row {
                    name: "LogSumExp",
                    domain: SIGNED,
                    ours: Box::new(LogSumExp),
                    by_std: |items| {
                        let peak = items.iter().copied().fold($ty::NEG_INFINITY, $ty::max);
                        f64::from(peak) + sum_of(items, |x| (x - peak).exp()).ln()
                    },
                    by_cuda: None,
                },
            ];
            Functions { rows, plain_sum: Box::new(Sum) }
        }
    };
}

functions!(singles: f32, erff, erfcf);
functions!(doubles: f64, erf, erfc);
