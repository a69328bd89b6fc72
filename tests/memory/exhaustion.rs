//! Memory that runs out is an error, and the next call works.

use reducible::Error;
use reducible::cudarc_0_19::cudarc::driver::CudaContext;
use reducible::prelude::*;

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
    let (stream, len) = (CudaContext::new(0)?.new_stream()?, 1 << 26);
    let (engine, ones) = (Engine::on_stream(&stream)?, vec![1_u32; len]);
    let (xs, mut sums) = (engine.upload(&ones)?, engine.upload(&[0; 999])?);
    let (counted, mut queue) = (engine.upload(&Vec::from_iter(0..len as u32))?, engine.queue()?);

    // Each gives the number of items. With few, they compile their kernels and take little memory.
    let mut calls = |len: usize| -> [Result<u64, Error>; 6] {
        let (total, host) = (|sums: Vec<u64>| sums.into_iter().sum(), &ones[..len]);
        let (xs, counted) = match len {
            1000 => {
                (&engine.upload(host).unwrap(), &engine.upload(&Vec::from_iter(0..1000)).unwrap())
            }
            _ => (&xs, &counted),
        };
        let queued = queue.push(over(xs).by_key(xs, 999), Sum, &mut sums).and(queue.wait());
        [
            engine.upload(host).map(|buffer| buffer.len() as u64),
            over(0..1)
                .on(&engine)
                .map(device_fn!([host] |n: usize| host[n] * host.len() as u32))
                .sum(),
            over(xs).axes(&[]).sum().map(total),
            over(xs).by_key(xs, 999).sum().map(total),
            over(xs).runs(counted).count().map(|runs| runs.len() as u64),
            queued.and_then(|()| sums.to_vec()).map(total),
        ]
    };
    assert_eq!(calls(1000), [const { Ok(1000) }; 6]);

    let mut hoard = Vec::new();
    for bytes in [1 << 33, 1 << 29, 1 << 25] {
        hoard.extend(std::iter::from_fn(|| stream.alloc_zeros::<u8>(bytes).ok()));
    }
    for outcome in calls(len) {
        assert!(matches!(outcome, Err(Error::DeviceOutOfMemory { .. })), "{outcome:?}");
    }
    hoard.remove(0);
    stream.synchronize()?;
    assert_eq!(calls(len), [const { Ok(1 << 26) }; 6]);
    Ok(())
}
