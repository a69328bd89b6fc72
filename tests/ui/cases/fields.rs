use reducible::prelude::*;

#[derive(Clone, Copy, Reducible, Monoid)]
struct Unmarked(f32);

#[derive(Clone, Copy, Reducible, Monoid)]
struct Unsuitable(#[monoid(xor)] f32);

#[derive(Clone, Copy, Reducible)]
struct Letter(char);

fn main() {}
