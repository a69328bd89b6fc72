//! Measures whole arrays on a GPU: device time, beside CUB and a bare read. Each result stays there.

use bytemuck::Pod;
use reduce_core::Backend;
use reduce_core::data::bits;
use reduce_core::shape::table::{self, Array, Rows};
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Cuda, DeviceArray, DeviceBuffer, DeviceQueue, DeviceRows, Tuning};
use reducible::prelude::*;

use crate::cub::Peers;
use crate::events::{Times, beside, fastest, time};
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
    resident: &'a DeviceBuffer,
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
    let resident = &cuda.upload(&[noise, noise, noise, &noise[..1024]].concat())?;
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
    fn rows_from<T: Reducible + Pod>(&self, start: usize) -> DeviceRows<'a, Array<T>> {
        let (all, stream) = (self.resident.array(), self.cuda.stream());
        let len = (all.bytes() - start) / size_of::<T>();
        assert!(start.is_multiple_of(align_of::<T>()));
        // SAFETY: they lie in the buffer, which nothing changes, and any bytes are such an item.
        let array =
            unsafe { DeviceArray::from_raw::<T>(all.address() + start as u64, len, stream) };
        DeviceRows::new([array], vec![], len)
    }

    /// A row over the noise.
    pub fn row<T: Reducible + Pod>(
        &mut self,
        name: &str,
        target: Target,
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        let host = Rows::of(workloads::items::<T>(self.noise, GIB));
        let skewed = target.is_headline.then(|| self.rows_from(SKEW * align_of::<T>()));
        self.measure(name, target, &host, &self.rows_from(0), skewed.as_ref(), reducer)
    }

    pub fn row_of<T: Reducible>(
        &mut self,
        name: &str,
        target: Target,
        items: &[T],
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        let buffer = self.cuda.upload(items)?;
        self.measure(name, target, &Rows::of(items), &buffer.rows(), None, reducer)
    }

    pub fn zipped<A: Reducible, B: Reducible>(
        &mut self,
        name: &str,
        entry: &'static str,
        items: &[A],
        others: &[B],
        reducer: impl Reducer<(A, B)>,
    ) -> Fallible<()> {
        let (first, second) = (self.cuda.upload(items)?, self.cuda.upload(others)?);
        let (host, rows) = (Rows::of(items).zip(Rows::of(others)), first.rows().zip(second.rows()));
        self.measure(name, Target::beside(entry).of_read(0.9), &host, &rows, None, reducer)
    }

    /// `rows` begin with the 1 GiB of `host`. A headline row has more, and `skewed` ones.
    fn measure<L: table::Table, R: Reducer<L::Row>>(
        &mut self,
        name: &str,
        Target { cub: entry, of_read, is_headline }: Target,
        host: &Rows<L>,
        rows: &DeviceRows<L>,
        skewed: Option<&DeviceRows<L>>,
        reducer: R,
    ) -> Fallible<()> {
        let cuda = self.cuda;
        let expected = Cpu(Level::best()).reduce(host, &reducer)?;
        if bits(&cuda.reduce(&rows.part(0..host.count()), &reducer)?) != bits(&expected) {
            return Err(format!("{name}: the GPU and the CPU differ").into());
        }
        let mut ours = Ours::new(cuda, expected)?;

        for ((bytes, launches), (sheet, ratios)) in SIZES.into_iter().zip(&mut self.sheets) {
            if bytes > GIB && !is_headline {
                continue;
            }
            let mut inputs = vec![parts(rows, bytes, launches, 0)];
            if let Some(skewed) = skewed {
                inputs.extend([parts(skewed, bytes, launches, 0), parts(rows, bytes, launches, 1)]);
            }
            let arrays = |part: &DeviceRows<L>| {
                part.arrays().iter().map(|array| (array.address(), array.bytes() as u64)).collect()
            };
            let arrays: Vec<Vec<_>> = inputs[0].iter().map(arrays).collect();
            // SAFETY: each part lies in `rows`.
            let variants = |entry| unsafe { self.peers.times(entry, launches, |n| &arrays[n]) };

            // The contestants take turns, so that a drift of the clocks touches all alike.
            let (mut own, mut read, mut cub) = (vec![vec![]; inputs.len()], vec![], vec![]);
            for _ in 0..ROUNDS {
                for (times, parts) in own.iter_mut().zip(&inputs) {
                    times.push(ours.time(parts, &reducer)?);
                }
                read.push(variants("bare_read")?);
                cub.push(entry.map_or(Ok(vec![]), variants)?);
            }

            let own: Vec<_> = own.into_iter().map(median).collect();
            let (time, cub) = (own[0], fastest(&cub));
            let read = fastest(&read).ok_or("the bare read has no variant")?;
            let rate = (inputs[0][0].count() * L::BYTES) as f64 / time / 1e3;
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
        let tuning = Tuning { hand_written: Some(operator), ..self.cuda.tuning() };
        let (rows, by_hand) = (self.rows_from::<T>(0), self.cuda.clone().with_tuning(tuning));
        let output = self.cuda.reduce(&rows, &reducer)?;
        if bits(&output) != bits(&by_hand.reduce(&rows, &reducer)?) {
            return Err(format!("{name}: Rust and C++ differ").into());
        }
        let mut both = [Ours::new(self.cuda, output)?, Ours::new(&by_hand, output)?];
        for &(bytes, launches) in &SIZES[..2] {
            let (parts, mut times) = (parts(&rows, bytes, launches, 0), [vec![], vec![]]);
            for _ in 0..ROUNDS {
                for (times, ours) in times.iter_mut().zip(&mut both) {
                    times.push(ours.time(&parts, &reducer)?);
                }
            }
            let [rust, cxx] = times.map(median);
            let (size, ratio) = (Number((bytes >> 20) as f64, 0), Ratio(cxx / rust, Some(0.97)));
            self.beside_cxx.row(name, [size, Number(rust, 1), Number(cxx, 1), ratio]);
        }
        Ok(())
    }
}

/// A queue, and a place for its outputs.
struct Ours {
    queue: DeviceQueue,
    output: DeviceBuffer,
}

impl Ours {
    fn new(cuda: &Cuda, output: impl Reducible) -> Fallible<Self> {
        Ok(Self { queue: DeviceQueue::new(cuda.clone())?, output: cuda.upload(&[output])? })
    }

    fn time<L: table::Table>(
        &mut self,
        parts: &[DeviceRows<L>],
        reducer: &impl Reducer<L::Row>,
    ) -> Fallible<f64> {
        let (cuda, room) = (self.queue.cuda().clone(), self.output.room());
        let time =
            time(&cuda, parts.len() - 1, |n| Ok(self.queue.push(&parts[n], reducer, &room)?));
        self.queue.wait()?;
        time
    }
}

/// A part of about `bytes` for each launch and one more, so that none finds its data in the L2 cache. They
/// start a multiple of 256 items apart, and each is so many items `short` of the next.
fn parts<'a, L: table::Table>(
    rows: &'a DeviceRows<L>,
    bytes: usize,
    launches: usize,
    short: usize,
) -> Vec<DeviceRows<'a, L>> {
    let len = bytes / L::BYTES / 256 * 256;
    let starts = (0..=launches).map(|launch| launch % GIB.div_ceil(bytes) * len);
    starts.map(|start| rows.part(start..start + len - short)).collect()
}
