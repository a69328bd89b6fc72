//! Work that is cut by timing, as under a display's watchdog, keeps its bits.

use std::time::Duration;

use reduce_core::Backend;
use reduce_core::device::ir::Program;
use reduce_core::shape::table::{Array, Rows};
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{AnyRows, DeviceQueue, Slicing, Tuning, node_source, source};
use reducible::Error;
use reducible::prelude::*;

use crate::suite::{GPU, compare, compile};

/// So short that a few million items take many launches.
const HASTY: Tuning =
    Tuning { slicing: Slicing::Timed(Duration::from_micros(20)), ..Tuning::DEFAULT };

fn agrees<R: Reducer<f32>>(items: &[f32], reducer: R) -> Result<(), Error> {
    let gpu = GPU.clone().with_tuning(HASTY);
    let (expected, buffer) =
        (Cpu(Level::best()).reduce(&Rows::of(items), &reducer)?, gpu.upload(items)?);
    let (rows, all) = (buffer.rows::<f32>(), 0..items.len());

    let mut found = vec![("a whole array".into(), gpu.reduce(&rows, &reducer))];
    let take = &mut |_, state| found.push(("a node".into(), Ok(reducer.finish(state))));
    gpu.reduce_nodes(AnyRows::Resident(&rows), 0, &[all], &reducer, take)?;
    compare(&expected, found, &std::any::type_name::<R>());
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn timed_slices_keep_their_bits_on_the_gpu() -> Result<(), Error> {
    let mut rng = fastrand::Rng::with_seed(5);
    let items: Vec<_> = (0..20_000_003).map(|_| rng.f32()).collect();
    let with_a_loop = device_fn!(|x: f32| (0..(x * 4.0) as u32).fold(x, |y, _| y * y + 0.1));
    agrees(&items, Sum)?;
    agrees(&items, mapped(with_a_loop, Sum))?;
    agrees(&items, (Sum, Histogram::<9>::new(0.0..=1.0)?))?;
    agrees(&items, TopK::<8>)?;

    let gpu = GPU.clone().with_tuning(HASTY);
    let (buffer, mut total) = (gpu.upload(&items)?, gpu.upload(&[0.0_f32])?);
    let mut queue = DeviceQueue::new(gpu.clone())?;
    queue.push(&buffer.rows::<f32>(), &Sum, &total.room())?;
    queue.wait()?;
    assert_eq!(gpu.download::<f32>(&total)?, [over(&items).on(&Engine::cpu()).sum()?]);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_sliced_kernels() -> Result<(), Error> {
    let program = Program::of::<Array<f32>, Sum>()?;
    [source, node_source].into_iter().for_each(|print| compile(&print(&program, HASTY, false), 75));
    Ok(())
}
