//! Axes, segments and keys on a GPU: device time, beside CUB and a bare read.

use rayon::prelude::*;
use reduce_core::data::bits;
use reduce_cuda::Cuda;
use reducible::__private::{address_of, view_of};
use reducible::half::f16;
use reducible::prelude::*;
use reducible::{Buffer, Error, Queue};

use crate::cub::Peers;
use crate::events::{Times, beside, engine, fastest, time};
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::shapes::{AXIS_ROWS, with_reducer};
use crate::{Fallible, GIB, median, workloads};

const ROUNDS: usize = 7;
const LAUNCHES: usize = 3;

/// The items of segments and keys.
const LISTED: usize = 1 << 26;

/// The sweep's shapes have about `1 << SWEPT` items.
const SWEPT: u32 = 28;

struct Table<'a> {
    cuda: &'a Cuda,
    peers: Peers,
    times: Times,
    sheet: Sheet,
}

/// The entry of `cub.cu` for a row, and the share of a bare read that we want.
type Target = (Option<&'static str>, Option<f64>);

pub fn table(cuda: &Cuda, noise: &[u64]) -> Fallible<Times> {
    let title =
        format!("{}, groups, device time. A rate counts the bytes read and written.", cuda.name());
    let sheet = Sheet::new(
        title,
        &["Reduction", "Ours, µs", "GB/s", "CUB, µs", "Of CUB", "Of a bare read"],
    );
    let mut table = Table { cuda, peers: Peers::load(cuda)?, times: vec![], sheet };
    let (items, cpu) = (workloads::items::<f32>(noise, GIB), &Engine::cpu());

    for row in AXIS_ROWS {
        with_reducer!(row, |reducer| {
            let target = (None, Some(0.85));
            table.axes(
                &row.to_string(),
                target,
                &items[..row.count()],
                row.shape,
                row.axes,
                reducer,
            )?;
        });
    }
    let (halves, none) = (workloads::items::<f16>(noise, GIB), (None, None));
    table.axes("f16 sum of [131072, 4096] along [1]", none, halves, &[1 << 17, 4096], &[1], Sum)?;
    table.axes("f16 sum of [131072, 4096] along [0]", none, halves, &[1 << 17, 4096], &[0], Sum)?;
    let histogram = Histogram::<256>::new(-1.0..=1.0)?;
    table.axes(
        "histogram of [1024, 262144] along [1]",
        none,
        items,
        &[1024, 1 << 18],
        &[1],
        histogram,
    )?;
    table.axes(
        "histogram of [262144, 1024] along [0]",
        none,
        items,
        &[1 << 18, 1024],
        &[0],
        histogram,
    )?;

    let listed = &items[..LISTED];
    let even = |len: usize| (0..=LISTED as i32).step_by(len).collect();
    let skewed = [0].into_iter().chain((LISTED as i32 / 2..=LISTED as i32).step_by(16)).collect();
    let spreads: [(_, Vec<i32>); 3] =
        [("8", even(8)), ("1024", even(1024)), ("16, after a huge one", skewed)];
    for (name, offsets) in spreads {
        let (expected, offsets) =
            (over(listed).on(cpu).segments(&offsets).sum()?, engine(cuda).upload(&offsets)?);
        let (name, target) =
            (format!("sum of segments of {name}"), (Some("segmented_sum"), Some(0.65)));
        table.row(
            &name,
            target,
            listed,
            place(&offsets),
            &expected,
            &|queue, items, outputs| queue.push(over(items).segments(&offsets), Sum, outputs),
        )?;
    }
    for count in [16, 1024, 1 << 20] {
        let mut rng = fastrand::Rng::with_seed(2);
        let keys: Vec<_> = (0..LISTED).map(|_| rng.i32(0..count as i32)).collect();
        let (by_key, keys) =
            (over(listed).on(cpu).by_key(&keys, count), engine(cuda).upload(&keys)?);
        let (name, sums) = (format!("sum by {count} keys"), by_key.clone().sum()?);
        table.row(
            &name,
            (None, Some(0.06)),
            listed,
            place(&keys),
            &sums,
            &|queue, items, outputs| queue.push(over(items).by_key(&keys, count), Sum, outputs),
        )?;
        let (name, peaks) = (format!("argmax by {count} keys"), by_key.argmax()?);
        table.row(&name, none, listed, place(&keys), &peaks, &|queue, items, outputs| {
            queue.push(over(items).by_key(&keys, count), ArgMax, outputs)
        })?;
    }

    table.sweep(items)?;
    Ok(table.times)
}

/// The address and the bytes of a buffer.
fn place<T>(buffer: &Buffer<T>) -> (u64, u64) {
    (address_of(buffer), (buffer.len() * size_of::<T>()) as u64)
}

/// Queues the reduction of a row's items, into its outputs.
type Push<'a, T, O> = dyn Fn(&mut Queue, &Buffer<T>, &mut Buffer<O>) -> Result<usize, Error> + 'a;

impl Table<'_> {
    fn axes<T: Reducible, R: Reducer<T>>(
        &mut self,
        name: &str,
        target: Target,
        items: &[T],
        shape: &[usize],
        along: &[usize],
        reducer: R,
    ) -> Fallible<()> {
        let expected = over(items).on(&Engine::cpu()).shape(shape).axes(along).reduce(reducer)?;
        self.row(name, target, items, (0, 0), &expected, &|queue, items, outputs| {
            queue.push(over(items).shape(shape).axes(along), reducer, outputs)
        })
    }

    /// `integers` is the place of any offsets or keys.
    fn row<T: Reducible, O: Reducible>(
        &mut self,
        name: &str,
        (entry, of_read): Target,
        items: &[T],
        integers: (u64, u64),
        expected: &[O],
        push: &Push<T, O>,
    ) -> Fallible<()> {
        let (cuda, gpu) = (self.cuda, engine(self.cuda));
        // Each place starts with another's result, so one that is not written shows.
        let mut outputs = gpu.upload(&[&expected[1..], &expected[..1]].concat())?;
        let (items, spare, mut queue) = (gpu.upload(items)?, gpu.upload(expected)?, gpu.queue()?);
        let arrays = [place(&items), integers, place(&spare)];

        let (mut ours, mut read, mut cub) = (vec![], vec![], vec![]);
        for _ in 0..ROUNDS {
            ours.push(time(cuda, LAUNCHES, |_| Ok(push(&mut queue, &items, &mut outputs)?))?);
            // SAFETY: the arrays outlive the calls.
            unsafe {
                read.push(self.peers.times("bare_read", LAUNCHES, |_| &arrays[..2])?);
                cub.push(
                    entry.map_or(Ok(vec![]), |entry| self.peers.times(entry, 1, |_| &arrays))?,
                );
            }
        }
        queue.wait()?;
        let found = outputs.to_vec()?;
        if found.par_iter().zip(expected).any(|(found, expected)| bits(found) != bits(expected)) {
            return Err(format!("{name}: the GPU and the CPU differ").into());
        }

        let (ours, read) = (median(ours), fastest(&read).ok_or("the bare read has no variant")?);
        let [input, all] =
            [2, 3].map(|count| arrays[..count].iter().map(|array| array.1 as f64).sum::<f64>());
        let [cub, of_cub] = beside(fastest(&cub), ours, Some(1.0));
        let (rate, of_read) = (all / ours / 1e3, Ratio(all / ours / (input / read), of_read));
        self.sheet.row(name, [Number(ours, 1), Number(rate, 0), cub, of_cub, of_read]);
        self.times.push((name.to_owned(), ours));
        Ok(())
    }

    /// Sums along each axis of `[a, b]`, `[a + 1, b - 1]` and `[a - 1, b + 1]`, for powers of two.
    fn sweep(&self, items: &[f32]) -> Fallible<()> {
        let cuda = self.cuda;
        let (buffer, mut outputs) = (
            engine(cuda).upload(&[items, &items[..items.len() / 2]].concat())?,
            engine(cuda).upload(items)?,
        );
        let whole = [(address_of(&buffer), GIB as u64)];
        // SAFETY: the buffer has these bytes.
        let reads =
            (0..ROUNDS).map(|_| unsafe { self.peers.times("bare_read", LAUNCHES, |_| &whole) });
        let read =
            GIB as f64 / fastest(&reads.collect::<Fallible<Vec<_>>>()?).ok_or("no bare read")?;

        let points = |k: u32| {
            let (a, b) = (1_usize << k, 1_usize << (SWEPT - k));
            [0, 1].into_iter().flat_map(move |axis| {
                [[a, b], [a + 1, b - 1], [a - 1, b + 1]].map(|shape| (shape, axis))
            })
        };
        let query = |&(shape, axis): &([usize; 2], usize)| {
            // SAFETY: the items lie in the buffer, which nothing changes.
            over(unsafe { view_of::<f32, _>(&buffer, 0, shape[0] * shape[1]) })
                .shape(&shape)
                .axes(&[axis])
        };
        let all: Vec<_> = (1..SWEPT).flat_map(points).collect();
        all.par_iter().try_for_each(|point| query(point).warm_up(Sum))?;

        let title = format!(
            "The share of a bare read for sums of [a, b], with a = 2^k and b = 2^({SWEPT} - k)"
        );
        let (more, fewer) = ("a + 1, b - 1", "a - 1, b + 1");
        let mut sheet = Sheet::new(title, &["k", "Axis 0", more, fewer, "Axis 1", more, fewer]);
        let mut queue = engine(cuda).queue()?;
        let mut share = |point: &([usize; 2], usize)| {
            let times = (0..3).map(|_| {
                time(cuda, LAUNCHES, |_| Ok(queue.push(query(point), Sum, &mut outputs)?))
            });
            let (shape, axis) = *point;
            let bytes = size_of::<f32>() * (shape[0] * shape[1] + shape[1 - axis]);
            Ok(Ratio(bytes as f64 / median(times.collect::<Fallible<_>>()?) / read, Some(0.7)))
        };
        for (k, line) in (1..).zip(all.chunks(6)) {
            sheet.row(k, line.iter().map(&mut share).collect::<Fallible<Vec<_>>>()?);
        }
        Ok(queue.wait()?)
    }
}
