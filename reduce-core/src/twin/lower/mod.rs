//! From a tree and its facts to a function of the IR.
//!
//! rustc has accepted the body, so what remains is to spell out what it did silently: the order
//! of evaluation, auto-ref and auto-deref, and the meaning of patterns. Whatever does not fit,
//! such as a user's own `Deref`, is refused.

mod control;
mod expression;
mod pattern;
mod place;

use std::collections::HashMap;

use super::{Builder, Fact, Tree};
use crate::Error;
use crate::data::{Type, Value};
use crate::ir::{Function, Label, Operation, Place, Statement};

/// Why an expression has no value.
enum Halt {
    /// It returns, breaks or loops for ever, so nothing after it is lowered.
    Diverges,
    Refused(Error),
}

type Flow<T> = Result<T, Halt>;

struct Lowering<'a> {
    builder: &'a mut Builder,
    facts: &'a [Fact<'a>],
    result: Type,
    locals: Vec<Type>,
    /// The local of each variable of the tree.
    variables: HashMap<usize, usize>,
    /// The statements of the innermost open list.
    statements: Vec<Statement>,
    /// The enclosing loops, innermost last, and whether a `break` leaves each.
    loops: Vec<(Label, bool)>,
    labels: Label,
    /// Whether a reference to a local was taken.
    borrows_local: bool,
}

pub(super) fn function(
    builder: &mut Builder,
    tree: &Tree,
    parameters: &[Type],
    result: Type,
    facts: &[Fact],
) -> Result<Function, Error> {
    let mut lowering = Lowering {
        builder,
        facts,
        result,
        locals: parameters.to_vec(),
        variables: HashMap::new(),
        statements: Vec::new(),
        loops: Vec::new(),
        labels: 0,
        borrows_local: false,
    };
    if let Err(Halt::Refused(error)) = lowering.body(tree) {
        return Err(error);
    }
    // Rust would promote `&1.0` to a static. Here it would dangle.
    let holds_reference = |ty: &Type| ty.references > 1 || Type::of(ty.shape).borrows();
    let may_escape =
        result.borrows() || parameters.iter().any(|ty| ty.references > 0 && holds_reference(ty));
    if may_escape && lowering.borrows_local {
        return Err(lowering.builder.refuse("a reference to a local value might outlive the call"));
    }
    let Lowering { locals, statements: body, .. } = lowering;
    Ok(Function { name: tree.name, locals, parameters: parameters.len(), result, body })
}

impl Lowering<'_> {
    fn body(&mut self, tree: &Tree) -> Flow<Place> {
        for (local, pattern) in tree.parameters.iter().enumerate() {
            self.matches(pattern, self.local(local))?;
        }
        self.leave(&tree.body)
    }

    fn refuse<T>(&self, reason: impl AsRef<str>) -> Flow<T> {
        Err(Halt::Refused(self.builder.refuse(reason.as_ref())))
    }

    fn type_fact(&self, fact: usize) -> Type {
        let Fact::Type(ty) = self.facts[fact] else { unreachable!("fact {fact} is a type") };
        ty
    }

    fn local(&self, local: usize) -> Place {
        Place { local, path: Vec::new(), ty: self.locals[local] }
    }

    /// A new local with no value yet.
    fn declare(&mut self, ty: Type) -> Place {
        self.locals.push(ty);
        self.local(self.locals.len() - 1)
    }

    fn assign(&mut self, place: &Place, operation: Operation) {
        self.statements.push(Statement::Assign(place.clone(), operation));
    }

    /// A new local that holds the result of `operation`.
    fn compute(&mut self, ty: Type, operation: Operation) -> Place {
        let place = self.declare(ty);
        self.assign(&place, operation);
        place
    }

    fn scalar(&mut self, ty: Type, word: u128) -> Place {
        self.compute(ty, Operation::Constant(vec![word]))
    }

    fn unit(&mut self) -> Place {
        self.declare(<()>::TYPE)
    }

    /// Lowers into a list of its own. The value is `None` if the list never runs to its end.
    fn nested<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Vec<Statement>, Option<T>)> {
        let outer = std::mem::take(&mut self.statements);
        let value = match lower(self) {
            Ok(value) => Some(value),
            Err(Halt::Diverges) => None,
            Err(refusal) => return Err(refusal),
        };
        Ok((std::mem::replace(&mut self.statements, outer), value))
    }
}
