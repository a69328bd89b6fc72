//! A reducer whose type is known only at run time.
//!
//! The few functions here that are generic, and the CPU's inner loops, are all that is compiled for each
//! reducer.

use std::any::{Any, TypeId, type_name};
use std::marker::PhantomData;
use std::ops::Range;

use super::{ItemType, RawArray};
use crate::algebra::descriptor::Descriptor;
use crate::data::{Feed, Scalar, Sink, Slice, Type};
use crate::device::ir::{Entries, Program};
use crate::shape::table::{RawRows, Rows, Table, assert_readable};
use crate::{Error, Reducer, Reducible};

/// A reducer of the rows of some table, for any backend.
#[derive(Clone, Copy)]
pub struct ErasedReducer<'a> {
    /// The reducer's methods, for the host.
    pub host: HostReducer<'a>,
    /// The reducer's type, from which a device makes code.
    pub ty: &'static ReducerType,
    /// Code that was compiled ahead for one backend, which knows it by its type. Others ignore it.
    pub compiled: &'static (dyn Any + Sync),
}

impl<'a> ErasedReducer<'a> {
    /// Hides the type of `reducer`. `compiled` was made for `L` and `R`.
    #[inline(always)]
    pub fn new<L: Table, R: Reducer<L::Row>>(
        reducer: &'a R,
        compiled: &'static (dyn Any + Sync),
    ) -> Self {
        Self { host: HostReducer::new::<L, R>(reducer), ty: ReducerType::of::<L, R>(), compiled }
    }

    /// Calls `each` with the reducer's scalars and slices, in the order of its type.
    pub fn for_each_field(&self, each: &mut dyn FnMut(Field<'a>)) {
        // SAFETY: the function was made for the reducer's type. Its slices live as long as it does.
        unsafe { (self.ty.for_each_field)(self.host.value, each) }
    }
}

/// A scalar or a slice within a reducer.
pub enum Field<'a> {
    /// The bits of a scalar.
    Scalar(u128),
    /// A slice in host memory.
    Slice(RawArray<'a>),
    /// A slice that may lie anywhere. Only the crate that made the pointer knows what it points to.
    Opaque(*const ()),
}

/// The types of a reducer and of its table together.
pub struct ReducerType {
    /// Tells them from all others.
    pub id: fn() -> TypeId,
    /// The reducer's name, for messages.
    pub name: fn() -> &'static str,
    /// The type of the reducer's own value.
    pub value: Type,
    /// Whether that value may hold a slice.
    pub borrows: bool,
    /// What the reducer is made of.
    pub descriptor: Descriptor,
    entries: fn() -> Entries,
    for_each_field: for<'a> unsafe fn(*const (), &mut dyn FnMut(Field<'a>)),
    gather_state: Option<Gather>,
    gather_output: Option<Gather>,
}

/// Writes the value that is made of the scalars which a function gives.
type Gather = unsafe fn(&mut dyn FnMut() -> u128, *mut u8);

impl ReducerType {
    /// Describes `R` as a reducer of the rows of `L`.
    #[inline(always)]
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const {
            &Self {
                id: typeid::of::<(L, R)>,
                name: type_name::<R>,
                value: R::TYPE,
                borrows: R::TYPE.borrows(),
                descriptor: R::__DESCRIPTOR,
                entries: Entries::of::<L, R>,
                for_each_field: for_each_field::<R>,
                gather_state: gather_unless_plain::<R::State>(),
                gather_output: gather_unless_plain::<R::Output>(),
            }
        }
    }

    /// Lowers the reducer, or names the part of it that only the CPU can run.
    pub fn program(&self) -> Result<Program, Error> {
        self.program_without_tallies().map(Program::with_tallies)
    }

    /// Lowers the reducer for threads that share no state.
    pub fn program_without_tallies(&self) -> Result<Program, Error> {
        Program::lower((self.entries)())
    }

    /// Writes the state that is made of the scalars from `next` to `state`.
    ///
    /// # Safety
    ///
    /// `state` has room for a state.
    ///
    /// # Panics
    ///
    /// If the state's type [is plain](Type::is_plain). Its bytes can be copied instead.
    pub unsafe fn gather_state(&self, next: &mut dyn FnMut() -> u128, state: *mut u8) {
        // SAFETY: passed on from the caller.
        unsafe { self.gather_state.expect("the state is not plain")(next, state) }
    }

    /// Writes the output that is made of the scalars from `next` to `output`.
    ///
    /// # Safety
    ///
    /// `output` has room for an output.
    ///
    /// # Panics
    ///
    /// If the output's type [is plain](Type::is_plain). Its bytes can be copied instead.
    pub unsafe fn gather_output(&self, next: &mut dyn FnMut() -> u128, output: *mut u8) {
        // SAFETY: passed on from the caller.
        unsafe { self.gather_output.expect("the output is not plain")(next, output) }
    }
}

/// # Safety
///
/// `reducer` points to an `R`, whose slices live for `'a`.
unsafe fn for_each_field<'a, R: Reducible>(reducer: *const (), each: &mut dyn FnMut(Field<'a>)) {
    struct Fields<'a, 'b>(&'b mut dyn FnMut(Field<'a>));

    impl Sink for Fields<'_, '_> {
        fn put<S: Scalar>(&mut self, scalar: S) {
            self.0(Field::Scalar(scalar.to_word()));
        }

        fn put_slice<T: Reducible>(&mut self, slice: Slice<T>) {
            const { assert_readable::<T>() };
            self.0(match slice {
                Slice::OnHost(items) => Field::Slice(RawArray::on_host(items)),
                Slice::Opaque(array, _) => Field::Opaque(array),
            });
        }
    }

    // SAFETY: passed on from the caller.
    unsafe { &*reducer.cast::<R>() }.__scatter(&mut Fields(each));
}

const fn gather_unless_plain<T: Reducible>() -> Option<Gather> {
    struct Words<'a>(&'a mut dyn FnMut() -> u128);

    impl Feed for Words<'_> {
        fn take<S: Scalar>(&mut self) -> S {
            S::from_word(self.0())
        }
    }

    match T::TYPE.is_plain() {
        true => None,
        // SAFETY: the caller has room for a `T` there.
        false => Some(|next, to| unsafe { to.cast::<T>().write(T::__gather(&mut Words(next))) }),
    }
}

/// A reducer's methods, on states and outputs behind raw pointers.
///
/// Each pointer has to be aligned and have room for its type. A state that is read has been set.
#[derive(Clone, Copy)]
pub struct HostReducer<'a> {
    value: *const (),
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
    needs_items: bool,
    identity: unsafe fn(*const (), *mut u8),
    push: unsafe fn(*const (), *mut u8, &RawRows, Range<usize>),
    merge: unsafe fn(*const (), *mut u8, *const u8),
    finish: unsafe fn(*const (), *const u8, bool, *mut u8) -> Finished,
    is_masked: Option<unsafe fn(*const (), &RawRows, usize) -> bool>,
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
    } else if R::NEEDS_ITEMS && (!has_rows || reducer.__lacks_items(state)) {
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
                needs_items: R::NEEDS_ITEMS,
                identity: typed::identity::<L::Row, R>,
                push: typed::push::<L, R>,
                merge: typed::merge::<L::Row, R>,
                finish: typed::finish::<L::Row, R>,
                is_masked: match R::__DESCRIPTOR.masks {
                    true => Some(typed::is_masked::<L, R>),
                    false => None,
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

    /// Whether there is no result without an item.
    #[inline]
    pub fn needs_items(self) -> bool {
        self.methods.needs_items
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
        let mut step = 1;
        while step < nodes.len {
            // An odd last node moves up unchanged.
            for left in (0..nodes.len - step).step_by(2 * step) {
                // SAFETY: passed on from the caller.
                unsafe { self.merge(nodes.at(left), nodes.at(left + step)) };
            }
            step *= 2;
        }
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
