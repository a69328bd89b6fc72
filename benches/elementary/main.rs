//! The elementary functions beside std's and CUDA's: `cargo bench --bench elementary`.
//!
//! The arguments `cpu` and `gpu` pick parts. `docs/performance.md` gives the method.

mod cpu;
#[allow(dead_code, reason = "the benchmark `peers` uses the rest")]
#[path = "../peers/events.rs"]
mod events;
mod functions;
mod gpu;
mod programs;
#[allow(dead_code, reason = "the benchmark `peers` uses the rest")]
#[path = "../peers/report.rs"]
mod report;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Fallible<()> {
    let is_named = |part| std::env::args().any(|argument| argument == part);
    if is_named("cpu") || !is_named("gpu") {
        programs::table()?;
        cpu::table(&functions::singles())?;
        cpu::table(&functions::doubles())?;
    }
    if is_named("gpu") || !is_named("cpu") {
        match reduce_cuda::Cuda::new(0) {
            Ok(cuda) => {
                gpu::table(&cuda, &functions::singles())?;
                gpu::table(&cuda, &functions::doubles())?;
            }
            Err(error) => println!("The GPU is not measured. {error}"),
        }
    }
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Fails unless a peer's result is ours, but for the `tolerance` that its other roundings need.
fn check_near(name: &str, ours: f64, peers: f64, tolerance: f64) -> Fallible<()> {
    match (ours - peers).abs() <= tolerance * ours.abs() {
        true => Ok(()),
        false => Err(format!("{name}: we give {ours}, and the peer gives {peers}").into()),
    }
}
