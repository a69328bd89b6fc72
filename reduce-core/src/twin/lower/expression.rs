//! Expressions that read, write or build values.

use super::{Flow, Halt, Lowering};
use crate::data::{Shape, Type, Value};
use crate::ir::{Operation, Place, Primitive};
use crate::twin::builder::Target;
use crate::twin::{Fact, Node, Twin};

impl Lowering<'_> {
    /// The place that `node` names, or else a temporary with its value.
    pub(super) fn expression(&mut self, node: &Node) -> Flow<Place> {
        match *node {
            Node::Unit => Ok(self.unit()),
            Node::Constant(fact) => {
                let Fact::Constant(ty, value) = self.facts[fact] else {
                    unreachable!("fact {fact} is a constant");
                };
                Ok(self.compute(ty, Operation::Constant(value.words())))
            }
            Node::Variable(variable) => Ok(self.local(self.variables[&variable])),
            Node::Field(base, name) => {
                self.expression(base).and_then(|base| self.member(base, name))
            }
            Node::Index(array, index) => {
                let (array, index) = (self.expression(array)?, self.expression(index)?);
                self.element(array.peeled(), index)
            }
            Node::Deref(inner) => self.expression(inner).and_then(|place| self.deref(place)),
            Node::Borrow(inner) => self.expression(inner).map(|place| self.borrow(place)),
            Node::Coerce(inner, fact) => self.coerced(inner, self.type_fact(fact)),
            Node::Cast(inner, fact) => {
                let operand = self.expression(inner)?;
                self.primitive(Primitive::Cast, vec![operand], self.type_fact(fact))
            }
            Node::Assign(target, value) => {
                let (value, place) = self.value_then_place(value, target)?;
                self.store(&place, value)?;
                Ok(self.unit())
            }
            Node::Operator(operator, fact, operands) => match self.facts[fact] {
                Fact::Callee(twin) => self.call(twin, operands),
                _ => self.operator(operator, operands),
            },
            Node::Update(operator, fact, operands @ [target, value]) => {
                let (value, place) = match self.facts[fact] {
                    Fact::Callee(twin) => return self.call(twin, operands),
                    Fact::BuiltIn => self.value_then_place(value, target)?,
                    _ => self.place_then_value(value, target)?,
                };
                let updated =
                    self.primitive(operator, vec![place.clone(), value.peeled()], place.ty)?;
                self.assign(&place, Operation::Copy(updated));
                Ok(self.unit())
            }
            Node::Call(fact, arguments) => {
                let Fact::Callee(twin) = self.facts[fact] else {
                    unreachable!("fact {fact} is a callee");
                };
                self.call(twin, arguments)
            }
            Node::Build(fact, members, base) => self.build(self.type_fact(fact), members, base),
            Node::Repeat(fact, element) => {
                let element = self.expression(element)?;
                Ok(self.compute(self.type_fact(fact), Operation::Repeat(element)))
            }
            Node::Some(fact, inner) => {
                let (value, option) = (self.expression(inner)?, self.declare(self.type_fact(fact)));
                let (flag, payload) = self.option(option.clone())?;
                self.store(&payload, value)?;
                self.assign(&flag, Operation::Constant(vec![1]));
                Ok(option)
            }
            _ => self.control(node),
        }
    }

    pub(super) fn coerced(&mut self, node: &Node, ty: Type) -> Flow<Place> {
        self.expression(node).and_then(|place| self.coerce(place, ty))
    }

    pub(super) fn store(&mut self, place: &Place, value: Place) -> Flow<()> {
        self.coerce(value, place.ty).map(|value| self.assign(place, Operation::Copy(value)))
    }

    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: Vec<Place>,
        result: Type,
    ) -> Flow<Place> {
        match operands.iter().find(|operand| operand.ty.scalar().is_none()) {
            Some(operand) => self.refuse(format!(
                "`{primitive:?}` is used on `{}`, which is no number: use it field by field, or on \
                 the type by its own name, with `#[device]` on its impl",
                operand.ty
            )),
            None => Ok(self.compute(result, Operation::Primitive(primitive, operands))),
        }
    }

    /// Evaluates left to right. An operand is copied only if a later one might change it.
    fn operands(&mut self, nodes: &[Node], types: Option<&[Type]>) -> Flow<Vec<Place>> {
        let mut operands = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            let operand = match types {
                Some(types) => self.coerced(node, types[position])?,
                None => self.expression(node)?,
            };
            let is_safe = nodes[position + 1..].iter().all(Node::only_reads);
            operands.push(if is_safe { operand } else { self.snapshot(operand) });
        }
        Ok(operands)
    }

    fn operator(&mut self, operator: Primitive, nodes: &[Node]) -> Flow<Place> {
        let operands: Vec<_> = self.operands(nodes, None)?.into_iter().map(Place::peeled).collect();
        let result = if operator.compares() { bool::TYPE } else { operands[0].ty };
        self.primitive(operator, operands, result)
    }

    /// A call of `AddAssign` or its like borrows its left side first.
    fn place_then_value(&mut self, value: &Node, target: &Node) -> Flow<(Place, Place)> {
        let place = self.expression(target)?;
        let place = if value.only_reads() { place } else { self.borrow(place).peeled() };
        Ok((self.expression(value)?, place))
    }

    /// An assignment evaluates its right side first.
    fn value_then_place(&mut self, value: &Node, target: &Node) -> Flow<(Place, Place)> {
        let value = self.expression(value)?;
        let value = if target.only_reads() { value } else { self.snapshot(value) };
        Ok((value, self.expression(target)?))
    }

    fn call(&mut self, twin: Twin, arguments: &[Node]) -> Flow<Place> {
        let callee = self.builder.callee(twin).map_err(Halt::Refused)?;
        let arguments = self.operands(arguments, Some(&callee.parameters))?;
        let operation = match callee.target {
            Target::Function(number) => Operation::Call(number, arguments),
            Target::Constant(words) => Operation::Constant(words),
            Target::Primitive(name) => return self.primitive(name, arguments, callee.result),
        };
        Ok(self.compute(callee.result, operation))
    }

    fn build(&mut self, ty: Type, members: &[(&str, Node)], base: Option<&Node>) -> Flow<Place> {
        let built = self.declare(ty);
        let mut written = Vec::new();
        for (name, node) in members {
            let (value, member) = (self.expression(node)?, self.member(built.clone(), name)?);
            self.store(&member, value)?;
            written.push(*name);
        }
        if let (Some(base), Shape::Struct { fields, .. }) = (base, ty.shape) {
            let base = self.expression(base)?;
            for field in fields.iter().filter(|field| !written.contains(&field.name)) {
                let value = self.member(base.clone(), field.name)?;
                self.store(&self.member(built.clone(), field.name)?, value)?;
            }
        }
        Ok(built)
    }
}
