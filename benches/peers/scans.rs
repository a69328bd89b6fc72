//! Prefixes and windows on a GPU: device time, beside CUB's scan and a copy.

use bytemuck::{Pod, cast_slice};
use reduce_cuda::Cuda;
use reducible::half::f16;
use reducible::prelude::*;

use crate::contest::{Contest, Cub, Limit, Rivals, are_close, place};
use crate::events::engine;
use crate::workloads::{Affine, Matrix, items};
use crate::{Fallible, GIB};

pub fn table(cuda: &Cuda, noise: &[u64]) -> Fallible<()> {
    let table = &mut Contest::new(cuda, "prefixes and windows", Limit::Copy)?;
    for (bytes, size, target) in [(GIB, "1 GiB", 1.0), (GIB / 16, "64 MiB", 0.9)] {
        let name = |what| format!("prefixes, {what}, {size}");
        let share = |share| (bytes == GIB).then_some(share);
        whole(
            table,
            &name("f32 sum"),
            items::<f32>(noise, bytes),
            Sum,
            share(0.9),
            Cub { entry: "scan_f32", target, agrees: &are_close },
        )?;
        whole(
            table,
            &name("f64 sum"),
            items::<f64>(noise, bytes),
            Sum,
            share(0.9),
            Cub { entry: "scan_f64", target, agrees: &are_close },
        )?;
        whole(
            table,
            &name("f16 sum"),
            items::<f16>(noise, bytes),
            Sum,
            share(0.9),
            Cub { entry: "scan_f16", target, agrees: &are_close },
        )?;
        let agrees = &|theirs: &[u8], ours: &[Affine]| are_close::<f32>(theirs, cast_slice(ours));
        whole(
            table,
            &name("affine chain"),
            items::<Affine>(noise, bytes),
            Combine,
            share(0.85),
            Cub { entry: "scan_affine", target, agrees },
        )?;
        let agrees = &|theirs: &[u8], ours: &[Matrix]| theirs == cast_slice::<_, u8>(ours);
        whole(
            table,
            &name("2×2 matrices"),
            items::<Matrix>(noise, bytes),
            Combine,
            share(0.68),
            Cub { entry: "scan_matrix", target, agrees },
        )?;
    }

    let on_host = over(items::<f32>(noise, GIB)).on(&Engine::cpu());
    let xs = engine(cuda).upload(items::<f32>(noise, GIB))?;
    for (shape, axis, target) in [
        ([1 << 16, 1 << 12], 1, 0.93),
        ([1 << 21, 1 << 7], 1, 0.93),
        ([1 << 16, 1 << 12], 0, 0.8),
        ([1 << 12, 1 << 16], 0, 0.8),
    ] {
        let expected = on_host.clone().shape(&shape).axes(&[axis]).prefixes().sum()?;
        table.row(
            &format!("prefixes, f32 sum of {shape:?} along [{axis}]"),
            Rivals::limit(Some(target)),
            place(&xs),
            &expected,
            &|queue, outputs| {
                queue.push(over(&xs).shape(&shape).axes(&[axis]).prefixes(), Sum, outputs)
            },
        )?;
    }
    for mean in [100, 10_000] {
        let mut rng = fastrand::Rng::with_seed(2);
        let starts = std::iter::successors(Some(0), |start| Some(start + rng.u32(..2 * mean)));
        let offsets = Vec::from_iter(
            starts.take_while(|&start| (start as usize) < xs.len()).chain([xs.len() as u32]),
        );
        let (expected, offsets) =
            (on_host.clone().segments(&offsets).prefixes().sum()?, engine(cuda).upload(&offsets)?);
        let rivals = Rivals { integers: place(&offsets), ..Rivals::limit(Some(0.7)) };
        table.row(
            &format!("prefixes, f32 sum of segments of about {mean}"),
            rivals,
            place(&xs),
            &expected,
            &|queue, outputs| queue.push(over(&xs).segments(&offsets).prefixes(), Sum, outputs),
        )?;
    }
    for (width, target) in [(20, 0.6), (1000, 0.4)] {
        let expected = on_host.clone().windows(width).sum()?;
        table.row(
            &format!("windows of {width}, f32 sum"),
            Rivals::limit(Some(target)),
            place(&xs),
            &expected,
            &|queue, outputs| queue.push(over(&xs).windows(width), Sum, outputs),
        )?;
    }
    drop(xs);

    let rows = items::<[f32; 64]>(noise, GIB / 4);
    let (on_host, xs) = (over(rows).on(&Engine::cpu()), engine(cuda).upload(rows)?);
    let expected = on_host.clone().prefixes().mean()?;
    table.row(
        "prefixes, mean of [f32; 64], 256 MiB",
        Rivals::limit(None),
        place(&xs),
        &expected,
        &|queue, outputs| queue.push(over(&xs).prefixes(), Mean, outputs),
    )?;
    let expected = on_host.windows(20).mean()?;
    table.row(
        "windows of 20, mean of [f32; 64], 256 MiB",
        Rivals::limit(None),
        place(&xs),
        &expected,
        &|queue, outputs| queue.push(over(&xs).windows(20), Mean, outputs),
    )
}

fn whole<T: Reducible + Pod, R: Reducer<T>>(
    table: &mut Contest,
    name: &str,
    items: &[T],
    reducer: R,
    of_copy: Option<f64>,
    cub: Cub<R::Output>,
) -> Fallible<()> {
    let (expected, items) = (
        over(items).on(&Engine::cpu()).prefixes().reduce(reducer)?,
        engine(table.cuda).upload(items)?,
    );
    table.row(
        name,
        Rivals { cub: Some(cub), ..Rivals::limit(of_copy) },
        place(&items),
        &expected,
        &|queue, outputs| queue.push(over(&items).prefixes(), reducer, outputs),
    )
}
