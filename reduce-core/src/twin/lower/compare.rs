//! Comparisons: by a `#[device]` impl, or field by field as the derives do it.

use std::cmp::Ordering;

use super::{Flow, Lowering};
use crate::data::{Shape, Value};
use crate::ir::{Operation, Place, Primitive};
use crate::twin::overload::{Operator, Probes};
use crate::twin::{Fact, probe};

impl Lowering<'_> {
    pub(super) fn compare(
        &mut self,
        comparison: Primitive,
        fact: usize,
        operands: Vec<Place>,
    ) -> Flow<Place> {
        let [a, b] = [0, 1].map(|side| operands[side].clone().peeled());
        let (operator, name) = match comparison {
            Primitive::Eq | Primitive::Ne => (Operator::PartialEq, "PartialEq"),
            _ => (Operator::PartialOrd, "PartialOrd"),
        };
        let own = match *self.fact(fact) {
            Fact::Callee(twin) => Some((twin, (twin.emit)()?)),
            _ => self.listed(operator, &[a.ty.borrowed(), b.ty.borrowed()], None)?,
        };
        if let Some((twin, callee)) = own {
            let verdict = self.apply(twin, callee, vec![a, b])?;
            return self.read_verdict(comparison, verdict);
        }

        let whole = if let Fact::Probed(passes) = *self.fact(fact) { Some(passes) } else { None };
        let listed: fn(Probes) -> _ = match operator {
            Operator::PartialEq => |probes| probes.equality,
            _ => |probes| probes.order,
        };
        let sides = if a.ty == b.ty { &[a.ty][..] } else { &[a.ty, b.ty] };
        if let Some(ty) = sides.iter().find_map(|&ty| probe::doubtful(ty, whole, listed)) {
            let otherwise = if whole.is_some() { "" } else { ", or else by value" };
            return self.refuse(format!(
                "`{name}` is not known to be derived for `{ty}` and all within it: give it an impl \
                 with `#[device]` and compare it directly{otherwise}"
            ));
        }
        self.by_fields(comparison, a, b)
    }

    /// The comparison's result, from that of `eq` or of `partial_cmp`.
    fn read_verdict(&mut self, comparison: Primitive, verdict: Place) -> Flow<Place> {
        match comparison {
            Primitive::Eq => Ok(verdict),
            Primitive::Ne => self.primitive(Primitive::Not, vec![verdict], bool::TYPE),
            _ => {
                let (is_some, order) = self.option(verdict)?;
                let equal = self.scalar(Ordering::TYPE, 0);
                let holds = self.by_fields(comparison, order, equal)?;
                self.test(Primitive::BitAnd, &is_some, &holds)
            }
        }
    }

    /// The first scalars that differ decide.
    pub(super) fn by_fields(&mut self, comparison: Primitive, a: Place, b: Place) -> Flow<Place> {
        if a.ty.scalar().is_some() {
            return self.test(comparison, &a, &b);
        }
        let exit = self.exits.len();
        self.breakable(None, |lowering| {
            lowering.leave_at_difference(comparison, a, b, exit)?;
            let of_equals = matches!(comparison, Primitive::Eq | Primitive::Le | Primitive::Ge);
            Ok(lowering.scalar(bool::TYPE, of_equals.into()))
        })
    }

    fn leave_at_difference(
        &mut self,
        comparison: Primitive,
        a: Place,
        b: Place,
        exit: usize,
    ) -> Flow<()> {
        let (a, b) = (a.peeled(), b.peeled());
        match (a.ty.shape, b.ty.shape) {
            (Shape::Scalar(_), Shape::Scalar(_)) => {
                let differs = self.test(Primitive::Ne, &a, &b)?;
                self.when(differs, |l| {
                    l.test(comparison, &a, &b).and_then(|v| l.break_out(exit, v))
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
