//! A reducer whose type is known only at run time.
//!
//! The few generic functions here and in `host_reducer`, and the CPU's inner loops, are all that is compiled for each
//! reducer.

use std::any::{Any, TypeId, type_name};

use super::members::{ForEachMember, for_each_member};
use super::{HostReducer, Member, RawArray};
use crate::algebra::descriptor::Descriptor;
use crate::data::{Feed, Opaque, Scalar, Sink, Slice, Type, Value};
use crate::device::ir::{Entries, Program};
use crate::shape::table::{Table, assert_readable};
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

    /// Calls `each` with the reducer's members.
    ///
    /// # Panics
    ///
    /// Unless its descriptor says that they may go apart.
    pub fn for_each_member(&self, each: &dyn Fn(Member)) {
        // SAFETY: the function was made for the reducer's type.
        unsafe { self.ty.for_each_member.expect("they may go apart")(self.host.value, each) }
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
    /// A slice that may lie anywhere.
    Opaque(Opaque),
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
    for_each_field: ForEachField,
    for_each_member: Option<ForEachMember>,
    scatter_state: Option<ForEachField>,
    gather_state: Option<Gather>,
    gather_output: Option<Gather>,
}

/// Calls a function with the scalars and slices of a value.
type ForEachField = for<'a> unsafe fn(*const (), &mut dyn FnMut(Field<'a>));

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
                for_each_member: if R::__DESCRIPTOR.may_go_apart() {
                    Some(for_each_member::<L, R>)
                } else {
                    None
                },
                scatter_state: if R::State::TYPE.is_plain() {
                    None
                } else {
                    Some(for_each_field::<R::State>)
                },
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

    /// Calls `each` with the scalars of a state.
    ///
    /// # Safety
    ///
    /// `state` is a state of the reducer.
    ///
    /// # Panics
    ///
    /// If the state's type [is plain](Type::is_plain). Its bytes can be copied instead.
    pub unsafe fn scatter_state(&self, state: *const u8, each: &mut dyn FnMut(Field)) {
        // SAFETY: passed on from the caller. A state holds no slice.
        unsafe {
            self.scatter_state.expect("the state is not plain")(state.cast(), &mut |field| {
                each(field)
            })
        }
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
