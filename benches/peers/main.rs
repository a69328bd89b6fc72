//! This library beside its peers and a bare read, from one run: `cargo bench --bench peers`.
//!
//! The arguments pick some of the [`PARTS`]. `frameworks` has the rows of the two before it, or of the one that is picked.
//! The tables as JSON and the plot go to the folder `PEERS_OUT`, or else to `target/peers`.
//! `docs/performance.md` gives the method.

mod bare;
mod calls;
mod contest;
mod cpu;
mod cpu_axes;
mod cpu_keys;
mod cpu_ordered;
mod cpu_programs;
mod cub;
mod events;
mod floor;
mod frameworks;
mod gpu;
mod group_by;
mod groups;
mod host;
mod keys;
mod layouts;
mod operators;
mod options;
mod plot;
mod python;
mod report;
mod resident;
mod scans;
mod selection;
mod shapes;
mod sizes;
mod wall;
#[path = "../workloads.rs"]
mod workloads;

use std::path::{Path, PathBuf};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

const GIB: usize = 1 << 30;

/// The parts that need a GPU, and those that do not.
const PARTS: [&[&str]; 2] = [
    &[
        "gpu",
        "groups",
        "frameworks",
        "keys",
        "group-by",
        "scans",
        "selection",
        "layouts",
        "options",
        "host",
        "calls",
    ],
    &[
        "sizes",
        "cpu",
        "cpu-axes",
        "cpu-keys",
        "cpu-ordered",
        "cpu-layouts",
        "cpu-options",
        "cpu-programs",
        "cpu-torch",
    ],
];

fn main() -> Fallible<()> {
    let is_named = |part: &str| std::env::args().any(|argument| argument == part);
    if is_named(calls::FIRST) {
        return calls::first();
    }
    let folder = std::env::var_os("PEERS_OUT").map_or("target/peers".into(), PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    let outcome = run(&|part| is_named(part) || !PARTS.concat().into_iter().any(is_named), &folder);
    std::fs::write(folder.join("results.json"), report::to_json())?;
    println!("\nThe results are in {}", folder.display());
    outcome
}

fn run(has: &dyn Fn(&str) -> bool, folder: &Path) -> Fallible<()> {
    let noise = workloads::noise(GIB);
    let open = || {
        reduce_cuda::Cuda::new(0)
            .inspect_err(|error| println!("The GPU is not measured. {error}"))
            .ok()
    };
    let [gpu, groups, frameworks] = ["gpu", "groups", "frameworks"].map(has);
    let cuda = (PARTS[0].iter().copied().any(has) || has("sizes")).then(open).flatten();
    if let Some(cuda) = &cuda {
        let mut ours = Vec::new();
        if gpu || !groups && frameworks {
            ours.extend(gpu::table(cuda, &noise)?);
        }
        if groups || !gpu && frameworks {
            ours.extend(groups::table(cuda, &noise)?);
        }
        if frameworks {
            frameworks::table(&ours, &noise)?;
        }
        if has("keys") {
            keys::table(cuda, &noise)?;
        }
        if has("group-by") {
            group_by::table(cuda, &noise)?;
        }
        if has("scans") {
            scans::table(cuda, &noise)?;
        }
        if has("selection") {
            selection::tables(cuda, &noise)?;
        }
        if has("layouts") {
            layouts::on_gpu(cuda, &noise)?;
        }
        if has("options") {
            options::table(&events::engine(cuda), &noise)?;
        }
        if has("host") {
            host::tables(cuda, &noise)?;
        }
        if has("calls") {
            calls::table(cuda)?;
        }
    }
    if has("sizes") {
        sizes::tables(cuda.as_ref(), &noise, folder)?;
    }
    if has("cpu") {
        cpu::table(&noise)?;
    }
    if has("cpu-axes") {
        cpu_axes::table(&noise)?;
    }
    if has("cpu-keys") {
        cpu_keys::table(&noise)?;
    }
    if has("cpu-ordered") {
        cpu_ordered::table(&noise)?;
    }
    if has("cpu-layouts") {
        layouts::on_cpu(&noise)?;
    }
    if has("cpu-programs") {
        cpu_programs::tables(&noise)?;
    }
    if has("cpu-options") {
        options::table(&reducible::Engine::cpu(), &noise)?;
    }
    if has("cpu-torch") {
        sizes::beside_pytorch(&noise)?;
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
