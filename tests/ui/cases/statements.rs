use reducible::prelude::*;

#[device]
fn heap(x: f32) -> f32 {
    vec![x][0]
}

#[device]
fn prints(x: f32) {
    println!("{x}");
}

#[device]
fn text() -> usize {
    "abc".len()
}

#[device]
fn unsafety(x: &f32) -> f32 {
    unsafe { *(x as *const f32) }
}

#[device]
fn dynamic(step: &dyn Fn(f32) -> f32) -> f32 {
    step(1.0)
}

macro_rules! twice {
    ($x:expr) => {
        $x + $x
    };
}

#[device]
fn own_macro(x: f32) -> f32 {
    twice!(x)
}

#[device]
fn rest(items: [u8; 3]) -> [u8; 2] {
    let [_, rest @ ..] = items;
    rest
}

#[device]
struct Misplaced;

fn main() {
    let _ = over(&[1.0]).map(device_fn!(|x| x * 2.0));
}
