//! Patterns: a test, and the variables bound on the way.

use super::{Flow, Lowering};
use crate::data::Value;
use crate::ir::{Operation, Place, Primitive, Statement};
use crate::twin::Pattern;

/// A temporary `bool` that says whether a pattern matched, or `None` if it always does.
pub(super) type Test = Option<Place>;

impl Lowering<'_> {
    /// Binds the pattern's variables as far as it matches.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: Place) -> Flow<Test> {
        match *pattern {
            // A temporary becomes the variable, and anything else is copied into one.
            Pattern::Bind(variable) | Pattern::BindCopy(variable) => {
                let value = self.snapshot(place);
                self.variables.insert(variable, value.local);
                Ok(None)
            }
            _ => self.destructure(pattern, place, false),
        }
    }

    /// Runs `then` only if `test` held, and says whether both did.
    pub(super) fn and_then(
        &mut self,
        test: Test,
        then: impl FnOnce(&mut Self) -> Flow<Test>,
    ) -> Flow<Test> {
        let Some(held) = test else { return then(self) };
        let (statements, _) = self.nested(|lowering| {
            then(lowering)?.map_or(Ok(()), |also| lowering.store(&held, also))
        })?;
        self.statements.push(Statement::If(held.clone(), statements, Vec::new()));
        Ok(Some(held))
    }

    /// `by_reference` is Rust's binding mode: it turns on below a reference that no `&` matched.
    fn destructure(&mut self, pattern: &Pattern, place: Place, by_reference: bool) -> Flow<Test> {
        let below = by_reference || place.ty.references > 0;
        match *pattern {
            Pattern::Any => Ok(None),
            Pattern::Bind(_) if by_reference => {
                let reference = self.borrow(place);
                self.matches(pattern, reference)
            }
            Pattern::Bind(_) | Pattern::BindCopy(_) => self.matches(pattern, place),
            Pattern::Deref(inner) => self.destructure(inner, self.deref(place)?, false),
            Pattern::Members(members) => members.iter().try_fold(None, |test, (name, inner)| {
                let member = self.member(place.clone(), name)?;
                self.and_then(test, |lowering| lowering.destructure(inner, member, below))
            }),
            Pattern::Some(inner) => {
                let (flag, value) = self.option(place)?;
                let test = Some(self.snapshot(flag));
                self.and_then(test, |lowering| lowering.destructure(inner, value, below))
            }
            Pattern::None => {
                let (flag, _) = self.option(place)?;
                self.primitive(Primitive::Not, vec![flag], bool::TYPE).map(Some)
            }
            Pattern::Equals(word) => {
                let place = place.peeled();
                let kind = place.ty.scalar().expect("a literal matches only a scalar");
                let literal =
                    self.compute(place.ty, Operation::Constant(vec![kind.truncate(word)]));
                self.primitive(Primitive::Eq, vec![place, literal], bool::TYPE).map(Some)
            }
        }
    }
}
