//! Expressions that read, write or build values.

use super::{Flow, Lowering};
use crate::data::{Shape, Type, Value};
use crate::device::ir::{Operation, Place};
use crate::device::twin::mirrors::MOVED;
use crate::device::twin::{Fact, Node, Site};

pub(super) const CHANGED_CONSTANT: &str =
    "a part of a constant is changed: copy it with `let` first";

impl Lowering<'_> {
    /// Returns the place that `node` names, or else a temporary with its value.
    pub(super) fn expression(&mut self, node: &Node) -> Flow<Place> {
        match *node {
            Node::Unit => Ok(self.unit()),
            Node::Constant(fact) => self.constant(fact),
            Node::Undefined(fact) => Ok(self.declare(self.type_fact(fact))),
            Node::Variable(variable) => Ok(self.local(self.scope.variables[&variable])),
            Node::Field(base, name) => {
                self.expression(base).and_then(|base| self.field(base, name))
            }
            Node::Index(array, index) => match self.in_table(node)? {
                Some(entry) => Ok(entry),
                None => {
                    let (array, index) = (self.expression(array)?, self.expression(index)?);
                    self.element(array, index)
                }
            },
            Node::Subslice { ty, base, start, end, inclusive } => {
                let whole = self.coerced(base, self.type_fact(ty))?;
                let whole = self.snapshot(whole);
                let start = match start {
                    Some(start) => self.expression(start).map(|start| self.snapshot(start))?,
                    None => self.scalar(usize::TYPE, 0),
                };
                let (end, len) = (end.map(|end| self.expression(end)), self.length(&whole));
                let mut end = end.unwrap_or(Ok(len.clone()))?;
                if inclusive {
                    end = self.compute(usize::TYPE, Operation::CheckIndex(end, len));
                    self.increment(&end);
                }
                Ok(self.compute(whole.ty, Operation::Subslice([whole, start, end])).peeled())
            }
            Node::Deref(inner) => self.expression(inner).and_then(|place| self.deref(place)),
            Node::Borrow(inner) => self.expression(inner).map(|place| self.borrow(place)),
            Node::BorrowMut(inner) => {
                self.refuse_to_change_constant(inner)?;
                self.expression(inner).map(|place| self.borrow(place))
            }
            Node::Coerce(inner, fact) => self.coerced(inner, self.type_fact(fact)),
            Node::Cast(inner, fact) => {
                self.expression(inner).and_then(|value| self.cast(value, self.type_fact(fact)))
            }
            Node::Convert(inner, ty, implementation) => match *self.fact(implementation) {
                Fact::Callee(twin) => self.call(twin, Site::Exact, std::slice::from_ref(inner)),
                _ => self.expression(inner).and_then(|v| self.convert(v, self.type_fact(ty))),
            },
            Node::Assign(target, value) => {
                self.refuse_to_change_constant(target)?;
                let (value, place) = self.value_then_place(value, target)?;
                // The data that a closure or an array's iterator owns is stored at the statement
                // that made it, which may run again.
                let owns = |ty: Type| {
                    matches!(ty.shape, Shape::Closure(_) | Shape::Struct { name: MOVED, .. })
                };
                if place.ty.find(&owns).is_some() {
                    return self.refuse("an iterator or a closure is assigned: bind it with `let`");
                }
                self.store(&place, value)?;
                Ok(self.unit())
            }
            Node::Operator(operator, fact, operands) => self.operator(operator, fact, operands),
            Node::Update(operator, fact, operands) => self.update(operator, fact, operands),
            Node::Call(fact, arguments) => {
                let Fact::Call(twin, site) = *self.fact(fact) else {
                    unreachable!("fact {fact} is a callee");
                };
                self.call(twin, site, arguments)
            }
            Node::Closure(closure) => {
                let fact = closure.ty.expect("a closure without a type is an argument");
                self.closure(closure, self.type_fact(fact))
            }
            Node::Invoke(callee, arguments) => self.invoke(callee, arguments),
            Node::Build(fact, members, base) => self.build(self.type_fact(fact), members, base),
            Node::Named(name, &Node::Build(fact, members, _))
                if !self.type_fact(fact).variants().is_empty() =>
            {
                self.build_variant(
                    self.type_fact(fact),
                    name,
                    members.iter().map(|(name, node)| (*name, node)),
                )
            }
            Node::Named(name, &Node::Some(fact, inner))
                if !self.type_fact(fact).variants().is_empty() =>
            {
                self.build_variant(self.type_fact(fact), name, [("0", inner)])
            }
            Node::Named(_, inner) => self.expression(inner),
            Node::Repeat(fact, element) => {
                let ty = self.type_fact(fact);
                let Shape::Array(inner, _) = *ty.shape else { unreachable!("it is an array") };
                let element = self.coerced(element, inner)?;
                Ok(self.compute(ty, Operation::Repeat(element)))
            }
            Node::Some(fact, inner) => {
                self.expression(inner).and_then(|value| self.some(value, self.type_fact(fact)))
            }
            Node::None(fact) => {
                let none = self.compute(self.type_fact(fact), Operation::Zero);
                self.option(none.clone()).map(|_| none)
            }
            _ => self.control(node, None),
        }
    }

    pub(super) fn constant(&mut self, fact: usize) -> Flow<Place> {
        let (ty, words) = match *self.fact(fact) {
            Fact::Constant(ty, ref words) => (ty, words.clone()),
            Fact::Evaluated(ty, evaluator) => {
                let evaluated = evaluator.evaluate()?;
                self.builder.evaluated.push(evaluated.clone());
                (ty, evaluated.words)
            }
            _ => unreachable!("fact {fact} is a constant"),
        };
        match ty.shape {
            _ if !ty.borrows() => Ok(self.compute(ty, Operation::Constant(words))),
            Shape::Slice(element) if !element.borrows() && element.packed_size() > 0 => {
                Ok(self.compute(ty, Operation::Static(words)))
            }
            _ => self.refuse(format!("a constant `{ty}` holds a slice: make that an array")),
        }
    }

    /// Lowers `node` if it picks an element from a constant array, which then needs no copy.
    fn in_table(&mut self, node: &Node) -> Flow<Option<Place>> {
        match *node {
            Node::Constant(fact) => match self.fact(fact) {
                Fact::Constant(ty, words) if !ty.borrows() && !words.is_empty() => {
                    let table = self.compute(ty.borrowed(), Operation::Static(words.clone()));
                    self.tables.insert(table.local);
                    Ok(Some(table))
                }
                _ => Ok(None),
            },
            Node::Index(array, index) => {
                let Some(table) = self.in_table(array)? else { return Ok(None) };
                self.expression(index).and_then(|index| self.element(table, index)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Refuses a change to a part of a constant. Rust would change a copy and warn of it, but on a
    /// GPU all threads share one table.
    pub(super) fn refuse_to_change_constant(&self, target: &Node) -> Flow<()> {
        match target.is_within_constant() {
            true => self.refuse(CHANGED_CONSTANT),
            false => Ok(()),
        }
    }

    pub(super) fn some(&mut self, value: Place, ty: Type) -> Flow<Place> {
        let option = self.declare(ty);
        let (flag, payload) = self.option(option.clone())?;
        self.store(&payload, value)?;
        self.assign(&flag, Operation::Constant(vec![1]));
        Ok(option)
    }

    pub(super) fn coerced(&mut self, node: &Node, ty: Type) -> Flow<Place> {
        match *node {
            Node::Closure(closure) => self.closure(closure, ty),
            // Each branch may be an array of another length.
            Node::Block(..) | Node::If(..) | Node::Match(..)
                if matches!(ty.shape, Shape::Slice(_)) =>
            {
                self.control(node, Some(ty))
            }
            _ => self.expression(node).and_then(|place| self.coerce(place, ty)),
        }
    }

    pub(super) fn store(&mut self, place: &Place, value: Place) -> Flow<()> {
        self.coerce(value, place.ty).map(|value| self.assign(place, Operation::Copy(value)))
    }

    /// Evaluates operands from left to right. An operand is copied only if a later one might change
    /// it.
    pub(super) fn operands(&mut self, nodes: &[Node], types: Option<&[Type]>) -> Flow<Vec<Place>> {
        let mut operands = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            let operand = self.value(node, types.map(|types| types[position]))?;
            let is_safe = nodes[position + 1..].iter().all(Node::only_reads);
            operands.push(if is_safe { operand } else { self.snapshot(operand) });
        }
        Ok(operands)
    }

    /// Evaluates the two sides of an assignment, the right one first as Rust does.
    pub(super) fn value_then_place(&mut self, value: &Node, target: &Node) -> Flow<(Place, Place)> {
        let value = self.expression(value)?;
        let value = if target.only_reads() { value } else { self.snapshot(value) };
        Ok((value, self.expression(target)?))
    }

    fn build(&mut self, ty: Type, members: &[(&str, Node)], base: Option<&Node>) -> Flow<Place> {
        self.refuse_braced_variant(ty)?;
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
