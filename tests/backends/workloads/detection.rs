//! The best detection of one class, over a threshold. The first of equals wins.

use fastrand::Rng;
use reducible::__private::fuse;
use reducible::prelude::*;

use super::{checked, draw};
use crate::harness::agree;

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Detection {
    class: u16,
    corners: [f32; 4],
    frame: u64,
    score: f32,
    is_cut_off: bool,
}

#[derive(Clone, Copy, Reducible)]
struct Best(Option<Detection>);

#[device]
impl Monoid for Best {
    fn identity() -> Self {
        Best(None)
    }

    fn combine(self, next: Self) -> Self {
        match (self.0, next.0) {
            (Some(first), Some(second)) if second.score > first.score => next,
            (first, second) => Best(first.or(second)),
        }
    }
}

fn detect(rng: &mut Rng) -> Detection {
    let (corners, score) = ([(); 4].map(|()| rng.f32()), f32::from(rng.u8(..50)) / 50.0);
    Detection { class: rng.u16(..8), corners, frame: rng.u64(..), score, is_cut_off: rng.bool() }
}

cases! {
    fn the_best_box(target) {
        let (detections, class, threshold) = (draw(5000, detect), 3, 0.25);
        let candidates = over(&detections).filter(device_fn!([class, threshold] |d: Detection| {
            d.class == class && (threshold..=1.0).contains(&d.score) && !d.is_cut_off
        }));
        let query = candidates.clone().map(device_fn!(|d: Detection| Best(Some(d))));
        agree(target, detect, fuse(&query, Combine));
        let Some(Best(best)) = checked(target, query, Combine, 0.0) else { return };

        let expected = detections.iter().find(|d| d.class == 3 && d.score == 0.98 && !d.is_cut_off);
        assert_eq!(best.as_ref(), expected);
        assert_eq!(candidates.max_by_key(device_fn!(|d: Detection| d.score)).ok(), best);
    }
}
