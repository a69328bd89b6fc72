//! Sources that a query makes out of the user's, with their types hidden.

use std::ops::Range;

use reduce_core::shape::View;

use super::{Inputs, Locate, Purpose};
use crate::Error;

/// Some rows of a source, or all.
pub(crate) struct Part<'a> {
    pub source: &'a dyn Locate,
    /// The rows, which lie in the source.
    pub rows: Option<Range<usize>>,
    /// The view of those rows, if the part is to have a shape of its own.
    pub view: Option<&'a View>,
}

impl Locate for Part<'_> {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        let Some(rows) = &self.rows else { return self.source.locate(inputs) };
        let whole = inputs.of_other(self.source, inputs.purpose)?;
        match self.view {
            None => inputs.add_part_of(&whole, rows.clone()),
            Some(view) if view.layouts().is_empty() => {
                inputs.add_views_of(&whole, |_| view.moved_by(rows.start));
                if whole.arrays.is_empty() { inputs.add_numbers(view) } else { Ok(()) }
            }
            Some(view) => {
                inputs.add_views_of(&whole, |array| view.layouts()[array].clone());
                inputs.add_numbers(view)
            }
        }
    }
}

/// Columns of keys beside a source, each as a plain sequence.
pub(crate) struct Beside<'a> {
    pub source: &'a dyn Locate,
    /// Whether the source's arrays come first. Otherwise only its length counts.
    pub is_read: bool,
    pub columns: &'a dyn Locate,
}

impl Locate for Beside<'_> {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        [(self.source, self.is_read), (self.columns, true)].into_iter().try_for_each(
            |(side, is_read)| {
                let side = inputs
                    .of_other(side, if is_read { inputs.purpose } else { Purpose::AnyBackend })?;
                if is_read {
                    return inputs.add_part_of(&side, 0..side.len());
                }
                inputs.owner = inputs.owner.or(side.owner);
                side.check_sequence().and_then(|()| inputs.add_length(side.len()))
            },
        )
    }
}
