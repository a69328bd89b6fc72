//! The user's own cudarc slices and views.

use reducible::cudarc_0_19::cudarc::driver::CudaContext;
use reducible::prelude::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
#[ignore = "needs a GPU"]
fn slices_and_views_give_the_bits_of_the_cpu_on_the_gpu() -> Outcome {
    let host: Vec<f32> = (0..100_000).map(|i| (i as f32).sin()).collect();
    let expected = |range| over(&host[range]).on(&Engine::cpu()).reduce((Sum, ArgMax));
    let context = CudaContext::new(0)?;
    for stream in [context.default_stream(), context.per_thread_stream(), context.new_stream()?] {
        let mut slice = stream.clone_htod(&host)?;
        assert_eq!(over(&slice).reduce((Sum, ArgMax)), expected(0..100_000));
        assert_eq!(over(slice.slice(3..70_001)).reduce((Sum, ArgMax)), expected(3..70_001));
        assert_eq!(over(&slice.slice_mut(6..)).reduce((Sum, ArgMax)), expected(6..100_000));
        assert_eq!(over(slice.slice(5..5)).sum()?, 0.0);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn slices_and_views_take_results_on_the_gpu() -> Outcome {
    let context = CudaContext::new(0)?;
    let (own, other) = (context.new_stream()?, context.new_stream()?);
    let (items, offsets) = (own.clone_htod(&[1, 8, 3, 4, 5])?, other.clone_htod(&[0_u32, 2, 5])?);
    let mut results = other.clone_htod(&[-1; 5])?;
    over(&items).segments(&offsets).reduce_into(Max, &mut results)?;
    over(items.slice(1..))
        .shape(&[2, 2])
        .axes(&[0])
        .reduce_into(Min, &mut results.slice_mut(3..))?;
    assert_eq!(other.clone_dtoh(&results)?, [8, 5, -1, 4, 3]);

    let on_cpu = over(&[1, 2]).on(&Engine::cpu()).axes(&[]).reduce_into(Max, &mut results);
    assert!(matches!(on_cpu, Err(reducible::Error::WrongEngine { .. })));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_reduction_follows_a_write_from_another_stream_on_the_gpu() -> Outcome {
    let context = CudaContext::new(0)?;
    let (own, other) = (context.new_stream()?, context.new_stream()?);
    let ones = other.clone_htod(&vec![1_u8; 1 << 26])?;
    let mut slice = own.alloc_zeros::<u8>(1 << 26)?;
    for _ in 0..10 {
        other.memcpy_dtod(&ones, &mut slice)?;
        assert_eq!(over(&slice).sum()?, 1 << 26);
        other.memset_zeros(&mut slice)?;
        assert_eq!(over(&slice).sum()?, 0);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn threads_with_a_stream_each_share_no_scratch_on_the_gpu() -> Outcome {
    let context = CudaContext::new(0)?;
    std::thread::scope(|scope| {
        for value in 1..=4_u32 {
            let slice = context.new_stream()?.clone_htod(&vec![value; 1 << 22])?;
            scope.spawn(move || {
                for _ in 0..500 {
                    assert_eq!(over(&slice).sum(), Ok(u64::from(value) << 22));
                }
            });
        }
        Ok(())
    })
}
