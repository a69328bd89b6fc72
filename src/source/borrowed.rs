//! Arrays that a `device_fn!` or a bitmap borrows. Device code sees each as a slice, wherever the
//! items are.

use std::marker::PhantomData;

use reduce_core::algebra::capture::{Capture, Captured};
use reduce_core::data::{Feed, Opaque, Scalar, Sink, Slice, Type, Value};
use reduce_core::shape::table::Array;

use super::host_copy::{HostCopy, READABLE_BYTES};
use super::{Inputs, Locate, Purpose};
use crate::{Error, Reducible, Source};

/// What an opaque slice points to: a source that is one array, of any type.
type OneArray<'a> = &'a (dyn Locate + Sync);

/// A source that is one array of `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be captured by `device_fn!`",
    note = "it copies `Reducible` values, and borrows slices, vectors and buffers of them",
    note = "for a struct of your own, add `#[derive(Clone, Copy, Reducible)]`; for a reference to \
            one, copy it first"
)]
pub trait ArrayOf<T>: Locate + Sync {
    fn on_host(&self) -> Option<&[T]>;

    fn host_copy(&self) -> Option<&HostCopy>;
}

#[diagnostic::do_not_recommend]
impl<T, S: Source<Item = T, Table = Array<T>> + Sync> ArrayOf<T> for S {
    fn on_host(&self) -> Option<&[T]> {
        Source::on_host(self)
    }

    fn host_copy(&self) -> Option<&HostCopy> {
        Source::host_copy(self)
    }
}

/// A captured array.
#[derive(Clone, Copy)]
pub struct Borrowed<'a, T> {
    /// What the CPU reads. For items on a GPU it is their `copy`, which is filled before the CPU runs
    /// anything that borrows them. Without a copy it is empty, and only that GPU runs the code.
    on_host: *const [T],
    resident: Option<OneArray<'a>>,
    copy: Option<&'a HostCopy>,
    items: PhantomData<&'a [T]>,
}

// SAFETY: the pointer stands for a `&'a [T]`.
unsafe impl<T: Reducible> Send for Borrowed<'_, T> {}

// SAFETY: the pointer stands for a `&'a [T]`.
unsafe impl<T: Reducible> Sync for Borrowed<'_, T> {}

impl<'a, T: Reducible> Borrowed<'a, T> {
    pub(crate) fn on_host(items: &'a [T]) -> Self {
        Self { on_host: items, resident: None, copy: None, items: PhantomData }
    }

    /// An array that is not in host memory.
    pub(crate) fn resident(array: &'a impl ArrayOf<T>) -> Self {
        // If the copy has no room, filling it fails too.
        let on_host = match array.host_copy().and_then(|copy| copy.array().ok()) {
            Some(copy) => std::ptr::slice_from_raw_parts(copy.address.cast(), copy.len),
            None => std::ptr::from_ref::<[T]>(&[]),
        };
        Self { on_host, resident: Some(array), copy: array.host_copy(), items: PhantomData }
    }
}

impl Borrowed<'_, u8> {
    /// Lets the CPU see zeros after a copy of fewer than [`READABLE_BYTES`].
    pub(crate) fn padded(mut self) -> Self {
        if (1..READABLE_BYTES).contains(&self.on_host.len()) && self.copy.is_some() {
            self.on_host = std::ptr::slice_from_raw_parts(self.on_host.cast(), READABLE_BYTES);
        }
        self
    }
}

// SAFETY: a borrowed array's shape is not plain, so nothing reads its bytes.
unsafe impl<T: Reducible> Value for Borrowed<'_, T> {
    const TYPE: Type = <&[T]>::TYPE;
}

// SAFETY: a borrowed array is one slice and no scalars.
unsafe impl<T: Reducible> Reducible for Borrowed<'_, T> {
    fn __scatter(&self, sink: &mut impl Sink) {
        sink.put_slice(match &self.resident {
            Some(array) => Slice::Opaque(
                Opaque {
                    handle: std::ptr::from_ref::<OneArray>(array).cast(),
                    identity: std::ptr::from_ref(*array).addr(),
                },
                if self.copy.is_some_and(HostCopy::is_filled) { self.seen() } else { &[] },
            ),
            None => Slice::OnHost(self.seen()),
        });
    }

    fn __gather(_: &mut impl Feed) -> Self {
        Self::on_host(&[])
    }
}

impl<'a, T: Reducible> Capture for Borrowed<'a, T> {
    type Seen = &'a [T];

    #[inline(always)]
    fn seen(&self) -> &'a [T] {
        // SAFETY: the pointer is a `&'a [T]`, or a copy that was filled when the query was located for the CPU or
        // by `ready_for_cpu`.
        unsafe { &*self.on_host }
    }

    fn ready_for_cpu(self) -> Self {
        match self.copy.is_none() || check_on_host(&self).is_ok() {
            true => self,
            false => Self { on_host: &[], ..self },
        }
    }
}

/// The second step of the lookup that reduce-core's `capture` module describes.
pub trait CapturesByBorrow<'a, S> {
    /// Borrows the variable.
    fn capture<T: Reducible>(&self) -> Borrowed<'a, T>
    where
        S: ArrayOf<T>;
}

impl<'a, S> CapturesByBorrow<'a, S> for Captured<'a, S> {
    fn capture<T: Reducible>(&self) -> Borrowed<'a, T>
    where
        S: ArrayOf<T>,
    {
        self.0.on_host().map_or_else(|| Borrowed::resident(self.0), Borrowed::on_host)
    }
}

impl<'a> Inputs<'a> {
    /// Adds the array behind an opaque slice of the reducer.
    ///
    /// # Safety
    ///
    /// The pointer comes from a reducer that is borrowed for `'a`.
    pub(crate) unsafe fn add_opaque(&mut self, opaque: Opaque) -> Result<(), Error> {
        // SAFETY: only `Borrowed` makes an opaque slice. It points to a field of that, and the array in
        // the field outlives the reducer that holds it.
        self.add_captured(unsafe { *opaque.handle.cast::<OneArray>() })
    }
}

/// Readies what a reducer borrows for the CPU, and refuses an array that only a GPU has.
pub(crate) fn check_on_host<R: Reducible>(reducer: &R) -> Result<(), Error> {
    struct Finder<'a>(Inputs<'a>, Result<(), Error>);

    impl Sink for Finder<'_> {
        fn put<S: Scalar>(&mut self, _: S) {}

        fn put_slice<T: Reducible>(&mut self, slice: Slice<T>) {
            if let (Slice::Opaque(array, _), Ok(())) = (slice, &self.1) {
                // SAFETY: the reducer outlives the finder.
                self.1 = unsafe { self.0.add_opaque(array) };
            }
        }
    }

    if const { !R::TYPE.borrows() } {
        return Ok(());
    }
    let mut finder = Finder(Inputs::new(Purpose::Host), Ok(()));
    reducer.__scatter(&mut finder);
    finder.1.and_then(|()| finder.0.check_no_captures())
}
