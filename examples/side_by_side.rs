//! Reduces floats, complex numbers and a derived struct on each backend present, and compares
//! the bits.

use std::fmt::Debug;
use std::time::Instant;

use reducible::num_complex::Complex32;
use reducible::prelude::*;
use reducible::{Buffer, Error};

const BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Reducible, Monoid)]
struct Bounds {
    #[monoid(min)]
    lo: [f32; 3],
    #[monoid(max)]
    hi: [f32; 3],
    #[monoid(sum)]
    n: u64,
}

fn main() -> Result<(), Error> {
    let mut engines = vec![Engine::cpu()];
    match Engine::cuda(0) {
        Ok(gpu) => engines.push(gpu),
        Err(error) => println!("{error}\nOne thread and all threads are still compared.\n"),
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = move || 2.0 * rng.f32() - 1.0;

    compare("sum of f32", &engines, &mut random, |xs| over(xs).sum())?;
    compare(
        "sum of complex",
        &engines,
        || Complex32::new(random(), random()),
        |xs| over(xs).sum(),
    )?;
    compare(
        "bounds of points",
        &engines,
        || [1.0, 10.0, 100.0].map(|scale| scale * random()),
        |points| {
            over(points).map(device_fn!(|p: [f32; 3]| Bounds { lo: p, hi: p, n: 1 })).combine()
        },
    )
}

fn compare<T: Reducible, O: Debug + Send>(
    title: &str,
    engines: &[Engine],
    item: impl FnMut() -> T,
    reduce: impl Fn(&Buffer<T>) -> Result<O, Error> + Sync,
) -> Result<(), Error> {
    let items: Vec<T> = std::iter::repeat_with(item).take(BYTES / size_of::<T>()).collect();
    println!("{title}, {} items", items.len());

    let mut results = Vec::new();
    let mut report = |label: &str, engine: &Engine| {
        let resident = engine.upload(&items)?;
        // On a GPU the first call compiles the kernel, so it is not timed. `Debug` prints a float
        // in enough digits to tell it from any other.
        let result = format!("{:?}", reduce(&resident)?);
        let mut fastest = f64::INFINITY;
        for _ in 0..5 {
            let start = Instant::now();
            reduce(&resident)?;
            fastest = fastest.min(start.elapsed().as_secs_f64());
        }
        println!(
            "  {label:<32} {:7.1} GB/s  {result}",
            size_of_val(&items[..]) as f64 / fastest / 1e9
        );
        results.push(result);
        Ok(())
    };

    let one_thread =
        rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread starts");
    one_thread.install(|| report("CPU, one thread", &Engine::cpu()))?;
    engines.iter().try_for_each(|engine| report(&engine.to_string(), engine))?;
    let agree = results.iter().all(|result| *result == results[0]);
    println!("  the bits {}\n", if agree { "agree" } else { "DIFFER" });
    Ok(())
}
