//! A whole input's result on its way from a GPU, where the host does not wait for the kernel's end.

use reducible::Error;
use reducible::prelude::*;

on_each_engine! {
    fn no_result_is_that_of_an_earlier_call(engine) {
        let call = |thread: u64, turn: u64| {
            let (len, seed) = (turn * 97 % 20_000 + 1, thread << 32 | turn);
            let words = over(0..len).on(engine).map(device_fn!([seed] |n: u64| [seed, n, seed ^ 1]));
            assert_eq!(words.reduce(Last)?, [seed, len - 1, seed ^ 1]);
            let bins = over(0..len).on(engine).reduce(Histogram::<2>::new(0..=20_000)?)?;
            assert_eq!(bins.counts, [len.min(10_000), len.saturating_sub(10_000)].map(|n| n as usize));
            Ok::<_, Error>(())
        };
        std::thread::scope(|scope| {
            for thread in 0..4 {
                scope.spawn(move || (0..300).for_each(|turn| call(thread, turn).unwrap()));
            }
        });
    }

    fn a_queued_result_of_any_size_spares_its_neighbour(engine) {
        let (items, mut queue) = (engine.upload(&[[1_u8, 2, 3], [4, 5, 6]])?, engine.queue()?);
        let mut bytes = engine.upload(&[[9_u8; 3]; 2])?;
        queue.push(over(&items), Last, &mut bytes)?;
        let (items, mut long) = (engine.upload(&[[7_u16; 301]])?, engine.upload(&[[9_u16; 301]; 2])?);
        queue.push(over(&items), Last, &mut long)?;
        queue.wait()?;
        assert_eq!((bytes.to_vec()?, long.to_vec()?), (vec![[4, 5, 6], [9; 3]], vec![[7; 301], [9; 301]]));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_in_any_block_arrives_before_the_result_on_the_gpu() -> Result<(), Error> {
    const LEN: u32 = 1 << 18;
    let engine = Engine::cuda(0)?;
    let sum = |bad: u32| {
        over(0..LEN).on(&engine).map(device_fn!([bad] |n: u32| (n ^ bad) / (n ^ bad))).sum()
    };
    for bad in (0..LEN).step_by(997) {
        assert_eq!((sum(bad), sum(LEN)), (Err(Error::BadDivision), Ok(LEN.into())), "{bad}");
    }

    let (mut queue, mut greatest) = (engine.queue()?, engine.upload(&[0])?);
    let none = device_fn!(|n: u32| (n ^ 9000) / (n ^ 9000) > 1);
    queue.push(over(0..LEN).filter(none), Max, &mut greatest)?;
    assert_eq!(queue.wait(), Err(Error::BadDivision));
    Ok(())
}
