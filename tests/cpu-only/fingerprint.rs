//! Prints a hash of the bits of many results. `scripts/other-platforms` compares the lines of two platforms.

use std::hash::{DefaultHasher, Hash, Hasher};

use reduce_core::data::bits;
use reducible::half::{bf16, f16};
use reducible::prelude::*;
use reducible::{Bitmap, Error, Real, check, math};

/// It is no multiple of a leaf or of a vector, and several threads share it.
const LEN: usize = 307 * 509;

fn print<T: Reducible>(name: &str, results: &[T]) {
    let mut hasher = DefaultHasher::new();
    results.iter().for_each(|result| bits(result).hash(&mut hasher));
    println!("{:016x} {name} {}", hasher.finish(), std::any::type_name::<T>());
}

fn seeded<T>(item: fn(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..LEN).map(|_| item(&mut rng)).collect()
}

/// Prints the whole result, once the vector lanes have agreed with the plainest loop.
fn whole<T: Reducible>(name: &str, items: &[T], reducer: impl Reducer<T>) -> Result<(), Error> {
    check::backends_agree(over(items), reducer)?;
    print(name, &[over(items).reduce(reducer)?]);
    Ok(())
}

#[derive(Clone, Copy, Reducible)]
struct Affine(f32, f32);

#[device]
impl Monoid for Affine {
    fn identity() -> Self {
        Affine(1.0, 0.0)
    }

    fn combine(self, next: Self) -> Self {
        Affine(self.0 * next.0, self.1 * next.0 + next.1)
    }
}

fn built_ins<T: Real>(xs: &[T]) -> Result<(), Error> {
    whole("sums", xs, (Sum, Mean, NormL2, Product))?;
    whole("statistics", xs, (Variance::SAMPLE, LogSumExp))?;
    whole("extremes", xs, (MinMax, ArgMax, TopK::<5>))?;
    whole("exact sum", xs, ExactSum)
}

fn groupings(xs: &[f32]) -> Result<(), Error> {
    let (keys, bytes) = (seeded(|rng| rng.u16(..900)), seeded(|rng| rng.u8(..)));
    for axis in [0, 1] {
        print("axis", &over(xs).shape(&[307, 509]).axes(&[axis]).sum()?);
    }
    print("segments", &over(xs).segments(&[0, 5, 5, 1000, LEN]).sum()?);
    print("by key", &over(xs).by_key(&keys, 900).sum()?);
    print("group by", &over(xs).group_by((&keys, &bytes)).sum()?);
    print("prefixes", &over(xs).prefixes().sum()?);
    print("windows", &over(xs).windows(50).sum()?);
    print("quantiles", &over(xs).quantiles(&[0.01, 0.5])?);
    print("bitmap", &[over(xs).mask(Bitmap::new(&bytes, 3, LEN)).sum()?]);
    whole("histogram", xs, Histogram::<64>::new(-4.0_f32..=4.0)?)
}

/// Prints each function of the `$pairs`, one by one and in the vector lanes of a reduction.
macro_rules! elementary {
    (@each $pairs:ident, $ty:ty, $($name:ident($($argument:ident),+))+) => {$({
        let function = |pair: [$ty; 2]| {
            let [$($argument),+, ..] = pair;
            Some(math::$name($($argument),+)).filter(|result| !result.is_nan()).map_or(1, <$ty>::to_bits)
        };
        print(stringify!($name), &Vec::from_iter($pairs.iter().copied().map(function)));
        print(stringify!($name), &[over(&$pairs).map(function).reduce(WrappingSum)?]);
    })+};
    ($ty:ty, $ordinary:expr, $any:expr) => {
        let firsts = $ordinary[1..9000].iter().chain(&$any[..9000]);
        let pairs = Vec::from_iter(firsts.zip(&$ordinary).map(|(&x, &y)| [x, y]));
        elementary! {
            @each pairs, $ty,
            exp(x) exp2(x) exp_m1(x) ln(x) ln_1p(x) log2(x) log10(x) cbrt(x) sin(x) cos(x) tan(x) asin(x) acos(x) atan(x)
            sinh(x) cosh(x) tanh(x) asinh(x) acosh(x) atanh(x) erf(x) erfc(x) powf(x, y) hypot(x, y) atan2(x, y)
        }
    };
}

fn main() -> Result<(), Error> {
    let (floats, doubles) =
        (seeded(|rng| rng.f32() * 8.0 - 4.0), seeded(|rng| rng.f64() * 8.0 - 4.0));
    built_ins(&floats)?;
    built_ins(&doubles)?;
    whole("f16", &seeded(|rng| f16::from_f32(rng.f32())), Sum)?;
    whole("bf16", &seeded(|rng| bf16::from_f32(rng.f32())), Sum)?;
    whole("integers", &seeded(|rng| rng.i32(..)), (Sum, Min))?;
    whole("arrays", &seeded(|rng| [rng.f32(), rng.f32(), rng.f32()]), Sum)?;
    whole("chain", &seeded(|rng| Affine(1.0 + (rng.f32() - 0.5) / 99.0, rng.f32())), Combine)?;
    groupings(&floats)?;

    let (any_floats, any_doubles) =
        (seeded(|rng| f32::from_bits(rng.u32(..))), seeded(|rng| f64::from_bits(rng.u64(..))));
    elementary!(f32, floats, any_floats);
    elementary!(f64, doubles, any_doubles);
    Ok(())
}
