//! Device time on resident data, beside CUB and a bare read.

use bytemuck::Pod;
use cudarc::driver::sys::CUevent_flags::CU_EVENT_DEFAULT;
use reduce_core::Backend;
use reduce_core::data::bits;
use reduce_core::function::Function;
use reduce_core::input::{self, Rows};
use reduce_core::reducers::ByKey;
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Cuda, DeviceRows, Tuning};
use reducible::__private::fuse;
use reducible::half::f16;
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::cub::Peers;
use crate::operators::{Above, Top};
use crate::report::Cell::{self, Empty, Number, Ratio};
use crate::report::Sheet;
use crate::workloads::{self, Affine, Bounds, Detection, Drawdown, Matrix, Stats};
use crate::{Fallible, GIB, median};

/// The sizes, and how many launches are timed together at each.
const SIZES: [(usize, usize); 2] = [(GIB, 4), (64 << 20, 15)];
const ROUNDS: usize = 15;

/// The entry of `cub.cu` for a row, and the shares that we want at 1 GiB.
#[derive(Clone, Copy)]
struct Target {
    cub: Option<&'static str>,
    of_cub: Option<f64>,
    of_read: Option<f64>,
}

impl Target {
    const NONE: Self = Self { cub: None, of_cub: None, of_read: None };

    /// CUB cannot keep the order.
    const ORDERED: Self = Self::NONE.of_read(0.85);

    const fn beside(entry: &'static str) -> Self {
        Self { cub: Some(entry), ..Self::NONE }
    }

    const fn cub(entry: &'static str) -> Self {
        Self { of_cub: Some(0.93), ..Self::beside(entry) }
    }

    const fn of_read(self, share: f64) -> Self {
        Self { of_read: Some(share), ..self }
    }
}

struct Table<'a> {
    cuda: Cuda,
    peers: Peers,
    noise: &'a [u64],
    sheets: [Sheet; SIZES.len()],
    beside_cxx: Sheet,
    times: Times,
}

/// The operator of this name in `by_hand.cuh`.
macro_rules! by_hand {
    ($name:literal) => {
        concat!(include_str!("by_hand.cuh"), "using namespace ", $name, ";")
    };
}

/// The microseconds of each row at 1 GiB.
pub type Times = Vec<(String, f64)>;

pub fn table(cuda: Cuda, noise: &[u64]) -> Fallible<Times> {
    let peers = Peers::load(&cuda)?;
    let (gpu, cub) = (cuda.name(), peers.version()?);
    let columns =
        ["Reduction", "Ours, µs", "GB/s", "CUB, µs", "Bare read, µs", "Of CUB", "Of a bare read"];
    let sheets = SIZES.map(|(bytes, _)| {
        Sheet::new(format!("{gpu}, CUB {cub}, {} MiB resident, device time", bytes >> 20), &columns)
    });
    let title = "The same kernel, with the operator in Rust and in CUDA C++";
    let beside_cxx = Sheet::new(title, &["Reduction", "MiB", "Rust, µs", "C++, µs", "Of C++"]);
    let mut table = Table { peers, cuda, noise, sheets, beside_cxx, times: vec![] };
    let score = device_fn!(|d: Detection| d.score);
    let bounds = over([[0.0; 3]; 0]).map(device_fn!(|p: [f32; 3]| Bounds::of(p)));
    let stats = over([0.0; 0]).map(device_fn!(|x: f32| Stats::of(x)));
    let drawdown = over([0.0; 0]).map(device_fn!(|x: f32| Drawdown::of(x)));

    table.row::<f32>("sum f32", Target::cub("sum_f32"), Sum)?;
    table.row::<f64>("sum f64", Target::cub("sum_f64"), Sum)?;
    table.row::<f16>("sum f16", Target::cub("sum_f16"), Sum)?;
    table.row::<u8>("sum u8", Target::cub("sum_u8"), Sum)?;
    table.row::<Complex32>("sum complex f32", Target::cub("sum_complex"), Sum)?;
    table.row::<f32>("argmax f32", Target::cub("argmax"), ArgMax)?;
    table.row("best 24-byte box", Target::cub("best_box"), ByKey(Max, score.as_field()))?;
    table.row("bounds of 12-byte points", Target::cub("bounds"), fuse(&bounds, Combine))?;
    table.row("four-field struct", Target::NONE, fuse(&stats, Combine))?;
    table.row::<Affine>("affine chain", Target::ORDERED, Combine)?;
    table.row::<Matrix>("matrix chain", Target::ORDERED, Combine)?;
    table.row("drawdown", Target::ORDERED, fuse(&drawdown, Combine))?;

    let (items, others) = workloads::items::<f32>(noise, GIB).split_at(GIB / 8);
    let products = over((items, others)).map(device_fn!(|(a, b): (f32, f32)| a * b));
    table.zipped("dot product f32", "dot", items, others, fuse(&products, Sum))?;
    let (items, mask) = crate::masked(noise, GIB);
    table.zipped(
        "masked sum f32",
        "masked_sum",
        items,
        &mask,
        fuse(&over(items).mask(&mask), Sum),
    )?;

    table.catalogue()?;

    table.beside_cxx::<f32>("count above a limit", by_hand!("above"), Above { limit: 0.5 })?;
    table.beside_cxx::<Affine>("affine chain", by_hand!("affine"), Combine)?;
    table.beside_cxx("drawdown", by_hand!("drawdown"), fuse(&drawdown, Combine))?;
    table.beside_cxx::<f32>("top 3, with iterators", by_hand!("top"), Top::<3>)?;

    Ok(table.times)
}

impl Table<'_> {
    fn catalogue(&mut self) -> Fallible<()> {
        let (beside, alone) = (Target::beside, Target::NONE);
        let five = (Min, Max, Mean, Variance::SAMPLE, ArgMax);
        let histogram = Histogram::<256>::new(-1.0..=1.0)?;
        self.row::<f32>("variance f32", beside("variance").of_read(0.9), Variance::SAMPLE)?;
        self.row::<f64>("variance f64", alone, Variance::SAMPLE)?;
        self.row::<f32>("L2 norm f32", beside("norm_l2").of_read(0.9), NormL2)?;
        self.row::<f32>("min, max, mean, variance, argmax", alone.of_read(0.8), five)?;
        self.row::<f32>("logsumexp f32", beside("logsumexp").of_read(0.8), LogSumExp)?;
        self.row::<f32>("top 8", alone.of_read(0.7), TopK::<8>)?;
        self.row::<f32>("top 100", alone, TopK::<100>)?;
        self.row::<f32>("exact sum f32", alone.of_read(0.4), ExactSum)?;
        self.row::<f64>("exact sum f64", alone, ExactSum)?;
        self.row::<f32>("histogram, 256 bins", beside("histogram"), histogram)?;
        self.row::<f32>("histogram and mean", beside("histogram_and_sum"), (histogram, Mean))?;

        // Nearly every item enters the list, and neighbours share a bin.
        let rising: Vec<_> = (0..GIB / 4).map(|n| n as f32 / (GIB / 8) as f32 - 1.0).collect();
        self.row_of("top 8, sorted input", alone, &rising, TopK::<8>)?;
        self.row_of("histogram, sorted input", beside("histogram"), &rising, histogram)
    }

    fn row<T: Reducible + Pod>(
        &mut self,
        name: &str,
        target: Target,
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        self.row_of(name, target, workloads::items::<T>(self.noise, GIB), reducer)
    }

    fn row_of<T: Reducible>(
        &mut self,
        name: &str,
        target: Target,
        items: &[T],
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        let buffer = self.cuda.upload(items)?;
        self.measure(name, target, &Rows::of(items), &buffer.rows(), reducer)
    }

    fn zipped<A: Reducible, B: Reducible>(
        &mut self,
        name: &str,
        entry: &'static str,
        items: &[A],
        others: &[B],
        reducer: impl Reducer<(A, B)>,
    ) -> Fallible<()> {
        let (first, second) = (self.cuda.upload(items)?, self.cuda.upload(others)?);
        let (host, rows) = (Rows::of(items).zip(Rows::of(others)), first.rows().zip(second.rows()));
        self.measure(name, Target::beside(entry).of_read(0.9), &host, &rows, reducer)
    }

    fn measure<L: input::Table>(
        &mut self,
        name: &str,
        target: Target,
        host: &Rows<L>,
        rows: &DeviceRows<L>,
        reducer: impl Reducer<L::Row>,
    ) -> Fallible<()> {
        if bits(&self.cuda.reduce(rows, &reducer)?)
            != bits(&Cpu(Level::best()).reduce(host, &reducer)?)
        {
            return Err(format!("{name}: the GPU and the CPU differ").into());
        }

        for (size, &(bytes, launches)) in SIZES.iter().enumerate() {
            let parts = parts(rows, bytes, launches);
            let arrays = |part: &DeviceRows<L>| {
                part.arrays().iter().map(|array| (array.address(), array.bytes() as u64)).collect()
            };
            let arrays: Vec<Vec<_>> = parts.iter().map(arrays).collect();
            // SAFETY: each part lies in `rows`.
            let variants = |entry| unsafe { self.peers.times(entry, launches, |n| &arrays[n]) };
            let Target { cub: entry, of_cub, of_read } = target;

            // The contestants take turns, so that a drift of the clocks touches all alike.
            let (mut ours, mut read, mut cub) = (vec![], vec![], vec![]);
            for _ in 0..ROUNDS {
                ours.push(time(&self.cuda, launches, |n| {
                    Ok(self.cuda.launch(&parts[n], &reducer)?)
                })?);
                read.push(variants("bare_read")?);
                cub.push(entry.map_or(Ok(vec![]), variants)?);
            }

            let (ours, cub) = (median(ours), fastest(&cub));
            let read = fastest(&read).ok_or("the bare read has no variant")?;
            let of_read = Ratio(read / ours, of_read.filter(|_| bytes == GIB));
            let [cub, of_cub] = beside(cub, ours, of_cub.filter(|_| bytes == GIB));
            let rate = (parts[0].count() * L::BYTES) as f64 / ours / 1e3;
            if bytes == GIB {
                self.times.push((name.to_owned(), ours));
            }
            self.sheets[size].row(
                name,
                [Number(ours, 1), Number(rate, 0), cub, Number(read, 1), of_cub, of_read],
            );
        }
        Ok(())
    }

    /// We want 0.97 of the speed that the same kernel has with `operator` in place of `reducer`.
    fn beside_cxx<T: Reducible + Pod>(
        &mut self,
        name: &str,
        operator: &'static str,
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        let buffer = self.cuda.upload(workloads::items::<T>(self.noise, GIB))?;
        let tuning = Tuning { hand_written: Some(operator), ..self.cuda.tuning() };
        let (rows, by_hand) = (buffer.rows::<T>(), self.cuda.clone().with_tuning(tuning));
        if bits(&self.cuda.reduce(&rows, &reducer)?) != bits(&by_hand.reduce(&rows, &reducer)?) {
            return Err(format!("{name}: Rust and C++ differ").into());
        }
        for (bytes, launches) in SIZES {
            let (parts, mut rust, mut cxx) = (parts(&rows, bytes, launches), vec![], vec![]);
            for _ in 0..ROUNDS {
                rust.push(time(&self.cuda, launches, |n| {
                    Ok(self.cuda.launch(&parts[n], &reducer)?)
                })?);
                cxx.push(time(&self.cuda, launches, |n| Ok(by_hand.launch(&parts[n], &reducer)?))?);
            }
            let (rust, cxx) = (median(rust), median(cxx));
            let (size, ratio) = (Number((bytes >> 20) as f64, 0), Ratio(cxx / rust, Some(0.97)));
            self.beside_cxx.row(name, [size, Number(rust, 1), Number(cxx, 1), ratio]);
        }
        Ok(())
    }
}

/// The microseconds for each of `launches` calls of `queue`, between two events. One more
/// call goes first, which keeps the GPU busy while the others are queued.
pub fn time<Queued>(
    cuda: &Cuda,
    launches: usize,
    queue: impl Fn(usize) -> Fallible<Queued>,
) -> Fallible<f64> {
    let stream = cuda.stream();
    let _first = queue(launches)?;
    let start = stream.record_event(Some(CU_EVENT_DEFAULT))?;
    let _timed = (0..launches).map(queue).collect::<Fallible<Vec<_>>>()?;
    let end = stream.record_event(Some(CU_EVENT_DEFAULT))?;
    Ok(f64::from(start.elapsed_ms(&end)?) * 1e3 / launches as f64)
}

/// A part of about `bytes` for each launch and one more, so that none finds its data in the L2
/// cache. Each array of each starts on a multiple of 256 bytes, as an allocation does.
fn parts<'a, L: input::Table>(
    rows: &'a DeviceRows<L>,
    bytes: usize,
    launches: usize,
) -> Vec<DeviceRows<'a, L>> {
    let len = bytes / L::BYTES / 256 * 256;
    let starts = (0..=launches).map(|launch| launch % (GIB / bytes) * len);
    starts.map(|start| rows.part(start..start + len)).collect()
}

/// A peer's time and our ratio to it, if there is a peer.
pub fn beside(peer: Option<f64>, ours: f64, target: Option<f64>) -> [Cell; 2] {
    peer.map_or([Empty, Empty], |peer| [Number(peer, 1), Ratio(peer / ours, target)])
}

/// The least of the variants' medians over the rounds.
pub fn fastest(rounds: &[Vec<f64>]) -> Option<f64> {
    (0..rounds[0].len())
        .map(|variant| median(rounds.iter().map(|r| r[variant]).collect()))
        .reduce(f64::min)
}
