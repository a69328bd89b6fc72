//! Lowers fields and elements, and the references that rustc adds and removes implicitly.

use super::matrix::is_matrix;
use super::{Flow, Lowering};
use crate::data::{Field, Shape, Type, Value};
use crate::device::ir::{Operation, Place, Step};

/// The limit on a chain of `Deref` impls, which may form a cycle. rustc follows no more than this.
const MAX_DEREFS: usize = 128;

impl Place {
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
        // A borrowed local may change, so it is no longer a temporary.
        self.named.insert(place.local);
        self.compute(place.ty.borrowed(), Operation::Borrow(place))
    }

    /// Returns a struct's field or an array's element, by the text that selects it.
    pub(super) fn member(&self, place: Place, name: &str) -> Flow<Place> {
        let position = match place.ty.shape {
            Shape::Struct { fields, .. } => fields.iter().position(|field| field.name == name),
            Shape::Array(..) => name.parse().ok(),
            _ => None,
        };
        match position {
            Some(position) => Ok(self.nth(place, position)),
            None => self.refuse(format!("`{}` has no field `{name}` of its own", place.ty)),
        }
    }

    /// Returns the place `base.name`. Where a field is private, rustc looks for the name through
    /// `Deref`.
    pub(super) fn field(&self, base: Place, name: &str) -> Flow<Place> {
        if let Some(component) = self.component(&base, name) {
            return Ok(component);
        }
        let target = |ty: &Type| Some(ty.origin()?.overloads.target?());
        let has_it = |ty: Type| matches!(ty.shape, Shape::Struct { fields, .. } if fields.iter().any(|field| field.name == name));
        let owner = Type::of(base.ty.shape);
        if owner.origin().is_some_and(|origin| origin.overloads.private.contains(&name))
            && std::iter::successors(target(&owner), target).take(MAX_DEREFS).any(has_it)
        {
            return self.refuse(format!(
                "both `{owner}` and the target of its `Deref` have a field `{name}`: make the field \
                 `pub`, or take it out with a pattern"
            ));
        }
        self.member(base, name)
    }

    /// Returns a struct's field or an array's element, by position.
    pub(super) fn nth(&self, place: Place, position: usize) -> Place {
        let ty = match place.ty.shape {
            Shape::Struct { fields, .. } => fields[position].ty,
            Shape::Array(element, _) => *element,
            _ => unreachable!("`{}` has no members", place.ty),
        };
        place.peeled().step(Step::Member(position), ty)
    }

    /// Returns the length of an array or a slice.
    pub(super) fn length(&mut self, place: &Place) -> Place {
        match *place.ty.shape {
            Shape::Array(_, len) => self.scalar(usize::TYPE, len as u128),
            _ => self.compute(usize::TYPE, Operation::Length(place.clone().peeled())),
        }
    }

    pub(super) fn element(&mut self, array: Place, index: Place) -> Flow<Place> {
        // Only a column vector can be indexed.
        let array = if is_matrix(array.ty) { self.column(array, 0) } else { array };
        let (Shape::Array(element, _) | Shape::Slice(element)) = *array.ty.shape else {
            return self.refuse(format!("`{}` is indexed, but is no array", array.ty));
        };
        self.check_stand_in(array.ty)?;
        let len = self.length(&array);
        let checked = self.compute(usize::TYPE, Operation::CheckIndex(index, len));
        Ok(array.peeled().step(Step::Index(checked.local), element))
    }

    /// Refuses to index an empty array of references. A bad index into an empty array falls back to
    /// zeros, which must not be followed as a reference.
    fn check_stand_in(&self, array: Type) -> Flow<()> {
        match array.shape {
            Shape::Array(element, 0) if element.borrows() => self
                .refuse(format!("`{array}` is an empty array of references: give it an element")),
            _ => Ok(()),
        }
    }

    /// Returns the flag and the value of an `Option`.
    pub(super) fn option(&self, place: Place) -> Flow<(Place, Place)> {
        let place = place.peeled();
        match place.ty.shape {
            Shape::Option(value) => {
                Ok((place.clone().step(Step::IsSome, bool::TYPE), place.step(Step::Value, *value)))
            }
            _ => self.refuse(format!(
                "`Some` or `None` stands for a `{}`: write its path in full",
                place.ty
            )),
        }
    }

    /// Applies auto-ref, auto-deref and the coercion of an array to a slice. rustc accepted the
    /// value, so the types can differ in no other way.
    pub(super) fn coerce(&mut self, place: Place, ty: Type) -> Flow<Place> {
        if let (Shape::Array(..), Shape::Slice(_), 1) = (place.ty.shape, ty.shape, ty.references) {
            self.check_stand_in(place.ty)?;
            self.named.insert(place.local);
            return Ok(self.compute(ty, Operation::Unsize(place.peeled())));
        }
        // A reference to a closure is a closure too, of another type.
        if let (Some(made), Shape::Closure(_)) = (self.latest_closure(place.ty), ty.shape)
            && place.ty.shape != ty.shape
        {
            self.closures.push(made.with_type(ty));
            let closure = self.declare(Type::of(ty.shape));
            return self.coerce(closure, ty);
        }
        let place = match place.ty.references < ty.references {
            true => self.borrow(place),
            false => place.peeled_to(ty.references),
        };
        match place.ty == ty {
            true => Ok(place),
            false if matches!(ty.shape, Shape::Struct { fields: [Field { name: "as", .. }], .. }) => {
                self.refuse("`bytemuck::cast` only gives a field with `#[reducible(as = ..)]` as that very type")
            }
            false => self.refuse(format!("`{}` is used as `{ty}`: convert it by hand", place.ty)),
        }
    }

    /// Returns whether no variable can see or change this place.
    pub(super) fn is_temporary(&self, place: &Place) -> bool {
        place.path.is_empty() && !self.named.contains(&place.local)
    }

    /// Returns the value that `place` holds now, whatever is written later.
    pub(super) fn snapshot(&mut self, place: Place) -> Place {
        match self.is_temporary(&place) {
            true => place,
            false => self.compute(place.ty, Operation::Copy(place)),
        }
    }
}
