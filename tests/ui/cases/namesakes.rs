use reducible::prelude::*;

macro_rules! assert_eq {
    ($a:expr, $b:expr) => {
        assert!($a - $b < 1e-3)
    };
}

#[device]
fn another_macro_of_a_standard_name(x: f32) {
    assert_eq!(x, 0.1);
}

#[derive(Clone, Copy, Reducible)]
struct Metres(f32);

#[device]
impl Metres {
    fn into(self) -> f32 {
        self.0 * 100.0
    }
}

trait Plain: Sized {
    fn len(&self) -> usize {
        3
    }

    fn cast_signed(self) -> i32 {
        3
    }
}

impl Plain for std::ops::Range<u64> {}
impl Plain for i32 {}

#[device]
fn a_range_without_a_length(n: u64) -> usize {
    (n..2).len()
}

#[device]
fn a_number_that_is_signed(n: i32) -> i32 {
    n.cast_signed()
}

fn main() {}
