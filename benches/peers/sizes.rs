//! Whole calls from 10 items to 1 GiB: wall time from the call to the value on the host.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use argminmax::NaNArgMinMax;
use rayon::prelude::*;
use reduce_cuda::Cuda;
use reducible::cudarc_0_19::cudarc::driver::DevicePtr;
use reducible::ndarray_0_17::ndarray::aview1;
use reducible::prelude::*;

use crate::cub::Peers;
use crate::plot::{self, Line};
use crate::report::Cell::{Empty, Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, GIB, bare, floor, median, python, workloads};

const ROUNDS: usize = 7;

/// A batch of calls takes about so many seconds, unless one call takes longer.
const BATCH: f64 = 2e-3;

/// These ways read the same items.
struct Contestant<'a> {
    name: &'static str,
    /// Each makes so many calls. The fastest counts.
    ways: Vec<Box<dyn Fn(usize) + 'a>>,
}

impl<'a> Contestant<'a> {
    fn new<O: 'a>(name: &'static str, call: impl Fn() -> O + 'a) -> Self {
        Self::best_of(name, [call])
    }

    fn best_of<O: 'a>(
        name: &'static str,
        calls: impl IntoIterator<Item = impl Fn() -> O + 'a>,
    ) -> Self {
        let repeated = |call| -> Box<dyn Fn(usize)> { Box::new(repeat(call)) };
        Self { name, ways: calls.into_iter().map(repeated).collect() }
    }
}

fn repeat<O>(call: impl Fn() -> O) -> impl Fn(usize) {
    move |count| (0..count).for_each(|_| drop(black_box(call())))
}

/// The microseconds of a call of each. They take turns.
fn race(contestants: &[Contestant]) -> Vec<f64> {
    let seconds = |way: &dyn Fn(usize), count| {
        let start = Instant::now();
        way(count);
        start.elapsed().as_secs_f64() / count as f64
    };
    let ways = contestants.iter().flat_map(|contestant| &contestant.ways);
    let calls = |way| (BATCH / seconds(way, 1).min(seconds(way, 1)).max(10e-9)).ceil() as usize;
    let mut ways: Vec<_> = ways.map(|way| (way, calls(way), vec![])).collect();
    for _ in 0..ROUNDS {
        ways.iter_mut().for_each(|(way, calls, times)| times.push(1e6 * seconds(way, *calls)));
    }
    let mut times = ways.into_iter().map(|(.., times)| median(times));
    let fastest = |count| times.by_ref().take(count).fold(f64::INFINITY, f64::min);
    contestants.iter().map(|contestant| contestant.ways.len()).map(fastest).collect()
}

fn lengths() -> impl Iterator<Item = usize> {
    [10, 100].into_iter().chain([8, 10, 12, 14, 16, 17, 18, 20, 22, 24, 26, 28].map(|k| 1 << k))
}

pub fn tables(cuda: Option<&Cuda>, noise: &[u64], folder: &Path) -> Fallible<()> {
    let (items, cpu) = (workloads::items::<f32>(noise, GIB), &Engine::cpu());
    let host = format!("{cpu}, {} threads", rayon::current_num_threads());
    let (mut lines, mut title) =
        (sums_on_the_cpu(&host, cpu, items), format!("Sum of f32: {host}"));
    argmax_on_the_cpu(&host, cpu, items);
    if let Some(cuda) = cuda {
        lines.extend(sums_on_the_gpu(cuda, items)?);
        title = format!("{title}, and {}", cuda.name());
    }
    plot::draw(&folder.join("throughput.svg"), &title, &lines)
}

/// Races the contestants, and adds their rates to their lines.
fn trace(lines: &mut Vec<Line>, items: &[f32], contestants: &[Contestant]) -> Vec<f64> {
    let (times, bytes) = (race(contestants), size_of_val(items) as f64);
    let new = |contestant: &Contestant| Line { name: contestant.name, points: vec![] };
    lines.extend(contestants[lines.len()..].iter().map(new));
    lines
        .iter_mut()
        .zip(&times)
        .for_each(|(line, time)| line.points.push((bytes, bytes / time / 1e3)));
    times
}

fn sums_on_the_cpu(host: &str, cpu: &Engine, items: &[f32]) -> Vec<Line> {
    let columns = [
        "Input",
        "Ours",
        "rayon",
        "ndarray",
        "Plain loop",
        "Bare read",
        "Of rayon",
        "Of ndarray",
        "Of the loop and 30 ns",
    ];
    let (mut sheet, mut lines) = (Sheet::new(format!("{host}, the f32 sum, µs"), &columns), vec![]);
    for len in lengths() {
        let xs = || black_box(&items[..len]);
        // Few threads would be slower on a long input, and many on a short one.
        let shared = [false, true]
            .into_iter()
            .filter(|&shared| if shared { len >= 1 << 16 } else { len <= 1 << 22 });
        let reads = shared.flat_map(|shared| {
            bare::READS.map(|read| {
                move || {
                    let words = bytemuck::cast_slice(xs());
                    if shared { bare::on_all_threads(words, read) } else { read(words) }
                }
            })
        });
        let contestants = [
            Contestant::new("Ours, CPU", || over(xs()).on(cpu).sum().unwrap()),
            Contestant::new("rayon", || xs().par_iter().sum::<f32>()),
            Contestant::new("ndarray", || aview1(xs()).sum()),
            Contestant::new("Plain loop", || xs().iter().sum::<f32>()),
            Contestant::best_of("Bare read, CPU", reads),
        ];
        let times = trace(&mut lines, xs(), &contestants);
        let ratios = [
            Ratio(times[1] / times[0], Some(1.0)),
            Ratio(times[2] / times[0], (len == 1 << 14).then_some(1.0)),
            if len == 100 { Ratio((times[3] + 0.03) / times[0], Some(1.0)) } else { Empty },
        ];
        sheet.row(plot::size(4 * len), times.into_iter().map(|time| Number(time, 3)).chain(ratios));
    }
    lines
}

/// At sizes that lie in the cache, and are worth threads.
pub fn beside_pytorch(noise: &[u64]) -> Fallible<()> {
    let (lengths, cpu) = ([1 << 18, 1 << 20, 1 << 22], &Engine::cpu());
    let (noise, names) = (&noise[..lengths[2] / 2], lengths.map(|len| len.to_string()));
    let (version, theirs) = python::times(include_str!("torch_sum.py"), noise, &names)?;
    let title =
        format!("{cpu}, {} threads, {version}, the f32 sum, µs", rayon::current_num_threads());
    let mut sheet = Sheet::new(title, &["Input", "Ours", "PyTorch", "Of PyTorch"]);
    for (len, (_, theirs)) in lengths.into_iter().zip(theirs) {
        let xs = workloads::items::<f32>(noise, 4 * len);
        let ours =
            race(&[Contestant::new("Ours", || over(black_box(xs)).on(cpu).sum().unwrap())])[0];
        let cells = [Number(ours, 1), Number(theirs[0], 1), Ratio(theirs[0] / ours, None)];
        sheet.row(plot::size(4 * len), cells);
    }
    Ok(())
}

fn argmax_on_the_cpu(host: &str, cpu: &Engine, items: &[f32]) {
    let columns = ["Input", "Ours", "rayon", "argminmax", "Of rayon", "Of argminmax"];
    let mut sheet = Sheet::new(format!("{host}, the argmax of f32, µs"), &columns);
    let rising: Vec<_> = (0..1 << 14).map(|n| n as f32).collect();
    let inputs = lengths().map(|len| (&items[..len], "")).chain([(&rising[..], ", sorted")]);
    for (items, order) in inputs {
        let xs = || black_box(items);
        let times = race(&[
            Contestant::new("Ours", || over(xs()).on(cpu).argmax().unwrap()),
            Contestant::new("rayon", || crate::cpu::argmax_by_rayon(xs())),
            Contestant::new("argminmax", || xs().nanargmax()),
        ]);
        let ratios = [
            Ratio(times[1] / times[0], Some(1.0)),
            Ratio(times[2] / times[0], (items.len() == 1 << 14).then_some(1.0)),
        ];
        let name = plot::size(size_of_val(items)) + order;
        sheet.row(name, times.into_iter().map(|time| Number(time, 3)).chain(ratios));
    }
}

fn sums_on_the_gpu(cuda: &Cuda, items: &[f32]) -> Fallible<Vec<Line>> {
    let (stream, peers) = (cuda.stream(), Peers::load(cuda)?);
    let (gpu, resident) = (Engine::on_stream(stream)?, stream.clone_htod(items)?);
    let address = resident.device_ptr(stream).0;
    let columns =
        ["Input", "Ours, resident", "Ours, from the host", "CUB and a copy", "Bare read", "Of CUB"];
    let (mut sheet, mut lines) =
        (Sheet::new(format!("{}, the f32 sum, µs", cuda.name()), &columns), vec![]);
    for len in lengths() {
        let (xs, view, array) = (&items[..len], resident.slice(..len), (address, 4 * len as u64));
        // SAFETY: the items lie there for longer than the calls.
        let variants = |entry, bytes| unsafe { peers.whole_calls(entry, array, bytes) };
        let mut contestants = vec![
            Contestant::new("Ours, GPU", || over(&view).sum().unwrap()),
            Contestant::new("Ours, GPU from the host", || over(xs).on(&gpu).sum().unwrap()),
            Contestant::best_of("CUB and a copy", variants("sum_f32", 4)?),
        ];
        // It reads only whole blocks.
        if len >= 1 << 14 {
            contestants.push(Contestant::best_of("Bare read, GPU", variants("bare_read", 0)?));
        }
        let times = trace(&mut lines, xs, &contestants);
        let of_cub = Ratio(times[2] / times[0], (len <= 1 << 20).then_some(1.5));
        let cell = |n: usize| times.get(n).map_or(Empty, |&time| Number(time, 1));
        sheet.row(plot::size(4 * len), (0..4).map(cell).chain([of_cub]));
    }

    let (view, empty) = (resident.slice(..256), floor::call(cuda)?);
    // SAFETY: as above.
    let variants = unsafe { peers.whole_calls("sum_f32", (address, 1024), 4) }?;
    let contestants = [
        Contestant::new("Ours", || over(&view).sum().unwrap()),
        Contestant::new("An empty kernel", empty),
        Contestant::best_of("CUB and a copy", variants),
    ];
    let title = format!("{}, the f32 sum of 1 KiB beside the least call", cuda.name());
    let (mut sheet, times) = (Sheet::new(title, &["Call", "µs", "Of CUB"]), race(&contestants));
    for (contestant, time) in contestants.iter().zip(&times) {
        sheet.row(contestant.name, [Number(*time, 1), Ratio(times[2] / time, None)]);
    }
    Ok(lines)
}
