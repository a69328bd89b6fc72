//! Compares the bits of each CPU level and of a GPU, by a sum of hashes of the results.

use std::error::Error;

use rayon::prelude::*;
use reduce_cpu::{Cpu, Level};
use reducible::__private::{engine_of, fuse};
use reducible::Buffer;
use reducible::math;
use reducible::prelude::*;

use crate::inputs::{self, DOUBLE, SEEDED, SINGLE};

/// So many inputs are in memory at once.
const CHUNK: usize = 1 << 28;

/// For each input, no two results have one hash, unless both are NaN.
#[device]
fn hash_single(x: f32, result: f32) -> u32 {
    let bits = if result.is_nan() { u32::MAX } else { result.to_bits() };
    (bits ^ x.to_bits().rotate_left(11)).wrapping_mul(0x9e37_79b9)
}

#[device]
fn hash_double(x: f64, result: f64) -> u32 {
    let bits = if result.is_nan() { u64::MAX } else { result.to_bits() };
    ((bits ^ x.to_bits().rotate_left(11)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// A sum of hashes, with its type hidden.
trait Digest<T>: Sync {
    fn of(&self, items: &Buffer<T>) -> Result<u64, reducible::Error>;
}

impl<T: Reducible, R: Reducer<T, Output = u64>> Digest<T> for R {
    fn of(&self, items: &Buffer<T>) -> Result<u64, reducible::Error> {
        over(items).reduce(*self)
    }
}

macro_rules! digests {
    ($item:ty, $hash:ident, |$pattern:pat_param| $x:ident $arguments:tt: $($name:ident)+) => {
        vec![$({
            let hash = device_fn!(|$pattern: $item| $hash($x, math::$name $arguments));
            let query = Box::leak(Box::new(over(&[] as &[$item]).map(hash)));
            (stringify!($name), Box::new(fuse(query, Sum)) as Box<dyn Digest<$item>>)
        }),+]
    };
}

macro_rules! unary {
    ($ty:ty, $hash:ident) => {
        digests!($ty, $hash, |x| x (x): exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos tan asin acos
            atan sinh cosh tanh asinh acosh atanh erf erfc)
    };
}

macro_rules! binary {
    ($ty:ty, $hash:ident) => {
        digests!([$ty; 2], $hash, |[x, y]| x (x, y): hypot powf atan2)
    };
}

struct Comparison<'a> {
    engines: Vec<Engine>,
    is_wanted: &'a dyn Fn(&str) -> bool,
}

impl Comparison<'_> {
    /// Whether all backends agree on each of `count` inputs.
    fn holds<T: Reducible>(
        &self,
        kind: &str,
        mut digests: Vec<(&str, Box<dyn Digest<T>>)>,
        count: usize,
        input: impl Fn(usize) -> T + Sync,
    ) -> Result<bool, reducible::Error> {
        digests.retain(|(name, _)| (self.is_wanted)(name));
        let (mut holds, mut total) = (true, 0_u64);
        for start in (0..count).step_by(CHUNK) {
            let items: Vec<_> =
                (start..count.min(start + CHUNK)).into_par_iter().map(&input).collect();
            let mut sums = vec![Vec::new(); digests.len()];
            for engine in &self.engines {
                let items = engine.upload(&items)?;
                // A GPU's first calls compile the kernels, so they run side by side.
                let found = digests.par_iter().map(|(_, digest)| digest.of(&items));
                let found = found.collect::<Result<Vec<_>, _>>()?;
                sums.iter_mut().zip(found).for_each(|(sums, sum)| sums.push(sum));
            }
            for ((name, _), sums) in digests.iter().zip(sums) {
                total = total.rotate_left(7).wrapping_add(sums[0]);
                if sums.iter().any(|&sum| sum != sums[0]) {
                    println!(
                        "{name} of {kind} DIFFERS on the inputs from number {start} on: {sums:x?}"
                    );
                    holds = false;
                }
            }
        }
        let verdict = if holds { "agree" } else { "DIFFER" };
        println!(
            "{} functions of {kind} {verdict} on {count} inputs, with the digest {total:016x}",
            digests.len()
        );
        Ok(holds)
    }
}

/// With `is_alone`, only the fastest backend runs, for its digests to be compared with another machine's.
pub fn run(
    stride: usize,
    is_wanted: &dyn Fn(&str) -> bool,
    is_alone: bool,
) -> Result<(), Box<dyn Error>> {
    let gpu = Engine::cuda(0).inspect_err(|error| println!("No GPU is compared. {error}")).ok();
    let levels: Vec<_> = match is_alone {
        true => Vec::from_iter(gpu.is_none().then(Level::best)),
        false => Level::available().collect(),
    };
    let engines: Vec<_> = gpu.into_iter().chain(levels.into_iter().map(|level| engine_of(Cpu(level)))).collect();
    println!("Backends: {}", Vec::from_iter(engines.iter().map(Engine::to_string)).join(", "));

    let all = Comparison { engines, is_wanted };
    let (singles, seeded) = ((1_usize << 32).div_ceil(stride), (4 * SEEDED / stride).max(1 << 16));
    let single = |n| f32::from_bits((n * stride) as u32);
    let doubles = |n| <[f64; 2]>::from(inputs::pair(n, DOUBLE));
    let two_singles = |n| <[f64; 2]>::from(inputs::pair(n, SINGLE)).map(|x| x as f32);
    let holds = all.holds("an f64", unary!(f64, hash_double), seeded, |n| doubles(n)[0])?
        & all.holds("two f64", binary!(f64, hash_double), seeded, doubles)?
        & all.holds("two f32", binary!(f32, hash_single), seeded, two_singles)?
        & all.holds("an f32", unary!(f32, hash_single), singles, single)?;
    if holds { Ok(()) } else { Err("the backends differ".into()) }
}
