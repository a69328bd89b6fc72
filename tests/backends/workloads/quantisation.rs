//! Each row's absmax, and the error of a round trip through `i8` at that scale.

use reducible::__private::fuse;
use reducible::prelude::*;

use super::{assert_close, checked, draw, engine};
use crate::harness::agree_over;

const WIDTH: usize = 384;

#[derive(Clone, Copy, Reducible, Monoid)]
struct Loss {
    #[monoid(max)]
    worst: f32,
    #[monoid(sum)]
    squares: f32,
}

#[device]
fn round_trip(weight: f32, scale: f32) -> f32 {
    let stored = (weight / scale).round().clamp(-127.0, 127.0) as i8;
    f32::from(stored) * scale
}

cases! {
    fn the_loss_to_int8(target) {
        let weights = draw(12 * WIDTH, |rng| (rng.f32() - 0.5).powi(3));
        let engine = engine(target).unwrap_or_else(Engine::cpu);
        let absmax = over(&weights).on(&engine).shape(&[12, WIDTH]).axes(&[1]).reduce(AbsMax).unwrap();
        let scales: Vec<f32> = absmax.iter().map(|absmax| absmax / 127.0).collect();
        let query = over((0..weights.len(), &weights)).map(device_fn!([scales] |(at, weight): (usize, f32)| {
            let error = round_trip(weight, scales[at / WIDTH % scales.len()]) - weight;
            Loss { worst: error.abs(), squares: error.powi(2) }
        }));
        agree_over(target, |rng, len| ((), (0..len).map(|_| rng.f32() - 0.5).collect::<Vec<_>>()), fuse(&query, Combine));
        if checked(target, query.clone(), Combine, 1e-5).is_none() {
            return;
        }

        let losses = query.on(&engine).shape(&[12, WIDTH]).axes(&[1]).combine().unwrap();
        assert_eq!(losses.len(), 12);
        for (row, loss) in weights.chunks(WIDTH).zip(losses) {
            let scale = row.iter().fold(0.0, |most, weight| weight.abs().max(most)) / 127.0;
            let errors = row.iter().map(|&weight| (round_trip(weight, scale) - weight).abs());
            assert_close(loss.squares.into(), errors.clone().map(|error| f64::from(error).powi(2)).sum(), 1e-5);
            assert_eq!(Some(loss.worst), errors.reduce(f32::max));
        }
    }
}
