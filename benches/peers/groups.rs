//! Axes, segments and keys on a GPU: device time, beside CUB and a bare read.

use rayon::prelude::*;
use reduce_cuda::Cuda;
use reducible::__private::{address_of, view_of};
use reducible::half::f16;
use reducible::prelude::*;

use crate::contest::{Contest, Cub, LAUNCHES, Limit, ROUNDS, Rivals, are_close, place};
use crate::events::{Times, engine, fastest, time};
use crate::report::Cell::Ratio;
use crate::report::Sheet;
use crate::shapes::{AXIS_ROWS, with_reducer};
use crate::{Fallible, GIB, median, workloads};

/// The items of segments and keys.
const LISTED: usize = 1 << 26;

/// The sweep's shapes have about `1 << SWEPT` items.
const SWEPT: u32 = 28;

pub fn table(cuda: &Cuda, noise: &[u64]) -> Fallible<Times> {
    let mut table = Contest::new(cuda, "groups", Limit::Read)?;
    let (items, cpu) = (workloads::items::<f32>(noise, GIB), &Engine::cpu());

    for row in AXIS_ROWS {
        with_reducer!(row, |reducer| {
            let target = Some(0.85);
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
    let (halves, none) = (workloads::items::<f16>(noise, GIB), None);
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
    table.axes(
        "histogram and mean of [262144, 1024] along [0]",
        none,
        items,
        &[1 << 18, 1024],
        &[0],
        (histogram, Mean),
    )?;

    let listed = &items[..LISTED];
    let resident = engine(cuda).upload(listed)?;
    let even = |len: usize| (0..=LISTED as i32).step_by(len).collect();
    let skewed = [0].into_iter().chain((LISTED as i32 / 2..=LISTED as i32).step_by(16)).collect();
    let spreads: [(_, Vec<i32>); 4] = [
        ("8", even(8)),
        ("1024", even(1024)),
        ("65536", even(1 << 16)),
        ("16, after a huge one", skewed),
    ];
    for (name, offsets) in spreads {
        let (expected, offsets) =
            (over(listed).on(cpu).segments(&offsets).sum()?, engine(cuda).upload(&offsets)?);
        let cub = Some(Cub { entry: "segmented_sum", target: 1.0, agrees: &are_close });
        let rivals = Rivals { of_limit: Some(0.65), cub, integers: place(&offsets) };
        table.row(
            &format!("sum of segments of {name}"),
            rivals,
            place(&resident),
            &expected,
            &|queue, outputs| queue.push(over(&resident).segments(&offsets), Sum, outputs),
        )?;
    }
    for count in [16, 1024, 1 << 20] {
        let mut rng = fastrand::Rng::with_seed(2);
        let keys: Vec<_> = (0..LISTED).map(|_| rng.i32(0..count as i32)).collect();
        let (by_key, keys) =
            (over(listed).on(cpu).by_key(&keys, count), engine(cuda).upload(&keys)?);
        let (name, sums) = (format!("sum by {count} keys"), by_key.clone().sum()?);
        let rivals = Rivals { integers: place(&keys), ..Rivals::limit(None) };
        table.row(&name, rivals, place(&resident), &sums, &|queue, outputs| {
            queue.push(over(&resident).by_key(&keys, count), Sum, outputs)
        })?;
        let (name, peaks) = (format!("argmax by {count} keys"), by_key.argmax()?);
        let rivals = Rivals { integers: place(&keys), ..Rivals::limit(None) };
        table.row(&name, rivals, place(&resident), &peaks, &|queue, outputs| {
            queue.push(over(&resident).by_key(&keys, count), ArgMax, outputs)
        })?;
    }

    table.sweep(items)?;
    Ok(table.times)
}

impl Contest<'_> {
    fn axes<T: Reducible, R: Reducer<T>>(
        &mut self,
        name: &str,
        target: Option<f64>,
        items: &[T],
        shape: &[usize],
        along: &[usize],
        reducer: R,
    ) -> Fallible<()> {
        let expected = over(items).on(&Engine::cpu()).shape(shape).axes(along).reduce(reducer)?;
        let items = engine(self.cuda).upload(items)?;
        self.row(name, Rivals::limit(target), place(&items), &expected, &|queue, outputs| {
            queue.push(over(&items).shape(shape).axes(along), reducer, outputs)
        })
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
