//! Criterion groups, one for each reduction, with the CPU and the GPU side by side at each size.
//!
//! The data is resident, and the time runs from the call to the value on the host.

mod workloads;

use std::time::Duration;

use bytemuck::Pod;
use criterion::{BenchmarkId, Criterion, Throughput};
use reducible::half::f16;
use reducible::num_complex::Complex32;
use reducible::prelude::*;
use reducible::{Buffer, Error};

use crate::workloads::{Affine, Bounds, Detection, Drawdown, Matrix, Stats};

const SIZES: [(&str, usize); 4] =
    [("64 KiB", 64 << 10), ("4 MiB", 4 << 20), ("64 MiB", 64 << 20), ("1 GiB", 1 << 30)];

struct Bench {
    criterion: Criterion,
    engines: Vec<(&'static str, Engine)>,
    noise: Vec<u64>,
}

impl Bench {
    fn group<T: Reducible + Pod, O>(
        &mut self,
        name: &str,
        reduce: impl Fn(&Buffer<T>) -> Result<O, Error>,
    ) {
        let mut group = self.criterion.benchmark_group(name);
        for (size, bytes) in SIZES {
            let items = workloads::items::<T>(&self.noise, bytes);
            group.throughput(Throughput::BytesDecimal(size_of_val(items) as u64));
            for (backend, engine) in &self.engines {
                // Uploaded only if a filter leaves this benchmark in.
                let resident = std::cell::LazyCell::new(|| engine.upload(items).expect("upload"));
                group.bench_function(BenchmarkId::new(*backend, size), |bencher| {
                    let resident = &*resident;
                    bencher.iter(|| reduce(resident).expect("the reduction runs"));
                });
            }
        }
    }
}

fn main() {
    let mut engines = vec![("cpu", Engine::cpu())];
    match Engine::cuda(0) {
        Ok(gpu) => engines.push(("gpu", gpu)),
        Err(error) => println!("Only the CPU is measured. {error}"),
    }
    let criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let mut bench = Bench { criterion, engines, noise: workloads::noise(1 << 30) };

    bench.group("sum u8", |xs: &Buffer<u8>| over(xs).sum());
    bench.group("sum i32", |xs: &Buffer<i32>| over(xs).sum());
    bench.group("sum f16", |xs: &Buffer<f16>| over(xs).sum());
    bench.group("sum f32", |xs: &Buffer<f32>| over(xs).sum());
    bench.group("sum f64", |xs: &Buffer<f64>| over(xs).sum());
    bench.group("sum complex f32", |xs: &Buffer<Complex32>| over(xs).sum());
    bench.group("min f32", |xs: &Buffer<f32>| over(xs).min());
    bench.group("argmax f32", |xs: &Buffer<f32>| over(xs).argmax());
    bench.group("best 24-byte box", |xs| over(xs).max_by_key(device_fn!(|d: Detection| d.score)));
    bench.group("bounds of 12-byte points", |xs| {
        over(xs).map(device_fn!(|p: [f32; 3]| Bounds::of(p))).combine()
    });
    bench
        .group("four-field struct", |xs| over(xs).map(device_fn!(|x: f32| Stats::of(x))).combine());
    bench.group("affine chain", |xs: &Buffer<Affine>| over(xs).combine());
    bench.group("matrix chain", |xs: &Buffer<Matrix>| over(xs).combine());
    bench.group("drawdown", |xs| over(xs).map(device_fn!(|x: f32| Drawdown::of(x))).combine());
    bench.criterion.final_summary();
}
