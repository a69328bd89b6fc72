use reducible::prelude::*;

fn helper(x: f32) -> f32 {
    x
}

#[device]
fn calls_host_function(x: f32) -> f32 {
    helper(x)
}

#[derive(Clone, Copy, Reducible)]
struct Metres(f32);

impl Metres {
    fn feet(self) -> f32 {
        self.0 / 0.3048
    }
}

#[device]
fn calls_host_method(length: Metres) -> f32 {
    length.feet()
}

#[device]
fn collects(items: [u8; 4]) -> usize {
    items.into_iter().collect::<Vec<u8>>().len()
}

#[device]
fn sorts(mut items: [u8; 4]) -> u8 {
    items.sort();
    items[0]
}

#[device]
fn flattens(items: [[u8; 2]; 2]) -> usize {
    items.into_iter().flatten().count()
}

#[allow(non_camel_case_types)]
type real = f32;

#[device]
fn through_a_lower_case_alias(x: real) -> real {
    real::abs(x)
}

fn main() {}
