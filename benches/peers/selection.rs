//! Selections on a GPU: device time, beside CUB's `DeviceTopK`, a bare read and PyTorch.

use reduce_cuda::Cuda;
use reducible::prelude::*;
use reducible::{Quantiles, Top};

use crate::contest::{Contest, Cub, Limit, Rivals, place};
use crate::events::engine;
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, GIB, python, workloads};

const LOGITS: [usize; 2] = [4096, 50_257];

/// CUB writes the items first, in any order.
fn has_the_same_items(theirs: &[u8], ours: &[(usize, f32)]) -> bool {
    let mut theirs: Vec<f32> =
        bytemuck::pod_collect_to_vec(&theirs[..ours.len() * size_of::<f32>()]);
    theirs.sort_by(|a, b| b.total_cmp(a));
    theirs.into_iter().eq(ours.iter().map(|entry| entry.1))
}

pub fn tables(cuda: &Cuda, noise: &[u64]) -> Fallible<()> {
    let mut table = Contest::new(cuda, "selections from 1 GiB of f32", Limit::Read)?;
    let random = workloads::items::<f32>(noise, GIB);
    let made = |item: fn(usize) -> f32| Vec::from_iter((0..random.len()).map(item));
    let spreads: [(_, &dyn Fn() -> Vec<f32>); 5] = [
        ("random", &|| random.to_vec()),
        ("sorted", &|| made(|index| index as f32)),
        ("constant", &|| made(|_| 1.0)),
        ("periodic", &|| made(|index| (index % 32_768) as f32)),
        ("crowded", &|| {
            made(|index| 1.0 + (index.wrapping_mul(7919) % 4096) as f32 * f32::EPSILON)
        }),
    ];
    for (turn, (spread, make)) in spreads.into_iter().enumerate() {
        let items = make();
        let (on_host, xs) = (over(&items).on(&Engine::cpu()), engine(cuda).upload(&items)?);
        let target = |share| Some(if turn < 3 { share } else { 0.11 });
        for (k, share) in [(8, 0.85), (100, 0.85), (1000, 0.85), (100_000, 0.65)] {
            let cub = Some(Cub { entry: "top_k", target: 1.0, agrees: &has_the_same_items });
            let rivals = Rivals { of_limit: target(share), cub, integers: (0, k as u64) };
            table.row(
                &format!("top {k}, {spread}"),
                rivals,
                place(&xs),
                &on_host.clone().top_k(k)?,
                &|queue, outputs| queue.push_selection(over(&xs), Top(k), outputs),
            )?;
        }
        table.row(
            &format!("median, {spread}"),
            Rivals::limit(target(0.65)),
            place(&xs),
            &[on_host.clone().median()?],
            &|queue, outputs| queue.push_selection(over(&xs), Quantiles(&[0.5]), outputs),
        )?;
        table.row(
            &format!("TopK<100>, {spread}"),
            Rivals::limit(target(0.57)),
            place(&xs),
            &[on_host.reduce(TopK::<100>)?],
            &|queue, outputs| queue.push(over(&xs), TopK::<100>, outputs),
        )?;

        let logits = &items[..LOGITS[0] * LOGITS[1]];
        let expected =
            over(logits).on(&Engine::cpu()).shape(&LOGITS).axes(&[1]).top_k(50)?.concat();
        let logits = engine(cuda).upload(logits)?;
        table.row(
            &format!("top 50 of each row of {LOGITS:?}, {spread}"),
            Rivals::limit(target(0.6)),
            place(&logits),
            &expected,
            &|queue, outputs| {
                queue.push_selection(over(&logits).shape(&LOGITS).axes(&[1]), Top(50), outputs)
            },
        )?;
    }

    let ours = std::mem::take(&mut table.times);
    drop(table);
    let names = Vec::from_iter(
        ours.iter().filter_map(|(name, _)| Some(name.strip_suffix(", random")?.to_owned())),
    );
    let (version, rows) = python::times(include_str!("torch_selection.py"), noise, &names)?;
    let mut sheet = Sheet::new(
        format!("{version}, selections from random items, µs"),
        &["Selection", "Ours", "PyTorch", "Of PyTorch"],
    );
    for ((name, theirs), (_, ours)) in rows.into_iter().zip(ours) {
        sheet
            .row(name, [Number(ours, 0), Number(theirs[0], 0), Ratio(theirs[0] / ours, Some(1.0))]);
    }
    Ok(())
}
