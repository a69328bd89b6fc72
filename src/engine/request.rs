//! A query whose types are hidden, before anything is known about its arrays.

use std::ops::Range;

use reduce_core::backend::{ErasedReducer, Stage};

use crate::Engine;
use crate::source::Locate;

/// What a terminal hands to the driver. The reducer takes the rows of the source, and was erased for the
/// kind of job that the cut makes.
pub(crate) struct Request<'a> {
    pub source: &'a dyn Locate,
    pub reducer: ErasedReducer<'a>,
    pub cut: Cut<'a>,
    /// What the results are. For nodes, the cut says that instead.
    pub stage: &'a Stage<'a>,
    /// The engine that the user has named.
    pub engine: Option<&'a Engine>,
}

/// How the rows are cut into groups or nodes. Each source here is one array of integers.
#[derive(Clone, Copy)]
pub enum Cut<'a> {
    Whole,
    /// Along axes of a shape, or else of the source's own. Without axes, all items are one group.
    Axes {
        shape: Option<&'a Shaped>,
        axes: Option<&'a [usize]>,
    },
    Segments(&'a dyn Locate),
    /// By keys below a count. If rows `may_lack_keys`, one with any other key is in no group.
    Keys {
        keys: &'a dyn Locate,
        count: usize,
        may_lack_keys: bool,
    },
    /// Along axes as for [`Cut::Axes`], of only the items with these numbers in each group.
    PartOfAxes {
        shape: Option<&'a Shaped>,
        axes: &'a [usize],
        numbers: &'a Range<usize>,
    },
    /// Not yet, because the reducer is a picker that is to find the groups. Any of its arrays may lie on the host.
    Unknown,
    /// Nodes of a longer sequence, which give their states. If they `are_few_rows`, no device is worth a
    /// copy of them.
    Nodes {
        first_index: usize,
        nodes: &'a [Range<usize>],
        are_few_rows: bool,
    },
}

impl Request<'_> {
    /// Whether each result replaces its own item.
    pub fn is_in_place(&self) -> bool {
        matches!(self.stage, Stage::Prefixes(prefixes) if prefixes.is_in_place)
    }
}

/// All items of a view of the source.
#[derive(Clone)]
pub struct Shaped {
    pub(crate) shape: Vec<usize>,
    /// The offset and the strides, unless the view is the whole source in row-major order.
    pub(crate) strided: Option<(usize, Vec<isize>)>,
}
