//! Memory that runs out is an error, and the next call works.

use reducible::cudarc_0_19::cudarc::driver::CudaContext;
use reducible::prelude::*;
use reducible::{Buffer, Error};

use crate::{Outcome, turn};

#[test]
fn results_that_no_host_can_hold_are_an_error() {
    let _turn = turn();
    let sums = |key_count| over(&[1_u8]).on(&Engine::cpu()).by_key([0], key_count).sum();
    assert!(matches!(sums(1 << 57), Err(Error::HostOutOfMemory { .. })));
    assert_eq!(sums(1), Ok(vec![1]));
}

#[test]
#[ignore = "needs a GPU"]
fn each_allocation_can_fail_on_the_gpu() -> Outcome {
    let _turn = turn();
    let stream = CudaContext::new(0)?.new_stream()?;
    let engine = Engine::on_stream(&stream)?;
    let (mut queue, mut sums) = (engine.queue()?, engine.upload(&[0.0; 9999])?);
    let inputs = |len: u32| -> Result<_, Error> {
        let ones = vec![1_u32; len as usize];
        Ok((engine.upload(&ones)?, engine.upload(&Vec::from_iter(0..len))?, ones))
    };
    // Each gives the number of items.
    let mut calls = |(xs, counted, host): &(Buffer<u32>, Buffer<u32>, Vec<u32>)| {
        let total = |sums: Vec<u64>| sums.into_iter().sum::<u64>();
        // An integer sum by so few keys would need next to no memory.
        let (ordered, of_floats) =
            (mapped(device_fn!(|x: u32| f64::from(x)), Sum), |sums: Vec<f64>| {
                sums.iter().sum::<f64>() as u64
            });
        let borrows = device_fn!([host] |n: usize| host[n] * host.len() as u32);
        let queued = queue.push(over(xs).by_key(xs, 9999), ordered, &mut sums).and(queue.wait());
        [
            engine.upload(host).map(|buffer| buffer.len() as u64),
            over(0..1).on(&engine).map(borrows).sum(),
            over(xs).axes(&[]).sum().map(total),
            over(xs).by_key(xs, 9999).reduce(ordered).map(of_floats),
            over(xs).group_by(counted).count().map(|groups| groups.len() as u64),
            over(xs).runs(counted).count().map(|runs| runs.len() as u64),
            queued.and_then(|()| sums.to_vec()).map(of_floats),
        ]
    };
    // With few items, they compile their kernels and keep little memory.
    assert_eq!(calls(&inputs(1000)?), [const { Ok(1000) }; 7]);
    let long = inputs(1 << 26)?;
    let (steps, mut runs) =
        (Vec::from_iter(0..1 << 24), Engine::auto().upload(&vec![(0_u32, 0); 1 << 24])?);

    let mut hoard = Vec::new();
    for bytes in [1 << 33, 1 << 29, 1 << 25] {
        hoard.extend(std::iter::from_fn(|| stream.alloc_zeros::<u8>(bytes).ok()));
    }
    for outcome in calls(&long) {
        assert!(matches!(outcome, Err(Error::DeviceOutOfMemory { .. })), "{outcome:?}");
    }
    // The automatic choice hides that.
    assert_eq!(over(&steps).runs(&steps).reduce_into(Count, &mut runs), Ok(1 << 24));
    assert_eq!(runs.to_vec()?.last(), Some(&((1 << 24) - 1, 1)));
    hoard.remove(0);
    stream.synchronize()?;
    assert_eq!(calls(&long), [const { Ok(1 << 26) }; 7]);
    Ok(())
}
