//! Built-ins and element-wise states leave a GPU's memory to others, and the automatic choice does so for any state.

use reducible::prelude::*;
use reducible::{Bitmap, Error, chain};

use crate::{Outcome, free_on_the_gpu, turn};

#[test]
#[ignore = "needs a GPU"]
fn large_states_reserve_nothing_on_the_gpu() -> Outcome {
    let _turn = turn();
    let items: Vec<_> = (0..1 << 16).map(|n| n as f32).collect();
    let uploaded = Engine::auto().upload(&items)?;
    let (before, cpu) = (free_on_the_gpu(), over(&items).on(&Engine::cpu()));

    let ranked = (LogSumExp, TopK::<512>);
    assert!(over(&uploaded).explain(ranked)?.is_gpu());
    assert_eq!(over(&uploaded).reduce(ranked)?, cpu.clone().reduce(ranked)?);

    // No thread can have a part of this state, because the item says which element it changes.
    let one_hot = device_fn!(|x: f32| {
        let mut all = [0.0; 1000];
        all[x as usize % 1000] = x;
        all
    });
    let wide = mapped(one_hot, Sum);
    over(&items).warm_up(wide)?;
    let choice = over(&items).explain(wide)?;
    assert!(choice.to_string().contains("would reserve"), "{choice}");
    assert_eq!(over(&uploaded).reduce(wide)?, cpu.reduce(wide)?);
    assert!(before.saturating_sub(free_on_the_gpu()) < 256 << 20);

    assert!(over(&uploaded).explain(Histogram::<256>::new(0.0..=1.0)?)?.is_gpu());
    assert!(over(&uploaded).map(device_fn!(|x: f32| x as f64)).explain(ExactSum)?.is_gpu());
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn built_ins_and_element_wise_states_reserve_little_of_the_gpu() -> Outcome {
    fn in_each_grouping<T: Reducible>(
        gpu: &Engine,
        item: T,
        reducer: impl Reducer<T>,
    ) -> Result<(), Error> {
        let (before, on_host) = (free_on_the_gpu(), vec![item; (2 << 20) / size_of::<T>()]);
        let parts = [gpu.upload(&on_host[..64])?, gpu.upload(&on_host[..9])?];
        let (items, keys, mask) = (&parts[0], [0_u8; 64], Bitmap::new(&[0x55; 8], 0, 64));
        over(&on_host).on(gpu).reduce(reducer)?;
        over(chain(&parts)).reduce(reducer)?;
        over(items).mask(mask).reduce(reducer)?;
        over(items).shape(&[8, 8]).axes(&[0]).reduce(reducer)?;
        over(items).segments(&[0, 9, 64]).reduce(reducer)?;
        over(items).mask(mask).by_key(&keys, 1).reduce(reducer)?;
        over(items).prefixes().reduce(reducer)?;
        over(items).windows(20).reduce(reducer)?;
        let mut running = RunningGroups::new(reducer);
        running.push(over(&parts[1]).by_key(&keys[..9], 1))?;
        running.push(over(items).by_key(&keys, 1))?;
        let taken = before.saturating_sub(free_on_the_gpu()) >> 20;
        assert!(taken <= 256, "{} takes {taken} MiB", std::any::type_name_of_val(&reducer));
        Ok(())
    }

    let (_turn, gpu) = (turn(), &Engine::cuda(0)?);
    in_each_grouping(gpu, [1_f32; 2048], Mean)?;
    in_each_grouping(gpu, [1_u8; 1024], Sum)?;
    in_each_grouping(gpu, [1_f64; 500], (Product, Last))?;
    in_each_grouping(
        gpu,
        [1_f32; 45],
        mapped(device_fn!(|x: [f32; 45]| x.map(|a| x.map(|b| a * b))), Sum),
    )?;
    in_each_grouping(gpu, 1_f64, ExactSum)?;
    in_each_grouping(gpu, 1_f32, Histogram::<1024>::new(0.0..=1.0)?)?;
    in_each_grouping(gpu, 1_f32, (Histogram::<512>::new(0.0..=1.0)?, Mean))?;
    in_each_grouping(gpu, 1_f32, TopK::<512>)?;
    Ok(in_each_grouping(gpu, 1_f32, TopK::<20>)?)
}
