//! Each function on one thread, at each instruction set, over items that lie in the cache.

use std::hint::black_box;
use std::time::Instant;

use reduce_cpu::{Cpu, Level};
use reducible::__private::engine_of;

use crate::functions::{Functions, Real, items};
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, check_near, median};

const ITEMS: usize = 1 << 15;
const ROUNDS: usize = 21;

fn nanoseconds_per_item<O>(work: impl Fn() -> O) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1e9 / ITEMS as f64
    };
    median((0..ROUNDS).map(once).collect())
}

pub fn table<T: Real>(functions: &Functions<T>) -> Fallible<()> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let levels: Vec<_> = Level::available().collect();
    let names = levels.iter().map(|level| level.name());
    let columns: Vec<_> =
        ["Function", "std"].into_iter().chain(names).chain(["Times std"]).collect();
    let mut sheet = Sheet::new(format!("One thread, ns for each {}", T::NAME), &columns);

    for row in &functions.rows {
        let (items, ours, by_std) = (items::<T>(row.domain, ITEMS), &*row.ours, row.by_std);
        let mut times = vec![nanoseconds_per_item(|| by_std(black_box(&items)))];
        for engine in levels.iter().map(|&level| engine_of(Cpu(level))) {
            check_near(
                row.name,
                ours.reduce(&engine, &items)?.into(),
                by_std(&items),
                T::TOLERANCE,
            )?;
            times
                .push(one_thread.install(|| nanoseconds_per_item(|| ours.reduce(&engine, &items))));
        }
        let gain = Ratio(times[0] / times[levels.len()], None);
        sheet.row(row.name, times.into_iter().map(|time| Number(time, 2)).chain([gain]));
    }
    Ok(())
}
