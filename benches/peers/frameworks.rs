//! Sets the times of `frameworks.py` beside ours.

use crate::gpu::Times;
use crate::{Fallible, judged, python};

pub fn table(ours: &Times, noise: &[u64]) -> Fallible<()> {
    let names: Vec<_> = ours.iter().map(|(name, _)| name.clone()).collect();
    let (versions, rows) = python::times(include_str!("frameworks.py"), noise, &names)?;
    let own = |name: &str| {
        ours.iter().find(|(own, _)| own == name).map(|&(_, time)| time).ok_or("a row is not ours")
    };
    let cells =
        |times: &[f64]| times.iter().map(|time| format!(" {time:.0} |")).collect::<String>();
    let (by_key, others): (Vec<_>, Vec<_>) =
        rows.iter().partition(|(name, _)| name.ends_with(" keys"));

    println!("\n{versions}, resident, µs\n");
    println!("| Reduction | Ours | PyTorch | torch.compile | CuPy | JAX | Of the best |");
    println!("|---|---|---|---|---|---|---|");
    for (name, times) in others {
        let (ours, best) = (own(name)?, times.iter().copied().fold(f64::INFINITY, f64::min));
        println!("| {name} | {ours:.0} |{} {:.2} |", cells(times), best / ours);
    }
    println!(
        "\n| Reduction | Ours | PyTorch, atomic | PyTorch, deterministic | Of atomic | Of deterministic |"
    );
    println!("|---|---|---|---|---|---|");
    for (turn, (name, times)) in by_key.into_iter().enumerate() {
        let ours = own(name)?;
        // With many keys, atomics seldom collide.
        let of_atomic = judged(times[0] / ours, (turn < 2).then_some(1.0));
        println!("| {name} | {ours:.0} |{} {of_atomic} | {:.1} |", cells(times), times[1] / ours);
    }
    Ok(())
}
