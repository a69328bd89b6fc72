//! Sets the times of `frameworks.py` beside ours.

use crate::events::Times;
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, python};

pub fn table(ours: &Times, noise: &[u64]) -> Fallible<()> {
    let names: Vec<_> = ours.iter().map(|(name, _)| name.clone()).collect();
    let (versions, rows) = python::times(include_str!("frameworks.py"), noise, &names)?;
    let own = |name: &str| {
        ours.iter().find(|(own, _)| own == name).map(|&(_, time)| time).ok_or("a row is not ours")
    };
    let cells =
        |ours, times: &[f64]| [&[ours], times].concat().into_iter().map(|time| Number(time, 0));
    let (by_key, others): (Vec<_>, Vec<_>) =
        rows.iter().partition(|(name, _)| name.ends_with(" keys"));

    let columns = [
        "Reduction",
        "Ours",
        "PyTorch, atomic",
        "PyTorch, deterministic",
        "Of atomic",
        "Of deterministic",
    ];
    let mut keyed = Sheet::new(format!("{versions}, by keys, µs"), &columns);
    let columns = ["Reduction", "Ours", "PyTorch", "torch.compile", "CuPy", "JAX", "Of the best"];
    let mut sheet = Sheet::new(format!("{versions}, resident, µs"), &columns);
    for (name, times) in others {
        let (ours, best) = (own(name)?, times.iter().copied().fold(f64::INFINITY, f64::min));
        let target = name.contains(" along ").then_some(0.97);
        sheet.row(name, cells(ours, times).chain([Ratio(best / ours, target)]));
    }
    for (turn, (name, times)) in by_key.into_iter().enumerate() {
        let ours = own(name)?;
        // With many keys, atomics seldom collide.
        let of_atomic = Ratio(times[0] / ours, (turn < 2).then_some(1.0));
        keyed.row(name, cells(ours, times).chain([of_atomic, Ratio(times[1] / ours, None)]));
    }
    Ok(())
}
