//! Lowers calls of functions and closures.
//!
//! A call is inlined if a reference or a closure could cross it. A closure then simply shares its
//! captures, a constant that Rust would promote to a static outlives the call, and a function that
//! stops after a fault never has to make up a reference. A mirror that returns an `Option` is
//! inlined too, for the sake of `shortcut`.

use super::{Flow, Lowering, Scope};
use crate::data::{Shape, Type};
use crate::device::ir::{Operation, Place, Primitive};
use crate::device::twin::{Callee, Closure, Node, Pattern, Site, Target, Tree, Twin};

/// A closure, with the scope that it was written in.
#[derive(Clone)]
pub(super) struct ClosureValue {
    ty: Type,
    closure: &'static Closure,
    scope: Scope,
}

impl ClosureValue {
    /// Returns this closure under another type.
    pub(super) fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }
}

impl Callee {
    fn is_inlined(&self, tree: &Tree) -> bool {
        let behind = |ty: &Type| Type { references: ty.references.saturating_sub(1), ..*ty };
        tree.is_mirror && matches!(self.result.shape, Shape::Option(_))
            || self.result.borrows()
            || self.parameters.iter().any(|ty| behind(ty).borrows())
    }
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, twin: Twin, site: Site, arguments: &[Node]) -> Flow<Place> {
        let callee = (twin.emit)()?;
        if let Some(reason) = site.refusal(&callee) {
            return self.refuse(reason);
        }
        let changes_receiver =
            matches!(callee.target, Target::Body(tree, _) if tree.changes_receiver);
        if changes_receiver {
            self.refuse_to_change_constant(&arguments[0])?;
        }
        let arguments = self.operands(arguments, Some(&callee.parameters))?;
        self.apply(twin, callee, arguments)
    }

    /// Lowers a call whose arguments are already evaluated.
    pub(super) fn apply(
        &mut self,
        twin: Twin,
        callee: Callee,
        arguments: Vec<Place>,
    ) -> Flow<Place> {
        let typed = arguments.into_iter().zip(&callee.parameters);
        let mut arguments = typed.map(|(a, &ty)| self.coerce(a, ty)).collect::<Flow<Vec<_>>>()?;
        let (result, checks_overflow) = (callee.result, self.scope.checks_overflow);
        match callee.target {
            Target::Body(tree, ref facts) if callee.is_inlined(tree) => {
                self.builder.enter(twin, tree.name)?;
                let scope = Scope::new(tree, facts.clone(), checks_overflow);
                let value =
                    self.inline(scope, tree.parameters, &tree.body, arguments, Some(result));
                self.builder.leave();
                value
            }
            Target::Body(..) => {
                let number = self.builder.function(twin, &callee, checks_overflow)?;
                Ok(self.compute(result, Operation::Call(number, arguments)))
            }
            Target::Primitive(primitive) => self.primitive(primitive, arguments, result),
            Target::Operator(operator) => self.operate(operator, arguments, checks_overflow),
            Target::TotalOrder(relation) => self.compare_totally(relation, arguments),
            Target::Convert => self.convert(arguments.remove(0).peeled(), result),
            Target::Constant(words) => Ok(self.compute(result, Operation::Constant(words))),
            Target::Length => Ok(self.length(&arguments.remove(0).peeled())),
            Target::Content => Ok(self.snapshot(self.nth(arguments.remove(0), 0))),
            Target::EqualsItself => {
                let value = arguments.pop().expect("it has an argument");
                self.by_fields(Primitive::Eq, value.clone(), value)
            }
        }
    }

    /// Lowers a closure expression to a value without bytes. The value's type identifies the
    /// closure's code.
    pub(super) fn closure(&mut self, closure: &'static Closure, ty: Type) -> Flow<Place> {
        if !matches!(ty.shape, Shape::Closure(_)) {
            return self.refuse(format!("a closure is used as `{ty}`"));
        }
        let mut scope = self.scope.clone();
        for variable in closure.captured.iter().filter(|_| closure.is_move) {
            let copy = self.snapshot(self.local(scope.variables[variable]));
            self.named.insert(copy.local);
            scope.variables.insert(*variable, copy.local);
        }
        self.closures.push(ClosureValue { ty, closure, scope });
        Ok(self.declare(ty))
    }

    /// Returns the latest closure of this type.
    pub(super) fn latest_closure(&self, ty: Type) -> Option<ClosureValue> {
        self.closures.iter().rfind(|made| made.ty.shape == ty.shape).cloned()
    }

    pub(super) fn invoke(&mut self, callee: &Node, arguments: &[Node]) -> Flow<Place> {
        let ty = self.expression(callee)?.ty;
        let Some(ClosureValue { closure, scope, .. }) = self.latest_closure(ty) else {
            return self.refuse(format!("`{ty}` is called, but was not written in device code"));
        };
        let (arguments, known) = (self.operands(arguments, None)?, self.locals.len());
        let result = self.inline(scope, closure.parameters, &closure.body, arguments, None)?;
        // Two calls would give closures of one type, with different captures.
        let is_new = |ClosureValue { closure, scope, .. }| {
            closure.captured.iter().any(|variable| scope.variables[variable] >= known)
        };
        match result.ty.find(&|ty| self.latest_closure(ty).is_some_and(is_new)) {
            Some(_) => self.refuse(
                "a closure returns another that captures its variables: use that up inside",
            ),
            None => Ok(result),
        }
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
            lowering.value(body, result)
        });
        (self.scope, self.returns_to) = (outer_scope, outer_return);
        value
    }
}
