use reducible::prelude::*;

fn main() {
    let limit = 1.0_f32;
    let _ = over(&[2.0]).filter(device_fn!(|x: f32| x > limit));

    let name = String::new();
    let _ = over(&[2.0]).filter(device_fn!([name] |x: f32| x > 0.0));
}
