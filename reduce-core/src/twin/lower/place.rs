//! Steps into values, and the references that rustc adds and removes unasked.

use super::{Flow, Lowering};
use crate::data::{Shape, Type, Value};
use crate::ir::{Operation, Place, Step};

impl Place {
    pub(super) fn step(mut self, step: Step, ty: Type) -> Self {
        self.path.push((self.ty, step));
        Self { ty, ..self }
    }

    /// Follows references until at most `references` are left.
    pub(super) fn peeled_to(mut self, references: u8) -> Self {
        while self.ty.references > references {
            let target = Type { references: self.ty.references - 1, ..self.ty };
            self = self.step(Step::Deref, target);
        }
        self
    }

    pub(super) fn peeled(self) -> Self {
        self.peeled_to(0)
    }
}

impl Lowering<'_> {
    pub(super) fn deref(&self, place: Place) -> Flow<Place> {
        match place.ty.references.checked_sub(1) {
            Some(references) => Ok(place.peeled_to(references)),
            None => self.refuse(format!("`{}` is dereferenced, but is no reference", place.ty)),
        }
    }

    pub(super) fn borrow(&mut self, place: Place) -> Place {
        self.borrows_local |= !place.path.iter().any(|(_, step)| matches!(step, Step::Deref));
        self.compute(place.ty.borrowed(), Operation::Borrow(place))
    }

    /// A struct's field, or an array's element, by the text that selects it.
    pub(super) fn member(&self, place: Place, name: &str) -> Flow<Place> {
        let place = place.peeled();
        let found = match place.ty.shape {
            Shape::Struct { fields, .. } => (fields.iter().enumerate())
                .find_map(|(position, field)| (field.name == name).then_some((position, field.ty))),
            Shape::Array(element, _) => name.parse().ok().map(|position| (position, *element)),
            _ => None,
        };
        match found {
            Some((position, ty)) => Ok(place.step(Step::Member(position), ty)),
            None => self.refuse(format!("`{}` has no field `{name}` of its own", place.ty)),
        }
    }

    pub(super) fn element(&mut self, array: Place, index: Place) -> Flow<Place> {
        match array.ty.shape {
            &Shape::Array(element, len) if index.ty == usize::TYPE => {
                let checked = self.compute(usize::TYPE, Operation::CheckIndex(index, len));
                Ok(array.step(Step::Index(checked.local), element))
            }
            _ => self.refuse(format!("`{}` is indexed: index an array with a `usize`", array.ty)),
        }
    }

    /// The flag and the value of an `Option`.
    pub(super) fn option(&self, place: Place) -> Flow<(Place, Place)> {
        let place = place.peeled();
        match place.ty.shape {
            Shape::Option(value) => {
                Ok((place.clone().step(Step::IsSome, bool::TYPE), place.step(Step::Value, *value)))
            }
            _ => self.refuse(format!("`Some` or `None` stands for a `{}`", place.ty)),
        }
    }

    /// Auto-ref and auto-deref. rustc accepted the value, so only its references can differ.
    pub(super) fn coerce(&mut self, place: Place, ty: Type) -> Flow<Place> {
        let place = match place.ty.references < ty.references {
            true => self.borrow(place),
            false => place.peeled_to(ty.references),
        };
        match place.ty == ty {
            true => Ok(place),
            false => self.refuse(format!("`{}` is used as `{ty}`: convert it by hand", place.ty)),
        }
    }

    /// Whether no variable can see or change this place.
    pub(super) fn is_temporary(&self, place: &Place) -> bool {
        place.path.is_empty() && !self.variables.values().any(|&local| local == place.local)
    }

    /// The value that `place` holds now, whatever is written later.
    pub(super) fn snapshot(&mut self, place: Place) -> Place {
        match self.is_temporary(&place) {
            true => place,
            false => self.compute(place.ty, Operation::Copy(place)),
        }
    }
}
