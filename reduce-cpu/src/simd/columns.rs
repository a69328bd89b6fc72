//! Many states, stored as one array per scalar field, which is the form that vectorises.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use reduce_core::Reducible;
use reduce_core::data::{Feed, Scalar, Sink};

/// Room for `N` values of `S`, where `N` is a multiple of 16, so that every column is aligned.
///
/// The spare word is for flags, which Rust may hide in a niche and which get a column here.
#[repr(align(64))]
pub struct Columns<S, const N: usize>(MaybeUninit<[(S, u64); N]>);

impl<S: Reducible, const N: usize> Columns<S, N> {
    /// Whether the scalars of `S` fit.
    pub const FITS: bool = S::TYPE.packed_size() <= size_of::<(S, u64)>() && N.is_multiple_of(16);

    pub const EMPTY: Self = Self(MaybeUninit::uninit());

    /// # Safety
    ///
    /// `row < N`.
    #[inline(always)]
    pub unsafe fn set(&mut self, row: usize, value: &S) {
        const { assert!(Self::FITS) };
        debug_assert!(row < N);
        // SAFETY: passed on from the caller. The columns fit.
        unsafe { write_row::<S, N>(self.0.as_mut_ptr().cast(), row, value) }
    }

    /// Copies `rows` in from the row `first` on, a column at a time.
    ///
    /// # Safety
    ///
    /// All of `rows` have been set, and `first + M <= N`.
    #[inline(always)]
    pub unsafe fn set_all<const M: usize>(&mut self, first: usize, rows: &Columns<S, M>) {
        struct Copier<'a, const M: usize, const N: usize>(Cursor<'a, M>, Cursor<'a, N>);

        impl<const M: usize, const N: usize> Sink for Copier<'_, M, N> {
            #[inline(always)]
            fn put<S: Scalar>(&mut self, _: S) {
                // SAFETY: both cursors have a column of this kind next, with these rows.
                unsafe { self.0.next::<S>().copy_to_nonoverlapping(self.1.next::<S>(), M) }
            }
        }

        debug_assert!(first + M <= N);
        let from =
            Cursor::<M> { column: rows.0.as_ptr().cast_mut().cast(), row: 0, of: PhantomData };
        let to = Cursor::<N> { column: self.0.as_mut_ptr().cast(), row: first, of: PhantomData };
        // SAFETY: the row has been set. It only shows the kind of each column.
        unsafe { rows.get(0) }.__scatter(&mut Copier(from, to));
    }

    /// # Safety
    ///
    /// The row has been set.
    #[inline(always)]
    pub unsafe fn get(&self, row: usize) -> S {
        // SAFETY: passed on from the caller.
        unsafe { read_row::<S, N>(self.0.as_ptr().cast(), row) }
    }
}

/// Sets a row of the columns of `N` values that start at `first`.
///
/// # Safety
///
/// `first` is aligned to 64 bytes, and has room for the scalars of `N` values. `row < N`.
#[inline(always)]
pub unsafe fn write_row<S: Reducible, const N: usize>(first: *mut u8, row: usize, value: &S) {
    value.__scatter(&mut Cursor::<N> { column: first, row, of: PhantomData });
}

/// Reads a row of the columns of `N` values that start at `first`.
///
/// # Safety
///
/// [`write_row`] has set that row.
#[inline(always)]
pub unsafe fn read_row<S: Reducible, const N: usize>(first: *const u8, row: usize) -> S {
    S::__gather(&mut Cursor::<N> { column: first.cast_mut(), row, of: PhantomData })
}

/// One row's walk from column to column. Once inlined, its offsets are constants.
struct Cursor<'a, const N: usize> {
    column: *mut u8,
    row: usize,
    of: PhantomData<&'a ()>,
}

impl<const N: usize> Cursor<'_, N> {
    #[inline(always)]
    fn next<S>(&mut self) -> *mut S {
        let column = self.column.cast::<S>();
        // SAFETY: a `Reducible` walks exactly the scalars of its type, whose columns fit.
        unsafe {
            self.column = column.add(N).cast();
            column.add(self.row)
        }
    }
}

impl<const N: usize> Sink for Cursor<'_, N> {
    #[inline(always)]
    fn put<S: Scalar>(&mut self, scalar: S) {
        // SAFETY: only `write_row` uses a cursor as a sink, and its caller has room.
        unsafe { self.next::<S>().write(scalar) }
    }
}

impl<const N: usize> Feed for Cursor<'_, N> {
    #[inline(always)]
    fn take<S: Scalar>(&mut self) -> S {
        // SAFETY: the caller of `read_row` has set this row, with a scalar of this kind here.
        unsafe { self.next::<S>().read() }
    }
}
