//! The automatic choice leaves a GPU's memory to others.

use reducible::prelude::*;

use crate::{Outcome, free_on_the_gpu, turn};

#[test]
#[ignore = "needs a GPU"]
fn a_long_top_k_reserves_nothing_on_the_gpu() -> Outcome {
    let _turn = turn();
    let items: Vec<_> = (0..1 << 16).map(|n| n as f32).collect();
    let uploaded = Engine::auto().upload(&items)?;
    let (before, expected) =
        (free_on_the_gpu(), over(&items).on(&Engine::cpu()).reduce(TopK::<512>)?);

    over(&items).warm_up(TopK::<512>)?;
    let choice = over(&items).explain(TopK::<512>)?;
    assert!(choice.to_string().contains("would reserve"), "{choice}");
    assert!(!over(&uploaded).explain(TopK::<512>)?.is_gpu());
    assert_eq!(over(&uploaded).reduce(TopK::<512>)?, expected);
    assert!(before.saturating_sub(free_on_the_gpu()) < 256 << 20);

    assert!(over(&uploaded).explain(Histogram::<256>::new(0.0..=1.0)?)?.is_gpu());
    assert!(over(&uploaded).map(device_fn!(|x: f32| x as f64)).explain(ExactSum)?.is_gpu());
    Ok(())
}
