//! Builds and matches the variants of enums with fields.

use super::{Flow, Lowering};
use crate::data::{Shape, Type};
use crate::device::ir::{Operation, Place, Primitive};
use crate::device::twin::{Node, Pattern};

impl Lowering<'_> {
    pub(super) fn build_variant<'a>(
        &mut self,
        ty: Type,
        variant: &str,
        members: impl IntoIterator<Item = (&'a str, &'a Node)>,
    ) -> Flow<Place> {
        let number = self.discriminant(ty, variant)?;
        let built = self.compute(ty, Operation::Zero);
        self.assign(&self.nth(built.clone(), 0), Operation::Constant(vec![number]));
        for (name, node) in members {
            let value = self.expression(node)?;
            self.store(&self.member(built.clone(), &format!("{variant}.{name}"))?, value)?;
        }
        Ok(built)
    }

    /// Lowers the test of whether the enum in `place` is this variant.
    pub(super) fn is_variant(&mut self, place: &Place, variant: &str) -> Flow<Place> {
        let (number, discriminant) =
            (self.discriminant(place.ty, variant)?, self.nth(place.clone(), 0));
        let number = self.scalar(discriminant.ty, number);
        self.test(Primitive::Eq, &discriminant, &number)
    }

    /// Pairs each pattern within that of a variant with the field that it matches.
    pub(super) fn variant_fields(
        &self,
        place: &Place,
        variant: &str,
        pattern: &Pattern,
    ) -> Flow<Vec<(&'static Pattern, Place)>> {
        let field =
            |name: &dyn std::fmt::Display| self.member(place.clone(), &format!("{variant}.{name}"));
        match *pattern {
            Pattern::Fields(fields) => {
                fields.iter().map(|(name, inner)| Ok((inner, field(name)?))).collect()
            }
            Pattern::Sequence(first, last) => {
                let last = last.unwrap_or_default();
                let later = place.ty.fields_of(variant).count() - last.len()..;
                let numbered = first.iter().zip(0..).chain(last.iter().zip(later));
                numbered.map(|(inner, number)| Ok((inner, field(&number)?))).collect()
            }
            _ => unreachable!("only those two patterns have a path"),
        }
    }

    fn discriminant(&self, ty: Type, variant: &str) -> Flow<u128> {
        match ty.variants().iter().position(|&name| name == variant) {
            Some(position) => Ok(position as u128),
            None => {
                self.refuse(format!("a variant of `{ty}` is called `{variant}`: use its own name"))
            }
        }
    }

    /// Refuses a variant with fields whose type does not stand before it, as an import may have renamed it.
    pub(super) fn refuse_unnamed_variant(&self, ty: Type) -> Flow<()> {
        let (Some(first), ty) = (ty.variants().first(), Type::of(ty.shape)) else { return Ok(()) };
        self.refuse(format!(
            "a variant of `{ty}` is written without its type: write it as `{ty}::{first}` is"
        ))
    }

    /// Refuses a variant that is written as a struct is. `Side::Buy {}` would lose its variant.
    pub(super) fn refuse_braced_variant(&self, ty: Type) -> Flow<()> {
        self.refuse_unnamed_variant(ty)?;
        if matches!(ty.shape, Shape::Option(_)) || ty.origin().is_some_and(|origin| origin.is_enum)
        {
            return self.refuse(format!("a variant of `{ty}` is written with braces: drop them"));
        }
        Ok(())
    }
}
