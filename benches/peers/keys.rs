//! Keys on a GPU, for reducers that need no partition: device time, beside a bare read.

use reduce_cuda::Cuda;
use reducible::prelude::*;

use crate::contest::{Contest, Limit, Rivals, place};
use crate::events::engine;
use crate::{Fallible, workloads};

const LEN: usize = 1 << 26;

pub fn table(cuda: &Cuda, noise: &[u64]) -> Fallible<()> {
    let table = &mut Contest::new(cuda, "2^26 items with u32 keys", Limit::Read)?;
    let rng = &mut fastrand::Rng::with_seed(2);
    let random = |rng: &mut fastrand::Rng, count: usize| {
        Vec::from_iter((0..LEN).map(|_| rng.u32(..count as u32)))
    };
    let spreads = [
        ("16 keys", 16, random(rng, 16)),
        ("128 keys", 128, random(rng, 128)),
        ("1024 keys", 1024, random(rng, 1024)),
        // The chance of a key falls as its inverse.
        (
            "1024 skewed keys",
            1024,
            Vec::from_iter((0..LEN).map(|_| 1025_f64.powf(rng.f64()) as u32 - 1)),
        ),
        ("128 sorted keys", 128, Vec::from_iter((0..LEN).map(|row| (row >> 19) as u32))),
        ("1024 sorted keys", 1024, Vec::from_iter((0..LEN).map(|row| (row >> 16) as u32))),
    ];
    for (name, count, keys) in &spreads {
        row(
            table,
            &format!("i32 sum by {name}"),
            workloads::items::<i32>(noise, 4 * LEN),
            (keys, *count),
            Sum,
        )?;
        row(
            table,
            &format!("argmax by {name}"),
            workloads::items::<f32>(noise, 4 * LEN),
            (keys, *count),
            ArgMax,
        )?;
    }
    Ok(())
}

fn row<T: Reducible>(
    table: &mut Contest,
    name: &str,
    items: &[T],
    (keys, count): (&[u32], usize),
    reducer: impl Reducer<T>,
) -> Fallible<()> {
    let expected = over(items).on(&Engine::cpu()).by_key(keys, count).reduce(reducer)?;
    let (items, keys) = (engine(table.cuda).upload(items)?, engine(table.cuda).upload(keys)?);
    let rivals = Rivals { integers: place(&keys), ..Rivals::limit(Some(0.85)) };
    table.row(name, rivals, place(&items), &expected, &|queue, outputs| {
        queue.push(over(&items).by_key(&keys, count), reducer, outputs)
    })
}
