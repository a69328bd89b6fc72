//! Whatever queued work uses can be dropped, or forgotten, before that work has run.

use reducible::prelude::*;

use crate::{Outcome, turn};

const LEN: usize = 1 << 16;

/// New buffers take the place of the dropped ones, with other items.
fn in_any_order(open: fn() -> Engine, delay: u64) -> Outcome {
    let _turn = turn();
    for forgets in [false, true] {
        let (engine, other) = (open(), open());
        let (xs, keys) = (other.upload(&vec![2_u32; LEN])?, other.upload(&vec![1_u8; LEN])?);
        let (mut lost, mut sums) = (other.upload(&[0])?, other.upload(&[0; 2])?);
        let (mut queue, mut kept) = (engine.queue()?, engine.upload(&[0])?);
        // The first turn compiles.
        for delay in [1, delay] {
            let slow = over(0..delay).map(device_fn!(|n: u64| n % 1_000_003));
            queue.push(slow, WrappingSum, &mut lost)?;
            queue.push(over(&xs), Sum, &mut lost)?;
            queue.push(over(&xs).by_key(&keys, 2), Sum, &mut sums)?;
            queue.push(over(&xs), Count, &mut kept)?;
        }
        drop((engine, xs, keys, lost));
        if forgets {
            std::mem::forget(queue)
        } else {
            drop(queue)
        }
        let others = [other.upload(&vec![7_u32; LEN])?, other.upload(&[7; 2])?];
        drop(other);
        assert_eq!((sums.to_vec()?, kept.to_vec()?), (vec![0, 2 * LEN as u64], vec![LEN]));
        assert_eq!([over(&others[0]).sum()?, over(&others[1]).sum()?], [7 * LEN as u64, 14]);
    }
    Ok(())
}

#[test]
fn buffers_outlive_their_engine_on_the_cpu() -> Outcome {
    in_any_order(Engine::cpu, 9)
}

#[test]
#[ignore = "needs a GPU"]
fn queued_work_outlives_its_engine_and_buffers_on_the_gpu() -> Outcome {
    in_any_order(|| Engine::cuda(0).unwrap(), 1 << 31)
}
