//! The rows for whole arrays on a GPU.

use reduce_core::algebra::function::Function;
use reduce_core::reducers::ByKey;
use reduce_cuda::Cuda;
use reducible::__private::fuse;
use reducible::half::{bf16, f16};
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::events::Times;
use crate::operators::{Above, Top};
use crate::resident::{self, Table, Target};
use crate::workloads::{self, Affine, Bounds, Detection, Drawdown, Matrix, Stats};
use crate::{Fallible, GIB};

/// The operator of this name in `by_hand.cuh`.
macro_rules! by_hand {
    ($name:literal) => {
        concat!(include_str!("by_hand.cuh"), "using namespace ", $name, ";")
    };
}

pub fn table(cuda: &Cuda, noise: &[u64]) -> Fallible<Times> {
    resident::table(cuda, noise, |table| {
        headline(table)?;
        adaptors(table, noise)?;
        catalogue(table)?;
        beside_cxx(table)
    })
}

fn drawdown() -> impl Reducer<f32> {
    mapped(device_fn!(|x: f32| Drawdown::of(x)), Combine)
}

fn headline(table: &mut Table) -> Fallible<()> {
    let (cub, score) = (Target::headline, device_fn!(|d: Detection| d.score));
    let bounds = mapped(device_fn!(|p: [f32; 3]| Bounds::of(p)), Combine);
    table.row::<u8>("sum u8", cub("sum_u8"), Sum)?;
    table.row::<i32>("sum i32", cub("sum_i32"), Sum)?;
    table.row::<f16>("sum f16", cub("sum_f16"), Sum)?;
    table.row::<bf16>("sum bf16", cub("sum_bf16"), Sum)?;
    table.row::<f32>("sum f32", cub("sum_f32"), Sum)?;
    table.row::<f64>("sum f64", cub("sum_f64"), Sum)?;
    table.row::<Complex32>("sum complex f32", cub("sum_complex"), Sum)?;
    table.row::<f32>("min f32", cub("min_f32"), Min)?;
    table.row::<f32>("argmax f32", cub("argmax"), ArgMax)?;
    table.row::<f32>("variance f32", cub("variance").of_read(0.9), Variance::SAMPLE)?;
    table.row("bounds of 12-byte points", cub("bounds"), bounds)?;
    table.row("best 24-byte box", cub("best_box"), ByKey(Max, score.as_field()))?;
    table.row::<Affine>("affine chain", cub("affine"), Combine)?;
    table.row::<Matrix>("matrix chain", cub("matrix"), Combine)?;
    table.row("drawdown", cub("drawdown"), drawdown())
}

fn adaptors(table: &mut Table, noise: &[u64]) -> Fallible<()> {
    let stats = mapped(device_fn!(|x: f32| Stats::of(x)), Combine);
    table.row("four-field struct", Target::NONE, stats)?;
    let (items, others) = workloads::items::<f32>(noise, GIB).split_at(GIB / 8);
    let products = mapped(device_fn!(|(a, b): (f32, f32)| a * b), Sum);
    table.zipped("dot product f32", "dot", items, others, products)?;
    let (items, mask) = crate::masked(noise, GIB);
    table.zipped("masked sum f32", "masked_sum", items, &mask, fuse(&over(items).mask(&mask), Sum))
}

fn catalogue(table: &mut Table) -> Fallible<()> {
    let (beside, alone) = (Target::beside, Target::NONE);
    let five = (Min, Max, Mean, Variance::SAMPLE, ArgMax);
    let histogram = Histogram::<256>::new(-1.0..=1.0)?;
    table.row::<f32>("mean f32", alone, Mean)?;
    table.row::<f64>("mean f64", alone, Mean)?;
    table.row::<f64>("variance f64", alone, Variance::SAMPLE)?;
    table.row::<f32>("L2 norm f32", beside("norm_l2").of_read(0.9), NormL2)?;
    table.row::<f32>("min, max, mean, variance, argmax", alone.of_read(0.8), five)?;
    table.row::<f32>("logsumexp f32", beside("logsumexp").of_read(0.8), LogSumExp)?;
    table.row::<f32>("top 8", alone.of_read(0.7), TopK::<8>)?;
    table.row::<f32>("top 100", alone, TopK::<100>)?;
    table.row::<f32>("exact sum f32", alone.of_read(0.8), ExactSum)?;
    table.row::<f64>("exact sum f64", alone, ExactSum)?;
    table.row::<f32>("histogram, 256 bins", beside("histogram"), histogram)?;
    table.row::<f32>("histogram and mean", beside("histogram_and_sum"), (histogram, Mean))?;

    // Nearly every item enters the list, and neighbours share a bin.
    let rising: Vec<_> = (0..GIB / 4).map(|n| n as f32 / (GIB / 8) as f32 - 1.0).collect();
    table.row_of("top 8, sorted input", alone, &rising, TopK::<8>)?;
    table.row_of("histogram, sorted input", beside("histogram"), &rising, histogram)
}

fn beside_cxx(table: &mut Table) -> Fallible<()> {
    table.beside_cxx::<f32>("count above a limit", by_hand!("above"), Above { limit: 0.5 })?;
    table.beside_cxx::<Affine>("affine chain", by_hand!("affine"), Combine)?;
    table.beside_cxx("drawdown", by_hand!("drawdown"), drawdown())?;
    table.beside_cxx::<f32>("top 3, with iterators", by_hand!("top"), Top::<3>)
}
