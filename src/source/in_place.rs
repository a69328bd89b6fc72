//! Sources that are their own destination.

use std::marker::PhantomData;

use super::{BeforeKeys, Destination, Inputs, Masked, Source, array};
use crate::{Error, Reducer, Reducible};

/// A source whose items can be overwritten: a mutable borrow of a [`Destination`], with any masks.
#[diagnostic::on_unimplemented(
    message = "the items of `{Self}` cannot be overwritten",
    note = "borrow one slice, vector or buffer mutably, as in `over(&mut items)`"
)]
pub trait InPlace<'a>: Source {
    type Target: Destination<Self::Item> + ?Sized + 'a;

    /// The source with [`Overwritten`] in place of its items.
    type Rest: Source<Item = Self::Item>;

    fn split(self) -> (&'a mut Self::Target, Self::Rest);
}

impl<'a, D: Source + Destination<D::Item> + ?Sized> InPlace<'a> for &'a mut D {
    type Target = D;
    type Rest = Overwritten<D::Item>;

    fn split(self) -> (&'a mut D, Self::Rest) {
        (self, Overwritten(PhantomData))
    }
}

impl<'a, S: InPlace<'a>, M: Source<Item = bool>> InPlace<'a> for Masked<S, M> {
    type Target = S::Target;
    type Rest = Masked<S::Rest, M>;

    fn split(self) -> (&'a mut S::Target, Self::Rest) {
        let (target, rest) = self.0.split();
        (target, Masked(rest, self.1))
    }
}

impl<'a, S: InPlace<'a>> InPlace<'a> for BeforeKeys<S> {
    type Target = S::Target;
    type Rest = BeforeKeys<S::Rest>;

    fn split(self) -> (&'a mut S::Target, Self::Rest) {
        let (target, rest) = self.0.split();
        (target, BeforeKeys(rest))
    }
}

/// Stands for the items of the call's destination, so that one pointer both reads and writes them.
pub struct Overwritten<T>(PhantomData<T>);

array!([] Overwritten<T> {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        inputs.add(inputs.overwritten.expect("the call is in place"))
    }
});
