//! The members of a fused reducer: what is left when tuples, adaptors and `Optional` are taken apart.
//!
//! `push` always works on the whole state. But a backend may start and merge each member by itself,
//! and so keep one that says `ANY_ORDER` for a whole worker while the others follow the tree.

use crate::data::Shape;
use crate::device::ir::{Place, Step};
use crate::device::twin::{Twin, twin_of};
use crate::{Reducer, Reducible};

/// What the members have between them.
#[derive(Clone, Copy, Debug)]
pub struct Makeup {
    /// The bytes of the states that say `ANY_ORDER` and hold an array, as a histogram's does.
    pub table_bytes: usize,
    /// Whether `__lacks_items` can be true.
    pub may_lack_items: bool,
}

impl Makeup {
    pub(crate) const NONE: Self = Self { table_bytes: 0, may_lack_items: false };

    pub(crate) const fn single<State: Reducible>(any_order: bool) -> Self {
        let is_table = any_order && State::TYPE.holds_array();
        Self { table_bytes: if is_table { size_of::<State>() } else { 0 }, ..Self::NONE }
    }

    pub(crate) const fn with(self, other: Self) -> Self {
        Self {
            table_bytes: self.table_bytes + other.table_bytes,
            may_lack_items: self.may_lack_items || other.may_lack_items,
        }
    }
}

/// Something to do for each member, on the CPU.
pub trait Visitor: Copy {
    /// Does it with a member's part of two states.
    fn member<T: Reducible, R: Reducer<T>>(
        self,
        reducer: &R,
        state: &mut R::State,
        other: &mut R::State,
    );
}

/// A member, before its functions are lowered.
pub(crate) struct Listed {
    pub reducer: Place,
    pub state: Place,
    pub any_order: bool,
    /// `identity` and `merge`.
    pub twins: [Twin; 2],
}

/// The members so far, and where the next ones lie in the whole reducer and the whole state.
pub struct List<'a> {
    members: &'a mut Vec<Listed>,
    reducer: Place,
    state: Place,
}

impl List<'_> {
    pub(crate) fn of<T: Reducible, R: Reducer<T>>() -> Vec<Listed> {
        let (mut members, whole) = (Vec::new(), Place::whole);
        let state = whole(<R::State as crate::data::Value>::TYPE);
        R::__list(List { members: &mut members, reducer: whole(R::TYPE), state });
        members
    }

    /// The list for a field of the reducer and one of the state, by position. `None` is all of it.
    pub(crate) fn within(&mut self, reducer: Option<usize>, state: Option<usize>) -> List<'_> {
        let field = |place: &Place, position| match (position, place.ty.shape) {
            (Some(n), Shape::Struct { fields, .. }) => {
                place.clone().step(Step::Member(n), fields[n].ty)
            }
            _ => place.clone(),
        };
        let (reducer, state) = (field(&self.reducer, reducer), field(&self.state, state));
        List { members: self.members, reducer, state }
    }

    pub(crate) fn add<T: Reducible, R: Reducer<T>>(self) {
        self.members.push(Listed {
            // A reducer without bytes lies nowhere, and need not be a field.
            reducer: if size_of::<R>() == 0 { Place::whole(R::TYPE) } else { self.reducer },
            state: self.state,
            any_order: R::ANY_ORDER,
            twins: [
                twin_of(|r: &R| r.identity_on_device()),
                twin_of(|(r, a, b): (&R, &mut R::State, &R::State)| r.merge_on_device(a, b)),
            ],
        });
    }
}
