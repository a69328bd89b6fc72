//! The methods of a reducer whose type is known only at run time, for calls on the host.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use super::{ItemType, RawArray};
use crate::algebra::members::Visitor;
use crate::algebra::order::merge_in_pairs;
use crate::data::bits;
use crate::shape::table::{RawRows, Rows, Table};
use crate::{Error, Reducer, Reducible};

/// A reducer's methods, on states and outputs behind raw pointers.
///
/// Each pointer has to be aligned and have room for its type. A state that is read has been set.
#[derive(Clone, Copy)]
pub struct HostReducer<'a> {
    pub(super) value: *const (),
    methods: &'static Methods,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: a `HostReducer` is a shared borrow of a `Reducible`, which is `Sync`.
unsafe impl Send for HostReducer<'_> {}

// SAFETY: as for `Send`.
unsafe impl Sync for HostReducer<'_> {}

struct Methods {
    state: &'static ItemType,
    output: &'static ItemType,
    row_bytes: usize,
    holds_position: bool,
    needs_items: unsafe fn(*const ()) -> bool,
    identity: unsafe fn(*const (), *mut u8),
    push: unsafe fn(*const (), *mut u8, &RawRows, Range<usize>),
    merge: unsafe fn(*const (), *mut u8, *const u8),
    finish: unsafe fn(*const (), *const u8, bool, *mut u8) -> Finished,
    is_masked: Option<unsafe fn(*const (), &RawRows, usize) -> bool>,
    is_settled: Option<unsafe fn(*const (), *mut u8) -> bool>,
}

/// How the attempt to finish a state has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Finished {
    /// The output has been written.
    Done,
    /// The reducer lacks the items that it needs.
    Empty,
    /// An exact result does not fit its type.
    Overflow,
}

impl Finished {
    /// The error of the group with this number, if it has one.
    #[inline]
    pub fn check(self, group: Option<usize>) -> Result<(), Error> {
        match self {
            Self::Done => Ok(()),
            Self::Empty => Err(Error::Empty { group }),
            Self::Overflow => Err(Error::Overflow),
        }
    }
}

/// Writes the output of a group with this state, given whether the group `has_rows`.
///
/// # Safety
///
/// `output` is aligned, and may be written.
#[inline(always)]
pub unsafe fn finish<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    state: &R::State,
    has_rows: bool,
    output: *mut R::Output,
) -> Finished {
    if reducer.__overflows(state) {
        Finished::Overflow
    } else if reducer.__needs_items() && (!has_rows || reducer.__lacks_items(state)) {
        Finished::Empty
    } else {
        // SAFETY: passed on from the caller.
        unsafe { output.write(reducer.finish(*state)) };
        Finished::Done
    }
}

impl<'a> HostReducer<'a> {
    /// Hides the type of `reducer`, which takes the rows of `L`.
    #[inline(always)]
    pub fn new<L: Table, R: Reducer<L::Row>>(reducer: &'a R) -> Self {
        let methods = const {
            &Methods {
                state: ItemType::of::<R::State>(),
                output: ItemType::of::<R::Output>(),
                row_bytes: L::COST,
                holds_position: L::HOLDS_POSITION,
                needs_items: typed::needs_items::<L::Row, R>,
                identity: typed::identity::<L::Row, R>,
                push: typed::push::<L, R>,
                merge: typed::merge::<L::Row, R>,
                finish: typed::finish::<L::Row, R>,
                is_masked: match R::__DESCRIPTOR.masks {
                    true => Some(typed::is_masked::<L, R>),
                    false => None,
                },
                is_settled: if R::__DESCRIPTOR.settles {
                    Some(typed::is_settled::<L::Row, R>)
                } else {
                    None
                },
            }
        };
        Self { value: (&raw const *reducer).cast(), methods, borrow: PhantomData }
    }

    /// The reducer with its type.
    ///
    /// # Safety
    ///
    /// It is an `R`.
    #[inline(always)]
    pub unsafe fn typed<R>(self) -> &'a R {
        // SAFETY: passed on from the caller.
        unsafe { &*self.value.cast() }
    }

    /// The type of its state.
    #[inline]
    pub fn state_type(self) -> &'static ItemType {
        self.methods.state
    }

    /// The type of its output.
    #[inline]
    pub fn output_type(self) -> &'static ItemType {
        self.methods.output
    }

    /// What a row costs to read, as [`Table::COST`] counts it.
    #[inline]
    pub fn row_bytes(self) -> usize {
        self.methods.row_bytes
    }

    /// Whether a row holds its position, as that of a range does.
    pub fn holds_position(self) -> bool {
        self.methods.holds_position
    }

    /// Whether there is no result without an item.
    #[inline]
    pub fn needs_items(self) -> bool {
        // SAFETY: the methods are those of the value's type.
        unsafe { (self.methods.needs_items)(self.value) }
    }

    /// Sets `state` to that of no items.
    ///
    /// # Safety
    ///
    /// The pointer is as the type describes.
    #[inline]
    pub unsafe fn identity(self, state: *mut u8) {
        // SAFETY: passed on from the caller.
        unsafe { (self.methods.identity)(self.value, state) }
    }

    /// Pushes the rows in `range` to `state`, from left to right.
    ///
    /// # Safety
    ///
    /// The pointer is as the type describes, and the rows are those of the reducer's table.
    #[inline]
    pub unsafe fn push(self, state: *mut u8, rows: &RawRows, range: Range<usize>) {
        // SAFETY: passed on from the caller.
        unsafe { (self.methods.push)(self.value, state, rows, range) }
    }

    /// Adds the items of `next` after those of `state`.
    ///
    /// # Safety
    ///
    /// The pointers are as the type describes, and point to two different states.
    #[inline]
    pub unsafe fn merge(self, state: *mut u8, next: *const u8) {
        // SAFETY: passed on from the caller.
        unsafe { (self.methods.merge)(self.value, state, next) }
    }

    /// Merges neighbouring nodes, all but the last of one size, and leaves their root in the first.
    ///
    /// # Safety
    ///
    /// They are states in host memory, which nothing else uses.
    pub unsafe fn merge_nodes(self, nodes: RawArray) {
        // SAFETY: passed on from the caller.
        merge_in_pairs(nodes.len, |left, right| unsafe {
            self.merge(nodes.at(left), nodes.at(right))
        });
    }

    /// Writes the output of a group with this state, given whether the group `has_rows`.
    ///
    /// # Safety
    ///
    /// The pointers are as the type describes.
    #[inline]
    pub unsafe fn finish(self, state: *const u8, has_rows: bool, output: *mut u8) -> Finished {
        // SAFETY: passed on from the caller.
        unsafe { (self.methods.finish)(self.value, state, has_rows, output) }
    }

    /// Whether the reducer [settles](crate::algebra::descriptor::Descriptor::settles), and no later item can change `state`.
    ///
    /// # Safety
    ///
    /// The pointer is as the type describes.
    pub unsafe fn is_settled(self, state: *mut u8) -> bool {
        // SAFETY: passed on from the caller.
        self.methods.is_settled.is_some_and(|test| unsafe { test(self.value, state) })
    }

    /// Whether a mask skips the row with this number.
    ///
    /// # Safety
    ///
    /// The rows are those of the reducer's table.
    pub unsafe fn is_masked(self, rows: &RawRows, number: usize) -> bool {
        // SAFETY: passed on from the caller.
        self.methods.is_masked.is_some_and(|test| unsafe { test(self.value, rows, number) })
    }
}

/// The functions behind [`Methods`]. Their callers vouch for the type and the validity of each pointer.
///
/// None is inlined, so that the CPU's loops can call them too, and a user's code is compiled once for both.
#[allow(unsafe_op_in_unsafe_fn)]
mod typed {
    use super::*;

    pub unsafe fn needs_items<T: Reducible, R: Reducer<T>>(reducer: *const ()) -> bool {
        (*reducer.cast::<R>()).__needs_items()
    }

    pub unsafe fn identity<T: Reducible, R: Reducer<T>>(reducer: *const (), state: *mut u8) {
        *state.cast() = (*reducer.cast::<R>()).identity();
    }

    #[inline(never)]
    pub unsafe fn push<L: Table, R: Reducer<L::Row>>(
        reducer: *const (),
        state: *mut u8,
        rows: &RawRows,
        range: Range<usize>,
    ) {
        push_rows::<L, R>(&*reducer.cast(), &mut *state.cast(), rows.typed(), range);
    }

    /// As parameters, the references tell the compiler that the state can stay in registers.
    #[inline(always)]
    fn push_rows<L: Table, R: Reducer<L::Row>>(
        reducer: &R,
        state: &mut R::State,
        rows: &Rows<L>,
        range: Range<usize>,
    ) {
        assert!(range.end <= rows.count());
        let mut number = range.start;
        while number < range.end {
            // SAFETY: the number is below the count.
            reducer.push(state, unsafe { rows.get(number) }, rows.index(number));
            number += 1;
        }
    }

    #[inline(never)]
    pub unsafe fn merge<T: Reducible, R: Reducer<T>>(
        reducer: *const (),
        state: *mut u8,
        next: *const u8,
    ) {
        (*reducer.cast::<R>()).merge(&mut *state.cast(), &*next.cast());
    }

    pub unsafe fn finish<T: Reducible, R: Reducer<T>>(
        reducer: *const (),
        state: *const u8,
        has_rows: bool,
        output: *mut u8,
    ) -> Finished {
        super::finish::<T, R>(&*reducer.cast(), &*state.cast(), has_rows, output.cast())
    }

    pub unsafe fn is_settled<T: Reducible, R: Reducer<T>>(
        reducer: *const (),
        state: *mut u8,
    ) -> bool {
        #[derive(Clone, Copy)]
        struct Differs<'a>(&'a Cell<bool>);

        impl<T: Reducible> Visitor<T> for Differs<'_> {
            fn member<R: Reducer<T>>(self, _: &R, state: &mut R::State, identity: &mut R::State) {
                self.0.update(|all| all && bits(state) != bits(identity));
            }
        }

        let (reducer, all) = (&*reducer.cast::<R>(), Cell::new(true));
        reducer.__visit(&mut *state.cast(), &mut reducer.identity(), Differs(&all));
        all.get()
    }

    pub unsafe fn is_masked<L: Table, R: Reducer<L::Row>>(
        reducer: *const (),
        rows: &RawRows,
        number: usize,
    ) -> bool {
        let rows = rows.typed::<L>();
        assert!(number < rows.count());
        (*reducer.cast::<R>()).__is_masked(rows.get(number), rows.index(number))
    }
}
