//! What a call on a GPU costs beside its kernel: the first, and one that is waited for, queued or replayed.

use std::process::Command;
use std::time::Instant;

use reduce_cuda::Cuda;
use reducible::cudarc_0_19::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use reducible::prelude::*;

use crate::report::Cell::{Empty, Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, median};

/// The argument with which this program runs [`first`] alone.
pub const FIRST: &str = "--first-call";

/// Prints the seconds of this process's first reduction.
pub fn first() -> Fallible<()> {
    let xs = Engine::cuda(0)?.upload(&vec![1.0_f32; 1 << 20])?;
    let start = Instant::now();
    over(&xs).sum()?;
    print!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

pub fn table(cuda: &Cuda) -> Fallible<()> {
    let title = format!("{}, the f32 sum of resident data, wall time", cuda.name());
    let mut sheet = Sheet::new(title, &["Call", "µs", "The target over that"]);
    let cache = tempfile::tempdir()?;
    for (name, target) in [("first, cold", 0.5), ("first, from the disk", 0.02)] {
        let mut child = Command::new(std::env::current_exe()?);
        child
            .arg(FIRST)
            .env("REDUCIBLE_CACHE", cache.path().join("kernels"))
            .env("CUDA_CACHE_DISABLE", "1");
        let seconds: f64 = String::from_utf8(child.output()?.stdout)?.parse()?;
        sheet.row(name, [Number(1e6 * seconds, 0), Ratio(target / seconds, Some(1.0))]);
    }

    const CALLS: usize = 100;
    let (stream, engine) = (cuda.stream(), Engine::on_stream(cuda.stream())?);
    let (xs, mut total) = (engine.upload(&[1.0_f32; 1 << 14])?, engine.upload(&[0.0])?);
    let mut row = |name: &str, calls: &mut dyn FnMut() -> Fallible<()>| {
        let round = |_| {
            let start = Instant::now();
            calls().map(|()| 1e6 * start.elapsed().as_secs_f64() / CALLS as f64)
        };
        let times = (0..15).map(round).collect::<Fallible<_>>();
        times.map(|times| sheet.row(format!("64 KiB, {name}"), [Number(median(times), 1), Empty]))
    };
    row("waited for", &mut || Ok((0..CALLS).try_for_each(|_| over(&xs).sum().map(drop))?))?;

    let mut queue = engine.queue()?;
    let mut push_all = |queue: &mut reducible::Queue| {
        (0..CALLS).try_for_each(|_| queue.push(over(&xs), Sum, &mut total).map(drop))
    };
    row("100 queued", &mut || Ok(push_all(&mut queue).and(queue.wait())?))?;
    // SAFETY: the buffers outlive the graph, which runs on their stream.
    unsafe { queue.allow_capture() };
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    push_all(&mut queue)?;
    let graph = stream
        .end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?;
    let graph = graph.ok_or("nothing was captured")?;
    row("100 in a graph", &mut || Ok(graph.launch().map(|()| queue.wait())??))
}
