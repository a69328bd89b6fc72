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
enum WithFields {
    Circle(f32),
}

#[derive(Clone, Copy, Reducible)]
#[repr(C, packed)]
struct Packed(u8, u32);

fn main() {}
