//! Reducers, item types, groupings and layouts, each with each, to find the slow ones: `cargo bench --bench sweep`.
//!
//! The arguments `gpu` and `cpu` pick a backend. Any others keep only the cases with one of them in their name.
//! `docs/performance.md` gives the method.

#[path = "../peers/cub.rs"]
#[allow(dead_code, reason = "only its bare read is used")]
mod cub;
#[path = "../peers/events.rs"]
#[allow(dead_code, reason = "it has helpers for other tables")]
mod events;
#[path = "../peers/python.rs"]
mod python;
#[path = "../peers/report.rs"]
#[allow(dead_code, reason = "it has helpers for other tables")]
mod report;
#[path = "../workloads.rs"]
#[allow(dead_code, reason = "it has the types of other benchmarks")]
mod workloads;

mod calls;
mod case;
mod chart;
mod layout;
mod plain;
mod users;

use std::path::PathBuf;

use rayon::prelude::*;
use reducible::half::f16;
use reducible::prelude::*;

use self::case::{Case, Data, cases};
use self::report::Cell::{Empty, Number, Ratio};
use self::report::Sheet;
use self::users::{Distinct, Scatter};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// The bytes of each case's items.
const BYTES: usize = 256 << 20;

/// The least share of a bare read that we want of every case on a GPU.
const OF_READ: f64 = 0.35;

fn all_cases() -> Fallible<Vec<Case>> {
    let all = [
        cases::<u8, _>("sum", "u8", Sum),
        cases::<i32, _>("sum", "i32", Sum),
        cases::<f16, _>("sum", "f16", Sum),
        cases::<f32, _>("sum", "f32", Sum),
        cases::<f64, _>("sum", "f64", Sum),
        cases::<u8, _>("max", "u8", Max),
        cases::<f32, _>("max", "f32", Max),
        cases::<f32, _>("argmax", "f32", ArgMax),
        cases::<f32, _>("mean", "f32", Mean),
        cases::<f32, _>("variance", "f32", Variance::POPULATION),
        cases::<f32, _>("moments", "f32", Moments),
        cases::<f32, _>("logsumexp", "f32", LogSumExp),
        cases::<f32, _>("top 4", "f32", TopK::<4>),
        cases::<f32, _>("exact sum", "f32", ExactSum),
        cases::<u8, _>("histogram", "u8", Histogram::<256>::new(0..=255)?),
        cases::<f32, _>("histogram", "f32", Histogram::<64>::new(-1.0..=1.0)?),
        cases::<[f32; 3], _>("sum", "[f32; 3]", Sum),
        cases::<[f32; 64], _>("mean", "[f32; 64]", Mean),
        cases::<[f32; 2048], _>("sum", "[f32; 2048]", Sum),
        cases::<[f32; 16], _>(
            "scatter matrix",
            "[f32; 16]",
            mapped(device_fn!(|x: [f32; 16]| Scatter::of(x)), Combine),
        ),
        cases::<u64, _>("HyperLogLog", "u64", Distinct),
    ];
    Ok(all.into_iter().flatten().collect())
}

fn main() -> Fallible<()> {
    let (backends, filters): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .partition(|word| word == "gpu" || word == "cpu");
    let has = |backend: &str| backends.is_empty() || backends.iter().any(|word| word == backend);
    let mut cases = all_cases()?;
    cases.retain(|case| {
        filters.is_empty() || filters.iter().any(|filter| case.name.contains(filter))
    });
    let noise = workloads::noise(BYTES);
    if has("gpu") {
        match reduce_cuda::Cuda::new(0) {
            Ok(cuda) => {
                if filters.is_empty() {
                    calls::small_matrices(&cuda, workloads::items(&noise, BYTES))?;
                    calls::searches(&cuda)?;
                    calls::pieces(&cuda, workloads::items(&noise, BYTES))?;
                }
                on_gpu(&cuda, &cases, &noise)?
            }
            Err(error) => println!("The GPU is not measured. {error}"),
        }
    }
    if has("cpu") { on_cpu(&cases, &noise) } else { Ok(()) }
}

fn on_gpu(cuda: &reduce_cuda::Cuda, cases: &[Case], noise: &[u64]) -> Fallible<()> {
    let (data, on_host) =
        (&Data::new(events::engine(cuda), noise)?, &Data::new(Engine::cpu(), noise)?);
    let (peers, all) =
        (cub::Peers::load(cuda)?, [(reducible::__private::address_of(&data.noise), BYTES as u64)]);
    // SAFETY: the noise outlives the calls.
    let reads = (0..ROUNDS)
        .map(|_| unsafe { peers.times("bare_read", 3, |_| &all) })
        .collect::<Fallible<Vec<_>>>()?;
    let read = BYTES as f64 / events::fastest(&reads).ok_or("the bare read has no variant")?;
    let names = Vec::from_iter(cases.iter().map(|case| case.name.clone()));
    let (version, by_torch) = python::times(include_str!("with_torch.py"), noise, &names)?;

    // The kernels are compiled side by side. An error comes back below.
    cases.par_iter().for_each(|case| _ = (case.warm_up)(data));
    let mut rows = Vec::new();
    for (case, (_, by_torch)) in cases.iter().zip(by_torch) {
        let ours = (case.run)(data, ROUNDS).map_err(|error| format!("{}: {error}", case.name))?;
        if ours.hash != (case.run)(on_host, 0)?.hash {
            return Err(format!("{}: the GPU and the CPU differ", case.name).into());
        }
        eprintln!("{}: {:.0} µs", case.name, ours.microseconds);
        let (share, by_torch) = (ours.bytes as f64 / ours.microseconds / read, by_torch[0]);
        let [torch, of_torch] = match by_torch.is_nan() {
            true => [Empty, Empty],
            false => [Number(by_torch, 0), Ratio(by_torch / ours.microseconds, Some(1.0))],
        };
        rows.push((
            share,
            &case.name,
            [Number(ours.microseconds, 0), Ratio(share, Some(OF_READ)), torch, of_torch],
        ));
    }
    let title = format!("{}, {version}, a bare read of {:.0} GB/s", cuda.name(), read / 1e3);
    let folder = std::env::var_os("PEERS_OUT").map_or("target/peers".into(), PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    chart::draw(
        &folder.join("sweep.svg"),
        cuda.name(),
        &Vec::from_iter(rows.iter().map(|row| (&row.1[..], row.0))),
    )?;
    worst_first(
        &title,
        &["Case", "Ours, µs", "Of a bare read", "PyTorch, µs", "Of PyTorch"],
        rows,
        OF_READ,
    );
    Ok(())
}

fn on_cpu(cases: &[Case], noise: &[u64]) -> Fallible<()> {
    let (data, mut rows) = (&Data::new(Engine::cpu(), noise)?, Vec::new());
    for case in cases {
        let (ours, plain) = ((case.run)(data, CPU_ROUNDS)?, (case.plain)(data, CPU_ROUNDS));
        if case.is_exact && ours.hash != plain.hash {
            return Err(format!("{}: rayon gives other results", case.name).into());
        }
        let [ours, plain] = [ours, plain].map(|outcome| outcome.microseconds / 1e3);
        rows.push((
            plain / ours,
            &case.name,
            [Number(ours, 1), Number(plain, 1), Ratio(plain / ours, Some(1.0))],
        ));
    }
    let title = format!("{}, {} threads", data.engine, rayon::current_num_threads());
    worst_first(&title, &["Case", "Ours, ms", "rayon, ms", "Of rayon"], rows, 1.0);
    Ok(())
}

const ROUNDS: usize = 5;
const CPU_ROUNDS: usize = 3;

/// Prints the rows in the order of their ratios, and counts those that reach the `target`.
fn worst_first<const N: usize>(
    title: &str,
    columns: &[&str],
    mut rows: Vec<(f64, &String, [report::Cell; N])>,
    target: f64,
) {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let met = rows.iter().filter(|row| row.0 >= target).count();
    let mut sheet =
        Sheet::new(format!("{title}. {met} of {} cases reach {target}.", rows.len()), columns);
    rows.into_iter().for_each(|(_, name, cells)| sheet.row(name, cells));
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
