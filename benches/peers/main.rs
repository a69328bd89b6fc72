//! This library beside its peers and a bare read, from one run: `cargo bench --bench peers`.
//!
//! The arguments `gpu`, `groups`, `frameworks`, `host`, `calls`, `cpu` and `cpu-axes` pick parts.
//! `frameworks` has the rows of the two before it, or of the one that is picked.
//! `docs/performance.md` gives the method.

mod calls;
mod cpu;
mod cpu_axes;
mod cub;
mod frameworks;
mod gpu;
mod groups;
mod host;
mod operators;
mod python;
mod shapes;
#[path = "../workloads.rs"]
mod workloads;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

const GIB: usize = 1 << 30;

fn main() -> Fallible<()> {
    let parts = ["gpu", "groups", "frameworks", "host", "calls", "cpu", "cpu-axes"];
    let is_named = |part| std::env::args().any(|argument| argument == part);
    if is_named(calls::FIRST) {
        return calls::first();
    }
    let [gpu, groups, frameworks, host, calls, cpu, cpu_axes] =
        parts.map(|part| is_named(part) || !parts.into_iter().any(is_named));
    let noise = workloads::noise(GIB);
    if gpu || groups || frameworks || host || calls {
        match reduce_cuda::Cuda::new(0) {
            Ok(cuda) => {
                let mut ours = Vec::new();
                if gpu || !groups && frameworks {
                    ours.extend(gpu::table(cuda.clone(), &noise)?);
                }
                if groups || !gpu && frameworks {
                    ours.extend(groups::table(&cuda, &noise)?);
                }
                if frameworks {
                    frameworks::table(&ours, &noise)?;
                }
                if host {
                    host::tables(&cuda, &noise)?;
                }
                if calls {
                    calls::table(&cuda)?;
                }
            }
            Err(error) => println!("The GPU is not measured. {error}"),
        }
    }
    if cpu {
        cpu::table(&noise)?;
    }
    if cpu_axes {
        cpu_axes::table(&noise)?;
    }
    Ok(())
}

/// Items and a mask that keeps half of them at random, of `bytes` together.
fn masked(noise: &[u64], bytes: usize) -> (&[f32], Vec<bool>) {
    let items = workloads::items::<f32>(noise, bytes / 5 * 4);
    (items, items.iter().map(|item| item.to_bits() & 0x100 == 0).collect())
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// A ratio, and how it stands against its target if it has one.
fn judged(ratio: f64, target: Option<f64>) -> String {
    match target {
        Some(target) => {
            format!("{ratio:.3} ({} {target})", if ratio >= target { "meets" } else { "MISSES" })
        }
        None => format!("{ratio:.3}"),
    }
}
