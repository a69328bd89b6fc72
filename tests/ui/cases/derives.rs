use reducible::prelude::*;

#[derive(Clone, Copy, Reducible, Monoid)]
struct Unknown(#[monoid(mean)] f32);

#[derive(Clone, Copy, Reducible, Monoid)]
struct Twice(
    #[monoid(min)]
    #[monoid(max)]
    f32,
);

#[derive(Clone, Copy, Reducible, Monoid)]
#[monoid(sum)]
struct OnTheStruct(f32);

#[derive(Clone, Copy, Reducible)]
#[repr(u8)]
enum Numbered {
    Circle(f32) = 4,
}

#[derive(Clone, Copy, Reducible)]
struct Timed {
    plain: std::time::Duration,
}

#[derive(Clone, Copy, Reducible)]
struct NoPod {
    #[reducible(as = [u64; 2])]
    time: std::time::Duration,
}

#[derive(Clone, Copy, Reducible)]
#[repr(C, packed)]
struct Packed(u8, u32);

fn main() {}
