//! Enums with fields, and fields of other crates' types.

use bytemuck::{Pod, Zeroable};
use reducible::prelude::*;

use crate::harness::{inputs, pairs, same_function};

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Reducible)]
enum Shape {
    Point,
    Disc(f32),
    Frame { width: f32, holes: [u8; 2] },
    Triple(u8, Option<u64>, i16),
}

#[device]
impl Shape {
    fn of((x, n): (f32, u64)) -> Self {
        match n % 4 {
            0 => Self::Point,
            1 => Self::Disc(x),
            2 => Shape::Frame { holes: [n as u8 >> 6, 1], width: x.floor() },
            _ => Shape::Triple(n as u8 >> 7, (n & 4 == 0).then_some(n % 3), -1),
        }
    }
}

#[derive(Clone, Copy, Debug, Reducible)]
enum Either<L, R> {
    Left(L),
    Right(R),
}

#[derive(Clone, Copy, Debug, Reducible)]
enum Namesakes {
    Some(f32),
    None,
}

#[derive(Clone, Copy, Debug, Reducible)]
enum Only {
    One { value: u64 },
}

/// Stands for another crate's type. Its fields have the names of [`Halves`], in the other order.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Outside {
    high: u16,
    low: u16,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable, Reducible)]
#[repr(C)]
struct Halves {
    low: u16,
    high: u16,
}

#[derive(Clone, Copy, Debug, Reducible)]
struct Tagged {
    tag: u8,
    #[reducible(as = Halves)]
    outside: Outside,
}

#[derive(Clone, Copy, Debug, Reducible)]
enum Kept {
    Nothing,
    Outside(#[reducible(as = Halves)] Outside),
}

cases! {
    fn variants_are_built_and_matched(target) {
        same_function(target, &inputs(), device_fn!(|input: (f32, u64)| {
            let shape = Shape::of(input);
            let size = match shape {
                Shape::Point => 0.0,
                Shape::Disc(radius) if radius < 0.0 => -1.0,
                Shape::Disc(size) | Shape::Frame { width: size, holes: [0 | 1, _] } => size,
                Shape::Frame { holes, .. } => f32::from(holes[0]),
                Shape::Triple(.., Some(n), last) => n as f32 + f32::from(last),
                Shape::Triple(first, ..) => f32::from(first),
            };
            (shape, size, matches!(shape, Shape::Triple(1, None, _)))
        }));
    }

    fn a_variant_changes_through_references(target) {
        same_function(target, &inputs(), device_fn!(|(x, n): (f32, u64)| {
            let mut shapes = [Shape::of((x, n)), Shape::of((x, n >> 2)), const { Shape::Disc(0.5) }];
            for shape in &mut shapes {
                match shape {
                    Shape::Disc(radius) => *radius += x,
                    Shape::Frame { holes, .. } if holes[0] > 1 => holes[1] = 9,
                    Shape::Triple(..) => *shape = Shape::Point,
                    _ => {}
                }
            }
            let Shape::Disc(radius) = shapes[n as usize % 3] else { return (shapes, None) };
            (shapes, Some(radius))
        }));
    }

    fn variants_compare_as_the_derives_do(target) {
        same_function(target, &pairs(&inputs()[..24]), device_fn!(|(a, b): ((f32, u64), (f32, u64))| {
            let (a, b) = (Shape::of(a), Shape::of(b));
            [a == b, a != b, a < b, a >= b, Some(a) <= Some(b), a == Shape::Point]
        }));
    }

    fn generic_enums_nest(target) {
        same_function(target, &inputs(), device_fn!(|(x, n): (f32, u64)| {
            let Only::One { value } = Only::One { value: n / 2 };
            let inner = if x < 0.0 { Either::Left(x) } else { Either::<f32, ()>::Right(()) };
            let outer = if value % 2 == 0 { Either::Left(inner) } else { Either::Right(Shape::of((x, n))) };
            (outer, if let Either::Left(Either::Left(x)) = outer { x } else { 1.0 })
        }));
    }

    fn variants_may_have_the_names_of_options(target) {
        same_function(target, &inputs(), device_fn!(|(x, _): (f32, u64)| {
            match if x < 0.0 { Namesakes::Some(x) } else { Namesakes::None } {
                Namesakes::Some(x) => Option::Some(x),
                Namesakes::None => None,
            }
        }));
    }

    fn a_function_of_the_users_may_be_called_cast(target) {
        #[device]
        fn cast(x: f32) -> i8 {
            x as i8
        }
        same_function(target, &inputs(), device_fn!(|(x, _): (f32, u64)| cast(x)));
    }

    fn a_foreign_field_is_copied_and_cast(target) {
        let tagged = |(_, n): (f32, u64)| Tagged { tag: n as u8, outside: bytemuck::cast((n >> 8) as u32) };
        same_function(target, &Vec::from_iter(inputs().into_iter().map(tagged)), device_fn!(|item: Tagged| {
            let (outside, halves): (_, Halves) = (Kept::Outside(item.outside), bytemuck::cast(item.outside));
            (if item.tag < 99 { outside } else { Kept::Nothing }, halves.low, Tagged { tag: 1, ..item })
        }));
    }
}

#[test]
fn what_may_mean_another_variant_or_field_is_refused() {
    use Shape::{Disc as Triple, Frame};

    fn refusal<F: reducible::Function<Tagged>>(function: F) -> String {
        reducible::check::cuda_source(over(&[] as &[Tagged]).map(function), Optional(Last))
            .unwrap_err()
            .to_string()
    }
    for text in [
        refusal(device_fn!(|_item: Tagged| Triple(1.0))),
        refusal(device_fn!(|_item: Tagged| matches!(Shape::Point, Triple(_)))),
        refusal(device_fn!(|_item: Tagged| matches!(Shape::Point, Frame { .. }))),
    ] {
        assert!(text.contains("write it as `Shape::Point` is"), "{text}");
    }
    assert!(refusal(device_fn!(|item: Tagged| item.outside.low)).contains("no field `low`"));
    assert!(
        refusal(device_fn!(|item: Tagged| -> u32 { bytemuck::cast(item.outside) }))
            .contains("that very type")
    );
}
