//! Runs `frameworks.py` on the same items, and sets its times beside ours.

use std::process::{Command, Stdio};

use crate::Fallible;
use crate::gpu::Times;

pub fn table(ours: &Times, noise: &[u64]) -> Fallible<()> {
    let folder = tempfile::tempdir()?;
    let (script, items) = (folder.path().join("frameworks.py"), folder.path().join("items"));
    std::fs::write(&script, include_str!("frameworks.py"))?;
    std::fs::write(&items, bytemuck::cast_slice(noise))?;
    let run = (Command::new("python3").args([script, items]).stderr(Stdio::inherit()).output())
        .map_err(|error| format!("python3, which runs the frameworks, did not start: {error}"))?;
    if !run.status.success() {
        return Err("the frameworks failed: they need PyTorch, CuPy and JAX for CUDA".into());
    }

    let output = String::from_utf8(run.stdout)?;
    let (versions, rows) = output.split_once('\n').ok_or("the frameworks printed nothing")?;
    println!("\n{versions}, 1024 MiB resident, µs\n");
    println!("| Reduction | Ours | PyTorch | torch.compile | CuPy | JAX | Of the best |");
    println!("|---|---|---|---|---|---|---|");
    for row in rows.lines() {
        let (name, times) = row.split_once('\t').ok_or("a row has no times")?;
        let times = times.split('\t').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let (_, ours) = ours.iter().find(|(own, _)| own == name).ok_or("a row is not ours")?;
        let cells: String = times.iter().map(|time| format!(" {time:.0} |")).collect();
        let best = times.into_iter().fold(f64::INFINITY, f64::min);
        println!("| {name} | {ours:.0} |{cells} {:.2} |", best / ours);
    }
    Ok(())
}
