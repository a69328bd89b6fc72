//! Where a query's arrays lie, and that they belong together.

use std::ops::Range;

use arrayvec::ArrayVec;
use reduce_core::backend::{Chain, Device, RawArray};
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
    /// The parts of those arrays that lie in several.
    pub(crate) chains: Vec<Chain<'a>>,
    /// The error of a chain whose parts do not lie together. It waits until the call is placed, so that the CPU may take over.
    pub(crate) apart: Option<Box<Error>>,
    /// Whether the gaps in a view may belong to someone else, and so must not be read.
    pub(crate) has_foreign_gaps: bool,
    /// The view of all arrays, if any part of the source has a shape of its own. Their length is that of its span.
    pub(crate) view: Option<Box<View>>,
    /// While the source is added: the view of each part that has one, with the number of its array if it has any.
    own_views: Vec<(Option<usize>, View)>,
    /// The destination, if it is the source's first array too.
    pub(crate) overwritten: Option<RawArray<'a>>,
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
            chains: Vec::new(),
            apart: None,
            has_foreign_gaps: false,
            view: None,
            own_views: Vec::new(),
            overwritten: None,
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
        source.locate(self)?;
        if self.own_views.is_empty() { Ok(()) } else { self.settle_views() }
    }

    /// Sets the view of all arrays. A part with no shape takes that of the others, in row-major order.
    fn settle_views(&mut self) -> Result<(), Error> {
        let own = std::mem::take(&mut self.own_views);
        let (first, shape) = (&own[0].1, own[0].1.shape());
        if let Some((_, other)) = own.iter().find(|(_, other)| other.shape() != shape) {
            return Err(Error::BadShape(format!(
                "one source has the shape {shape:?} and another {:?}: broadcast them to one shape",
                other.shape()
            )));
        }
        self.len.map_or(Ok(()), |len| check_lengths(first.count(), len))?;
        let are_alike = own.iter().all(|(_, other)| other.lies_as(first))
            && (self.len.is_none() || first.is_contiguous());
        let view = match are_alike {
            true => first.clone(),
            false => {
                let dense = View::dense(&shape, first.count())?;
                let of = |array| {
                    own.iter()
                        .find(|(number, _)| *number == Some(array))
                        .map_or(&dense, |(_, view)| view)
                };
                View::mixed((0..self.arrays.len()).map(|array| of(array).clone()).collect())
            }
        };
        (self.len, self.view) = (Some(view.span().end), Some(Box::new(view)));
        Ok(())
    }

    /// Returns the array of a source that is one plain array, and notes only to whom it belongs. `self` has no array.
    #[inline]
    pub(crate) fn take_only(&mut self, source: &'a dyn Locate) -> Result<RawArray<'a>, Error> {
        self.add_source(source)?;
        self.check_sequence()?;
        (self.len, self.view) = (None, None);
        Ok(self.arrays.pop().expect("the source is one array"))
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

    /// Adds an array that lies in these parts, which have one type and lie in one memory.
    pub(crate) fn add_parts(&mut self, parts: Vec<RawArray<'a>>, if_empty: RawArray<'a>) {
        let chain = Chain::new(self.arrays.len(), parts);
        match *chain.parts() {
            [] => self.arrays.push(if_empty),
            [only] => self.arrays.push(only),
            _ => {
                self.arrays.push(chain.whole());
                self.chains.push(chain);
            }
        }
    }

    /// Adds some `rows` of one array of `other`, but not their length.
    fn add_rows_of(&mut self, other: &Self, array: usize, rows: Range<usize>) {
        match other.chains.iter().find(|chain| chain.array == array) {
            Some(chain) => self.add_parts(
                chain.pieces(rows).map(|(_, piece)| piece).collect(),
                chain.parts()[0].part(0..0),
            ),
            None => self.arrays.push(other.arrays[array].part(rows)),
        }
    }

    /// Notes to whom the arrays of `other` belong.
    pub(crate) fn add_owner_of(&mut self, other: &Self) {
        self.owner = self.owner.or(other.owner);
        self.is_pinned |= other.is_pinned;
        self.has_foreign_gaps |= other.has_foreign_gaps;
        self.apart = self.apart.take().or_else(|| other.apart.clone());
    }

    /// Adds some `rows` of another source, which has to be a plain sequence.
    pub(crate) fn add_part_of(&mut self, other: &Self, rows: Range<usize>) -> Result<(), Error> {
        other.check_sequence()?;
        self.add_owner_of(other);
        (0..other.arrays.len()).for_each(|array| self.add_rows_of(other, array, rows.clone()));
        self.add_length(rows.len())
    }

    /// Adds the arrays of another source, each with the view of it that `view_of` gives for its number.
    pub(crate) fn add_views_of(&mut self, other: &Self, view_of: impl Fn(usize) -> View) {
        self.add_owner_of(other);
        for array in 0..other.arrays.len() {
            let (span, view) = view_of(array).narrowed();
            self.own_views.push((Some(self.arrays.len()), view));
            self.add_rows_of(other, array, span);
        }
    }

    /// Adds a part with no array, whose rows' positions have to be their row-major numbers in the shape of `view`.
    pub(crate) fn add_numbers(&mut self, view: &View) -> Result<(), Error> {
        View::dense(&view.shape(), view.count()).map(|dense| self.own_views.push((None, dense)))
    }

    /// Adds an array on the host that has an item at each position of `view`, whose span it covers.
    #[cfg(feature = "ndarray-0_17")]
    pub(crate) fn add_view(&mut self, array: RawArray<'a>, view: View) {
        self.has_foreign_gaps |= view.has_gaps();
        self.own_views.push((Some(self.arrays.len()), view));
        self.arrays.push(array);
    }

    /// Refuses arrays whose items do not lie in their order, as those of a slice do.
    #[inline]
    pub(crate) fn check_sequence(&self) -> Result<(), Error> {
        #[cold]
        fn check(view: &View) -> Result<(), Error> {
            let own = view.layouts().iter().find(|own| !own.is_contiguous()).unwrap_or(view);
            view.is_contiguous().then_some(()).ok_or_else(|| {
                Error::BadShape(format!(
                    "a source with {own} is used as a plain sequence: it goes with `axes`, also in `RunningGroups`, and \
                     anything else needs a copy in row-major order, such as ndarray's `as_standard_layout` makes"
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
