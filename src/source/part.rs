//! Sources that a query makes out of the user's, with their types hidden.

use std::ops::Range;

use reduce_core::shape::View;

use super::{Inputs, Locate, Purpose, check_lengths};
use crate::Error;

/// Some rows of a source, or all.
pub(crate) struct Part<'a> {
    pub source: &'a dyn Locate,
    /// The rows, which lie in the source.
    pub rows: Option<Range<usize>>,
    /// For a source with a shape of its own, the view of those rows that takes its place.
    pub view: Option<&'a View>,
}

impl Locate for Part<'_> {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        let Some(rows) = &self.rows else { return self.source.locate(inputs) };
        let whole = inputs.of_other(self.source, inputs.purpose)?;
        (inputs.owner, inputs.is_pinned) =
            (inputs.owner.or(whole.owner), inputs.is_pinned | whole.is_pinned);
        let mut parts = whole.arrays.iter().map(|array| array.part(rows.clone()));
        match self.view {
            Some(view) => parts.try_for_each(|part| inputs.add_view(part, view.clone())),
            None => {
                whole.check_sequence()?;
                inputs.arrays.extend(parts);
                inputs.add_length(rows.len())
            }
        }
    }
}

/// Columns of keys, which have to be as long as a source that is not read.
pub(crate) struct Beside<'a> {
    pub source: &'a dyn Locate,
    pub columns: &'a dyn Locate,
}

impl Locate for Beside<'_> {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        let source = inputs.of_other(self.source, Purpose::AnyBackend)?;
        source.check_sequence()?;
        inputs.owner = source.owner;
        self.columns.locate(inputs)?;
        inputs.check_sequence().and_then(|()| check_lengths(source.len(), inputs.len()))
    }
}
