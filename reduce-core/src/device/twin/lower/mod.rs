//! Lowers a tree and its facts to a function of the IR.
//!
//! rustc has accepted the body, so what remains is to spell out what it did silently: the order of
//! evaluation, auto-ref and auto-deref, and the meaning of patterns. Whatever does not fit, such as
//! a user's own `Deref`, is refused.

mod call;
mod compare;
mod control;
mod expression;
pub(super) mod matrix;
mod operator;
mod pattern;
mod place;
mod shortcut;
mod variant;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::{Builder, Callee, Fact, Tree};
use crate::Error;
use crate::data::{Type, Value};
use crate::device::ir::{Function, Label, Operation, Place, Statement};

/// The reason why an expression has no value.
enum Halt {
    /// The expression returns, breaks or loops for ever, so nothing after it is lowered.
    Diverges,
    Refused(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

type Flow<T> = Result<T, Halt>;

/// The facts and the variables to which the numbers in one tree refer.
#[derive(Clone)]
pub(super) struct Scope {
    facts: Rc<[Fact]>,
    /// The local of each variable.
    variables: HashMap<usize, usize>,
    /// Whether an integer overflow panics on the CPU. A mirror takes this setting from its caller,
    /// as std does.
    pub(super) checks_overflow: bool,
    /// Whether the tree is a mirror's, whose own operators always wrap.
    is_mirror: bool,
}

impl Scope {
    pub(super) fn new(tree: &Tree, facts: Rc<[Fact]>, caller_checks_overflow: bool) -> Self {
        let Tree { is_mirror, checks_overflow, .. } = *tree;
        let checks_overflow = if is_mirror { caller_checks_overflow } else { checks_overflow };
        Self { facts, variables: HashMap::new(), checks_overflow, is_mirror }
    }
}

/// A loop, a block or an inlined call, which a jump can leave.
struct Exit {
    label: Label,
    /// The place that receives the exit's value, once some jump to it has been lowered.
    value: Option<Place>,
    /// The type of the exit's value, if it is known beforehand.
    ty: Option<Type>,
}

struct Lowering<'a> {
    builder: &'a mut Builder,
    scope: Scope,
    result: Type,
    locals: Vec<Type>,
    /// The locals that hold or have held a variable, and so are not temporaries.
    named: HashSet<usize>,
    /// The locals that point to a constant table.
    tables: HashSet<usize>,
    /// The statements of the innermost open list.
    statements: Vec<Statement>,
    /// The exits that enclose the current statements, innermost last.
    exits: Vec<Exit>,
    /// The exit that `return` takes, within an inlined call.
    returns_to: Option<usize>,
    labels: Label,
    /// The closures that have been lowered so far.
    closures: Vec<call::ClosureValue>,
}

pub(super) fn function(
    builder: &mut Builder,
    tree: &'static Tree,
    scope: Scope,
    &Callee { ref parameters, result, .. }: &Callee,
) -> Result<Function, Error> {
    let mut lowering = Lowering {
        builder,
        scope,
        result,
        locals: parameters.clone(),
        named: HashSet::new(),
        tables: HashSet::new(),
        statements: Vec::new(),
        exits: Vec::new(),
        returns_to: None,
        labels: 0,
        closures: Vec::new(),
    };
    if let Err(Halt::Refused(error)) = lowering.body(tree) {
        return Err(error);
    }
    let (locals, body) = (lowering.locals, shortcut::take_shortcuts(&lowering.statements));
    Ok(Function {
        name: tree.name,
        locals,
        parameters: parameters.len(),
        moved: Vec::new(),
        result,
        body,
    })
}

impl Lowering<'_> {
    fn body(&mut self, tree: &Tree) -> Flow<Place> {
        for (local, pattern) in tree.parameters.iter().enumerate() {
            self.bind(pattern, self.local(local))?;
        }
        self.leave(&tree.body)
    }

    fn refuse<T>(&self, reason: impl AsRef<str>) -> Flow<T> {
        Err(self.builder.refuse(reason.as_ref()).into())
    }

    fn fact(&self, fact: usize) -> &Fact {
        &self.scope.facts[fact]
    }

    fn type_fact(&self, fact: usize) -> Type {
        let Fact::Type(ty) = *self.fact(fact) else { unreachable!("fact {fact} is a type") };
        ty
    }

    fn local(&self, local: usize) -> Place {
        Place { local, path: Vec::new(), ty: self.locals[local] }
    }

    /// Declares a new local with no value yet.
    fn declare(&mut self, ty: Type) -> Place {
        self.locals.push(ty);
        self.local(self.locals.len() - 1)
    }

    fn assign(&mut self, place: &Place, operation: Operation) {
        self.statements.push(Statement::Assign(place.clone(), operation));
    }

    /// Declares a new local that holds the result of `operation`.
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

    /// Lowers code into a separate list of statements. The value is `None` if the list never runs
    /// to its end.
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

    /// Runs `then` only if the `bool` in `condition` is true.
    fn when<T>(&mut self, condition: Place, then: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<()> {
        let (statements, _) = self.nested(then)?;
        self.statements.push(Statement::If(condition, statements, Vec::new()));
        Ok(())
    }
}
