//! `Any`, `All`, and the bitwise and, or and xor.

use reduce_derive::Reducible;

use crate::algebra::descriptor::Descriptor;
use crate::algebra::monoid::Merge;

/// Whether any `bool` is true. No items give `false`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Any;

/// Whether every `bool` is true. No items give `true`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct All;

/// The bits that every integer or `bool` has. No items give all ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct BitAnd;

/// The bits that any integer or `bool` has. No items give 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct BitOr;

/// The bits that an odd number of the integers or `bool`s have. No items give 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct BitXor;

of_terms!([] Any: |item: bool| -> bool { item } by BitOr;
    const __DESCRIPTOR: Descriptor = Descriptor::settling::<bool>(true);
);
of_terms!([] All: |item: bool| -> bool { item } by BitAnd;
    const __DESCRIPTOR: Descriptor = Descriptor::settling::<bool>(true);
);
of_terms!([T: Merge<BitAnd>] BitAnd: |item: T| -> T { item } by BitAnd);
of_terms!([T: Merge<BitOr>] BitOr: |item: T| -> T { item } by BitOr);
of_terms!([T: Merge<BitXor>] BitXor: |item: T| -> T { item } by BitXor);
