//! The members of a reducer whose type is hidden, each as a reducer of its own.
//!
//! A device runs them one after the other if any is a long ranking, which it finds by a selection instead, or a large
//! table, which its threads share.

use std::marker::PhantomData;

use reduce_derive::{Reducible, device};

use super::ErasedReducer;
use crate::algebra::descriptor::{Descriptor, SMALL_TABLE_BYTES};
use crate::algebra::forest::Unfinished;
use crate::algebra::members::{List, LongRanking, Visitor};
use crate::reducers::Any;
use crate::shape::table::Table;
use crate::{Reducer, Reducible};

/// One member, with the adaptors before it.
pub struct Member<'a> {
    /// Where its state lies in the whole state.
    pub offset: usize,
    /// What it is.
    pub kind: MemberKind,
    /// The reducer that finds its state.
    pub reducer: ErasedReducer<'a>,
}

/// How the state of a member is found.
#[derive(Clone, Copy)]
pub enum MemberKind {
    /// The reducer is the picker of a selection.
    Ranking(LongRanking),
    /// The reducer's state and output both start with the member's state, of so many bytes. A `bool` follows
    /// that, which says whether there was any row.
    Other(usize),
    /// The reducer's output is the member's state, of so many bytes. It has no flag, which threads could not share.
    Table(usize),
}

/// Calls a function with the members of a reducer.
pub(super) type ForEachMember = unsafe fn(*const (), &dyn Fn(Member));

/// # Safety
///
/// `reducer` points to an `R`.
pub(super) unsafe fn for_each_member<L: Table, R: Reducer<L::Row>>(
    reducer: *const (),
    each: &dyn Fn(Member),
) {
    // SAFETY: passed on from the caller.
    let reducer = unsafe { &*reducer.cast::<R>() };
    let (state, other) = (&mut reducer.identity(), &mut reducer.identity());
    let whole = (&raw const *state).addr();
    reducer.__visit(state, other, Eraser::<L> { whole, each, table: PhantomData });
}

struct Eraser<'a, L> {
    /// The address of the whole state.
    whole: usize,
    each: &'a dyn Fn(Member),
    table: PhantomData<L>,
}

impl<L> Clone for Eraser<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Eraser<'_, L> {}

impl<L: Table> Eraser<'_, L> {
    fn show<State>(self, reducer: &impl Reducer<L::Row>, kind: MemberKind, state: &State) {
        let offset = (&raw const *state).addr() - self.whole;
        (self.each)(Member { offset, kind, reducer: ErasedReducer::new::<L, _>(reducer, &()) });
    }
}

impl<L: Table> Visitor<L::Row> for Eraser<'_, L> {
    fn member<R: Reducer<L::Row>>(self, reducer: &R, state: &mut R::State, _: &mut R::State) {
        if const { R::__DESCRIPTOR.table_bytes > SMALL_TABLE_BYTES && !R::NEEDS_ITEMS } {
            self.show(&Unfinished(*reducer), MemberKind::Table(size_of::<R::State>()), state);
        } else {
            self.show(&Watched(*reducer), MemberKind::Other(size_of::<R::State>()), state);
        }
    }

    fn ranking<R: Reducer<L::Row>>(
        self,
        _: &R,
        picker: &impl Reducer<L::Row>,
        ranking: LongRanking,
        state: &mut R::State,
        _: &mut R::State,
    ) {
        self.show(picker, MemberKind::Ranking(ranking), state);
    }
}

/// A state, and whether any row was pushed to it.
#[derive(Clone, Copy, Reducible)]
#[repr(C)]
pub struct Seen<State>(State, bool);

/// Gives the state of a reducer in place of its output, and whether it has had a row.
#[derive(Clone, Copy, Reducible)]
struct Watched<R>(R);

#[device]
impl<T: Reducible, R: Reducer<T>> Reducer<T> for Watched<R> {
    type State = Seen<R::State>;
    type Output = Seen<R::State>;
    const ANY_ORDER: bool = R::ANY_ORDER;
    const __DESCRIPTOR: Descriptor = Descriptor {
        has_long_ranking: false,
        is_long_ranking: false,
        settles: false,
        ..R::__DESCRIPTOR
    };

    fn identity(&self) -> Self::State {
        Seen(self.0.identity(), false)
    }

    fn push(&self, state: &mut Self::State, item: T, index: usize) {
        self.0.push(&mut state.0, item, index);
        state.1 = true;
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        self.0.merge(&mut state.0, &next.0);
        state.1 |= next.1;
    }

    fn finish(&self, state: Self::State) -> Self::State {
        state
    }

    fn __is_masked(&self, item: T, index: usize) -> bool {
        self.0.__is_masked(item, index)
    }

    #[__host]
    fn __list(mut list: List) {
        R::__list(list.within(Some(0), Some(0)));
        <Any as Reducer<bool>>::__list(list.within(None, Some(1)));
    }
}
