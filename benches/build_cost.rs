//! A user's program with ten derived types and twenty reductions. The time to rebuild it is the figure:
//!
//! ```sh
//! cargo build --release --bench build_cost && touch benches/build_cost.rs
//! time cargo build --release --bench build_cost
//! ```

use std::hint::black_box;

use reducible::Error;
use reducible::prelude::*;

#[derive(Clone, Copy, Default, Reducible)]
struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    mass: f32,
}

#[derive(Clone, Copy, Default, Reducible)]
struct Trade {
    time: u64,
    price: f64,
    volume: u32,
    is_buy: bool,
}

#[derive(Clone, Copy, Default, Reducible)]
struct Pixel {
    red: u8,
    green: u8,
    blue: u8,
}

#[derive(Clone, Copy, Default, Reducible)]
struct Detection {
    rectangle: [f32; 4],
    score: f32,
    class: u32,
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Bounds {
    #[monoid(min)]
    lo: [f32; 3],
    #[monoid(max)]
    hi: [f32; 3],
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Totals {
    #[monoid(sum)]
    mass: f32,
    #[monoid(sum)]
    momentum: [f32; 3],
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Bar {
    #[monoid(first)]
    open: Option<f64>,
    #[monoid(max)]
    high: f64,
    #[monoid(min)]
    low: f64,
    #[monoid(last)]
    close: Option<f64>,
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Channels {
    #[monoid(sum)]
    sums: [u64; 3],
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Stats {
    #[monoid(min)]
    lo: f32,
    #[monoid(max)]
    hi: f32,
    #[monoid(sum)]
    sum: f32,
    #[monoid(sum)]
    squares: f32,
}

#[derive(Clone, Copy, Default, Reducible)]
struct Affine {
    a: f32,
    b: f32,
}

#[device]
impl Monoid for Affine {
    fn identity() -> Self {
        Affine { a: 1.0, b: 0.0 }
    }

    fn combine(self, next: Self) -> Self {
        Affine { a: self.a * next.a, b: self.b * next.a + next.b }
    }
}

fn items<T: Clone + Default>() -> Vec<T> {
    black_box(vec![T::default(); 1000])
}

fn main() -> Result<(), Error> {
    let (xs, ys, counts) = (items::<f32>(), items::<f64>(), items::<i32>());
    let (particles, trades) = (items::<Particle>(), items::<Trade>());
    let (pixels, detections) = (items::<Pixel>(), items::<Detection>());

    black_box(over(&xs).sum()?);
    black_box(over(&xs).min()?);
    black_box(over(&xs).argmax()?);
    black_box(over(&xs).reduce(NormL2)?);
    black_box(over(&ys).reduce((Mean, Variance::SAMPLE))?);
    black_box(over(&ys).skip_nan().max()?);
    black_box(over(&counts).sum()?);
    black_box(over((&xs, &xs)).map(device_fn!(|(a, b): (f32, f32)| a * b)).sum()?);
    black_box(over(&xs).shape(&[10, 100]).axes(&[1]).sum()?);
    black_box(over(&ys).by_key(&counts, 4).sum()?);

    let bounds = device_fn!(|p: Particle| Bounds { lo: p.position, hi: p.position });
    black_box(over(&particles).map(bounds).combine()?);
    let totals = device_fn!(|p: Particle| {
        let [x, y, z] = p.velocity;
        Totals { mass: p.mass, momentum: [p.mass * x, p.mass * y, p.mass * z] }
    });
    black_box(over(&particles).map(totals).combine()?);
    let bar = device_fn!(|t: Trade| {
        Bar { open: Some(t.price), high: t.price, low: t.price, close: Some(t.price) }
    });
    black_box(over(&trades).map(bar).combine()?);
    let buys = over(&trades).filter(device_fn!(|t: Trade| t.is_buy));
    black_box(buys.map(device_fn!(|t: Trade| t.volume)).sum()?);
    black_box(over(&trades).min_by_key(device_fn!(|t: Trade| t.time))?);
    let channels =
        device_fn!(|p: Pixel| Channels { sums: [p.red as u64, p.green as u64, p.blue as u64] });
    black_box(over(&pixels).map(channels).combine()?);
    black_box(over(&detections).max_by_key(device_fn!(|d: Detection| d.score))?);
    black_box(over(&detections).filter(device_fn!(|d: Detection| d.class == 1)).count()?);
    let stats = device_fn!(|x: f32| Stats { lo: x, hi: x, sum: x, squares: x * x });
    black_box(over(&xs).map(stats).combine()?);
    black_box(over(&items::<Affine>()).combine()?);
    Ok(())
}
