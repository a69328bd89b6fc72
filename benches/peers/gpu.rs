//! Device time on resident data, beside CUB and a bare read.

use bytemuck::Pod;
use cudarc::driver::sys::CUevent_flags::CU_EVENT_DEFAULT;
use reduce_core::Backend;
use reduce_core::data::bits;
use reduce_core::function::Function;
use reduce_core::reducers::ByKey;
use reduce_cpu::{Cpu, Level};
use reduce_cuda::Cuda;
use reducible::__private::fuse;
use reducible::half::f16;
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::cub::Peers;
use crate::workloads::{self, Affine, Bounds, Detection, Drawdown, Matrix, Stats};
use crate::{Fallible, GIB, judged, median};

/// The sizes, and how many launches are timed together at each.
const SIZES: [(usize, usize); 2] = [(GIB, 4), (64 << 20, 15)];
const ROUNDS: usize = 15;

#[derive(Clone, Copy)]
enum Target {
    /// The entry of `cub.cu`, of which we want 0.93 at 1 GiB.
    Cub(&'static str),
    /// CUB cannot keep the order. We want 0.85 of a bare read at 1 GiB.
    Ordered,
    None,
}

struct Table<'a> {
    cuda: Cuda,
    peers: Peers,
    noise: &'a [u64],
    lines: [Vec<String>; SIZES.len()],
}

pub fn table(cuda: Cuda, noise: &[u64]) -> Fallible<()> {
    let mut table = Table { peers: Peers::load(&cuda)?, cuda, noise, lines: Default::default() };
    let score = device_fn!(|d: Detection| d.score);
    let bounds = over([[0.0; 3]; 0]).map(device_fn!(|p: [f32; 3]| Bounds::of(p)));
    let stats = over([0.0; 0]).map(device_fn!(|x: f32| Stats::of(x)));
    let drawdown = over([0.0; 0]).map(device_fn!(|x: f32| Drawdown::of(x)));

    table.row::<f32>("sum f32", Target::Cub("sum_f32"), Sum)?;
    table.row::<f64>("sum f64", Target::Cub("sum_f64"), Sum)?;
    table.row::<f16>("sum f16", Target::Cub("sum_f16"), Sum)?;
    table.row::<u8>("sum u8", Target::Cub("sum_u8"), Sum)?;
    table.row::<Complex32>("sum complex f32", Target::Cub("sum_complex"), Sum)?;
    table.row::<f32>("argmax f32", Target::Cub("argmax"), ArgMax)?;
    table.row("best 24-byte box", Target::Cub("best_box"), ByKey(Max, score.as_field()))?;
    table.row("bounds of 12-byte points", Target::Cub("bounds"), fuse(&bounds, Combine))?;
    table.row("four-field struct", Target::None, fuse(&stats, Combine))?;
    table.row::<Affine>("affine chain", Target::Ordered, Combine)?;
    table.row::<Matrix>("matrix chain", Target::Ordered, Combine)?;
    table.row("drawdown", Target::Ordered, fuse(&drawdown, Combine))?;

    for ((bytes, _), lines) in SIZES.iter().zip(&table.lines) {
        let (gpu, cub) = (table.cuda.name(), table.peers.version()?);
        println!("\n{gpu}, CUB {cub}, {} MiB resident, device time\n", bytes >> 20);
        println!(
            "| Reduction | Ours, µs | GB/s | CUB, µs | Bare read, µs | Of CUB | Of a bare read |"
        );
        println!("|---|---|---|---|---|---|---|\n{}", lines.join("\n"));
    }
    Ok(())
}

impl Table<'_> {
    fn row<T: Reducible + Pod>(
        &mut self,
        name: &str,
        target: Target,
        reducer: impl Reducer<T>,
    ) -> Fallible<()> {
        // The spare items keep the bare read, which takes whole words, within the buffer.
        let host = workloads::items::<T>(self.noise, GIB);
        let buffer = self.cuda.upload(&[host, &host[..1]].concat())?;
        let on_gpu = self.cuda.reduce(&buffer.items().slice(0..host.len()), &reducer)?;
        if bits(&on_gpu) != bits(&Cpu(Level::best()).reduce(host, &reducer)?) {
            return Err(format!("{name}: the GPU and the CPU differ").into());
        }

        for (size, &(bytes, launches)) in SIZES.iter().enumerate() {
            // Each launch reads another part, so that none finds its data in the L2 cache. Parts
            // start on a multiple of 256 bytes, as an allocation does.
            let len = bytes / size_of::<T>();
            let parts: Vec<_> = (0..=launches)
                .map(|launch| launch % (GIB / bytes) * (len - len % 256))
                .map(|start| buffer.items().slice(start..start + len))
                .collect();
            let peer = |entry: &str, variant| {
                // SAFETY: each part lies in `buffer`, and `time` waits for the stream.
                let queue = |n: usize| unsafe {
                    self.peers.queue(entry, variant, parts[n].address(), bytes)
                };
                Fallible::Ok(match queue(0)? {
                    true => Some(self.time(launches, queue)?),
                    false => None,
                })
            };
            let variants = |entry| {
                (0..).map_while(|v| peer(entry, v).transpose()).collect::<Fallible<Vec<_>>>()
            };

            // The contestants take turns, so that a drift of the clocks touches all alike.
            let (mut ours, mut read, mut cub) = (vec![], vec![], vec![]);
            for _ in 0..ROUNDS {
                ours.push(self.time(launches, |n| Ok(self.cuda.launch(&parts[n], &reducer)?))?);
                read.push(variants("bare_read")?);
                cub.push(if let Target::Cub(entry) = target { variants(entry)? } else { vec![] });
            }

            let (ours, cub) = (median(ours), fastest(&cub));
            let read = fastest(&read).ok_or("the bare read has no variant")?;
            let counts = |target| (bytes == GIB).then_some(target);
            let of_read =
                judged(read / ours, counts(0.85).filter(|_| matches!(target, Target::Ordered)));
            let (cub, of_cub) = cub.map_or_else(Default::default, |cub| {
                (format!("{cub:.1}"), judged(cub / ours, counts(0.93)))
            });
            let rate = bytes as f64 / ours / 1e3;
            self.lines[size].push(format!(
                "| {name} | {ours:.1} | {rate:.0} | {cub} | {read:.1} | {of_cub} | {of_read} |"
            ));
        }
        Ok(())
    }

    /// The microseconds for each of `launches` calls of `queue`, between two events. One more
    /// call goes first, which keeps the GPU busy while the others are queued.
    fn time<Queued>(
        &self,
        launches: usize,
        queue: impl Fn(usize) -> Fallible<Queued>,
    ) -> Fallible<f64> {
        let stream = self.cuda.stream();
        let _first = queue(launches)?;
        let start = stream.record_event(Some(CU_EVENT_DEFAULT))?;
        let _timed = (0..launches).map(queue).collect::<Fallible<Vec<_>>>()?;
        let end = stream.record_event(Some(CU_EVENT_DEFAULT))?;
        Ok(f64::from(start.elapsed_ms(&end)?) * 1e3 / launches as f64)
    }
}

/// The least of the variants' medians over the rounds.
fn fastest(rounds: &[Vec<f64>]) -> Option<f64> {
    (0..rounds[0].len())
        .map(|variant| median(rounds.iter().map(|r| r[variant]).collect()))
        .reduce(f64::min)
}
