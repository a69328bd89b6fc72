//! Finds the members that many threads can share, and rewrites `push` for them.
//!
//! A *tally* says `ANY_ORDER`, is made of integers of one size, and is touched by `push` only with
//! one [`Rule`] such as `+=`, at some index that the item decides. Its state after any items is therefore its identity
//! merged with what they brought, whichever thread brought it. A histogram is one.

use super::update::{self, Update};
use super::{Function, Member, Operation, Place, Primitive, Rule, Sharing, Statement, Step};
use crate::data::{Kind, Shape, Type};

/// The bytes that a GPU's atomics change at least.
const WORD: usize = 4;

/// What the pass knows about the value of a local.
#[derive(Clone, PartialEq)]
enum Fact {
    Plain,
    /// The local is the constant 1.
    One,
    /// The local is computed from the item.
    FromItem,
    /// The local points to the part of the state that these fields lead to. That part is not a
    /// tally, but may contain some.
    Enclosing(Vec<usize>),
    /// The local points into the member with this number.
    Within(usize),
    /// The local belongs to an update of the member with this number, and must not be read
    /// again.
    Spent(usize),
}

/// The number of a member that is not a tally, because `push` does more to it than one rule allows.
struct NoTally(usize);

/// Marks the tallies among `members`, if there are any, and returns the number of a new `push`.
///
/// The new function has an extra first parameter, which points to the shared state. It adds to the
/// tallies there, and not to those of its own state.
pub(super) fn share(
    functions: &mut Vec<Function>,
    push: usize,
    state: Type,
    members: &mut [Member],
) -> Option<usize> {
    let qualifies = |member: &Member| {
        member.sharing == Sharing::AnyOrder
            && counter_of(member.state.ty)
                .is_some_and(|counter| counter.size() >= WORD || fills_words(&member.state, state))
    };
    let mut candidates: Vec<_> = members.iter().map(qualifies).collect();
    let (known, mut counts) = (functions.len(), candidates.clone());
    while candidates.contains(&true) {
        let (by_item, assumed) = (vec![false; members.len()], counts.clone());
        let (counts, loops) = (&mut counts, 0);
        let (candidates_now, rules) = (&candidates, vec![None; members.len()]);
        let mut pass = Pass {
            functions,
            state,
            members,
            candidates: candidates_now,
            by_item,
            rules,
            counts,
            loops,
        };
        let facts = [Fact::Plain, Fact::Enclosing(Vec::new()), Fact::FromItem, Fact::FromItem];
        match pass.function(push, &facts) {
            Ok(number) if pass.by_item == candidates && *pass.counts == assumed => {
                // A member that is never changed gets the rule that suits integers of any size.
                let found = pass.rules.into_iter().zip(candidates);
                for (member, (rule, _)) in members.iter_mut().zip(found).filter(|(_, (_, is))| *is)
                {
                    (member.sharing, member.rule) = (Sharing::Tally, rule.unwrap_or(Rule::Or));
                }
                return Some(number);
            }
            // The candidates that the item does not index can stay in registers.
            Ok(_) => candidates = pass.by_item,
            Err(NoTally(member)) => candidates[member] = false,
        }
        functions.truncate(known);
    }
    None
}

/// Returns the unsigned counter type of `ty`, if `ty` consists of unpadded integers that all have
/// one size. Their signs may differ.
pub fn counter_of(ty: Type) -> Option<Kind> {
    let size = ty.find(&|part| part.scalar().is_some())?.scalar()?.size();
    let is_other = |part: Type| match *part.shape {
        Shape::Scalar(Kind::Signed(own) | Kind::Unsigned(own)) => own != size,
        Shape::Array(..) => false,
        Shape::Struct { size, .. } => size != part.packed_size(),
        _ => true,
    };
    ty.find(&is_other).is_none().then_some(Kind::Unsigned(size))
}

/// Whether both a member and the whole `state` start and end with a word.
fn fills_words(member: &Place, state: Type) -> bool {
    let is_aligned = |&(from, step): &(Type, Step)| match (from.shape, step) {
        (Shape::Struct { fields, size, .. }, Step::Member(field)) => {
            (fields[field].offset | size).is_multiple_of(WORD)
        }
        _ => false,
    };
    state.is_plain()
        && member.path.iter().all(is_aligned)
        && member.ty.packed_size().is_multiple_of(WORD)
}

/// One attempt to rewrite `push`, which assumes that the candidate members are tallies.
struct Pass<'a> {
    functions: &'a mut Vec<Function>,
    state: Type,
    members: &'a [Member],
    candidates: &'a [bool],
    /// Whether each member is indexed by the item.
    by_item: Vec<bool>,
    /// The rule of each member that is changed.
    rules: Vec<Option<Rule>>,
    /// Whether each member is only incremented, as far as any attempt has seen.
    counts: &'a mut [bool],
    /// The number of loops around the current statement, in its function and in the callers.
    loops: usize,
}

/// The state of one function's rewriting. A local without a fact has not been assigned.
struct Body<'a, 'b> {
    pass: &'a mut Pass<'b>,
    facts: Vec<Option<Fact>>,
}

impl Pass<'_> {
    /// Adds a copy of a function, for parameters with these facts, and returns its number.
    fn function(&mut self, number: usize, parameters: &[Fact]) -> Result<usize, NoTally> {
        let mut function = self.functions[number].clone();
        let mut facts: Vec<_> = parameters.iter().cloned().map(Some).collect();
        facts.resize(function.locals.len(), None);
        function.body = Body { pass: self, facts }.list(&function.body)?;
        function.locals.insert(0, self.state.borrowed());
        function.parameters += 1;
        self.functions.push(function);
        Ok(self.functions.len() - 1)
    }

    /// Returns the candidates, each with the fields that lead to it.
    fn paths(&self) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let path = |member: &Member| fields(&member.state.path).collect();
        self.members.iter().map(path).enumerate().filter(|&(member, _)| self.candidates[member])
    }

    /// Returns a candidate that a value with this fact could reveal or change.
    fn exposed(&self, fact: &Fact) -> Option<usize> {
        match fact {
            Fact::Plain | Fact::One | Fact::FromItem => None,
            Fact::Enclosing(start) => {
                self.paths().find(|(_, path)| path.starts_with(start)).map(|(n, _)| n)
            }
            Fact::Within(member) | Fact::Spent(member) => Some(*member),
        }
    }

    fn require_unexposed(&self, fact: &Fact) -> Result<(), NoTally> {
        self.exposed(fact).map_or(Ok(()), |member| Err(NoTally(member)))
    }

    /// Fails unless this is the only rule of a member. Copies of a tally are merged member by member.
    fn require_rule(&mut self, member: usize, rule: Rule) -> Result<(), NoTally> {
        if *self.rules[member].get_or_insert(rule) == rule { Ok(()) } else { Err(NoTally(member)) }
    }

    /// Returns the parameter that points to the shared state.
    fn shared(&self) -> Place {
        Place::whole(self.state.borrowed())
    }
}

/// Returns the fields that a path begins with.
fn fields(path: &[(Type, Step)]) -> impl Iterator<Item = usize> {
    path.iter().map_while(|(_, step)| if let Step::Member(n) = step { Some(*n) } else { None })
}

impl Body<'_, '_> {
    fn list(&mut self, mut statements: &[Statement]) -> Result<Vec<Statement>, NoTally> {
        let (all, mut rewritten) = (statements, Vec::new());
        let updates = update::find(self.pass.functions, all);
        while let Some(statement) = statements.split_off_first() {
            if let Some(update) =
                updates.iter().find(|update| update.read + statements.len() + 1 == all.len())
                && let (_, Fact::Within(member)) = self.locate(update.cell)
            {
                rewritten.extend(self.update(all, update, member)?);
                statements = &all[update.store + 1..];
                continue;
            }
            if let Some(addition) = self.addition(statement, statements.first())? {
                rewritten.push(addition);
                statements = &statements[1..];
                continue;
            }
            rewritten.push(match statement {
                Statement::Assign(place, operation) => self.assign(place, operation)?,
                Statement::If(condition, then, otherwise) => {
                    Statement::If(self.value(condition)?.0, self.list(then)?, self.list(otherwise)?)
                }
                Statement::Loop(label, body) => {
                    self.pass.loops += 1;
                    let body = self.list(body)?;
                    self.pass.loops -= 1;
                    Statement::Loop(*label, body)
                }
                Statement::Block(label, body) => Statement::Block(*label, self.list(body)?),
                Statement::Return(place) => Statement::Return(self.value(place)?.0),
                Statement::Accumulate(..)
                | Statement::CheckedAccumulate(..)
                | Statement::Update(..)
                | Statement::Increment(_) => {
                    unreachable!("no function is rewritten twice")
                }
                Statement::Panic | Statement::Break(_) | Statement::Continue(_) => {
                    statement.clone()
                }
            });
        }
        Ok(rewritten)
    }

    /// Returns one statement that replaces `first` and `second`, if together they are a `+=` on a
    /// candidate.
    fn addition(
        &mut self,
        first: &Statement,
        second: Option<&Statement>,
    ) -> Result<Option<Statement>, NoTally> {
        if let Statement::Assign(sum, Operation::Primitive(primitive, operands)) = first
            && matches!(primitive, Primitive::Add | Primitive::CheckedAdd)
            && let Some(Statement::Assign(target, Operation::Copy(source))) = second
            && (target, source) == (&operands[0], sum)
            && sum.path.is_empty()
            && self.facts[sum.local].is_none()
            && let (counter, Fact::Within(member)) = self.locate(target)
        {
            let kind =
                counter.ty.scalar().filter(|kind| kind.size() >= WORD).ok_or(NoTally(member))?;
            let is_checked = *primitive == Primitive::CheckedAdd;
            self.pass.require_rule(
                member,
                if is_checked { Rule::CheckedAdd(kind) } else { Rule::Add },
            )?;
            self.facts[sum.local] = Some(Fact::Spent(member));
            let (amount, fact) = self.value(&operands[1])?;
            self.pass.counts[member] &= fact == Fact::One && self.pass.loops == 0;
            return Ok(Some(match self.pass.counts[member] {
                true => Statement::Increment(counter),
                false if is_checked => Statement::CheckedAccumulate(counter, amount),
                false => Statement::Accumulate(counter, amount),
            }));
        }
        Ok(None)
    }

    /// Returns the statements that replace those of an update of a candidate, from its read to its store.
    fn update(
        &mut self,
        all: &[Statement],
        update: &Update,
        member: usize,
    ) -> Result<Vec<Statement>, NoTally> {
        self.pass.require_rule(member, update.rule)?;
        let mut rewritten = Vec::new();
        for (position, statement) in all.iter().enumerate().take(update.store + 1).skip(update.read)
        {
            let Statement::Assign(target, operation) = statement else {
                unreachable!("an update has only assignments")
            };
            if let (true, Operation::Copy(result)) = (position == update.store, operation) {
                let (counter, Fact::Within(_)) = self.locate(target) else {
                    return Err(NoTally(member));
                };
                rewritten.push(Statement::Update(update.rule, counter, self.locate(result).0));
            } else if position != update.read && position != update.combine {
                rewritten.push(self.assign(target, operation)?);
            } else if self.facts[target.local].is_some() {
                return Err(NoTally(member));
            } else {
                // The local for the result holds the other operand instead, and that for the cell is never set.
                if position == update.combine {
                    rewritten.push(self.assign(target, &Operation::Copy(update.operand.clone()))?);
                }
                self.facts[target.local] = Some(Fact::Spent(member));
            }
        }
        Ok(rewritten)
    }

    fn assign(&mut self, target: &Place, operation: &Operation) -> Result<Statement, NoTally> {
        // A borrowed local may change.
        if let Operation::Borrow(place) | Operation::Unsize(place) = operation {
            self.forget_constant(place.local);
        }
        let mut operation = operation.clone();
        let mut fact = Fact::Plain;
        match &mut operation {
            Operation::Borrow(place) if !place.path.is_empty() => {
                (*place, fact) = self.locate(place)
            }
            Operation::Constant(words) if words[..] == [1] => fact = Fact::One,
            Operation::Copy(place) => (*place, fact) = self.passed(place)?,
            Operation::Call(number, arguments) => {
                let passed = arguments.iter().map(|argument| self.passed(argument));
                let facts: Vec<_>;
                (*arguments, facts) = passed.collect::<Result<_, _>>()?;
                if facts.iter().any(|fact| self.pass.exposed(fact).is_some()) {
                    *number = self.pass.function(*number, &facts)?;
                    arguments.insert(0, self.pass.shared());
                }
                if facts.contains(&Fact::FromItem) {
                    fact = Fact::FromItem;
                }
            }
            other => {
                for place in other.operands_mut() {
                    let operand;
                    (*place, operand) = self.value(place)?;
                    if operand == Fact::FromItem {
                        fact = operand;
                    }
                }
            }
        }

        // A later iteration of a loop may change the local before its uses run again.
        if fact == Fact::One && self.pass.loops > 0 {
            fact = Fact::Plain;
        }

        // Only a whole local may point to a candidate, and it always points to the same one.
        let (place, before) = self.locate(target);
        let is_new = self.facts[target.local].is_none();
        if !(target.path.is_empty() && (is_new || before == fact)) {
            self.pass.require_unexposed(&before)?;
            self.pass.require_unexposed(&fact)?;
        }
        let is_settled = is_new && target.path.is_empty();
        if is_new || matches!(self.facts[target.local], Some(Fact::Plain | Fact::One)) {
            self.facts[target.local] = Some(fact);
        }
        if !is_settled {
            self.forget_constant(target.local);
        }
        Ok(Statement::Assign(place, operation))
    }

    /// Forgets that a local is constant.
    fn forget_constant(&mut self, local: usize) {
        if self.facts[local] == Some(Fact::One) {
            self.facts[local] = Some(Fact::Plain);
        }
    }

    /// Locates a place whose value is read, and fails if that exposes a candidate.
    fn value(&mut self, place: &Place) -> Result<(Place, Fact), NoTally> {
        let (place, fact) = self.locate(place);
        self.pass.require_unexposed(&fact).map(|()| (place, fact))
    }

    /// Locates a place that is copied or passed to a call, which may be a pointer to a candidate.
    fn passed(&mut self, place: &Place) -> Result<(Place, Fact), NoTally> {
        let (moved, fact) = self.locate(place);
        if !place.path.is_empty() || matches!(fact, Fact::Spent(_)) {
            self.pass.require_unexposed(&fact)?;
        }
        Ok((moved, fact))
    }

    /// Translates `place` to the new function. The fact that it returns is that of a whole local,
    /// or else that of a pointer to the place.
    fn locate(&mut self, place: &Place) -> (Place, Fact) {
        let mut fact = self.facts[place.local].clone().unwrap_or(Fact::Plain);
        let (mut moved, mut by_item) = (Place { local: place.local + 1, ..place.clone() }, false);
        for (_, step) in &mut moved.path {
            if let Step::Index(local) = step {
                by_item |= self.facts[*local] == Some(Fact::FromItem);
                *local += 1;
            }
        }

        if let (Fact::Enclosing(start), [_, steps @ ..]) = (&fact, &moved.path[..]) {
            let reached: Vec<_> = start.iter().copied().chain(fields(steps)).collect();
            fact = match self.pass.paths().find(|(_, path)| reached.starts_with(path)) {
                Some((member, path)) => {
                    let mut shared = self.pass.shared().step(Step::Deref, self.pass.state);
                    shared.path.extend(&self.pass.members[member].state.path);
                    shared.path.extend(&steps[path.len() - start.len()..]);
                    moved = Place { ty: place.ty, ..shared };
                    Fact::Within(member)
                }
                None => Some(Fact::Enclosing(reached))
                    .filter(|fact| self.pass.exposed(fact).is_some())
                    .unwrap_or(Fact::Plain),
            };
        }
        match fact {
            Fact::Within(member) => self.pass.by_item[member] |= by_item,
            Fact::Plain | Fact::One if by_item => fact = Fact::FromItem,
            _ => {}
        }
        (moved, fact)
    }
}
