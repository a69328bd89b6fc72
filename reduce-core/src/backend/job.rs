//! One call, as a backend gets it.

use std::ops::Range;

use super::{Chain, ErasedReducer, ItemType, RawArray, Selection, Values};
use crate::Error;
use crate::shape::table::RawRows;
use crate::shape::{Axes, Placement, window_count};

/// A reducer, the rows that it reads, and the results that are wanted.
///
/// A job is *valid* if all that its fields' comments say is true, and its arrays hold valid items that do
/// not change while it runs. Each array lies on the host or in the memory of the backend that runs the job.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The reducer of rows, with the source's decoding and all adaptors folded into it.
    pub reducer: ErasedReducer<'a>,
    /// The arrays of the reducer's table, in its order. Either all lie on the host or none does.
    pub arrays: &'a [RawArray<'a>],
    /// The parts of those arrays that lie in several.
    pub chains: &'a [Chain<'a>],
    /// The number of rows, which is the length of each array unless those have [placements](Self::placements).
    pub len: usize,
    /// For a device, the array behind each [`Field::Opaque`](super::Field::Opaque) of the reducer, in
    /// order. There are none if `arrays` lie on the host.
    pub captured: &'a [RawArray<'a>],
    /// How the rows fall into groups.
    pub groups: Groups<'a>,
    /// Whether any row with a key that is not below the count is in no group, as a masked one is. Else such a key is bad.
    pub may_lack_keys: bool,
    /// How far the reduction goes.
    pub stage: Stage<'a>,
    /// Whether only the automatic choice has brought the job to this backend. A device then refuses, with
    /// [`Error::HostOnly`], code that would take much of its memory for good.
    pub is_automatic: bool,
}

/// The groups of a job's rows, each of which is reduced as if it were alone.
#[derive(Clone, Copy)]
pub enum Groups<'a> {
    /// All rows are one group, which an error does not number. If the reducer needs items, a job that is
    /// run to [`Stage::Finished`] has a row.
    Whole,
    /// Equally long groups, which lie within the rows. A backend on the host reads no other row, because
    /// the arrays may have gaps there.
    Axes(&'a Axes),
    /// The rows between each of these integers and the next. There is at least one.
    Segments(RawArray<'a>),
    /// The rows with each key below the count. The keys are integers, one for each row. `push` gets a
    /// row's index in the whole input, and a masked row with any other key is in no group.
    Keys(RawArray<'a>, usize),
}

/// What a job's results are.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// The output of each group.
    Finished,
    /// The state of each of some nodes of a longer sequence, for [`Groups::Whole`]. They go to the host.
    States {
        /// The index of the first row in that sequence.
        first_index: usize,
        /// The indices of each node, which lie within the rows. A node is an aligned run of a power of two
        /// of leaves, the start of a leaf, or one row.
        nodes: &'a [Range<usize>],
    },
    /// An output for each row, of its group up to that row. It goes where [`Axes::result_items`] says, and
    /// for any other groups to the row's own number. A row that is in no group gives the output of no rows.
    Prefixes(&'a Prefixes<'a>),
    /// An output for each run of so many consecutive rows of a group. The width is not 0, and the groups
    /// are a whole input, axes or segments. The outputs of segments follow each other.
    Windows(usize),
    /// Some items of each group, or its quantiles. The results of the groups follow each other.
    Select(&'a Selection<'a>),
}

/// Which prefixes a job gives.
#[derive(Clone, Copy, Default)]
pub struct Prefixes<'a> {
    /// Whether a row's prefix ends before that row.
    pub is_exclusive: bool,
    /// Whether each group is taken from its last row to its first.
    pub is_reversed: bool,
    /// Whether the output is the job's first array, and each result replaces its own row there.
    pub is_in_place: bool,
    /// For inclusive prefixes of a whole input in its order, the rows that came before it.
    pub earlier: Option<Earlier<'a>>,
}

/// The start of a sequence that a job goes on with.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    /// The number of its rows.
    pub len: usize,
    /// Its states on the host, laid out as those of a [`Carry`](super::Carry). A job that succeeds replaces
    /// them with the states after its own rows, and any other leaves them as they were.
    pub states: RawArray<'a>,
}

impl<'a> Job<'a> {
    /// The type of its results.
    pub fn result_type(&self) -> &'static ItemType {
        match self.stage {
            Stage::States { .. } => self.reducer.host.state_type(),
            _ => self.reducer.host.output_type(),
        }
    }

    /// The number of its results, unless the windows of segments have to be counted first.
    pub fn result_count(&self) -> Option<usize> {
        match (self.stage, self.groups) {
            (Stage::States { nodes, .. }, _) => Some(nodes.len()),
            (Stage::Finished, _) => Some(self.group_count()),
            (Stage::Select(selection), _) => {
                Some(selection.wanted.start(self.group_count(), self.pushed_rows()))
            }
            (_, Groups::Axes(axes)) => Some(axes.shape().iter().product()),
            (Stage::Prefixes(_), _) => Some(self.len),
            (Stage::Windows(width), Groups::Whole) => Some(window_count(self.len, width)),
            (Stage::Windows(_), _) => None,
        }
    }

    /// The number of its groups.
    pub fn group_count(&self) -> usize {
        match self.groups {
            Groups::Whole => 1,
            Groups::Axes(axes) => axes.groups().count(),
            Groups::Segments(offsets) => offsets.len - 1,
            Groups::Keys(_, count) => count,
        }
    }

    /// The most rows that its groups have together. A view may repeat rows, or leave some out.
    pub fn pushed_rows(&self) -> usize {
        match self.groups {
            Groups::Axes(axes) => axes.groups().count() * axes.items().count(),
            _ => self.len,
        }
    }

    /// The offsets or the keys.
    pub fn integers(&self) -> Option<RawArray<'a>> {
        match self.groups {
            Groups::Whole | Groups::Axes(_) => None,
            Groups::Segments(integers) | Groups::Keys(integers, _) => Some(integers),
        }
    }

    /// Whether a row may have a key that is not below the count, and so be in no group.
    ///
    /// # Safety
    ///
    /// The job is valid, and these are all its rows.
    pub unsafe fn may_lack_key(&self, rows: &RawRows, number: usize) -> bool {
        // SAFETY: passed on from the caller.
        self.may_lack_keys || unsafe { self.reducer.host.is_masked(rows, number) }
    }

    /// Where the item of each array lies for each row, or none if it lies at the row's position.
    #[inline]
    pub fn placements(&self) -> &'a [Placement] {
        if let Groups::Axes(axes) = self.groups { axes.placements() } else { &[] }
    }

    /// The parts of the array with this number, if it lies in several.
    pub fn chain(&self, array: usize) -> Option<&'a Chain<'a>> {
        self.chains.iter().find(|chain| chain.array == array)
    }

    /// Calls `work` with the same job, in which a copy stands for each chain.
    ///
    /// # Safety
    ///
    /// The job is valid, and its chains lie on the host.
    pub unsafe fn with_joined<O>(
        &self,
        work: impl FnOnce(&Job) -> Result<O, Error>,
    ) -> Result<O, Error> {
        // SAFETY: passed on from the caller.
        let copies = self.chains.iter().map(|chain| unsafe { chain.joined() });
        let (copies, mut arrays) =
            (copies.collect::<Result<Vec<Values>, _>>()?, self.arrays.to_vec());
        self.chains
            .iter()
            .zip(&copies)
            .for_each(|(chain, copy)| arrays[chain.array] = copy.array());
        work(&Job { arrays: &arrays, chains: &[], ..*self })
    }

    /// The rows in `range`, of which `push` gets the first with `index`.
    ///
    /// # Safety
    ///
    /// The job is valid, has no chains, and its arrays lie on the host. With placements, the items of each array are
    /// consecutive in that range, or none but the first row is read.
    #[inline]
    pub unsafe fn host_rows(&self, range: Range<usize>, index: usize) -> RawRows<'a> {
        assert!(range.start <= range.end && range.end <= self.len && self.chains.is_empty());
        let placements = if range.is_empty() { &[] } else { self.placements() };
        let first = |number: usize| {
            placements.get(number).map_or(range.start, |own| own.view.position(range.start))
        };
        let addresses = self
            .arrays
            .iter()
            .enumerate()
            .map(|(number, array)| array.at(first(number)).cast_const());
        // SAFETY: passed on from the caller.
        unsafe { RawRows::new(addresses, range.len(), range.start, index) }
    }
}

/// Where a job's results go.
pub enum Output<'a> {
    /// Over the start of this array.
    Array(RawArray<'a>),
    /// To the host memory that this function reserves for so many results.
    Growing(&'a mut dyn FnMut(usize) -> Result<RawArray<'static>, Error>),
}

impl<'a> Output<'a> {
    /// The room for exactly `count` results. A backend asks for it as soon as it knows their number.
    #[inline]
    pub fn reserve(self, count: usize) -> Result<RawArray<'a>, Error> {
        match self {
            Self::Array(RawArray { len, .. }) if len < count => {
                Err(Error::ShortDestination { results: count, len })
            }
            Self::Array(array) => Ok(RawArray { len: count, ..array }),
            Self::Growing(reserve) => reserve(count),
        }
    }
}
