//! The members of a fused reducer: what is left when tuples, adaptors, `Option` and `Optional` are taken apart.
//!
//! `push` always works on the whole state. But a backend may start and merge each member by itself,
//! and so keep one that says `ANY_ORDER` for a whole worker while the others follow the tree.

use crate::algebra::fieldwise::Fieldwise;
use crate::backend::ItemType;
use crate::data::{Shape, Type, Value};
use crate::device::ir::{Place, Step};
use crate::device::twin::{Twin, twin_of};
use crate::reducers::Bins;
use crate::{Reducer, Reducible};

/// Something that the CPU does for each member of a reducer of `T`.
pub trait Visitor<T: Reducible>: Copy {
    /// Visits a member, with its part of two states. `reducer` includes the adaptors before the member.
    fn member<R: Reducer<T>>(self, reducer: &R, state: &mut R::State, other: &mut R::State);

    /// Visits a member that only counts. `counter` gives the counter of an item at an index, as
    /// [`Bins::counter_mut`] numbers them, or any greater number for an item that is skipped.
    #[inline(always)]
    fn counts<const BINS: usize>(
        self,
        reducer: &impl Reducer<T, State = Bins<BINS>>,
        _counter: impl Fn(T, usize) -> u32,
        state: &mut Bins<BINS>,
        other: &mut Bins<BINS>,
    ) {
        self.member(reducer, state, other);
    }

    /// Visits a member that is a long ranking, which is the same as a selection by the keys of `picker`.
    #[inline(always)]
    fn ranking<R: Reducer<T>>(
        self,
        reducer: &R,
        _picker: &impl Reducer<T>,
        _: LongRanking,
        state: &mut R::State,
        other: &mut R::State,
    ) {
        self.member(reducer, state, other);
    }
}

/// A long ranking, with its types hidden.
#[derive(Clone, Copy)]
pub struct LongRanking {
    /// The number of its places.
    pub k: usize,
    /// The bits of its items.
    pub key_bits: u32,
    /// Reads the index in an output of its picker.
    pub index_of: unsafe fn(*const u8) -> usize,
    /// Adds an output of its picker, which is the second pointer, to a state of the ranking, with so much added to its index.
    pub offer: unsafe fn(*mut u8, *const u8, usize),
    /// What the adaptors before it add to each index. A selection numbers the items by itself, and so misses that.
    pub first_index: usize,
}

/// A member, before its functions are lowered.
pub(crate) struct Listed {
    pub reducer: Place,
    pub state: Place,
    pub guards: Vec<Place>,
    pub any_order: bool,
    pub fieldwise: Fieldwise,
    /// `identity` and `merge`.
    pub twins: [Twin; 2],
}

/// The members so far, and where the next ones lie in the whole reducer and the whole state.
pub struct List<'a> {
    members: &'a mut Vec<Listed>,
    reducer: Place,
    state: Place,
    guards: Vec<Place>,
}

impl List<'_> {
    /// The members that `list` finds in a reducer and a state of these types.
    pub(crate) fn collect(list: fn(List), reducer: Type, state: Type) -> Vec<Listed> {
        let mut members = Vec::new();
        list(List {
            members: &mut members,
            reducer: Place::whole(reducer),
            state: Place::whole(state),
            guards: Vec::new(),
        });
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
        List { members: self.members, reducer, state, guards: self.guards.clone() }
    }

    /// The list for the `R` within a reducer that is an `Option`.
    pub(crate) fn within_some<R: Reducible>(mut self) -> Self {
        self.guards.push(self.reducer.clone().step(Step::IsSome, bool::TYPE));
        Self { reducer: self.reducer.step(Step::Value, R::TYPE), ..self }
    }

    /// Lists `R` as the member in this place.
    #[inline(always)]
    pub(crate) fn add<T: Reducible, R: Reducer<T>>(self) {
        let twins = [
            twin_of(|r: &R| r.identity_on_device()),
            twin_of(|(r, a, b): (&R, &mut R::State, &R::State)| r.merge_on_device(a, b)),
        ];
        self.push(ItemType::of::<R>(), R::ANY_ORDER, R::__FIELDWISE, twins);
    }

    fn push(self, reducer: &ItemType, any_order: bool, fieldwise: Fieldwise, twins: [Twin; 2]) {
        // A reducer without bytes lies nowhere, and need not be a field.
        let reducer = if reducer.size() == 0 { Place::whole(reducer.ty) } else { self.reducer };
        let Self { state, guards, .. } = self;
        self.members.push(Listed { reducer, state, guards, any_order, fieldwise, twins });
    }
}
