//! Broadcasts, chains and all pairs, each beside the limit or the plain way that it is held against.

#[path = "../../examples/n_body.rs"]
#[allow(dead_code, reason = "it has a `main`")]
mod n_body;

use std::hint::black_box;

use glam::Vec3;
use rayon::prelude::*;
use reduce_cuda::Cuda;
use reducible::prelude::*;
use reducible::{broadcast, chain};

use self::n_body::{Cluster, accelerations, pull};
use crate::contest::{Contest, Limit, Rivals, place};
use crate::events::engine;
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::wall::race;
use crate::{Fallible, GIB, bare, workloads};

/// The shape of a matrix, and the axis along which it meets a vector.
const PRODUCTS: [([usize; 2], usize); 4] =
    [([16384, 16384], 1), ([16384, 16384], 0), ([1 << 18, 1024], 1), ([4099, 50257], 1)];

/// The calls that are timed together, where each is short.
const CALLS: usize = 20;

fn name((shape, axis): ([usize; 2], usize)) -> String {
    format!("{shape:?} times a vector along [{axis}]")
}

/// The matrix of a product, and its vector.
fn operands(items: &[f32], (shape, axis): ([usize; 2], usize)) -> [&[f32]; 2] {
    [&items[..shape[0] * shape[1]], &items[7..][..shape[axis]]]
}

pub fn on_gpu(cuda: &Cuda, noise: &[u64]) -> Fallible<()> {
    let (gpu, items) = (&engine(cuda), workloads::items::<f32>(noise, GIB));
    let mut table = Contest::new(cuda, "broadcasts", Limit::Read)?;
    for product @ (shape, axis) in PRODUCTS {
        let [matrix, vector] = operands(items, product);
        let expected = over((matrix, broadcast(vector, &shape, &[axis])))
            .on(&Engine::cpu())
            .axes(&[axis])
            .reduce(Dot)?;
        let (matrix, vector) = (gpu.upload(matrix)?, gpu.upload(vector)?);
        table.row(
            &name(product),
            Rivals::limit(Some(0.85)),
            place(&matrix),
            &expected,
            &|queue, outputs| {
                queue.push(
                    over((&matrix, broadcast(&vector, &shape, &[axis]))).axes(&[axis]),
                    Dot,
                    outputs,
                )
            },
        )?;
    }
    drop(table);
    chains(gpu, items)
}

/// The norm of 400 arrays, beside that of one array with the same items.
fn chains(engine: &Engine, items: &[f32]) -> Fallible<()> {
    let title = format!("{engine}, the norm of 400 arrays of f32, wall time, µs");
    let mut sheet = Sheet::new(title, &["Lengths", "Chain", "One array", "Of one array"]);
    let (layer, mut rng) = (
        [768, 768 * 768, 2304, 768 * 1024, 3, 1024, 3072, 1024 * 512],
        fastrand::Rng::with_seed(3),
    );
    let mixes = [
        ("those of a model's layers", layer.repeat(50)),
        (
            "random, up to 2^21",
            Vec::from_iter((0..400).map(|_| (21.0 * rng.f64()).exp2() as usize)),
        ),
    ];
    for (name, lens) in mixes {
        let (all, mut rest) = (&items[..lens.iter().sum()], items);
        let parts = lens
            .iter()
            .map(|&len| engine.upload(rest.split_off(..len).expect("there are enough items")));
        let (parts, flat) = (parts.collect::<Result<Vec<_>, _>>()?, engine.upload(all)?);
        let expected = Ok(over(all).on(&Engine::cpu()).reduce(NormL2)?.to_bits());
        let [chained, whole] = race([
            &mut || {
                (0..CALLS).for_each(|_| {
                    assert_eq!(over(chain(&parts)).reduce(NormL2).map(f32::to_bits), expected)
                })
            },
            &mut || {
                (0..CALLS).for_each(|_| {
                    assert_eq!(over(&flat).reduce(NormL2).map(f32::to_bits), expected)
                })
            },
        ])
        .map(|milliseconds| milliseconds * 1e3 / CALLS as f64);
        let name = format!("{name}, {} MiB", size_of_val(all) >> 20);
        sheet.row(
            name,
            [Number(chained, 0), Number(whole, 0), Ratio(whole / chained, Some(1.0 / 1.5))],
        );
    }
    Ok(())
}

pub fn on_cpu(noise: &[u64]) -> Fallible<()> {
    let (cpu, items, threads) =
        (&Engine::cpu(), workloads::items::<f32>(noise, GIB), rayon::current_num_threads());
    let title = format!("{cpu}, {threads} threads, broadcasts, wall time, ms");
    let mut sheet = Sheet::new(title, &["Reduction", "Ours", "Bare read", "Of a bare read"]);
    for product @ (shape, axis) in PRODUCTS {
        let ([matrix, vector], mut results) = (operands(items, product), Vec::new());
        let query = || over((matrix, broadcast(vector, &shape, &[axis]))).on(cpu).axes(&[axis]);
        let [a, b, c, d, e, f] = &mut bare::READS.map(|read| {
            move || _ = black_box(bare::on_all_threads(&noise[..matrix.len() / 2], read))
        });
        let [ours, reads @ ..] = race([
            &mut || results = query().reduce(Dot).expect("the shapes fit"),
            a,
            b,
            c,
            d,
            e,
            f,
        ]);
        let last = Vec::from_iter(
            (0..shape[axis])
                .map(|n| matrix[matrix.len() - 1 - (shape[axis] - 1 - n) * [shape[1], 1][axis]]),
        );
        assert_eq!(results.last(), Some(&over((&last, vector)).reduce(Dot)?));
        let read = reads.into_iter().fold(f64::INFINITY, f64::min);
        sheet
            .row(name(product), [Number(ours, 1), Number(read, 1), Ratio(read / ours, Some(0.85))]);
    }
    drop(sheet);

    let title = format!("{cpu}, {threads} threads, the pull of all stars on each, wall time, ms");
    let mut sheet = Sheet::new(title, &["Stars", "Ours", "rayon", "Of rayon"]);
    for count in [4096, 16384] {
        let (stars, mut found, mut plain) =
            (&Cluster::new(count).stars, Vec::new(), Vec::<Vec3>::new());
        let [ours, by_rayon] = race([
            &mut || found = accelerations(cpu, stars).expect("a sum of floats does not fail"),
            &mut || {
                plain = stars
                    .par_iter()
                    .map(|&star| stars.iter().map(|&other| pull(star, other)).sum())
                    .collect()
            },
        ]);
        assert!(found.iter().zip(&plain).all(|(found, plain)| found.distance(*plain) < 1e-3));
        sheet.row(
            count.to_string(),
            [Number(ours, 2), Number(by_rayon, 2), Ratio(by_rayon / ours, Some(4.0))],
        );
    }
    drop(sheet);
    chains(cpu, items)
}
