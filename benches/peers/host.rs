//! Data on the host: streaming through a GPU, the automatic choice, and a stream of 20 GiB.

use std::time::{Duration, Instant};

use reduce_cuda::Cuda;
use reducible::cudarc_0_19::cudarc::driver::result::mem_get_info;
use reducible::prelude::*;
use reducible::{Error, math};

use crate::report::Cell::{self, Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, GIB, median, workloads};

const ROUNDS: usize = 5;

fn seconds<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<f64, E> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64())
}

fn rate<T, E>(bytes: usize, mut work: impl FnMut() -> Result<T, E>) -> Result<f64, E> {
    work()?;
    let times: Result<_, _> = (0..ROUNDS).map(|_| seconds(&mut work)).collect();
    Ok(bytes as f64 / median(times?) / 1e9)
}

pub fn tables(cuda: &Cuda, noise: &[u64]) -> Fallible<()> {
    let (xs, gpu) = (workloads::items::<f32>(noise, GIB), Engine::on_stream(cuda.stream())?);
    streaming(cuda, &gpu, xs)?;
    long_stream(&gpu, xs)?;
    let columns = ["Operator", "Input", "CPU", "GPU", "Auto", "Of the better"];
    let sheet = &mut Sheet::new("The automatic choice on host data, µs", &columns);
    choice(sheet, "sum", &gpu, xs, Sum)?;
    choice(sheet, "logsumexp", &gpu, xs, LogSumExp)?;
    choice(sheet, "histogram", &gpu, xs, Histogram::<256>::new(-1.0..=1.0)?)?;
    let heavy = device_fn!(|x: f32| (0..32).fold(x, |x, _| math::exp(-x * x)));
    choice(sheet, "32 exponentials", &gpu, &xs[..GIB / 16], mapped(heavy, Sum))
}

fn streaming(cuda: &Cuda, gpu: &Engine, xs: &[f32]) -> Fallible<()> {
    let stream = cuda.stream();
    let free = mem_get_info()?.0;
    assert_eq!(over(xs).on(gpu).sum()?, over(xs).on(&Engine::cpu()).sum()?);
    let taken = free.saturating_sub(mem_get_info()?.0) >> 20;

    // SAFETY: every item is set before any is read.
    let (mut pinned, mut resident) =
        unsafe { (stream.context().alloc_pinned(xs.len())?, stream.alloc(xs.len())?) };
    pinned.as_mut_slice()?.copy_from_slice(xs);
    let pinned = pinned.as_slice()?;
    let mut copy = |xs| {
        rate(GIB, || stream.memcpy_htod(xs, &mut resident).and_then(|()| stream.synchronize()))
    };
    let (limit, pageable) = (copy(pinned)?, copy(xs)?);

    let title = format!(
        "{}, 1 GiB of f32 on the host, in {taken} MiB more of the GPU's memory",
        cuda.name()
    );
    let mut sheet = Sheet::new(title, &["Work", "GB/s", "Of the pinned copy"]);
    let mut row = |name: &str, rate: f64, target| {
        sheet.row(name, [Number(rate, 1), Ratio(rate / limit, target)])
    };
    row("copy from pinned memory", limit, None);
    row("copy from pageable memory", pageable, None);
    row("sum from pinned memory", rate(GIB, || over(pinned).on(gpu).sum())?, Some(0.7));
    row("sum from pageable memory", rate(GIB, || over(xs).on(gpu).sum())?, Some(0.7));
    Ok(())
}

/// The process's memory in MiB, on Linux.
fn resident_set() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<usize>().ok()? >> 10)
}

fn long_stream(gpu: &Engine, xs: &[f32]) -> Fallible<()> {
    let piece = &xs[..xs.len() / 4 + 1];
    let columns = [
        "Engine",
        "GB/s",
        "Sum",
        "MiB on the host after 2",
        "Free on the GPU",
        "On the host after 80",
        "Free on the GPU",
    ];
    let mut sheet = Sheet::new("The sum of 20 GiB, in 80 pieces of 2^26 + 1 items", &columns);
    for engine in [&Engine::cpu(), gpu] {
        let (mut running, mut memory, start) = (Running::new(Sum), Vec::new(), Instant::now());
        for count in 1..=80 {
            running.push(over(piece).on(engine))?;
            if count == 2 || count == 80 {
                let free = Number((mem_get_info()?.0 >> 20) as f64, 0);
                memory.extend([
                    resident_set().map_or(Cell::Empty, |size| Number(size as f64, 0)),
                    free,
                ]);
            }
        }
        let rate = 80.0 * size_of_val(piece) as f64 / start.elapsed().as_secs_f64() / 1e9;
        sheet.row(
            engine,
            [Number(rate, 1), Cell::text(running.finish()?)].into_iter().chain(memory),
        );
    }
    Ok(())
}

/// Each engine in turn runs a burst of calls, for 15 rounds or about a second. The median counts.
fn choice(
    sheet: &mut Sheet,
    name: &str,
    gpu: &Engine,
    xs: &[f32],
    reducer: impl Reducer<f32>,
) -> Fallible<()> {
    over(xs).on(&Engine::auto()).warm_up(reducer)?;
    for kibibytes in [16, 256, 4 << 10, 32 << 10, 256 << 10] {
        let (xs, mut times) = (&xs[..kibibytes << 8], [vec![], vec![], vec![]]);
        let first = Instant::now();
        for _ in (0..15).take_while(|&round| round == 0 || first.elapsed().as_secs() < 1) {
            for (engine, times) in
                [&Engine::cpu(), gpu, &Engine::auto()].into_iter().zip(&mut times)
            {
                let (start, before) = (Instant::now(), times.len());
                while times.len() < before + 3 || start.elapsed() < Duration::from_millis(3) {
                    times.push(1e6 * seconds::<_, Error>(|| over(xs).on(engine).reduce(reducer))?);
                }
            }
        }
        let [cpu, gpu, auto] = times.map(median);
        let share = Ratio(cpu.min(gpu) / auto, Some(0.87));
        let size = Cell::Text(crate::plot::size(kibibytes << 10));
        sheet.row(name, [size, Number(cpu, 1), Number(gpu, 1), Number(auto, 1), share]);
    }
    Ok(())
}
