//! The automatic choice leaves a GPU's memory to others.

use reducible::prelude::*;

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

    let wide = mapped(device_fn!(|x: f32| [x; 1000]), Last);
    over(&items).warm_up(wide)?;
    let choice = over(&items).explain(wide)?;
    assert!(choice.to_string().contains("would reserve"), "{choice}");
    assert_eq!(over(&uploaded).reduce(wide)?, cpu.reduce(wide)?);
    assert!(before.saturating_sub(free_on_the_gpu()) < 256 << 20);

    assert!(over(&uploaded).explain(Histogram::<256>::new(0.0..=1.0)?)?.is_gpu());
    assert!(over(&uploaded).map(device_fn!(|x: f32| x as f64)).explain(ExactSum)?.is_gpu());
    Ok(())
}
