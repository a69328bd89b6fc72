//! Comparisons: by a `#[device]` impl, or field by field as the derives do it.

use std::cmp::Ordering;

use super::matrix::is_matrix;
use super::{Flow, Lowering};
use crate::data::{Shape, Type, Value};
use crate::device::ir::{Operation, Place, Primitive};
use crate::device::twin::overload::Operator;
use crate::device::twin::{Callee, Derivable, Fact, Twin};

/// One comparison of two values, and of all that lies within them.
#[derive(Clone, Copy)]
struct Comparison {
    /// The comparison operator whose result is wanted.
    relation: Primitive,
    /// The trait whose impls decide. Without one, any type is compared field by field.
    by: Option<Derivable>,
}

impl Lowering<'_> {
    /// Lowers one of the six comparison operators.
    pub(super) fn compare(
        &mut self,
        relation: Primitive,
        fact: usize,
        operands: Vec<Place>,
    ) -> Flow<Place> {
        let [a, b] = [0, 1].map(|side| operands[side].clone());
        let by = match relation {
            Primitive::Eq | Primitive::Ne => Derivable::PartialEq,
            _ => Derivable::PartialOrd,
        };
        let comparison = Comparison { relation, by: Some(by) };
        match *self.fact(fact) {
            Fact::Callee(twin) => {
                let verdict = self.apply(twin, (twin.emit)()?, vec![a.peeled(), b.peeled()])?;
                self.read_verdict(relation, verdict)
            }
            _ => self.lexicographic(comparison, a, b),
        }
    }

    /// Lowers the test of whether the `cmp` of two values has this relation to `Equal`.
    pub(super) fn compare_totally(
        &mut self,
        relation: Primitive,
        operands: Vec<Place>,
    ) -> Flow<Place> {
        let [a, b] = [0, 1].map(|side| operands[side].clone());
        self.lexicographic(Comparison { relation, by: Some(Derivable::Ord) }, a, b)
    }

    /// Lowers a comparison that ignores all impls, as a pattern does.
    pub(super) fn by_fields(&mut self, relation: Primitive, a: Place, b: Place) -> Flow<Place> {
        self.lexicographic(Comparison { relation, by: None }, a, b)
    }

    /// Lowers the test of whether `verdict`, the result of `eq`, `partial_cmp` or `cmp`, satisfies
    /// the relation.
    fn read_verdict(&mut self, relation: Primitive, verdict: Place) -> Flow<Place> {
        match verdict.ty.shape {
            Shape::Scalar(_) if relation == Primitive::Eq => Ok(verdict),
            Shape::Scalar(_) => self.primitive(Primitive::Not, vec![verdict], bool::TYPE),
            Shape::Option(_) => {
                let (is_some, order) = self.option(verdict)?;
                let holds = self.read_verdict(relation, order)?;
                self.test(Primitive::BitAnd, &is_some, &holds)
            }
            _ => {
                let equal = self.scalar(Ordering::TYPE, 0);
                self.by_fields(relation, verdict, equal)
            }
        }
    }

    /// Lowers a lexicographic comparison, in which the first parts that differ decide.
    fn lexicographic(&mut self, comparison: Comparison, a: Place, b: Place) -> Flow<Place> {
        let relation = comparison.relation;
        if let (Shape::Scalar(_), Shape::Scalar(_)) = (a.ty.shape, b.ty.shape) {
            return self.test(relation, &a.peeled(), &b.peeled());
        }
        let exit = self.exits.len();
        self.breakable(None, |lowering| {
            lowering.leave_at_difference(comparison, a, b, exit)?;
            let of_equals = matches!(relation, Primitive::Eq | Primitive::Le | Primitive::Ge);
            Ok(lowering.scalar(bool::TYPE, of_equals.into()))
        })
    }

    /// Returns the `#[device]` impl that compares `a` with `b`, or `None` if the derived one does.
    fn own_impl(&self, by: Derivable, a: Type, b: Type) -> Flow<Option<(Twin, Callee)>> {
        if is_matrix(a) && by != Derivable::PartialEq {
            return self
                .refuse("nalgebra's matrices are ordered only in part: compare their elements");
        }
        if a.origin().is_none_or(|origin| !origin.is_derived) {
            return Ok(None);
        }
        // An impl between a value and a reference is the user's own, whatever else is derived.
        if a != b {
            return self.refuse(format!("`{a}` is compared with `{b}`: add `#[device]` to that impl, and compare them directly"));
        }
        let operator = match by {
            Derivable::PartialEq => Operator::PartialEq,
            Derivable::PartialOrd => Operator::PartialOrd,
            _ => Operator::Ord,
        };
        match self.find_overload(operator, &[Type::of(a.shape).borrowed(); 2], None)? {
            None if !by.is_derived_for(a) => self.refuse(by.advice(a)),
            own => Ok(own),
        }
    }

    fn leave_at_difference(
        &mut self,
        comparison: Comparison,
        a: Place,
        b: Place,
        exit: usize,
    ) -> Flow<()> {
        let own = comparison.by.map(|by| self.own_impl(by, a.ty, b.ty)).transpose()?;
        let (a, b, relation) = (a.peeled(), b.peeled(), comparison.relation);
        if let Some((twin, callee)) = own.flatten() {
            let verdict = self.apply(twin, callee, vec![a, b])?;
            let are_equal = self.read_verdict(Primitive::Eq, verdict.clone())?;
            let differs = self.primitive(Primitive::Not, vec![are_equal], bool::TYPE)?;
            return self.when(differs, |l| {
                l.read_verdict(relation, verdict).and_then(|v| l.break_out(exit, v))
            });
        }
        match (a.ty.shape, b.ty.shape) {
            (Shape::Scalar(_), Shape::Scalar(_)) => {
                let differs = self.test(Primitive::Ne, &a, &b)?;
                self.when(differs, |l| l.test(relation, &a, &b).and_then(|v| l.break_out(exit, v)))
            }
            (Shape::Struct { .. }, _) if a.ty == b.ty && !a.ty.variants().is_empty() => {
                let at = |l: &mut Self, n| {
                    l.leave_at_difference(
                        comparison,
                        l.nth(a.clone(), n),
                        l.nth(b.clone(), n),
                        exit,
                    )
                };
                at(self, 0)?;
                a.ty.variants().iter().try_for_each(|variant| {
                    let is_present = self.is_variant(&a, variant)?;
                    self.when(is_present, |l| {
                        a.ty.fields_of(variant).try_for_each(|(n, _)| at(l, n))
                    })
                })
            }
            (Shape::Struct { fields, .. }, _) if a.ty == b.ty => {
                (0..fields.len()).try_for_each(|n| {
                    let (a, b) = (self.nth(a.clone(), n), self.nth(b.clone(), n));
                    self.leave_at_difference(comparison, a, b, exit)
                })
            }
            (Shape::Option(_), Shape::Option(_)) => {
                let ((a_is_some, a), (b_is_some, b)) = (self.option(a)?, self.option(b)?);
                self.leave_at_difference(comparison, a_is_some.clone(), b_is_some, exit)?;
                self.when(a_is_some, |l| l.leave_at_difference(comparison, a, b, exit))
            }
            (Shape::Array(..) | Shape::Slice(_), Shape::Array(..) | Shape::Slice(_)) => {
                let lengths = vec![self.length(&a), self.length(&b)];
                let shared = self.primitive(Primitive::Min, lengths.clone(), usize::TYPE)?;
                let start = self.compute(usize::TYPE, Operation::Zero);
                self.count(start, shared, false, |l, index| {
                    let (a, b) = (l.element(a, index.clone())?, l.element(b, index)?);
                    l.leave_at_difference(comparison, a, b, exit).map(|()| l.unit())
                })?;
                self.leave_at_difference(comparison, lengths[0].clone(), lengths[1].clone(), exit)
            }
            _ => self.refuse(format!("`{}` is compared with `{}`", a.ty, b.ty)),
        }
    }
}
