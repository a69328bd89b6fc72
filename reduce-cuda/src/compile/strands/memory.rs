//! What the locals hold on one path through traced code, and how two paths join.

use std::rc::Rc;

use reduce_core::data::{Shape, Type, Value};
use reduce_core::device::ir::Primitive;

use super::terms::{Term, Terms};
use crate::compile::layout::Layout;

/// One scalar or reference of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// Nothing has been stored, or a null reference has.
    Unset,
    Scalar(Term),
    Reference(Target),
    /// A reference whose target depends on the data.
    Unknown,
}

/// Where a value lies, with its length if it is a slice.
#[derive(Clone, Copy, PartialEq)]
pub struct Target {
    pub start: Start,
    pub len: Option<Term>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// The number of a local among those of all calls, and of a cell in it.
    Local(usize, usize),
    /// The number of a constant table, and of a cell in it.
    Table(usize, usize),
    /// An address within a slice that the reducer has captured, and the length of that.
    Address(Term, Term),
}

/// The offset and the type of each cell of a value.
pub fn cells_of(ty: Type) -> Vec<(usize, Type)> {
    let moved = |inner: &[(usize, Type)], by: usize| {
        Vec::from_iter(inner.iter().map(|&(offset, ty)| (by + offset, ty)))
    };
    match *ty.shape {
        _ if ty.references > 0 => vec![(0, ty)],
        Shape::Scalar(_) => vec![(0, ty)],
        Shape::Array(element, len) => {
            let (inner, size) = (cells_of(element), Layout::of(element).size);
            (0..len).flat_map(|number| moved(&inner, number * size)).collect()
        }
        _ => (Layout::of(ty).members.iter())
            .flat_map(|member| moved(&cells_of(member.ty), member.offset))
            .collect(),
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Condition {
    test: Term,
    holds: bool,
    /// Whether this condition and all earlier ones are met.
    all: Term,
}

#[derive(Clone, Default)]
pub struct Path {
    conditions: Vec<Condition>,
    /// The locals of all calls. Paths share each until one of them writes to it.
    pub locals: Vec<Option<Rc<Vec<Cell>>>>,
}

impl Path {
    /// The number of tests that have led here.
    pub fn depth(&self) -> usize {
        self.conditions.len()
    }

    /// Forgets all tests but the first `depth`.
    pub fn forget(&mut self, depth: usize) {
        self.conditions.truncate(depth);
    }

    /// The term that is true on this path, unless every run takes it.
    pub fn guard(&self) -> Option<Term> {
        self.conditions.last().map(|last| last.all)
    }

    /// The outcome of a test that has led here.
    pub fn outcome(&self, test: Term) -> Option<bool> {
        self.conditions.iter().rfind(|known| known.test == test).map(|known| known.holds)
    }

    pub fn assuming(mut self, terms: &mut Terms, test: Term, holds: bool) -> Self {
        let all = both(terms, self.guard(), test, holds);
        self.conditions.push(Condition { test, holds, all });
        self
    }

    /// The path that continues this one and an `other`.
    pub fn join(mut self, terms: &mut Terms, mut other: Self) -> Self {
        let common =
            self.conditions.iter().zip(&other.conditions).take_while(|(a, b)| a == b).count();
        let [own, others] = [&mut self, &mut other].map(|path| path.conditions.split_off(common));
        let mut all_of = |rest: &[Condition]| {
            let all =
                rest.iter().fold(None, |all, next| Some(both(terms, all, next.test, next.holds)));
            all.expect("two paths differ in a test")
        };
        let test = match (&own[..], &others[..]) {
            ([a], [b]) if a.test == b.test => {
                if !a.holds {
                    std::mem::swap(&mut self, &mut other);
                }
                a.test
            }
            _ => {
                let tests = [all_of(&own), all_of(&others)];
                let either = terms.apply(Primitive::BitOr, &tests, bool::TYPE);
                self = self.assuming(terms, either, true);
                tests[0]
            }
        };
        for (own, other) in self.locals.iter_mut().zip(other.locals) {
            match (own, other) {
                (Some(own), Some(other)) if !Rc::ptr_eq(own, &other) => {
                    for (own, &other) in Rc::make_mut(own).iter_mut().zip(&*other) {
                        *own = match (*own, other) {
                            (only, Cell::Unset) | (Cell::Unset, only) => only,
                            (a, b) if a == b => a,
                            (Cell::Scalar(a), Cell::Scalar(b)) => {
                                Cell::Scalar(terms.select(test, a, b))
                            }
                            _ => Cell::Unknown,
                        };
                    }
                }
                (own @ None, other) => *own = other,
                _ => {}
            }
        }
        self
    }
}

/// Whether any `earlier` term is true, and a `test` has the outcome `holds`.
fn both(terms: &mut Terms, earlier: Option<Term>, test: Term, holds: bool) -> Term {
    let own = if holds { test } else { terms.apply(Primitive::Not, &[test], bool::TYPE) };
    earlier.map_or(own, |earlier| terms.apply(Primitive::BitAnd, &[earlier, own], bool::TYPE))
}
