//! Where a query's arrays lie, and that they belong together.

use arrayvec::ArrayVec;
use reduce_core::backend::{Device, RawArray};
use reduce_core::shape::View;
use reduce_core::shape::table::MAX_ARRAYS;

use super::{Owner, Source};
use crate::Error;
use crate::engine::Shaped;

/// A source whose type is hidden.
pub trait Locate {
    /// Adds the source's arrays.
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error>;
}

impl<S: Source> Locate for S {
    #[inline(always)]
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        Source::locate(self, inputs)
    }
}

/// Why arrays are located.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To be read where they lie.
    AnyBackend,
    /// To be read on the host. A buffer that has a copy there adds that.
    Host,
    /// A queue has got a job that reads them. An array whose owner tracks its uses records one now.
    Queued,
}

/// The arrays of a source, and those on a device that its reducer borrows.
pub struct Inputs<'a> {
    pub(crate) purpose: Purpose,
    len: Option<usize>,
    pub(crate) arrays: ArrayVec<RawArray<'a>, MAX_ARRAYS>,
    pub(crate) captured: Vec<RawArray<'a>>,
    /// The backend that a host array was uploaded to.
    pub(crate) owner: Option<&'a Owner>,
    /// Whether the user has put any array on a device, where it then has to be reduced.
    pub(crate) is_pinned: bool,
    /// The view of the arrays which have a shape of their own. Their length is that of its span.
    pub(crate) view: Option<Box<View>>,
    /// The destination, if it is the source's first array too.
    pub(crate) overwritten: Option<RawArray<'a>>,
    /// Whether any part has no shape of its own.
    has_sequence: bool,
}

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub(crate) fn new(purpose: Purpose) -> Self {
        Self {
            purpose,
            len: None,
            arrays: ArrayVec::new(),
            captured: Vec::new(),
            owner: None,
            is_pinned: false,
            view: None,
            overwritten: None,
            has_sequence: false,
        }
    }

    /// The arrays of a source that is used as a plain sequence.
    pub(crate) fn of_sequence(source: &'a dyn Locate, purpose: Purpose) -> Result<Self, Error> {
        let mut inputs = Self::new(purpose);
        inputs.add_source(source)?;
        inputs.check_sequence().map(|()| inputs)
    }

    /// The arrays of another source of the same call.
    pub(crate) fn of_other(&self, source: &'a dyn Locate, purpose: Purpose) -> Result<Self, Error> {
        let mut other = Self { overwritten: self.overwritten, ..Self::new(purpose) };
        other.add_source(source).map(|()| other)
    }

    /// The view that `shape` gives of the arrays, or else their own.
    pub(crate) fn view_in(&self, shape: Option<&Shaped>) -> Result<View, Error> {
        let len = self.len();
        match (shape, self.view.as_deref()) {
            (Some(Shaped { shape, strided: Some((offset, strides)) }), _) => {
                View::strided(*offset, shape, strides, len)
            }
            (Some(Shaped { shape, strided: None }), _) => View::dense(shape, len),
            (None, Some(view)) => Ok(view.clone()),
            (None, None) => View::dense(&[len], len),
        }
    }

    /// The length of the arrays.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len.unwrap_or(0)
    }

    /// Adds the arrays of `source`. It fills `self` in place, because returning that would cost a short
    /// call a copy.
    #[inline]
    pub(crate) fn add_source(&mut self, source: &'a dyn Locate) -> Result<(), Error> {
        let outcome = source.locate(self);
        // An error about the length of a view's span would only confuse.
        if self.view.is_some() && self.has_sequence {
            self.check_sequence()?;
        }
        outcome
    }

    /// Adds an array that the reducer borrows, if it lies on a device.
    pub(crate) fn add_captured(&mut self, array: &'a dyn Locate) -> Result<(), Error> {
        let alone = Self::of_sequence(array, self.purpose)?;
        self.captured.extend(alone.arrays.iter().filter(|array| array.device.is_some()));
        self.is_pinned |= alone.is_pinned;
        Ok(())
    }

    /// Refuses a reducer that borrows an array on a device, for work on the CPU.
    pub(crate) fn check_no_captures(&self) -> Result<(), Error> {
        match self.captured.first().and_then(|array| array.device) {
            Some(device) => Err(Error::WrongEngine {
                ordinal: device.memory().ordinal,
                engine: "the CPU".into(),
            }),
            None => Ok(()),
        }
    }

    /// Adds a part of the source that has no array, as a range has none.
    #[inline]
    pub(crate) fn add_length(&mut self, len: usize) -> Result<(), Error> {
        self.has_sequence = true;
        check_lengths(*self.len.get_or_insert(len), len)
    }

    /// Adds an array of valid items that do not change for `'a`.
    #[inline]
    pub(crate) fn add(&mut self, array: RawArray<'a>) -> Result<(), Error> {
        self.arrays.push(array);
        self.add_length(array.len)
    }

    /// Adds an array that the user has put where it lies.
    pub(crate) fn add_pinned(&mut self, array: RawArray<'a>) -> Result<(), Error> {
        self.is_pinned = true;
        self.add(array)
    }

    /// Adds an array on the host that has an item at each position of `view`, whose span it covers.
    pub(crate) fn add_view(&mut self, array: RawArray<'a>, view: View) -> Result<(), Error> {
        let first = self.view.get_or_insert_with(|| Box::new(view.clone()));
        if !first.lies_as(&view) {
            return Err(Error::BadShape(format!(
                "one array has {first} and another {view}: give both one shape, and call `as_standard_layout`"
            )));
        }
        self.arrays.push(array);
        check_lengths(*self.len.get_or_insert(array.len), array.len)
    }

    /// Refuses arrays whose items do not lie in their order, as those of a slice do.
    #[inline]
    pub(crate) fn check_sequence(&self) -> Result<(), Error> {
        #[cold]
        fn check(view: &View) -> Result<(), Error> {
            view.is_contiguous().then_some(()).ok_or_else(|| {
                Error::BadShape(format!(
                    "an array with {view} is used as a plain sequence: call `as_standard_layout`"
                ))
            })
        }
        self.view.as_deref().map_or(Ok(()), check)
    }
}

#[inline]
pub(crate) fn check_lengths(first: usize, other: usize) -> Result<(), Error> {
    if first == other { Ok(()) } else { Err(Error::UnequalLengths { first, other }) }
}

/// The error for two arrays that lie in different places. `None` is the host.
#[cold]
pub(crate) fn apart(first: Option<&dyn Device>, other: Option<&dyn Device>) -> Error {
    let [first, other] = [first, other].map(|device| match device.map(Device::memory) {
        Some(memory) => format!("{} device {}", memory.platform, memory.ordinal),
        None => "host memory".to_owned(),
    });
    let other = if first == other { format!("another context of {other}") } else { other };
    Error::DifferentDevices { first, other }
}
