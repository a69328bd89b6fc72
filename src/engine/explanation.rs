//! What `explain` gives.

use std::fmt;

use reduce_core::backend::Backend;

/// Where a reduction runs, and why: what [`explain`](crate::Query::explain) gives.
///
/// Its text is for people, and may change.
#[derive(Clone, Debug)]
pub struct Explanation {
    is_gpu: bool,
    text: String,
}

impl Explanation {
    pub(super) fn new(backend: &dyn Backend, reason: impl fmt::Display) -> Self {
        Self { is_gpu: backend.as_device().is_some(), text: format!("{backend}: {reason}") }
    }

    /// Whether the reduction runs on a GPU.
    pub fn is_gpu(&self) -> bool {
        self.is_gpu
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
