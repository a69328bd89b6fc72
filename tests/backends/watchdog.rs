//! Work that is cut by timing, as under a display's watchdog, keeps its bits.

use std::time::Duration;

use reduce_core::data::bits;
use reduce_core::device::ir::Program;
use reduce_core::shape::table::Array;
use reduce_cuda::{Slicing, Tuning, node_source, source};
use reducible::Error;
use reducible::prelude::*;

use crate::engines::gpus;
use crate::suite::compile;

/// So short that a few million items take many launches.
const HASTY: Tuning =
    Tuning { slicing: Slicing::Timed(Duration::from_micros(20)), ..Tuning::DEFAULT };

fn agrees<R: Reducer<f32>>(items: &[f32], reducer: R) -> Result<(), Error> {
    let buffer = gpus([HASTY])[0].1.upload(items)?;
    let expected = bits(&over(items).on(&Engine::cpu()).reduce(reducer)?);
    assert_eq!(bits(&over(&buffer).reduce(reducer)?), expected);
    assert_eq!(bits(&over(&buffer).partial(reducer, 0)?.finish()?), expected);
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

    let (_, gpu) = gpus([HASTY]).remove(0);
    let (buffer, mut total, mut queue) =
        (gpu.upload(&items)?, gpu.upload(&[0.0_f32])?, gpu.queue()?);
    queue.push(over(&buffer), Sum, &mut total)?;
    queue.wait()?;
    assert_eq!(total.to_vec()?, [over(&items).on(&Engine::cpu()).sum()?]);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_sliced_kernels() -> Result<(), Error> {
    let program = Program::of::<Array<f32>, Sum>()?;
    [source, node_source].into_iter().for_each(|print| compile(&print(&program, HASTY, false), 75));
    Ok(())
}
