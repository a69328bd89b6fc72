//! Each row's absmax, and the error of a round trip through `i8` at that scale.

use reducible::__private::fuse;
use reducible::prelude::*;

use super::{assert_close, checked, draw};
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
        let scales: Vec<f32> = weights.chunks(WIDTH).map(|row| over(row).reduce(AbsMax).unwrap() / 127.0).collect();
        let query = over((0..weights.len(), &weights)).map(device_fn!([scales] |(at, weight): (usize, f32)| {
            let error = round_trip(weight, scales[at / WIDTH % scales.len()]) - weight;
            Loss { worst: error.abs(), squares: error.powi(2) }
        }));
        agree_over(target, |rng, len| ((), (0..len).map(|_| rng.f32() - 0.5).collect::<Vec<_>>()), fuse(&query, Combine));
        let Some(loss) = checked(target, query, Combine, 1e-5) else { return };

        let mut errors = Vec::new();
        for row in weights.chunks(WIDTH) {
            let absmax = row.iter().fold(0.0, |most, weight| weight.abs().max(most));
            assert_eq!(checked(target, over(row), AbsMax, 0.0), Some(absmax));
            errors.extend(row.iter().map(|&weight| (round_trip(weight, absmax / 127.0) - weight).abs()));
        }
        assert_close(loss.squares.into(), errors.iter().map(|&error| f64::from(error).powi(2)).sum(), 1e-5);
        assert_eq!(Some(loss.worst), errors.into_iter().reduce(f32::max));
    }
}
