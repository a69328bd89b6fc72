//! Operators and conversions, on scalars or through the impl that a type lists.

use super::{Flow, Lowering};
use crate::data::{Kind, Shape, Type, Value};
use crate::device::ir::{Operation, Place, Primitive};
use crate::device::twin::overload::Operator;
use crate::device::twin::{Callee, Fact, Node, Site, Twin};

impl Lowering<'_> {
    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: Vec<Place>,
        result: Type,
    ) -> Flow<Place> {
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
            Fact::Callee(twin) => self.call(twin, Site::Exact, nodes),
            _ => {
                let operands = self.operands(nodes, None)?;
                self.operate(operator, operands, self.checks_own_operators())
            }
        }
    }

    fn checks_own_operators(&self) -> bool {
        self.scope.checks_overflow && !self.scope.is_mirror
    }

    /// Lowers an operator on scalars, whose result has the type of the first operand.
    fn arithmetic(
        &mut self,
        operator: Primitive,
        operands: Vec<Place>,
        is_checked: bool,
    ) -> Flow<Place> {
        let ty = operands[0].ty;
        let is_integer = matches!(ty.scalar(), Some(Kind::Signed(_) | Kind::Unsigned(_)));
        self.primitive(
            if is_checked && is_integer { operator.checked() } else { operator },
            operands,
            ty,
        )
    }

    /// Lowers an operator whose meaning is decided only by the types of its operands.
    pub(super) fn operate(
        &mut self,
        operator: Primitive,
        operands: Vec<Place>,
        is_checked: bool,
    ) -> Flow<Place> {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
        if let Some((twin, callee)) = self.find_overload(Operator::Plain(operator), &types, None)? {
            return self.apply(twin, callee, operands);
        }
        self.arithmetic(operator, operands.into_iter().map(Place::peeled).collect(), is_checked)
    }

    /// Lowers a compound assignment.
    pub(super) fn update(
        &mut self,
        operator: Primitive,
        fact: usize,
        nodes: &[Node; 2],
    ) -> Flow<Place> {
        let [target, value] = nodes;
        self.refuse_to_change_constant(target)?;
        let (value, place) = match *self.fact(fact) {
            Fact::Callee(twin) => return self.call(twin, Site::Exact, nodes),
            Fact::BuiltIn => self.value_then_place(value, target)?,
            // A call of `AddAssign` or a similar trait borrows its left side first.
            _ => {
                let place = self.expression(target)?;
                let references = place.ty.references;
                let place = if value.only_reads() { place } else { self.borrow(place) };
                (self.expression(value)?, place.peeled_to(references))
            }
        };
        let types = [place.ty.borrowed(), value.ty];
        if let Some((twin, callee)) =
            self.find_overload(Operator::Assigning(operator), &types, None)?
        {
            return self.apply(twin, callee, vec![place, value]);
        }
        let operands = vec![place.clone(), value.peeled()];
        let updated = self.arithmetic(operator, operands, self.checks_own_operators())?;
        self.assign(&place, Operation::Copy(updated));
        Ok(self.unit())
    }

    /// Finds the impl of `operator` for these types, among the overloads that the types list.
    pub(super) fn find_overload(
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

    /// Lowers a conversion that `core`, `half` or `num_traits` implements, or that a type lists.
    pub(super) fn convert(&mut self, value: Place, ty: Type) -> Flow<Place> {
        if value.ty == ty {
            return Ok(self.snapshot(value));
        }
        if let Some((twin, callee)) = self.find_overload(Operator::From, &[value.ty], Some(ty))? {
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
