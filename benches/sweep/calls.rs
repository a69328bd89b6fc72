//! Calls whose time does not follow from their bytes: searches that stop early, small matrices that compile few kernels, and pieces of
//! odd lengths.

use std::time::Instant;

use reduce_cuda::{Cuda, Tuning};
use reducible::prelude::*;

use crate::case::time;
use crate::report::Cell::{Empty, Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, ROUNDS, events, median};

const SIDES: [usize; 9] = [1, 2, 3, 7, 16, 33, 100, 257, 1000];
const MAX_KERNELS: f64 = 8.0;

/// Sums a matrix for each pair of sides along each axis, with the default kernels and with those that suit each shape best.
pub fn small_matrices(cuda: &Cuda, items: &[f32]) -> Fallible<()> {
    let columns = [
        "Kernels",
        "Count",
        "8 to the count",
        "First calls, s",
        "Median later call, µs",
        "Slowest, µs",
    ];
    let mut sheet =
        Sheet::new("The sums of 81 small matrices along each axis, wall time", &columns);
    for (name, small_bytes) in
        [("default", cuda.tuning().small_bytes), ("those of large matrices", 0)]
    {
        let engine =
            events::engine(&cuda.clone().with_tuning(Tuning { small_bytes, ..cuda.tuning() }));
        let (before, mut first, mut later) = (cuda.kernel_count(), 0.0, Vec::new());
        for shape in SIDES.into_iter().flat_map(|rows| SIDES.map(|columns| [rows, columns])) {
            let on_host = &items[..shape[0] * shape[1]];
            let resident = engine.upload(on_host)?;
            for axis in [0, 1] {
                let (sums, start) =
                    (|| over(&resident).shape(&shape).axes(&[axis]).sum(), Instant::now());
                let found = sums()?;
                first += start.elapsed().as_secs_f64();
                if found != over(on_host).on(&Engine::cpu()).shape(&shape).axes(&[axis]).sum()? {
                    return Err(
                        format!("{shape:?} along {axis}: the GPU and the CPU differ").into()
                    );
                }
                later.push(time(ROUNDS, || drop(sums())));
            }
        }
        let (count, slowest) =
            ((cuda.kernel_count() - before) as f64, later.iter().copied().fold(0.0, f64::max));
        let share = if small_bytes > 0 { Ratio(MAX_KERNELS / count, Some(1.0)) } else { Empty };
        sheet.row(
            name,
            [
                Number(count, 0),
                share,
                Number(first, 1),
                Number(median(later), 1),
                Number(slowest, 1),
            ],
        );
    }
    Ok(())
}

/// Finds the first of 2^28 numbers that reaches a limit.
pub fn searches(cuda: &Cuda) -> Fallible<()> {
    const LEN: u32 = 1 << 28;
    let (engine, on_host) = (events::engine(cuda), Vec::from_iter(0..LEN));
    let resident = engine.upload(&on_host)?;
    let mut sheet = Sheet::new(
        "A search of 1 GiB, wall time",
        &["First hit", "Resident, µs", "From the host, µs"],
    );
    for (name, limit) in [("at the start", 9), ("in the middle", LEN / 2), ("at the end", LEN - 1)]
    {
        let is_hit = device_fn!([limit] |x: u32| x >= limit);
        let searches: [&dyn Fn() -> _; 2] =
            [&|| over(&resident).filter(is_hit).reduce(First), &|| {
                over(&on_host).on(&engine).filter(is_hit).reduce(First)
            }];
        if searches.iter().any(|search| search() != Ok(limit)) {
            return Err(format!("the hit {name} was not found").into());
        }
        sheet.row(name, searches.map(|search| Number(time(ROUNDS, || drop(search())), 0)));
    }
    Ok(())
}

/// Pushes resident pieces of one length to a running sum.
pub fn pieces(cuda: &Cuda, items: &[f32]) -> Fallible<()> {
    const PUSHES: usize = 50;
    let mut sheet =
        Sheet::new("A push of a resident piece to a running sum, wall time", &["Items", "µs"]);
    for len in [1 << 20, 1_000_003, 1 << 24, 16_000_003] {
        let total = |piece: &reducible::Buffer<f32>| {
            let mut running = Running::new(Sum);
            (0..PUSHES).try_for_each(|_| running.push(over(piece))).and_then(|()| running.finish())
        };
        let resident = &events::engine(cuda).upload(&items[..len])?;
        if total(resident)? != total(&Engine::cpu().upload(&items[..len])?)? {
            return Err(format!("pieces of {len}: the GPU and the CPU differ").into());
        }
        sheet.row(len, [Number(time(ROUNDS, || drop(total(resident))) / PUSHES as f64, 1)]);
    }
    Ok(())
}
