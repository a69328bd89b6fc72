//! Operators and conversions, on scalars or through the impl that a type lists.

use super::{Flow, Lowering};
use crate::data::{Shape, Type, Value};
use crate::ir::{Operation, Place, Primitive, Statement};
use crate::twin::overload::Operator;
use crate::twin::{Callee, Fact, Node, Twin};

impl Lowering<'_> {
    /// Whether the operands are floats, and the last is not plainly a constant other than zero.
    fn may_be_zeros(&self, operands: &[Place]) -> bool {
        let Some(last) = operands.last() else { return false };
        let word = match self.statements.last() {
            Some(Statement::Assign(place, Operation::Constant(words)))
                if place.local == last.local && place.path.is_empty() && words.len() == 1 =>
            {
                words[0]
            }
            _ => 0,
        };
        last.ty.scalar().and_then(|kind| kind.float(word)) == Some(0.0)
    }

    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: Vec<Place>,
        result: Type,
    ) -> Flow<Place> {
        self.builder.has_inexact_primitive |= !primitive.is_exact();
        self.builder.may_tie_zeros |=
            matches!(primitive, Primitive::Min | Primitive::Max) && self.may_be_zeros(&operands);
        let types = operands.iter().map(|operand| operand.ty).chain([result]);
        match types.into_iter().find(|ty| ty.scalar().is_none()) {
            Some(ty) if primitive != Primitive::Transmute => self.refuse(format!(
                "`{primitive:?}` is used on `{ty}`, which has no impl of it in sight: add \
                 `#[device]` to the impl, and if the type is generic, use it under its own name"
            )),
            _ => Ok(self.compute(result, Operation::Primitive(primitive, operands))),
        }
    }

    pub(super) fn test(&mut self, primitive: Primitive, a: &Place, b: &Place) -> Flow<Place> {
        self.primitive(primitive, vec![a.clone(), b.clone()], bool::TYPE)
    }

    /// Adds one to an integer, and wraps.
    pub(super) fn increment(&mut self, counter: &Place) {
        let one = self.scalar(counter.ty, 1);
        self.assign(counter, Operation::Primitive(Primitive::Add, vec![counter.clone(), one]));
    }

    pub(super) fn operator(
        &mut self,
        operator: Primitive,
        fact: usize,
        nodes: &[Node],
    ) -> Flow<Place> {
        match *self.fact(fact) {
            _ if operator.compares() => {
                let operands = self.operands(nodes, None)?;
                self.compare(operator, fact, operands)
            }
            Fact::Callee(twin) => self.call(twin, nodes),
            _ => self.operands(nodes, None).and_then(|operands| self.operate(operator, operands)),
        }
    }

    /// An operator that only the types of its operands decide.
    pub(super) fn operate(&mut self, operator: Primitive, operands: Vec<Place>) -> Flow<Place> {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
        if let Some((twin, callee)) = self.listed(Operator::Plain(operator), &types, None)? {
            return self.apply(twin, callee, operands);
        }
        let operands: Vec<_> = operands.into_iter().map(Place::peeled).collect();
        let result = operands[0].ty;
        self.primitive(operator, operands, result)
    }

    /// A compound assignment.
    pub(super) fn update(
        &mut self,
        operator: Primitive,
        fact: usize,
        nodes: &[Node; 2],
    ) -> Flow<Place> {
        let [target, value] = nodes;
        self.refuse_to_change_constant(target)?;
        let (value, place) = match *self.fact(fact) {
            Fact::Callee(twin) => return self.call(twin, nodes),
            Fact::BuiltIn => self.value_then_place(value, target)?,
            // A call of `AddAssign` or its like borrows its left side first.
            _ => {
                let place = self.expression(target)?;
                let references = place.ty.references;
                let place = if value.only_reads() { place } else { self.borrow(place) };
                (self.expression(value)?, place.peeled_to(references))
            }
        };
        let types = [place.ty.borrowed(), value.ty];
        if let Some((twin, callee)) = self.listed(Operator::Assigning(operator), &types, None)? {
            return self.apply(twin, callee, vec![place, value]);
        }
        let updated = self.primitive(operator, vec![place.clone(), value.peeled()], place.ty)?;
        self.assign(&place, Operation::Copy(updated));
        Ok(self.unit())
    }

    /// The impl for these types, out of those that they list.
    pub(super) fn listed(
        &self,
        operator: Operator,
        operands: &[Type],
        result: Option<Type>,
    ) -> Flow<Option<(Twin, Callee)>> {
        for origin in operands.iter().chain(&result).filter_map(|ty| ty.origin()) {
            // `Complex` forwards from references to values, and a user's impl need not.
            let fits = |(a, b): (&Type, &Type)| a == b || !origin.is_derived && a.shape == b.shape;
            for twin in origin.overloads.twins(operator) {
                let callee = (twin.emit)()?;
                if operands.iter().zip(&callee.parameters).all(fits)
                    && result.is_none_or(|ty| ty == callee.result)
                {
                    return Ok(Some((twin, callee)));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn cast(&mut self, value: Place, ty: Type) -> Flow<Place> {
        let is_enum = value.ty.origin().is_some_and(|origin| origin.is_enum);
        match value {
            _ if is_enum && ty.scalar().is_some() => {
                self.primitive(Primitive::Cast, vec![self.nth(value, 0)], ty)
            }
            _ if ty.scalar().is_some() => self.primitive(Primitive::Cast, vec![value], ty),
            _ => self.coerce(value, ty).map(|value| self.snapshot(value)),
        }
    }

    /// A conversion that `core`, `half` or `num_traits` implements, or that a type lists.
    pub(super) fn convert(&mut self, value: Place, ty: Type) -> Flow<Place> {
        if value.ty == ty {
            return Ok(self.snapshot(value));
        }
        if let Some((twin, callee)) = self.listed(Operator::From, &[value.ty], Some(ty))? {
            return self.apply(twin, callee, vec![value]);
        }
        let is_number = value.ty.scalar().is_some();
        match *ty.shape {
            Shape::Scalar(_) if is_number => self.cast(value, ty),
            Shape::Option(inner) if inner == value.ty => self.some(value, ty),
            Shape::Option(inner) if is_number && inner.scalar().is_some() => {
                let cast = self.cast(value.clone(), inner)?;
                let fits = self.test(Primitive::Fits, &value, &cast)?;
                self.choose(fits, |l| l.some(cast, ty), |l| Ok(l.compute(ty, Operation::Zero)))
            }
            _ => self.refuse(format!(
                "`{}` is converted to `{ty}`, with no impl in sight: add `#[device]` to the impl \
                 of `From`, and use both types under their own names",
                value.ty
            )),
        }
    }
}
