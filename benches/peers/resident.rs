//! Measures whole arrays on a GPU: device time, beside CUB and a bare read. Each result stays there.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use reduce_core::data::bits;
use reduce_cuda::Cuda;
use reducible::__private::{address_of, view_of};
use reducible::prelude::*;
use reducible::{Buffer, Queue, RawView, Source};

use crate::cub::Peers;
use crate::events::{Times, beside, engine, fastest, time};
use crate::report::Cell::{Empty, Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, GIB, median, plot, workloads};

/// The sizes, and how many launches are timed together at each.
const SIZES: [(usize, usize); 3] = [(64 << 20, 15), (GIB, 4), (3 * GIB, 2)];
const ROUNDS: usize = 11;

/// A misaligned input starts so many of its scalars late.
const SKEW: usize = 5;

/// The entry of `cub.cu` for a row, and the share of a bare read that we want from 1 GiB on.
#[derive(Clone, Copy)]
pub struct Target {
    cub: Option<&'static str>,
    of_read: Option<f64>,
    /// Whether we want CUB's speed too, at every size and for any start and length.
    is_headline: bool,
}

impl Target {
    pub const NONE: Self = Self { cub: None, of_read: None, is_headline: false };

    pub const fn beside(entry: &'static str) -> Self {
        Self { cub: Some(entry), ..Self::NONE }
    }

    pub const fn headline(entry: &'static str) -> Self {
        Self { is_headline: true, ..Self::beside(entry).of_read(0.95) }
    }

    pub const fn of_read(self, share: f64) -> Self {
        Self { of_read: Some(share), ..self }
    }
}

pub struct Table<'a> {
    cuda: &'a Cuda,
    peers: Peers,
    noise: &'a [u64],
    /// Copies of the noise, for more than the largest size.
    resident: &'a Buffer<u64>,
    /// For each size, with the headline rows' ratios to CUB.
    sheets: [(Sheet, Vec<f64>); SIZES.len()],
    beside_cxx: Sheet,
    times: Times,
}

/// Has `fill` add the rows, and returns their times at 1 GiB.
pub fn table(
    cuda: &Cuda,
    noise: &[u64],
    fill: impl FnOnce(&mut Table) -> Fallible<()>,
) -> Fallible<Times> {
    let resident = &engine(cuda).upload(&[noise, noise, noise, &noise[..1024]].concat())?;
    let peers = Peers::load(cuda)?;
    let (gpu, cub) = (cuda.name(), peers.version()?);
    let columns = [
        "Reduction",
        "Ours, µs",
        "GB/s",
        "Bare read, µs",
        "Of a bare read",
        "CUB, µs",
        "Of CUB",
        "Misaligned, of ours",
        "Odd length, of ours",
    ];
    let sheets = SIZES.map(|(bytes, _)| {
        let title = format!("{gpu}, CUB {cub}, {} resident, device time", plot::size(bytes));
        (Sheet::new(title, &columns), vec![])
    });
    let title = "The same kernel, with the operator in Rust and in CUDA C++";
    let beside_cxx = Sheet::new(title, &["Reduction", "MiB", "Rust, µs", "C++, µs", "Of C++"]);
    let mut table = Table { cuda, peers, noise, resident, sheets, beside_cxx, times: vec![] };
    fill(&mut table)?;

    for ((sheet, ratios), (bytes, _)) in table.sheets.iter_mut().zip(SIZES) {
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        let mean = Ratio(mean, (bytes >= GIB).then_some(1.0));
        let cells = [Empty, Empty, Empty, Empty, Empty, mean, Empty, Empty];
        sheet.row("geometric mean of the headline rows", cells);
    }
    Ok(table.times)
}

impl<'a> Table<'a> {
    /// The resident noise as items, from its byte `start` on.
    fn rows_from<T: Reducible + Pod>(&self, start: usize) -> Column<'a, T, u64> {
        assert!(start.is_multiple_of(align_of::<T>()));
        Column(self.resident, start, PhantomData)
    }

    /// A row over the noise.
    pub fn row<T: Reducible + Pod>(
        &mut self,
        name: &str,
        target: Target,
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        let host = workloads::items::<T>(self.noise, GIB);
        let skewed = target.is_headline.then(|| self.rows_from(SKEW * align_of::<T>()));
        self.measure(name, target, (host, host.len()), &self.rows_from(0), skewed.as_ref(), reducer)
    }

    pub fn row_of<T: Reducible>(
        &mut self,
        name: &str,
        target: Target,
        items: &[T],
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        let buffer = engine(self.cuda).upload(items)?;
        self.measure(name, target, (items, items.len()), &Column::of(&buffer), None, reducer)
    }

    pub fn zipped<A: Reducible, B: Reducible>(
        &mut self,
        name: &str,
        entry: &'static str,
        items: &[A],
        others: &[B],
        reducer: impl Reducer<(A, B)>,
    ) -> Fallible<()> {
        let (first, second) = (engine(self.cuda).upload(items)?, engine(self.cuda).upload(others)?);
        let (host, rows) =
            (((items, others), items.len()), (Column::of(&first), Column::of(&second)));
        self.measure(name, Target::beside(entry).of_read(0.9), host, &rows, None, reducer)
    }

    /// `rows` begin with the `len` items of `host`, which take 1 GiB. A headline row has more, and `skewed`
    /// ones.
    fn measure<C: Columns, R: Reducer<C::Item>>(
        &mut self,
        name: &str,
        Target { cub: entry, of_read, is_headline }: Target,
        (host, len): (impl Source<Item = C::Item>, usize),
        rows: &C,
        skewed: Option<&C>,
        reducer: R,
    ) -> Fallible<()> {
        let expected = over(host).on(&Engine::cpu()).reduce(reducer)?;
        if bits(&over(rows.part(0..len)).reduce(reducer)?) != bits(&expected) {
            return Err(format!("{name}: the GPU and the CPU differ").into());
        }
        let mut ours = Ours::new(self.cuda, expected)?;

        for ((bytes, launches), (sheet, ratios)) in SIZES.into_iter().zip(&mut self.sheets) {
            if bytes > GIB && !is_headline {
                continue;
            }
            let parts = |short| parts(C::BYTES, bytes, launches, short);
            let mut inputs = vec![(rows, parts(0))];
            if let Some(skewed) = skewed {
                inputs.extend([(skewed, parts(0)), (rows, parts(1))]);
            }
            let arrays: Vec<_> = parts(0).into_iter().map(|part| rows.arrays(part)).collect();
            // SAFETY: each part lies in `rows`.
            let variants = |entry| unsafe { self.peers.times(entry, launches, |n| &arrays[n]) };

            // The contestants take turns, so that a drift of the clocks touches all alike.
            let (mut own, mut read, mut cub) = (vec![vec![]; inputs.len()], vec![], vec![]);
            for _ in 0..ROUNDS {
                for (times, (rows, parts)) in own.iter_mut().zip(&inputs) {
                    times.push(ours.time(*rows, parts, reducer)?);
                }
                read.push(variants("bare_read")?);
                cub.push(entry.map_or(Ok(vec![]), variants)?);
            }

            let own: Vec<_> = own.into_iter().map(median).collect();
            let (time, cub) = (own[0], fastest(&cub));
            let read = fastest(&read).ok_or("the bare read has no variant")?;
            let rate = (parts(0)[0].len() * C::BYTES) as f64 / time / 1e3;
            let of_read = Ratio(read / time, of_read.filter(|_| bytes >= GIB));
            let of_cub = is_headline.then_some(if bytes >= GIB { 0.99 } else { 0.97 });
            let awkward =
                [1, 2].map(|n| own.get(n).map_or(Empty, |other| Ratio(time / other, Some(0.953))));
            let cells = [Number(time, 1), Number(rate, 0), Number(read, 1), of_read];
            sheet.row(name, cells.into_iter().chain(beside(cub, time, of_cub)).chain(awkward));
            ratios.extend(cub.filter(|_| is_headline).map(|cub| cub / time));
            if bytes == GIB {
                self.times.push((name.to_owned(), time));
            }
        }
        Ok(())
    }

    /// We want 0.97 of the speed that the same kernel has with `operator` in place of `reducer`.
    pub fn beside_cxx<T: Reducible + Pod>(
        &mut self,
        name: &str,
        operator: &'static str,
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        // SAFETY: the operators of `by_hand.cuh` touch only their items and states.
        let (rows, by_hand) =
            (self.rows_from::<T>(0), unsafe { self.cuda.clone().with_operator(operator) });
        let (all, unset) = (0..GIB / size_of::<T>(), over(rows.part(0..1)).reduce(reducer)?);
        let mut both = [Ours::new(self.cuda, unset)?, Ours::new(&by_hand, unset)?];
        for ours in &mut both {
            ours.queue.push(over(rows.part(all.clone())), reducer, &mut ours.output)?;
            ours.queue.wait()?;
        }
        if bits(&both[0].output.to_vec()?[0]) != bits(&both[1].output.to_vec()?[0]) {
            return Err(format!("{name}: Rust and C++ differ").into());
        }
        for &(bytes, launches) in &SIZES[..2] {
            let (parts, mut times) = (parts(size_of::<T>(), bytes, launches, 0), [vec![], vec![]]);
            for _ in 0..ROUNDS {
                for (times, ours) in times.iter_mut().zip(&mut both) {
                    times.push(ours.time(&rows, &parts, reducer)?);
                }
            }
            let [rust, cxx] = times.map(median);
            let (size, ratio) = (Number((bytes >> 20) as f64, 0), Ratio(cxx / rust, Some(0.97)));
            self.beside_cxx.row(name, [size, Number(rust, 1), Number(cxx, 1), ratio]);
        }
        Ok(())
    }
}

/// Equally long arrays on the GPU.
trait Columns {
    type Item: Reducible;
    type Source: Source<Item = Self::Item>;

    /// The bytes of one item of each.
    const BYTES: usize;

    fn part(&self, range: Range<usize>) -> Self::Source;

    /// The address and the bytes of each array's part.
    fn arrays(&self, range: Range<usize>) -> Vec<(u64, u64)>;
}

/// The bytes of a buffer from an offset on, which are valid items of the type `T`.
struct Column<'a, T, U>(&'a Buffer<U>, usize, PhantomData<T>);

impl<'a, T> Column<'a, T, T> {
    fn of(buffer: &'a Buffer<T>) -> Self {
        Self(buffer, 0, PhantomData)
    }
}

impl<T: Reducible, U> Columns for Column<'_, T, U> {
    type Item = T;
    type Source = RawView<T>;
    const BYTES: usize = size_of::<T>();

    fn part(&self, range: Range<usize>) -> RawView<T> {
        // SAFETY: they lie in the buffer, which nothing changes and which outlives each part.
        unsafe { view_of(self.0, self.1 + range.start * Self::BYTES, range.len()) }
    }

    fn arrays(&self, range: Range<usize>) -> Vec<(u64, u64)> {
        let start = address_of(self.0) + (self.1 + range.start * Self::BYTES) as u64;
        vec![(start, (range.len() * Self::BYTES) as u64)]
    }
}

impl<A: Columns, B: Columns> Columns for (A, B) {
    type Item = (A::Item, B::Item);
    type Source = (A::Source, B::Source);
    const BYTES: usize = A::BYTES + B::BYTES;

    fn part(&self, range: Range<usize>) -> Self::Source {
        (self.0.part(range.clone()), self.1.part(range))
    }

    fn arrays(&self, range: Range<usize>) -> Vec<(u64, u64)> {
        [self.0.arrays(range.clone()), self.1.arrays(range)].concat()
    }
}

/// A queue, and a place for its outputs.
struct Ours<O> {
    cuda: Cuda,
    queue: Queue,
    output: Buffer<O>,
}

impl<O: Reducible> Ours<O> {
    fn new(cuda: &Cuda, output: O) -> Fallible<Self> {
        let engine = engine(cuda);
        Ok(Self { cuda: cuda.clone(), queue: engine.queue()?, output: engine.upload(&[output])? })
    }

    fn time<C: Columns>(
        &mut self,
        rows: &C,
        parts: &[Range<usize>],
        reducer: impl Reducer<C::Item, Output = O>,
    ) -> Fallible<f64> {
        let parts: Vec<_> = parts.iter().map(|part| rows.part(part.clone())).collect();
        let push = |n: usize| Ok(self.queue.push(over(&parts[n]), reducer, &mut self.output)?);
        let time = time(&self.cuda, parts.len() - 1, push);
        self.queue.wait()?;
        time
    }
}

/// A part of about `bytes` for each launch and one more, so that none finds its data in the L2 cache. They
/// start a multiple of 256 items apart, and each is so many items `short` of the next.
fn parts(item_bytes: usize, bytes: usize, launches: usize, short: usize) -> Vec<Range<usize>> {
    let len = bytes / item_bytes / 256 * 256;
    let starts = (0..=launches).map(|launch| launch % GIB.div_ceil(bytes) * len);
    starts.map(|start| start..start + len - short).collect()
}
