use std::ops::Add;

use reducible::prelude::*;

#[derive(Clone, Copy, Reducible)]
struct Metres(f32);

#[device]
fn passes_a_constructor(xs: [f32; 2]) -> [Metres; 2] {
    xs.map(Metres)
}

#[device]
fn names_a_comparison(x: f32, y: f32) -> bool {
    x.lt(&y)
}

#[device]
fn names_an_operator(xs: [f32; 2]) -> f32 {
    xs.into_iter().fold(0.0, Add::add)
}

#[device]
fn takes_an_iterator(xs: impl Iterator<Item = f32>) -> f32 {
    xs.sum()
}

#[device]
fn indexes_by_a_range(xs: [f32; 4]) {
    let range = 1..3;
    let _middle = &xs[range];
}

impl Metres {
    fn captures_itself(self) {
        device_fn!([self] |x: f32| x * self.0);
    }
}

fn lacks_the_bound<T: Reducible + reducible::num_traits::Float>(xs: &[T]) {
    over(xs).sum();
    over(xs).max();
    over(xs).reduce(NormL2);
}

#[device]
fn depends_on_the_platform(v: glam::Vec3A) -> f32 {
    v.length()
}

fn main() {}
