//! Calls of functions and closures.
//!
//! A call is lowered in line if a reference or a closure could cross it. A closure then simply
//! shares its captures, a constant that Rust would promote to a static outlives the call, and a
//! function that stops after a fault never has to make up a reference. So is a mirror that gives
//! an `Option`, for the sake of `shortcut`.

use std::collections::HashMap;

use super::{Flow, Lowering, Scope};
use crate::data::{Shape, Type};
use crate::ir::{Operation, Place, Primitive};
use crate::twin::{Callee, Closure, Node, Pattern, Target, Tree, Twin};

impl Callee {
    fn is_inlined(&self, tree: &Tree) -> bool {
        let behind = |ty: &Type| Type { references: ty.references.saturating_sub(1), ..*ty };
        tree.is_mirror && matches!(self.result.shape, Shape::Option(_))
            || self.result.borrows()
            || self.parameters.iter().any(|ty| behind(ty).borrows())
    }
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, twin: Twin, arguments: &[Node]) -> Flow<Place> {
        let callee = (twin.emit)()?;
        let arguments = self.operands(arguments, Some(&callee.parameters))?;
        self.apply(twin, callee, arguments)
    }

    /// Calls with arguments that are already evaluated.
    pub(super) fn apply(
        &mut self,
        twin: Twin,
        callee: Callee,
        arguments: Vec<Place>,
    ) -> Flow<Place> {
        let typed = arguments.into_iter().zip(&callee.parameters);
        let mut arguments = typed.map(|(a, &ty)| self.coerce(a, ty)).collect::<Flow<Vec<_>>>()?;
        let result = callee.result;
        match callee.target {
            Target::Body(tree, ref facts) if callee.is_inlined(tree) => {
                self.builder.enter(twin, tree.name)?;
                let scope = Scope { facts: facts.clone(), variables: HashMap::new() };
                let value =
                    self.inline(scope, tree.parameters, &tree.body, arguments, Some(result));
                self.builder.leave();
                value
            }
            Target::Body(..) => {
                let number = self.builder.function(twin, &callee)?;
                Ok(self.compute(result, Operation::Call(number, arguments)))
            }
            Target::Primitive(primitive) => self.primitive(primitive, arguments, result),
            Target::Operator(operator) => self.operate(operator, arguments),
            Target::Convert => self.convert(arguments.remove(0).peeled(), result),
            Target::Constant(words) => Ok(self.compute(result, Operation::Constant(words))),
            Target::Length => Ok(self.length(&arguments.remove(0).peeled())),
            Target::EqualsItself => {
                let value = arguments.pop().expect("it has an argument");
                self.by_fields(Primitive::Eq, value.clone(), value)
            }
        }
    }

    /// A closure's value, which has no bytes. Its type leads back to its code.
    pub(super) fn closure(&mut self, closure: &'static Closure, ty: Type) -> Flow<Place> {
        let Shape::Closure(identity) = *ty.shape else {
            return self.refuse(format!("a closure is used as `{ty}`"));
        };
        let mut scope = self.scope.clone();
        for variable in closure.moved {
            let copy = self.snapshot(self.local(scope.variables[variable]));
            self.named.insert(copy.local);
            scope.variables.insert(*variable, copy.local);
        }
        self.closures.insert(identity, (closure, scope));
        Ok(self.declare(ty))
    }

    pub(super) fn invoke(&mut self, callee: &Node, arguments: &[Node]) -> Flow<Place> {
        let ty = self.expression(callee)?.ty;
        let known = match ty.shape {
            Shape::Closure(identity) => self.closures.get(identity).cloned(),
            _ => None,
        };
        let Some((closure, scope)) = known else {
            return self.refuse(format!("`{ty}` is called, but was not written in device code"));
        };
        let arguments = self.operands(arguments, None)?;
        self.inline(scope, closure.parameters, &closure.body, arguments, None)
    }

    fn inline(
        &mut self,
        scope: Scope,
        parameters: &[Pattern],
        body: &Node,
        arguments: Vec<Place>,
        result: Option<Type>,
    ) -> Flow<Place> {
        let arguments: Vec<_> = arguments.into_iter().map(|place| self.snapshot(place)).collect();
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        let outer_return = self.returns_to.replace(self.exits.len());
        let value = self.breakable(result, |lowering| {
            for (pattern, argument) in parameters.iter().zip(arguments) {
                lowering.bind(pattern, argument)?;
            }
            lowering.expression(body)
        });
        (self.scope, self.returns_to) = (outer_scope, outer_return);
        value
    }
}
