//! Lowers each pattern to a test, and binds its variables on the way.

use super::expression::CHANGED_CONSTANT;
use super::{Flow, Lowering};
use crate::data::{Kind, Shape, Value};
use crate::device::ir::{Place, Primitive, Statement};
use crate::device::twin::{Binding, Limit, Pattern};

/// A temporary `bool` that says whether a pattern matched, or `None` if it always does.
pub(super) type Test = Option<Place>;

#[derive(Clone, Copy)]
struct Mode {
    /// Rust's default binding mode, which is by reference below a reference that no `&` matched.
    by_reference: bool,
    /// Whether the pattern is known to match. It then binds even for the stand-in value of a failed
    /// operation.
    is_certain: bool,
}

impl Lowering<'_> {
    /// Binds the pattern's variables as far as it matches.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: Place) -> Flow<Test> {
        self.destructure(pattern, place, Mode { by_reference: false, is_certain: false })
    }

    /// Binds the variables of a pattern that cannot fail.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: Place) -> Flow<()> {
        self.destructure(pattern, place, Mode { by_reference: false, is_certain: true }).map(drop)
    }

    /// Runs `then` only if `test` held, and returns the test of whether both held.
    pub(super) fn and_then(
        &mut self,
        test: Test,
        then: impl FnOnce(&mut Self) -> Flow<Test>,
    ) -> Flow<Test> {
        let Some(held) = test else { return then(self) };
        self.when(held.clone(), |l| then(l)?.map_or(Ok(()), |also| l.store(&held, also)))?;
        Ok(Some(held))
    }

    fn destructure(&mut self, pattern: &Pattern, place: Place, mode: Mode) -> Flow<Test> {
        let below = Mode { by_reference: mode.by_reference || place.ty.references > 0, ..mode };
        match *pattern {
            Pattern::Any => Ok(None),
            Pattern::Bind { variable, binding, again } => {
                let value = match (binding, mode.by_reference) {
                    (Binding::Mutable, _) if self.tables.contains(&place.local) => {
                        return self.refuse(CHANGED_CONSTANT);
                    }
                    (Binding::Reference | Binding::Mutable, _) | (Binding::Default, true) => {
                        self.borrow(place)
                    }
                    _ => place,
                };
                if again {
                    self.store(&self.local(self.scope.variables[&variable]), value)?;
                } else {
                    // A temporary becomes the variable, and anything else is copied into one.
                    let local = self.snapshot(value).local;
                    self.named.insert(local);
                    self.scope.variables.insert(variable, local);
                }
                Ok(None)
            }
            Pattern::Deref(inner) => {
                self.destructure(inner, self.deref(place)?, Mode { by_reference: false, ..mode })
            }
            Pattern::Fields(fields) => {
                self.refuse_braced_variant(place.ty)?;
                fields.iter().try_fold(None, |test, (name, inner)| {
                    let member = self.member(place.clone(), name)?;
                    self.and_then(test, |lowering| lowering.destructure(inner, member, below))
                })
            }
            Pattern::Sequence(first, last) => {
                self.refuse_unnamed_variant(place.ty)?;
                self.sequence(first, last, place.peeled(), below)
            }
            Pattern::Named(_, inner) if place.ty.variants().is_empty() => {
                self.destructure(inner, place, mode)
            }
            Pattern::Named(variant, inner) => {
                let test =
                    (!mode.is_certain).then(|| self.is_variant(&place, variant)).transpose()?;
                self.variant_fields(&place, variant, inner)?.into_iter().try_fold(
                    test,
                    |test, (inner, field)| {
                        self.and_then(test, |lowering| lowering.destructure(inner, field, below))
                    },
                )
            }
            Pattern::Some(inner) => {
                let (flag, value) = self.option(place)?;
                let test = (!mode.is_certain).then(|| self.snapshot(flag));
                self.and_then(test, |lowering| lowering.destructure(inner, value, below))
            }
            Pattern::None | Pattern::Compare(_) if mode.is_certain => Ok(None),
            Pattern::None => {
                let (flag, _) = self.option(place)?;
                self.primitive(Primitive::Not, vec![flag], bool::TYPE).map(Some)
            }
            Pattern::Compare(limits) => {
                limits.iter().try_fold(None, |test, (comparison, limit)| {
                    self.and_then(test, |lowering| {
                        let place = place.clone().peeled();
                        let limit = lowering.limit(limit, &place)?;
                        lowering.by_fields(*comparison, place, limit).map(Some)
                    })
                })
            }
            Pattern::Both([inner, name]) => {
                // The name gets a copy, which `inner` may not borrow from.
                self.named.insert(place.local);
                let test = self.destructure(inner, place.clone(), mode)?;
                self.and_then(test, |lowering| lowering.destructure(name, place, mode))
            }
            Pattern::Or(alternatives) => self.alternatives(alternatives, place, mode),
        }
    }

    fn limit(&mut self, limit: &Limit, compared: &Place) -> Flow<Place> {
        let word = match (limit, compared.ty.scalar()) {
            (&Limit::Constant(fact), _) => return self.constant(fact),
            (&Limit::Integer(word), Some(kind)) => kind.truncate(word),
            (&Limit::Float(bits, _), Some(Kind::Float(4))) => bits.into(),
            (&Limit::Float(_, bits), Some(_)) => bits.into(),
            _ => unreachable!("a literal matches only a scalar"),
        };
        Ok(self.scalar(compared.ty, word))
    }

    fn alternatives(&mut self, alternatives: &[Pattern], place: Place, mode: Mode) -> Flow<Test> {
        let (first, rest) = alternatives.split_first().expect("there is an alternative");
        let first_mode = Mode { is_certain: mode.is_certain && rest.is_empty(), ..mode };
        match self.destructure(first, place.clone(), first_mode)? {
            Some(held) if !rest.is_empty() => {
                let (statements, _) = self.nested(|l| {
                    let other = l.alternatives(rest, place, mode)?;
                    let other = other.unwrap_or_else(|| l.scalar(bool::TYPE, 1));
                    l.store(&held, other)
                })?;
                self.statements.push(Statement::If(held.clone(), Vec::new(), statements));
                Ok((!mode.is_certain).then_some(held))
            }
            test => Ok(test),
        }
    }

    fn sequence(
        &mut self,
        first: &[Pattern],
        last: Option<&[Pattern]>,
        place: Place,
        mode: Mode,
    ) -> Flow<Test> {
        let comparison = if last.is_some() { Primitive::Ge } else { Primitive::Eq };
        let last = last.unwrap_or_default();
        let (count, test) = match *place.ty.shape {
            Shape::Struct { fields, .. } => (Some(fields.len()), None),
            Shape::Array(_, len) => (Some(len), None),
            Shape::Slice(_) if mode.is_certain => (None, None),
            Shape::Slice(_) => {
                let len = self.length(&place);
                let least = self.scalar(usize::TYPE, (first.len() + last.len()) as u128);
                (None, Some(self.test(comparison, &len, &least)?))
            }
            _ => return self.refuse(format!("`{}` is matched under another name", place.ty)),
        };
        let from_start = first.iter().zip(0..).map(|(inner, distance)| (inner, distance, false));
        let from_end = last.iter().rev().zip(1..).map(|(inner, distance)| (inner, distance, true));
        from_start.chain(from_end).try_fold(test, |test, (inner, distance, is_from_end)| {
            self.and_then(test, |l| {
                let member = match count {
                    Some(count) if is_from_end => l.nth(place.clone(), count - distance),
                    Some(_) => l.nth(place.clone(), distance),
                    None => {
                        let mut index = l.scalar(usize::TYPE, distance as u128);
                        if is_from_end {
                            let operands = vec![l.length(&place), index];
                            index = l.primitive(Primitive::Sub, operands, usize::TYPE)?;
                        }
                        l.element(place.clone(), index)?
                    }
                };
                l.destructure(inner, member, mode)
            })
        })
    }
}
