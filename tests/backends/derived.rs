//! Derived monoids: every operator, and every form of struct.

use std::marker::PhantomData;

use fastrand::Rng;
use reducible::__private::fuse;
use reducible::half::{bf16, f16};
use reducible::num_complex::Complex32;
use reducible::prelude::*;

use crate::harness::agree;
use crate::samples::{Sample, any};

#[derive(Clone, Copy, Reducible, Monoid)]
struct Bounds {
    #[monoid(min)]
    lo: [f32; 3],
    #[monoid(max)]
    hi: [f32; 3],
    #[monoid(sum)]
    n: u64,
}

/// rustc reorders these fields and pads them.
#[derive(Clone, Copy, Reducible, Monoid)]
struct Padded {
    #[monoid(xor)]
    parity: bool,
    #[monoid(sum)]
    total: f64,
    #[monoid(product)]
    odd: u8,
    #[monoid(max)]
    top: i16,
}

fn padded(rng: &mut Rng) -> Padded {
    Padded { parity: any(rng), total: any(rng), odd: u8::factor(rng), top: any(rng) }
}

/// These keep their order, with a gap after each narrow one.
#[derive(Clone, Copy, Reducible, Monoid)]
#[repr(C, align(32))]
struct Gaps(#[monoid(sum)] u8, #[monoid(sum)] f32, #[monoid(min)] u8, #[monoid(sum)] i128);

#[derive(Clone, Copy, Reducible, Monoid)]
struct Bitwise {
    #[monoid(and)]
    all: u64,
    #[monoid(or)]
    some: i32,
    #[monoid(xor)]
    odd: [[u8; 2]; 3],
    #[monoid(and)]
    every: bool,
    #[monoid(or)]
    any: bool,
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Ends<T> {
    #[monoid(first)]
    first: Option<T>,
    #[monoid(last)]
    last: Option<T>,
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Totals<T, const N: usize> {
    #[monoid(sum)]
    sums: [T; N],
    #[monoid(product)]
    product: T,
}

fn totals<T: Sample, const N: usize>(rng: &mut Rng) -> Totals<T, N> {
    Totals { sums: any(rng), product: T::factor(rng) }
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Nothing;

#[derive(Clone, Copy, Reducible, Monoid)]
struct Nested<M> {
    inner: M,
    pair: (Padded, Nothing),
    several: [Totals<i16, 1>; 2],
    empty: Totals<f32, 0>,
}

/// Nearly all padding.
#[derive(Clone, Copy, Reducible, Monoid)]
#[repr(align(1024))]
struct Sparse(#[monoid(sum)] f32);

/// A marker, which is not `Reducible` itself.
#[derive(Clone, Copy)]
struct Metres;

#[derive(Clone, Copy, Reducible)]
struct Length<Unit>(f32, PhantomData<Unit>);

/// Names that C++ could not take as they are.
#[derive(Clone, Copy, Reducible)]
struct Größe {
    r#struct: u32,
    größe: u16,
    _0: u8,
    marker: PhantomData<f32>,
}

cases! {
    fn bounds(target) {
        let query = over([[0.0; 3]; 0]).map(device_fn!(|p: [f32; 3]| Bounds { lo: p, hi: p, n: 1 }));
        agree(target, any, fuse(&query, Combine));
    }

    fn padding(target) {
        agree(target, padded, Combine);
        agree(target, |rng| Gaps(any(rng), any(rng), any(rng), any(rng)), Combine);
    }

    fn odd_layouts(target) {
        agree(target, |rng| Sparse(any(rng)), Combine);
        let query = over([Length(0.0, PhantomData)]).map(device_fn!(|l: Length<Metres>| l.0));
        agree(target, |rng| Length(any(rng), PhantomData), fuse(&query, Sum));
    }

    fn bitwise(target) {
        let sample = |rng: &mut Rng| {
            let rare = u64::from(rng.u32(..300) == 0) << rng.u32(..64);
            Bitwise { all: !rare, some: rare as i32, odd: any(rng), every: rare == 0, any: rare > 1 << 40 }
        };
        agree(target, sample, Combine);
    }

    fn first_and_last(target) {
        let query = over([0; 0]).map(device_fn!(|x: u32| {
            let rare = if x % 50 == 7 { Some((x, x > 1 << 31)) } else { None };
            Ends { first: rare, last: rare }
        }));
        agree(target, any, fuse(&query, Combine));
    }

    fn generic(target) {
        agree(target, totals::<f16, 2>, Combine);
        agree(target, totals::<bf16, 1>, Combine);
        agree(target, totals::<Complex32, 2>, Combine);
        agree(target, totals::<i8, 4>, Combine);
    }

    fn nested(target) {
        let sample = |rng: &mut Rng| Nested {
            inner: totals::<f32, 2>(rng),
            pair: (padded(rng), Nothing),
            several: [totals(rng), totals(rng)],
            empty: totals(rng),
        };
        agree(target, sample, Combine);
    }

    fn foreign_names(target) {
        let sample = |rng: &mut Rng| Größe { r#struct: any(rng), größe: any(rng), _0: any(rng), marker: PhantomData };
        let query = over([sample(&mut Rng::new())])
            .map(device_fn!(|g: Größe| g.r#struct ^ g.größe as u32 ^ g._0 as u32));
        agree(target, sample, fuse(&query, Sum));
    }
}

#[test]
fn any_order_follows_from_the_fields() {
    let found = [
        Bounds::ANY_ORDER,
        Bitwise::ANY_ORDER,
        Totals::<i8, 4>::ANY_ORDER,
        Totals::<f32, 4>::ANY_ORDER,
        Ends::<u8>::ANY_ORDER,
        Nested::<Bounds>::ANY_ORDER,
    ];
    assert_eq!(found, [true, true, true, false, false, false]);
}
