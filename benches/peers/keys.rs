//! Keys on a GPU: device time, beside a bare read and PyTorch's atomic `index_add_`.

use rayon::prelude::*;
use reduce_cuda::Cuda;
use reducible::Buffer;
use reducible::prelude::*;

use crate::contest::{Contest, Limit, Rivals, place};
use crate::events::{Times, engine};
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, python, workloads};

const LEN: usize = 1 << 26;

/// Each number of keys, with the share of a bare read that we want of a sum in the fixed order.
const COUNTS: [(usize, Option<f64>); 4] =
    [(16, Some(0.42)), (128, None), (1024, Some(0.26)), (1 << 20, Some(0.13))];

/// Up to so many keys, a reducer that takes any order is held against a bare read. With more, PyTorch is its rival.
const FEW: usize = 1024;

/// The reducers that take any order.
const ORDER_FREE: [&str; 4] = ["i32 sum", "f32 min", "argmax", "16-byte struct"];

#[derive(Clone, Copy, Reducible, Monoid)]
struct Extent {
    #[monoid(min)]
    least: f32,
    #[monoid(max)]
    greatest: f32,
    #[monoid(sum)]
    count: u32,
    #[monoid(sum)]
    checksum: u32,
}

/// A monoid that takes any order, but says nothing of its fields.
#[derive(Clone, Copy, Reducible)]
struct Opaque {
    mixed: u32,
    count: u32,
}

#[device]
impl Monoid for Opaque {
    const ANY_ORDER: bool = true;

    fn identity() -> Self {
        Self { mixed: 0, count: 0 }
    }

    fn combine(self, next: Self) -> Self {
        Self { mixed: self.mixed ^ next.mixed, count: self.count.wrapping_add(next.count) }
    }
}

/// One set of keys, on the host and on the GPU.
struct Keys {
    name: String,
    count: usize,
    on_host: Vec<u32>,
    on_gpu: Buffer<u32>,
}

impl Keys {
    fn new(cuda: &Cuda, count: usize, spread: &str) -> Fallible<Self> {
        let key = |row: usize| {
            let mut rng = fastrand::Rng::with_seed(fastrand::Rng::with_seed(row as u64).u64(..));
            match spread {
                // Every key has an item, which a minimum needs.
                "random" | "skewed" if row >= LEN - count => (LEN - 1 - row) as u32,
                "random" => rng.u32(..count as u32),
                // The chance of a key falls as its inverse.
                "skewed" => (count as f64 + 1.0).powf(rng.f64()) as u32 - 1,
                _ => (row / (LEN / count)) as u32,
            }
        };
        let on_host: Vec<_> = (0..LEN).into_par_iter().map(key).collect();
        Ok(Self {
            name: format!("{count} {spread} keys"),
            count,
            on_gpu: engine(cuda).upload(&on_host)?,
            on_host,
        })
    }
}

pub fn table(cuda: &Cuda, noise: &[u64]) -> Fallible<()> {
    let mut table = Contest::new(cuda, "2^26 items with u32 keys", Limit::Read)?;
    let integers = workloads::items::<i32>(noise, 4 * LEN);
    let (floats, doubles) =
        (workloads::items::<f32>(noise, 4 * LEN), workloads::items::<f64>(noise, 8 * LEN));
    let extent =
        device_fn!(|x: f32| Extent { least: x, greatest: x, count: 1, checksum: x.to_bits() });
    let opaque = device_fn!(|x: f32| Opaque { mixed: x.to_bits(), count: 1 });
    for (count, ordered) in COUNTS {
        for spread in ["random", "skewed", "sorted"] {
            let (table, keys) = (&mut table, &Keys::new(cuda, count, spread)?);
            let target = |share: Option<f64>| share.filter(|_| spread == "random");
            let free = target((count <= FEW).then_some(0.85));
            row(table, (ORDER_FREE[0], free), integers, keys, Sum)?;
            row(table, (ORDER_FREE[1], free), floats, keys, Min)?;
            row(table, (ORDER_FREE[2], free), floats, keys, ArgMax)?;
            row(table, (ORDER_FREE[3], free), floats, keys, mapped(extent, Combine))?;
            if count == FEW {
                row(table, ("opaque struct", None), floats, keys, mapped(opaque, Combine))?;
            }
            row(table, ("f32 sum", target(ordered)), floats, keys, Sum)?;
            row(table, ("f64 sum", None), doubles, keys, Sum)?;
        }
    }
    let ours = std::mem::take(&mut table.times);
    drop(table);
    uneven_keys(&ours);
    beside_pytorch(&ours, noise)
}

fn row<T: Reducible>(
    table: &mut Contest,
    (name, target): (&str, Option<f64>),
    items: &[T],
    keys: &Keys,
    reducer: impl Reducer<T>,
) -> Fallible<()> {
    let expected =
        over(items).on(&Engine::cpu()).by_key(&keys.on_host, keys.count).reduce(reducer)?;
    let items = engine(table.cuda).upload(items)?;
    let rivals = Rivals { integers: place(&keys.on_gpu), ..Rivals::limit(target) };
    table.row(
        &format!("{name} by {}", keys.name),
        rivals,
        place(&items),
        &expected,
        &|queue, outputs| {
            queue.push(over(&items).by_key(&keys.on_gpu, keys.count), reducer, outputs)
        },
    )
}

fn time_of(times: &Times, name: &str) -> f64 {
    times.iter().find(|(known, _)| known == name).expect("the row has run").1
}

/// Uneven keys may take half as long again as random ones.
fn uneven_keys(ours: &Times) {
    let mut sheet = Sheet::new(
        "The speed with uneven keys, of that with random ones".to_owned(),
        &["Reduction", "Skewed", "Sorted"],
    );
    for (name, random) in ours.iter().filter(|(name, _)| name.contains("random")) {
        let share =
            |spread| Ratio(random / time_of(ours, &name.replace("random", spread)), Some(0.67));
        sheet.row(name.replace("random ", ""), ["skewed", "sorted"].map(share));
    }
}

fn beside_pytorch(ours: &Times, noise: &[u64]) -> Fallible<()> {
    let counts = COUNTS.map(|(count, _)| count.to_string());
    let (version, rows) = python::times(include_str!("torch_keys.py"), &noise[..LEN / 2], &counts)?;
    let mut sheet = Sheet::new(
        format!("{version}, `index_add_` of i32 by random keys, device µs"),
        &["Reduction", "Ours", "PyTorch", "Of PyTorch"],
    );
    for (count, theirs) in rows {
        for reducer in ORDER_FREE {
            let name = format!("{reducer} by {count} random keys");
            let ours = time_of(ours, &name);
            sheet.row(
                name,
                [Number(ours, 0), Number(theirs[0], 0), Ratio(theirs[0] / ours, Some(1.0))],
            );
        }
    }
    Ok(())
}
